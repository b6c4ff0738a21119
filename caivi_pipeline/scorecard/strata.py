"""A release's strata, as the arrays that the gate's statistics take."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
import polars as pl

from caivi_pipeline.scorecard.grounds import Stratum
from caivi_pipeline.scorecard.marts import Marts
from caivi_pipeline.stats.draws import Counts
from caivi_pipeline.stats.evidence import Strata, Units
from caivi_pipeline.stats.indices import Floats
from caivi_pipeline.stats.misses import chosen_by_result, detection, sensitivity

_FLAGS = ("clean", "minor", "serious")


def floats(rows: pl.DataFrame, column: str) -> Floats:
    """A column, as an array."""
    return rows[column].to_numpy().astype(np.float64)


@dataclass(frozen=True)
class Stratified:
    """The population that the verdict is for, and the outputs that were listed for review in it."""

    marts: Marts

    @cached_property
    def rows(self) -> pl.DataFrame:
        """The rows of `stratum_counts` that count skipped outputs too. The arrays here are in their order."""
        return self.marts.strata.filter(period="listed")

    @cached_property
    def panels(self) -> pl.DataFrame:
        """`review_panels`, sorted in full, so that every sum is made in one order."""
        return self.marts.table("review_panels").sort(pl.all())

    @cached_property
    def sensitivity(self) -> float:
        """s. Second reviews that were chosen by their result, or that name nobody, may lower it, and never raise it."""
        panels, assumed = self.panels, self.marts.profile.gate.reviewer_sensitivity
        found = sensitivity(assumed, floats(panels, "found_by_both").sum(), floats(panels, "found_by_one").sum())
        flags = np.array([_FLAGS.index(name) for name in panels["flagged"]], np.int64)
        outputs, is_doubled = panels["outputs"].to_numpy(), panels["clinicians"].to_numpy() > 1
        every, doubled = (np.bincount(flags, n, len(_FLAGS)).astype(np.int64) for n in (outputs, outputs * is_doubled))
        may_be_copies = (is_doubled & panels["has_unnamed"].to_numpy()).any()
        return min(found, sensitivity(assumed)) if may_be_copies or chosen_by_result(every, doubled) else found

    @cached_property
    def strata(self) -> Strata:
        """Each stratum's share, acuity and mean d."""
        population = floats(self.rows, "population")
        return Strata(
            share=population / population.sum(),
            acuity=floats(self.rows, "acuity"),
            setting=np.unique(self.rows["setting"].to_list(), return_inverse=True)[1],
            detection=self._detection(),
            declared=self.rows["is_declared"].to_numpy(),
            labelled=None if self._labellers_part_is_known else self.rows["label"].to_numpy() != "unlabelled",
        )

    @cached_property
    def units(self) -> Units:
        """The clusters and lone outputs that were reviewed or skipped."""
        rows = self.marts.table("gate_units").sort("unit_key", "stratum_key")
        values = (floats(rows, column) for column in ("reviewed", "skipped", "risk", "units"))
        return Units(rows["unit_key"].to_numpy(), self._places(rows), *values)

    def stratum(self, place: int) -> Stratum:
        """One stratum, as a scorecard names it."""
        row, members = self.rows.row(place, named=True), dict[str, list[str]]()
        for named in row["cohorts"]:
            members.setdefault(named["cohort"], []).append(named["member"])
        cohorts = {cohort: " and ".join(values) for cohort, values in members.items()}
        return Stratum(row["setting"], row["label"], cohorts, float(self.strata.share[place]), row["reviewed"])

    @property
    def _labellers_part_is_known(self) -> bool:
        """Only a log says how many outputs it left unread. If it read only reviewed ones, reviews may have led it."""
        return self.marts.counts.population == "log" and self.marts.counts.basis == "two_phase"

    def _detection(self) -> Floats:
        """A stratum with no review yet is expected to get the release's mean."""
        unmeasured = sensitivity(self.marts.profile.gate.reviewer_sensitivity)
        vouched, unvouched = self.panels["vouched"].to_numpy(), self.panels["unvouched"].to_numpy()
        # People who have no name, or who each assessed only some of the serious classes, count as one between them.
        unvouched = np.where(vouched + unvouched, unvouched, 1)
        each = detection(vouched, unvouched, measured=self.sensitivity, unmeasured=unmeasured)
        outputs, places = floats(self.panels, "outputs"), self._places(self.panels)
        found, reviewed = (np.bincount(places, values, self.rows.height) for values in (outputs * each, outputs))
        usual = found.sum() / reviewed.sum() if reviewed.any() else unmeasured
        return np.where(reviewed > 0, found / np.maximum(reviewed, 1), usual)

    def _places(self, rows: pl.DataFrame) -> Counts:
        places: Counts = np.searchsorted(self.rows["stratum_key"].to_numpy(), rows["stratum_key"].to_numpy())
        return places
