"""The entry point. Each command is the `command` of the module of its name, imported only when it is needed."""

import importlib
import sys
from typing import Any

import click

from caivi_pipeline.cli.output import refuse, use_utf8
from caivi_pipeline.common.errors import RefusedError
from caivi_pipeline.common.process import ending_quickly, tune_process
from caivi_pipeline.common.system import file_fault

COMMANDS = (
    "demo init template draw check score run ui worker status reviewers show explain compare gate holds resolve "
    "plan calibrate sign export alerts withdraw verify"
).split()


_TAKE_MANY_FILES = {"score", "check"}


class _Commands(click.Group):
    def main(self, *arguments: Any, **options: Any) -> Any:
        tune_process()
        use_utf8()
        # Windows' shells leave *.csv to click, which would also rewrite the % and * in a note.
        options["windows_expand_args"] = not _TAKE_MANY_FILES.isdisjoint(sys.argv[1:2])
        return super().main(*arguments, **options)

    def list_commands(self, ctx: click.Context) -> list[str]:
        return COMMANDS

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        if cmd_name not in COMMANDS:
            return None
        command: click.Command = importlib.import_module(f"caivi_pipeline.cli.{cmd_name}").command
        return command

    def invoke(self, ctx: click.Context) -> Any:
        try:
            return super().invoke(ctx)
        except RefusedError as error:
            refuse(error.detail)
        except BrokenPipeError:
            raise  # click ends quietly when a pager or `head` stops reading
        except OSError as error:
            refuse(file_fault(error) if error.filename else str(error))


@click.group(cls=_Commands, context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 100})
@click.version_option(package_name="caivi-pipeline")
def main() -> None:
    """Risk scorecards for clinical AI tools, from clinicians' audits of their outputs.

    Try `caivi demo`, or `caivi score audit.csv` on a file of your own.
    """


def program() -> None:
    """What the `caivi` script runs."""
    with ending_quickly():
        main()
