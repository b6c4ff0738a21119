"""Parsing a column of names, IDs, choices, ticks or numbers, each with the rules that it must then pass."""

import math
import re
from collections.abc import Callable, Collection, Mapping

import polars as pl

from caivi_pipeline.common.ids import kept_ids
from caivi_pipeline.common.names import loose, name_key
from caivi_pipeline.common.reviews import COHORT_PREFIX
from caivi_pipeline.intake import limits
from caivi_pipeline.intake.faults import Finding
from caivi_pipeline.intake.rules import UNREADABLE, Parsed, Rule
from caivi_pipeline.intake.sheet import Sheet
from caivi_pipeline.intake.words import Labels, did_you_mean, labelled_tick_count
from caivi_pipeline.profile.vocabulary import DEFAULT_TOOL

STORED_AS_NUMBER = (
    "is stored as a number, which cannot tell 1.1 from 1.10 or keep a long ID. "
    "Store the column as text, or give the value with constants in a [[source]]"
)

_TOO_LONG = f"is longer than the limit of {limits.NAME_CHARACTERS} characters"
_NUMBER = re.compile(r"[+-]?([0-9]+([.,][0-9]*)?|[.,][0-9]+)([eE][+-]?[0-9]+)?")
_ROUNDED_BY_A_SPREADSHEET = r"^[0-9]([.,][0-9]+)?[eE]\+[0-9]{2}$"
_SPREADSHEET_ERROR = r"^#(N/A|REF!|VALUE!|NAME\?|DIV/0!|NUM!|NULL!|ERROR!|SPILL!|#+)$"
# What another alphabet looks like when it is taken for Windows-1252: a run of accents, or a stray sign in a word.
_SIGN = r"[£¤¥¦¨¯¼½¾ƒ†‡‰\u02c6\u02dc]"
_GARBLED = rf"[\xa1-\xffŒœŠšŽžŸ]{{4}}|[a-z][ŠŽŸŒ]|\pL{_SIGN}|{_SIGN}\pL|\pL[³¹]\pL|Ã[\xa1-\xbf]"
_PLACEHOLDER = (
    r"(?i:^[\s\-\u2010-\u2015?._*/]+$|^[(\[<]?"
    r"(n/?a|n\.a\.?|nan|null|none|nil|unk(nown)?|undefined|unspecified|unsure|missing|tb[acd]|ditto|same"
    r"|(see|as|same as) above|(please )?select(\.{3}|…)?|not (known|sure|applicable|available|recorded|specified))"
    r"[)\]>]?$)"
)


def parse_choice(
    sheet: Sheet, name: str, spellings: Mapping[str, str], *, default: str | None = None, remedy: str = ""
) -> Parsed:
    """One of the values of `spellings`, whose keys are in `name_key` form."""
    labels, choices = Labels(sheet.layout.source.labels), list(dict.fromkeys(spellings.values()))

    def parse(text: str) -> str:
        return spellings.get(name_key(labels.get(text) or "")) or spellings.get(name_key(text), UNREADABLE)

    def cause(text: str) -> str:
        return f"is not known{did_you_mean(text, spellings)}. Use one of {', '.join(choices)}{remedy}"

    values = sheet[name].map(parse, pl.Categorical(), blank=default).alias(name)
    return Parsed(values, (Rule(pl.col(name).is_in(choices), cause),))


def parse_tick(sheet: Sheet, name: str) -> Parsed:
    """1 for yes and 0 for no."""
    labels = Labels(sheet.layout.source.labels)

    def parse(text: str) -> int:
        count = labelled_tick_count(text, labels)
        return count if count in (0, 1) else -1

    values = sheet[name].map(parse, pl.Int8()).alias(name)
    return Parsed(values, (Rule(pl.col(name) >= 0, "is neither yes nor no"),))


def parse_number(sheet: Sheet, name: str, scale: tuple[float, float]) -> Parsed:
    """A number within `scale`, with a decimal point or comma."""
    low, high = sorted(scale)

    def parse(text: str) -> float:
        return float(text.replace(",", ".")) if _NUMBER.fullmatch(text) else math.inf

    values = sheet[name].map(parse, pl.Float64()).alias(name)
    return Parsed(values, (Rule(pl.col(name).is_between(low, high), f"is not a number from {low:g} to {high:g}"),))


