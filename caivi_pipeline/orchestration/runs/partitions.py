"""The `release` partitions: one for each current release, in natural order."""

import re
from collections.abc import Collection

import dagster as dg
from dagster._core.storage.dagster_run import NOT_FINISHED_STATUSES

from caivi_pipeline.common.drops import ReleaseName
from caivi_pipeline.orchestration.runs.tags import partitions_of
from caivi_pipeline.project.project import Project
from caivi_pipeline.store.files import locked

PARTITIONS = "release"
RELEASES = dg.DynamicPartitionsDefinition(name=PARTITIONS)
# The slash parts tool from release. The UI reads the other signs as lists and ranges.
_RESERVED = re.compile(r"[%/,|\[\]\x00-\x1f]|(?<=\.)\.")


def partition_key(name: ReleaseName) -> str:
    """The tool and the release as they are typed, with the few signs that a key cannot hold written as in a URL."""
    return "/".join(_RESERVED.sub(lambda sign: f"%{ord(sign[0]):02X}", part) for part in name)


def sync_partitions(project: Project, instance: dg.DagsterInstance, *, drop: Collection[str] = ()) -> list[str]:
    """Give each current release its partition, and return them all. Others go last, or go if they are in `drop`.

    A run names its partitions by the first and the last, so none is moved or removed while one is under way.
    """
    with locked(project.folder, "partitions"):
        project.refresh()
        keys = list(instance.get_dynamic_partitions(PARTITIONS))
        current = list(map(partition_key, project.current_releases()))
        wanted = list(dict.fromkeys([*current, *(key for key in keys if key not in drop)]))
        misplaced = next((keys[place:] for place, key in enumerate(keys) if wanted[place : place + 1] != [key]), [])
        if misplaced and not _are_in_use(keys, instance):
            for key in misplaced:
                instance.delete_dynamic_partition(PARTITIONS, key)
        if keys != wanted:
            instance.add_dynamic_partitions(PARTITIONS, wanted)
        return list(instance.get_dynamic_partitions(PARTITIONS))


def _are_in_use(keys: list[str], instance: dg.DagsterInstance) -> bool:
    runs = instance.get_runs(dg.RunsFilter(statuses=NOT_FINISHED_STATUSES))
    return is_backfilling(instance) or any(partitions_of(run.tags, keys) for run in runs)


def is_backfilling(instance: dg.DagsterInstance) -> bool:
    """Whether a backfill, such as "Materialize all", may start more runs."""
    from dagster._core.execution.backfill import BulkActionsFilter, BulkActionStatus

    return bool(instance.get_backfills(BulkActionsFilter(statuses=[BulkActionStatus.REQUESTED]), limit=1))
