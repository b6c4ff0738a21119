"""The alarm of a release, and of each of its settings and cohort values."""

from caivi_pipeline.common.figures import Alarm
from caivi_pipeline.scorecard.grounds import Group
from caivi_pipeline.scorecard.marts import Marts, Measure, risk_limit
from caivi_pipeline.stats.alarm import LaterSets, alarm
from caivi_pipeline.stats.sizing import outputs_to_ring


def release_alarm(marts: Marts) -> Alarm:
    """The alarm on all of a release's outputs."""
    return group_alarm(marts, Measure("risk")) if marts.counts.outputs else Alarm(1.0, ringing=False)


def ringing_groups(marts: Marts) -> list[Group]:
    """The settings and cohort values whose own alarm rings. The more there are, the more evidence each needs."""
    groups = _groups(marts)
    return [
        Group(None if key.scope == "setting" else key.scope.removeprefix("cohort:"), key.member)
        for key in groups
        if group_alarm(marts, key, among=len(groups)).ringing
    ]


def group_alarm(marts: Marts, key: Measure, among: int = 1) -> Alarm:
    """The alarm on one group's risk."""
    later = marts.later_sets.get(key, LaterSets()) if marts.is_dated else None
    return alarm(marts.samples[key].at_least, later, limit=risk_limit(marts.profile), among=among)


def outputs_to_fail(marts: Marts, key: Measure) -> int | None:
    """The reviewed outputs at which the release's alarm, or a setting's, would ring at the observed rates."""
    units, limit = marts.samples[key].at_least, risk_limit(marts.profile)
    among = 1 if key.scope == "all" else len(_groups(marts))
    if units.sum <= limit * units.outputs or group_alarm(marts, key, among).ringing:
        return None
    strata = zip(marts.whole_strata["setting"], marts.whole_strata["reviewed"], strict=True)
    reviewed = sum(outputs for setting, outputs in strata if key.scope == "all" or setting == key.member)
    return outputs_to_ring(units, reviewed=int(reviewed), limit=limit, among=among, is_dated=marts.is_dated)


def _groups(marts: Marts) -> list[Measure]:
    return [key for key in marts.samples if key.measure == "risk" and key.scope not in ("all", "month", "blank")]
