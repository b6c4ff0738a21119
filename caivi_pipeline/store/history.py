"""What the ledger's entries add up to: drops, refusals, versions and sign-offs."""

import datetime as dt
from collections import defaultdict
from collections.abc import Collection
from dataclasses import dataclass, field

from caivi_pipeline.common.drops import DropName, ReleaseName
from caivi_pipeline.store.entries import (
    Alerted,
    Alerting,
    AnyEntry,
    Attempt,
    Drawn,
    Keyed,
    Logged,
    Noticed,
    Overdue,
    Published,
    Refused,
    Resolved,
    Scored,
    Signed,
    Taken,
    Withdrawn,
)


@dataclass
class StoredDrop:
    """One save of one file. A later reading replaces an earlier one, and keeps the drop's place in the order."""

    readings: list[Taken]
    last_attempt: Taken | Refused  # a later reading may have been refused
    withdrawal: Withdrawn | None = None

    @property
    def number(self) -> int:
        """The entry that first took it in."""
        return self.readings[0].number

    @property
    def origin(self) -> DropName:
        """Its name and hash."""
        return self.readings[0].origin

    def reading_at(self, number: int) -> Taken | None:
        """The reading that counted once entry `number` was written."""
        if self.withdrawal and self.withdrawal.number <= number:
            return None
        return next((reading for reading in reversed(self.readings) if reading.number <= number), None)


@dataclass
class StoredRelease:
    """Everything recorded of one release."""

    drops: dict[int, StoredDrop] = field(default_factory=dict)  # any whose readings ever had rows for it
    exports: list[Logged] = field(default_factory=list)  # every reading of a usage log that had rows for it
    versions: list[Published] = field(default_factory=list)
    last_scored: Scored | None = None
    draws: list[Drawn] = field(default_factory=list)
    signoffs: list[Signed] = field(default_factory=list)


