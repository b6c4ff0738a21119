"""One release's marts, as the arrays and records that the statistics take."""

import datetime as dt
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import cached_property
from typing import Any, NamedTuple, Self

import msgspec
import polars as pl

from caivi_pipeline.common.drops import ReleaseName
from caivi_pipeline.common.figures import Record
from caivi_pipeline.common.scale import CriScale
from caivi_pipeline.profile import ScoringProfile
from caivi_pipeline.scorecard.grounds import Population
from caivi_pipeline.scorecard.types import Basis
from caivi_pipeline.stats.alarm import LaterSets
from caivi_pipeline.stats.patterns import Patterns, Sample
from caivi_pipeline.warehouse.database import Warehouse
from caivi_pipeline.warehouse.lookups import class_risks, class_values

UNDATED = "undated"  # the period of the outputs that have no month


class LabelCounts(Record, frozen=True):
    """The outputs with one kind of automatic label, and how many of them clinicians checked."""

    stratum: str
    outputs: int
    checked: int


class RoleSize(Record, frozen=True):
    """How many people reviewed in one role."""

    role: str
    people: int


class AuditCounts(Record, frozen=True):
    """A row of the `audit_counts` mart."""

    outputs: int
    unreviewed: int
    targeted: int
    checked: int
    disputed: int
    sentinel_outputs: int
    sentinels_cleared: int
    settings_differ: int
    with_error: int
    targeted_with_error: int
    population: Population
    logged_outputs: int | None
    per_month: float | None
    clusters: int
    reviews: int
    reviews_changed: int
    mean_acuity: float | None
    first_day: dt.date | None
    last_day: dt.date | None
    strata: list[LabelCounts]
    roles: list[RoleSize]

    @property
    def basis(self) -> Basis:
        """Whose labels the figures rest on."""
        return "clinician" if self.checked == self.outputs else "two_phase" if self.checked else "unverified"


class Measure(NamedTuple):
    """One mean in one group of outputs, as `score_patterns` names it."""

    measure: str
    scope: str = "all"
    member: str = ""


def cri_scale(profile: ScoringProfile) -> CriScale:
    """The profile's map from a mean risk to CRI and its tier."""
    return CriScale(profile.lambda_, profile.tiers.elevated, profile.tiers.critical)


def risk_limit(profile: ScoringProfile) -> float:
    """The mean risk at which CRI reaches the gate's limit."""
    return cri_scale(profile).risk_at(profile.gate.max_cri)


@dataclass(frozen=True)
class Marts:
    """Reads each mart when it is first needed. `table` gives the release's rows of a mart."""

    name: ReleaseName
    profile: ScoringProfile
    table: Callable[[str], pl.DataFrame]

    @classmethod
    def of(cls, warehouse: Warehouse, name: ReleaseName) -> Self:
        """The marts of one release in a warehouse."""
        return cls(name, warehouse.profile, lambda mart: warehouse.table(mart, name))

    @cached_property
    def counts(self) -> AuditCounts:
        """What the audit rests on."""
        return msgspec.convert(self.table("audit_counts").row(0, named=True), AuditCounts)

    @cached_property
    def classes(self) -> pl.DataFrame:
        """`class_counts`, in the profile's order."""
        table = self.table("class_counts")
        place = {name: row for row, name in enumerate(table["class"])}
        return table[[place[name] for name in self.profile.classes]]

    @cached_property
    def strata(self) -> pl.DataFrame:
        """`stratum_counts`, sorted."""
        return self.table("stratum_counts").sort("period", "stratum_key")

    @cached_property
    def whole_strata(self) -> pl.DataFrame:
        """The strata of all months together."""
        return self.strata.filter(period="whole")

    @cached_property
    def samples(self) -> dict[Measure, Sample]:
        """Every mean that gets an interval, sorted."""
        # Sorted in full, so that every sum is made in one order.
        rows = self.table("score_patterns").sort(*Measure._fields, "unchecked", "total", "unit_size")
        total, size, count, unchecked = (rows[name].to_numpy() for name in ("total", "unit_size", "units", "unchecked"))
        largest_weight = float(class_values(self.profile, "weight").max())
        largest_risk = float(class_risks(self.profile).max())

        samples = {}
        for head, run in _runs(rows, *Measure._fields):
            key = Measure(head["measure"], head["scope"], head["member"])
            split = run.stop - int(unchecked[run].sum())
            checked, rest = (
                Patterns(total[at], size[at], count[at]) for at in (slice(run.start, split), slice(split, run.stop))
            )
            if key.measure == "risk":
                worst, unchecked_worst = largest_risk * head["highest_acuity"], largest_risk * head["unchecked_acuity"]
            else:
                worst = unchecked_worst = largest_weight if key.measure == "loss" else 1.0
            samples[key] = Sample(checked, worst, rest, head["largest_weight"], head["unlabelled"], unchecked_worst)
        return samples

    @cached_property
    def is_dated(self) -> bool:
        """Whether any output in the rates has a month."""
        return any(key.scope == "month" for key in self.samples)

    @cached_property
    def later_sets(self) -> dict[Measure, LaterSets]:
        """The alarm's sets after the first, for each group that has any."""
        columns = ("total", "unit_size", "units", "first_set", "last_set")
        rows = self.table("alarm_patterns").sort("scope", "member", *columns)
        total, size, count, first, last = (rows[name].to_numpy() for name in columns)
        return {
            Measure("risk", head["scope"], head["member"]): LaterSets(
                Patterns(total[run], size[run], count[run]), first[run], last[run]
            )
            for head, run in _runs(rows, "scope", "member")
        }


def _runs(rows: pl.DataFrame, *keys: str) -> Iterator[tuple[dict[str, Any], slice]]:
    """Of rows that are sorted by some keys, the first with each value of those, and where all that have it lie."""
    starts = rows.select(pl.struct(*keys).is_first_distinct().arg_true()).to_series()
    ends = [*starts[1:], rows.height]
    return zip(rows[starts].iter_rows(named=True), map(slice, starts, ends, strict=False), strict=False)
