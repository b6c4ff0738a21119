"""The ledger: numbered, hash-chained entries, each of which may bring a folder of files with it.

An append writes its files to a pending folder, creates the entry, then renames the folder into place. Creating the
entry is the commit. Readers pass over an entry whose folder is still pending, and the next writer finishes the
rename, or discards a pending folder that has no entry. So a file in place always has its entry, and the reverse.
"""

import datetime as dt
import getpass
import os
import re
from collections.abc import Iterator, Mapping
from contextlib import contextmanager, suppress
from pathlib import Path, PurePosixPath
from typing import Annotated

import msgspec

from caivi_pipeline.common import system
from caivi_pipeline.common.errors import RefusedError
from caivi_pipeline.common.hashing import sha256_of
from caivi_pipeline.store import files
from caivi_pipeline.store.entries import FORMAT, AnyEntry, Entry
from caivi_pipeline.store.files import StoreError
from caivi_pipeline.store.history import History
from caivi_pipeline.store.names import SCORECARDS_FOLDER

STORE_FOLDER = "store"
LEDGER_FOLDER = f"{STORE_FOLDER}/ledger"
REVIEWS_FOLDER = f"{STORE_FOLDER}/reviews"
LOGS_FOLDER = f"{STORE_FOLDER}/usage"
HEAD_FILE = f"{STORE_FOLDER}/head.json"


class _Sealed(msgspec.Struct, forbid_unknown_fields=True):
    """An entry's file. The hash is of the entry's bytes as they stand, so it never depends on an encoder."""

    sha256: str
    entry: msgspec.Raw


class _Formatted(msgspec.Struct):
    format: int


class Head(msgspec.Struct, frozen=True, forbid_unknown_fields=True):
    """How far the ledger had got. A chain alone cannot show that its last link is gone."""

    number: Annotated[int, msgspec.Meta(ge=0)]
    sha256: str
    format: Annotated[int, msgspec.Meta(ge=1)] = FORMAT

    def encode(self) -> bytes:
        """The file's bytes."""
        return f'{{"number":{self.number},"sha256":"{self.sha256}","format":{self.format}}}\n'.encode()

    def check(self, sha256: str) -> None:
        """Raise `StoreError` unless this is the hash of the head's entry."""
        if sha256 != self.sha256:
            raise StoreError(f"{entry_path(self.number)} is not the entry that {HEAD_FILE} recorded.")


_ENTRY_NAME = re.compile(r"(?!0{8})[0-9]{8}\.json")
_SEALED = msgspec.json.Decoder(_Sealed)
_ENTRY: msgspec.json.Decoder[AnyEntry] = msgspec.json.Decoder(AnyEntry)


def entry_path(number: int) -> str:
    """An entry's path in the project."""
    return f"{LEDGER_FOLDER}/{number:08d}.json"


def read_entry(project: Path, number: int, previous: str | None) -> tuple[AnyEntry, str]:
    """An entry and its hash. `previous` is the hash that it must follow, where that is known."""
    path = entry_path(number)
    try:
        with open(f"{project}/{path}", "rb") as file:  # noqa: PTH123  # pathlib would double the time of a long ledger
            content = file.read()
        sealed = _SEALED.decode(content)
        if content != _seal(bytes(sealed.entry)):
            raise StoreError(f"{path} was altered.")
        _check_format(path, sealed.entry)
        entry = _ENTRY.decode(sealed.entry)
    except FileNotFoundError:
        raise StoreError(f"{path} is missing.") from None
    except msgspec.DecodeError, UnicodeDecodeError:
        raise StoreError(f"{path} was altered.") from None
    if entry.number != number or previous not in (None, entry.previous):
        raise StoreError(f"{path} does not follow {entry_path(number - 1)}: one of them was replaced.")
    return entry, sealed.sha256


def _seal(body: bytes) -> bytes:
    return b'{"sha256":"%b","entry":%b}\n' % (sha256_of(body).encode(), body)


def _check_format(path: str, content: bytes | msgspec.Raw) -> None:
    if msgspec.json.decode(content, type=_Formatted).format > FORMAT:
        raise RefusedError(f"{path} was written by a later version of caivi. Upgrade to open this project.")


def read_head(project: Path) -> Head | None:
    """The head, or None where nothing was ever written."""
    try:
        content = system.patiently((project / HEAD_FILE).read_bytes)
        _check_format(HEAD_FILE, content)
        head = msgspec.json.decode(content, type=Head)
    except FileNotFoundError:
        return None
    except msgspec.DecodeError, UnicodeDecodeError:
        raise StoreError(f"{HEAD_FILE} was altered.") from None
    if content != head.encode():
        raise StoreError(f"{HEAD_FILE} was altered.")
    return head


