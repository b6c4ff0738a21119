"""What one cell of an OpenDocument sheet says, wherever it stands."""

import re
from dataclasses import dataclass
from decimal import Decimal
from xml.etree.ElementTree import Element

OFFICE, TABLE, TEXT = (f"{{urn:oasis:names:tc:opendocument:xmlns:{name}:1.0}}" for name in ("office", "table", "text"))
REPEATS, SPANS, FORMULA = TABLE + "number-columns-repeated", TABLE + "number-rows-spanned", TABLE + "formula"
KIND, VALUE, PARAGRAPH = OFFICE + "value-type", OFFICE + "value", TEXT + "p"

_STYLE, _STRING, _ANNOTATION = TABLE + "style-name", OFFICE + "string-value", OFFICE + "annotation"
_SPACES = {TEXT + "s": " ", TEXT + "tab": "\t", TEXT + "line-break": "\n"}
_ONLY_A_NUMBER = re.compile(
    r"[-+(]?[\s#$€£¥]*\d*(?:[\s.,'\u2019]\d{3})*(?:[.,]\d*|(?: \d+)?/\d+)?[\s$€£¥]*(?:[eE][-+]?\d+)?\)?"
)
_PADDED = re.compile(r"\d+(?:[.,]\d+)?")


@dataclass(slots=True)
class Cell:
    """Only a cell with more than a value and one plain paragraph keeps its `element`, for a closer look."""

    text: str | None
    repeats: int
    style: str | None
    is_bare_number: bool
    element: Element | None


def read_cell(cell: Element) -> Cell:
    """Its text is what it shows, but for a date, a truth value and a number whose format adds nothing."""
    if len(cell) == 1 and (only := cell[0]).tag == PARAGRAPH and not len(only) and not only.keys():
        shown, has_more = only.text or "", False
    else:
        shown, has_more = "\n".join(_words(each) for each in cell if each.tag == PARAGRAPH), len(cell) > 0
    kind, formula, is_bare_number = cell.get(KIND), cell.get(FORMULA), False
    if kind is None or kind == "string":
        text = shown or cell.get(_STRING)
    elif kind in ("float", "percentage", "currency"):
        stored = cell.get(VALUE, "")
        text = _number(stored, shown if kind == "float" else "")
        is_bare_number = bool(text) and text == stored.removesuffix(".0")
    else:
        stored = cell.get(f"{OFFICE}{kind}-value") or shown
        text = stored.upper() if kind == "boolean" and not formula else stored
    element = cell if has_more or formula or cell.get(SPANS) else None
    return Cell(text or None, int(cell.get(REPEATS, 1)), cell.get(_STYLE), is_bare_number, element)


def notes_on(cell: Element) -> list[str]:
    """The text of each annotation, without its author and date."""
    return ["\n".join(map(_words, each.iter(PARAGRAPH))) for each in cell if each.tag == _ANNOTATION]


def _words(element: Element) -> str:
    inner = (_words(each) + (each.tail or "") for each in element)
    return _SPACES.get(element.tag) or (element.text or "") + "".join(inner)


def _number(stored: str, shown: str) -> str:
    """With the zeros and words that it shows. Where a format only rounds or groups it, the stored number stands."""
    if shown == stored or not stored:
        return shown
    if _PADDED.fullmatch(shown) and Decimal(padded := shown.replace(",", ".")) == Decimal(stored):
        return padded
    if _ONLY_A_NUMBER.fullmatch(shown.strip()[:100]):
        return stored.removesuffix(".0")
    return shown
