"""All that the gate's rules may read of a release."""

import datetime as dt
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

from caivi_pipeline.common.drops import ReleaseName
from caivi_pipeline.common.errors import RefusedError
from caivi_pipeline.common.holds import Held, Hold, HoldKind, by_kind
from caivi_pipeline.profile.scoring import Gate as Limits
from caivi_pipeline.scorecard.types import Scorecard
from caivi_pipeline.store.entries import Resolved, Signed


class ResolvedHold(NamedTuple):
    """A hold, and what was done about it."""

    hold: Hold
    resolution: Resolved


class Owed(NamedTuple):
    """The outputs that a draw gave to one reviewer, and that have not come back."""

    reviewer: str
    outputs: int
    due: dt.date


@dataclass(frozen=True)
class Facts:
    """A scorecard, and what only its project knows. With the defaults, it is the scorecard as it was published."""

    name: ReleaseName
    card: Scorecard | None  # None for a release with no current score
    today: dt.date | None = None
    gaps: Sequence[str] = ()  # why the scorecard may not be the whole story, and what to do
    is_damaged: bool = False  # it has a scorecard that cannot be read
    open_holds: Sequence[Hold] | None = None
    resolved_holds: Sequence[ResolvedHold] = ()
    signoffs: Sequence[Signed] = ()  # on any version, oldest first
    owed: Sequence[Owed] = ()

    @property
    def scored(self) -> Scorecard:
        """The scorecard, for a use that needs one."""
        if self.card is None:
            raise RefusedError(f"{self.name.release} has no current scorecard.")
        return self.card

    @cached_property
    def limits(self) -> Limits:
        """The limits that the scorecard records."""
        return Limits.model_validate(self.card.profile["gate"]) if self.card else Limits()

    @cached_property
    def held(self) -> dict[HoldKind, Held]:
        """The open holds, by kind. A stored version knows of no resolution."""
        if self.open_holds is None:
            return self.card.holds if self.card else {}
        return by_kind(self.open_holds)

    @property
    def overdue(self) -> list[Owed]:
        """The work whose day has passed."""
        return [work for work in self.owed if self.today and work.due < self.today]

    @property
    def own_signoffs(self) -> list[Signed]:
        """The decisions on this version, oldest first."""
        own = self.name, self.card.version if self.card else None
        return [signed for signed in self.signoffs if (signed.name, signed.version) == own]