def entry_numbers(project: Path) -> list[int]:
    """The numbers that entries' files have, in order."""
    with suppress(FileNotFoundError):
        names = os.listdir(project / LEDGER_FOLDER)  # noqa: PTH208
        return sorted(int(name[:8]) for name in names if _ENTRY_NAME.fullmatch(name))
    return []


def pending_folder(project: Path, entry: Entry) -> Path | None:
    """Where an entry's files wait, if they have not been moved into place yet."""
    if entry.files and system.exists(folder := _pending(project, _home(entry), entry.number)):
        return None if _is_in_place(project, entry) else folder  # a copy made during a run may hold both
    return None


def _home(entry: Entry) -> PurePosixPath:
    return PurePosixPath(next(iter(entry.files))).parent


def _is_in_place(project: Path, entry: Entry) -> bool:
    return system.exists(system.at_any_length(project / _home(entry)))


def _pending(project: Path, home: PurePosixPath, number: int) -> Path:
    return project / home.parts[0] / f".pending-{number}"  # beside its home, which may be a disk of its own


def _account() -> str:
    try:
        return getpass.getuser()
    except KeyError, OSError, ImportError:
        return system.account_without_a_name()


class Ledger:
    """A project's ledger, as far as it has been read. `refresh` reads only what is new."""

    def __init__(self, project: Path) -> None:
        self.project = project
        self.history = History()
        self._hashes = [""]  # by entry number
        self._writing = False
        self._read_on(at_least=max(entry_numbers(project), default=0))

    def refresh(self) -> None:
        """Read the entries that others have added."""
        self._read_on(at_least=0)

    @property
    def head(self) -> Head:
        """The number and hash of the last entry read."""
        return Head(len(self._hashes) - 1, self._hashes[-1])

    @contextmanager
    def writing(self) -> Iterator[History]:
        """Hold the store's lock. The history is then current, and stays so."""
        with files.locked(self.project, "store"):
            self._writing = True
            try:
                self.refresh()
                self._discard_unfinished()
                self._record_head()
                yield self.history
                self._record_head()
            finally:
                self._writing = False

    def recover(self) -> None:
        """Finish or discard whatever append a crash cut short."""
        with self.writing():
            pass

    def append[AnEntry: AnyEntry](self, entry: AnEntry, contents: Mapping[str, bytes] | None = None) -> AnEntry:
        """Commit an entry, with `contents`: the files of one new folder, by their paths in the project."""
        assert self._writing, "append needs the lock"
        entry = msgspec.structs.replace(
            entry,
            number=self.head.number + 1,
            previous=self.head.sha256,
            at=dt.datetime.now(dt.UTC),
            user=_account(),
            files={path: sha256_of(content) for path, content in (contents or {}).items()},
        )
        try:
            body = msgspec.json.encode(entry)
        except UnicodeEncodeError:
            raise RefusedError("Nothing was recorded: the ledger takes only valid Unicode text.") from None
        if contents:
            self._stage(entry, contents)
        files.create_file(self.project / entry_path(entry.number), _seal(body))
        self.refresh()
        return entry

    def _read_on(self, at_least: int) -> None:
        head = read_head(self.project)
        settled = head.number if head else 0
        at_least = max(at_least, settled)
        while (number := len(self._hashes)) <= at_least or system.exists(self.project / entry_path(number)):
            entry, sha256 = read_entry(self.project, number, self._hashes[-1])
            if number >= at_least and number > settled and (pending := pending_folder(self.project, entry)):
                if not self._writing:
                    return
                files.move_folder(pending, self.project / _home(entry))
            self._hashes.append(sha256)
            self.history.add(entry)
        if head:
            head.check(self._hashes[head.number])

    def _stage(self, entry: Entry, contents: Mapping[str, bytes]) -> None:
        home = _home(entry)
        if _is_in_place(self.project, entry):
            raise StoreError(f"{home} has no entry in the ledger.")
        pending = _pending(self.project, home, entry.number)
        files.make_folder(pending)
        for path, content in contents.items():
            files.write_synced(pending / PurePosixPath(path).name, content)
        system.sync_folder(pending)

    def _discard_unfinished(self) -> None:
        for top in (STORE_FOLDER, SCORECARDS_FOLDER):
            files.remove_folder(_pending(self.project, PurePosixPath(top), self.head.number + 1))

    def _record_head(self) -> None:
        if read_head(self.project) != self.head:
            files.replace_file(self.project / HEAD_FILE, self.head.encode())
