"""How many outputs to draw when nobody says."""

from typing import NamedTuple

import polars as pl

from caivi_pipeline.common.drops import ReleaseName
from caivi_pipeline.common.errors import RefusedError
from caivi_pipeline.common.plurals import counted
from caivi_pipeline.common.reviews import COHORT_PREFIX
from caivi_pipeline.common.words import listed
from caivi_pipeline.gate.standing import Standing
from caivi_pipeline.plan.expected import reviews_expected
from caivi_pipeline.profile import ScoringProfile
from caivi_pipeline.project.loading import outputs_in
from caivi_pipeline.project.project import Project
from caivi_pipeline.project.staleness import current_inputs, is_stale
from caivi_pipeline.project.standing import standing_of
from caivi_pipeline.project.usage import usage_counts
from caivi_pipeline.project.work import current_tasks
from caivi_pipeline.stats.allocation import next_round


class Size(NamedTuple):
    """A number of outputs, and why. A verdict that `is_settled` needs no work at all."""

    outputs: int
    why: str
    is_settled: bool = False


def likely_size(project: Project, name: ReleaseName) -> Size:
    """What is likely to settle the gate, beyond the work that is out already."""
    (inputs,) = current_inputs(project, [name])
    if is_stale(project, inputs):
        raise RefusedError(f"The scorecard of {name.release} is out of date. Run `caivi run` first, or give a --size.")
    standing = standing_of(project, name)
    if standing.gate.verdict != "cannot tell":
        return Size(0, f"The gate's verdict is settled: {standing.gate.verdict}. To draw anyway, give a --size.", True)
    if standing.card:
        wanted = size_after(standing)
    elif inputs.log:
        cells = usage_counts(outputs_in(project, inputs.spellings, inputs.log, inputs.profile)).counts
        keys = {"setting", *(COHORT_PREFIX + cohort for cohort in inputs.profile.strata)} & set(cells.columns)
        strata = cells.group_by(sorted(keys), maintain_order=True).agg(pl.sum("outputs"))
        wanted = first_size(strata["setting"].to_list(), strata["outputs"].to_list(), inputs.profile)
    else:
        raise RefusedError(f"{name.release} has no outputs to draw from. Put the tool's log in {project.usage}.")
    tasks = current_tasks(project, inputs)
    back = {task.assignment.output_id for task in tasks if task.state == "returned"}
    out = len({task.assignment.output_id for task in tasks} - back)
    if not (out and wanted.outputs):
        return wanted
    return Size(
        max(0, wanted.outputs - out), f"{wanted.why} Earlier draws have {counted(out, 'output')} still to come."
    )


def first_size(settings: list[str], outputs: list[int], profile: ScoringProfile) -> Size:
    """For a release with no review: what a tool without errors needs, given each stratum's setting and outputs."""
    needed = reviews_expected(profile, list(zip(settings, outputs, strict=True)))
    if needed is None:
        raise RefusedError("Under this profile no audit of a practical size could pass. To draw anyway, give a --size.")
    size = next_round(0, needed)
    return Size(
        size, f"A tool with no errors would pass at about {needed:,} reviewed outputs, so this starts at {size:,}."
    )


def size_after(standing: Standing) -> Size:
    """For a release whose scorecard cannot tell."""
    card, blocking = standing.scored, [each for each in standing.objections if each.rule.effect != "caution"]
    reviewed, needed = card.clinician_checked, card.grounds.reviews_to_pass if card.grounds else None
    if any(each.rule.short_of for each in blocking):
        size = next_round(reviewed, needed)
        if needed is None:
            return Size(
                size, f"At the rates so far no audit would pass it. {size:,} more will help to show if they last."
            )
        forecast = f"At the rates so far, a pass needs about {needed:,} reviewed outputs, and there are {reviewed:,}."
        caution = f" Those rates are still uncertain, so this round is {size:,}." if reviewed + size < needed else ""
        return Size(size, forecast + caution)
    if doubts := [each.clause for each in blocking if each.rule.reviews_help]:
        size = next_round(reviewed, None)
        return Size(
            size, f"The gate cannot tell, since {listed(dict.fromkeys(doubts))}. {size:,} more may answer that."
        )
    clauses = listed(dict.fromkeys(each.clause for each in blocking))
    return Size(0, f"New outputs would not help. The gate cannot tell since {clauses}: see `caivi gate`.")
