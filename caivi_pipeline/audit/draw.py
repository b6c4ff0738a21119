"""Making a draw, and writing its packets."""

import datetime as dt
import secrets
from collections import defaultdict
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from pathlib import Path

from msgspec.structs import replace

from caivi_pipeline.audit import label_studio, outbox, packets
from caivi_pipeline.audit.selection import select
from caivi_pipeline.audit.size import likely_size
from caivi_pipeline.audit.team import person_who_owes, terms_of
from caivi_pipeline.audit.texts import texts_of
from caivi_pipeline.common.drops import ReleaseName, shown_name
from caivi_pipeline.common.errors import RefusedError
from caivi_pipeline.common.plurals import counted
from caivi_pipeline.common.system import exists
from caivi_pipeline.profile import Profile
from caivi_pipeline.project.project import Project
from caivi_pipeline.project.staleness import current_inputs
from caivi_pipeline.project.work import current_tasks, tally, tasks
from caivi_pipeline.scorecard.types import METHOD_VERSION
from caivi_pipeline.store import files
from caivi_pipeline.store.draws import Assignment, Terms, draw_files, read_terms
from caivi_pipeline.store.entries import Drawn, PacketFormat
from caivi_pipeline.store.names import readable_name

DAYS_ALLOWED = 14
_WRITERS: dict[PacketFormat, tuple[str, Callable[[packets.Packet, Profile], bytes]]] = {
    "xlsx": (".xlsx", packets.as_workbook),
    "csv": (".csv", packets.as_plain_file),
    "label-studio": (".json", label_studio.as_tasks),
}


@dataclass(frozen=True)
class Request:
    """What was asked for. With no `size`, the draw takes what is likely to settle the gate, or only reassigns."""

    size: int | None = None
    double: float = 0.2
    due: dt.date | None = None
    show: Sequence[str] | None = None  # by default as in the last draw
    packet_format: PacketFormat | None = None  # likewise for work that is reassigned, and otherwise xlsx
    seed: str | None = None
    reassign: str | None = None


@dataclass(frozen=True)
class Outcome:
    """`entry` is None if nothing was drawn. `notes` say why, and what else the person should know."""

    entry: Drawn | None
    assignments: Sequence[Assignment]
    packets: dict[str, Path]
    notes: list[str]


def draw(project: Project, name: ReleaseName, request: Request) -> Outcome:
    """Draw outputs, record who has them, and write the packets. Raises `RefusedError`, and then draws nothing."""
    # One at a time, so that no output is given twice.
    with files.locked(project.folder, "draw"):
        _catch_up(project)
        terms, notes = terms_of(project.profile, name), []
        size = request.size
        if size is None and not request.reassign:
            size, why, is_settled = likely_size(project, name)
            notes.append(why)
            if is_settled:
                return Outcome(None, [], {}, notes)
        order = _order(project, name, request, size or 0)
        chosen = select(project, order, terms)
        notes += _shortfalls(order, chosen.assignments, chosen.stranded)
        if not chosen.assignments:
            return Outcome(None, [], {}, notes)
        contents, file_names = _written(project, order, terms, chosen.assignments, notes)
        work = tally(tasks([*chosen.earlier, (order, chosen.assignments)], chosen.drops, terms.roster))
        try:
            outbox.stage(project, order, contents)
            entry = _record(project, replace(order, strata=chosen.strata, work=work), chosen.assignments, terms)
        finally:
            project.ledger.recover()
            outbox.settle(project)
    folder = outbox.draw_folder(project, entry)
    return Outcome(entry, chosen.assignments, {who: folder / file for who, file in file_names.items()}, notes)


def rewrite(project: Project, name: ReleaseName, number: int, request: Request) -> Outcome:
    """Write a draw's lost packets again, with the work that is still owed. One that is there may hold reviews."""
    with files.locked(project.folder, "draw"):
        _catch_up(project)
        # Names that [aliases] has joined may each have had a draw of this number.
        numbered = [each for each in project.draws(name) if each.draw == number]
        if not numbered:
            raise RefusedError(
                f"{name.release} has no draw {number}. It has had {counted(len(project.draws(name)), 'draw')}."
            )
        (inputs,) = current_inputs(project, [name])
        owed = [task for task in current_tasks(project, inputs) if task.state == "owed"]
        for entry in numbered:
            outcome = _rewritten(project, entry, [task.assignment for task in owed if task.draw == entry], request)
            if outcome.packets:
                break
    if outcome.packets and entry != numbered[-1]:
        outcome.notes.append(f"Another name of this release has a draw {number} too. Run this again for its packets.")
    return outcome


def _rewritten(project: Project, entry: Drawn, owed: Sequence[Assignment], request: Request) -> Outcome:
    asked = replace(entry, packet_format=request.packet_format or entry.packet_format, show=_shown(request, entry.show))
    notes: list[str] = []
    contents, file_names = _written(project, asked, read_terms(project.folder, entry), owed, notes)
    folder = outbox.draw_folder(project, entry)
    lost = [file for file in contents if not exists(folder / file)]
    for file in lost:
        files.create_file(folder / file, contents[file], files.EDITABLE)
    paths = {who: folder / file for who, file in file_names.items() if file in lost}
    if not paths:
        notes.append(f"Nothing was written: each packet of draw {entry.draw} is in {folder}, or has come back.")
    return Outcome(entry, [each for each in owed if each.reviewer in paths], paths, notes)


