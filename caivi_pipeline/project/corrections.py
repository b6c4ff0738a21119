"""Whether a new save corrects the refused file that it replaces, or is other rows under the same name.

A refused file may have held a finding, so next week's export must not pass for its correction. The ledger may not
keep its cells, so it keeps a sketch: the lowest keyed hashes of the distinct ones, which are a random sample of them.
In a file of a few rows most cells are the same every week, so its output IDs have a sketch of their own.
"""

import heapq
from pathlib import Path
from typing import NamedTuple

from caivi_pipeline.common.drops import DropName
from caivi_pipeline.intake.raw_cells import distinct_cells, first_output_ids
from caivi_pipeline.project.project import Project
from caivi_pipeline.store.entries import Refused
from caivi_pipeline.store.key import keyed_hash, secret_key

_SKETCH_CELLS = 128
_DIGITS = 12
_NEARLY_ALL = 0.9


class Likeness(NamedTuple):
    """A save's own sketches, and the earlier refusals under its name that it does not correct."""

    sketch: tuple[str, ...]
    id_sketch: tuple[str, ...]
    uncorrected: tuple[int, ...]


def likeness(project: Project, path: Path, origin: DropName, *, is_refused: bool) -> Likeness:
    """Set a save beside the refusals under its name. Any save corrects one of which no cell could be read."""
    earlier = [each for each in project.history.refusals_under(origin.name) if each.sketch and each.origin != origin]
    texts = distinct_cells(path, project.profile, name=origin.name) if earlier or is_refused else []
    if not texts:
        return Likeness((), (), tuple(each.number for each in earlier))
    key = secret_key(project.ledger)
    cells, ids = (
        {keyed_hash(key, text)[:_DIGITS] for text in some}
        for some in (texts, first_output_ids(path, project.profile, name=origin.name))
    )
    return Likeness(
        tuple(heapq.nsmallest(_SKETCH_CELLS, cells)),
        tuple(heapq.nsmallest(_SKETCH_CELLS, ids)),
        tuple(each.number for each in earlier if not _corrects(cells | ids, each)),
    )


def _corrects(hashes: set[str], refusal: Refused) -> bool:
    def share_of(sketch: tuple[str, ...]) -> float:
        return len(hashes.intersection(sketch)) / len(sketch)

    if not refusal.id_sketch:  # any of its cells could be the one that tells its rows from others
        return share_of(refusal.sketch) > _NEARLY_ALL
    return share_of(refusal.sketch) > 0.5 and share_of(refusal.id_sketch) > 0.5
