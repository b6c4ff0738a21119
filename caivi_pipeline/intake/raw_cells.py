"""What a file holds, whether or not it can be understood."""

from contextlib import suppress
from pathlib import Path

import polars as pl

from caivi_pipeline.intake.audit import COLUMNS, open_audit
from caivi_pipeline.intake.cells import tidy
from caivi_pipeline.intake.faults import FileRefusedError
from caivi_pipeline.intake.opening import first_rows, open_table, refusing
from caivi_pipeline.intake.output_ids import OUTPUT_ID
from caivi_pipeline.intake.table import ROW
from caivi_pipeline.profile import Profile

_CELLS_READ = 2_000_000
_CHARACTERS = 200


def distinct_cells(path: Path, profile: Profile, *, name: str) -> list[str]:
    """The distinct texts under the header, as far as the file can be read. They may be patient text.

    Only the first two million cells are read, and the first 200 characters of each.
    """
    found = [pl.Series(dtype=pl.String)]
    source = profile.source_for(name).model_copy(update={"sql": None})
    with suppress(FileRefusedError), refusing(name) as faults:
        table, _ = open_table(path, COLUMNS, source, faults)
        rows_left = _CELLS_READ // len(table.header)
        for batch in table.batches(range(len(table.header))):
            found += [tidy(column.unique().str.head(_CHARACTERS)) for column in batch.head(rows_left).drop(ROW)]
            rows_left -= batch.height
            if rows_left <= 0:
                break
    return pl.concat(found).drop_nulls().unique().sort().to_list()


def first_output_ids(path: Path, profile: Profile, *, name: str) -> list[str]:
    """The IDs in the first rows. Empty if no column can be told to hold them."""
    with suppress(FileRefusedError), refusing(name) as faults:
        audit = open_audit(path, profile, faults)
        if (position := audit.layout.positions.get(OUTPUT_ID.name)) is not None:
            return first_rows(audit.table, [position], faults).to_series().drop_nulls().to_list()
    return []
