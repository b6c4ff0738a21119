"""Reading audits: the one way in for `caivi score`, `caivi check` and a project's inbox."""

from collections import defaultdict
from collections.abc import Callable, Collection, Hashable, Iterable, Iterator, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

from caivi_pipeline.common.drops import DropName, ReleaseName
from caivi_pipeline.common.hashing import file_sha256, sha256_of
from caivi_pipeline.common.reviews import Drop
from caivi_pipeline.intake.audit import FileReviews, OpenAudit, open_audit, read_reviews
from caivi_pipeline.intake.faults import SHOWN, Faults, FileRefusedError
from caivi_pipeline.intake.opening import refusing
from caivi_pipeline.intake.release_names import KnownNames, Use
from caivi_pipeline.intake.together import JOINED_BYTES, SmallFile, can_be_joined, open_joined, small_file
from caivi_pipeline.profile import Profile

_PARTS = 8  # into which joined files are divided when one of them is at fault


class Audit(NamedTuple):
    """Something to read. `name` chooses the [[source]] and the default reviewer."""

    name: str
    source: object  # a `Path`, or a polars or pandas data frame
    sha256: str | None = None  # if it is known. A data frame's is that of its validated reviews.
    stored_as: Collection[ReleaseName] = ()  # its releases, if it was taken in before
    hashing: Future[str] | None = None  # its SHA-256, if that is being worked out already


class _Read(NamedTuple):
    drop: Drop
    names: list[Use]
    unit: str


def read_audit(source: object, profile: Profile, *, name: str, known: Iterable[ReleaseName] = ()) -> Drop:
    """Read a `Path`, or a polars or pandas data frame. Raises `FileRefusedError` for one that cannot be used."""
    (outcome,) = read_audits([Audit(name, source)], profile, known=known)
    if isinstance(outcome, FileRefusedError):
        raise outcome
    return outcome


def read_audits(
    audits: Sequence[Audit],
    profile: Profile,
    *,
    known: Iterable[ReleaseName] = (),
    needs_setting: bool = True,
    progress: Callable[[str], None] = lambda name: None,
) -> list[Drop | FileRefusedError]:
    """Each audit's reviews or its refusal, which are the same however many are read at once, but for one thing.

    A tool or release in a single row is refused unless it is `known`, or another of the audits has it.
    Without `needs_setting`, a usage log gives the settings that reviews leave out.
    """
    reader = _Reader(audits, profile, needs_setting, progress)
    outcomes = dict(reader.outcomes())
    reads = [each for each in outcomes.values() if isinstance(each, _Read)]
    usual = {use.name for read in reads for use in read.names if not use.lone_in}
    names = KnownNames.of([*known, *usual], profile.aliases)
    return [_with_names_checked(outcomes[place], audit, names) for place, audit in enumerate(audits)]


def _with_names_checked(read: _Read | FileRefusedError, audit: Audit, known: KnownNames) -> Drop | FileRefusedError:
    if isinstance(read, FileRefusedError):
        return read
    findings = list(known.faults(read.names, audit.stored_as))
    return FileRefusedError(audit.name, findings[:SHOWN], len(findings), read.unit) if findings else read.drop


@dataclass(frozen=True)
class _Reader:
    audits: Sequence[Audit]
    profile: Profile
    needs_setting: bool
    progress: Callable[[str], None]

    def outcomes(self) -> Iterator[tuple[int, _Read | FileRefusedError]]:
        """By each audit's place, in any order."""
        waiting: dict[Hashable, dict[int, SmallFile]] = defaultdict(dict)
        size = 0
        for place, audit in enumerate(self.audits):
            path = audit.source if len(self.audits) > 1 and isinstance(audit.source, Path) else None
            if small := path and small_file(path, audit.name, self.profile):
                waiting[small.kind][place] = small
                size += len(small.text)
            else:
                yield place, self._alone(audit)
            if size > JOINED_BYTES or place == len(self.audits) - 1:
                for files in waiting.values():
                    yield from self._together(files)
                waiting, size = defaultdict(dict), 0

    def _alone(self, audit: Audit) -> _Read | FileRefusedError:
        self.progress(audit.name)
        try:
            with refusing(audit.name) as faults, ThreadPoolExecutor(1) as background:
                opened = open_audit(audit.source, self.profile, faults, needs_setting=self.needs_setting)
                path = audit.source if audit.sha256 is None and isinstance(audit.source, Path) else None
                hashing = audit.hashing or (path and background.submit(file_sha256, path))
                (file,) = read_reviews(opened, self.profile)
                sha256 = audit.sha256 or (hashing.result() if hashing else _hash_of_rows(file))
                return _read(opened, file, DropName(audit.name, sha256), faults)
        except FileRefusedError as refusal:
            return refusal

    def _together(self, files: dict[int, SmallFile]) -> Iterator[tuple[int, _Read | FileRefusedError]]:
        """Only a file that is read alone is ever refused, so its message is its own."""
        places, reads = list(files), None
        if len(files) > 1:
            self.progress(f"{files[places[0]].name} and {len(files) - 1:,} more")
            with suppress(FileRefusedError):
                reads = self._joined(files)
        if reads:
            yield from zip(places, reads, strict=True)
        elif reads is None and len(files) > _PARTS:
            for start in range(_PARTS):
                part = places[start * len(places) // _PARTS : (start + 1) * len(places) // _PARTS]
                yield from self._together({place: files[place] for place in part})
        else:
            yield from ((place, self._alone(self.audits[place])) for place in places)

    def _joined(self, files: dict[int, SmallFile]) -> list[_Read]:
        """Empty if no files of this kind can be joined."""
        small = list(files.values())
        with refusing(small[0].name) as faults:
            opened = open_joined(small, self.profile, faults, needs_setting=self.needs_setting)
            if faults.count or not can_be_joined(opened):
                return []
            parts = read_reviews(opened, self.profile, [file.name for file in small])
            origins = (DropName(file.name, self.audits[place].sha256 or file.sha256) for place, file in files.items())
            return [_read(opened, part, origin, faults) for part, origin in zip(parts, origins, strict=True)]


def _read(opened: OpenAudit, file: FileReviews, origin: DropName, faults: Faults) -> _Read:
    left_out = tuple(filter(None, (opened.table.header[position].strip() for position in opened.left_out)))
    return _Read(Drop(origin, file.reading, file.reviews, left_out), file.names, faults.unit)


def _hash_of_rows(file: FileReviews) -> str:
    return sha256_of(file.reviews.write_csv().encode())
