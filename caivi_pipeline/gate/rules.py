"""The table of rules, gravest first. Each entry has its test, its words, and its effect.

The gate's verdict, the label of a tier and a comparison all follow from it, so a new rule is one more entry here.
"""

from collections.abc import Callable, Iterable, Iterator
from typing import Literal

from caivi_pipeline.common.holds import HoldKind
from caivi_pipeline.common.plurals import counted
from caivi_pipeline.common.scale import EVIDENCE_NEEDED
from caivi_pipeline.common.words import day, label, listed, month, short
from caivi_pipeline.gate import phrases
from caivi_pipeline.gate.facts import Facts
from caivi_pipeline.gate.rule import Effect, Rule, Said, Shortfall
from caivi_pipeline.scorecard.grounds import Grounds, Group

MOST_UNREVIEWED = 0.05
_LEAST_OF_FAIR_SHARE = 0.25  # of the clinicians' reviews, in the latest months
_ENOUGH_RECENT_REVIEWS = 150

Test = Callable[[Facts], Iterable[Said]]
RULES: list[Rule] = []


def rule(
    effect: Effect,
    tag: str,
    clause: str,
    *,
    needs: Literal["nothing", "a scorecard", "grounds"] = "a scorecard",
    bars_better: bool = False,
    reviews_help: bool = False,
    short_of: Shortfall | None = None,
) -> Callable[[Test], Test]:
    """Enter a test in the table."""

    def enter(test: Test) -> Test:
        RULES.append(Rule(test.__name__, test, effect, tag, clause, needs, bars_better, reviews_help, short_of))
        return test

    return enter


def _grounds(facts: Facts) -> Grounds:
    assert facts.scored.grounds, "for a rule that needs grounds"
    return facts.scored.grounds


def _has_failed(facts: Facts, group: Group) -> bool:
    """Whether an alarm has settled it, so that to ask for more reviews there would mislead."""
    card = facts.scored
    return card.alarm.ringing or bool(card.grounds and group in card.grounds.ringing)


def _holds(facts: Facts, kind: HoldKind) -> Iterator[Said]:
    if held := facts.held.get(kind):
        more = held.count - len(held.reasons)
        yield Said(" ".join([*held.reasons, *([f"`caivi holds` lists {more:,} more."] if more else [])]))


@rule("fail", "sentinel findings", "sentinel findings need attention")
def open_sentinel_findings(facts: Facts) -> Iterator[Said]:
    found, allowed = phrases.open_sentinels(facts), facts.limits.max_sentinels
    if found > allowed:
        findings = counted(found, "sentinel finding")
        yield Said(
            f"{findings} {'is' if found == 1 else 'are'} open, and the site allows {allowed or 'none'}. "
            f"In all, reviewers found {phrases.sentinel_classes(facts.scored)}. Have an adjudicator overrule a finding "
            "that is wrong, or deal with its cause and record that with `caivi resolve`.",
            findings,
            f"{findings} {'needs' if found == 1 else 'need'} attention",
        )


@rule("fail", "alarm ringing", "the alarm is ringing")
def alarm(facts: Facts) -> Iterator[Said]:
    if facts.scored.alarm.ringing:
        yield Said(
            f"The alarm is ringing: there is strong evidence that CRI is, or has lately been, over "
            f"{facts.limits.max_cri:g}. Have the tool mended, and audit it again as a new release."
        )


@rule("fail", "over the limit in a group", "it is over the limit in one setting or cohort", needs="grounds")
def alarm_in_a_group(facts: Facts) -> Iterator[Said]:
    card = facts.scored
    for group in _grounds(facts).ringing:
        if group.cohort or len(card.settings) > 1 or not card.alarm.ringing:
            where = phrases.group(group)
            yield Said(
                f"In {where}, there is strong evidence that CRI is, or has lately been, over {facts.limits.max_cri:g}. "
                "Have the tool mended for these patients, and audit it again as a new release.",
                f"over the limit in {where}",
                f"it is over the limit in {where}",
            )


@rule("fail", "rejected", "the latest sign-off rejects it", needs="nothing")
def rejected(facts: Facts) -> Iterator[Said]:
    if facts.signoffs and (last := facts.signoffs[-1]).decision == "rejected":
        yield Said(
            f"{short(last.by)} rejected version {last.version} on {day(last.at)}. "
            "That stands until a later sign-off approves a version."
        )


