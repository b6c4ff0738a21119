"""A project's events/ folder, and whether its calibration is up to date. Light to import."""

from contextlib import suppress

import msgspec

from caivi_pipeline.common.figures import Record
from caivi_pipeline.common.hashing import file_sha256, fingerprint
from caivi_pipeline.common.system import exists
from caivi_pipeline.common.version import __version__
from caivi_pipeline.profile import PROFILE_FILE
from caivi_pipeline.project.inbox import scan_inbox
from caivi_pipeline.project.project import Project
from caivi_pipeline.store.entries import Alerted
from caivi_pipeline.store.files import replace_file

EVENTS_FOLDER = "events"
RESULTS_FOLDER = "calibration"
_STAMP_FILE = "calibration-stamp.json"


class Stamp(Record, frozen=True):
    """What the last calibration was made from. `refusal` says why it gave no result, and quotes no cell."""

    inputs: str
    refusal: str | None
    entry: int = 0


class ProjectEvents:
    """One look at events/, leaving alone any file that changed in the last `quiet_seconds`."""

    def __init__(self, project: Project, *, quiet_seconds: float = 0) -> None:
        self.project = project
        self.scan = scan_inbox(project.folder, quiet_seconds=quiet_seconds, folder=EVENTS_FOLDER)
        self.report, self.json, self.proposal = self.results = [
            project.folder / RESULTS_FOLDER / name for name in ("report.html", "calibration.json", "proposed.toml")
        ]
        self._stamp_file = project.state / _STAMP_FILE
        self.inputs = "" if self.is_empty else self._fingerprint()
        # Any entry but an alert's may change a release's gate, which the result restates.
        self._entry = next((each.number for each in reversed(project.entries) if not isinstance(each, Alerted)), 0)

    @property
    def is_empty(self) -> bool:
        """Whether the folder is missing, or has no files."""
        return not (self.scan.files or self.scan.unreadable or self.scan.arriving)

    def _fingerprint(self) -> str:
        """Of the files and the profile, whose comments count too, since the proposal repeats them."""
        project, scan = self.project, self.scan
        files = sorted((file.origin.name, file.origin.sha256) for file in scan.files)
        profile = file_sha256(project.folder / PROFILE_FILE)
        return fingerprint([files, sorted(scan.unreadable), scan.arriving, profile, __version__])

    @property
    def stamp(self) -> Stamp | None:
        """The record of the last calibration."""
        with suppress(FileNotFoundError, msgspec.DecodeError):
            return msgspec.json.decode(self._stamp_file.read_bytes(), type=Stamp)
        return None

    @property
    def is_stale(self) -> bool:
        """Whether the results are missing, or were made from other events, another ledger or another profile."""
        stamp = self.stamp
        if self.is_empty:
            return stamp is not None
        if stamp is None or stamp.inputs != self.inputs:
            return True
        is_current = stamp.entry == self._entry and all(exists(path) for path in self.results)
        return not (stamp.refusal or is_current)

    @property
    def refusal(self) -> str | None:
        """Why the events, as they stand, gave no result."""
        stamp = self.stamp
        return stamp.refusal if stamp and stamp.inputs == self.inputs else None

    def record(self, refusal: str | None = None) -> None:
        """Note that these inputs were dealt with."""
        replace_file(self._stamp_file, msgspec.json.encode(Stamp(self.inputs, refusal, self._entry)))

    def clear(self) -> None:
        """Remove the results, so that nobody adopts a proposal that the events no longer support."""
        for path in (*self.results, self._stamp_file):
            path.unlink(missing_ok=True)
