"""What a public copy of a scorecard holds. Whatever is not named here stays private."""

from collections.abc import Collection, Iterator, Mapping, Sequence
from decimal import ROUND_DOWN, Context
from typing import Any

from msgspec.structs import replace

from caivi_pipeline.common import words
from caivi_pipeline.common.drops import DropName
from caivi_pipeline.common.figures import Alarm, Estimate, Kappa
from caivi_pipeline.common.holds import Held
from caivi_pipeline.export.small_groups import MONTH, SETTING, SMALLEST_SHOWN, Group
from caivi_pipeline.scorecard.types import Agreement, Exposure, Gate, Misses, PairAgreement, Scorecard

# The names of the release, and the figures of the whole audit.
_AS_THEY_ARE = """
    format tool release version id method basis outputs reviews reviewers unreviewed disputed targeted clusters
    clinician_checked reviews_changed sentinel_findings sentinel_outputs sentinels_cleared cai cri harm
    weighted_error_rate error_rate classes shrunk sensitivity composites
""".split()
_OF_THE_PROFILE = "vigilance lambda tiers gate acuity classes composites cohorts strata severities".split()
_PUBLIC_COPY = (
    "This is a public copy, with the verdict as it stood when the copy was made. It leaves out names, files, dates, "
    "the audit's own notes, earlier versions and any detail of a few outputs. Its evidence and volume are rounded."
)


def public_card(card: Scorecard, shown: Collection[Group]) -> Scorecard:
    """A scorecard with only the groups in `shown`. Its gate has no reasons yet."""

    def kept[Figures](column: str, groups: Mapping[str, Figures]) -> dict[str, Figures]:
        return {name: figures for name, figures in groups.items() if (column, name) in shown}

    return Scorecard(
        **{name: getattr(card, name) for name in _AS_THEY_ARE},
        settings=kept(SETTING, card.settings),
        months=kept(MONTH, card.months),
        cohorts={column: kept(column, groups) for column, groups in card.cohorts.items()},
        co_occurrence=[pair for pair in card.co_occurrence if pair.outputs >= SMALLEST_SHOWN],
        agreement=_agreement(card.agreement),
        alarm=Alarm(_one_digit(card.alarm.e_value), card.alarm.ringing),
        gate=card.gate and _gate(card.gate, shown),
        misses=card.misses and _misses(card.misses),
        exposure=card.exposure and _exposure(card.exposure),
        holds={kind: Held(held.count, []) for kind, held in card.holds.items()},
        severities={
            name: grades
            for name, grades in card.severities.items()
            if min(grades.values(), default=0) >= SMALLEST_SHOWN
        },
        warnings=[*_on_hidden_groups(card, shown), _PUBLIC_COPY, *_years(card)],
        profile=_profile(card.profile),
        period=None,
        planning=None,
        drops=[],
        withdrawn=[DropName(f"file-{number}", "") for number in range(1, len(card.withdrawn) + 1)],
    )


def _misses(misses: Misses) -> Misses:
    """Detection is that of one setting, which may be a hidden one."""
    return Misses(round(misses.sensitivity, 2), round(misses.detection, 1), round(misses.cri, 1))


def _one_digit(evidence: float) -> float:
    """Its exact value shows the acuity of the rarest setting. Rounded down, it stays on its side of 40."""
    return float(Context(prec=1, rounding=ROUND_DOWN).create_decimal(repr(evidence)))


def _gate(gate: Gate, shown: Collection[Group]) -> Gate:
    """The mix is whole or absent, since the shares of the other settings would give that of a hidden one."""
    is_shown = all((SETTING, setting) in shown for setting in gate.mix)
    mix = {setting: _two_digits(share) for setting, share in gate.mix.items()} if is_shown else {}
    return Gate(gate.verdict, [], _one_digit(gate.evidence), mix)


