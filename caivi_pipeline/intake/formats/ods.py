"""An OpenDocument workbook, whose cells hold the text that they show as well as their value."""

from collections import defaultdict
from datetime import date
from itertools import zip_longest
from xml.etree.ElementTree import Element

import polars as pl

from caivi_pipeline.intake import limits
from caivi_pipeline.intake.faults import Faults
from caivi_pipeline.intake.formats.archive import Archive
from caivi_pipeline.intake.formats.grid import (
    STRUCK,
    UNCALCULATED,
    Book,
    Flawed,
    Grid,
    Merge,
    Placeholders,
    check_span,
    unmerged,
)
from caivi_pipeline.intake.formats.ods_cells import (
    FORMULA,
    KIND,
    OFFICE,
    PARAGRAPH,
    REPEATS,
    SPANS,
    TABLE,
    TEXT,
    VALUE,
    Cell,
    notes_on,
)
from caivi_pipeline.intake.formats.ods_content import STRETCH_BYTES, Row, read_content
from caivi_pipeline.intake.table import DAY_ZERO, Note

_STYLE, _NUMBER = (f"{{urn:oasis:names:tc:opendocument:xmlns:{name}:1.0}}" for name in ("style", "datastyle"))
_SHEET, _COLUMN, _NULL_DATE = (TABLE + tag for tag in ("table", "table-column", "null-date"))
_DEFAULT_STYLE, _ROW_REPEATS = TABLE + "default-cell-style-name", TABLE + "number-rows-repeated"
_WATCHED = {_SHEET, _COLUMN, _NULL_DATE, OFFICE + "automatic-styles"}
_MOST_COLUMNS = 16_384  # that any spreadsheet program has


def open_ods(archive: Archive, faults: Faults) -> Book:
    """All the sheets are in one part, and are read in one pass."""
    common = archive.tree("styles.xml")
    struck, fixed = _struck_styles(common, set()), _styles_with_decimals(common)
    grids, day_zero, sheet = {}, DAY_ZERO, _Sheet(struck, fixed, faults)
    for element in read_content(archive.blocks("content.xml", STRETCH_BYTES), _WATCHED, faults):
        if isinstance(element, Row):
            sheet.add_row(element)
        elif element.tag == _COLUMN:
            sheet.add_column(element)
        elif element.tag == _SHEET:
            if (name := element.get(TABLE + "name")) is not None:  # one with none is a link's cache
                grids[name] = sheet.grid()
            sheet = _Sheet(struck, fixed, faults)
            if len(grids) > limits.SHEETS:
                break
        elif element.tag == _NULL_DATE:
            day_zero = date.fromisoformat(element.get(TABLE + "date-value", DAY_ZERO.isoformat())[:10])
        else:
            struck |= _struck_styles(element, struck)
            fixed |= _styles_with_decimals(common, element)
    return Book(list(grids), grids.__getitem__, day_zero)


def _struck_styles(part: Element, inherited: set[str]) -> set[str]:
    struck: set[str] = set()
    for style in part.iter(_STYLE + "style"):
        lines = [line for each in style if (line := each.get(_STYLE + "text-line-through-style"))]
        parent = style.get(_STYLE + "parent-style-name")
        if lines[0] != "none" if lines else parent in inherited or parent in struck:
            struck.add(style.get(_STYLE + "name", ""))
    return struck


def _styles_with_decimals(*parts: Element) -> set[str]:
    """The cell styles that set how many decimals show, under which 1.1 is meant as 1.1."""
    formats = {
        each.get(_STYLE + "name")
        for part in parts
        for each in part.iter(_NUMBER + "number-style")
        if any(piece.get(_NUMBER + "decimal-places", "0") != "0" for piece in each)
    }
    styles = (style for part in parts for style in part.iter(_STYLE + "style"))
    return {style.get(_STYLE + "name", "") for style in styles if style.get(_STYLE + "data-style-name") in formats}


