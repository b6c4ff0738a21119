"""What a comparison needs of one release."""

import hashlib
from dataclasses import dataclass, replace
from typing import Literal, NamedTuple, Self

import numpy as np
import polars as pl

from caivi_pipeline.common.drops import ReleaseName
from caivi_pipeline.common.reviews import COHORT_PREFIX
from caivi_pipeline.stats.indices import Floats
from caivi_pipeline.stats.patterns import Patterns, Sample
from caivi_pipeline.warehouse.database import Warehouse
from caivi_pipeline.warehouse.lookups import class_risks, class_values

Measure = Literal["loss", "risk"]
DECIMALS = 10  # sums that differ only by their order are one pattern
_COLUMNS = ("setting", "loss", "risk", "weight", "unchecked", "clinicians")


class Unseen(NamedTuple):
    """What the upper ends allow for: m in the checked strata and in the others, and the use that has no label."""

    worst: dict[Measure, float]
    unchecked_worst: dict[Measure, float]
    unlabelled: float


@dataclass(frozen=True)
class ScoredOutputs:
    """A row for each output in the rates, in the order of their IDs.

    In place of the IDs there is one hash of them all, which says whether two releases' rows line up.
    """

    ids_sha256: str
    unseen: Unseen
    rows: pl.DataFrame  # cluster_key, the `_COLUMNS`, and cohort_<name>, which is "" where no review names one

    @classmethod
    def of(cls, warehouse: Warehouse, name: ReleaseName) -> Self:
        """Read them from a release's models."""
        profile = warehouse.profile
        cohorts = {COHORT_PREFIX + cohort: _members(cohort) for cohort in profile.cohorts}
        rows = warehouse.output_scores(name, columns=(*_COLUMNS, "targeted", *(["cohorts"] if cohorts else [])))
        rows = rows.filter(~pl.col("targeted"))
        ids = hashlib.sha256(rows["output_id"].str.len_bytes().to_numpy().astype("<u4").data)
        ids.update(rows["output_id"].str.join().item().encode())

        whole = warehouse.table("score_patterns", name).filter(scope="all", measure="risk")
        acuity, unchecked_acuity, unlabelled = (
            float(whole[column].to_numpy().max(initial=0))
            for column in ("highest_acuity", "unchecked_acuity", "unlabelled")
        )
        loss, risk = float(class_values(profile, "weight").max()), float(class_risks(profile).max())
        unseen = Unseen(
            {"loss": loss, "risk": risk * acuity}, {"loss": loss, "risk": risk * unchecked_acuity}, unlabelled
        )
        rows = rows.select("cluster_key", *_COLUMNS, **cohorts).with_columns(pl.col(pl.String).cast(pl.Categorical))
        return cls(ids.hexdigest(), unseen, rows)

    @property
    def groupings(self) -> list[str]:
        """The columns that say what mix of patients the outputs are for."""
        return ["setting", *(column for column in self.rows.columns if column.startswith(COHORT_PREFIX))]

    @property
    def clinicians_each(self) -> float:
        """How many clinicians reviewed an output that any did, on average."""
        counts = self.rows["clinicians"]
        return float(counts.sum()) / max(1, int((counts > 0).sum()))

    def mix(self, column: str) -> dict[str, float]:
        """Each group's share of the weight."""
        weights = self.rows.group_by(column).agg(pl.col("weight").sum()).filter(pl.col("weight") > 0)
        return dict(weights.with_columns(pl.col("weight") / pl.col("weight").sum()).rows())

    def weighted_to(self, other: ScoredOutputs, column: str) -> Self:
        """The same outputs at another release's mix. A group that only the other has is taken as unreviewed."""
        own, wanted = self.mix(column), other.mix(column)
        factors = {group: wanted.get(group, 0.0) / share for group, share in own.items()}
        factor = pl.col(column).cast(pl.String).replace_strict(factors, default=0.0, return_dtype=pl.Float64)
        unseen = self.unseen
        if lacking := sum(share for group, share in wanted.items() if group not in own):
            worst = {key: max(value, other.unseen.worst[key]) for key, value in unseen.unchecked_worst.items()}
            unseen = Unseen(unseen.worst, worst, unseen.unlabelled + lacking * float(self.rows["weight"].sum()))
        return replace(self, unseen=unseen, rows=self.rows.with_columns(pl.col("weight") * factor))

    def sample(self, measure: Measure) -> Sample:
        """The release's own sample of one measure."""
        return self.sample_of(measure, *unit_patterns(self.amounts(measure), self.rows["cluster_key"]))

    def amounts(self, measure: Measure) -> list[pl.Series]:
        """Each output's S and n. A stratum that no clinician checked is not resampled."""
        weight = self.rows["weight"] * ~self.rows["unchecked"]
        return [self.rows[measure] * weight, weight]

    def sample_of(self, measure: Measure, total: Floats, size: Floats, count: Floats) -> Sample:
        """The sample with these patterns of `amounts`."""
        checked = Patterns(total[size > 0], size[size > 0], count[size > 0].astype(np.int64))
        values, weights = self.rows.filter("unchecked").select(measure, "weight").to_numpy().T
        unchecked = Patterns(values * weights, weights, np.ones(len(weights), np.int64))
        heaviest = float(self.amounts(measure)[1].to_numpy().max(initial=0))
        worst, unchecked_worst, unlabelled = self.unseen
        return Sample(checked, worst[measure], unchecked, heaviest, unlabelled, unchecked_worst[measure])


def _members(cohort: str) -> pl.Expr:
    named = pl.element().struct
    return pl.col("cohorts").list.eval(named["member"].filter(named["cohort"] == cohort)).list.join("; ")


def unit_patterns(amounts: list[pl.Series], clusters: pl.Series) -> Floats:
    """Sum the amounts over each unit. Returns the distinct units, sorted, one a column, with their counts last."""
    names = [f"amount_{place}" for place in range(len(amounts))]
    units = pl.DataFrame(dict(zip(names, amounts, strict=True))).lazy()
    if clusters.null_count() < len(clusters):
        units = units.with_columns(cluster=clusters)
        summed = units.drop_nulls("cluster").group_by("cluster").agg(pl.col(names).sum().round(DECIMALS))
        units = pl.concat([summed.select(names), units.filter(pl.col("cluster").is_null()).select(names)])
    counted = units.group_by(names).len().filter(pl.any_horizontal(pl.col(names) > 0))
    return counted.sort(names).collect().to_numpy().astype(np.float64).T
