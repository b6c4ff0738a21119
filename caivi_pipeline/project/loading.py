"""A release's rows as scoring takes them: under one name, and filled in from the usage log."""

from collections.abc import Collection, Iterable, Sequence
from dataclasses import replace
from itertools import pairwise
from typing import NamedTuple

import polars as pl

from caivi_pipeline.common.drops import ReleaseName
from caivi_pipeline.common.population import UsageCounts
from caivi_pipeline.common.reviews import Drop
from caivi_pipeline.profile import ScoringProfile
from caivi_pipeline.project.project import Project
from caivi_pipeline.project.staleness import Inputs
from caivi_pipeline.project.usage import listed_in, population, usage_counts, with_log, with_settings
from caivi_pipeline.store.entries import Logged, Taken
from caivi_pipeline.store.reviews import load_drop
from caivi_pipeline.store.usage import Pool
from caivi_pipeline.warehouse.database import Warehouse
from caivi_pipeline.warehouse.identities import renamed, with_roster

AlreadyRead = dict[tuple[int, frozenset[ReleaseName]], Drop]  # by a reading's entry, and the names that were wanted


class Loaded(NamedTuple):
    """What a warehouse is made from. `usage` has the releases that have a log."""

    drops: list[Drop]
    usage: dict[ReleaseName, UsageCounts]
    profile: ScoringProfile

    def warehouse(self) -> Warehouse:
        """The models of these rows. Close it when done."""
        return Warehouse(self.drops, self.profile, self.usage)


def load(project: Project, releases: Sequence[Inputs]) -> Loaded:
    """The rows of some releases, checked against the ledger, with reviewers still named as the files name them."""
    profile = releases[0].profile
    drops = reviews_in(project, [(inputs.spellings, inputs.readings) for inputs in releases])
    logs = ((each.name, outputs_in(project, each.spellings, each.log, profile)) for each in releases if each.log)
    return filled(drops, logs, profile)


def load_version(
    project: Project,
    name: ReleaseName,
    version: int | None = None,
    *,
    cached: bool = True,
    read: AlreadyRead | None = None,
) -> Loaded:
    """A release's rows as they were for a version, by default the current one, under the profile that it records."""
    entry, history = project.version(name, version), project.history
    profile = ScoringProfile.model_validate(project.scorecard(name, version).profile)
    spellings = [name, *entry.joined]
    drops = reviews_in(project, [(spellings, history.readings(spellings, entry.number))], read)
    exports = history.log(spellings, entry.number)
    logs = [(name, outputs_in(project, spellings, exports, profile, with_ids=not cached))] if exports else []
    return filled(with_roster(drops, entry.roster), logs, profile)


def reviews_in(
    project: Project, releases: Sequence[tuple[Sequence[ReleaseName], Sequence[Taken]]], read: AlreadyRead | None = None
) -> list[Drop]:
    """From each release's names and readings to the drops: each once, oldest first, under the first of the names.

    `read` keeps them for the next call.
    """
    meant = {spelling: spellings[0] for spellings, _ in releases for spelling in spellings}
    readings = {each.rereads or each.number: each for _, own in releases for each in own}
    read = {} if read is None else read
    drops, names = [], frozenset(meant)
    for _, reading in sorted(readings.items()):
        if (key := (reading.number, names)) not in read:
            read[key] = _with_earlier_readings(project, reading, meant)
        drops.append(read[key])
    return renamed(drops, meant.__getitem__) if len(meant) > len(releases) else drops


def _with_earlier_readings(project: Project, reading: Taken, names: Collection[ReleaseName]) -> Drop:
    """A drop, with the other ways in which it was read before, so that a finding cannot go unnoticed."""
    readings = project.history.drops[reading.rereads].readings if reading.rereads else []
    before = [
        load_drop(project.folder, each, names)
        for each, following in pairwise(readings)
        if each.number < reading.number and _stored(each) != _stored(following) and set(each.releases) & set(names)
    ]
    return replace(load_drop(project.folder, reading, names), read_before=tuple(before))


def _stored(reading: Taken) -> object:
    return reading.reading, [part.sha256 for part in reading.parts]


def filled(drops: list[Drop], logs: Iterable[tuple[ReleaseName, pl.DataFrame]], profile: ScoringProfile) -> Loaded:
    """Drops, with what the logs of their releases say. Only one log at a time need be in memory."""
    usage, listed = {}, []
    for name, log in logs:
        usage[name] = usage_counts(log)
        listed += [listed_in(log, name, drops)] if drops else []
    return Loaded(with_settings(with_log(drops, listed, profile) if listed else drops, profile), usage, profile)


def outputs_in(
    project: Project,
    spellings: Collection[ReleaseName],
    exports: Sequence[Logged],
    profile: ScoringProfile,
    *,
    with_ids: bool = False,
) -> pl.DataFrame:
    """One row for each output that some exports of a release's log list. IDs come from the store, past any cache."""
    standing = {export.number for export in exports}
    pools = [pool_of(project, name, until=max(standing) if with_ids else None) for name in spellings]
    return population(
        [pool.held_by(pool.rows() if with_ids else pool.keyed_rows(), standing) for pool in pools], profile
    )


def pool_of(project: Project, name: ReleaseName, until: int | None = None) -> Pool:
    """The log's rows under one name: all that were ever stored, or those up to entry `until`."""
    exports = project.history.releases[name].exports if name in project.history.releases else []
    return Pool(project.folder, name, [export for export in exports if export.number <= (until or export.number)])
