"""Who reviews which output. All chance comes from SHA-256, so that any machine repeats it."""

import hashlib
from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from typing import NamedTuple


class Member(NamedTuple):
    """A clinician who takes work. `settings` is empty for all."""

    name: str
    role: str
    settings: tuple[str, ...] = ()
    share: float = 1.0

    def takes(self, setting: str | None) -> bool:
        """Whether they review outputs of a setting."""
        return not self.settings or setting in self.settings


class Job(NamedTuple):
    """An output to give out. `not_to` names those who have had it already."""

    output_id: str
    setting: str | None
    may_be_doubled: bool = True
    not_to: frozenset[str] = frozenset()


def ticket(seed: str, output_id: str) -> str:
    """An output's place in the order that a seed gives."""
    return hashlib.sha256(f"{seed}\n{output_id}".encode()).hexdigest()


def shuffled[Item](by_name: Mapping[str, Item], seed: str) -> list[Item]:
    """Some things in the order of their names' tickets."""
    return [by_name[name] for name in sorted(by_name, key=lambda name: ticket(seed, name))]


def assign(jobs: Iterable[Job], team: Sequence[Member], *, double: float, seed: str) -> dict[str, list[str]]:
    """Each output's reviewers: one, two for a `double` share, or none where nobody may take it.

    The outputs are shuffled, and each goes to whoever has had least of its setting for their share. So work is given at
    random, yet loads come out even, and colleagues can be compared on like outputs.
    """
    order = shuffled({job.output_id: job for job in jobs}, seed)
    fresh = [job for job in order if job.may_be_doubled]
    doubled = fresh[: round(double * len(fresh))]
    hands = _Hands(shuffled({member.name: member for member in team}, seed))
    # Pairs first, since a second reviewer's role is bound, and single reviews can then even the loads out.
    given = {job.output_id: hands.deal(job, 2) for job in doubled}
    return given | {job.output_id: hands.deal(job, 1) for job in order if job.output_id not in given}


class _Hands:
    """What each member has been dealt."""

    def __init__(self, team: Sequence[Member]) -> None:
        self._team = team
        self._in_setting: Counter[tuple[str, str | None]] = Counter()
        self._in_all: Counter[str] = Counter()

    def deal(self, job: Job, people: int) -> list[str]:
        able = [member for member in self._team if member.takes(job.setting) and member.name not in job.not_to]
        chosen: list[Member] = []
        while able and len(chosen) < people:
            other_roles = [member for member in able if all(member.role != each.role for each in chosen)]
            member = min(other_roles or able, key=lambda each: self._load(each, job.setting))
            self._in_setting[member.name, job.setting] += 1
            self._in_all[member.name] += 1
            able.remove(member)
            chosen.append(member)
        return [member.name for member in chosen]

    def _load(self, member: Member, setting: str | None) -> tuple[float, float]:
        return (self._in_setting[member.name, setting] + 0.5) / member.share, self._in_all[member.name] / member.share
