"""An asset for each SQL model: ours, which a scorecard rests on, and the project's own, which none does."""

from collections.abc import Iterable, Mapping, Sequence
from concurrent.futures import Executor, ThreadPoolExecutor
from functools import cache

import dagster as dg
import polars as pl

from caivi_pipeline.common.drops import ReleaseName
from caivi_pipeline.common.errors import RefusedError
from caivi_pipeline.orchestration.defs import metadata
from caivi_pipeline.orchestration.defs.resource import Caivi, ProjectRun, discreet
from caivi_pipeline.orchestration.defs.values import (
    IO_MANAGER,
    Events,
    Table,
    add_metadata,
    recorded_last,
    release_check,
    with_checks,
)
from caivi_pipeline.orchestration.runs.checks import SUITE_NAME, Evaluation, bullets, evaluation
from caivi_pipeline.orchestration.runs.partitions import RELEASES, partition_key
from caivi_pipeline.orchestration.runs.suites import SuiteResult
from caivi_pipeline.project.model_rows import rows_of, run_own_model
from caivi_pipeline.warehouse.models import MARTS, MODELS, Model

_SUITE = "The expectations in the model's YAML, run by Great Expectations."


def _spec(model: Model) -> dg.AssetSpec:
    return dg.AssetSpec(
        model.name,
        deps=model.inputs or ["validated_reviews", "usage_log"],
        description=metadata.model_description(model),
        partitions_def=RELEASES,
        group_name=model.layer,
        kinds={"duckdb", "parquet"} if model.name in MARTS else {"duckdb"},
        skippable=True,
    ).with_io_manager_key(IO_MANAGER)


def _suite_of(model: str) -> dg.AssetCheckKey:
    return dg.AssetCheckKey(dg.AssetKey(model), SUITE_NAME)


@dg.multi_asset(
    specs=list(map(_spec, MODELS.values())),
    check_specs=[release_check(_suite_of(mart), _SUITE, blocking=True) for mart in MARTS],
    can_subset=True,
)
@discreet
def sql_models(context: dg.AssetExecutionContext, caivi: Caivi) -> Events:
    """Our models. They are one step, as a dbt project's are, since they read one another inside one DuckDB.

    If a mart fails its suite, no mart is kept and nothing goes on.
    """
    models = [model for model in MODELS.values() if dg.AssetKey(model.name) in context.selected_asset_keys]
    waiting = [model for model in models if _awaits_a_suite(model.name)]
    with ThreadPoolExecutor(1) as beside:  # it waits for suites that another process runs, while this thread goes on
        caivi.discreetly(lambda: _build(context, caivi, models, beside))
        yield from (_result(caivi, model) for model in models if model not in waiting)
    yield from caivi.discreetly(lambda: _tested(context, caivi, waiting))


@cache
def _awaits_a_suite(model: str) -> bool:
    return model in MARTS or any(map(_awaits_a_suite, MODELS[model].inputs))


def _build(context: dg.AssetExecutionContext, caivi: ProjectRun, models: Sequence[Model], beside: Executor) -> None:
    if not (caivi.releases and models):
        return
    for model in models:
        caivi.pinned.warehouse.build(model.name)
        if model.name in MARTS and (elsewhere := caivi.session.run_suite_elsewhere):
            beside.submit(caivi.suite, model.name, elsewhere)  # one that gives no result is run again here
    latest = recorded_last(context, caivi)
    for name, by_release in metadata.of_models(caivi.pinned.warehouse, models, latest=latest).items():
        add_metadata(context, by_release, asset=name)


def _tested(context: dg.AssetExecutionContext, caivi: ProjectRun, models: Sequence[Model]) -> Events:
    tested = [mart for mart in MARTS if MARTS[mart] in models or _suite_of(mart) in context.selected_asset_check_keys]
    checks = [check for mart in tested for check in _checks(mart, caivi.suite(mart))]
    if complaint := _complaint(caivi, tested):
        caivi.failure = complaint
        return _stopped([check for check in checks if not check.passed], complaint)
    return with_checks(context, [_result(caivi, model) for model in models], checks)


def _result(caivi: ProjectRun, model: Model) -> dg.MaterializeResult[Table]:
    return dg.MaterializeResult(asset_key=model.name, value=Table(caivi, model.name))


def own_sql_asset(model: Model) -> dg.AssetsDefinition:
    """One of the project's models. It loads its inputs as any user's asset does."""
    has_tests = bool(model.docs.grain or model.docs.tests)

    @dg.multi_asset(
        name=f"model_{model.name}",  # an op cannot have a job's name
        outs={
            "rows": dg.AssetOut(
                key=model.name,
                description=metadata.model_description(model),
                io_manager_key=IO_MANAGER,
                kinds={"duckdb", "parquet"},
            )
        },
        ins={f"from_{name}": dg.AssetIn(name) for name in model.inputs},
        partitions_def=RELEASES,
        group_name=model.layer,
        check_specs=[release_check(_suite_of(model.name), _SUITE)] if has_tests else [],
    )
    @discreet
    def build(context: dg.AssetExecutionContext, caivi: Caivi, **inputs: pl.DataFrame) -> Events:
        rows = run_own_model(model, {name: inputs[f"from_{name}"] for name in model.inputs}, caivi.names)
        tables = {name: rows_of(rows, name) for name in caivi.names}
        checks = []
        if has_tests and tables:
            results = caivi.session.run_suite(model.docs, list(tables.values()), list(caivi.profile.classes))
            checks = _checks(model.name, dict(zip(tables, results, strict=True)))
        result = dg.MaterializeResult(value=rows, metadata=metadata.columns(model, rows.schema))
        add_metadata(context, {name: {"dagster/row_count": len(table)} for name, table in tables.items()})
        return with_checks(context, [result], checks)

    return build


def require_reconciled(caivi: ProjectRun) -> None:
    """Raise unless every mart passes its suite, whether or not its own asset is part of this run."""
    if complaint := _complaint(caivi, MARTS):
        raise RefusedError(complaint)


def _checks(model: str, results: Mapping[ReleaseName, SuiteResult]) -> list[Evaluation]:
    return [
        evaluation(_suite_of(model), partition_key(name), not failed, expectations=count, failed=bullets(failed))
        for name, (count, failed) in results.items()
    ]


def _complaint(caivi: ProjectRun, marts: Iterable[str]) -> str:
    """What does not reconcile, if anything."""
    failed = {mart: {each for result in caivi.suite(mart).values() for each in result.failed} for mart in marts}
    return " ".join(f"{mart} does not reconcile: {'; '.join(sorted(failed[mart]))}." for mart in failed if failed[mart])


def _stopped(checks: list[Evaluation], complaint: str) -> Events:
    yield from checks
    raise dg.Failure(complaint)