class History:
    """The state after some entries. Only `add` changes it."""

    def __init__(self) -> None:
        self.entries: list[AnyEntry] = []
        self.drops: dict[int, StoredDrop] = {}
        self.releases: dict[ReleaseName, StoredRelease] = defaultdict(StoredRelease)
        self.last_attempts: dict[str, Taken | Refused] = {}  # on the latest save of each file, by its name
        self.withdrawn_refusals: dict[int, Withdrawn] = {}
        self.unsent_alerts: dict[int, Alerting] = {}
        self.partly_sent: dict[int, tuple[str, ...]] = {}  # the channels that still wait for one of those
        self.overdue: set[tuple[ReleaseName, dt.date]] = set()  # the due dates that have had their alert
        self.noticed: set[tuple[ReleaseName, str]] = set()  # likewise, the holds on names
        self.resolutions: dict[str, Resolved] = {}  # the latest, by hold
        self.keyed: Keyed | None = None
        self.first_log: Logged | None = None
        self._saved_over: dict[str, list[Refused]] = {}  # by name: refused, then replaced by other rows
        self._by_name: dict[str, list[StoredDrop]] = defaultdict(list)
        self._by_hash: dict[str, list[StoredDrop]] = defaultdict(list)
        self._last_word: dict[str, int] = {}  # by hash: the last entry that read that content, or corrected it

    def add(self, entry: AnyEntry) -> None:
        """Take account of the next entry."""
        self.entries.append(entry)
        self._add_by_kind(entry)
        self._add_to_alerts(entry)

    def _add_to_alerts(self, entry: AnyEntry) -> None:
        match entry:
            case Published(alerts=[_, *_]) | Refused(alert=True):
                self.unsent_alerts[entry.number] = entry
            case Overdue():
                self.unsent_alerts[entry.number] = entry
                self.overdue.add((ReleaseName(entry.tool, entry.release), entry.due))
            case Noticed():
                self.unsent_alerts[entry.number] = entry
                self.noticed |= {(ReleaseName(entry.tool, entry.release), hold) for hold in entry.holds}
            case Alerted() if entry.waiting:
                self.partly_sent[entry.about] = entry.waiting
            case Alerted():
                self.unsent_alerts.pop(entry.about, None)

    def _add_by_kind(self, entry: AnyEntry) -> None:
        match entry:
            case Taken():
                self._add_reading(entry)
                self._add_attempt(entry)
            case Refused():
                self._add_attempt(entry)
            case Withdrawn():
                self._add_withdrawal(entry)
            case Scored():
                self.releases[entry.name].last_scored = entry
                if isinstance(entry, Published):
                    self.releases[entry.name].versions.append(entry)
            case Signed():
                self.releases[entry.name].signoffs.append(entry)
            case Drawn():
                self.releases[entry.name].draws.append(entry)
            case Resolved():
                self.resolutions |= dict.fromkeys(entry.holds, entry)
            case Keyed():
                self.keyed = entry

    def _add_withdrawal(self, entry: Withdrawn) -> None:
        for number in entry.drops:
            self.drops[number].withdrawal = entry
        self.withdrawn_refusals |= dict.fromkeys(entry.refusals, entry)

    def _add_reading(self, entry: Taken) -> None:
        if entry.rereads:
            drop = self.drops[entry.rereads]
            drop.readings.append(entry)
        else:
            drop = self.drops[entry.number] = StoredDrop([entry], entry)
            self._by_name[entry.origin.name].append(drop)
            self._by_hash[entry.origin.sha256].append(drop)
        if isinstance(entry, Logged):
            self.first_log = self.first_log or entry
            for name in entry.releases:
                self.releases[name].exports.append(entry)
        else:
            for name in entry.releases:
                self.releases[name].drops[drop.number] = drop

    def _add_attempt(self, entry: Taken | Refused) -> None:
        self._last_word[entry.origin.sha256] = entry.number
        last = self.last_attempts.get(entry.origin.name)
        if entry.rereads:
            drop = self.drops[entry.rereads]
            is_latest_save, drop.last_attempt = drop.last_attempt is last, entry
            if not is_latest_save:
                return  # it was moved, and another file has its name now
        earlier = self.refusals_under(entry.origin.name)
        self._saved_over[entry.origin.name] = [each for each in earlier if each.number in entry.uncorrected]
        for refusal in earlier:
            if isinstance(entry, Taken) and refusal.number not in entry.uncorrected:
                self._last_word[refusal.origin.sha256] = entry.number
        self.last_attempts[entry.origin.name] = entry

    def save_before(self, attempt: Attempt) -> StoredDrop | None:
        """The latest earlier save of the same file that still counts."""
        own = attempt.rereads or attempt.number or len(self.entries) + 1
        saves = reversed(self._by_name.get(attempt.origin.name, []))
        return next((save for save in saves if save.number < own and not save.withdrawal), None)

    def drops_hashed(self, sha256: str) -> list[StoredDrop]:
        """The drops with this content, oldest first."""
        return self._by_hash.get(sha256, [])

    def refusals(self) -> list[Refused]:
        """The refusals that no later save of their file has corrected, withdrawn ones included."""
        return [refusal for name in self.last_attempts for refusal in self.refusals_under(name)]

    def refusals_under(self, name: str) -> list[Refused]:
        """`refusals`, for one file's name, oldest first."""
        last = self.last_attempts.get(name)
        return [*self._saved_over.get(name, ()), *([last] if isinstance(last, Refused) else [])]

    def went_on_elsewhere(self, refusal: Refused) -> bool:
        """Whether the refused content was since taken in, corrected or refused under another name."""
        return self._last_word[refusal.origin.sha256] > refusal.number

    def readings(self, names: Collection[ReleaseName], at: int | None = None) -> list[Taken]:
        """The readings that count for a release's names, in order: now, or once entry `at` was written."""
        readings = (drop.reading_at(len(self.entries) if at is None else at) for drop in self.drops_of(names))
        return [
            each for each in readings if each and any(name in part.releases for part in each.parts for name in names)
        ]

    def log(self, names: Collection[ReleaseName], at: int | None = None) -> list[Logged]:
        """The exports of a release's usage log that count, in order: now, or once entry `at` was written."""
        exports = {each.number: each for name in names if name in self.releases for each in self.releases[name].exports}
        return [
            export
            for number, export in sorted(exports.items())
            if self.drops[export.rereads or number].reading_at(len(self.entries) if at is None else at) is export
        ]

    def draws(self, names: Collection[ReleaseName]) -> list[Drawn]:
        """The draws under a release's names, oldest first."""
        draws = [draw for name in names if name in self.releases for draw in self.releases[name].draws]
        return sorted(draws, key=lambda draw: draw.number)

    def drops_of(self, names: Collection[ReleaseName]) -> list[StoredDrop]:
        """The drops that ever had rows under a release's names, withdrawn ones too, in order."""
        numbers = {number for name in names if name in self.releases for number in self.releases[name].drops}
        return [self.drops[number] for number in sorted(numbers)]
