"""caivi draw"""

import datetime as dt
import math
from collections import Counter
from pathlib import Path
from typing import TYPE_CHECKING

import click

from caivi_pipeline.cli.options import json_option, project_option, tool_option
from caivi_pipeline.cli.output import print_json, print_text, progress, tell

if TYPE_CHECKING:
    from caivi_pipeline.audit.draw import Outcome
    from caivi_pipeline.store.entries import PacketFormat

_LARGEST_DRAW = 100_000
_REASONS = {"sentinel": "flagged as sentinel by the labeller", "skipped": "skipped before", "reassigned": "reassigned"}


@click.command("draw")
@click.argument("release")
@click.option(
    "--size",
    type=click.IntRange(0, _LARGEST_DRAW),
    metavar="N",
    help="How many new outputs. Default: what is likely to settle the gate.",
)
@click.option(
    "--double", type=click.FloatRange(0, 1), metavar="SHARE", help="The share that two people review. Default: 0.2."
)
@click.option("--due", type=click.DateTime(["%Y-%m-%d"]), metavar="YYYY-MM-DD", help="Default: in 14 days.")
@click.option(
    "--show",
    multiple=True,
    metavar="COLUMN",
    help="A column of the usage log to copy into the packets, such as the note. May be given more than once. "
    'Default: as in the last draw, and --show "" for none.',
)
@click.option("--format", "packet_format", type=click.Choice(["xlsx", "csv", "label-studio"]), help="Default: xlsx.")
@click.option("--seed", metavar="TEXT", help="For a release's first draw. Default: a random one.")
@click.option("--reassign", metavar="NAME", help="Give all that this reviewer owes to others.")
@click.option("--rewrite", type=click.IntRange(min=1), metavar="N", help="Write the lost packets of draw N again.")
@tool_option
@json_option
@project_option
def command(
    release: str,
    size: int | None,
    double: float | None,
    due: dt.datetime | None,
    show: tuple[str, ...],
    packet_format: PacketFormat | None,
    seed: str | None,
    reassign: str | None,
    rewrite: int | None,
    tool: str | None,
    as_json: bool,
    folder: Path,
) -> None:
    """Draw a sample, and write a packet for each reviewer.

    The outputs come from the usage log, and the reviewers from [reviewers] in caivi.toml. Packets go to outbox/. Put
    them in the inbox, under any name, once they are filled in.
    """
    if rewrite and any(each is not None for each in (size, double, due, seed, reassign)):
        raise click.UsageError("--rewrite changes no draw, so it goes only with --show and --format.")
    if double is not None and math.isnan(double):
        raise click.BadParameter("must be a number from 0 to 1", param_hint="--double")
    if seed is not None and not (seed.strip() and seed.isprintable()):
        raise click.BadParameter("must be some printable text", param_hint="--seed")
    from caivi_pipeline.audit import draw
    from caivi_pipeline.portfolio.refresh import refresh_portfolio_or_say_why
    from caivi_pipeline.project.disk import check_disk_if_shared
    from caivi_pipeline.project.project import Project

    project = Project(folder)
    check_disk_if_shared(project)
    name = project.find(release, tool)
    share = draw.Request.double if double is None else double
    request = draw.Request(size, share, due and due.date(), show or None, packet_format, seed, reassign)
    with progress("Drawing"):
        outcome = draw.rewrite(project, name, rewrite, request) if rewrite else draw.draw(project, name, request)
    for note in outcome.notes:
        tell(note)
    if outcome.entry and not rewrite and (trouble := refresh_portfolio_or_say_why(project)):
        tell(trouble)
    if as_json:
        print_json(_as_data(outcome, next((each.seed for each in project.draws(name)), None)))
    elif outcome.packets or not rewrite:
        print_text(_as_text(outcome))


def _as_data(outcome: Outcome, seed: str | None) -> dict[str, object]:
    entry = outcome.entry
    return {
        "draw": entry and entry.draw,
        "seed": seed,
        "outputs": len({each.output_id for each in outcome.assignments if each.reviewer}),
        "packets": {reviewer: str(path) for reviewer, path in outcome.packets.items()},
        "due": entry and entry.due,
        "strata": entry.strata if entry else [],
        "notes": outcome.notes,
    }


def _as_text(outcome: Outcome) -> str:
    from caivi_pipeline.common.plurals import counted
    from caivi_pipeline.common.words import day, label, listed

    if not (entry := outcome.entry):
        return "Nothing was drawn."
    outputs = {each.output_id: each for each in outcome.assignments if each.reviewer}
    loads = Counter(each.reviewer for each in outcome.assignments if each.reviewer)
    settings = Counter(label(each.setting or "no setting") for each in outputs.values())
    reasons = Counter(_REASONS[each.reason] for each in outputs.values() if each.reason in _REASONS)
    reasons["reviewed twice"] = loads.total() - len(outputs)
    lines = [f"Draw {entry.draw} of {entry.release}: {counted(len(outputs), 'output')}, due on {day(entry.due)}."]
    for title, counts in (("By setting", settings), ("Of these", +reasons)):
        lines += [f"{title}: {listed((f'{n:,} {what}' for what, n in counts.most_common()), 9)}."] if counts else []
    lines += [f"The packets show {listed(entry.show, 9)}, so guard them as patient records."] if entry.show else []
    lines += [f"  {loads[reviewer]:>6,}  {path}" for reviewer, path in outcome.packets.items()]
    return "\n".join([*lines, f"The seed is {entry.seed}. Send each reviewer their packet."])
