"""caivi run"""

import sys
from collections.abc import Iterator
from contextlib import AbstractContextManager, closing, nullcontext
from pathlib import Path
from typing import TYPE_CHECKING

import click

from caivi_pipeline.cli.options import json_option, project_option
from caivi_pipeline.cli.output import print_json, print_text, progress, tell

if TYPE_CHECKING:
    from caivi_pipeline.orchestration.runtime.command import RunReport
    from caivi_pipeline.orchestration.runtime.helper import Helper
    from caivi_pipeline.project.project import Project


@click.command("run")
@json_option
@project_option
def command(as_json: bool, folder: Path) -> None:
    """Take in the inbox, and score the releases that changed.

    The runs go through Dagster, and show in `caivi ui`. It is safe to stop at any moment, and to run twice at once.
    Exits 1 while a refused file is in the inbox, after scoring the rest. With --json, prints the new scorecards.
    With a [cluster] table in caivi.toml, the releases are scored by `caivi worker`.
    """
    with _helper() as helper:
        project, report = _run(folder, helper)

    from caivi_pipeline.common.drops import ReleaseName
    from caivi_pipeline.project.standing import standing_of
    from caivi_pipeline.report.terminal import overview_text
    from caivi_pipeline.store.entries import Published

    published = {entry.name: entry.version for entry in report.entries if isinstance(entry, Published)}
    cards = [project.scorecard(name, published[name]) for name in sorted(published, key=ReleaseName.order)]
    for message in _news(project, report):
        tell(message)
    if as_json and report.succeeded:
        print_json(cards)
    elif cards and not as_json:
        print_text(f"\n{overview_text([standing_of(project, card.name, card.version) for card in cards])}\n")
    tell(_outcome(project, len(cards)))
    for message in _troubles(report):
        tell(f"\n{message}")
    if not report.succeeded:
        sys.exit(1)


def _helper() -> AbstractContextManager[Helper | None]:
    """Great Expectations is the slowest part of a small run, so it starts to load first, unless this process has it."""
    from caivi_pipeline.orchestration.runs.suites import load_great_expectations
    from caivi_pipeline.orchestration.runtime.helper import Helper

    return nullcontext() if "great_expectations" in sys.modules else closing(Helper(load_great_expectations))


def _run(folder: Path, helper: Helper | None) -> tuple[Project, RunReport]:
    from caivi_pipeline.orchestration.runtime.command import run_project
    from caivi_pipeline.orchestration.runtime.interrupts import interruptible
    from caivi_pipeline.project.project import Project

    project = Project(folder)
    with progress("Looking at the inbox") as show, interruptible(show) as step:
        return project, run_project(project, step, helper)


def _news(project: Project, report: RunReport) -> Iterator[str]:
    from caivi_pipeline.common.drops import shown_name
    from caivi_pipeline.common.plurals import counted
    from caivi_pipeline.common.words import left_out_line
    from caivi_pipeline.report.status import drop_label
    from caivi_pipeline.store.entries import Taken

    for entry in report.entries:
        if isinstance(entry, Taken):
            did = "Read again, under a new profile or version of caivi:" if entry.rereads else "Took in"
            yield f"{did} {drop_label(entry.origin)}, {counted(entry.rows, 'row')}."
            if entry.left_behind and (earlier := project.history.save_before(entry)):
                yield (
                    f"  It no longer has {counted(entry.left_behind, 'review')} of its earlier save. Those still count "
                    f"until you withdraw that save: caivi withdraw {earlier.origin.short_hash} --reason ..."
                )
    if report.session.left_out:
        yield left_out_line(report.session.left_out)
    if copies := report.survey.copies:
        name, original = copies[-1]
        withdrawn = ", which was withdrawn" if original.withdrawal else ""
        yield (
            f"Not counted again: {counted(len(copies), 'file')} with the content of an earlier drop, "
            f"such as {shown_name(name)} (as {shown_name(original.origin.name)}{withdrawn})."
        )


def _outcome(project: Project, versions: int) -> str:
    from caivi_pipeline.common.plurals import counted

    if not project.entries:
        return f"Nothing has been taken in. Put audit files in {project.inbox}."
    return f"{counted(versions, 'new version') if versions else 'No new version'}. Open {project.portfolio}"


def _troubles(report: RunReport) -> Iterator[str]:
    from caivi_pipeline.common.drops import path_in_project, shown_name

    survey, details = report.survey, report.session.refusal_details
    yield from report.session.notes
    for refusal in survey.refused:
        yield details.get(refusal.number) or f"{refusal.message}\n`caivi check` on the file shows the cells' text."
    if survey.refused:
        # By its hash, since its path would withdraw the file's earlier, good saves too.
        yield (
            "Save a corrected file under the same name, or set it aside by the hash that `caivi status` shows: "
            "caivi withdraw HASH --reason ..."
        )
    for refusal in survey.refused_and_gone:
        name = shown_name(refusal.origin.name)
        yield (
            f"{name} was refused, then deleted or saved over with other rows. No gate passes until that save "
            f"is corrected, or withdrawn: caivi withdraw {refusal.origin.short_hash} --reason ..."
        )
    for name, why in survey.inbox.unreadable.items():
        yield f"{path_in_project(name)} cannot be opened: {why}."
    if survey.inbox.is_missing:
        yield "The inbox folder has gone. No gate passes until you put it back, or make an empty one."
    yield from report.failures
    if survey.waiting and not report.failures:
        name = shown_name(survey.waiting[0].file.origin.name)
        yield f"{name} arrived or changed during the run, and waits for the next."
