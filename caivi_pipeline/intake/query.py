"""A [[source]]'s `sql`, run on the file's own rows."""

import re
from collections.abc import Sequence
from dataclasses import replace

import polars as pl

from caivi_pipeline.intake import limits
from caivi_pipeline.intake.cells import tidy
from caivi_pipeline.intake.faults import Faults, Finding
from caivi_pipeline.intake.formats.frames import typed_table
from caivi_pipeline.intake.layout import Layout
from caivi_pipeline.intake.left_out import LeftOut
from caivi_pipeline.intake.sandbox import QueryError, Sandbox
from caivi_pipeline.intake.table import ROW, Table, column_letters
from caivi_pipeline.intake.verdict_columns import VerdictColumns
from caivi_pipeline.intake.words import Words

_RESULT_ROWS_PER_ROW = 1_000
_SELECTS_UNNAMED = re.compile(r"\bcolumns\s*\(|#\d|\braw\s+(as\s+)?\w+\s*\(", re.IGNORECASE)  # by pattern or by place


def run_query(sql: str, table: Table, layout: Layout, words: Words | None) -> Table:
    """The query's result. Its rows keep the file's numbers if it selects `row_number`.

    With `words`, the file holds verdicts, and the query may leave none out.
    """
    faults = layout.faults
    with Sandbox() as sandbox:
        try:
            rows = _load_raw(sandbox, table, faults)
            result = sandbox.select(sql, most_rows=min(limits.ROWS, rows * _RESULT_ROWS_PER_ROW))
        except QueryError as error:
            faults.add(Finding(f"sql in the [[source]] {error}", advice=f".\n{error.said}" if error.said else ""))
    faults.raise_if_any()
    if words:
        layout.set_aside |= _selected(sql, table.header, result.columns)
        LeftOut(table, layout, VerdictColumns(), words).note_any_verdict(table)
        faults.raise_if_any()
    keeps_numbers = ROW in result.columns and result[ROW].dtype.is_integer()
    if not keeps_numbers:
        faults.unit = "result row"
    numbers = pl.col(ROW).cast(pl.UInt32, strict=False).fill_null(0) if keeps_numbers else None
    answer = typed_table(f"{table.format}, through sql", result.lazy(), row_numbers=numbers)
    header = ["" if name == ROW and keeps_numbers else name for name in answer.header]
    return replace(answer, header=header, header_row=table.header_row, sheet=table.sheet, day_zero=table.day_zero)


def _selected(sql: str, header: Sequence[str], in_result: Sequence[str]) -> set[int]:
    """The positions of the columns that the query names, or that a star passes on. All, if that cannot be told."""
    if _SELECTS_UNNAMED.search(sql):
        return set(range(len(header)))
    text = sql.replace('""', '"')
    return {
        position
        for position, name in enumerate(_distinct_names(header))
        if name in in_result or re.search(rf"(?<!\w){re.escape(name)}(?!\w)", text, re.IGNORECASE)
    }


def _load_raw(sandbox: Sandbox, table: Table, faults: Faults) -> int:
    names, rows = _distinct_names(table.header), 0
    file_name = faults.name.encode(errors="backslashreplace").decode()
    for batch in table.batches(range(len(names))):
        texts = [tidy(batch[str(position)]).alias(name) for position, name in enumerate(names)]
        raw = pl.DataFrame(texts).with_columns(batch[ROW].cast(pl.Int64), file_name=pl.lit(file_name))
        raw = raw.filter(pl.any_horizontal(pl.nth(range(len(names))).is_not_null()))
        if raw.height:
            sandbox.add_rows("raw", raw)
            rows += raw.height
    faults.raise_if_any()
    if not rows:
        raise faults.refusal("it has no rows under its header")
    return rows


def _distinct_names(header: Sequence[str]) -> list[str]:
    """A column whose header is blank or taken is called column_A, column_B and so on."""
    names, taken = [], {"", ROW, "file_name"}
    for position, text in enumerate(header):
        names.append(f"column_{column_letters(position)}" if text.strip().lower() in taken else text.strip())
        taken.add(names[-1].lower())
    return names
