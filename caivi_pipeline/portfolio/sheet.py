"""What goes on the first printed sheet of a release's live page.

No sentence is ever cut. Each part has lines that always show, and takes turns at the room that is left. The page says
how many lines did not fit, and gives them all after the sheet.
"""

import datetime as dt
import math
import unicodedata
from collections import deque
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field

from caivi_pipeline.common.drops import shown_name
from caivi_pipeline.common.words import inline, listed, short
from caivi_pipeline.gate import phrases
from caivi_pipeline.gate.standing import Standing
from caivi_pipeline.portfolio import lines
from caivi_pipeline.portfolio.lines import Line
from caivi_pipeline.portfolio.release import Release
from caivi_pipeline.report import evidence, wording
from caivi_pipeline.report.gist import gist
from caivi_pipeline.store.entries import Refused

# What a Letter sheet holds in release.css, once the figures and the spacing have had theirs. A4 holds more.
_ROWS = 46
_ROWS_WHEN_LARGER = 32
_LETTERS_IN_A_ROW = 104
_TITLE_HEIGHT = 2
_MOST_IDS = 3


@dataclass
class Part:
    """`shown` are on the sheet. `waiting` would follow them, in order, if there were room."""

    shown: list[Line] = field(default_factory=list)
    waiting: list[Line] = field(default_factory=list)


def first_sheet(release: Release, refused: Sequence[Refused], today: dt.date) -> dict[str, Part]:
    """The parts by name, in the order in which they take turns."""
    standing, card = release.standing, release.standing.card
    parts = {
        "verdict": _verdict(standing),
        "signoffs": _signoffs(release),
        "holds": _holds(standing, today),
        "change": _change(release),
        "groups": Part([], [*lines.gaps(card), lines.drivers(card)]) if card and card.cri else Part(),
        "chase": _chase(standing, refused, today),
        "evidence": _evidence(release, today),
        "limits": Part([Line("", " ".join(wording.limits(card)))] if card else []),
    }
    title = Line(f"{short(standing.name.tool)} release {short(standing.name.release)}")
    _take_turns(list(parts.values()), _ROWS - _TITLE_HEIGHT * _rows(title))
    return parts


def is_roomy(parts: Mapping[str, Part]) -> bool:
    """Whether the sheet would still hold it all in larger letters."""
    return sum(_rows(line) for part in parts.values() for line in part.shown + part.waiting) <= _ROWS_WHEN_LARGER


def _take_turns(parts: Sequence[Part], rows: int) -> None:
    """Each part shows one more line in its turn, until its next would not fit."""
    turns = deque(part for part in parts if part.waiting)
    room = rows - len(turns) - sum(_rows(line) for part in parts for line in part.shown)
    while turns:
        part = turns.popleft()
        # A part's last line also frees the row that says "more follows".
        needed = _rows(part.waiting[0]) - (1 if len(part.waiting) == 1 else 0)
        if needed <= max(room, 0):
            room -= needed
            part.shown.append(part.waiting.pop(0))
            if part.waiting:
                turns.append(part)


def _rows(line: Line) -> int:
    text = f"{line.lead} {line.text}"
    wide = sum(unicodedata.east_asian_width(letter) in "WF" for letter in text)
    return math.ceil((len(text) + wide) / _LETTERS_IN_A_ROW)


def _shortfall(standing: Standing) -> list[str]:
    """How far a pass is. It has its own place on the sheet, where no other reason can crowd it out."""
    return [each.said.reason for each in standing.objections if each.rule.short_of == "evidence"]


def _verdict(standing: Standing) -> Part:
    reasons = [Line("", reason) for reason in standing.gate.reasons if reason not in _shortfall(standing)]
    return Part([Line(gist(standing).sentence), *reasons[:1]], reasons[1:])


def _evidence(release: Release, today: dt.date) -> Part:
    standing, card = release.standing, release.standing.card
    if card is None:
        return Part([Line("", release.absence)])
    verdict, said = standing.gate.verdict, []
    is_untold = verdict != "pass" and card.gate and card.grounds and card.outputs  # a pass has its grounds as reasons
    if is_untold:
        said.append(f"The verdict is for {phrases.population(card)}. Its outputs are {phrases.period(card)}.")
    if newest := phrases.last_reviewed(card):
        said.append(f"The newest review was {lines.age(newest, today)}.")
    elif release.received:
        said.append(f"The reviews are undated, and the newest file came {lines.age(release.received, today)}.")
    shown = [Line("", " ".join(said))] if said else []
    if verdict == "cannot tell" and _shortfall(standing):
        shown += [Line("", reason) for reason in _shortfall(standing)]
    elif is_untold:
        shown.append(lines.evidence_so_far(standing))
    return Part(shown, [Line("", " ".join([*evidence.reviews(card), evidence.loose_ends(card)]))])


def _holds(standing: Standing, today: dt.date) -> Part:
    card, still_open, resolved = standing.card, standing.open_holds or (), standing.resolved_holds
    if not (card or still_open or resolved):
        return Part()
    said = [wording.sentinels(card), *wording.alerts(card)] if card else []
    counts = f"Holds: {len(still_open):,} open, {len(resolved):,} resolved."
    said.append(counts if still_open or resolved else "No holds.")
    first = Line(said[0], " ".join(said[1:]), "danger") if card and card.sentinel_findings else Line("", " ".join(said))
    found = [lines.without_advice(hold) for hold in still_open]
    return Part([first], [*lines.open_holds(found, _MOST_IDS), *lines.resolved_holds(resolved, today, _MOST_IDS)])


def _change(release: Release) -> Part:
    if not release.has_score:
        return Part()
    if isinstance(release.change, str):
        return Part([Line("", release.change)])
    said_above = tuple(release.standing.gate.reasons)
    cautions = [Line("", warning) for warning in release.change.warnings if not warning.endswith(said_above)]
    return Part([lines.change(release.change)], [*lines.class_changes(release.change), *cautions])


def _signoffs(release: Release) -> Part:
    """The latest decision always shows, and its note is a line of its own, since it may be too long for the sheet."""
    shown = [lines.since_signed(release)]
    decisions = [lines.signoff(signed, release.name) for signed in reversed(release.standing.signoffs)]
    if not decisions:
        return Part(shown)
    latest, *earlier = decisions
    note = [Line("", latest.text)] if latest.text else []
    return Part([*shown, latest._replace(text="")], [*note, *earlier])


def _chase(standing: Standing, refused: Sequence[Refused], today: dt.date) -> Part:
    """Who and what the audit is waiting for."""
    late = dict.fromkeys(short(work.reviewer, 40) for work in standing.overdue)
    files = [short(shown_name(refusal.origin.name), 40) for refusal in refused]
    owed = sum(work.outputs for work in standing.owed)
    facts = {"Reviews not yet back": f"{owed:,}" if owed else "", "Late": listed(late), "Refused": listed(files)}
    said = " ".join(f"{what}: {which}." for what, which in facts.items() if which)
    waiting = [lines.late(work, today) for work in standing.overdue]
    waiting += [Line("", inline(row)) for refusal in refused for row in refusal.message.splitlines()]
    return Part([Line("", said)] if said else [], waiting)
