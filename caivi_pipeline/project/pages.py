"""Whether the portfolio and the releases' live pages are up to date. Light, since the sensor asks every second."""

from contextlib import suppress
from pathlib import Path

import msgspec

from caivi_pipeline.common.clock import today
from caivi_pipeline.common.errors import ProfileError
from caivi_pipeline.common.figures import Record
from caivi_pipeline.common.hashing import file_sha256, fingerprint
from caivi_pipeline.common.system import at_any_length, exists
from caivi_pipeline.common.version import __version__
from caivi_pipeline.project.events import ProjectEvents
from caivi_pipeline.project.project import Project
from caivi_pipeline.store.files import replace_file

_STAMP_FILE = "portfolio-stamp"


class Written(Record, frozen=True):
    """The hash of the facts that a page was drawn from, and of its file."""

    facts: str
    file: str


class Stamp(Record, frozen=True):
    """The state that the pages were last brought up to, and each page by its path under scorecards/."""

    inputs: str = ""
    pages: dict[str, Written] = {}


def portfolio_inputs(project: Project) -> str:
    """Changes when a page could. That is every day, since evidence ages and work falls overdue."""
    state: list[object] = [project.ledger.head.sha256, str(today()), __version__]
    try:
        survey, events = project.survey, ProjectEvents(project)
        profile = project.profile.model_dump(mode="json", exclude={"webhook"})
    except ProfileError:
        return fingerprint(state)
    inbox = [[file.origin.name for file, _ in survey.waiting], [refusal.number for refusal in survey.refused]]
    trouble = [sorted(survey.inbox.unreadable), survey.inbox.is_missing, events.inputs, events.refusal]
    return fingerprint([state, inbox, trouble, exists(events.report), profile])


def portfolio_is_stale(project: Project) -> bool:
    """Whether any page is missing, was edited, or was written from an earlier state."""
    stamp = read_stamp(project)
    return stamp.inputs != portfolio_inputs(project) or any(
        hash_of(project.scorecards / path) != written.file for path, written in stamp.pages.items()
    )


def hash_of(file: Path) -> str:
    """Empty for a file that is missing."""
    with suppress(FileNotFoundError):
        return file_sha256(at_any_length(file))
    return ""


def read_stamp(project: Project) -> Stamp:
    """The record of the last refresh, which is empty if it was lost."""
    with suppress(FileNotFoundError, msgspec.DecodeError):
        return msgspec.json.decode((project.state / _STAMP_FILE).read_bytes(), type=Stamp)
    return Stamp()


def write_stamp(project: Project, stamp: Stamp) -> None:
    """Record a refresh."""
    replace_file(project.state / _STAMP_FILE, msgspec.json.encode(stamp))
