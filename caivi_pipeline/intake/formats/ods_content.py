"""The XML that holds an OpenDocument workbook's sheets, as a stream of rows and other elements.

Most of a sheet's cells repeat others byte for byte. So a stretch of rows is cut into its cells, and only the distinct
ones are parsed. A stretch whose cuts do not fall between whole elements is parsed as it stands.
"""

from collections.abc import Collection, Iterable, Iterator
from typing import Any, NamedTuple, cast
from xml.etree.ElementTree import Element, ParseError, XMLPullParser, fromstring
from xml.sax.saxutils import quoteattr

from caivi_pipeline.intake import limits
from caivi_pipeline.intake.faults import Faults
from caivi_pipeline.intake.formats.ods_cells import TABLE, Cell, read_cell

STRETCH_BYTES = 256 * 1024

_ROW = TABLE + "table-row"
_ROW_END, _CELL_START = b"</table:table-row>", b"<table:table-cell"
_FED_BYTES = 8 * 1024  # so few elements live at once that the garbage collector seldom runs
_ROW_BYTES = 64 * limits.MB  # which bounds the tree that is held


class Row(NamedTuple):
    """A row's element is there for its attributes."""

    element: Element
    cells: Iterable[Cell]


def read_content(blocks: Iterable[bytes], tags: Collection[str], faults: Faults) -> Iterator[Row | Element]:
    """Each row, and each element with one of `tags`, as it ends."""
    parser = _Parser(tags, faults)
    for block in blocks:
        head, row_end, rest = block.partition(_ROW_END)
        yield from parser.feed(head)
        yield from parser.feed(row_end)
        stretch, row_end, tail = rest.rpartition(_ROW_END)
        if stretch and parser.ended_a_row and (rows := _rows_in(stretch, parser.namespaces)):
            yield from rows
            yield from parser.feed(tail)
        else:
            yield from parser.feed(rest)
    parser.close()


class _Parser:
    def __init__(self, tags: Collection[str], faults: Faults) -> None:
        self._tags, self._faults = {_ROW, *tags}, faults
        self._parser: XMLPullParser[Element] = XMLPullParser(("start-ns", "end"))
        self._in_this_row = 0
        self.namespaces: dict[str, str] = {}
        self.ended_a_row = False

    def feed(self, xml: bytes) -> Iterator[Row | Element]:
        for start in range(0, len(xml), _FED_BYTES):
            self._parser.feed(xml[start : start + _FED_BYTES])
            self._in_this_row += min(_FED_BYTES, len(xml) - start)
            self.ended_a_row = False
            for event, found in cast(Iterator[tuple[str, Any]], self._parser.read_events()):
                if event == "start-ns":
                    self.namespaces.setdefault(*found)
                elif found.tag in self._tags:
                    self._in_this_row, self.ended_a_row = 0, found.tag == _ROW
                    yield Row(found, map(read_cell, found)) if self.ended_a_row else found
                    found.clear()
            if self._in_this_row > _ROW_BYTES:
                raise self._faults.refusal(f"a row is longer than the limit of {_ROW_BYTES >> 20} MB")

    def close(self) -> None:
        self._parser.close()


def _rows_in(stretch: bytes, namespaces: dict[str, str]) -> list[Row]:
    """Empty unless the stretch has nothing but rows."""
    cut = [row.split(_CELL_START) for row in stretch.split(_ROW_END)]
    starts = [pieces.pop(0) for pieces in cut]
    distinct_starts, distinct_cells = set(starts), set().union(*cut)
    rows = _parsed([start + _ROW_END for start in distinct_starts], namespaces)
    cells = _parsed([_CELL_START + cell for cell in distinct_cells], namespaces)
    if not rows or not cells or any(row.tag != _ROW or len(row) for row in rows):
        return []
    row_of = dict(zip(distinct_starts, rows, strict=True))
    cell_of = dict(zip(distinct_cells, map(read_cell, cells), strict=True)).__getitem__
    return [Row(row_of[start], map(cell_of, pieces)) for start, pieces in zip(starts, cut, strict=True)]


def _parsed(pieces: list[bytes], namespaces: dict[str, str]) -> list[Element]:
    """Empty unless each piece is one whole element."""
    declared = " ".join(f"xmlns:{prefix}={quoteattr(uri)}" for prefix, uri in namespaces.items() if prefix)
    try:
        elements = list(fromstring(b"".join([f"<pieces {declared}>".encode(), *pieces, b"</pieces>"])))
    except ParseError:
        return []
    return elements if len(elements) == len(pieces) else []
