"""From a file or a data frame to a table with a header. Whatever goes wrong becomes the file's refusal."""

import errno
import os
import re
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from pathlib import Path

import polars as pl

from caivi_pipeline.common.system import reason
from caivi_pipeline.intake import limits
from caivi_pipeline.intake.cells import tidy
from caivi_pipeline.intake.faults import Faults, FileRefusedError, Finding, UnreadableError, quoted
from caivi_pipeline.intake.formats.frames import read_frame
from caivi_pipeline.intake.formats.recognise import read_file
from caivi_pipeline.intake.layout import Column, Layout, vocabulary
from caivi_pipeline.intake.surveys import as_responses
from caivi_pipeline.intake.table import Request, Table, column_letters
from caivi_pipeline.intake.words import Words
from caivi_pipeline.profile import Source

PACKET_COLUMN = "due (read only)"
SAMPLE_ROWS = 5_000

_LARGEST_PACKET = 16 * limits.MB


@contextmanager
def refusing(name: str) -> Iterator[Faults]:
    """Whatever goes wrong while a file is read becomes its refusal. Libraries' errors quote cells, so none is kept."""
    faults = Faults(name)
    try:
        yield faults
        return
    except FileRefusedError as error:
        refusal = error
    except MemoryError, ImportError:
        raise  # the machine's fault, and not the file's
    except (Exception, pl.exceptions.PanicException) as error:
        if code := _system_error(error):
            why = reason(OSError(code, os.strerror(code)))
            refusal = UnreadableError(name, [Finding(f"it cannot be read: {why}")], 1)
        else:
            cause = f"it is damaged, or not in the format that it seems to be ({type(error).__name__})"
            refusal = faults.refusal(cause, advice=f": {quoted(str(error))}")
    try:
        raise refusal from None
    finally:
        refusal.__context__ = None


def _system_error(error: BaseException) -> int | None:
    """The system's code for a failure. Libraries raise `OSError` for damaged content too, with none or a bad seek's."""
    if not isinstance(error, OSError):
        return None
    from_polars = re.search(r"\(os error (\d+)\)", str(error))
    code = error.errno or (int(from_polars[1]) if from_polars else None)
    return None if code == errno.EINVAL else code


def open_table(
    file: object, columns: Sequence[Column], source: Source, faults: Faults, words: Words | None = None
) -> tuple[Table, Layout]:
    """Find the header of a path or a data frame by the names of `columns`, and run the [[source]]'s query."""
    if (source.sheet or source.format) and _is_packet(file, columns, source, faults.name):
        source = for_packets(source)
    request = request_for(columns, source, faults, words)
    table = read_file(file, request) if isinstance(file, Path) else read_frame(file, request)
    if PACKET_COLUMN in table.header and for_packets(source) != source:
        return open_table(file, columns, for_packets(source), faults, words)
    if len(table.header) > limits.COLUMNS:
        raise faults.refusal(f"it has more than the limit of {limits.COLUMNS:,} columns")
    if source.sql:
        from caivi_pipeline.intake.query import run_query

        raw = Layout(table.header, source, faults)
        used = [position for position in range(len(table.header)) if position not in raw.ignored]
        table.note_flaws(faults, {f"column {column_letters(position)}": position for position in used})
        table = run_query(source.sql, table, raw, words)
    table = as_responses(table, request)
    return table, Layout(table.header, source, faults)


def for_packets(source: Source) -> Source:
    """A block for many files describes the site's own layout, and not that of the packets which a draw writes."""
    if not re.search(r"[*?\[]", source.match):
        return source
    return Source(match=source.match, labels=source.labels, date_format=source.date_format)


def _is_packet(file: object, columns: Sequence[Column], source: Source, name: str) -> bool:
    """For a block that would stop the reader before it saw the header."""
    if not isinstance(file, Path) or for_packets(source) == source or file.stat().st_size > _LARGEST_PACKET:
        return False
    with suppress(FileRefusedError):
        return PACKET_COLUMN in read_file(file, request_for(columns, Source(), Faults(name), None)).header
    return False


def request_for(columns: Sequence[Column], source: Source, faults: Faults, words: Words | None) -> Request:
    """What a reader is asked. With `words`, the file holds verdicts, and a class may head a column."""
    if words is None:
        return Request(source, vocabulary(columns, source, ()), faults)
    return Request(
        source,
        vocabulary(columns, source, list(words.spellings)),
        faults,
        classes_in=lambda text: tuple(words.read(text) or words.resembled(text)),
        is_grade=lambda text: words.grade(text) is not None,
    )


def first_rows(table: Table, positions: Sequence[int], faults: Faults) -> pl.DataFrame:
    """A sample of some columns, for deciding what they are. It is empty if the file cannot be read."""
    sample = pl.DataFrame(schema={str(position): pl.String for position in positions})
    with faults.unheard():
        sample = next(table.batches(positions), sample)
    return pl.DataFrame([tidy(sample[str(position)].head(SAMPLE_ROWS)) for position in positions])
