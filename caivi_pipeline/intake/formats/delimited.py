"""CSV and TSV."""

import csv
import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import chain, islice
from pathlib import Path

import numpy as np
import polars as pl
from numpy.typing import NDArray

from caivi_pipeline.intake import limits
from caivi_pipeline.intake.faults import Faults, Finding
from caivi_pipeline.intake.formats.rows import LITERAL_QUOTE, Rows, split_rows
from caivi_pipeline.intake.formats.text import utf8_blocks
from caivi_pipeline.intake.headers import Vocabulary, find_header, header_key
from caivi_pipeline.intake.table import Request, Table, numbered

SEPARATORS = {",": "CSV", "\t": "TSV", ";": "CSV with semicolons", "|": "CSV with vertical bars"}

_TOP_BYTES = 127 * 1024  # the csv module refuses a cell of 128 kB
_UNCLOSED = 'a quotation mark opens and never closes. Close it, or set quote = "" in a [[source]] if it is plain text'


def read_delimited(path: Path | bytes, request: Request, separators: str = "".join(SEPARATORS)) -> Table:
    """Find the separator and the header together: the right separator is the one that reveals column names."""
    faults, quote = request.faults, request.source.quote
    start = next(utf8_blocks(path, faults, _TOP_BYTES), b"")
    top = _with_line_feeds(start)[:_TOP_BYTES].decode(errors="ignore")
    readings = []
    for separator in [each for each in separators if each in top] or separators[0]:
        rows = list(islice(_parse(top, separator, quote), limits.ROWS_ABOVE_HEADER + 1))
        if header := find_header(rows, request.vocabulary):
            readings.append((header, separator, rows))
    if not readings:
        raise faults.refusal("it is empty")
    header, separator, rows = max(readings, key=lambda each: (each[0].recognised, each[0].filled))
    names, header_row = rows[header.index_from_top], header.index_from_top + 1
    if header.filled == 1 and len(rows) == header_row and names[-1].endswith("\n"):  # a title took in the whole file
        raise faults.refusal(_UNCLOSED, row=header_row)
    whole_rows = rows[header_row : -1 if len(start) >= _TOP_BYTES // 4 else None]  # UTF-32 shrinks to a quarter
    names = _without_comment(names, whole_rows, request.vocabulary)
    body = _Body(path, separator, quote, len(names), header_row, faults)
    return Table(SEPARATORS[separator], names, body.batches, header_row=header_row, above_header=rows[: header_row - 1])


def _without_comment(names: list[str], rows: list[list[str]], vocabulary: Vocabulary) -> list[str]:
    """A header may end in cells that no row has, such as a note to reviewers. None of them may be a column we use."""
    width = max((len(row) for row in rows if any(map(str.strip, row))), default=len(names))
    is_comment = vocabulary.known.isdisjoint(map(header_key, names[width:]))
    return names[:width] if is_comment else names


def _parse(text: str, separator: str, quote: str) -> Iterator[list[str]]:
    lines = text.replace("\r", "").split("\n")
    return csv.reader(
        (line + "\n" for line in lines),
        delimiter=separator,
        quotechar=quote or None,
        quoting=csv.QUOTE_MINIMAL if quote else csv.QUOTE_NONE,
        skipinitialspace=True,
    )


def _with_line_feeds(text: bytes) -> bytes:
    """A carriage return ends a line too, unless a line feed follows it."""
    if b"\r" not in text:
        return text
    doubled = b"\r\r\n"  # what a script on Windows writes when it forgets newline=""
    return re.sub(rb"\r(?!\n|\r?\Z)", b"\n", text.replace(doubled, b"\n"))


@dataclass(frozen=True)
class _Body:
    """The rows under the header."""

    path: Path | bytes
    separator: str
    quote: str
    width: int
    header_row: int
    faults: Faults

    def batches(self, positions: Sequence[int]) -> Iterator[pl.DataFrame]:
        for first, rows in self._blocks():
            skipped = max(0, self.header_row + 1 - first)
            if skipped < len(rows.ends):
                broken = self._note_broken_rows(rows, first, skipped)
                start = int(rows.ends[skipped - 1]) + 1 if skipped else 0
                batch = numbered(self._cells(rows.text[start : rows.length], positions), first + skipped)
                if batch.height != len(rows.ends) - skipped:
                    raise self.faults.refusal("its rows cannot be told apart. Save it again as CSV")
                yield batch.filter(~broken[skipped:]) if broken.any() else batch

    def _blocks(self) -> Iterator[tuple[int, Rows]]:
        """Whole rows, a block at a time, with the number of the first."""
        first, rest = 1, b""
        for block in chain(utf8_blocks(self.path, self.faults), [None]):
            if block is None and not rest:
                return
            text = _with_line_feeds(rest + (b"\n" if block is None else block))  # the last row may have no line end
            cut = text.rfind(b"\n") + 1
            rows = split_rows(text[:cut], self.separator.encode(), self.quote.encode())
            yield first, rows
            first, open_cell = first + len(rows.ends), rows.text[rows.length :]
            rest = open_cell + text[cut:]
            if rows.unclosed or len(open_cell) > limits.ROW_BYTES:
                raise self.faults.refusal(_UNCLOSED, row=first)
            if len(rest) > limits.ROW_BYTES or np.diff(rows.ends, prepend=0).max(initial=0) > limits.ROW_BYTES:
                raise self.faults.refusal(f"a row or cell is longer than the limit of {limits.ROW_BYTES >> 20} MB")
        if rest:
            raise self.faults.refusal(_UNCLOSED, row=first)

    def _cells(self, text: bytes, positions: Sequence[int]) -> pl.DataFrame:
        header = self.separator.join(map(str, range(self.width))).encode()
        cells = pl.read_csv(
            b"\n".join((header, text)),
            separator=self.separator,
            quote_char=self.quote or None,
            columns=sorted(positions),
            infer_schema=False,
            truncate_ragged_lines=True,
        )
        if LITERAL_QUOTE.encode() in text:
            return cells.select(pl.all().str.replace_all(LITERAL_QUOTE, self.quote, literal=True))
        return cells

    def _note_broken_rows(self, rows: Rows, first: int, skipped: int) -> NDArray[np.bool_]:
        """Which rows have the wrong number of cells. That is a fault unless the row is empty."""
        broken: NDArray[np.bool_] = rows.cells != self.width
        broken[:skipped] = False
        padding = f" \t\r\x1a{self.separator}{self.quote}".encode()
        suspects = np.flatnonzero(broken & (np.diff(rows.ends, prepend=-1) > rows.cells)).tolist()
        faulty = [index for index in suspects if rows.row(index).strip(padding)]
        self.faults.add_many((self._ragged(rows, index, first) for index in faulty), len(faulty))
        swallowing = [index for index in rows.spanning.tolist() if self._holds_rows(rows.row(index))]
        self.faults.add_many((Finding(_UNCLOSED, first + index) for index in swallowing), len(swallowing))
        return broken

    def _ragged(self, rows: Rows, index: int, first: int) -> Finding:
        cells = int(rows.cells[index])
        advice = "Put quotation marks around a cell that holds the separator"
        if cells < self.width:
            advice = "It may have been cut short"
            if self.quote and self.quote.encode() in rows.row(index):
                advice = 'If its quotation marks are plain text, set quote = "" in a [[source]]'
        count = f"{cells} cell{'s' * (cells > 1)}"
        return Finding(f"has {count} where the header has {self.width}. {advice}", first + index)

    def _holds_rows(self, row: bytes) -> bool:
        """Whether a cell of several lines is really rows, caught between two stray quotation marks.

        Such a line has a row's cells, or more if its note has separators, and repeats one of the first line's.
        """
        separator, quote = self.separator.encode(), self.quote.encode()
        if row.count(separator) < 2 * (self.width - 1):
            return False
        lines = row.splitlines()
        own, *others = (line.replace(quote, b"").split(separator) for line in lines)
        # A note's own separators shift the cells after it, so those are counted from the end.
        up_to_note = lines[0].rpartition(quote)[0].count(separator) + 1
        after_note = lines[-1].partition(quote)[2].count(separator)
        return any(
            _share_a_cell(own[:up_to_note], other) or _share_a_cell(own[::-1][:after_note], other[::-1])
            for other in others
            if len(other) >= self.width
        )


def _share_a_cell(one: Sequence[bytes], other: Sequence[bytes]) -> bool:
    return any(a.strip() and a == b for a, b in zip(one, other, strict=False))
