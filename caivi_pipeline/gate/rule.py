"""What a rule is. The rules themselves are in `rules`."""

from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass
from typing import Literal, NamedTuple

from caivi_pipeline.gate.facts import Facts

# A caution changes no verdict, but a tier is not shown without it.
Effect = Literal["fail", "cannot tell", "caution"]
Shortfall = Literal["a score", "evidence"]


class Said(NamedTuple):
    """What a rule found. `reason` says what would end it.

    `tag` and `clause` replace the rule's own where they can say more. `extent` is how much of each thing the audit
    lacks, so that a comparison can tell which of two lacks more.
    """

    reason: str
    tag: str = ""
    clause: str = ""
    extent: Mapping[str, float] = {"": 1.0}


@dataclass(frozen=True)
class Rule:
    """One entry of the table. `tag` is for a table's cell and `clause` for a sentence, and both may be made public."""

    name: str
    test: Callable[[Facts], Iterable[Said]]
    effect: Effect
    tag: str
    clause: str
    needs: Literal["nothing", "a scorecard", "grounds"]
    bars_better: bool  # an audit that it objects to looked less hard, so it cannot show an improvement
    reviews_help: bool  # more random reviews may answer it, even where the evidence for a pass is enough
    short_of: Shortfall | None  # where it says only that the audit is too small, which pages and draws treat apart


class Objection(NamedTuple):
    """A rule, and one thing that it found."""

    rule: Rule
    said: Said

    @property
    def tag(self) -> str:
        """A few words for a table."""
        return self.said.tag or self.rule.tag

    @property
    def clause(self) -> str:
        """A clause for a sentence."""
        return self.said.clause or self.rule.clause
