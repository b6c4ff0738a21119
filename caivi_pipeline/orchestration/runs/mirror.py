"""Making Dagster show the project as it stands. The ledger, the inbox and the clock all move without a run."""

import dagster as dg

from caivi_pipeline.common.errors import ProfileError
from caivi_pipeline.gate.standing import Standing
from caivi_pipeline.orchestration.runs import checks
from caivi_pipeline.orchestration.runs.partitions import PARTITIONS, partition_key, sync_partitions
from caivi_pipeline.project.due import record_checks
from caivi_pipeline.project.project import Project
from caivi_pipeline.project.standing import Standings, standings_of


def mirror(
    project: Project, instance: dg.DagsterInstance, origin: checks.Origin, known: Standings | None = None
) -> None:
    """Bring the checks and the partitions up to date. `known` are standings that were just worked out."""
    try:
        evaluations = [checks.of_survey(project.survey)]
    except ProfileError:  # its aliases are not known, so the partitions stay as they are
        evaluations, keys, gone = [], instance.get_dynamic_partitions(PARTITIONS), set()
    else:
        keys = sync_partitions(project, instance)
        gone = set(keys) - set(map(partition_key, project.current_releases()))
    for key in gone:
        _mark_as_gone(instance, key)
    standings = {partition_key(name): each for name, each in standings_of(project, known).by_name.items()}
    evaluations += [each for key in keys for each in _release_checks(key, standings.get(key))]
    checks.report(instance, evaluations, origin)
    record_checks(project)
    if gone:
        sync_partitions(project, instance, drop=gone)


def _release_checks(key: str, standing: Standing | None) -> list[checks.Evaluation]:
    return checks.of_standing(key, standing) if standing else checks.without_a_scorecard(key)


def _mark_as_gone(instance: dg.DagsterInstance, key: str) -> None:
    """Dagster would go on showing the partition's last scorecard as the asset's latest."""
    mark = dg.AssetMaterialization(checks.SCORECARD, partition=key, metadata={"summary": checks.NO_SCORECARD})
    latest = instance.fetch_materializations(dg.AssetRecordsFilter(mark.asset_key, asset_partitions=[key]), limit=1)
    shown = [record.asset_materialization for record in latest.records]
    if any(each and each.metadata != mark.metadata for each in shown):
        instance.report_runless_asset_event(mark)
