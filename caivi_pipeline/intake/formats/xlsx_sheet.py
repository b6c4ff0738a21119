"""One pass over an .xlsx sheet's XML, for its size and for the cells that show something other than their value."""

from collections import defaultdict
from collections.abc import Iterable
from dataclasses import dataclass, field
from functools import lru_cache
from string import digits
from typing import NamedTuple
from xml.parsers import expat

import polars as pl

from caivi_pipeline.intake.faults import Faults
from caivi_pipeline.intake.formats.archive import is_on
from caivi_pipeline.intake.formats.grid import STRUCK, UNCALCULATED, Flawed, Merge, Placeholders, check_span
from caivi_pipeline.intake.formats.number_formats import NumberFormat
from caivi_pipeline.intake.formats.plain_rows import PLAIN_WIDTH, without_plain_rows
from caivi_pipeline.intake.table import column_letters, column_position

Attributes = dict[str, str]

_NAMESPACES = (
    "http://schemas.openxmlformats.org/spreadsheetml/2006/main ",
    "http://purl.oclc.org/ooxml/spreadsheetml/main ",  # Strict Open XML
    "",
)
_RULE_TAGS = ("conditionalFormatting", "cfRule", "sqref")
_TAGS = {
    space + tag: tag
    for space in _NAMESPACES
    for tag in ("row", "c", "v", "is", "f", "strike", "mergeCell", *_RULE_TAGS)
}
_TAGS |= {f"http://schemas.microsoft.com/office/spreadsheetml/2009/9/main {tag}": tag for tag in _RULE_TAGS}
_TAGS["http://schemas.microsoft.com/office/excel/2006/main sqref"] = "sqref"
_MEASURED_AT_ONCE = 100_000
_PLACEHOLDERS = ("", "0")


class Looks(NamedTuple):
    """The styles, and the shared strings, that change what a cell says. Each goes by its number, as text."""

    formats: dict[str, NumberFormat]
    struck_styles: set[str]
    struck_strings: set[str]
    struck_rule_styles: set[str]  # those that conditional formatting applies


@dataclass(slots=True)
class _Cell:
    """A cell that needs a closer look."""

    attributes: Attributes
    pieces: list[str] = field(default_factory=list)  # of its stored value
    has_value: bool = False
    formula: list[str] | None = None  # in pieces too
    is_struck: bool = False
    reach: str = ""  # the range that its formula fills, if that is an array


@dataclass
class _Rules:
    """The conditional formatting of some areas."""

    areas: list[str]  # in pieces of a text that has spaces between them
    can_strike: bool = False


