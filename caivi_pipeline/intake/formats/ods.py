"""An OpenDocument workbook, whose cells hold the text that they show as well as their value."""

import re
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
    STRUCK_BY_RULE,
    UNCALCULATED,
    Book,
    Flawed,
    Grid,
    Merge,
    Placeholders,
    check_span,
    struck_by_rule,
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
from caivi_pipeline.intake.formats.ods_styles import Styles
from caivi_pipeline.intake.table import DAY_ZERO, Note

_SHEET, _COLUMN, _NULL_DATE = (TABLE + tag for tag in ("table", "table-column", "null-date"))
_DEFAULT_STYLE, _ROW_REPEATS = TABLE + "default-cell-style-name", TABLE + "number-rows-repeated"
_CALC = "{urn:org:documentfoundation:names:experimental:calc:xmlns:calcext:1.0}"
_RULES = _CALC + "conditional-format"  # LibreOffice's own record, since the standard's style:map cannot hold every rule
_SHEET_NAME = re.compile(r"(?:'[^']*'|[^\s:.'])*+\.")
_WATCHED = {_SHEET, _COLUMN, _NULL_DATE, _RULES, OFFICE + "automatic-styles"}
_MOST_COLUMNS = 16_384  # that any spreadsheet program has


def open_ods(archive: Archive, faults: Faults) -> Book:
    """All the sheets are in one part, and are read in one pass."""
    common = archive.tree("styles.xml")
    styles = Styles(common)
    grids, day_zero, sheet = {}, DAY_ZERO, _Sheet(styles, faults)
    for element in read_content(archive.blocks("content.xml", STRETCH_BYTES), _WATCHED, faults):
        if isinstance(element, Row):
            sheet.add_row(element)
        elif element.tag == _COLUMN:
            sheet.add_column(element)
        elif element.tag == _RULES:
            sheet.add_rules(element)
        elif element.tag == _SHEET:
            if (name := element.get(TABLE + "name")) is not None:  # one with none is a link's cache
                grids[name] = sheet.grid()
            sheet = _Sheet(styles, faults)
            if len(grids) > limits.SHEETS:
                break
        elif element.tag == _NULL_DATE:
            day_zero = date.fromisoformat(element.get(TABLE + "date-value", DAY_ZERO.isoformat())[:10])
        else:
            styles.add(element)
    return Book(list(grids), grids.__getitem__, day_zero)


class _Sheet:
    """A sheet gives no addresses, and says instead how often a row or a cell repeats."""

    def __init__(self, styles: Styles, faults: Faults) -> None:
        self._styles, self._faults = styles, faults
        self._areas_struck_by_rule: list[str] = []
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

    def add_rules(self, rules: Element) -> None:
        if not self._styles.struck_as_shown.isdisjoint(rule.get(_CALC + "apply-style-name") for rule in rules):
            self._areas_struck_by_rule += _SHEET_NAME.sub("", rules.get(_CALC + "target-range-address", "")).split()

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
                if cell.is_bare_number and self._style(cell, row, position) not in self._styles.fixed:
                    self._numbers[position].append(self._next_row - 1)
                if self._styles.struck or cell.element is not None:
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

        cells = unmerged(cells, self._merges)
        for key, rows in struck_by_rule(cells, self._areas_struck_by_rule).items():
            self._flawed[key] += rows
        return Grid(cells, numbers_in, self._placeholders.added_to(self._flawed), self._notes)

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
            if self._styles.struck:
                of_words = [
                    each.get(TEXT + "style-name") for line in element.findall(PARAGRAPH) for each in line.iter()
                ]
        if self._styles.struck and cell.text:
            for position in positions:
                if not self._styles.struck.isdisjoint([self._style(cell, row, position), *of_words]):
                    self._flawed[position, STRUCK] += rows
                elif self._style(cell, row, position) in self._styles.struck_by_rule:
                    self._flawed[position, STRUCK_BY_RULE] += rows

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
