"""A release's standing, as its project is now."""

from contextlib import suppress
from typing import NamedTuple

import msgspec

from caivi_pipeline.common.clock import today
from caivi_pipeline.common.drops import ReleaseName
from caivi_pipeline.common.errors import ProfileError, RefusedError
from caivi_pipeline.common.names import name_key
from caivi_pipeline.gate.neighbours import unclaimed_use
from caivi_pipeline.gate.standing import Standing
from caivi_pipeline.profile import Profile
from caivi_pipeline.profile.model import ToolDescription
from caivi_pipeline.profile.vocabulary import DEFAULT_TOOL
from caivi_pipeline.project.holds import holds_of, open_and_resolved
from caivi_pipeline.project.owed import owed_of
from caivi_pipeline.project.pages import portfolio_inputs
from caivi_pipeline.project.project import Project
from caivi_pipeline.project.staleness import evidence_gaps, project_gaps
from caivi_pipeline.scorecard.grounds import Grounds
from caivi_pipeline.scorecard.types import Gate, Scorecard
from caivi_pipeline.store.entries import Unchanged


def standing_of(project: Project, name: ReleaseName, version: int | None = None) -> Standing:
    """A release, by its current version if it has one, or by an earlier version, with all that has happened since."""
    latest = len(project.versions(name))
    card = project.scorecard(name, version) if version or (latest and project.has_reviews(name)) else None
    is_replaced = version not in (None, latest)
    is_current, last = not is_replaced and project.has_reviews(name), project.last_scored(name)
    if card and is_current and isinstance(last, Unchanged) and last.grown:
        gate = msgspec.convert(last.grown["gate"], Gate | None)
        grounds = msgspec.convert(last.grown["grounds"], Grounds | None)
        card = msgspec.structs.replace(card, gate=gate, grounds=grounds)
    gaps = [f"This is not the latest version, which is {latest}."] if is_replaced else []
    gaps += evidence_gaps(project, name)
    description = ToolDescription()
    with suppress(ProfileError):  # the gaps report it
        description = _description(project.profile, name.tool)
        gaps += _on_its_use(project, card)
    still_open, resolved = open_and_resolved(project, holds_of(project, name, None if is_current else version))
    return Standing(
        name,
        card,
        today=today(),
        gaps=gaps,
        open_holds=still_open,
        resolved_holds=resolved,
        signoffs=project.signoffs(name),
        owed=owed_of(project, name),
        description=description,
    )


class Standings(NamedTuple):
    """Every release's standing, and the `portfolio_inputs` that they hold for."""

    inputs: str
    by_name: dict[ReleaseName, Standing]


def standings_of(project: Project, known: Standings | None = None) -> Standings:
    """All releases, as the pages and Dagster's checks show them. That is `known`, unless the project has moved on."""
    inputs = portfolio_inputs(project)
    if known and known.inputs == inputs:
        return known
    return Standings(inputs, {name: _even_if_damaged(project, name) for name in project.releases()})


def _even_if_damaged(project: Project, name: ReleaseName) -> Standing:
    try:
        return standing_of(project, name)
    except RefusedError as error:  # one damaged file must not hide the other releases
        return Standing(name, None, today(), gaps=[str(error)], is_damaged=True, signoffs=project.signoffs(name))


def standing_by_name(project: Project, release: str, tool: str | None = None) -> Standing:
    """The standing of the release that a person means.

    Raises `RefusedError` for a name that the project does not know, unless a file that is not in yet could hold it.
    """
    # The inbox first: a run that takes a file in meanwhile then shows as a waiting file or as a stale scorecard.
    with suppress(ProfileError):
        project.rescan()
    meant = project.aliases.meant(ReleaseName(tool or DEFAULT_TOOL, release))
    is_known = any(name == meant or (not tool and name.release == meant.release) for name in project.releases())
    if not is_known and (gaps := project_gaps(project)):
        return Standing(meant, None, gaps=gaps)
    return standing_of(project, project.find(release, tool))


def _description(profile: Profile, tool: str) -> ToolDescription:
    by_spelling = {name_key(name): description for name, description in profile.tools.items()}
    return profile.tools.get(tool) or by_spelling.get(name_key(tool)) or ToolDescription()


def _on_its_use(project: Project, card: Scorecard | None) -> list[str]:
    if not (project.profile.use and card and card.grounds and card.grounds.population == "audit"):
        return []
    return unclaimed_use(project.profile, card.tool, {name.tool for name in project.releases_in_use()})
