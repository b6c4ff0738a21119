"""The evidence pack: one version of a scorecard, with everything that a later reader needs to check it."""

import hashlib
import io
import zipfile
from collections.abc import Collection, Iterable
from pathlib import PurePosixPath

import msgspec
import polars as pl
import tomlkit

from caivi_pipeline.common.drops import ReleaseName
from caivi_pipeline.export.behind import warehouse_behind
from caivi_pipeline.export.model_card import model_card
from caivi_pipeline.export.public import public_entry
from caivi_pipeline.export.records import risk_records
from caivi_pipeline.export.standards import standards_markdown
from caivi_pipeline.export.table import as_parquet
from caivi_pipeline.gate.standing import Standing
from caivi_pipeline.profile import ScoringProfile
from caivi_pipeline.project.holds import on_its_name
from caivi_pipeline.project.loading import outputs_in
from caivi_pipeline.project.project import SCORECARD_JSON, SCORECARD_PAGE, Project
from caivi_pipeline.report import markdown, wording
from caivi_pipeline.report.page import scorecard_page
from caivi_pipeline.report.schema import json_file, scorecard_schema
from caivi_pipeline.scorecard.types import Scorecard
from caivi_pipeline.store.entries import (
    AboutRelease,
    AnyEntry,
    Drawn,
    Noticed,
    Overdue,
    Resolved,
    Scored,
    Taken,
    Withdrawn,
)
from caivi_pipeline.store.files import read_checked
from caivi_pipeline.store.ledger import entry_path
from caivi_pipeline.store.usage import KEY

_OUTPUTS, _USAGE, _DRAWS = "outputs.csv", "usage.parquet", "draws/"
_CONTENTS = {
    SCORECARD_PAGE: "The scorecard. Start here.",
    "model-card.md": "The result, the gate's verdict, the holds, the sign-off and the tool's description.",
    "standards.md": "What the pack holds and lacks, against six standards.",
    SCORECARD_JSON: "Every figure, unrounded.",
    "scorecard.schema.json": "The JSON Schema of the scorecard.",
    "signoffs.json": "The decisions on this version. An empty list means that it is not signed.",
    "profile.toml": "The values that this version was scored with, and the tool's description as it is now.",
    "ledger.jsonl": "The ledger's entries about this release, its files, draws and holds, one on each line.",
    _OUTPUTS: "Each output's classes, reviewers, source files and modelled risk.",
    _USAGE: "The usage log behind this version, with a row for each output.",
    _DRAWS: "Who was given which output in each draw, by the number of its ledger entry, which has the seed.",
}
_PRIVATE = "This pack holds output IDs and people's names. Keep it as you keep the audit itself."
_PUBLIC = (
    "This is a public copy. It has no records of single outputs, no names of reviewers, signers or files, no notes, "
    "no dates of outputs and no small groups. Its scorecard is therefore not the file that was signed, though it has "
    "the same ID."
)


def evidence_pack(project: Project, standing: Standing) -> bytes:
    """A zip file, with a README and the hash of everything in it."""
    draws = [] if standing.public else project.draws(standing.name)
    contents = scorecard_files(project, standing) | {
        "model-card.md": model_card(standing).encode(),
        "standards.md": standards_markdown(standing, has_draws=bool(draws)).encode(),
        "scorecard.schema.json": scorecard_schema(),
        "signoffs.json": json_file([public_entry(s) if standing.public else s for s in standing.own_signoffs]),
        "profile.toml": _profile(standing),
        "ledger.jsonl": _ledger(project, standing),
    }
    pack = _Pack()
    for name, content in contents.items():
        pack.add(name, [content])
    if not standing.public:
        _add_outputs(pack, project, standing.scored)
        _add_log(pack, project, standing.scored)
    for draw in draws:
        for path, sha256 in draw.files.items():
            pack.add(
                f"{_DRAWS}{draw.number:08d}/{PurePosixPath(path).name}", [read_checked(project.folder, path, sha256)]
            )
    pack.add("README.md", [_readme(standing, pack.hashes).encode()])
    return pack.finish()


