"""Proving that the stored scorecards are the ones that the stored reviews give."""

import math
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import Any

import msgspec
import numpy as np

from caivi_pipeline.common.errors import RefusedError
from caivi_pipeline.project.project import Project, version_path
from caivi_pipeline.project.recompute import recompute
from caivi_pipeline.scorecard.types import METHOD_VERSION, Scorecard
from caivi_pipeline.store.entries import Published
from caivi_pipeline.store.files import StoreError
from caivi_pipeline.store.integrity import check_hashes

# Not figures: the pipeline adds them, or an upgrade may word them differently. The file's hash covers them.
_NOT_RECOMPUTED = {"format", "version", "created_at", "withdrawn", "change", "warnings", "method", "profile"}
_TOLERANCE = 1e-4  # intervals are drawn in single precision, whose sums differ a little between processors
_FULL_SCALE = {"cai": 100, "composites": 100, "agreement": 1}  # differences, whose error does not shrink with them


@dataclass
class Verification:
    """What was checked. The project is intact if `faults` is empty."""

    entries: int
    files: int
    head: str
    faults: list[str]
    recomputed: int = 0
    draws: int = 0  # repeated
    hash_only: int = 0  # versions made by another method, or by a NumPy that draws other numbers


def verify(project: Project, progress: Callable[[str], None] = lambda _: None) -> Verification:
    """Check every hash, then recompute each version from its own drops, usage log and profile."""
    result = Verification(**vars(check_hashes(project.folder)))
    try:
        versions = [entry for entry in project.entries if isinstance(entry, Published)]
    except StoreError:
        return result  # the faults name the break in the chain
    comparable = [entry for entry in versions if _is_comparable(project, entry, result)]
    for place, (entry, outcome) in enumerate(recompute(project, comparable), 1):
        progress(f"Recomputing version {place:,} of {len(comparable):,}")
        if isinstance(outcome, RefusedError):
            _add_fault(entry, outcome, result)
        else:
            _compare(project, entry, outcome, result)
    return result


def _is_comparable(project: Project, entry: Published, result: Verification) -> bool:
    """Whether a version is intact, and was made by this method."""
    try:
        method = msgspec.json.decode(project.version_file(entry.name, entry.version))["method"]
    except RefusedError as error:
        _add_fault(entry, error, result)
        return False
    if method["version"] != METHOD_VERSION:
        result.hash_only += 1
        return False
    return True


def _add_fault(entry: Published, error: RefusedError, result: Verification) -> None:
    if not isinstance(error, StoreError):
        result.faults.append(f"{version_path(entry.name, entry.version)} cannot be recomputed: {error}")
    elif error.fault not in result.faults:
        result.faults.append(error.fault)


def _compare(project: Project, entry: Published, card: Scorecard, result: Verification) -> None:
    stored = msgspec.json.decode(project.version_file(entry.name, entry.version))
    again = msgspec.json.decode(msgspec.json.encode(card.abridged()))
    figures = {key: value for key, value in stored.items() if key not in _NOT_RECOMPUTED}
    differing = next(_differences(figures, again, ""), None)
    if differing and stored["method"]["numpy"] != np.__version__:
        result.hash_only += 1
        return
    result.recomputed += 1
    if differing:
        path = version_path(entry.name, entry.version)
        result.faults.append(f"{path} is not what its reviews give: {differing.lstrip('.')} differs.")


def _differences(stored: Any, again: Any, where: str) -> Iterator[str]:
    """Where a stored figure is not the recomputed one. A key that a later release adds is no difference."""
    if stored == again:
        return
    if isinstance(stored, dict) and isinstance(again, dict) and (stored or not again):
        for key, value in stored.items():
            if key not in ("reason", "reasons"):
                yield from _differences(value, again.get(key), f"{where}.{key}")
    elif isinstance(stored, list) and isinstance(again, list) and len(stored) == len(again):
        for place, pair in enumerate(zip(stored, again, strict=True)):
            yield from _differences(*pair, f"{where}[{place}]")
    elif isinstance(stored, float) and isinstance(again, float):
        scale = max(_FULL_SCALE.get(key, 0.01) for key in where.split("."))
        if not math.isclose(stored, again, rel_tol=_TOLERANCE, abs_tol=_TOLERANCE * scale):
            yield where
    else:
        yield where
