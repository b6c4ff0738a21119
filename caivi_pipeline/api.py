"""Scoring from Python, with no project and no Dagster."""

import importlib
import os
from collections.abc import Callable, Iterable, Mapping
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import TYPE_CHECKING, Any

from caivi_pipeline.common.errors import RefusedError, all_of
from caivi_pipeline.common.hashing import file_sha256
from caivi_pipeline.profile import Profile, load_profile
from caivi_pipeline.scorecard.types import Scorecard

if TYPE_CHECKING:
    from caivi_pipeline.common.reviews import Drop

Audit = Any  # a path, or a polars or pandas DataFrame


def score(
    audits: Audit | Iterable[Audit] | Mapping[str, Audit],
    profile: Profile | str | os.PathLike[str] | None = None,
    *,
    progress: Callable[[str], None] = lambda step: None,
    on_left_out: Callable[[list[str]], None] = lambda headers: None,
) -> list[Scorecard]:
    """One scorecard for each tool and release, in natural order.

    `audits` is a file's path or a polars or pandas DataFrame, a list of them, or a mapping from names to them. A later
    one is a later drop. A name stands for the file's: it picks the [[source]], and is the reviewer where none is given.
    `profile` is a `Profile` or the path of a caivi.toml; the default is the built-in, uncalibrated one.
    `on_left_out` is given the headers of the columns that were not used, if there are any.

    Raises `RefusedError` if the profile or any audit is refused, or if nothing was reviewed. Its `detail` quotes the
    faulty cells, and its message does not.
    """
    if not isinstance(profile, Profile):
        profile = Profile() if profile is None else load_profile(Path(profile))
    drops = _read_all(_named(audits), profile, progress)
    if left_out := list(dict.fromkeys(header for drop in drops for header in drop.left_out)):
        on_left_out(left_out)
    from caivi_pipeline.gate.standing import among, judged
    from caivi_pipeline.scorecard.scoring import score_drops
    from caivi_pipeline.warehouse.identities import renamed, roster_in_use, with_roster

    if profile.aliases.tool or profile.aliases.release:
        drops = renamed(drops, profile.aliases.meant)
    drops = with_roster(drops, roster_in_use(drops, profile.roster))
    cards = score_drops(drops, profile, progress=progress) if drops else []
    if not any(card.reviews for card in cards):
        names = ", ".join(drop.origin.name for drop in drops) or "the empty list of audits"
        raise RefusedError(f"Nothing was reviewed in {names}, so there is nothing to score.")
    return [judged(standing) for standing in among(cards, profile)]


def _named(audits: Audit | Iterable[Audit] | Mapping[str, Audit]) -> list[tuple[str, Audit]]:
    if isinstance(audits, Mapping):
        return list(audits.items())
    several: Iterable[Audit] = [audits] if _is_path(audits) or hasattr(audits, "columns") else audits
    return [(Path(each).as_posix() if _is_path(each) else f"table {n}", each) for n, each in enumerate(several, 1)]


def _is_path(audit: Audit) -> bool:
    return isinstance(audit, str | os.PathLike)


def _read_all(audits: list[tuple[str, Audit]], profile: Profile, progress: Callable[[str], None]) -> list[Drop]:
    """Read every audit before refusing any, so that one attempt names all the faults.

    Python loads a library on one core, so there is work for the other: a lone file is hashed while polars loads, and
    the audits are read while pandera and DuckDB do.
    """
    sources = [Path(audit) if _is_path(audit) else audit for _, audit in audits]
    with ThreadPoolExecutor(2) as background:
        is_lone_file = len(sources) == 1 and isinstance(sources[0], Path) and sources[0].is_file()
        hashing = background.submit(file_sha256, sources[0]) if is_lone_file else None
        from caivi_pipeline.intake import reading

        background.submit(_load_the_rest)
        named = [
            reading.Audit(name, source, hashing=hashing) for (name, _), source in zip(audits, sources, strict=True)
        ]
        outcomes = reading.read_audits(named, profile, progress=lambda name: progress(f"Reading {name}"))
    if refusals := [each for each in outcomes if isinstance(each, RefusedError)]:
        raise all_of(refusals)
    return [each for each in outcomes if not isinstance(each, RefusedError)]


def _load_the_rest() -> None:
    importlib.import_module("caivi_pipeline.intake.schema")
    importlib.import_module("caivi_pipeline.scorecard.scoring")