@rule("cannot tell", "no score", "no randomly sampled output has been reviewed", needs="nothing", short_of="a score")
def no_score(facts: Facts) -> Iterator[Said]:
    if facts.is_damaged:
        yield Said(f"The scorecard of {short(facts.name.release)} cannot be read.")
    elif facts.card is None:
        yield Said(
            f"{short(facts.name.release)} has no current scorecard. It gets one when reviews of a random sample are in "
            "the inbox and `caivi run` has read them. `caivi draw` hands out such a sample from the usage log."
        )
    elif not facts.card.outputs:
        yield Said("No randomly sampled output has been reviewed. Have clinicians review a random sample.")


@rule("cannot tell", "earlier method", "it was scored by an earlier method")
def earlier_method(facts: Facts) -> Iterator[Said]:
    if facts.scored.outputs and not facts.scored.grounds:
        yield Said("This version was scored before the gate allowed for missed errors. Judge by a later version.")


@rule("cannot tell", "at the limit in a setting", "it reaches the limit in one setting", reviews_help=True)
def setting_at_the_limit(facts: Facts) -> Iterator[Said]:
    card, limit = facts.scored, facts.limits.max_cri
    for name, setting in card.settings.items():
        if setting.cri.value >= limit and len(card.settings) > 1 and not _has_failed(facts, Group(None, name)):
            where = phrases.group(Group(None, name))
            yield Said(
                f"In {where} CRI reaches the limit of {limit:g}, on {counted(setting.outputs, 'output')}. "
                "More reviews there will show whether that is chance.",
                f"at the limit in {where}",
                f"it reaches the limit in {where}",
            )


@rule("cannot tell", "at the limit in a cohort", "it reaches the limit in one cohort", reviews_help=True)
def cohort_at_the_limit(facts: Facts) -> Iterator[Said]:
    limit = facts.limits.max_cri
    for cohort, groups in facts.scored.cohorts.items():
        for name, figures in groups.items():
            if figures.cri.low >= limit and not _has_failed(facts, Group(cohort, name)):
                where = phrases.group(Group(cohort, name))
                yield Said(
                    f"In {where}, even the lower end of CRI reaches the limit of {limit:g}. "
                    "Review more of these patients' outputs, to show whether that lasts.",
                    f"at the limit in {where}",
                    f"it reaches the limit in {where}",
                )


@rule(
    "cannot tell",
    "at the limit where a cohort is blank",
    "it reaches the limit where a cohort is blank",
    needs="grounds",
)
def blank_cohort_at_the_limit(facts: Facts) -> Iterator[Said]:
    for cohort in _grounds(facts).blank_at_the_limit:
        yield Said(
            f"Where {label(cohort)} is left blank, even the lower end of CRI reaches the limit of "
            f"{facts.limits.max_cri:g}. Fill it in, to show which patients these are."
        )


@rule("cannot tell", "a bad recent month", "it reached the limit in a recent month", needs="grounds", reviews_help=True)
def bad_recent_month(facts: Facts) -> Iterator[Said]:
    card, latest, limit = facts.scored, _grounds(facts).latest, facts.limits.max_cri
    for name in latest.months if latest else ():
        figures = card.months.get(name)
        if figures and figures.cri.low >= limit and figures.outputs < card.outputs:  # other rules speak of the whole
            yield Said(
                f"In {month(name)}, even the lower end of CRI reaches the limit of {limit:g}. Find out what changed. "
                "This ends when more reviews bring it down, or when three later months have been audited."
            )


@rule(
    "cannot tell", "recent risk at the limit", "its latest months reach the limit", needs="grounds", reviews_help=True
)
def recent_risk(facts: Facts) -> Iterator[Said]:
    card, latest, limit = facts.scored, _grounds(facts).latest, facts.limits.max_cri
    if latest and card.misses and latest.risk >= card.misses.detection * card.scale.risk_at(limit):
        undated = f" That counts {counted(latest.undated, 'undated output')}, which may be recent: give them dates."
        yield Said(
            f"Since {month(latest.since)}, CRI reaches the limit of {limit:g} once the errors that reviewers miss are "
            "allowed for. This ends when reviews of recent outputs bring it back under."
            + (undated if latest.undated else "")
        )


