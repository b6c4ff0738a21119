"""Scoring stored versions again, many in one warehouse, since planning the SQL costs more than a small audit does."""

from collections.abc import Iterable, Iterator, Sequence
from itertools import groupby

from caivi_pipeline.common.drops import ReleaseName
from caivi_pipeline.common.errors import RefusedError
from caivi_pipeline.project.loading import AlreadyRead, Loaded, load_version
from caivi_pipeline.project.project import Project
from caivi_pipeline.scorecard.scoring import Scoring
from caivi_pipeline.scorecard.types import Scorecard
from caivi_pipeline.store.entries import Published
from caivi_pipeline.warehouse.identities import under_release

_MOST_VERSIONS = 250
_MOST_ROWS = 500_000

Outcome = tuple[Published, Scorecard | RefusedError]
_Batch = Sequence[tuple[Published, Loaded]]


def recompute(project: Project, versions: Iterable[Published]) -> Iterator[Outcome]:
    """Each version with the scorecard that its own inputs give, or with what prevents that. Not in order."""

    def profile_of(entry: Published) -> str:
        return entry.profile_fingerprint

    in_order = sorted(versions, key=lambda entry: (profile_of(entry), entry.name))
    for _, alike in groupby(in_order, key=profile_of):
        batch: list[tuple[Published, Loaded]] = []
        read: AlreadyRead = {}  # a release's versions share most of their drops
        rows = 0
        for entry in alike:
            try:
                loaded = load_version(project, entry.name, entry.version, cached=False, read=read)
            except RefusedError as error:
                yield entry, error
                continue
            batch.append((entry, loaded))
            rows += sum(drop.reviews.height for drop in loaded.drops)
            if rows >= _MOST_ROWS or len(batch) == _MOST_VERSIONS:
                yield from _by_profile(batch)
                batch, read, rows = [], {}, 0
        yield from _by_profile(batch)


def _by_profile(batch: _Batch) -> Iterator[Outcome]:
    """Profiles with one fingerprint may still differ in a tool's use, or in a class's aliases."""
    groups: dict[str, list[tuple[Published, Loaded]]] = {}
    for entry, loaded in batch:
        groups.setdefault(loaded.profile.model_dump_json(), []).append((entry, loaded))
    for group in groups.values():
        yield from _outcomes(group)


def _outcomes(batch: _Batch) -> list[Outcome]:
    try:
        return _scored(batch)
    except RefusedError as error:
        if len(batch) == 1:
            return [(batch[0][0], error)]
        return [outcome for one in batch for outcome in _outcomes([one])]


def _scored(batch: _Batch) -> list[Outcome]:
    """In the warehouse, each version is a release that is named by its entry's number."""
    keys = {entry.number: ReleaseName(entry.tool, str(entry.number)) for entry, _ in batch}
    drops = [drop for entry, loaded in batch for drop in under_release(loaded.drops, keys[entry.number].release)]
    usage = {keys[entry.number]: counts for entry, loaded in batch for counts in loaded.usage.values()}
    with Loaded(drops, usage, batch[0][1].profile).warehouse() as warehouse:
        return [(entry, Scoring(warehouse, keys[entry.number], known_as=entry.name).scorecard) for entry, _ in batch]
