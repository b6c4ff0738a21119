"""caivi reviewers"""

from collections.abc import Sequence
from itertools import groupby
from pathlib import Path
from typing import TYPE_CHECKING

import click

from caivi_pipeline.cli.options import json_option, project_option, tool_option
from caivi_pipeline.cli.output import print_json, print_text, progress, tell

if TYPE_CHECKING:
    from caivi_pipeline.audit.reviewers import ReviewerFigures

_HEADERS = (
    "Reviewer",
    "Assigned",
    "Returned",
    "Overdue",
    "Reviews",
    "Flags",
    "Colleagues",
    "Agrees",
    "CRI without",
    "Stands out",
)
_KEY = (
    "Flags is the share of a person's reviews with a serious error, and Colleagues the same for like outputs.\n"
    "Agrees is how often a second reviewer agreed on whether there was an error."
)


@click.command("reviewers")
@click.argument("release", required=False)
@tool_option
@json_option
@project_option
def command(release: str | None, tool: str | None, as_json: bool, folder: Path) -> None:
    """List each reviewer's work, and who stands out.

    For each person: the work assigned, returned and overdue, how often they flag a serious error beside their
    colleagues, how far they agree with them, and CRI without their reviews.
    """
    from caivi_pipeline.audit.reviewers import reviewers_of
    from caivi_pipeline.project.project import Project
    from caivi_pipeline.project.staleness import project_gaps

    project = Project(folder)
    project.check_profile_fits()
    names = project.releases(tool) if release is None else [project.find(release, tool)]
    with progress("Comparing the reviewers"):
        people = [person for name in names for person in reviewers_of(project, name)]
    if as_json:
        print_json(people)
    else:
        print_text(_as_text(people))
    for gap in project_gaps(project):
        tell(gap)


def _as_text(people: Sequence[ReviewerFigures]) -> str:
    from tabulate import tabulate

    from caivi_pipeline.common.words import short

    blocks = []
    for (tool, release), group in groupby(people, key=lambda person: (person.tool, person.release)):
        own = list(group)
        cri = next((f", CRI {person.cri:.1f}" for person in own if person.cri is not None), "")
        rows = [[short(person.reviewer, 30), *_cells(person)] for person in own]
        table = tabulate(rows, _HEADERS, disable_numparse=True, colalign=["left", *["right"] * 8, "left"])
        blocks.append(f"{short(tool)} {short(release)}{cri}\n{table}")
    return "\n\n".join([*blocks, _KEY]) if blocks else "Nobody has been given work or has reviewed anything."


def _cells(person: ReviewerFigures) -> list[str]:
    counts = (person.assigned, person.returned, person.overdue, person.reviews)
    rates = (person.flag_rate, person.colleagues_flag_rate)
    return [
        *(f"{count:,}" for count in counts),
        *("" if rate is None else f"{rate:.1%}" for rate in rates),
        "" if person.agreement is None else f"{person.agreement:.0%} of {person.shared:,}",
        "" if person.cri_without is None else f"{person.cri_without:.1f}",
        person.stands_out or "",
    ]
