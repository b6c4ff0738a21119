"""Small CSV files with the same header, joined into one table. Checking a table costs much the same at any size."""

from collections.abc import Hashable, Iterator, Sequence
from dataclasses import replace
from pathlib import Path
from typing import NamedTuple

import polars as pl

from caivi_pipeline.common.hashing import sha256_of
from caivi_pipeline.intake import limits
from caivi_pipeline.intake.audit import OpenAudit, audit_columns, match_columns
from caivi_pipeline.intake.faults import Faults
from caivi_pipeline.intake.formats.delimited import read_delimited
from caivi_pipeline.intake.layout import Layout
from caivi_pipeline.intake.opening import PACKET_COLUMN, for_packets, request_for
from caivi_pipeline.intake.sheet import FILE
from caivi_pipeline.intake.table import FLAT_EXPORT, ROW, Table
from caivi_pipeline.intake.verdict_columns import ERRORS
from caivi_pipeline.intake.words import Words
from caivi_pipeline.profile import Profile

SMALL_BYTES = limits.MB // 2
JOINED_BYTES = 32 * limits.MB


class SmallFile(NamedTuple):
    """A file that may be joined to those with the same `kind`."""

    name: str
    sha256: str
    text: bytes  # UTF-8, ending with a line feed
    kind: Hashable


def small_file(path: Path, name: str, profile: Profile) -> SmallFile | None:
    """None for a file that is to be read alone, whatever the reason."""
    source = profile.source_for(name)
    if source.sql or source.format or path.suffix.lower() not in (".csv", ".tsv"):
        return None
    try:
        if not path.is_file() or path.stat().st_size > SMALL_BYTES:
            return None
        content = path.read_bytes()
        text = content.decode("utf-8-sig").encode()
    except OSError, UnicodeError:
        return None
    header, line_feed, _ = text.partition(b"\n")
    if not line_feed or b"\0" in text or header.lstrip()[:1] in b"[{<" or text.count(header.rstrip(b"\r")) > 1:
        return None
    ended = text if text.endswith(b"\n") else text + b"\n"
    return SmallFile(name, sha256_of(content), ended, (header, source.match if source in profile.sources else None))


def open_joined(files: Sequence[SmallFile], profile: Profile, faults: Faults, *, needs_setting: bool) -> OpenAudit:
    """Files of one kind as one audit. Each keeps its header, which shows where it starts."""
    source = profile.source_for(files[0].name)
    columns, words = audit_columns(profile, needs_setting=needs_setting), Words(profile, source)
    request = request_for([*columns, ERRORS], source, faults, words)
    table = read_delimited(b"".join(file.text for file in files), request)
    table = _numbered_by_file(table, len(files), faults)
    source = for_packets(source) if PACKET_COLUMN in table.header else source
    return match_columns(table, Layout(table.header, source, faults), columns, words)


def can_be_joined(audit: OpenAudit) -> bool:
    """False for a layout that is decided by looking at rows, or that a tool exported."""
    header = set(audit.table.header)
    is_plain = audit.origin.name is None and not audit.id_needed_rows and not header >= FLAT_EXPORT
    return is_plain and audit.table.header_row == 1 and len(audit.table.header) <= limits.COLUMNS


def _numbered_by_file(table: Table, files: int, faults: Faults) -> Table:
    def batches(positions: Sequence[int]) -> Iterator[pl.DataFrame]:
        rows = pl.concat(table.batches(positions))
        cells = (pl.col(str(each)).fill_null("").str.strip_chars() == table.header[each].strip() for each in positions)
        is_header = pl.all_horizontal(cells)
        if rows.select(is_header.sum()).item() != files - 1:
            raise faults.refusal("one of its files runs into the next")
        header_row = pl.when(is_header).then(ROW).forward_fill().fill_null(1)
        numbers = {ROW: (pl.col(ROW) - header_row + 1).cast(pl.UInt32), FILE: is_header.cum_sum().cast(pl.UInt32)}
        yield rows.with_columns(**numbers).filter(~is_header)

    return replace(table, batches=batches)
