"""What the UI shows of each asset. Figures go in as numbers, which Dagster plots by partition."""

from collections.abc import Callable, Mapping, Sequence
from pathlib import Path
from typing import Any
from urllib.parse import quote

import dagster as dg

from caivi_pipeline.common.drops import DropName, ReleaseName, shown_name
from caivi_pipeline.common.figures import Estimate
from caivi_pipeline.gate.standing import Standing
from caivi_pipeline.orchestration.defs.values import Metadata
from caivi_pipeline.profile.vocabulary import DEFAULT_TOOL
from caivi_pipeline.project.project import Project
from caivi_pipeline.project.survey import Survey
from caivi_pipeline.report import markdown
from caivi_pipeline.report.summary import summary_markdown
from caivi_pipeline.scorecard.indices import Indices
from caivi_pipeline.scorecard.intervals import Intervals
from caivi_pipeline.scorecard.types import Agreement, Composite
from caivi_pipeline.store.entries import Taken
from caivi_pipeline.store.names import live_page
from caivi_pipeline.warehouse.database import Warehouse
from caivi_pipeline.warehouse.models import Model

_LISTED = 50  # files in one list; `caivi status` has them all
_HISTORIES = "select release_key, history_key, sum(outputs) as outputs from output_groups group by all"
_SIZES = "select '{model}' as model, release_key, count(*) as all_rows, count(*) as held from {model} group by all"
_SIZES_BY_HISTORY = """
    select '{model}' as model, histories.release_key, sum(histories.outputs)::bigint as all_rows, count(*) as held
    from {model} join histories using (history_key)
    group by all
"""


def inbox(survey: Survey) -> Metadata:
    """The files in the inbox, and those that wait to be read."""
    waiting = [file.origin for file, _ in survey.waiting]
    return {"files": len(survey.inbox.files), "waiting": len(waiting), "waiting_files": _drops(waiting)}


def intake(taken: Sequence[Taken]) -> Metadata:
    """What one run stored."""
    return {
        "rows_taken_in": sum(entry.rows for entry in taken),
        "reviews_left_in_earlier_saves": sum(entry.left_behind for entry in taken),
        "drops": _drops([entry.origin for entry in taken]),
    }


def links(project: Project, page: Path) -> Metadata:
    """A page's address under `caivi ui`, through whichever port or tunnel, and its file."""
    address = quote(f"/{page.relative_to(project.folder).as_posix()}")
    return {"page": dg.MetadataValue.url(address), "file": dg.MetadataValue.path(page)}


def model_description(model: Model) -> str:
    """A model's purpose, grain and SQL."""
    grain = ", ".join(f"`{column}`" for column in model.docs.grain)
    paragraphs = [
        model.docs.description.strip(),
        grain and f"One row for each {grain}.",
        f"```sql\n{model.sql.strip()}\n```",
    ]
    return "\n\n".join(filter(None, paragraphs))


def columns(model: Model, types: Mapping[str, object]) -> Metadata:
    """A built model's columns."""
    described = {"tool": "The tool's name.", "release": "The release's name."} | model.docs.columns
    schema = [dg.TableColumn(name, str(kind), described.get(name)) for name, kind in types.items()]
    return {"dagster/column_schema": dg.TableSchema(schema)}


def of_models(
    warehouse: Warehouse, models: Sequence[Model], *, latest: ReleaseName
) -> dict[str, dict[ReleaseName, Metadata]]:
    """Each release's rows in some built models. A row that is held once for many outputs counts once for each.

    The columns are long, and the UI reads only those that were recorded last, so `latest` alone has them.
    """
    types = {model.name: warehouse.columns(model.name) for model in models}
    grouped = {table for table in types if "history_key" in types[table]}
    selects = [(_SIZES_BY_HISTORY if model.name in grouped else _SIZES).format(model=model.name) for model in models]
    found = warehouse.query(f"with histories as ({_HISTORIES}) {' union all '.join(selects)}")
    counts = {(model, key): (rows, held) for model, key, rows, held in found.iter_rows()}

    def sizes_of(model: Model) -> dict[ReleaseName, Metadata]:
        sizes: dict[ReleaseName, Metadata] = {}
        for key, name in enumerate(warehouse.releases):
            rows, held = counts.get((model.name, key), (0, 0))
            sizes[name] = {"dagster/row_count": rows} | ({"distinct_rows": held} if model.name in grouped else {})
        named = dict.fromkeys(ReleaseName._fields, "VARCHAR") | types[model.name]
        named.pop("release_key", None)
        sizes[latest] |= columns(model, named)
        return sizes

    return {model.name: sizes_of(model) for model in models}


def part(kind: str, name: ReleaseName, value: Any) -> Metadata:
    """The headline figures of one part of a scorecard."""
    return _of_tool(name, _FIGURES[kind](value)) if kind in _FIGURES else {}


def scorecard(project: Project, standing: Standing) -> Metadata:
    """A version's page, summary, headline figures and drops."""
    if (card := standing.card) is None:
        return {"summary": " ".join(standing.gate.reasons)}
    return {
        **links(project, project.scorecards / live_page(card.name)),
        "summary": dg.MetadataValue.md(summary_markdown(standing)),
        "version": card.version,
        "outputs": card.outputs,
        "sentinel_findings": card.sentinel_outputs,
        **_of_tool(card.name, _with_ends("cri", card.cri) | _with_ends("cai", card.cai)),
        "drops": _drops(card.drops),
    }


def _of_tool(name: ReleaseName, figures: Metadata) -> Metadata:
    """Dagster draws one plot for each key, and one line should not join the releases of two tools."""
    suffix = "" if name.tool == DEFAULT_TOOL else f" ({name.tool})"
    return {key + suffix: figure for key, figure in figures.items() if figure is not None}


def _with_ends(name: str, figure: Estimate | Composite | None) -> Metadata:
    return {name: figure.value, f"{name}_low": figure.low, f"{name}_high": figure.high} if figure else {}


def _drops(drops: Sequence[DropName]) -> dg.MetadataValue[Any]:
    table = markdown.table(["Drop", "SHA-256"], [(shown_name(drop.name), drop.sha256) for drop in drops[-_LISTED:]])
    earlier = f"\n\nAnd {len(drops) - _LISTED:,} before these." if len(drops) > _LISTED else ""
    return dg.MetadataValue.md(table + earlier if drops else "None.")


def _indices(figures: Indices | None) -> Metadata:
    if figures is None:
        return {}
    return {"cai": figures.cai, "cri": figures.cri, "tier": figures.tier, "harms_per_100k": figures.harm.per_100k}


def _intervals(figures: Intervals) -> Metadata:
    return (
        _with_ends("cai", figures.cai) | _with_ends("cri", figures.cri) | _with_ends("error_rate", figures.error_rate)
    )


def _agreement(figures: Agreement) -> Metadata:
    busiest = max(figures.reviewers, key=lambda pair: pair.outputs, default=None)
    roles = {f"kappa_{pair.a}_{pair.b}": pair.any.kappa for pair in figures.roles}
    return {"kappa": busiest.any.kappa if busiest else None, "alpha": figures.alpha.any, **roles}


def _composites(figures: Mapping[str, Composite]) -> Metadata:
    return {key: value for name, figure in figures.items() for key, value in _with_ends(name, figure).items()}


_FIGURES: dict[str, Callable[[Any], Metadata]] = {
    "indices": _indices,
    "intervals": _intervals,
    "agreement": _agreement,
    "composites": _composites,
}
