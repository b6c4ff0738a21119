"""From a scored release to a numbered version."""

import datetime as dt
from collections.abc import Mapping, Sequence
from typing import Any

import msgspec

from caivi_pipeline.common.drops import Person
from caivi_pipeline.common.errors import RefusedError
from caivi_pipeline.common.holds import Raised
from caivi_pipeline.project.alerts import news
from caivi_pipeline.project.growth import outgrown_version
from caivi_pipeline.project.holds import identified
from caivi_pipeline.project.project import SCORECARD_PAGE, Project, version_path
from caivi_pipeline.project.staleness import Inputs, causes, current_inputs, is_stale
from caivi_pipeline.project.work import current_tasks, tally
from caivi_pipeline.report.page import scorecard_page
from caivi_pipeline.scorecard.types import METHOD_VERSION, Change, Scorecard
from caivi_pipeline.store.entries import Published, Unchanged


def publish(
    project: Project, inputs: Inputs, card: Scorecard, *, raised: Sequence[Raised], roster: Mapping[str, Person]
) -> Published | None:
    """Record the scorecard made from `inputs`, as a new version if its `id` is not the latest one's.

    A hold that the latest one lacks makes a version too, so that it is alerted and can be explained.
    A usage log that has only grown makes no version, unless that changes the verdict or the tier.
    `raised` are the holds that its reviews raise, and `roster` the entries that changed them.
    Returns the version that now stands for these inputs. Returns None, and writes nothing, if the drops or the
    profile changed while it was being scored: the release then stays stale.
    """
    scored: dict[str, Any] = inputs.name._asdict() | {
        "inputs": inputs.fingerprint,
        "profile_fingerprint": inputs.profile.scoring_fingerprint,
        "method": METHOD_VERSION,
        "joined": tuple(inputs.spellings[1:]),
        "roster": dict(roster),
        "holds": tuple(identified(project, inputs.name, raised)),
        "log": inputs.log_fingerprint,
    }
    outgrown = outgrown_version(project, inputs, card)
    with project.ledger.writing():
        project.refresh()
        (current,) = current_inputs(project, [inputs.name])
        if current.fingerprint != inputs.fingerprint:
            return None
        scored["work"] = tally(current_tasks(project, inputs))  # under the lock, so that no draw is missed
        versions = project.versions(inputs.name)
        stands = versions and (versions[-1].id == card.id or versions[-1] == outgrown)
        if not stands or {hold.id for hold in scored["holds"]} - {hold.id for hold in versions[-1].holds}:
            return _add_version(project, inputs, card, scored)
        if is_stale(project, inputs):
            grown = msgspec.to_builtins({"gate": card.gate, "grounds": card.grounds}) if outgrown else {}
            project.ledger.append(Unchanged(**scored, version=versions[-1].version, grown=grown))
        return versions[-1]


def _add_version(project: Project, inputs: Inputs, card: Scorecard, scored: dict[str, Any]) -> Published:
    version, why = len(project.versions(inputs.name)) + 1, causes(project, inputs)
    try:
        before = project.scorecard(inputs.name, version - 1)
        change = Change(version - 1, why, before.outputs, before.sentinel_outputs, before.cri, before.cai)
    except RefusedError:  # there is none, or it is damaged, which must not keep new findings from being published
        before, change = None, None
    card = msgspec.structs.replace(
        card,
        version=version,
        created_at=dt.datetime.now(dt.UTC).replace(microsecond=0),
        withdrawn=[drop.origin for drop in project.history.drops_of(inputs.spellings) if drop.withdrawal],
        change=change,
    )
    contents = {
        version_path(inputs.name, version): msgspec.json.format(msgspec.json.encode(card.abridged())) + b"\n",
        version_path(inputs.name, version, SCORECARD_PAGE): scorecard_page(card, in_project=True).encode(),
    }
    alerts = news(project, card, scored["holds"], before) if inputs.profile.sends_alerts else ()
    entry = Published(**scored, version=version, id=card.id, causes=tuple(why), alerts=alerts)
    return project.ledger.append(entry, contents)
