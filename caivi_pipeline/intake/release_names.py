"""A stray cell does not become a tool or a release. What is stray depends on the names that are known elsewhere."""

import re
from collections.abc import Collection, Iterable, Iterator
from dataclasses import dataclass, field
from typing import NamedTuple

import polars as pl

from caivi_pipeline.common.drops import ReleaseName
from caivi_pipeline.common.ids import reads_as_prose
from caivi_pipeline.intake.faults import Finding
from caivi_pipeline.intake.sheet import FILE, Sheet
from caivi_pipeline.intake.table import ROW
from caivi_pipeline.intake.values import STORED_AS_NUMBER
from caivi_pipeline.profile.people import Aliases

_NEARLY_ALL = 0.9
_DECIMAL = re.compile(r"([0-9]{1,9})\.([0-9]{1,9})")


class Use(NamedTuple):
    """A release that a file names, and what may be wrong with the name."""

    name: ReleaseName
    first_row: int
    lone_in: str | None  # the column in which one row has it, beside a far commoner name
    is_number: bool


def names_used(sheet: Sheet, reviews: pl.DataFrame) -> list[list[Use]]:
    """The releases of each of a sheet's files."""
    rows = reviews.select("tool", "release", ROW).with_columns(sheet.files)
    # Grouping by one column is several times quicker, and most sheets have one file and one tool.
    varies = {FILE: len(sheet.file_names) > 1, "tool": "tool" in sheet.columns, "release": True}
    keys, constant = ([name for name in varies if varies[name] == wanted] for wanted in (True, False))
    names = rows.group_by(keys).agg(pl.len(), pl.col(ROW, *constant).first()).sort(FILE, ROW)
    names = names.cast({"tool": pl.String, "release": pl.String})

    def is_lone(column: str, *among: str) -> pl.Expr:
        own = pl.col("len").sum().over(*among, column)
        counted = names.with_columns(own=own)
        commonest = counted.select(pl.col("own").max().over(among)).to_series()
        is_dwarfed = commonest >= _NEARLY_ALL * pl.col("len").sum().over(among)
        return (own == 1) & (commonest > 1) & (is_dwarfed | reads_as_prose(names[column]))

    lone_tool, lone_release = is_lone("tool", FILE), is_lone("release", FILE, "tool")
    lone_in = pl.when(lone_tool).then(pl.lit("tool")).when(lone_release).then(pl.lit("release"))
    position, stored_as_number = sheet.layout.positions.get("release"), sheet.table.stored_as_number
    numbers = stored_as_number(position, names["release"]) if stored_as_number and position is not None else False
    uses: list[list[Use]] = [[] for _ in sheet.file_names]
    for file, tool, release, *rest in names.select(FILE, "tool", "release", ROW, lone=lone_in, number=numbers).rows():
        uses[file].append(Use(ReleaseName(tool, release), *rest))
    return uses


@dataclass
class KnownNames:
    """The tools and releases that a project, its profile and the files that are read with this one vouch for."""

    tools: set[str] = field(default_factory=set)
    releases: set[str] = field(default_factory=set)
    last_decimals: dict[tuple[str, str], int] = field(default_factory=dict)  # 10 for a tool's "1", once it has a 1.10

    @classmethod
    def of(cls, names: Iterable[ReleaseName], aliases: Aliases) -> KnownNames:
        """A name in `[aliases]` is known, whichever side it is on."""
        known = cls({*aliases.tool, *aliases.tool.values()}, {*aliases.release, *aliases.release.values()})
        for tool, release in names:
            known.tools.add(tool)
            known.releases.add(release)
            if decimal := _DECIMAL.fullmatch(release):
                series = tool, decimal[1]
                known.last_decimals[series] = max(int(decimal[2]), known.last_decimals.get(series, 0))
        return known

    def faults(self, uses: Iterable[Use], stored_as: Collection[ReleaseName]) -> Iterator[Finding]:
        """What is wrong with a file's names. Those that it is already stored under stand."""
        for name, row, lone_in, is_number in (use for use in uses if use.name not in stored_as):
            if lone_in == "tool" and name.tool not in self.tools:
                yield Finding(_stray("tool"), row, "tool", name.tool)
            elif lone_in and name.release not in self.releases:
                yield Finding(_stray("release"), row, "release", name.release)
            elif is_number and self._may_have_lost_a_zero(name):
                yield Finding(STORED_AS_NUMBER, row, "release", name.release)

    def _may_have_lost_a_zero(self, name: ReleaseName) -> bool:
        """The number 1.1 may have been typed as 1.10 once there is a 1.9, and 1.2 as 1.20 once there is a 1.19."""
        decimal = _DECIMAL.fullmatch(name.release)
        if not decimal or decimal[2].startswith("0") or decimal[2].endswith("0"):
            return False
        return self.last_decimals.get((name.tool, decimal[1]), 0) >= 10 * int(decimal[2]) - 1


def _stray(column: str) -> str:
    return (
        f"is a {column} that only this row has, so it may be a slip or a shifted cell. Correct it. "
        f'If it is right, list it under [aliases] in the profile, as {column} = {{ "name" = "name" }}'
    )
