"""Gathering all that the live pages show."""

import datetime as dt
from collections.abc import Iterable, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass
from itertools import groupby, pairwise
from typing import NamedTuple

from caivi_pipeline.common.drops import ReleaseName
from caivi_pipeline.common.errors import ProfileError, RefusedError
from caivi_pipeline.common.system import exists
from caivi_pipeline.compare.stored import compare_standings
from caivi_pipeline.gate.standing import Standing
from caivi_pipeline.portfolio.order import oldest_first
from caivi_pipeline.portfolio.release import Release, release_of
from caivi_pipeline.project.events import ProjectEvents
from caivi_pipeline.project.project import Project
from caivi_pipeline.project.staleness import project_gaps
from caivi_pipeline.store.entries import Published, Refused


class Joined(NamedTuple):
    """A name that was scored by itself, before [aliases] joined it to another."""

    name: ReleaseName
    meant: ReleaseName
    versions: Sequence[Published]


@dataclass(frozen=True)
class Portfolio:
    """A project as it stands."""

    today: dt.date
    tools: Mapping[str, Sequence[Release]]  # each one's releases, oldest first
    joined: Sequence[Joined]
    gaps: Sequence[str]
    refused: Sequence[Refused]
    events_refusal: str | None
    has_calibration: bool

    @property
    def releases(self) -> list[Release]:
        """Those of all tools."""
        return [release for releases in self.tools.values() for release in releases]


def portfolio_of(project: Project, standings: Iterable[Standing], today: dt.date) -> Portfolio:
    """Every release's standing, and each one's change from the release before."""
    tools = {
        tool: oldest_first([release_of(project, standing) for standing in of_tool])
        for tool, of_tool in groupby(standings, key=lambda standing: standing.name.tool)
    }
    for releases in tools.values():
        _compare_in_turn(project, releases)
    joined = [
        Joined(name, meant, project.versions(name))
        for name in project.history.releases
        if (meant := project.aliases.meant(name)) != name and project.versions(name)
    ]
    refused, events_refusal, has_calibration = [], None, False
    with suppress(ProfileError):  # the gaps report it
        refused = [*project.survey.refused, *project.survey.refused_and_gone]
        events = ProjectEvents(project)
        events_refusal, has_calibration = events.refusal, exists(events.report)
    return Portfolio(today, tools, joined, project_gaps(project), refused, events_refusal, has_calibration)


def _compare_in_turn(project: Project, releases: Sequence[Release]) -> None:
    for before, release in pairwise(release for release in releases if release.has_score):
        try:
            release.change = compare_standings(project, before.standing, release.standing)
        except RefusedError as error:
            release.change = str(error)
