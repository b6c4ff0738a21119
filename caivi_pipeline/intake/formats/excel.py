"""The values in Excel's files, which fastexcel reads, and what an .xls file holds besides."""

import io
from datetime import date
from typing import Any, Literal

import fastexcel
import polars as pl

from caivi_pipeline.intake.faults import Faults
from caivi_pipeline.intake.formats.grid import STRUCK, Book, Flawed, Grid, Merge, unmerged, with_texts
from caivi_pipeline.intake.table import DAY_ZERO, Note

DAY_ZERO_1904 = date(1904, 1, 1)

_AS_SHOWN = {"true": "TRUE", "false": "FALSE"}
_NOTE_OBJECT = b"\x15\x00\x12\x00\x19\x00"  # how the record of a note's box starts, in an .xls file


def open_values(data: bytes, faults: Faults) -> Book:
    """Each cell's stored value, with a blank for a failed formula and for the rest of a merged cell."""
    try:
        book = fastexcel.read_excel(data)
    except fastexcel.FastExcelError:
        raise faults.refusal("it is encrypted, damaged or not a workbook. Save a copy without a password") from None

    def grid(name: str) -> Grid:
        cells = pl.DataFrame([_with_capitals(column) for column in _load(book, name, "string")])

        def numbers(position: int) -> pl.Series:
            truth = _load(book, name, "boolean").get_column(str(position), default=pl.Series())
            return truth.is_not_null().arg_true()  # text has no truth value

        return Grid(cells, numbers)

    return Book(book.sheet_names, grid, reads_formats=False)


def _with_capitals(column: pl.Series) -> pl.Series:
    """A sheet shows TRUE and FALSE."""
    return column.replace(_AS_SHOWN) if column.is_in(list(_AS_SHOWN)).any() else column


def _load(book: fastexcel.ExcelReader, name: str, dtype: Literal["string", "boolean"]) -> pl.DataFrame:
    """Every cell as one type, so that nothing is inferred, in columns named by their position from A."""
    sheet = book.load_sheet(name, header_row=None, skip_rows=0, dtypes=dtype)
    if not sheet.width:
        return pl.DataFrame()
    cells, first = sheet.to_polars(), sheet.selected_columns[0].absolute_index
    cells.columns = [str(first + each) for each in range(cells.width)]
    return cells.select(*(pl.lit(None, pl.String).alias(str(each)) for each in range(first)), pl.all())


def open_xls(data: bytes, faults: Faults) -> Book:
    """xlrd tells of blanks, notes and cells that are struck through. It is slow, so it is asked only then."""
    import xlrd

    values = open_values(data, faults)
    book = xlrd.open_workbook(file_contents=data, on_demand=True, formatting_info=True, logfile=io.StringIO())
    struck_fonts = {font.font_index for font in book.font_list if font.struck_out}
    has_more = bool(struck_fonts) or _NOTE_OBJECT in book.mem

    def grid(name: str) -> Grid:
        stored = values.grid(name)
        if name not in book.sheet_names() or not (has_more or any(each.has_nulls() for each in stored.cells)):
            return stored
        sheet = book.sheet_by_name(name)
        failed: dict[int, dict[int, str]] = {}
        for position in range(stored.cells.width):
            for row, kind in enumerate(sheet.col_types(position)):
                if kind == xlrd.XL_CELL_ERROR:
                    failed.setdefault(position, {})[row] = xlrd.error_text_from_code[sheet.cell_value(row, position)]
        merges = [Merge(left, top, below - 1) for top, below, left, _ in sheet.merged_cells]
        cells = unmerged(with_texts(stored.cells, failed), merges)
        notes = [Note(row + 1, position, note.text) for (row, position), note in sheet.cell_note_map.items()]
        return Grid(cells, stored.numbers, _struck(sheet, struck_fonts, stored.cells) if struck_fonts else {}, notes)

    return Book(values.names, grid, DAY_ZERO_1904 if book.datemode else DAY_ZERO, reads_formats=False)


def _struck(sheet: Any, struck_fonts: set[int], cells: pl.DataFrame) -> Flawed:
    def is_struck(row: int, position: int) -> bool:
        own = sheet.book.xf_list[sheet.cell_xf_index(row, position)].font_index
        of_runs = (font for _, font in sheet.rich_text_runlist_map.get((row, position), ()))
        return not struck_fonts.isdisjoint([own, *of_runs])

    return {
        (position, STRUCK): [row + 1 for row in column.is_not_null().arg_true() if is_struck(row, position)]
        for position, column in enumerate(cells)
    }