class SheetScan:
    """Most cells are plain, and cost only the note of their address."""

    def __init__(self, looks: Looks, faults: Faults, *, is_calculated: bool) -> None:
        self._looks, self._faults, self._is_calculated = looks, faults, is_calculated
        self._kinds = {"e", "s"} if looks.struck_strings else {"e"}  # of the cells that need a closer look
        self._styles = {*looks.formats, *looks.struck_styles}
        self._parser = expat.ParserCreate(namespace_separator=" ")
        self._filled: list[str] = []  # addresses that have yet to be measured
        self._close: list[_Cell] = []  # cells that have yet to be looked at
        self._height = self._width = self._count = 0
        self._texts: dict[int, dict[int, str]] = defaultdict(dict)
        self._formatted_texts: list[tuple[int, int, NumberFormat]] = []
        self._flawed: Flawed = defaultdict(list)
        self._placeholders = Placeholders()
        self._rules: list[_Rules] = []
        self.merges: list[Merge] = []

    def read(self, blocks: Iterable[bytes]) -> None:
        """Refuses a sheet that spans too many cells."""
        self._listen()
        for block, passed_over in without_plain_rows(blocks, self._kinds, self._styles):
            if passed_over:
                self._count, self._width = self._count + passed_over, max(self._width, PLAIN_WIDTH)
            self._parser.Parse(block)
            if len(self._filled) + len(self._close) > _MEASURED_AT_ONCE:
                self._take_stock(len(self._close) - 1)  # the last may go on in the next block
        self._parser.Parse(b"", True)
        self._take_stock(len(self._close))
        check_span(self._height * self._width, self._faults, filled=self._count)

    def texts(self, stored: pl.DataFrame) -> dict[int, dict[int, str]]:
        """The texts that show in place of stored values, by column and row from 0."""
        for column, row, form in self._formatted_texts:
            if column < stored.width and row < stored.height and (text := stored[row, column]):
                self._texts[column][row] = form.text(text)
        return self._texts

    def flawed(self) -> Flawed:
        """The cells that are struck through, or were never calculated."""
        return self._flawed if self._is_calculated else self._placeholders.added_to(self._flawed)

    def areas_struck_by_rule(self) -> list[str]:
        """Where conditional formatting can draw a line."""
        return [area for rules in self._rules if rules.can_strike for area in "".join(rules.areas).split()]

    def _listen(self) -> None:
        """The handler runs twice for each cell, so it keeps its state in local names, which are the quickest."""
        parser, tag_of, note_filled = self._parser, _TAGS.get, self._filled.append
        kinds, styled = self._kinds, self._styles
        row, address = 0, ""
        cell: Attributes = {}
        close: _Cell | None = None

        def start(name: str, attributes: Attributes) -> None:
            nonlocal row, address, cell, close
            tag = tag_of(name)
            if tag == "c":
                cell = attributes
                address = cell.get("r") or cell.setdefault("r", _after(address, row))
                if close:
                    close = parser.CharacterDataHandler = None
                if cell.get("t") in kinds or (styled and cell.get("s", "0") in styled):
                    close = self._look_at(cell)
            elif tag == "v" or tag == "is":
                note_filled(address)
                if close:
                    close.has_value = True
                    parser.CharacterDataHandler = close.pieces.append
            elif tag == "row":
                row, address = int(attributes.get("r") or row + 1), ""
            elif tag:
                close = self._rarely(tag, attributes, cell, close)

        parser.StartElementHandler = start

    def _look_at(self, attributes: Attributes) -> _Cell:
        self._close.append(_Cell(attributes))
        return self._close[-1]

    def _rarely(self, tag: str, attributes: Attributes, cell: Attributes, close: _Cell | None) -> _Cell | None:
        if tag == "mergeCell":
            (column, first), (_, last) = _corners(attributes["ref"])
            self.merges.append(Merge(column, first, last))
            return close
        if tag in _RULE_TAGS or self._rules:  # which come after the last cell
            self._note_rule(tag, attributes)
            return close
        if not cell:
            return close
        close = close or self._look_at(cell)
        if tag == "f":
            close.formula = []
            self._parser.CharacterDataHandler = close.formula.append
            close.reach = attributes.get("ref", "") if attributes.get("t") in ("array", "dataTable") else ""
        elif is_on(attributes.get("val", "1")):
            close.is_struck = close.has_value = True
        return close

    def _note_rule(self, tag: str, attributes: Attributes) -> None:
        """A rule that refers to another sheet is kept in an extension, with its own font, and its areas as text."""
        self._parser.CharacterDataHandler = None
        if tag == "conditionalFormatting":
            self._rules.append(_Rules([attributes.get("sqref", "")]))
        elif self._rules and tag == "cfRule":
            self._rules[-1].can_strike |= attributes.get("dxfId") in self._looks.struck_rule_styles
        elif self._rules and tag == "strike":
            self._rules[-1].can_strike |= is_on(attributes.get("val", "1"))
        elif self._rules and tag == "sqref" and not any(self._rules[-1].areas):
            self._parser.CharacterDataHandler = self._rules[-1].areas.append
            self._parser.EndElementHandler = self._stop_reading_text

    def _stop_reading_text(self, name: str) -> None:
        self._parser.CharacterDataHandler = self._parser.EndElementHandler = None

    def _take_stock(self, finished: int) -> None:
        if self._filled:
            addresses = pl.Series(self._filled)
            letters = addresses.str.strip_chars_end(digits)
            self._width = max(self._width, *(_position(each) + 1 for each in letters.unique()))
            self._height = max(self._height, *addresses.str.slice(letters.str.len_bytes()).cast(pl.Int64).top_k(1))
            self._count += len(addresses)
            self._filled.clear()
            check_span(self._height * self._width, self._faults)
        for cell in self._close[:finished]:
            self._note(cell)
        del self._close[:finished]

    def _note(self, cell: _Cell) -> None:
        column, row = place_of(cell.attributes["r"])
        style, kind, value = cell.attributes.get("s", "0"), cell.attributes.get("t", "n"), "".join(cell.pieces).strip()
        formula = None if cell.formula is None else "".join(cell.formula).strip()
        is_formula = formula not in (None, "TRUE()", "FALSE()")  # which is how LibreOffice stores a checkbox
        if is_formula:
            self._note_formula(cell, column, row, kind, value)
        is_struck = cell.is_struck or (value and style in self._looks.struck_styles)
        if is_struck or (kind == "s" and value in self._looks.struck_strings):
            self._flawed[column, STRUCK].append(row + 1)
        form = self._looks.formats.get(style)
        if value and kind == "e":
            self._texts[column][row] = value
        elif value and kind == "b" and is_formula:  # in lower case, since it is no untouched checkbox
            self._texts[column][row] = "true" if is_on(value) else "false"
        elif value and form and kind == "n" and (shown := form.number(value)):
            self._texts[column][row] = shown
        elif value and form and kind in ("s", "str", "inlineStr") and form.adds_to_text:
            self._formatted_texts.append((column, row, form))

    def _note_formula(self, cell: _Cell, column: int, row: int, kind: str, value: str) -> None:
        """An array's formula stands in its first cell, which is named for each column that it fills."""
        columns = range(column, _corners(cell.reach)[1][0] + 1) if cell.reach else [column]
        is_empty_text = kind == "str" and cell.has_value
        if not value and not is_empty_text:
            for each in columns:
                self._flawed[each, UNCALCULATED].append(row + 1)
        elif value in _PLACEHOLDERS:
            for each in columns:
                self._placeholders.rows[each].append(row + 1)
        else:
            self._placeholders.columns_with_results.add(column)


@lru_cache(maxsize=1024)
def _position(letters: str) -> int:
    return column_position(letters.upper()[:4])  # no sheet has a column of four letters, which is past every limit


def place_of(address: str) -> tuple[int, int]:
    """The column and the row of an address such as B7, from 0."""
    letters = address.rstrip(digits)
    return _position(letters), int(address[len(letters) :]) - 1


def _corners(area: str) -> tuple[tuple[int, int], tuple[int, int]]:
    first, _, last = area.replace("$", "").partition(":")
    return place_of(first), place_of(last or first)


def _after(address: str, row: int) -> str:
    """A cell that gives no address follows the one before it in its row."""
    return f"{column_letters(place_of(address)[0] + 1 if address else 0)}{row}"
