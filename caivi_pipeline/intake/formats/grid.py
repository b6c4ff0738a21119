"""A workbook's sheets as text, whichever program saved them."""

import re
from collections import defaultdict
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, field
from datetime import date
from typing import NamedTuple

import polars as pl

from caivi_pipeline.intake import limits
from caivi_pipeline.intake.faults import Faults
from caivi_pipeline.intake.table import DAY_ZERO, Note, column_position

STRUCK = "is struck through. Delete what no longer counts, or remove the line through it"
STRUCK_BY_RULE = (
    "is under conditional formatting that can strike cells through, and which ones it strikes cannot be told. "
    "Delete what no longer counts, then clear the rule or have it use a colour"
)
UNCALCULATED = (
    "is a formula that seems never calculated. Open the workbook in Excel, enable editing and save it. "
    "In another program, recalculate it (Ctrl+Shift+F9) and paste the results as values"
)
TOO_MANY_CELLS = "a sheet spans more than the limit of {:,} cells. Delete any stray cell far from the table"

Flawed = dict[tuple[int, str], list[int]]  # from a column's position and a cause to rows, which count from 1

_CORNER = re.compile(r"([A-Z]{0,3})(\d*)")


class Merge(NamedTuple):
    """A cell that reaches over several rows. Only the first of them stores its text. All count from 0."""

    column: int
    first_row: int
    last_row: int


@dataclass(frozen=True)
class Grid:
    """A sheet from cell A1, in columns named by their position. `numbers` gives a column's rows of bare numbers."""

    cells: pl.DataFrame
    numbers: Callable[[int], pl.Series]
    flawed: Flawed = field(default_factory=dict)
    notes: Sequence[Note] = ()


@dataclass(frozen=True)
class Book:
    """Sheets by name. Unless `reads_formats`, a number may have shown with zeros that its text lacks."""

    names: Sequence[str]
    grid: Callable[[str], Grid]
    day_zero: date = DAY_ZERO
    reads_formats: bool = True


class Placeholders:
    """A program that cannot calculate stores 0 for each formula, and LibreOffice may keep that when it converts."""

    def __init__(self) -> None:
        self.rows: dict[int, list[int]] = defaultdict(list)  # by column, those whose formula has such a result
        self.columns_with_results: set[int] = set()

    def added_to(self, flawed: Flawed) -> Flawed:
        """They are believed where some column has them among other results."""
        if not self.columns_with_results.isdisjoint(self.rows):
            return flawed
        return flawed | {
            (column, UNCALCULATED): sorted([*flawed.get((column, UNCALCULATED), ()), *rows])
            for column, rows in self.rows.items()
        }


def check_span(spanned: int, faults: Faults, *, filled: int | None = None) -> None:
    """Refuse a sheet before it is laid out in memory. `filled` is known once the whole of it has been seen."""
    if spanned > limits.SHEET_CELLS:
        raise faults.refusal(TOO_MANY_CELLS.format(limits.SHEET_CELLS))
    if filled is not None and spanned > max(limits.SPARSE_SHEET_CELLS, 100 * filled):
        raise faults.refusal(TOO_MANY_CELLS.format(limits.SPARSE_SHEET_CELLS))


def with_texts(cells: pl.DataFrame, texts: dict[int, dict[int, str]]) -> pl.DataFrame:
    """With other texts in some cells, which are given by column and row from 0, and may lie beyond the last."""
    height = max([cells.height, *(max(column) + 1 for column in texts.values())])
    columns = []
    for position in range(max([cells.width, *(each + 1 for each in texts)])):
        column = cells.get_column(str(position), default=pl.Series(str(position), [], pl.String))
        column = column.extend_constant(None, height - len(column))
        if changed := texts.get(position):
            column = column.scatter(list(changed), list(changed.values()))
        columns.append(column)
    return pl.DataFrame(columns)


def struck_by_rule(cells: pl.DataFrame, areas: Iterable[str]) -> Flawed:
    """The filled cells of areas such as A2:D9, B7 or C:C, as far as the first that is sure to be below the header."""
    rows: dict[int, set[int]] = defaultdict(set)
    for area in set(areas):
        first, _, last = area.replace("$", "").upper().partition(":")
        (left, top), (right, bottom) = (_CORNER.findall(corner)[0] for corner in (first, last or first))
        start, end = int(top or 1), int(bottom or cells.height)
        for column in range(cells.width)[column_position(left or "A") : column_position(right or "ZZZ") + 1]:
            filled = cells[str(column)][start - 1 : end].is_not_null().arg_true()
            rows[column].update(start + each for each in filled.head(limits.ROWS_ABOVE_HEADER + 2))
    return {(column, STRUCK_BY_RULE): sorted(each) for column, each in rows.items()}


def unmerged(cells: pl.DataFrame, merges: Iterable[Merge]) -> pl.DataFrame:
    """A merged cell's text belongs to every row that it reaches."""
    tops: dict[str, dict[int, int]] = {}
    for column, first, last in sorted(merges):
        top = tops.setdefault(str(column), {})
        below = max(first, next(reversed(top), 0)) + 1  # so that ranges that overlap cost no more
        top |= dict.fromkeys(range(below, min(last + 1, cells.height)), first)
    return cells.with_columns(
        cells[name].clone().scatter(list(top), cells[name].gather(list(top.values())))
        for name, top in tops.items()
        if top and name in cells.columns
    )