@rule(
    "cannot tell",
    "frequent sentinel findings",
    "sentinel findings are too frequent",
    needs="grounds",
    reviews_help=True,
)
def frequent_sentinel_findings(facts: Facts) -> Iterator[Said]:
    found, rate, most = facts.scored.sentinel_outputs, _grounds(facts).sentinel_rate, facts.limits.max_sentinel_rate
    if found >= 2 and round(rate, 12) > most:
        yield Said(
            f"Sentinel findings, resolved or not, come at {1000 * rate:.3g} in 1,000 outputs, and the site allows "
            f"{1000 * most:.3g} in 1,000. This ends if more reviews bring the rate down, or with a mended release."
        )


@rule("cannot tell", "errors erased", "a later file took errors out", needs="nothing", bars_better=True)
def erased_errors(facts: Facts) -> Iterator[Said]:
    return _holds(facts, "erased")


@rule("cannot tell", "names look alike", "two names may be one", needs="nothing", bars_better=True)
def look_alike_names(facts: Facts) -> Iterator[Said]:
    return _holds(facts, "look_alike")


@rule("cannot tell", "a lenient reviewer", "one reviewer finds far fewer errors", needs="nothing", bars_better=True)
def lenient_reviewer(facts: Facts) -> Iterator[Said]:
    return _holds(facts, "reviewer")


@rule("cannot tell", "unverified labels", "no clinician has checked the labels", bars_better=True)
def unverified_labels(facts: Facts) -> Iterator[Said]:
    if facts.scored.basis == "unverified":
        yield Said("The labels are all automatic. Have clinicians check a random sample of them.")


@rule("cannot tell", "roles not named", "some reviewers' roles are not named", needs="grounds", bars_better=True)
def unnamed_roles(facts: Facts) -> Iterator[Said]:
    if outputs := _grounds(facts).without_clinician:
        yield Said(
            f"Nothing shows that a clinician reviewed {counted(outputs, 'output')}, since no role is named. "
            "Give the files a role column, or list each reviewer's role under [reviewers] in caivi.toml. "
            "A model's role is automatic.",
            extent={"": outputs / facts.scored.outputs},
        )


@rule("cannot tell", "settings not named", "some reviews have no setting", needs="grounds")
def unnamed_settings(facts: Facts) -> Iterator[Said]:
    if outputs := _grounds(facts).without_setting:
        yield Said(
            f"There is no setting for {counted(outputs, 'reviewed output')}, in the reviews or in the usage log. "
            "Add them to the log, or give their file a setting column."
        )


@rule("cannot tell", "classes unassessed", "some error classes went unassessed", bars_better=True)
def unassessed_classes(facts: Facts) -> Iterator[Said]:
    card = facts.scored
    if missed := card.unassessed:
        classes = counted(len(missed), "error class", "error classes")
        yield Said(
            f"Not every output was assessed for {listed(map(label, missed), 9)}. Have those outputs reviewed for "
            "every class, or take the classes that do not apply out of caivi.toml.",
            f"{classes} unassessed",
            f"{classes} went unassessed",
            {name: card.classes[name].unassessed / card.outputs for name in missed},
        )


@rule("cannot tell", "outputs unreviewed", "too many outputs went unreviewed", needs="grounds", bars_better=True)
def skipped_outputs(facts: Facts) -> Iterator[Said]:
    for setting, skipped in _grounds(facts).skipped.items():
        if skipped.unreviewed > MOST_UNREVIEWED * skipped.listed:
            where = f" in {phrases.group(Group(None, setting))}" if setting else ""
            outputs = counted(skipped.unreviewed, "output")
            yield Said(
                f"Of {skipped.listed:,} listed for review{where}, {outputs} had no verdict, which is over "
                f"{MOST_UNREVIEWED:.0%}. Skipped outputs may be the hard ones, so have someone review them.",
                f"{outputs} unreviewed",
                f"{outputs} went unreviewed",
                {setting: skipped.unreviewed / skipped.listed},
            )


