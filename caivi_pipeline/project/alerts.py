"""Which alerts are owed. The ledger records each, so that a crash or a dead service loses none."""

import datetime as dt
import time
from collections import Counter
from collections.abc import Collection, Sequence
from contextlib import suppress

import msgspec

from caivi_pipeline.common.clock import today
from caivi_pipeline.common.holds import Hold
from caivi_pipeline.gate.standing import Standing
from caivi_pipeline.project.alert_text import message
from caivi_pipeline.project.channels import channels, deliver
from caivi_pipeline.project.holds import on_its_name, open_and_resolved
from caivi_pipeline.project.owed import owed_of
from caivi_pipeline.project.project import Project
from caivi_pipeline.scorecard.types import Scorecard
from caivi_pipeline.store.entries import Alerted, Noticed, Overdue
from caivi_pipeline.store.files import locked, replace_file

_PAUSES_FILE = "alert-pauses.json"  # until when each channel asked to be left alone


def news(project: Project, card: Scorecard, holds: Sequence[Hold], before: Scorecard | None) -> tuple[str, ...]:
    """What a version that is about to be published has to report, which the one before it had not."""
    last = project.last_scored(card.name)
    held_before = last.holds if last else ()

    def standing(version: Scorecard | None, its_holds: Sequence[Hold]) -> Standing:
        still_open, resolved = open_and_resolved(project, its_holds)
        signoffs = project.signoffs(card.name)
        return Standing(card.name, version, open_holds=still_open, resolved_holds=resolved, signoffs=signoffs)

    was, now = standing(before, held_before), standing(card, holds)
    known = {hold.id for hold in held_before}
    new_kinds = {hold.kind for hold in now.open_holds or () if hold.id not in known}
    events = {
        "sentinel_finding": "sentinel" in new_kinds,
        "hold": bool(new_kinds - {"sentinel"}),
        "alarm": card.alarm.ringing and not (before and before.alarm.ringing),
        "gate_failed": now.gate.verdict == "fail" and was.gate.verdict != "fail",
    }
    return tuple(event for event, happened in events.items() if happened)


def alerts_due(project: Project) -> bool:
    """Whether `send_alerts` has anything to do now."""
    if not project.profile.sends_alerts:
        return False
    named, paused = channels(project.profile), _paused(project)
    owed = [_owed_to(project, number, named) for number in project.history.unsent_alerts]
    return any(not names or names - paused.keys() for names in owed) or bool(_news_without_a_version(project))


def send_alerts(project: Project) -> str | None:
    """Record the news that no version brings, and send what is owed. Returns what went wrong, if some has to wait."""
    if not alerts_due(project):
        return None
    named, troubles = channels(project.profile), dict[str, str]()
    with locked(project.folder, "webhook"):
        with project.ledger.writing():
            for new in _news_without_a_version(project):
                project.ledger.append(new)
        paused = _paused(project)
        for number, entry in list(project.history.unsent_alerts.items()):
            owed = _owed_to(project, number, named)
            for name in sorted(owed - paused.keys()):
                if trouble := deliver(named[name], message(entry)):
                    troubles[name] = trouble.cause
                    paused[name] = time.time() + trouble.retry_after
                    replace_file(project.state / _PAUSES_FILE, msgspec.json.encode(paused))
            waiting = owed & paused.keys()
            if waiting != owed or not owed:
                with project.ledger.writing():
                    project.ledger.append(Alerted(about=number, waiting=tuple(sorted(waiting))))
    causes = [f"An alert to {name} was not sent: {cause}." for name, cause in troubles.items()]
    return " ".join([*causes, "Alerts are kept, and will be sent again."]) if causes else None


def _owed_to(project: Project, number: int, named: Collection[str]) -> set[str]:
    """The channels of today's profile that have not accepted the alert about an entry."""
    return set(named).intersection(project.history.partly_sent.get(number, named))


def _paused(project: Project) -> dict[str, float]:
    with suppress(FileNotFoundError, msgspec.DecodeError):
        pauses = msgspec.json.decode((project.state / _PAUSES_FILE).read_bytes(), type=dict[str, float])
        return {name: until for name, until in pauses.items() if until > time.time()}
    return {}


def _news_without_a_version(project: Project) -> list[Overdue | Noticed]:
    return [*_newly_overdue(project), *_newly_held(project)]


def _newly_held(project: Project) -> list[Noticed]:
    """An entry for each release with a new, open hold on its name. A usage log or the profile alone can raise one."""
    held = []
    for name in project.releases_in_use():
        still_open, _ = open_and_resolved(project, on_its_name(project, name))
        if new := tuple(hold.id for hold in still_open if (name, hold.id) not in project.history.noticed):
            held.append(Noticed(tool=name.tool, release=name.release, holds=new))
    return held


def _newly_overdue(project: Project) -> list[Overdue]:
    """An entry for each release and due date whose work is late, unless the ledger has one."""
    late = []
    for name in project.releases():
        outputs = Counter[dt.date]()
        for work in Standing(name, None, today(), owed=owed_of(project, name)).overdue:
            outputs[work.due] += work.outputs
        late += [
            Overdue(tool=name.tool, release=name.release, due=due, outputs=count)
            for due, count in sorted(outputs.items())
            if (name, due) not in project.history.overdue
        ]
    return late