def parse_name(
    sheet: Sheet, name: str, *, default: Callable[[str], str] | None = None, any_case: bool = False
) -> Parsed:
    """Text as typed, with `default(the file's name)` in the blanks.

    With `any_case`, spellings that differ in letter case or spacing take the first in order.
    """
    cells = sheet[name]
    texts = cells.texts.str.head(limits.NAME_CHARACTERS + 1)
    if any_case:
        names = [text and " ".join(text.split()) for text in texts]
        first = {loose(text): text for text in sorted(filter(None, names), key=_capitalised_first, reverse=True)}
        if len(first) < len(set(filter(None, names))):
            sheet.refuse_if_joined()
        texts = pl.Series([text and first[loose(text)] for text in names], dtype=pl.String)
    if name in sheet.columns:
        _note_lost_text(sheet, name)
        _note_texts(sheet, name, texts.str.len_chars() > limits.NAME_CHARACTERS, _TOO_LONG)
    if name in sheet.layout.positions:
        cause = "seems garbled by its text encoding. Save the file as CSV UTF-8"
        _note_texts(sheet, name, texts.str.contains(_GARBLED), cause)
    values = cells.spread(texts.cast(pl.Categorical)).alias(name)
    if default and values.has_nulls():
        defaults = pl.Series(name, map(default, sheet.file_names), dtype=pl.Categorical).gather(sheet.files)
        values = values.fill_null(defaults) if values.count() else defaults
    return Parsed(values)


def parse_release(sheet: Sheet, name: str, vouched_for: Collection[str] = ()) -> Parsed:
    """The name of a tool or a release, which a placeholder is not."""
    texts = sheet[name].texts
    if name in sheet.layout.positions:
        cause = f"is a placeholder, and no {name}. Give the {name} that made the output"
        _note_texts(sheet, name, is_placeholder(texts) & ~texts.is_in(list(vouched_for)), cause)
    # A blank among named tools must not move that row's errors to a tool of its own.
    has_default = name == "tool" and (name not in sheet.columns or not sheet[name].filled().any())
    return parse_name(sheet, name, default=(lambda _: DEFAULT_TOOL) if has_default else None)._replace(required=True)


def parse_id(sheet: Sheet, name: str) -> Parsed:
    """Text as typed, or its hash if it reads as prose. Several columns are joined by a vertical bar."""
    parts = sheet.layout.parts(name) or [name]
    for part in parts:
        _note_lost_text(sheet, part)
    if len(parts) == 1:
        return Parsed(sheet[name].spread(kept_ids(sheet[name].texts)).alias(name))
    return Parsed(ids_from([sheet[part].rows() for part in parts]).alias(name))


def ids_from(parts: list[pl.Series]) -> pl.Series:
    """IDs as they are kept, from the tidy cells of the one or more columns that give them."""
    if len(parts) == 1:
        return kept_ids(parts[0])
    escaped = [part.str.replace_all(r"[\\|]", r"\$0") for part in parts]
    return kept_ids(pl.select(pl.concat_str(escaped, separator="|")).to_series())


def parse_cohort(sheet: Sheet, name: str, rows: pl.DataFrame) -> pl.Series:
    """In lower case, so that every file spells a value the same way. It may be one of the columns of `rows`."""
    if name in rows.columns:
        values = rows[name].cast(pl.String).cast(pl.Categorical)
    else:
        values = sheet[name].map(loose, pl.Categorical())
    if values.drop_nulls().n_unique() > limits.COHORT_VALUES or (values.cat.len_chars() > limits.NAME_CHARACTERS).any():
        cause = f"a cohort may have {limits.COHORT_VALUES} values of {limits.NAME_CHARACTERS} characters. Group them"
        sheet.layout.faults.add(Finding(cause, column=name))
    return values.alias(COHORT_PREFIX + name)


def is_placeholder(texts: pl.Series) -> pl.Series:
    """Marks what people write for want of a value, such as "n/a"."""
    return texts.str.contains(_PLACEHOLDER)


def _capitalised_first(text: str) -> tuple[bool, str]:
    return text.isupper(), text


def _note_texts(sheet: Sheet, name: str, faulty: pl.Series, cause: str) -> None:
    """Note a fault in each row that holds one of the column's texts that are marked."""
    if faulty.any():
        sheet.note(name, sheet[name].spread(faulty), cause)


def _note_lost_text(sheet: Sheet, name: str) -> None:
    """Two names become one when a spreadsheet or a data frame takes them for numbers."""
    if name not in sheet.layout.positions:
        return
    texts, unusual = sheet[name].texts, sheet[name].unusual
    cause = "is what a spreadsheet left of the real value. Format the column as Text, and enter it again"
    if len(lost := unusual.filter(unusual.str.contains(f"{_ROUNDED_BY_A_SPREADSHEET}|{_SPREADSHEET_ERROR}"))):
        sheet.note(name, sheet[name].among(lost), cause)
    if sheet.table.lost_digits:
        _note_texts(sheet, name, sheet.table.lost_digits(sheet.layout.positions[name], texts), STORED_AS_NUMBER)
