"""Whether release B is worse than release A, and what lies behind the change. Light to import."""

from collections.abc import Iterator
from typing import Literal

from caivi_pipeline.common.figures import Cri, Estimate, Record
from caivi_pipeline.common.words import label, listed
from caivi_pipeline.gate.standing import Standing
from caivi_pipeline.scorecard.types import Basis, Scorecard

Direction = Literal["worse", "better", "unclear"]

_MIX_TOLERANCE = 0.05  # in a setting's share of the outputs
_FEWER_CLINICIANS = 0.95  # two audits that double the same share of outputs at random differ by less


class Moves(Record, frozen=True):
    """How many outputs have a higher, a lower or the same modelled risk in B."""

    worse: int
    better: int
    same: int


class Difference(Record, frozen=True):
    """B - A. `outputs` is null unless both were audited on the same output IDs.

    `rests_on_mix` names "setting", or a cohort, if the lower side is not clearly lower at the other's mix of it.
    """

    cai: Estimate
    cri: Estimate
    outputs: Moves | None
    clinicians_each: tuple[float, float]
    rests_on_mix: list[str]

    def reversed(self) -> Difference:
        """A - B."""
        moves = self.outputs and Moves(self.outputs.better, self.outputs.worse, self.outputs.same)
        return Difference(negated(self.cai), negated(self.cri), moves, self.clinicians_each[::-1], self.rests_on_mix)


def negated(change: Estimate) -> Estimate:
    """A difference taken the other way round. Subtracting from 0 gives no -0.0."""
    return Estimate(0.0 - change.value, 0.0 - change.high, 0.0 - change.low)


class Side(Record, frozen=True):
    """The scorecard version that was compared."""

    tool: str
    release: str
    version: int | None
    id: str
    outputs: int
    basis: Basis
    sentinel_findings: dict[str, int]
    cai: Estimate | None
    cri: Cri | None


class ClassChange(Record, frozen=True):
    """The share of outputs with a class, and its part in the change of expected harms. Null where not assessed."""

    rate_a: float | None
    rate_b: float | None
    harms_per_100k: float | None


class SettingChange(Record, frozen=True):
    """A setting, scored alone on each side. Null where a side did not audit it."""

    outputs_a: int
    outputs_b: int
    cri_a: Cri | None
    cri_b: Cri | None
    cri_change: float | None


class Comparison(Record, frozen=True, kw_only=True):
    """B against A. Classes and settings come with the largest change first."""

    a: Side
    b: Side
    paired: bool
    verdict: Direction
    cai: Estimate
    cri: Estimate
    outputs: Moves | None
    classes: dict[str, ClassChange]
    settings: dict[str, SettingChange]
    warnings: list[str]


def compare(before: Standing, after: Standing, difference: Difference) -> Comparison:
    """Judge a difference.

    An audit that looked less hard finds fewer errors, so it can show B to be worse but never to be better.
    """
    a, b = before.scored, after.scored
    verdict: Direction = "worse" if difference.cri.low > 0 else "better" if difference.cri.high < 0 else "unclear"
    settings = _settings(a, b)
    warnings = [
        *_on_the_standings(before, after),
        *_on_the_evidence(a, b, difference),
        *_on_the_settings(a, b, settings),
    ]
    if verdict == "better" and (causes := list(_other_causes(before, after, difference))):
        verdict = "unclear"
        warnings.insert(0, f"CRI is lower in {b.release}, but that may only be because {listed(causes)}.")
    return Comparison(
        a=_side(a),
        b=_side(b),
        paired=difference.outputs is not None,
        verdict=verdict,
        cai=difference.cai,
        cri=difference.cri,
        outputs=difference.outputs,
        classes=_classes(a, b),
        settings=settings,
        warnings=warnings,
    )


def _other_causes(before: Standing, after: Standing, difference: Difference) -> Iterator[str]:
    """What could have lowered CRI in a tool that is no better."""
    if after.looked_less_hard(than=before):
        yield "its audit was less complete"
    if difference.clinicians_each[1] < _FEWER_CLINICIANS * difference.clinicians_each[0]:
        yield "fewer clinicians reviewed each output"
    if difference.rests_on_mix:
        yield f"it was audited on another mix by {listed(map(label, difference.rests_on_mix))}"


def _side(card: Scorecard) -> Side:
    return Side(*(getattr(card, field) for field in Side.__struct_fields__))


def _on_the_standings(before: Standing, after: Standing) -> Iterator[str]:
    shared = [gap for gap in before.gaps if gap in after.gaps]
    yield from shared
    for standing in (before, after):
        own = [gap for gap in standing.gaps if gap not in shared]
        own += [each.said.reason for each in standing.objections if each.rule.bars_better]
        yield from (f"{standing.name.release}: {reason}" for reason in own)


def _classes(a: Scorecard, b: Scorecard) -> dict[str, ClassChange]:
    def harms(card: Scorecard, name: str) -> float:
        return (card.classes[name].harm_share or 0.0) * card.harm.per_100k if card.harm else 0.0

    changes = {}
    for name in a.classes:
        rate_a, rate_b = (rate.value if rate else None for rate in (a.classes[name].rate, b.classes[name].rate))
        known = rate_a is not None and rate_b is not None
        changes[name] = ClassChange(rate_a, rate_b, harms(b, name) - harms(a, name) if known else None)
    return dict(sorted(changes.items(), key=lambda item: -abs(item[1].harms_per_100k or 0)))


def _settings(a: Scorecard, b: Scorecard) -> dict[str, SettingChange]:
    changes = {}
    for name in a.settings | b.settings:
        before, after = a.settings.get(name), b.settings.get(name)
        changes[name] = SettingChange(
            before.outputs if before else 0,
            after.outputs if after else 0,
            before.cri if before else None,
            after.cri if after else None,
            after.cri.value - before.cri.value if before and after else None,
        )
    return dict(sorted(changes.items(), key=lambda item: -abs(item[1].cri_change or 0)))


def _on_the_evidence(a: Scorecard, b: Scorecard, difference: Difference) -> Iterator[str]:
    if b.alarm.ringing:
        yield f"The alarm is ringing for {b.release}."
    depth_a, depth_b = difference.clinicians_each
    if max(depth_a, depth_b) >= 1.5 * min(depth_a, depth_b) > 0:
        yield (
            f"An output had {depth_a:.1f} clinicians on average in {a.release}, and {depth_b:.1f} in {b.release}. "
            "More reviewers find more errors."
        )


def _on_the_settings(a: Scorecard, b: Scorecard, settings: dict[str, SettingChange]) -> Iterator[str]:
    mix_a, mix_b = (card.gate.mix if card.gate else {} for card in (a, b))
    if any(
        each.cri_change is None or abs(mix_a.get(name, 0) - mix_b.get(name, 0)) > _MIX_TOLERANCE
        for name, each in settings.items()
    ):
        yield "The mix of settings differs, which moves CRI by itself. Compare the releases setting by setting."
    worse = [
        label(name) for name, each in settings.items() if each.cri_a and each.cri_b and each.cri_b.low > each.cri_a.high
    ]
    if worse and len(settings) > 1:
        where = f"the {worse[0]} setting" if len(worse) == 1 else f"each of these settings ({', '.join(worse)})"
        yield f"In {where}, {b.release} is worse: its whole interval lies above that of {a.release}."
