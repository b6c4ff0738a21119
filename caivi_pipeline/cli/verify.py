"""caivi verify"""

from pathlib import Path

import click

from caivi_pipeline.cli.options import json_option, project_option
from caivi_pipeline.cli.output import print_json, print_text, progress, refuse


@click.command("verify")
@json_option
@project_option
def command(as_json: bool, folder: Path) -> None:
    """Check every stored hash, scorecard and draw.

    Needs only store/ and scorecards/, and changes nothing. Each version is recomputed under the profile that it was
    made with, unless another method made it. Exits 1, naming the file, if anything was altered or lost.
    """
    from caivi_pipeline.audit.repeat import repeat_draws
    from caivi_pipeline.common.plurals import counted
    from caivi_pipeline.project.project import Project
    from caivi_pipeline.project.verify import verify

    with progress("Checking hashes") as step:
        project = Project(folder)
        result = verify(project, step)
        if not result.faults:
            repeat_draws(project, result, step)
    if result.faults:
        remedy = "Restore what was altered or lost from a backup, and move away what was added."
        refuse("\n  ".join([f"Found {counted(len(result.faults), 'fault')}. {remedy}", *result.faults]))
    if as_json:
        print_json(result)
        return
    entries = counted(result.entries, "ledger entry", "ledger entries")
    print_text(f"Intact: {entries} and {counted(result.files, 'file')}.")
    if result.recomputed:
        print_text(f"Recomputed {counted(result.recomputed, 'version')}, with the same figures.")
    if result.draws:
        print_text(f"Repeated {counted(result.draws, 'draw')}, with the same outputs and reviewers.")
    if result.hash_only:
        print_text(f"Checked {counted(result.hash_only, 'version')} by hash alone: another method or NumPy made them.")
    if result.head:
        print_text(f"The last entry's hash is {result.head}.")
