"""What an alert says, in each service's format. It names no output, file or person."""

import re
from typing import Any, NamedTuple

from caivi_pipeline.common.plurals import counted
from caivi_pipeline.common.words import day, listed, short
from caivi_pipeline.store.entries import Alerting, Noticed, Overdue, Refused

_WORDS = {
    "sentinel_finding": "there is a new sentinel finding",
    "hold": "there is a new hold",
    "alarm": "the alarm is ringing",
    "gate_failed": "the gate has failed",
}
# Each of these starts a mention, a link, an emoji or a template in some chat or mail program. None reads a wide one so.
_WIDENED = {ord(sign): ord(sign) + 0xFEE0 for sign in "!#$&*:<>@[\\]`{|}~"}
_DOT_OF_A_DOMAIN = re.compile(r"[.\u3002\uff0e\uff61](?=[^\W\d])")


class Message(NamedTuple):
    """`facts` are for a program, and have the names as they are."""

    text: str
    facts: dict[str, Any]

    def as_json(self) -> dict[str, Any]:
        """For a plain address. Slack and Mattermost show `text`."""
        return {"text": self.text} | self.facts

    def as_adaptive_card(self) -> dict[str, Any]:
        """For a Teams workflow, which requires the null `contentUrl`. A TextRun is never read as Markdown."""
        card = {
            "$schema": "http://adaptivecards.io/schemas/adaptive-card.json",
            "type": "AdaptiveCard",
            "version": "1.2",
            "body": [{"type": "RichTextBlock", "inlines": [{"type": "TextRun", "text": self.text}]}],
        }
        attachment = {"contentType": "application/vnd.microsoft.card.adaptive", "contentUrl": None, "content": card}
        return {"type": "message", "attachments": [attachment]}


TRIAL = Message("CAIVI: this is a test. Alerts will arrive here.", {"events": ["test"], "entry": 0})


def message(entry: Alerting) -> Message:
    """The message about a ledger entry, whose number lets a receiver drop a repeat."""
    if isinstance(entry, Refused):
        text = "CAIVI: a file was refused. The portfolio and `caivi status` say which, and why."
        return Message(text, {"events": ["file_refused"], "entry": entry.number})
    name = f"{inert(entry.tool)} {inert(entry.release)}"
    about = {"entry": entry.number, "tool": entry.tool, "release": entry.release}
    if isinstance(entry, Noticed):
        return Message(f"CAIVI: in {name}, {_WORDS['hold']}.", {"events": ["hold"], **about})
    if isinstance(entry, Overdue):
        late = f"{counted(entry.outputs, 'review')} due on {day(entry.due)} did not come back"
        text = f"CAIVI: in {name}, {late}. The release's page and `caivi status` say who is late."
        return Message(text, {"events": ["work_overdue"], **about, "due": str(entry.due), "outputs": entry.outputs})
    text = f"CAIVI: in {name}, version {entry.version}, {listed(_WORDS[event] for event in entry.alerts)}."
    return Message(text, {"events": list(entry.alerts), **about, "version": entry.version})


def inert(name: str) -> str:
    """A name that reads the same to a person, and that no service takes for a mention or a link."""
    return _DOT_OF_A_DOMAIN.sub("·", short(name, 120)).translate(_WIDENED)
