"""From the inbox and the usage folder into the store."""

from collections.abc import Callable, Collection, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path

from msgspec.structs import asdict

from caivi_pipeline.common.drops import INBOX_FOLDER, USAGE_FOLDER, path_in_project, shown_name
from caivi_pipeline.common.reviews import Drop
from caivi_pipeline.common.version import __version__
from caivi_pipeline.intake.faults import FileRefusedError, UnreadableError
from caivi_pipeline.intake.reading import Audit, read_audits
from caivi_pipeline.intake.together import JOINED_BYTES
from caivi_pipeline.project.corrections import Likeness, likeness
from caivi_pipeline.project.failures import STEP_ERRORS, describe_failure
from caivi_pipeline.project.inbox import InboxFile
from caivi_pipeline.project.project import Project
from caivi_pipeline.project.storing import Store, prepare_log, prepare_reviews
from caivi_pipeline.project.survey import Surveyor, Waiting
from caivi_pipeline.store.entries import Attempt, Refused, Taken
from caivi_pipeline.store.files import locked

Read = dict[Audit, Drop | FileRefusedError]


@dataclass
class Intake:
    """What came of one pass over the inbox."""

    taken: list[Taken] = field(default_factory=list)
    refused: list[Refused] = field(default_factory=list)
    details: dict[int, str] = field(default_factory=dict)  # by refusal; quotes cells, so only for a terminal
    left_out: list[str] = field(default_factory=list)  # the unused headers of what was taken; likewise
    failures: list[str] = field(default_factory=list)  # no fault of the file's, which goes on waiting


def take_in(
    project: Project,
    *,
    folders: Collection[str] = (USAGE_FOLDER, INBOX_FOLDER),
    quiet_seconds: float = 0,
    progress: Callable[[str], None] = lambda _: None,
) -> Intake:
    """Validate and store each waiting file, or record its refusal. One file's trouble does not hold up the next."""
    intake = Intake()
    # One pass at a time, so that drops keep their order and none is read twice.
    with locked(project.folder, "intake"):
        project.ledger.recover()
        survey = project.rescan(quiet_seconds=quiet_seconds)
        surveyor = Surveyor(survey.inbox, project.history, project.profile)
        files = [file for file in survey.inbox.files if path_in_project(file.origin.name).split("/")[0] in folders]
        for batch in _batches(files):
            _take_batch(project, batch, surveyor, intake, progress)
    project.rescan(quiet_seconds=quiet_seconds)
    return intake


def _batches(files: Sequence[InboxFile]) -> Iterator[list[InboxFile]]:
    """Audits in order, as many at a time as are quick to hold. A usage log goes alone."""
    batch: list[InboxFile] = []
    size = 0
    for file in files:
        if batch and (size + file.size > JOINED_BYTES or file.origin.is_log or batch[0].origin.is_log):
            yield batch
            batch, size = [], 0
        batch.append(file)
        size += file.size
    if batch:
        yield batch


def _take_batch(
    project: Project, files: Sequence[InboxFile], surveyor: Surveyor, intake: Intake, progress: Callable[[str], None]
) -> None:
    audits = [_as_audit(each) for each in map(surveyor.standing, files) if isinstance(each, Waiting)]
    read: Read = {}
    if len(audits) > 1:
        with suppress(*STEP_ERRORS):  # then each is read alone, and the trouble is put down to its own file
            read = _read(project, audits, progress)
    for file in files if audits else ():
        # Asked afresh, since it may be a copy of one that was just taken in.
        if not isinstance(waiting := surveyor.standing(file), Waiting):
            continue
        progress(f"Reading {shown_name(file.origin.name)}")
        try:
            _take(project, waiting, read, surveyor, intake)
        except STEP_ERRORS as error:
            intake.failures.append(f"{path_in_project(file.origin.name)} was not taken in. {describe_failure(error)}")


def _as_audit(waiting: Waiting) -> Audit:
    file, rereads = waiting
    origin = rereads.origin if rereads else file.origin
    return Audit(origin.name, Path(file.path), origin.sha256, tuple(rereads.readings[-1].releases) if rereads else ())


def _read(project: Project, audits: Sequence[Audit], progress: Callable[[str], None] = lambda _: None) -> Read:
    outcomes = read_audits(
        audits,
        project.profile,
        known=project.releases(),
        needs_setting=project.history.first_log is None,
        progress=lambda name: progress(f"Reading {name}"),
    )
    return dict(zip(audits, outcomes, strict=True))


def _take(project: Project, waiting: Waiting, read: Read, surveyor: Surveyor, intake: Intake) -> None:
    file, rereads = waiting
    origin = rereads.origin if rereads else file.origin  # a drop that was moved keeps its name
    outcome: Store | FileRefusedError
    left_out: Sequence[str] = ()
    if origin.is_log:
        try:
            outcome = prepare_log(project, Path(file.path), origin)
        except FileRefusedError as error:
            outcome = error
    else:
        audit = _as_audit(waiting)
        drop = read.pop(audit, None) or _read(project, [audit])[audit]
        outcome, left_out = (prepare_reviews(project, drop), drop.left_out) if isinstance(drop, Drop) else (drop, ())
    like = likeness(project, Path(file.path), origin, is_refused=isinstance(outcome, FileRefusedError))
    if not file.is_unchanged():
        return  # what was read may not be what was hashed, so it waits for the next pass
    if isinstance(outcome, UnreadableError):
        raise outcome
    attempt = Attempt(
        origin=origin,
        reading_fingerprint=surveyor.reading_fingerprint(origin.name),
        rereads=rereads.number if rereads else None,
        uncorrected=like.uncorrected,
    )
    with project.ledger.writing():
        if surveyor.standing(file) != waiting:
            return  # withdrawn while it was being read
        if isinstance(outcome, FileRefusedError):
            refusal = _refuse(project, attempt, outcome, like)
            intake.refused.append(refusal)
            intake.details[refusal.number] = outcome.detail
        else:
            intake.taken.append(outcome(attempt))
            intake.left_out += left_out


def _refuse(project: Project, attempt: Attempt, error: FileRefusedError, like: Likeness) -> Refused:
    alert = project.profile.sends_alerts
    return project.ledger.append(
        Refused(
            **asdict(attempt),
            message=str(error),
            caivi=__version__,
            alert=alert,
            sketch=like.sketch,
            id_sketch=like.id_sketch,
        )
    )
