"""Makes the demo's project."""

import datetime as dt
from pathlib import Path

import polars as pl

from caivi_pipeline.common import clock
from caivi_pipeline.common.drops import ReleaseName
from caivi_pipeline.common.errors import RefusedError
from caivi_pipeline.common.system import exists
from caivi_pipeline.demo.audit import SCRIBE, synthetic_audits
from caivi_pipeline.demo.events import EVENTS_FILE, EVENTS_PROFILE, synthetic_events
from caivi_pipeline.demo.loop import ROSTER, returned_packets, synthetic_log
from caivi_pipeline.profile import PROFILE_FILE
from caivi_pipeline.project.events import EVENTS_FOLDER
from caivi_pipeline.project.holds import holds_of, resolve
from caivi_pipeline.project.project import Project
from caivi_pipeline.project.publish import publish
from caivi_pipeline.project.scoring import Pinned
from caivi_pipeline.project.sign import sign
from caivi_pipeline.project.staleness import current_inputs
from caivi_pipeline.project.take_in import take_in
from caivi_pipeline.scorecard.scoring import Scoring
from caivi_pipeline.store import files

_SEED = 3
_NOTICE_FILE = "SYNTHETIC.txt"
_NOTICE = "`caivi demo` made this project. Its data is synthetic, and describes no real tool, reviewer or patient.\n"
_USE = f"\n[use.{SCRIBE}]\noutpatient = 6000\ninpatient = 2000\n"
_PASSING = ReleaseName(SCRIBE, "1.1")


def demo_project(folder: Path) -> Project:
    """The demo in `folder`, made if it is not there. Refuses any other folder that is in use.

    It has some history, and files that wait for a run.
    """
    if exists(folder / _NOTICE_FILE):
        return Project(folder)
    if exists(folder) and any(folder.iterdir()):
        raise RefusedError(f"{folder} is not empty. Name a new folder, so that synthetic data stays apart from yours.")
    project, today = Project.create(folder), clock.today()
    with (project.folder / PROFILE_FILE).open("a", encoding="utf-8") as profile:
        profile.write(f"{_USE}{ROSTER}\n{EVENTS_PROFILE}")
    audits = synthetic_audits(_SEED, today)
    is_early = pl.col("output_id") <= "case-1200"
    _save(project.inbox / f"{SCRIBE}-1.1-first-weeks.csv", audits[_PASSING].filter(is_early))
    _save(project.usage / "synthetic-log.csv", synthetic_log(_SEED, today))
    take_in(project)
    _resolve_and_sign(project, today)

    audits[_PASSING] = audits[_PASSING].filter(~is_early)
    waiting = {f"{name.tool}-{name.release}.csv": reviews for name, reviews in audits.items()}
    for name, reviews in (waiting | returned_packets(project, _SEED, today)).items():
        _save(project.inbox / name, reviews)
    _save(project.folder / EVENTS_FOLDER / EVENTS_FILE, synthetic_events(_SEED, today))
    files.create_file(project.folder / _NOTICE_FILE, _NOTICE.encode())
    return project


def _save(path: Path, table: pl.DataFrame) -> None:
    files.create_file(path, table.write_csv().encode(), files.EDITABLE)


def _resolve_and_sign(project: Project, today: dt.date) -> None:
    """The first weeks of the release that passes had a sentinel finding, which was dealt with."""
    (inputs,) = current_inputs(project, [_PASSING])
    pinned = Pinned(project, [inputs])
    with pinned.warehouse:
        scoring = Scoring(pinned.warehouse, _PASSING)
        publish(project, inputs, scoring.scorecard, raised=scoring.holds, roster=pinned.roster(_PASSING))
    resolve(
        project,
        [hold.id for hold in holds_of(project, _PASSING)],
        by="Safety officer (synthetic)",
        note="Two charts were open at once. The scribe is to check the chart's ID before it saves a note.",
        owner="Informatics lead (synthetic)",
        due=today + dt.timedelta(days=30),
    )
    conditions = "For outpatient and inpatient notes only. Go on auditing each month."
    sign(project, _PASSING, 1, by="Committee chair (synthetic)", decision="conditional", note=conditions)
