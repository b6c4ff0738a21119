"""Comparing two stored releases without scoring them again.

Two caches make that so: each release's scored outputs, and each pair's difference. A newer version overwrites its
release's files, neither cache holds an output ID, and whatever is missing or damaged is rebuilt from the store.
"""

import io
from contextlib import suppress
from pathlib import Path
from typing import TYPE_CHECKING, Literal

import msgspec

from caivi_pipeline.common.drops import ReleaseName
from caivi_pipeline.common.errors import RefusedError
from caivi_pipeline.common.figures import Record
from caivi_pipeline.common.hashing import fingerprint, sha256_of
from caivi_pipeline.compare.comparison import Comparison, Difference, compare
from caivi_pipeline.gate.standing import Standing
from caivi_pipeline.profile import ScoringProfile
from caivi_pipeline.project.project import Project
from caivi_pipeline.project.standing import standing_of
from caivi_pipeline.scorecard.types import Scorecard
from caivi_pipeline.store.files import replace_file

if TYPE_CHECKING:
    from caivi_pipeline.compare.outputs import ScoredOutputs
    from caivi_pipeline.warehouse.database import Warehouse

_FORMAT = 2  # raise it whenever what is kept, or how it is worked out, changes
_FOLDER = "comparisons"
_SEAL_LENGTH = 64


class _KeptOutputs(Record, frozen=True):
    ids_sha256: str
    unseen: tuple[dict[Literal["loss", "risk"], float], dict[Literal["loss", "risk"], float], float]
    parquet: bytes


def compare_releases(project: Project, a: ReleaseName, b: ReleaseName) -> Comparison:
    """B against A, by their current scorecard versions.

    Raises `RefusedError` if either has no score, or if they were not scored alike.
    """
    for name in (a, b):
        project.version(name)  # it says why there is none
    return compare_standings(project, standing_of(project, a), standing_of(project, b))


def compare_standings(project: Project, before: Standing, after: Standing) -> Comparison:
    """`compare_releases`, for a caller that has the standings at hand. A portfolio asks for every pair in turn."""
    _check_comparable(project, before.scored, after.scored)
    return compare(before, after, _difference(project, before.scored, after.scored))


def keep_outputs(project: Project, warehouse: Warehouse, card: Scorecard) -> ScoredOutputs:
    """Cache what comparisons need of a release, while the warehouse that scored it is at hand."""
    from caivi_pipeline.compare.outputs import ScoredOutputs

    outputs, parquet = ScoredOutputs.of(warehouse, card.name), io.BytesIO()
    outputs.rows.write_parquet(parquet, compression="lz4", statistics=False)
    _keep(project, [card], msgspec.msgpack.encode(_KeptOutputs(outputs.ids_sha256, outputs.unseen, parquet.getvalue())))
    return outputs


def scored_outputs(project: Project, card: Scorecard) -> ScoredOutputs:
    """A version's scored outputs, from the cache or else from its own drops and profile."""
    import polars as pl

    from caivi_pipeline.compare.outputs import ScoredOutputs, Unseen
    from caivi_pipeline.project.loading import load_version

    if content := _recall(project, [card]):
        kept = msgspec.msgpack.decode(content, type=_KeptOutputs)
        return ScoredOutputs(kept.ids_sha256, Unseen(*kept.unseen), pl.read_parquet(kept.parquet))
    with load_version(project, card.name, card.version).warehouse() as warehouse:
        return keep_outputs(project, warehouse, card)


def _check_comparable(project: Project, *cards: Scorecard) -> None:
    a, b = (card.name for card in cards)
    if a == b:
        raise RefusedError(f"Both sides are {a.release}. Name two different releases.")
    for card in cards:
        if not card.outputs:
            raise RefusedError(f"{card.release} has no score, since no randomly sampled output has been reviewed.")
    if len({(entry.profile_fingerprint, entry.method) for entry in map(project.version, (a, b))}) > 1:
        raise RefusedError(
            f"{a.release} and {b.release} were scored under different profiles or methods, "
            "which would pass for a change in the tool. Run `caivi run` to score them alike."
        )


def _difference(project: Project, a: Scorecard, b: Scorecard) -> Difference:
    if b.name < a.name:  # one set of draws serves both orders, so that their verdicts cannot conflict
        return _difference(project, b, a).reversed()
    if content := _recall(project, [a, b]):
        return msgspec.json.decode(content, type=Difference)
    from caivi_pipeline.compare.difference import index_difference

    profile = ScoringProfile.model_validate(a.profile)
    difference = index_difference(scored_outputs(project, a), scored_outputs(project, b), profile)
    _keep(project, [a, b], msgspec.json.encode(difference))
    return difference


def _path(project: Project, cards: list[Scorecard]) -> Path:
    return project.state / _FOLDER / fingerprint([card.name for card in cards])


def _seal(cards: list[Scorecard], content: bytes) -> bytes:
    """One hash that fails on another version, another format or any damage."""
    return fingerprint([_FORMAT, [card.id for card in cards], sha256_of(content)]).encode()


def _keep(project: Project, cards: list[Scorecard], content: bytes) -> None:
    with suppress(OSError):  # someone who may only read the project can still compare
        replace_file(_path(project, cards), _seal(cards, content) + content)


def _recall(project: Project, cards: list[Scorecard]) -> bytes | None:
    with suppress(OSError):
        kept = _path(project, cards).read_bytes()
        if kept[:_SEAL_LENGTH] == _seal(cards, content := kept[_SEAL_LENGTH:]):
            return content
    return None
