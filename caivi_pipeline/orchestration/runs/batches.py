"""Packing tasks into runs. A run costs most of a second, however little it does, so one takes many releases."""

import math
from collections.abc import Sequence
from contextlib import suppress
from typing import NamedTuple

from caivi_pipeline.common.drops import ReleaseName
from caivi_pipeline.common.hashing import fingerprint
from caivi_pipeline.orchestration.runs.partitions import partition_key
from caivi_pipeline.orchestration.runs.tags import WORK_TAG, partition_tags
from caivi_pipeline.project.due import SCORE, Task
from caivi_pipeline.project.project import Project

# A release weighs what its stored reviews do, and some more for the work that it needs however small it is.
_FULL_BYTES = 27_000_000  # about two million reviews, which bounds a run's memory
_RELEASE_BYTES = 450_000


class Batch(NamedTuple):
    """The tasks of one run. They are of one job, and their partitions follow one another."""

    tasks: Sequence[Task]

    @property
    def job(self) -> str:
        """The job's name."""
        return self.tasks[0].job

    @property
    def releases(self) -> list[ReleaseName]:
        """Empty for a job that takes none."""
        return [task.release for task in self.tasks if task.release]

    def tags(self) -> dict[str, str]:
        """What makes a run this batch's, and finds it again."""
        work = fingerprint([task.work for task in self.tasks])[:16]
        return {WORK_TAG: work} | partition_tags(list(map(partition_key, self.releases)))

    def halves(self) -> list[Batch]:
        """What to try after a failure, so that one release cannot keep the others from being scored."""
        middle = len(self.tasks) // 2
        return [Batch(self.tasks[:middle]), Batch(self.tasks[middle:])] if middle and self.job == SCORE else []


def batches(project: Project, tasks: Sequence[Task], keys: Sequence[str], *, at_least: int = 1) -> list[Batch]:
    """Runs of about equal weight for the tasks of one job. `keys` are all the partitions, in order."""
    by_key = {partition_key(task.release): task for task in tasks if task.release}
    if not by_key:
        return [Batch([task]) for task in tasks]
    weights = {key: _weight(project, task.release) for key, task in by_key.items() if task.release}
    total = sum(weights.values())
    share = total / max(at_least, math.ceil(total / _FULL_BYTES))
    packed: list[list[Task]] = [[]]
    held = 0.0
    for key in keys:
        if key not in by_key or held + weights[key] / 2 > share:
            packed.append([])
            held = 0
        if key in by_key:
            packed[-1].append(by_key[key])
            held += weights[key]
    return [Batch(each) for each in packed if each]


def _weight(project: Project, name: ReleaseName) -> float:
    weight, spellings = float(_RELEASE_BYTES), set(project.spellings(name))
    for part in (part for reading in project.readings(name) for part in reading.parts):
        if not spellings.isdisjoint(part.releases):
            with suppress(OSError):  # the run will say that it is missing
                weight += (project.folder / part.path).stat().st_size / len(part.releases)
    return weight
