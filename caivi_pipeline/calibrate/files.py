"""Calibrating a profile on some files, and writing the results. `caivi calibrate` and the asset both come here."""

from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path

import msgspec
import polars as pl

from caivi_pipeline.calibrate import releases
from caivi_pipeline.calibrate.evidence import Events
from caivi_pipeline.calibrate.fit import calibrate
from caivi_pipeline.calibrate.matching import Audit
from caivi_pipeline.calibrate.page import calibration_page
from caivi_pipeline.calibrate.proposal import proposed_profile, proposed_text
from caivi_pipeline.calibrate.types import Calibration
from caivi_pipeline.calibrate.words import proposal_heading
from caivi_pipeline.common.drops import ReleaseName
from caivi_pipeline.common.errors import RefusedError, all_of
from caivi_pipeline.common.system import exists
from caivi_pipeline.export.write import check_destination
from caivi_pipeline.intake.events import read_events
from caivi_pipeline.intake.faults import UnreadableError
from caivi_pipeline.portfolio.refresh import refresh_portfolio
from caivi_pipeline.profile import PROFILE_FILE, Profile
from caivi_pipeline.profile.model import name_matches
from caivi_pipeline.profile.people import Aliases
from caivi_pipeline.project.events import EVENTS_FOLDER, ProjectEvents
from caivi_pipeline.project.project import Project
from caivi_pipeline.project.staleness import project_gaps
from caivi_pipeline.store.files import StoreError, locked, replace_file
from caivi_pipeline.warehouse.identities import mapped


def calibrate_files(
    files: Mapping[str, Path],
    profile: Profile,
    project: Project | None = None,
    *,
    complete: bool = False,
    release: ReleaseName | None = None,
    tool: str | None = None,
) -> Calibration:
    """Calibrate on files, by name. `release` is the audit to match them to, and `tool` gives the shrinkage priors."""
    events, notes = _read_all(files, profile, complete=complete, to_match=release is not None)
    audit = _audit(project, release, profile) if project and release else None
    result = calibrate(events, profile, audit)
    if project is None:
        return msgspec.structs.replace(result, warnings=[*result.warnings, *notes])
    cards = project.current_scorecards()
    if any(card.name == release and card.basis != "clinician" for card in cards):
        notes.append("The audit rests on automatic labels, so its errors are not a plain sample that clinicians found.")
    if project_gaps(project):
        notes.append("Some evidence is not yet scored, so other gates and tiers may change too. See `caivi status`.")
    priors = releases.shrinkage(cards, profile.classes, release.tool if release else tool)
    result = msgspec.structs.replace(result, shrinkage=priors, warnings=[*result.warnings, *notes])
    return msgspec.structs.replace(
        result, releases=releases.restated(project, cards, proposed_profile(profile, result))
    )


def _read_all(
    files: Mapping[str, Path], profile: Profile, *, complete: bool, to_match: bool
) -> tuple[list[Events], list[str]]:
    """One refused file refuses them all, since it may be the one that holds the harms."""
    events: list[Events] = []
    notes, refusals = [], []
    for name, path in files.items():
        try:
            rows = read_events(path, profile, name=name, to_match=to_match)
        except UnreadableError:
            raise
        except RefusedError as refusal:
            refusals.append(refusal)
            continue
        declared = complete or any(name_matches(name, glob) for glob in profile.events.complete)
        events.append(Events(name, _with_aliases(rows, profile.aliases), declared and not to_match))
    if refusals:
        raise all_of(refusals)
    distinct: list[Events] = []
    for file in sorted(events, key=lambda each: (not each.complete, each.name)):
        if original := next((each for each in distinct if each.rows.equals(file.rows)), None):
            notes.append(f"{file.name} has the same rows as {original.name}, and was not counted again.")
        else:
            distinct.append(file)
    return distinct, notes


def _with_aliases(rows: pl.DataFrame, aliases: Aliases) -> pl.DataFrame:
    return rows.with_columns(mapped("tool", aliases.tool), mapped("release", aliases.release))


def _audit(project: Project, name: ReleaseName, profile: Profile) -> Audit:
    if not project.has_reviews(name):
        raise RefusedError(f"None of the reviews of {name.release} counts any more, so there is nothing to match.")
    with releases.warehouse_under(profile, project, [name]) as warehouse:
        return Audit(name, warehouse.output_scores(name))


def files_of(events: ProjectEvents) -> dict[str, Path]:
    """The files in events/, by their path in the project. Raises `RefusedError` unless every one can be read."""
    faults = [f"{EVENTS_FOLDER}/{name} cannot be opened: {why}." for name, why in events.scan.unreadable.items()]
    faults += [f"{EVENTS_FOLDER}/{name} is still being written." for name in events.scan.arriving]
    if faults:
        raise RefusedError("\n".join(faults))
    return {f"{EVENTS_FOLDER}/{file.origin.name}": Path(file.path) for file in events.scan.files}


def proposal(result: Calibration, profile_file: Path | None) -> bytes:
    """The proposed profile, from the file of the one in force. With no file, from the defaults."""
    text = profile_file.read_text(encoding="utf-8-sig") if profile_file else ""
    return proposed_text(text, result, proposal_heading(result)).encode()


def check_output(path: Path, suffixes: Sequence[str], folder: Path, inputs: Iterable[Path]) -> None:
    """Refuse a path that is an input, a project's profile or among its records, however links lead there."""
    same = [each for each in (folder / PROFILE_FILE, *inputs) if exists(path) and exists(each) and path.samefile(each)]
    if same or PROFILE_FILE in (path.name.lower(), path.resolve().name.lower()):
        raise RefusedError(f"{path} is a profile in force or an input, which calibration never changes. Name another.")
    if path.suffix.lower() not in suffixes:
        raise RefusedError(f"{path} must end in {suffixes[0]}. --output writes the profile, and --report the page.")
    check_destination(folder, path)


def refresh_calibration(project: Project, *, quiet_seconds: float = 0) -> Calibration | RefusedError | None:
    """Bring calibration/ in step with events/. Returns the result, or the refusal, or None if there are no events."""
    with locked(project.folder, "calibration"):
        project.refresh()
        events = ProjectEvents(project, quiet_seconds=quiet_seconds)
        before = exists(events.report), events.refusal
        outcome = _write_results(project, events)
    if (exists(events.report), events.refusal) != before:  # the portfolio shows both
        refresh_portfolio(project)
    return outcome


def _write_results(project: Project, events: ProjectEvents) -> Calibration | RefusedError | None:
    if events.is_empty:
        events.clear()
        return None
    try:
        result = calibrate_files(files_of(events), project.profile, project)
        proposed = proposal(result, project.folder / PROFILE_FILE)
    except StoreError, UnreadableError:
        raise  # no fault of the events, so it is tried again
    except RefusedError as refusal:
        events.clear()
        events.record(str(refusal))
        return refusal
    replace_file(events.report, calibration_page(result).encode())
    replace_file(events.json, msgspec.json.format(msgspec.json.encode(result)))
    replace_file(events.proposal, proposed)
    events.record()
    return result
