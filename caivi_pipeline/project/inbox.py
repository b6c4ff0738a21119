"""The files in the inbox, and their hashes. The inbox is only ever read."""

import os
import re
import stat
import time
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path

import msgspec

from caivi_pipeline.common import system
from caivi_pipeline.common.drops import INBOX_FOLDER, LOG_PREFIX, USAGE_FOLDER, DropName
from caivi_pipeline.common.hashing import file_sha256
from caivi_pipeline.store.files import STATE_FOLDER, replace_file

QUIET_SECONDS = 5  # how long a file must go unchanged before an unattended run reads it
_CLOCK_TICK_SECONDS = 2  # the coarsest that a disk keeps time
_HIDDEN = re.compile(r"\..*|__macosx", re.IGNORECASE | re.DOTALL)
_UNFINISHED = re.compile(  # of files only: a folder may be called site.temp
    r"~[$.].*|#.*#|.*~|.*\.(tmp|temp|part|partial|filepart|crdownload|download|swp|lock)|thumbs\.db|desktop\.ini",
    re.IGNORECASE | re.DOTALL,
)

Signature = tuple[int, int, int, int]


def _signature(path: str, status: os.stat_result) -> Signature:
    return status.st_size, status.st_mtime_ns, system.changed_ns(path, status), status.st_ino


@dataclass(frozen=True)
class InboxFile:
    """A file as it was when it was hashed."""

    path: str
    origin: DropName
    signature: Signature
    settled: bool  # it was old enough that any later write must change its signature

    @property
    def size(self) -> int:
        """Its length in bytes."""
        return self.signature[0]

    def is_unchanged(self) -> bool:
        """Whether the file still has the content that was hashed."""
        try:
            same = _signature(self.path, Path(self.path).stat()) == self.signature
            return same and (self.settled or file_sha256(self.path) == self.origin.sha256)
        except FileNotFoundError:
            return False


@dataclass
class Inbox:
    """One look at the inbox. `files` are in the order of drops: by modification time, then by name."""

    files: list[InboxFile] = field(default_factory=list)
    arriving: list[str] = field(default_factory=list)  # perhaps still being written
    unreadable: dict[str, str] = field(default_factory=dict)  # why, by name
    is_missing: bool = False


def scan_drops(project: Path, *, quiet_seconds: float = 0) -> Inbox:
    """The usage logs and then the audits, as one inbox. Only the audits' folder can be missing."""
    logs = scan_inbox(project, quiet_seconds=quiet_seconds, folder=USAGE_FOLDER, prefix=LOG_PREFIX)
    audits = scan_inbox(project, quiet_seconds=quiet_seconds)
    unreadable = logs.unreadable | audits.unreadable
    return Inbox(logs.files + audits.files, logs.arriving + audits.arriving, unreadable, audits.is_missing)


def scan_inbox(project: Path, *, quiet_seconds: float = 0, folder: str = INBOX_FOLDER, prefix: str = "") -> Inbox:
    """List and hash a project's folder, leaving alone any file that changed in the last `quiet_seconds`."""
    cache = project / STATE_FOLDER / f"{folder}-hashes-1.json"
    inbox, cached = Inbox(is_missing=not os.path.lexists(project / folder)), _read_cache(cache)
    for name, path, signature in _walk(str(system.at_any_length(project / folder)), prefix, inbox.unreadable):
        age = time.time() - signature[2] / 1e9
        known = cached.get(name)
        if known and known[0] == signature:
            inbox.files.append(InboxFile(path, DropName(name, known[1]), signature, settled=True))
        elif abs(age) < quiet_seconds:
            inbox.arriving.append(name)
        else:
            try:
                origin = DropName(name, file_sha256(path))
                inbox.files.append(InboxFile(path, origin, signature, settled=age > _CLOCK_TICK_SECONDS))
            except OSError as error:
                _note_unreadable(inbox.unreadable, name, path, error)
    inbox.files.sort(key=lambda file: (file.signature[1], file.origin.name))
    hashes = {file.origin.name: (file.signature, file.origin.sha256) for file in inbox.files if file.settled}
    if hashes != cached:
        with suppress(OSError):  # someone who may only read the project can do without the cache
            replace_file(cache, msgspec.json.encode(hashes))
    return inbox


def _walk(
    folder: str, prefix: str, unreadable: dict[str, str], above: frozenset[str] = frozenset()
) -> Iterator[tuple[str, str, Signature]]:
    real = os.path.realpath(folder)
    try:
        entries = [] if real in above else list(os.scandir(folder))  # a link may lead back up
    except OSError as error:
        _note_unreadable(unreadable, prefix or ".", folder, error)
        return
    for entry in entries:
        if _HIDDEN.fullmatch(entry.name) or (_UNFINISHED.fullmatch(entry.name) and not entry.is_dir()):
            continue
        name = prefix + os.fsencode(entry.name).decode(errors="backslashreplace")
        try:
            status = os.stat(entry.path)  # noqa: PTH116  # on Windows, the listing's own copy may be out of date
            signature = _signature(entry.path, status)
        except OSError as error:
            _note_unreadable(unreadable, name, entry.path, error)
            continue
        if stat.S_ISDIR(status.st_mode):
            yield from _walk(entry.path, f"{name}/", unreadable, above | {real})
        elif stat.S_ISREG(status.st_mode):
            yield name, entry.path, signature


def _note_unreadable(unreadable: dict[str, str], name: str, path: str, error: OSError) -> None:
    # A file may be moved while we look, but a link that leads nowhere may be to a share that is down.
    if not isinstance(error, FileNotFoundError) or Path(path).is_symlink():
        unreadable[name] = system.reason(error)


def _read_cache(cache: Path) -> dict[str, tuple[Signature, str]]:
    try:
        return msgspec.json.decode(cache.read_bytes(), type=dict[str, tuple[Signature, str]])
    except OSError, ValueError:
        return {}
