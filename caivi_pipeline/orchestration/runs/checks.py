"""What the checks say. Those on a scorecard repeat the release's one standing, as `caivi gate` does."""

from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from typing import Any

import dagster as dg
from dagster._core.definitions.asset_checks.asset_check_evaluation import AssetCheckEvaluationTargetMaterializationData
from dagster_shared.record import replace

from caivi_pipeline.common.drops import path_in_project
from caivi_pipeline.gate.standing import Standing
from caivi_pipeline.project.survey import Survey
from caivi_pipeline.report import markdown

SCORECARD = dg.AssetKey("scorecard")
GATE = dg.AssetCheckKey(SCORECARD, "gate")
ALARM = dg.AssetCheckKey(SCORECARD, "alarm")
PANDERA = dg.AssetCheckKey(dg.AssetKey("validated_reviews"), "pandera_schema")
NO_SCORECARD = "This release was withdrawn or renamed, and has no current scorecard."
SUITE_NAME = "great_expectations"
_REPORT_NAME = "update_checks"
_UNCORRECTED = "It was since deleted or saved over with other rows, and was not corrected or withdrawn."
_LISTED = 50  # refusals; `caivi status` has them all

Evaluation = dg.AssetCheckEvaluation
Origin = dg.DagsterRun | Mapping[str, str]  # the run that reports some results, or tags that say who else does


def evaluation(
    check: dg.AssetCheckKey, partition: str | None, passed: bool, *, is_warning: bool = False, **metadata: Any
) -> Evaluation:
    """One result. Unlike an `AssetCheckResult`, it can be about one of a run's many partitions."""
    severity = dg.AssetCheckSeverity.WARN if is_warning else dg.AssetCheckSeverity.ERROR
    return Evaluation(check.asset_key, check.name, passed, metadata, severity=severity, partition=partition)


def bullets(lines: Iterable[str]) -> dg.MetadataValue[Any]:
    """Sentences as a list, in which users' text stays text."""
    return dg.MetadataValue.md(markdown.bullets(lines))


def of_standing(partition: str, standing: Standing) -> list[Evaluation]:
    """The gate and the alarm. Only a pass passes, and "cannot tell" is a warning."""
    gate = _gate(partition, standing.gate.verdict, standing.gate.reasons)
    if standing.card is None:
        return [gate, evaluation(ALARM, partition, False, is_warning=True)]
    return [gate, evaluation(ALARM, partition, not standing.card.alarm.ringing, e_value=standing.card.alarm.e_value)]


def without_a_scorecard(partition: str) -> list[Evaluation]:
    """The gate and the alarm, where there is nothing to judge."""
    return [_gate(partition, "cannot tell", [NO_SCORECARD]), evaluation(ALARM, partition, False, is_warning=True)]


def _gate(partition: str, verdict: str, reasons: Sequence[str]) -> Evaluation:
    is_warning = verdict == "cannot tell"
    return evaluation(
        GATE, partition, verdict == "pass", is_warning=is_warning, verdict=verdict, reasons=bullets(reasons)
    )


def of_survey(survey: Survey) -> Evaluation:
    """Fails while a file keeps every release from passing. A stored refusal has rows and causes, and no cell's text."""
    faults = [refusal.message for refusal in survey.refused]
    faults += [f"{each.message}\n{_UNCORRECTED}" for each in survey.refused_and_gone]
    faults += [f"{path_in_project(name)} cannot be opened: {why}." for name, why in survey.inbox.unreadable.items()]
    if survey.inbox.is_missing:
        faults.append("The inbox folder has gone.")
    lines = [line.strip() for fault in faults[-_LISTED:] for line in fault.splitlines()]
    return evaluation(PANDERA, None, not faults, refused=len(faults), faults=bullets(lines))


def on_the_latest(instance: dg.DagsterInstance, evaluations: Sequence[Evaluation]) -> list[Evaluation]:
    """Each result, tied to its asset's latest materialization. The UI shows no other as current."""
    partitions = defaultdict(set)
    for each in evaluations:
        partitions[each.asset_key].add(each.partition)
    targets = {
        (asset, record.partition_key): AssetCheckEvaluationTargetMaterializationData(
            storage_id=record.storage_id, run_id=record.run_id, timestamp=record.timestamp
        )
        for asset, keys in partitions.items()
        for record in _latest_materializations(instance, asset, set(filter(None, keys)))
    }
    return [
        replace(each, target_materialization_data=targets.get((each.asset_key, each.partition))) for each in evaluations
    ]


def _latest_materializations(
    instance: dg.DagsterInstance, asset: dg.AssetKey, partitions: set[str]
) -> Sequence[dg.EventLogRecord]:
    if not partitions:
        return instance.fetch_materializations(asset, limit=1).records
    ids = instance.get_latest_storage_id_by_partition(asset, dg.DagsterEventType.ASSET_MATERIALIZATION, partitions)
    wanted = dg.AssetRecordsFilter(asset, storage_ids=list(ids.values()))
    return instance.fetch_materializations(wanted, limit=len(ids)).records if ids else []


def report(instance: dg.DagsterInstance, evaluations: Sequence[Evaluation], origin: Origin) -> None:
    """Record the results that differ from what Dagster shows.

    Outside a run they get a record of their own, since Dagster can store only one runless result for a partition.
    """
    shown = _shown(instance, {each.asset_check_key for each in evaluations})
    changed = [
        each
        for each in evaluations
        if shown.get((each.asset_check_key, each.partition)) != (each.passed, each.metadata)
    ]
    if not changed:
        return
    if isinstance(origin, dg.DagsterRun):
        run = origin
    else:
        run = instance.add_run(dg.DagsterRun(_REPORT_NAME, status=dg.DagsterRunStatus.SUCCESS, tags=origin))
    for each in on_the_latest(instance, changed):
        event = dg.DagsterEvent(
            dg.DagsterEventType.ASSET_CHECK_EVALUATION.value, run.job_name, event_specific_data=each
        )
        instance.report_dagster_event(event, run.run_id)


def _shown(
    instance: dg.DagsterInstance, checks: set[dg.AssetCheckKey]
) -> dict[tuple[dg.AssetCheckKey, str | None], tuple[bool, Mapping[str, Any]]]:
    """The latest result of each check and partition. One that a failed or cancelled run had planned has none."""
    storage = instance.event_log_storage
    latest = [each.latest_check_event_storage_id for each in storage.get_asset_check_partition_info(list(checks))]
    wanted = dg.EventRecordsFilter(dg.DagsterEventType.ASSET_CHECK_EVALUATION, storage_ids=latest)
    records = storage.get_event_records(wanted) if latest else []
    results = (record.event_log_entry.get_dagster_event().asset_check_evaluation_data for record in records)
    return {(each.asset_check_key, each.partition): (each.passed, each.metadata) for each in results}