class _Pack:
    """A zip file that is given its contents in parts, so that only their compressed form is ever whole in memory."""

    def __init__(self) -> None:
        self.hashes: dict[str, str] = {}
        self._file = io.BytesIO()
        self._zip = zipfile.ZipFile(self._file, "w", zipfile.ZIP_DEFLATED, compresslevel=1)

    def add(self, name: str, parts: Iterable[bytes]) -> None:
        digest = hashlib.sha256()
        with self._zip.open(name, "w", force_zip64=name == _OUTPUTS) as member:  # unpacks for its owner alone
            for part in parts:
                member.write(part)
                digest.update(part)
        self.hashes[name] = digest.hexdigest()

    def finish(self) -> bytes:
        self.add("SHA256SUMS", [f"{sha256}  {name}\n".encode() for name, sha256 in self.hashes.items()])
        self._zip.close()
        return self._file.getvalue()


def _add_outputs(pack: _Pack, project: Project, card: Scorecard) -> None:
    with warehouse_behind(project, [card]) as warehouse:
        parts = risk_records(warehouse, card.name)
    del warehouse  # its rows are most of the memory
    pack.add(_OUTPUTS, parts)


def _add_log(pack: _Pack, project: Project, card: Scorecard) -> None:
    entry = project.version(card.name, card.version)
    spellings = [card.name, *entry.joined]
    if exports := project.history.log(spellings, entry.number):
        log = outputs_in(project, spellings, exports, ScoringProfile.model_validate(card.profile), with_ids=True)
        pack.add(_USAGE, [as_parquet(log.select("output_id", pl.exclude("output_id", KEY)))])


def scorecard_files(project: Project, standing: Standing) -> dict[str, bytes]:
    """The JSON and the page: the stored bytes, which a sign-off is bound to, unless they are to be public."""
    card = standing.scored
    if standing.public:
        return {SCORECARD_JSON: json_file(card), SCORECARD_PAGE: scorecard_page(card, standing).encode()}
    return {file: project.version_file(card.name, card.version, file) for file in (SCORECARD_JSON, SCORECARD_PAGE)}


def _profile(standing: Standing) -> bytes:
    """Built from the scorecard and not from caivi.toml, whose webhook address is a secret."""
    scoring = ScoringProfile.model_validate(standing.scored.profile).model_dump(mode="json", exclude_none=True)
    tools = {standing.scored.tool: standing.description.model_dump(exclude_defaults=True)}
    return tomlkit.dumps(scoring | {"tools": tools}).encode()


def _ledger(project: Project, standing: Standing) -> bytes:
    entries = _entries_about(project, standing.name)
    if standing.public:
        return msgspec.json.Encoder().encode_lines([public_entry(entry) for entry in entries])
    return b"".join((project.folder / entry_path(entry.number)).read_bytes() for entry in entries)


def _entries_about(project: Project, name: ReleaseName) -> list[AnyEntry]:
    """Under any of its names: its files and their withdrawals, its versions, draws, resolutions and sign-offs."""
    names = {*project.spellings(name), *(other for version in project.versions(name) for other in version.joined)}
    holds, files, entries = {hold.id for hold in on_its_name(project, name)}, set(), list[AnyEntry]()
    for entry in project.entries:
        match entry:
            case Taken() if names.intersection(entry.releases):
                files.add(entry.rereads or entry.number)
                entries.append(entry)
            case AboutRelease() | Drawn() | Overdue() | Noticed() if (entry.tool, entry.release) in names:
                holds.update(hold.id for hold in (entry.holds if isinstance(entry, Scored) else ()))
                entries.append(entry)
            case Taken() if entry.rereads in files:
                entries.append(entry)
            case Withdrawn() if files.intersection(entry.drops):
                entries.append(entry)
            case Resolved() if holds.intersection(entry.holds):
                entries.append(entry)
    return entries


def _readme(standing: Standing, names: Collection[str]) -> str:
    held = [(start, text) for start, text in _CONTENTS.items() if any(name.startswith(start) for name in names)]
    blocks = [
        f"# Evidence pack: {markdown.escaped(wording.title(standing.scored))}",
        *(f"**{markdown.escaped(gap)}**" for gap in standing.gaps),
        _PUBLIC if standing.public else _PRIVATE,
        markdown.table(["File", "What it is"], held),
        "`sha256sum --check SHA256SUMS` shows whether a file was damaged.",
        wording.NOT_A_CERTIFICATION,
    ]
    return "\n\n".join(blocks) + "\n"
