"""An .xlsx workbook as it shows: its values, with what its styles and its formulas say of them."""

import posixpath
import re
from collections.abc import Iterable, Iterator
from xml.etree.ElementTree import Element, XMLPullParser

import polars as pl

from caivi_pipeline.intake.faults import Faults
from caivi_pipeline.intake.formats.archive import Archive, is_on
from caivi_pipeline.intake.formats.excel import DAY_ZERO_1904, open_values
from caivi_pipeline.intake.formats.grid import Book, Grid, struck_by_rule, unmerged, with_texts
from caivi_pipeline.intake.formats.number_formats import BUILT_IN, NumberFormat
from caivi_pipeline.intake.formats.xlsx_sheet import Looks, SheetScan, place_of
from caivi_pipeline.intake.table import DAY_ZERO, Note

_STRINGS = "xl/sharedStrings.xml"
_ESCAPED_BREAK = re.compile(r"(?i)_x000[9ad]_")


def open_xlsx(data: bytes, archive: Archive, faults: Faults) -> Book:
    """A sheet's XML is scanned first, since fastexcel would lay out any sheet in memory, however vast."""
    workbook = archive.tree("xl/workbook.xml")
    looks, parts = _looks(archive), _sheet_parts(archive, workbook)
    values = open_values(data, faults)

    def grid(name: str) -> Grid:
        scan = SheetScan(looks, faults, is_calculated=_is_calculated(workbook))
        scan.read(archive.blocks(parts[name]))
        stored = values.grid(name)
        texts = scan.texts(stored.cells)

        def bare_numbers(position: int) -> pl.Series:
            rows = stored.numbers(position)
            return rows.filter(~rows.is_in(list(texts.get(position, ()))))

        cells = unmerged(with_texts(stored.cells, texts), scan.merges)
        flawed = scan.flawed() | struck_by_rule(cells, scan.areas_struck_by_rule())
        return Grid(cells, bare_numbers, flawed, list(_notes(archive, parts[name])))

    from_1904 = any(is_on(each.get("date1904")) for each in workbook.iterfind("{*}workbookPr"))
    return Book(values.names, grid, DAY_ZERO_1904 if from_1904 else DAY_ZERO)


def _sheet_parts(archive: Archive, workbook: Element) -> dict[str, str]:
    """From each sheet's name to that of the part that holds it."""
    targets = {link.get("Id"): link.get("Target", "") for link in archive.tree("xl/_rels/workbook.xml.rels")}
    return {
        sheet.get("name", ""): posixpath.normpath(posixpath.join("xl", targets[link].removeprefix("xl/")))
        for sheet in workbook.iterfind("{*}sheets/*")
        for key, link in sheet.items()
        if key.endswith("}id")
    }


def _notes(archive: Archive, sheet_part: str) -> Iterator[Note]:
    """A sheet's notes and threaded comments. A thread that was resolved counts too, since it may have been right."""
    folder, name = posixpath.split(sheet_part)
    for link in archive.tree(f"{folder}/_rels/{name}.rels"):
        if link.get("Type", "").endswith(("/comments", "/threadedComment")):
            part = archive.tree(posixpath.normpath(posixpath.join(folder, link.get("Target", ""))))
            for comment in part.iterfind(".//*[@ref]"):
                column, row = place_of(comment.attrib["ref"].partition(":")[0])
                pieces = [*comment.iterfind(".//{*}t")] or comment.iterfind("{*}text")
                yield Note(row + 1, column, _ESCAPED_BREAK.sub("\n", "".join(each.text or "" for each in pieces)))


def _is_calculated(workbook: Element) -> bool:
    """Whether Excel calculated it last. A program that cannot leaves that to whoever opens the workbook."""
    settings = workbook.find("{*}calcPr")
    if settings is None or settings.get("calcId", "0") == "0":
        return False
    return is_on(settings.get("calcOnSave", "1")) and not is_on(settings.get("fullCalcOnLoad"))


def _looks(archive: Archive) -> Looks:
    styles = archive.tree("xl/styles.xml")
    codes = BUILT_IN | {
        each.get("numFmtId", ""): each.get("formatCode", "") for each in styles.iterfind("{*}numFmts/*")
    }
    formats = {key: form for key, code in codes.items() if (form := NumberFormat(code)).adds_something}
    struck_fonts = {str(index) for index, font in enumerate(styles.iterfind("{*}fonts/*")) if _is_struck(font)}
    cell_styles = {str(index): style for index, style in enumerate(styles.iterfind("{*}cellXfs/*"))}
    return Looks(
        {key: shown for key, style in cell_styles.items() if (shown := formats.get(style.get("numFmtId", "")))},
        {key for key, style in cell_styles.items() if style.get("fontId") in struck_fonts},
        _struck_strings(archive) if _STRINGS in archive and _mentions_strike(archive.blocks(_STRINGS)) else set(),
        {str(index) for index, style in enumerate(styles.iterfind("{*}dxfs/*")) if _is_struck(style)},
    )


def _is_struck(element: Element) -> bool:
    return any(is_on(strike.get("val", "1")) for strike in element.iterfind(".//{*}strike"))


def _mentions_strike(blocks: Iterable[bytes]) -> bool:
    """Few workbooks do, and the others' strings need not be parsed. Every block is drawn, for the limit on a cell."""
    found, before = False, b""
    for block in blocks:
        found = found or b"strike" in before + block
        before = block[-len(b"strike") :]
    return found


def _struck_strings(archive: Archive) -> set[str]:
    """The numbers of the shared strings that have a line through any of their words."""
    parser: XMLPullParser[Element] = XMLPullParser()
    struck: list[bool] = []
    for block in archive.blocks(_STRINGS):
        parser.feed(block)
        for *_, element in parser.read_events():
            if isinstance(element, Element) and element.tag.endswith("}si"):
                struck.append(_is_struck(element))
                element.clear()
    return {str(index) for index, is_struck in enumerate(struck) if is_struck}
