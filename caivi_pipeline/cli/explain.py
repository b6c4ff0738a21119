"""caivi explain"""

from pathlib import Path
from typing import TYPE_CHECKING

import click

from caivi_pipeline.cli.options import json_option, project_option, tool_option
from caivi_pipeline.cli.output import print_json, print_text, progress, tell

if TYPE_CHECKING:
    from caivi_pipeline.common.drops import ReleaseName
    from caivi_pipeline.explain.types import Explanation
    from caivi_pipeline.project.project import Project

_SHOWN = 20


@click.command("explain")
@click.argument("release", required=False)
@click.option("--hold", metavar="ID", help="The rows behind this hold, from `caivi holds`.")
@click.option("--class", "error_class", metavar="CLASS", help="Only the outputs that someone flagged for this class.")
@click.option("--output", metavar="ID", help="Only this output. With --disputed: the .xlsx file to write the queue to.")
@click.option("--disputed", is_flag=True, help="Only the outputs on which clinicians differ.")
@click.option(
    "--limit", type=click.IntRange(min=0), metavar="N", help=f"Default: {_SHOWN} outputs, or all in a file or JSON."
)
@click.option("--show", multiple=True, metavar="COLUMN", help="A column of the usage log to copy into the queue.")
@tool_option
@click.option("--version", type=click.IntRange(min=1), metavar="N", help="An earlier version. Default: the latest.")
@json_option
@project_option
def command(
    release: str | None,
    hold: str | None,
    error_class: str | None,
    output: str | None,
    disputed: bool,
    limit: int | None,
    show: tuple[str, ...],
    tool: str | None,
    version: int | None,
    as_json: bool,
    folder: Path,
) -> None:
    """Show the reviews and the arithmetic behind a score.

    In place of RELEASE, give the ID of a hold to see the rows behind it.

    It prints output IDs and reviewers' names, so keep what it prints as you keep the audit.

    \b
    To settle disputes, write the queue, have an adjudicator fill it in, and put it in the inbox:
      caivi explain 2.4 --disputed --output queue.xlsx
    """
    queue = Path(output) if disputed and output is not None else None
    if queue and (queue.suffix.lower() != ".xlsx" or version):
        raise click.UsageError("With --disputed, --output names an .xlsx file for the latest version's disputes.")
    if show and not queue:
        raise click.UsageError("--show is for the queue that --disputed and --output write.")
    from caivi_pipeline.explain.text import explanation_text
    from caivi_pipeline.explain.trace import Selection, explain
    from caivi_pipeline.project.project import Project
    from caivi_pipeline.project.staleness import evidence_gaps

    project = Project(folder)
    name, hold = _release_and_hold(project, release, hold, tool)
    card = project.scorecard(name, version)
    limit = _SHOWN if limit is None and not (queue or as_json) else limit
    with progress("Tracing the reviews"):
        explanation = explain(project, card, Selection(error_class, None if queue else output, disputed, limit, hold))
    if queue:
        _write_queue(project, explanation, queue, show)
    if as_json:
        print_json(explanation)
    elif not queue:
        print_text(explanation_text(explanation, card))
    latest = len(project.versions(card.name))
    for gap in evidence_gaps(project, card.name) if card.version == latest else [f"The latest version is {latest}."]:
        tell(gap)


def _release_and_hold(
    project: Project, release: str | None, hold: str | None, tool: str | None
) -> tuple[ReleaseName, str | None]:
    from caivi_pipeline.common.errors import RefusedError
    from caivi_pipeline.explain.holds import release_holding

    if release is not None:
        holding = None if hold else release_holding(project, release, tool)
        return (holding, release) if holding else (project.find(release, tool), hold)
    if hold is None:
        raise click.UsageError("Name a release, or a hold.")
    if holding := release_holding(project, hold, tool):
        return holding, hold
    raise RefusedError(f"There is no hold {hold}. `caivi holds` lists them.")


def _write_queue(project: Project, disputes: Explanation, file: Path, show: tuple[str, ...]) -> None:
    from caivi_pipeline.audit.texts import texts_of
    from caivi_pipeline.common.drops import ReleaseName
    from caivi_pipeline.common.plurals import counted
    from caivi_pipeline.explain.queue import write_queue

    if not disputes.outputs:
        tell("There is no such dispute, so no queue was written.")
        return
    outputs = {output.output_id for output in disputes.outputs}
    texts = texts_of(project, ReleaseName(disputes.tool, disputes.release), outputs, show)
    write_queue(disputes, project.profile, file, texts.cells)
    if texts.missing:
        tell(f"No file in {project.usage} has the text of {counted(texts.missing, 'output')}.")
    tell(
        f"Wrote {counted(len(disputes.outputs), 'dispute')} to {file}. The adjudicator gives each output's whole "
        "verdict under errors and severity, and leaves reviewed_at as it is. "
        "Then put the file in the inbox and run `caivi run`."
    )
