"""The assets that people read: each release's scorecard, and the portfolio."""

from collections.abc import Mapping
from typing import Any

import dagster as dg

from caivi_pipeline.common.drops import ReleaseName
from caivi_pipeline.common.hashing import fingerprint
from caivi_pipeline.compare.stored import keep_outputs
from caivi_pipeline.orchestration.defs import metadata
from caivi_pipeline.orchestration.defs.models import require_reconciled
from caivi_pipeline.orchestration.defs.resource import Caivi, ProjectRun, discreet
from caivi_pipeline.orchestration.defs.values import (
    IO_MANAGER,
    Events,
    add_metadata,
    pinned_inputs,
    release_check,
    with_checks,
)
from caivi_pipeline.orchestration.runs import checks
from caivi_pipeline.orchestration.runs.mirror import mirror
from caivi_pipeline.orchestration.runs.partitions import RELEASES, partition_key
from caivi_pipeline.portfolio.refresh import refresh_portfolio
from caivi_pipeline.project.alerts import send_alerts
from caivi_pipeline.project.kept import kept_tables
from caivi_pipeline.project.models import own_models
from caivi_pipeline.project.publish import publish
from caivi_pipeline.project.staleness import Inputs, current_inputs
from caivi_pipeline.project.standing import standing_of
from caivi_pipeline.scorecard.parts import PARTS
from caivi_pipeline.scorecard.scoring import Scoring
from caivi_pipeline.warehouse.models import MARTS

_READ_BY_A_PART = {mart for part in PARTS.values() for mart in part.marts}


@dg.asset(
    ins=pinned_inputs(list(PARTS)),
    deps=[mart for mart in MARTS if mart not in _READ_BY_A_PART],
    partitions_def=RELEASES,
    io_manager_key=IO_MANAGER,
    group_name="reports",
    kinds={"json", "html"},
    check_specs=[
        release_check(checks.GATE, "The release passes, as `caivi gate` judges it."),
        release_check(checks.ALARM, "There is no strong evidence that CRI is over its limit."),
    ],
)
@discreet
def scorecard(context: dg.AssetExecutionContext, caivi: Caivi, **parts: Mapping[ReleaseName, Any]) -> Events:
    """The release's scorecard, as an immutable version. There is a new version only when its id changes."""
    require_reconciled(caivi)
    for inputs in caivi.releases:
        _publish(caivi, inputs, {part: values[inputs.name] for part, values in parts.items()})
    caivi.project.rescan(quiet_seconds=caivi.quiet_seconds)
    standings = {name: standing_of(caivi.project, name) for name in caivi.names}
    verdicts = [each for name in standings for each in checks.of_standing(partition_key(name), standings[name])]
    for key in (key for key in caivi.partitions if key not in caivi.current):
        context.add_asset_metadata({"summary": checks.NO_SCORECARD}, partition_key=key)
        verdicts += checks.without_a_scorecard(key)
    cards = {name: standing.card for name, standing in standings.items() if standing.card}
    version = dg.DataVersion(fingerprint([card.id for card in cards.values()]))
    add_metadata(context, {name: metadata.scorecard(caivi.project, standing) for name, standing in standings.items()})
    return with_checks(context, [dg.MaterializeResult(value=cards, data_version=version)], verdicts)


def _publish(caivi: ProjectRun, inputs: Inputs, parts: dict[str, Any]) -> None:
    """A release whose inputs have changed meanwhile stays stale, and its gate says so."""
    project, warehouse = caivi.project, caivi.pinned.warehouse
    scoring, roster = Scoring(warehouse, inputs.name, parts), caivi.pinned.roster(inputs.name)
    version = publish(project, inputs, scoring.scorecard, raised=scoring.holds, roster=roster)
    if version and version.id == scoring.id:
        keep_outputs(project, warehouse, scoring.scorecard)


@dg.asset(deps=[scorecard], group_name="reports", kinds={"html"}, io_manager_key=IO_MANAGER)
@discreet
def portfolio(context: dg.AssetExecutionContext, caivi: Caivi) -> dg.MaterializeResult[None]:
    """The page that lists every release. The alerts, the releases' pages, the checks and warehouse/ follow with it."""
    project = caivi.project
    project.refresh()
    if trouble := send_alerts(project):
        context.log.warning(trouble)
        caivi.session.notes.append(trouble)
    standings = refresh_portfolio(project)
    mirror(project, context.instance, context.run, standings)
    current = current_inputs(project, project.current_releases())
    for table in kept_tables(project, own_models(project.folder)).values():
        if table.has_leftovers(current):
            table.keep_only(current)
    return dg.MaterializeResult(metadata=metadata.links(project, project.portfolio) | {"releases": len(current)})
