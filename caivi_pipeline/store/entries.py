"""The kinds of ledger entry. None holds an output ID or the text of a faulty cell."""

import datetime as dt
from typing import Any, Literal

import msgspec

from caivi_pipeline.common.drops import DropName, Person, Reading, ReleaseName
from caivi_pipeline.common.figures import Record
from caivi_pipeline.common.holds import Hold

FORMAT = 2
Decision = Literal["approved", "conditional", "rejected"]
PacketFormat = Literal["xlsx", "csv", "label-studio"]


class Entry(msgspec.Struct, frozen=True, kw_only=True, tag_field="kind", tag=str.lower):
    """What every entry has. The ledger fills these in when it appends one."""

    format: int = FORMAT
    number: int = 0
    previous: str = ""  # the hash of the entry before
    at: dt.datetime = dt.datetime.min.replace(tzinfo=dt.UTC)
    user: str = ""  # the account that wrote it
    files: dict[str, str] = {}  # the SHA-256 of each file that came with it, by its path in the project


class Part(Record, frozen=True):
    """One Parquet file of a drop, holding all its rows for some releases."""

    path: str
    sha256: str
    releases: tuple[ReleaseName, ...]


class Attempt(Entry, frozen=True, kw_only=True):
    """One reading of a file, whatever came of it."""

    origin: DropName
    reading_fingerprint: str
    rereads: int | None = None  # the drop that was read again, because the profile changed
    uncorrected: tuple[int, ...] = ()  # refusals under this name that it does not correct, being other rows


class Taken(Attempt, frozen=True, kw_only=True):
    """A file's reviews were stored. A drop is known by the number of the entry that first took it in."""

    reading: Reading
    rows: int
    parts: tuple[Part, ...]
    classes: tuple[str, ...]  # those in use, which a later profile must still know
    settings: tuple[str, ...]
    left_behind: int = 0  # reviews that the file's previous save had, and this one lacks

    @property
    def releases(self) -> list[ReleaseName]:
        """The releases that have rows in it."""
        return [name for part in self.parts for name in part.releases]


class Logged(Taken, frozen=True, kw_only=True):
    """An export of the usage log was stored. Its `parts` have only the rows that no earlier export had."""

    reading: Reading = Reading()
    classes: tuple[str, ...] = ()
    cohorts: tuple[str, ...] = ()  # those that it has a column for
    sizes: tuple[int, ...]  # the rows in each part
    repeats: tuple[Part, ...]  # which of the rows that were stored before it held too

    @property
    def releases(self) -> list[ReleaseName]:
        """The releases that have rows in it, new or not."""
        return sorted({name for part in (*self.parts, *self.repeats) for name in part.releases})

    @property
    def new_rows(self) -> int:
        """How many rows it added to the store."""
        return sum(self.sizes)

    def new_rows_of(self, name: ReleaseName) -> int:
        """The same, for one release."""
        return sum(size for part, size in zip(self.parts, self.sizes, strict=True) if name in part.releases)


class Refused(Attempt, frozen=True, kw_only=True):
    """A file was set aside."""

    message: str
    caivi: str  # the version that refused it; another one tries again
    alert: bool = False  # an alert is to say so
    sketch: tuple[str, ...] = ()  # keyed hashes of a sample of its distinct cells
    id_sketch: tuple[str, ...] = ()  # the same of its output IDs, if their column was found


class Withdrawn(Entry, frozen=True, kw_only=True):
    """Drops stop counting, and refusals stop holding up the gate. Both are named by entry number."""

    drops: tuple[int, ...]
    refusals: tuple[int, ...]
    reason: str


class AboutRelease(Entry, frozen=True, kw_only=True):
    """An entry about one version of one release."""

    tool: str
    release: str
    version: int

    @property
    def name(self) -> ReleaseName:
        """The tool and release together."""
        return ReleaseName(self.tool, self.release)


class Work(Record, frozen=True):
    """What has become of one packet's outputs. One that was `taken_away` may have been skipped, or come back since."""

    draw: int
    due: dt.date
    reviewer: str
    assigned: int
    returned: int
    skipped: int
    taken_away: int
    owed: int


class Scored(AboutRelease, frozen=True, kw_only=True):
    """A release was scored from the drops that counted at this point in the ledger."""

    inputs: str  # a hash of the drops, the profile and the method
    profile_fingerprint: str
    method: int
    joined: tuple[ReleaseName, ...] = ()  # its other names, under [aliases]
    roster: dict[str, Person] = {}  # the part of the roster that changed its reviews
    holds: tuple[Hold, ...] = ()  # those that its own reviews raise
    log: str = ""  # a hash of the exports of its usage log that counted, if it has one
    work: tuple[Work, ...] = ()  # of all its draws


class Unchanged(Scored, frozen=True, kw_only=True):
    """The latest version stands: other inputs gave its `id`, or its usage log has grown to no effect."""

    grown: dict[str, Any] = {}  # the scorecard's `gate` and `grounds`, by the log as it has grown


class Published(Scored, frozen=True, kw_only=True):
    """A new version of a scorecard."""

    id: str
    causes: tuple[str, ...]
    alerts: tuple[str, ...] = ()  # what an alert is to say


class Signed(AboutRelease, frozen=True, kw_only=True):
    """A decision on one version, bound to the hash of its scorecard.json."""

    scorecard_sha256: str
    by: str
    decision: Decision
    note: str = ""


class StratumDrawn(Record, frozen=True):
    """A stratum's share of the population, the outputs that it `had` reviewed or assigned, and those `taken` now."""

    setting: str
    label: str
    cohorts: dict[str, str]
    share: float
    had: int
    taken: int


class Drawn(Entry, frozen=True, kw_only=True):
    """Outputs were drawn and given to reviewers. Its files say which, and under what profile."""

    tool: str
    release: str
    joined: tuple[ReleaseName, ...] = ()
    draw: int  # counted from 1 for each release
    basis: int  # it was made from the store as it stood after this entry
    method: int
    seed: str
    size: int
    double: float
    reassigned: str | None = None  # whose work was given to others
    due: dt.date
    packet_format: PacketFormat
    show: tuple[str, ...] = ()  # headers of the usage log
    strata: tuple[StratumDrawn, ...] = ()
    work: tuple[Work, ...] = ()  # of the release's draws, this one included

    @property
    def name(self) -> ReleaseName:
        """The tool and release together."""
        return ReleaseName(self.tool, self.release)


class Resolved(Entry, frozen=True, kw_only=True):
    """Someone looked at these holds, and says what was or will be done."""

    holds: tuple[str, ...]
    by: str
    note: str
    owner: str | None = None
    due: dt.date | None = None


class Keyed(Entry, frozen=True, kw_only=True):
    """The project's secret key was made. It is this entry's one file."""


class Overdue(Entry, frozen=True, kw_only=True):
    """Work that was due on one day had not come back, and an alert is to say so."""

    tool: str
    release: str
    due: dt.date
    outputs: int


class Noticed(Entry, frozen=True, kw_only=True):
    """A release has new holds on its name, which no version records, and an alert is to say so."""

    tool: str
    release: str
    holds: tuple[str, ...]


class Alerted(Entry, frozen=True, kw_only=True):
    """The alert about an entry was accepted, except by the channels that are `waiting`."""

    about: int
    waiting: tuple[str, ...] = ()


AnyEntry = (
    Taken
    | Logged
    | Refused
    | Withdrawn
    | Unchanged
    | Published
    | Signed
    | Drawn
    | Resolved
    | Keyed
    | Overdue
    | Noticed
    | Alerted
)
Alerting = Published | Refused | Overdue | Noticed
