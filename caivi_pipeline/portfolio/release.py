"""All that the pages say of one release, gathered from its project."""

import datetime as dt
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass

from caivi_pipeline.common.drops import ReleaseName
from caivi_pipeline.common.errors import RefusedError
from caivi_pipeline.compare.comparison import Comparison
from caivi_pipeline.gate.standing import Standing
from caivi_pipeline.project.project import Project
from caivi_pipeline.scorecard.types import Scorecard
from caivi_pipeline.store.entries import Published


@dataclass
class Release:
    """One release, as its project stands."""

    standing: Standing
    versions: Sequence[Published]  # oldest first
    absence: str = ""  # why it has no scorecard, if it has none
    other_names: Sequence[ReleaseName] = ()  # those that [aliases] joins to it
    received: dt.date | None = None  # when its newest file was taken in
    last_signed: Scorecard | None = None  # the version with the latest sign-off, unless that is the current one
    change: Comparison | str = "There is no earlier release to compare it with."  # or why there is none

    @property
    def name(self) -> ReleaseName:
        """The tool and release together."""
        return self.standing.name

    @property
    def has_score(self) -> bool:
        """False if it was withdrawn, is not scored yet, or has no randomly sampled review."""
        return bool(self.standing.card and self.standing.card.cri)


def release_of(project: Project, standing: Standing) -> Release:
    """A release, but for its comparison with the one before."""
    name = standing.name
    absence = "" if standing.card else _absence(project, name)
    release = Release(standing, project.versions(name), absence, project.spellings(name)[1:])
    if readings := project.readings(name):
        newest = project.history.drops[readings[-1].rereads or readings[-1].number]
        release.received = newest.readings[0].at.date()
    if standing.signoffs and (signed := standing.signoffs[-1]) not in standing.own_signoffs:
        with suppress(RefusedError):  # damaged, so the page says only that it is not the current version
            release.last_signed = project.scorecard(signed.name, signed.version)
    return release


def _absence(project: Project, name: ReleaseName) -> str:
    if project.has_reviews(name):
        return "Its scorecard cannot be read." if project.versions(name) else "Its reviews have not been scored yet."
    if project.versions(name):
        return "None of its reviews counts any more."
    return "Its usage log shows that it is in use, and no output has been reviewed yet."
