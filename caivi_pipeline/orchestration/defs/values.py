"""What our assets hand one another, and how a step tells Dagster about each of its releases."""

import warnings
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import dagster as dg
import polars as pl
from dagster._core.execution.context.metadata_logging import AssetMetadataHandle, OutputMetadataAccumulator
from dagster._core.execution.plan.outputs import StepOutputHandle

from caivi_pipeline.common.drops import ReleaseName
from caivi_pipeline.orchestration.defs.resource import ProjectRun
from caivi_pipeline.orchestration.runs.checks import Evaluation, on_the_latest
from caivi_pipeline.orchestration.runs.partitions import RELEASES, partition_key
from caivi_pipeline.project.model_rows import named_rows

IO_MANAGER = "caivi_io"
PINNED = "caivi/pinned"  # marks an input that must come from the run's own pinned reviews, and never from a file

Metadata = dict[str, Any]
Events = Iterator[Any]


@dataclass(frozen=True)
class Table:
    """A SQL model in a run's warehouse. It stays in DuckDB until its rows are asked for."""

    caivi: ProjectRun
    model: str

    def of(self, name: ReleaseName) -> pl.DataFrame:
        """One release's rows."""
        return self.caivi.pinned.warehouse.table(self.model, name)

    def rows(self) -> pl.DataFrame:
        """All rows, with `tool` and `release` columns."""
        return named_rows(self.caivi.pinned.warehouse, self.model)


def pinned_inputs(assets: Sequence[str]) -> dict[str, dg.AssetIn]:
    """The inputs of an asset that a scorecard rests on."""
    return {asset: dg.AssetIn(asset, metadata={PINNED: True}) for asset in assets}


def release_check(check: dg.AssetCheckKey, description: str, *, blocking: bool = False) -> dg.AssetCheckSpec:
    """A check by partition. That is in preview, but without it one release's result would stand for them all."""
    with warnings.catch_warnings(action="ignore", category=dg.PreviewWarning):
        return dg.AssetCheckSpec(
            check.name, asset=check.asset_key, description=description, blocking=blocking, partitions_def=RELEASES
        )


def add_metadata(
    context: dg.AssetExecutionContext, metadata: Mapping[ReleaseName, Metadata], *, asset: str | None = None
) -> None:
    """Give each release its own metadata, all at once. `context.add_asset_metadata` makes three queries for each."""
    step, key = context.get_step_execution_context(), dg.AssetKey(asset) if asset else context.asset_key
    known = dict(step._metadata_accumulator.per_output_metadata)
    for name, own in metadata.items():
        known[AssetMetadataHandle(asset_key=key, partition_key=partition_key(name))] = own
    step._metadata_accumulator = OutputMetadataAccumulator(per_output_metadata=known)


def recorded_last(context: dg.AssetExecutionContext, caivi: ProjectRun) -> ReleaseName:
    """The release that the UI will show as an asset's latest. Dagster records a run's partitions in a set's order."""
    step = context.get_step_execution_context()
    output = context.assets_def.get_output_name_for_asset_key(min(context.selected_asset_keys))
    keys = step.get_output_context(StepOutputHandle(step.step.key, output)).asset_partition_keys
    return next(caivi.current[key].name for key in reversed(keys) if key in caivi.current)


def with_checks(
    context: dg.AssetExecutionContext, results: Sequence[dg.MaterializeResult[Any]], checks: Sequence[Evaluation]
) -> Events:
    """A step's results, and then its checks, which are about those results."""
    yield from results
    yield from on_the_latest(context.instance, checks)
    for check in context.selected_asset_check_keys:  # what lets the steps that wait for a check go on
        yield dg.Output(None, context.assets_def.get_output_name_for_asset_check_key(check))
