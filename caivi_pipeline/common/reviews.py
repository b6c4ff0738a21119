"""Validated reviews: the one table that intake makes, the store keeps and the warehouse reads."""

from dataclasses import dataclass
from typing import NamedTuple

import polars as pl

from caivi_pipeline.common.drops import NO_ERRORS, DropName, Reading

CLASS_SEPARATOR = ";"
GRADE_SEPARATOR = "|"  # "dose|major" is one error of that severity. No class's name holds either separator.
OUTPUT_DATE = "output_date"  # Date, nullable; only where the file has it
RATING_PREFIX = "rating_"  # rating_<name>: Float64, nullable; only where the profile uses it and the file has it
COHORT_PREFIX = "cohort_"  # cohort_<name>: Categorical, nullable; likewise

# One row per row of the file. Rows of one review are merged later, in SQL.
REVIEW_COLUMNS: dict[str, pl.DataType] = {
    "row_number": pl.UInt32(),  # as a spreadsheet numbers it
    "tool": pl.Categorical(),
    "release": pl.Categorical(),
    "output_id": pl.String(),
    "reviewer": pl.Categorical(),
    "role": pl.Categorical(),
    "setting": pl.Categorical(),  # null only where `errors` is
    "errors": pl.Categorical(),  # sorted classes, each once per error ("dose;dose;omission"), "none", or null
    "reviewed_at": pl.Datetime("us"),  # UTC; nullable
    "cluster": pl.String(),  # nullable
    "targeted": pl.Boolean(),
}


class Finding(NamedTuple):
    """One error in a verdict, with its grade if it has one."""

    error_class: str
    grade: str | None = None


def findings_in(verdict: str) -> list[Finding]:
    """The errors that a stored verdict, such as "dose|major;omission", names."""
    errors = [] if verdict == NO_ERRORS else verdict.split(CLASS_SEPARATOR)
    return [Finding(*error.split(GRADE_SEPARATOR)) for error in errors]


@dataclass(frozen=True)
class Drop:
    """One file's validated reviews."""

    origin: DropName
    reading: Reading
    reviews: pl.DataFrame
    left_out: tuple[str, ...] = ()  # the unused headers of a file just read. They may be patient text: never store them
    read_before: tuple[Drop, ...] = ()  # its earlier readings, oldest first, if the profile had it read again
