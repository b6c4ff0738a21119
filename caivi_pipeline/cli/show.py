"""caivi show"""

from pathlib import Path
from typing import TYPE_CHECKING

import click

from caivi_pipeline.cli.options import json_option, project_option, tool_option
from caivi_pipeline.cli.output import print_json, print_text, tell

if TYPE_CHECKING:
    from caivi_pipeline.common.drops import ReleaseName
    from caivi_pipeline.project.project import Project


@click.command("show")
@click.argument("release", required=False)
@tool_option
@click.option("--version", type=click.IntRange(min=1), metavar="N", help="An earlier version. Default: the latest.")
@json_option
@project_option
def command(release: str | None, tool: str | None, version: int | None, as_json: bool, folder: Path) -> None:
    """Show a release's scorecard, or list the latest of each.

    It says who signed the version, and whether anything has happened since that the scorecard does not reflect.
    """
    from caivi_pipeline.project.project import Project

    if release is None and version is not None:
        raise click.UsageError("--version needs a RELEASE.")
    project = Project(folder)
    if release is None:
        _show_all(project, tool, as_json)
    else:
        _show_one(project, project.find(release, tool), version, as_json)


def _show_one(project: Project, name: ReleaseName, version: int | None, as_json: bool) -> None:
    import msgspec

    from caivi_pipeline.project.project import SCORECARD_PAGE, version_path
    from caivi_pipeline.project.standing import standing_of
    from caivi_pipeline.report.status import signoff_lines
    from caivi_pipeline.report.terminal import gate_text, scorecard_text
    from caivi_pipeline.store.names import live_page

    if version is None and not (project.versions(name) or project.has_reviews(name)):  # it has only a usage log
        said = gate_text(standing_of(project, name))
        if as_json:
            tell(said)
            print_json(None)
        else:
            print_text(said)
        return
    shown = project.version(name, version).version
    standing = standing_of(project, name, shown)
    if as_json:
        stored = project.version_file(name, shown)
        is_abridged = msgspec.json.decode(stored).get("earlier_drops")
        print_json(project.scorecard(name, shown) if is_abridged else msgspec.Raw(stored))
        for gap in standing.gaps:
            tell(gap)
        return
    pages = [f"Page: {project.scorecards / live_page(name)}"]
    if version:
        pages.append(f"Record of version {version}: {project.folder / version_path(name, version, SCORECARD_PAGE)}")
    print_text("\n".join([scorecard_text(standing), "", *signoff_lines(standing), *pages]))


def _show_all(project: Project, tool: str | None, as_json: bool) -> None:
    from caivi_pipeline.project.staleness import project_gaps
    from caivi_pipeline.project.standing import standing_of
    from caivi_pipeline.report.terminal import overview_text

    if as_json:
        print_json(project.current_scorecards(tool))
    else:
        print_text(overview_text([standing_of(project, name) for name in project.releases(tool)]))
    for gap in project_gaps(project):
        tell(gap)
