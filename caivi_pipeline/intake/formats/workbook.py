"""Excel and OpenDocument workbooks."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

import polars as pl

from caivi_pipeline.intake import limits
from caivi_pipeline.intake.faults import Faults, Finding, quoted
from caivi_pipeline.intake.formats.archive import ENCRYPTED, Archive
from caivi_pipeline.intake.formats.excel import open_values, open_xls
from caivi_pipeline.intake.formats.grid import STRUCK_BY_RULE, UNCALCULATED, Book, Grid
from caivi_pipeline.intake.formats.ods import open_ods
from caivi_pipeline.intake.formats.xlsx import open_xlsx
from caivi_pipeline.intake.headers import Header, find_header, header_key
from caivi_pipeline.intake.table import Flaw, Note, Request, Table, may_have_lost_digits, numbered

_ZIP = b"PK"
_ENCRYPTED_STREAM = "EncryptedPackage".encode("utf-16-le")


@dataclass(frozen=True)
class _Sheet:
    name: str
    grid: Grid
    top: list[list[str]]
    header: Header

    @property
    def likelihood(self) -> tuple[bool, bool, bool]:
        """Sheets that tie on this both look like data."""
        has_rows, is_table = self.grid.cells.height > self.header.index_from_top + 1, self.header.filled > 1
        names_columns = self.header.anchored and self.header.recognised > 1
        return has_rows and names_columns, names_columns, has_rows and is_table

    def continues(self, other: _Sheet) -> bool:
        """Whether it has rows like those of `other`, though its header is missing or different."""
        if self.grid.cells.width != other.grid.cells.width:
            return False
        seen = [set(column) - {""} for column in zip(*other.top[other.header.index_from_top + 1 :], strict=True)]
        words = [{text for text in texts if not text.isdigit()} for texts in seen]
        return any(sum(text in texts for text, texts in zip(row, words, strict=False)) > 1 for row in self.top)


def read_workbook(path: Path, request: Request) -> Table:
    """The one sheet that looks like data, or the one that the [[source]] names."""
    book = _open(path, request.faults)
    if len(book.names) > limits.SHEETS:
        raise request.faults.refusal(f"it has more than the limit of {limits.SHEETS} sheets")
    sheet = _choose(book, request)
    grid, header_row = sheet.grid, sheet.header.index_from_top + 1
    if any(cause == UNCALCULATED and header_row in rows for (_, cause), rows in grid.flawed.items()):
        raise request.faults.refusal(f"a header {UNCALCULATED}", row=header_row)

    def batches(positions: Sequence[int]) -> Iterator[pl.DataFrame]:
        yield numbered(grid.cells.select(map(str, positions)).slice(header_row), header_row + 1)

    def among_numbers(position: int, texts: pl.Series, marked: pl.Series) -> pl.Series:
        if not marked.any():
            return marked
        return marked & texts.is_in(grid.cells[str(position)].gather(grid.numbers(position)).implode())

    def lost_digits(position: int, texts: pl.Series) -> pl.Series:
        return among_numbers(position, texts, may_have_lost_digits(texts, seen_as_typed=book.reads_formats))

    def stored_as_number(position: int, texts: pl.Series) -> pl.Series:
        return among_numbers(position, texts, texts.cast(pl.Float64, strict=False).is_not_null())

    def flaws(position: int) -> list[Flaw]:
        in_column = [(cause, rows) for (column, cause), rows in grid.flawed.items() if column == position]
        return [Flaw(cause, _rows_to_name(cause, rows, header_row)) for cause, rows in in_column]

    *above, names = sheet.top[:header_row]
    return Table(
        "workbook",
        names,
        batches,
        lost_digits,
        header_row,
        sheet.name,
        above,
        stored_as_number=stored_as_number,
        flaws=flaws,
        notes=_below_header(grid.notes, header_row),
        day_zero=book.day_zero,
    )


def _rows_to_name(cause: str, rows: Sequence[int], header_row: int) -> list[int]:
    """A rule is one fault, however many cells it covers."""
    if cause == STRUCK_BY_RULE:
        return sorted(row for row in rows if row > header_row)[:1]
    return [row for row in rows if row >= header_row]


def _below_header(notes: Sequence[Note], header_row: int) -> list[Note]:
    """A header's note is an instruction, and so is a copy of it further down."""
    instructions = {(note.position, note.text) for note in notes if note.row == header_row}
    return [note for note in notes if note.row > header_row and (note.position, note.text) not in instructions]


def _open(path: Path, faults: Faults) -> Book:
    if path.stat().st_size > limits.WHOLE_FILE_BYTES:
        raise faults.refusal(f"it is larger than the limit of {limits.WHOLE_FILE_BYTES >> 20} MB. Save it as CSV")
    data = path.read_bytes()
    if not data.startswith(_ZIP):
        if _ENCRYPTED_STREAM in data:
            raise faults.refusal(ENCRYPTED)
        return open_xls(data, faults)
    archive = Archive(data, faults)
    if "xl/workbook.xml" in archive:
        return open_xlsx(data, archive, faults)
    return open_ods(archive, faults) if "content.xml" in archive else open_values(data, faults)


def _choose(book: Book, request: Request) -> _Sheet:
    faults, wanted, names = request.faults, request.source.sheet, book.names
    if wanted is not None:
        names = [wanted] if wanted in names else [name for name in names if header_key(name) == header_key(wanted)]
    if wanted is not None and not names:
        cause = f"sheet in the [[source]] names {quoted(wanted)}, which the workbook lacks"
        faults.add(Finding(cause, advice=f". It has {', '.join(map(quoted, book.names))}"))
        faults.raise_if_any()
    best: _Sheet | None = None
    others = []
    for sheet in filter(None, (_read_sheet(name, book.grid(name), request) for name in names)):
        best, other = (sheet, best) if best is None or sheet.likelihood > best.likelihood else (best, sheet)
        if other:
            top = other.grid.cells[list(range(len(other.top)))]  # a copy frees the rest
            others.append(replace(other, grid=Grid(top, numbers=lambda position: pl.Series())))
    if best is None:
        raise faults.refusal("it is empty")
    rivals = [
        each.name
        for each in others
        if (each.likelihood == best.likelihood and any(best.likelihood)) or each.continues(best)
    ]
    if rivals:
        cause = "more than one sheet looks like data. Name one with sheet in a [[source]], or save each as a file"
        faults.add(Finding(cause, advice=f". They are {', '.join(map(quoted, [best.name, *rivals]))}"))
        faults.raise_if_any()
    return best


def _read_sheet(name: str, grid: Grid, request: Request) -> _Sheet | None:
    if grid.cells.width > limits.COLUMNS:
        raise request.faults.refusal(f"a sheet has more than the limit of {limits.COLUMNS:,} columns")
    top = [[cell or "" for cell in row] for row in grid.cells.head(limits.ROWS_ABOVE_HEADER + 1).iter_rows()]
    header = find_header(top, request.vocabulary)
    return _Sheet(name, grid, top, header) if header else None
