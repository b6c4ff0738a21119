"""The table of text that every reader produces, and what a reader is asked."""

from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from datetime import date
from typing import NamedTuple

import polars as pl

from caivi_pipeline.common.reviews import CLASS_SEPARATOR
from caivi_pipeline.intake.faults import Faults, Finding
from caivi_pipeline.intake.headers import Vocabulary
from caivi_pipeline.profile import Source

ROW = "row_number"
SKIPPED = "skipped by the reviewer"  # a column that a reader may add. A row with anything in it is not a review.
FLAT_EXPORT = {"annotation_id", "annotator", "lead_time"}  # columns that Label Studio adds in JSON-MIN and CSV
EMPTY_LIST = "[]"
DAY_ZERO = date(1899, 12, 30)  # of a spreadsheet's day numbers, unless a workbook says otherwise


@dataclass(frozen=True)
class Request:
    """What a reader needs besides the bytes."""

    source: Source
    vocabulary: Vocabulary
    faults: Faults
    classes_in: Callable[[str], tuple[str, ...]] = lambda text: ()  # what a whole text means, if it is a verdict
    is_grade: Callable[[str], bool] = lambda text: False


class Flaw(NamedTuple):
    """Why the cells of a column in these rows cannot be taken at their word."""

    cause: str
    rows: Sequence[int]


class Note(NamedTuple):
    """A note or a comment that someone attached to a cell."""

    row: int
    position: int
    text: str


@dataclass(frozen=True)
class Table:
    """A header, and a way to read the cells under some of its columns.

    `batches(positions)` yields frames that hold `row_number`, and each of those columns as text under the name
    `str(position)`. A format that stores numbers has `lost_digits(position, texts)`, which marks the texts of a
    column that may have been typed with other digits, and `stored_as_number`, which marks every bare number.
    """

    format: str
    header: Sequence[str]
    batches: Callable[[Sequence[int]], Iterator[pl.DataFrame]]
    lost_digits: Callable[[int, pl.Series], pl.Series] | None = None
    header_row: int | None = None
    sheet: str | None = None
    above_header: Sequence[Sequence[str]] = ()
    stored_as_number: Callable[[int, pl.Series], pl.Series] | None = None
    flaws: Callable[[int], Sequence[Flaw]] = lambda position: ()
    notes: Sequence[Note] = ()  # those below the header
    day_zero: date = DAY_ZERO
    not_verdicts: frozenset[int] = frozenset()  # a labelling tool's task data, and answers that `errors` has already
    asked: Sequence[str] = ()  # the only labels that reviewers were asked about, if the file says

    def note_flaws(self, faults: Faults, columns: Mapping[str, int]) -> None:
        """Note the flawed cells of the columns that are used, which are given by name and position."""
        for name, position in columns.items():
            for cause, rows in self.flaws(position):
                faults.add_many((Finding(cause, row, name) for row in rows), len(rows))


def numbered(rows: pl.DataFrame, first: int) -> pl.DataFrame:
    """Add `row_number` to consecutive rows."""
    return rows.with_row_index(ROW, first)


def list_as_text(items: Iterable[object]) -> str:
    """A list is a cell's classes."""
    texts = list(map(str, items))
    return CLASS_SEPARATOR.join(texts) if texts else EMPTY_LIST


def column_letters(position: int) -> str:
    """A column as a spreadsheet names it: A, B, ..., AA."""
    earlier, letter = divmod(position, 26)
    return (column_letters(earlier - 1) if earlier else "") + chr(ord("A") + letter)


def column_position(letters: str) -> int:
    """The reverse of `column_letters`."""
    return sum(26**place * (ord(letter) - ord("A") + 1) for place, letter in enumerate(reversed(letters))) - 1


def may_have_lost_digits(numbers: pl.Series, *, seen_as_typed: bool) -> pl.Series:
    """Marks a number that is too long to be exact, or that may have been 1.10, or 1.20 beside a 1.19.

    Whoever types 1.10 into a sheet sees it turn into 1.1, so there 1.1 is doubted only beside a 1.9 or a 1.11.
    """
    whole = numbers.str.extract(r"^(\d+)\.\d$")
    past_nine = whole.is_in(numbers.str.extract(r"^(\d+)\.\d\d+$").drop_nulls().implode())
    near_ten = whole.is_in(whole.filter(numbers.str.ends_with(".9")).drop_nulls().implode())
    ten = numbers.str.contains(r"^\d+\.1$") & (near_ten | (not seen_as_typed))
    return (past_nine | ten | numbers.str.contains(r"^-?\d{16,}$|\de[+-]?\d+$")).fill_null(False)