class _Sheet:
    """A sheet gives no addresses, and says instead how often a row or a cell repeats."""

    def __init__(self, struck: set[str], fixed: set[str], faults: Faults) -> None:
        self._struck, self._fixed, self._faults = struck, fixed, faults
        self._column_styles: list[str | None] = []
        self._rows: list[tuple[str | None, ...]] = []
        self._next_row = self._width = self._filled = 0
        self._numbers: dict[int, list[int]] = defaultdict(list)
        self._flawed: Flawed = defaultdict(list)
        self._placeholders = Placeholders()
        self._merges: list[Merge] = []
        self._notes: list[Note] = []

    def add_column(self, column: Element) -> None:
        repeats = min(int(column.get(REPEATS, 1)), _MOST_COLUMNS - len(self._column_styles))
        self._column_styles += [column.get(_DEFAULT_STYLE)] * repeats

    def add_row(self, row: Row) -> None:
        first, position = self._next_row, 0
        self._next_row += int(row.element.get(_ROW_REPEATS, 1))
        texts: list[str | None] = []
        for cell in row.cells:
            if cell.text or (cell.element is not None and cell.element.get(FORMULA)):
                if position + cell.repeats > self._width:
                    self._widen(position + cell.repeats)
                if position == len(texts) and cell.repeats == 1:
                    texts.append(cell.text)
                else:
                    texts += [None] * (position - len(texts)) + [cell.text] * cell.repeats
                if cell.is_bare_number and self._style(cell, row, position) not in self._fixed:
                    self._numbers[position].append(self._next_row - 1)
                if self._struck or cell.element is not None:
                    self._look_at(cell, row, range(position, position + cell.repeats), first)
            if cell.element is not None:
                self._notes += [Note(first + 1, position, text) for text in notes_on(cell.element)]
            position += cell.repeats
        if texts:
            check_span(self._next_row * self._width, self._faults)
            self._filled += len(texts) - texts.count(None)
            self._rows += [()] * (first - len(self._rows)) + [tuple(texts)] * (self._next_row - first)

    def grid(self) -> Grid:
        check_span(len(self._rows) * self._width, self._faults, filled=self._filled)
        columns = enumerate(zip_longest(*self._rows))
        cells = pl.DataFrame([pl.Series(str(position), texts, pl.String) for position, texts in columns])
        numbers = self._numbers

        def numbers_in(position: int) -> pl.Series:
            return pl.Series(numbers[position], dtype=pl.UInt32)

        return Grid(unmerged(cells, self._merges), numbers_in, self._placeholders.added_to(self._flawed), self._notes)

    def _widen(self, width: int) -> None:
        self._width = width
        check_span(self._next_row * width, self._faults)

    def _look_at(self, cell: Cell, row: Row, positions: range, first: int) -> None:
        check_span(self._next_row * self._width, self._faults)
        rows, of_words = range(first + 1, self._next_row + 1), []
        if (element := cell.element) is not None:
            if (spanned := int(element.get(SPANS, 1))) > 1:
                self._merges.append(Merge(positions[0], first, first + spanned - 1))
            if element.get(FORMULA):
                self._note_formula(element, positions, rows)
            if self._struck:
                of_words = [
                    each.get(TEXT + "style-name") for line in element.findall(PARAGRAPH) for each in line.iter()
                ]
        if self._struck and cell.text:
            for position in positions:
                if not self._struck.isdisjoint([self._style(cell, row, position), *of_words]):
                    self._flawed[position, STRUCK] += rows

    def _note_formula(self, cell: Element, positions: range, rows: range) -> None:
        """A program that calculates also writes what the cell shows, be it an empty paragraph."""
        filled = int(cell.get(TABLE + "number-matrix-columns-spanned", 1))
        for position in range(positions[0], min(positions[-1] + filled, _MOST_COLUMNS)):
            if cell.get(KIND) is None and cell.find(PARAGRAPH) is None:
                self._flawed[position, UNCALCULATED] += rows
            elif cell.get(VALUE) in ("0", "0.0"):
                self._placeholders.rows[position] += rows
            else:
                self._placeholders.columns_with_results.add(position)

    def _style(self, cell: Cell, row: Row, position: int) -> str | None:
        of_column = self._column_styles[position] if position < len(self._column_styles) else None
        return cell.style or row.element.get(_DEFAULT_STYLE) or of_column