@rule(
    "cannot tell",
    "latest months unchecked",
    "clinicians have seen little of its latest months",
    needs="grounds",
    reviews_help=True,
)
def latest_months_unchecked(facts: Facts) -> Iterator[Said]:
    latest = _grounds(facts).latest
    if latest and latest.review_share < _LEAST_OF_FAIR_SHARE * latest.share and latest.reviews < _ENOUGH_RECENT_REVIEWS:
        yield Said(
            f"The outputs since {month(latest.months[0])} are {latest.share:.0%} of all, and have had only "
            f"{counted(latest.reviews, 'review')} by clinicians. Review more of them: {_ENOUGH_RECENT_REVIEWS} will do."
        )


@rule("cannot tell", "old evidence", "its reviews are too old", reviews_help=True)
def old_evidence(facts: Facts) -> Iterator[Said]:
    last, most = phrases.last_reviewed(facts.scored), facts.limits.max_age_days
    if last and facts.today and (facts.today - last).days > most:
        yield Said(
            f"The newest dated review of the random sample is of {day(last)}, over {most:,} days ago. "
            "Have clinicians review a random sample of recent outputs, and date their reviews."
        )


@rule("cannot tell", "work overdue", "some reviewers' work is overdue", needs="nothing", bars_better=True)
def overdue_work(facts: Facts) -> Iterator[Said]:
    for work in facts.overdue:
        yield Said(
            f"{short(work.reviewer)} owes {counted(work.outputs, 'review')}, due on {day(work.due)}. "
            "A filled packet counts only once it is in the inbox. Chase it, or if it was never done, give the work to "
            "others with `caivi draw --reassign`."
        )


@rule("cannot tell", "evidence not whole", "the evidence is not whole", needs="nothing")
def gaps_in_the_project(facts: Facts) -> Iterator[Said]:
    return map(Said, facts.gaps)


@rule("caution", "use not reviewed", "clinicians have not reviewed all of its use", needs="grounds", bars_better=True)
def unreviewed_strata(facts: Facts) -> Iterator[Said]:
    if (strata := _grounds(facts).unreviewed_strata) and facts.scored.basis != "unverified":
        yield Said(
            f"No clinician has reviewed {listed(map(phrases.stratum, strata))}. "
            "Until one does, each such output is taken to have an error of the worst class.",
            extent={phrases.stratum(each): each.share for each in strata},
        )


@rule(
    "cannot tell",
    "too little evidence",
    "there is not yet enough evidence to pass it",
    needs="grounds",
    short_of="evidence",
)
def too_little_evidence(facts: Facts) -> Iterator[Said]:
    gate = facts.scored.gate
    if gate and gate.evidence < EVIDENCE_NEEDED:
        yield Said(phrases.shortfall(facts, _grounds(facts), EVIDENCE_NEEDED))


@rule("caution", "sentinel findings", "it has sentinel findings")
def tolerated_sentinel_findings(facts: Facts) -> Iterator[Said]:
    found, still_open = facts.scored.sentinel_outputs, phrases.open_sentinels(facts)
    if found and still_open <= facts.limits.max_sentinels:
        findings = counted(found, "sentinel finding" if still_open else "resolved sentinel finding")
        state = f"The site allows {facts.limits.max_sentinels:,} to be open" if still_open else "None is still open"
        yield Said(
            f"Reviewers found {phrases.sentinel_classes(facts.scored)}. {state}, and all count in the scores.",
            findings,
            f"it has {findings}",
        )


@rule("caution", "a higher tier in a group", "it is in a higher tier in one setting or cohort")
def higher_tier_in_a_group(facts: Facts) -> Iterator[Said]:
    """Among many cohorts some look worse by chance, so a cohort needs its whole range higher."""
    card, limit = facts.scored, facts.limits.max_cri
    least = {Group(None, name): each.cri.value for name, each in card.settings.items()}
    least |= {Group(c, name): each.cri.low for c, groups in card.cohorts.items() for name, each in groups.items()}
    for group, cri in least.items():
        tier, where = card.scale.tier(cri), phrases.group(group)
        if card.cri and card.cri.value < cri < limit and tier != card.cri.tier:  # from the limit on, other rules say so
            yield Said(f"Risk looks {tier} in {where}.", f"{tier} in {where}", f"it looks {tier} in {where}")


@rule("caution", "lenient profile", "this profile would rate even an error in every output Low")
def lenient_profile(facts: Facts) -> Iterator[Said]:
    if facts.scored.is_lenient:
        yield Said("Under this profile, even an error of the worst class in every output would be Low.")
