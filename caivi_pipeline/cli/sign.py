"""caivi sign"""

from pathlib import Path
from typing import TYPE_CHECKING

import click

from caivi_pipeline.cli.options import json_option, project_option, tool_option
from caivi_pipeline.cli.output import print_json, tell

if TYPE_CHECKING:
    from caivi_pipeline.store.entries import Decision


@click.command("sign")
@click.argument("release")
@tool_option
@click.option("--version", required=True, type=click.IntRange(min=1), metavar="N", help="The version that was read.")
@click.option("--by", required=True, metavar="NAME", help="Who decided.")
@click.option(
    "--decision", required=True, type=click.Choice(["approved", "conditional", "rejected"], case_sensitive=False)
)
@click.option("--note", default="", help="Conditions or reasons. The ledger keeps them for good, so name no patient.")
@json_option
@project_option
def command(
    release: str, tool: str | None, version: int, by: str, decision: Decision, note: str, as_json: bool, folder: Path
) -> None:
    """Record a decision on one version of a scorecard.

    The decision goes in the ledger, bound to that version's hash. A later version is not signed until someone signs
    it. The name is recorded as given, beside the account that ran the command.
    """
    from caivi_pipeline.portfolio.refresh import refresh_portfolio_or_say_why
    from caivi_pipeline.project.disk import check_disk_if_shared
    from caivi_pipeline.project.project import Project
    from caivi_pipeline.project.sign import sign
    from caivi_pipeline.project.standing import standing_of
    from caivi_pipeline.report.status import decision_text

    project = Project(folder)
    check_disk_if_shared(project)
    name = project.find(release, tool)
    entry = sign(project, name, version, by=by, decision=decision, note=note)
    standing = standing_of(project, name, version)
    for line in (decision_text(entry), *standing.gaps, f"The gate's verdict on it is: {standing.gate.verdict}."):
        tell(line)
    if trouble := refresh_portfolio_or_say_why(project):
        tell(trouble)
    if as_json:
        print_json(entry)
