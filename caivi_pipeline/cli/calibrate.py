"""caivi calibrate"""

from pathlib import Path
from typing import TYPE_CHECKING

import click

from caivi_pipeline.cli.options import chosen_profile, config_option, json_option, project_option
from caivi_pipeline.cli.output import print_json, print_text, progress, tell
from caivi_pipeline.common.system import exists

if TYPE_CHECKING:
    from caivi_pipeline.project.project import Project

_TO_WRITE = click.Path(dir_okay=False, path_type=Path)


@click.command("calibrate")
@click.argument("files", nargs=-1, type=click.Path(path_type=Path))
@click.option("--complete", is_flag=True, help="The records follow up every error in a sample, caught or not.")
@click.option("--release", metavar="R", help="The records are a log, to match by output ID to this release's audit.")
@click.option("--tool", help="The tool of --release, and whose releases give the shrinkage priors.")
@click.option("--output", "-o", type=_TO_WRITE, help="Write the proposed profile to this .toml file.")
@click.option("--report", type=_TO_WRITE, help="Write the report to this .html file.")
@config_option
@project_option
@json_option
def command(
    files: tuple[Path, ...],
    complete: bool,
    release: str | None,
    tool: str | None,
    output: Path | None,
    report: Path | None,
    config: Path | None,
    folder: Path,
    as_json: bool,
) -> None:
    """Propose harm and interception values from safety events.

    The profile in force is never changed. FILES default to those in the project's events/ folder. A log gives no
    interception rate by itself: that needs --complete or --release.

    \b
    A file has one row for each error, or error-free output:
      class,setting,intercepted,harmed
      dose,ICU,no,yes
      none,outpatient,no,no
    An NCC MERP category in a merp column may replace the last two.
    site and date are optional, and --release needs output_id.
    """
    if complete and release is not None:
        raise click.UsageError("Give --complete for a follow-up sample or --release for a log, but not both.")
    profile = chosen_profile(config, folder)
    with progress("Calibrating"):
        from caivi_pipeline.calibrate.files import calibrate_files, check_output, proposal
        from caivi_pipeline.calibrate.page import calibration_page
        from caivi_pipeline.calibrate.words import calibration_text
        from caivi_pipeline.profile import PROFILE_FILE
        from caivi_pipeline.project.project import Project

        in_force = folder / PROFILE_FILE if exists(folder / PROFILE_FILE) else None
        project = Project(folder) if in_force or release is not None or tool is not None else None
        named = {_name_of(path, folder): path for path in files} or _project_files(project)
        for path, suffixes in ((output, [".toml"]), (report, [".html", ".htm"])):
            if path:
                check_output(path, suffixes, folder, [*named.values(), *filter(None, [config])])
        if project:
            project.releases(tool)  # refuses a tool that is not there
        audited = project.find(release, tool) if project and release is not None else None
        result = calibrate_files(named, profile, project, complete=complete, release=audited, tool=tool)
    if output:
        _write(
            output,
            proposal(result, config or in_force),
            f"To adopt it, copy it over {PROFILE_FILE} and run `caivi run`.",
        )
    if report:
        _write(report, calibration_page(result).encode(), "Open it in a browser.")
    if as_json:
        print_json(result)
    else:
        print_text(calibration_text(result))
    if not (output or report or as_json):
        tell("\n--report FILE.html draws the calibration curve, and --output FILE.toml writes the proposed profile.")


def _name_of(path: Path, folder: Path) -> str:
    """A file in the project has the name that the pipeline gives it, so that the same globs match."""
    inside = path.absolute().is_relative_to(folder.absolute())
    name = (path.absolute().relative_to(folder.absolute()) if inside else path).as_posix()
    return name.encode(errors="backslashreplace").decode()


def _project_files(project: Project | None) -> dict[str, Path]:
    from caivi_pipeline.calibrate.files import files_of
    from caivi_pipeline.project.events import ProjectEvents

    if project and (files := files_of(ProjectEvents(project))):
        return files
    raise click.UsageError("Name a file of safety events, or put some in a project's events/ folder.")


def _write(path: Path, content: bytes, advice: str) -> None:
    from caivi_pipeline.export.write import write_output

    write_output(path, content)
    tell(f"Wrote {path}. {advice}")
