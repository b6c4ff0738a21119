"""What is out of date. `caivi run`, the sensor, the schedule and the gate all ask here."""

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass
from functools import cached_property

import msgspec

from caivi_pipeline.common.drops import ReleaseName
from caivi_pipeline.common.errors import ProfileError, RefusedError
from caivi_pipeline.common.hashing import fingerprint
from caivi_pipeline.common.plurals import counted
from caivi_pipeline.profile import PROFILE_FILE, Profile, ScoringProfile
from caivi_pipeline.project.misplaced import count_not_events
from caivi_pipeline.project.project import Project
from caivi_pipeline.report.wording import causes_in_words
from caivi_pipeline.scorecard.types import METHOD_VERSION, Cause
from caivi_pipeline.store.entries import Logged, Scored, Taken

_BROKEN_PROFILE = f"{PROFILE_FILE} was refused, so scores may be out of date. `caivi status` says why."


@dataclass(frozen=True)
class Inputs:
    """All that a release's scorecard is made from, at one moment."""

    spellings: Sequence[ReleaseName]  # its own name first
    readings: Sequence[Taken]
    profile: Profile
    log: Sequence[Logged] = ()

    @property
    def name(self) -> ReleaseName:
        """The release."""
        return self.spellings[0]

    @cached_property
    def fingerprint(self) -> str:
        """Changes when the scorecard could."""
        drops = [
            [each.rereads or each.number, [part.sha256 for part in each.parts], msgspec.to_builtins(each.reading)]
            for each in self.readings
        ]
        profile = self.profile
        settings = [
            profile.scoring_fingerprint,
            profile.class_spellings,
            profile.use_of(self.name.tool),
            profile.roster,
        ]
        return fingerprint([self.spellings, drops, settings, self.log_fingerprint, METHOD_VERSION])

    @property
    def log_fingerprint(self) -> str:
        """Names the exports of the usage log. Empty where there is none."""
        return fingerprint([[export.number, export.origin.sha256] for export in self.log]) if self.log else ""


def current_inputs(project: Project, names: Sequence[ReleaseName]) -> list[Inputs]:
    """The inputs of some releases, as the project stands."""
    return [
        Inputs(project.spellings(name), project.readings(name), project.profile, project.log(name)) for name in names
    ]


def is_stale(project: Project, inputs: Inputs) -> bool:
    """Whether a release has reviews, and was last scored from other inputs."""
    scored = project.last_scored(inputs.name)
    return bool(inputs.readings) and (scored is None or scored.inputs != inputs.fingerprint)


def stale_releases(project: Project) -> list[Inputs]:
    """The releases that need scoring."""
    return [inputs for inputs in current_inputs(project, project.releases()) if is_stale(project, inputs)]


def causes(project: Project, inputs: Inputs) -> list[Cause]:
    """What has changed since a release was last scored."""
    scored = project.last_scored(inputs.name)
    if scored is None:
        return ["reviews"]
    before, now = (
        {each.rereads or each.number: (each.parts, each.reading) for each in readings}
        for readings in (project.history.readings(inputs.spellings, scored.number), inputs.readings)
    )
    changed = {number for number in before | now if before.get(number) != now.get(number)}
    added = {number for number in changed if number > scored.number}
    withdrawn = {number for number in changed if project.history.drops[number].withdrawal}
    is_upgraded = scored.method != METHOD_VERSION
    reread = changed - added - withdrawn  # an upgrade reads the inbox again too
    found: dict[Cause, object] = {
        "reviews": added,
        "usage": scored.log != inputs.log_fingerprint,
        "withdrawal": withdrawn,
        "profile": (reread and not is_upgraded) or _profile_then(project, scored) != inputs.profile.scoring_fingerprint,
        "method": is_upgraded,
    }
    return [cause for cause, holds in found.items() if holds] or ["profile"]  # what is left: aliases, use, roster


def _profile_then(project: Project, scored: Scored) -> str:
    """Its fingerprint by today's method, which may have added defaults to a profile that nobody changed."""
    if scored.method != METHOD_VERSION:
        with suppress(RefusedError, ValueError):  # it is damaged, or no longer valid
            recorded = project.scorecard(scored.name, scored.version).profile
            return ScoringProfile.model_validate(recorded).scoring_fingerprint
    return scored.profile_fingerprint


def describe_causes(project: Project, inputs: Inputs) -> str:
    """`causes`, as words."""
    return causes_in_words(causes(project, inputs))


def evidence_gaps(project: Project, name: ReleaseName) -> list[str]:
    """Sentences that say why a release's scorecard may not tell the whole story. Empty when it does.

    A file that has not been read could be about any release, so it counts against all of them.
    """
    try:
        (inputs,) = current_inputs(project, [name])
    except ProfileError:
        return [_BROKEN_PROFILE]
    gaps = []
    if not inputs.readings and project.versions(name):
        gaps.append("None of the reviews behind the scorecard counts any more. Put new ones in the inbox.")
    elif is_stale(project, inputs):
        gaps.append(f"The scorecard is out of date, after {describe_causes(project, inputs)}. Run `caivi run`.")
    return gaps + _file_gaps(project)


def project_gaps(project: Project) -> list[str]:
    """`evidence_gaps`, for all releases at once."""
    try:
        stale = len(stale_releases(project))
    except ProfileError:
        return [_BROKEN_PROFILE]
    gaps = [f"Out of date: {counted(stale, 'release')}. Run `caivi run`."] if stale else []
    return gaps + _file_gaps(project)


def _file_gaps(project: Project) -> list[str]:
    survey, gaps = project.survey, []
    if survey.inbox.is_missing:
        gaps.append("The inbox folder has gone, and may have held unread files. Put it back, or make an empty one.")
    if waiting := len(survey.waiting) + len(survey.inbox.arriving):
        gaps.append(f"The project has {counted(waiting, 'file')} waiting to be read. Run `caivi run`.")
    if unreadable := len(survey.inbox.unreadable):
        gaps.append(f"The project has {counted(unreadable, 'file')} that cannot be opened. See `caivi status`.")
    if refused := len(survey.refused) + len(survey.refused_and_gone):
        gaps.append(f"{counted(refused, 'refused file')} must still be corrected or withdrawn. See `caivi status`.")
    if not_events := count_not_events(project):
        gaps.append(
            f"{counted(not_events, 'file')} in events/ cannot be read as safety events. An audit belongs in the inbox. "
            "Otherwise `caivi calibrate` says what to correct."
        )
    return gaps