def _catch_up(project: Project) -> None:
    """An unread file may hold reviews, or more of the population."""
    project.ledger.recover()
    outbox.settle(project)
    survey = project.rescan()
    project.check_profile_fits()
    if survey.waiting:
        name = shown_name(survey.waiting[0].file.origin.name)
        raise RefusedError(f"{name} has not been read yet, and may change what to draw. Run `caivi run` first.")
    for refusal in (*survey.refused, *survey.refused_and_gone):
        if refusal.origin.is_log:
            raise RefusedError(
                f"{shown_name(refusal.origin.name)} was refused, so a draw would leave its outputs out. "
                "Correct it or withdraw it first: `caivi status` says what is wrong."
            )


def _order(project: Project, name: ReleaseName, request: Request, size: int) -> Drawn:
    earlier, now = project.draws(name), dt.datetime.now(dt.UTC)
    seed = earlier[0].seed if earlier else request.seed or secrets.token_hex(10)
    if request.seed not in (None, seed):
        raise RefusedError(f"The first draw of {name.release} fixed its seed, which is {seed}. Leave --seed out.")
    usual_format = earlier[-1].packet_format if earlier and request.reassign else "xlsx"
    return Drawn(
        at=now,
        tool=name.tool,
        release=name.release,
        joined=tuple(project.spellings(name)[1:]),
        draw=max((each.draw for each in earlier), default=0) + 1,
        basis=project.ledger.head.number,
        method=METHOD_VERSION,
        seed=seed,
        size=size,
        double=request.double,
        reassigned=person_who_owes(project, name, request.reassign) if request.reassign else None,
        due=request.due or now.date() + dt.timedelta(days=DAYS_ALLOWED),
        packet_format=request.packet_format or usual_format,
        show=_shown(request, earlier[-1].show if earlier else ()),
    )


def _shown(request: Request, before: tuple[str, ...]) -> tuple[str, ...]:
    return before if request.show is None else tuple(dict.fromkeys(filter(None, request.show)))


def _shortfalls(order: Drawn, assignments: Sequence[Assignment], stranded: int) -> Iterable[str]:
    by_ticket = [each.output_id for each in assignments if each.reason == "ticket"]
    if len(set(by_ticket)) < order.size:
        yield f"Only {counted(len(set(by_ticket)), 'output')} had been neither assigned nor reviewed."
    fresh = [each.output_id for each in assignments if each.reason in ("ticket", "sentinel")]
    if lacking := round(order.double * len(set(fresh))) - (len(fresh) - len(set(fresh))):
        yield f"Nobody could take {counted(lacking, 'second review')}, since one person alone reviews that setting."
    if stranded:
        yield f"Nobody is left to take {counted(stranded, 'skipped output')}. Add a clinician to the roster."


def _written(
    project: Project, order: Drawn, terms: Terms, assignments: Sequence[Assignment], notes: list[str]
) -> tuple[dict[str, bytes], dict[str, str]]:
    """The content of each file by its name, and the name of each reviewer's."""
    profile, name = project.profile, project.aliases.meant(order.name)
    texts = texts_of(project, name, {each.output_id for each in assignments}, order.show)
    if texts.missing:
        notes.append(f"No file in {project.usage} has the text of {counted(texts.missing, 'output')} any more.")
    longest = max((len(text) for cells in texts.cells.values() for text in cells.values()), default=0)
    if order.packet_format == "csv" and longest > packets.LONGEST_CELL:
        notes.append(
            f"A text has {longest:,} characters, more than Excel keeps of a CSV cell. For reviewers who use Excel, "
            f"write workbooks with --rewrite {order.draw} --format xlsx."
        )
    own: dict[str | None, list[Assignment]] = defaultdict(list)
    for each in assignments:
        own[each.reviewer].append(each)
    known = [cohort for export in project.log(name)[-1:] for cohort in export.cohorts]
    (suffix, write), contents, file_names = _WRITERS[order.packet_format], {}, {}
    for reviewer, role, *_ in terms.team:
        if own[reviewer]:
            packet = packets.Packet(name, reviewer, role, order.at.date(), order.due, own[reviewer], texts.cells, known)
            file_names[reviewer] = readable_name(reviewer) + suffix
            contents[file_names[reviewer]] = write(packet, profile)
    if order.packet_format == "label-studio":
        contents[label_studio.CONFIGURATION_FILE] = label_studio.configuration(profile, list(texts.cells))
    return contents, file_names


def _record(project: Project, entry: Drawn, assignments: Sequence[Assignment], terms: Terms) -> Drawn:
    with project.ledger.writing():
        if any(each.number > entry.basis for each in project.draws(entry.name)):
            raise RefusedError("Another draw was made meanwhile, so this one was not. Draw again if need be.")
        return project.ledger.append(entry, draw_files(len(project.entries) + 1, assignments, terms))
