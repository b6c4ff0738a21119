"""A release's one standing, from which every command, page and check takes its verdict."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import Self

from msgspec.structs import replace

from caivi_pipeline.common.figures import Record
from caivi_pipeline.common.scale import EVIDENCE_NEEDED
from caivi_pipeline.gate.facts import Facts
from caivi_pipeline.gate.neighbours import look_alike_holds, unclaimed_use
from caivi_pipeline.gate.phrases import grounds_for_passing
from caivi_pipeline.gate.rule import Objection, Rule
from caivi_pipeline.gate.rules import RULES
from caivi_pipeline.profile import ScoringProfile
from caivi_pipeline.profile.model import ToolDescription
from caivi_pipeline.scorecard.types import Scorecard, Verdict

_MOST_OF_ONE_RULE = 5


class GateResult(Record, frozen=True):
    """A verdict, with its reasons in plain words."""

    verdict: Verdict
    reasons: list[str]


@dataclass(frozen=True)
class Standing(Facts):
    """What the rules make of the facts."""

    description: ToolDescription = field(default_factory=ToolDescription)
    public: bool = False

    @classmethod
    def as_published(cls, card: Scorecard) -> Self:
        """A scorecard by itself, with no clock, ledger or other release."""
        return cls(card.name, card)

    @cached_property
    def objections(self) -> list[Objection]:
        """All that the rules find, gravest first."""
        found = [Objection(rule, said) for rule in RULES if self._has_what_it_needs(rule) for said in rule.test(self)]
        if any(each.rule.effect == "fail" for each in found):  # how far a pass is would only blur why it fails
            return [each for each in found if each.rule.short_of != "evidence"]
        return found

    @cached_property
    def gate(self) -> GateResult:
        """The gate's verdict."""
        effects = {objection.rule.effect for objection in self.objections}
        if "fail" in effects:
            return GateResult("fail", _reasons(self.objections))
        if "cannot tell" in effects:
            return GateResult("cannot tell", _reasons(self.objections))
        return GateResult("pass", [*self.grounds_for_passing(), *_reasons(self.objections)])

    def grounds_for_passing(self) -> list[str]:
        """What a pass is for, what it rests on, and what it assumes."""
        return list(grounds_for_passing(self, EVIDENCE_NEEDED))

    def looked_less_hard(self, than: Standing) -> list[Objection]:
        """What this audit lacks more of than another. It finds fewer errors for that alone."""
        theirs = {(o.rule.name, what): size for o in than.objections for what, size in o.said.extent.items()}
        return [
            objection
            for objection in self.objections
            if objection.rule.bars_better
            and any(size > theirs.get((objection.rule.name, what), 0) for what, size in objection.said.extent.items())
        ]

    def _has_what_it_needs(self, rule: Rule) -> bool:
        if rule.needs == "grounds":
            return bool(self.card and self.card.outputs and self.card.grounds)
        return rule.needs == "nothing" or self.card is not None


def _reasons(objections: Sequence[Objection]) -> list[str]:
    """A rule may object to a hundred cohorts, and the reasons must still fit on a page."""
    reasons = []
    for rule in dict.fromkeys(objection.rule for objection in objections):
        own = [objection.said.reason for objection in objections if objection.rule is rule]
        reasons += own[:_MOST_OF_ONE_RULE]
        if len(own) > _MOST_OF_ONE_RULE:
            reasons.append(f"There are {len(own) - _MOST_OF_ONE_RULE:,} more like that.")
    return reasons


def among(cards: Sequence[Scorecard], profile: ScoringProfile) -> list[Standing]:
    """The standings of scorecards that have no project, each with the doubts that the others' names raise."""
    on_names, tools = look_alike_holds([card.name for card in cards]), {card.tool for card in cards}
    return [
        Standing(
            card.name,
            card,
            gaps=[*(hold.reason for hold in on_names.get(card.name, [])), *unclaimed_use(profile, card.tool, tools)],
        )
        for card in cards
    ]


def judged(standing: Standing) -> Scorecard:
    """A standing's scorecard, with the verdict written into it."""
    card, result = standing.scored, standing.gate
    return replace(card, gate=card.gate and replace(card.gate, verdict=result.verdict, reasons=result.reasons))
