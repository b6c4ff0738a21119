"""The figures that the gate's rules judge a release by."""

from collections import Counter
from dataclasses import dataclass

import numpy as np

from caivi_pipeline.profile import ScoringProfile
from caivi_pipeline.scorecard.alarms import ringing_groups
from caivi_pipeline.scorecard.grounds import Grounds, Skipped, Stratum
from caivi_pipeline.scorecard.latest import latest
from caivi_pipeline.scorecard.marts import Marts, Measure, cri_scale, risk_limit
from caivi_pipeline.scorecard.strata import Stratified, floats
from caivi_pipeline.scorecard.types import Gate, Misses
from caivi_pipeline.stats.bootstrap import resample
from caivi_pipeline.stats.evidence import Terms, Units, least_detection, pass_evidence
from caivi_pipeline.stats.forecast import reviews_to_pass
from caivi_pipeline.stats.recent import Tally, weighted_mean
from caivi_pipeline.warehouse.lookups import class_risks


@dataclass(frozen=True)
class Footing:
    """`gate` has its evidence and its mix. Its verdict is for the rules to give. `misses` is null with no score."""

    gate: Gate
    grounds: Grounds
    misses: Misses | None


def gate_terms(profile: ScoringProfile) -> Terms:
    """What a profile sets of the evidence for a pass."""
    return Terms(risk_limit(profile), float(class_risks(profile).max()), profile.gate.burst)


def footing(marts: Marts) -> Footing:
    """The evidence for a pass, what reviewers miss, and the other figures that the gate's rules read."""
    audit, counts, terms = Stratified(marts), marts.counts, gate_terms(marts.profile)
    evidence, whole = pass_evidence(audit.strata, audit.units, terms), marts.whole_strata
    sentinels = ("population", "reviewed", "audited", "reviewed_sentinels", "audited_sentinels")
    # Where the reviewed outputs are themselves the population, reviewing more of one stratum would change the mix.
    steered = counts.population != "audit" or counts.basis != "clinician"
    grounds = Grounds(
        population=counts.population,
        allowed_risk=evidence.allowed,
        reviews_to_pass=reviews_to_pass(audit.strata, audit.units, terms, steered=steered),
        limiting=None if evidence.limiting is None else audit.stratum(evidence.limiting),
        unit_size=_unit_size(audit.units),
        doubt=evidence.doubt,
        unreviewed_strata=_unreviewed(audit),
        skipped=_skipped(audit),
        ringing=ringing_groups(marts),
        blank_at_the_limit=_blank_at_the_limit(marts),
        latest=latest(marts),
        sentinel_rate=weighted_mean(Tally(*(floats(whole, column) for column in sentinels))),
        without_clinician=int(floats(audit.panels, "outputs") @ ~audit.panels["role_named"].to_numpy()),
        without_setting=int(whole["setting_assumed"].sum()),
        unlogged=int((whole["audited"] - whole["logged"]).sum()) if counts.population == "log" else 0,
        undeclared=_undeclared(audit),
        targeted_with_error=counts.targeted_with_error,
    )
    return Footing(Gate("cannot tell", [], evidence.value, _mix(audit)), grounds, _misses(audit))


def _unit_size(units: Units) -> float:
    outputs = units.copies * units.reviewed
    return float(outputs @ units.by_unit(units.reviewed)[units.unit] / outputs.sum()) if outputs.any() else 1.0


def _mix(audit: Stratified) -> dict[str, float]:
    outputs: dict[str, float] = {}
    for setting, population in audit.rows.select("setting", "population").rows():
        outputs[setting] = outputs.get(setting, 0) + population
    return {name: outputs[name] / sum(outputs.values()) for name in audit.marts.profile.acuity if name in outputs}


def _misses(audit: Stratified) -> Misses | None:
    if not audit.marts.counts.outputs:
        return None
    found = least_detection(audit.strata, audit.rows["reviewed"].to_numpy() > 0)
    risk = audit.marts.samples[Measure("risk")].mean
    return Misses(audit.sensitivity, found, cri_scale(audit.marts.profile).cri(risk / found))


def _unreviewed(audit: Stratified) -> list[Stratum]:
    places = np.flatnonzero(audit.rows["reviewed"].to_numpy() == 0).tolist()
    allowance = audit.strata.share * audit.strata.acuity
    return [audit.stratum(place) for place in sorted(places, key=lambda place: -allowance[place])]


def _skipped(audit: Stratified) -> dict[str, Skipped]:
    unreviewed, listed = Counter[str](), Counter[str]()
    for setting, reviewed, skipped in audit.rows.select("setting", "reviewed", "skipped").rows():
        unreviewed[setting] += skipped
        listed[setting] += reviewed + skipped
    return {setting: Skipped(count, listed[setting]) for setting, count in unreviewed.items() if count}


def _blank_at_the_limit(marts: Marts) -> list[str]:
    """The patients whom a tool serves worst are often those whose cohort nobody recorded."""
    blanks = {key.member: sample for key, sample in marts.samples.items() if key.scope == "blank"}
    drawn = zip(blanks, resample(list(blanks.values())), strict=True)
    return [cohort for cohort, risk in drawn if risk.estimate().low >= risk_limit(marts.profile)]


def _undeclared(audit: Stratified) -> list[str]:
    rows = audit.rows.select("setting", "is_declared").rows()
    return sorted({setting for setting, _ in rows} - {setting for setting, is_declared in rows if is_declared})