def _exposure(exposure: Exposure) -> Exposure:
    """Exact volumes would give the log's length in days, and the outputs that a later log added."""
    outputs, per_month, harms = exposure.outputs, exposure.per_month, exposure.harms_per_month
    return Exposure(
        outputs=outputs and int(_two_digits(outputs)),
        per_month=per_month and _two_digits(per_month),
        harms_per_month=harms and Estimate(*map(_two_digits, (harms.value, harms.low, harms.high))),
    )


def _two_digits(figure: float) -> float:
    return float(f"{figure:.2g}")


def _profile(profile: Mapping[str, Any]) -> dict[str, Any]:
    # Where a class was calibrated from may name a file.
    classes = {
        name: values | {"calibrated": values["calibrated"] and "the site's safety events"}
        for name, values in profile["classes"].items()
    }
    return {key: profile[key] for key in _OF_THE_PROFILE if key in profile} | {"classes": classes}


def _years(card: Scorecard) -> Iterator[str]:
    if card.period:
        years = dict.fromkeys(str(day.year) for day in (card.period.first, card.period.last))
        yield f"The reviews are from {' to '.join(years)}."


def _on_hidden_groups(card: Scorecard, shown: Collection[Group]) -> Iterator[str]:
    """As in the gate's rules, a setting is worse by its estimate, and a month or cohort by its lower end."""
    least = {(SETTING, name): each.cri.value for name, each in card.settings.items()}
    least |= {(MONTH, name): each.cri.low for name, each in card.months.items()}
    least |= {(column, name): each.cri.low for column, groups in card.cohorts.items() for name, each in groups.items()}
    hidden = {group: cri for group, cri in least.items() if group not in shown}
    worst = max(hidden.values(), default=0.0)
    if card.cri and worst > card.cri.value and card.scale.tier(worst) != card.cri.tier:
        yield "A group that this public copy hides is in a higher tier than the audit as a whole."
    if columns := dict.fromkeys(words.label(column.lstrip(";")) for column, _ in hidden):
        yield (
            f"This public copy hides some groups by {words.listed(columns, 9)}: those of fewer than {SMALLEST_SHOWN} "
            "outputs, and those that would give such a group away by subtraction."
        )


def _agreement(agreement: Agreement) -> Agreement:
    return Agreement(
        roles=[pair for pair in agreement.roles if pair.outputs >= SMALLEST_SHOWN],
        reviewers=_pseudonymous([pair for pair in agreement.reviewers if pair.outputs >= SMALLEST_SHOWN]),
        alpha=agreement.alpha,
        labeller=[each for each in agreement.labeller if each.outputs >= SMALLEST_SHOWN],
    )


def _pseudonymous(pairs: Sequence[PairAgreement]) -> list[PairAgreement]:
    """Numbered by their figures, since numbers in alphabetical order could be matched to a staff list."""
    names = {name for pair in pairs for name in (pair.a, pair.b)}
    figures: dict[str, list[tuple[int, ...]]] = {name: [] for name in names}
    for pair in pairs:
        figures[pair.a].append(pair.any.table)
        figures[pair.b].append(_swapped(pair).any.table)
    ranked = sorted(names, key=lambda name: (sorted(figures[name]), name))
    pseudonyms = {name: f"reviewer-{rank:0{len(str(len(names)))}}" for rank, name in enumerate(ranked, 1)}
    renamed = (replace(pair, a=pseudonyms[pair.a], b=pseudonyms[pair.b]) for pair in pairs)
    ordered = (pair if pair.a < pair.b else _swapped(pair) for pair in renamed)
    return sorted(ordered, key=lambda pair: (pair.a, pair.b))


def _swapped(pair: PairAgreement) -> PairAgreement:
    def mirrored(kappa: Kappa) -> Kappa:
        both, first, second, neither = kappa.table
        return replace(kappa, table=(both, second, first, neither))

    classes = {name: mirrored(kappa) for name, kappa in pair.classes.items()}
    return replace(pair, a=pair.b, b=pair.a, any=mirrored(pair.any), classes=classes)
