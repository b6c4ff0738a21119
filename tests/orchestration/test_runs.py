"""`caivi run`, and what it leaves in Dagster."""

import gc
import json
import multiprocessing
import os
import shutil
import signal
import subprocess
import threading
import weakref
from contextlib import closing, suppress

import dagster as dg
import duckdb
import msgspec
import polars as pl
import pytest

from caivi_pipeline.orchestration.definitions import build_definitions
from caivi_pipeline.orchestration.defs import reports
from caivi_pipeline.orchestration.runs import batches
from caivi_pipeline.orchestration.runs.launch import Launcher
from caivi_pipeline.orchestration.runs.session import Session
from caivi_pipeline.orchestration.runs.suites import load_great_expectations
from caivi_pipeline.orchestration.runtime import helper, launchers
from caivi_pipeline.orchestration.runtime.command import run_project
from caivi_pipeline.orchestration.runtime.instance import prepare_home
from caivi_pipeline.project.project import Project, version_path
from caivi_pipeline.project.take_in import take_in
from caivi_pipeline.warehouse.database import Warehouse
from tests.orchestration.history import PARTITION, check, gate_check, metadata, statuses
from tests.project.projects import CAIVI, RELEASE, caivi, new_project, overwrite, save, set_profile, update
from tests.support import row, rows

BY_THE_SCHEDULE = {"dagster/schedule_name": "every_night"}


def holders(project, *words):
    files = (path for path in project.folder.rglob("*") if path.is_file())
    return {
        path.relative_to(project.folder).parts[0]
        for path in files
        for word in words
        if word.encode() in path.read_bytes()
    }


def click(project, instance, asset):
    job = build_definitions(project.folder).resolve_implicit_global_asset_job_def()
    instance.add_dynamic_partitions("release", [PARTITION])
    return job.execute_in_process(
        instance=instance, asset_selection=[dg.AssetKey(asset)], partition_key=PARTITION, raise_on_error=False
    )


def test_a_run_publishes_figures_and_checks_and_no_text_from_a_cell(project, instance):
    found = {"allergy": 1, "dose": 3}
    reviews = rows(40, found, prefix="MRN55-") + rows(20, found, prefix="MRN55-", reviewer="Dr Who", role="pharmacist")
    save(project, "good.csv", [each | {"Note of Jane": "Jane Roe"} for each in reviews])
    save(project, "bad.csv", [row("MRN55-x", "Jane Roe")])
    said = caivi(project, "run", exits=1).stderr
    assert ("Jane Roe" in said, said.count("Note of Jane")) == (True, 1)

    card, shown = Project(project.folder).scorecard(RELEASE), metadata(instance, "scorecard")
    assert (shown["version"], shown["cri (scribe)"], "good" in shown["drops"]) == (1, card.cri.value, True)
    assert "sentinel" in shown["summary"]
    assert metadata(instance, "indices")["cai (scribe)"] == card.cai.value
    assert metadata(instance, "agreement")["kappa (scribe)"] == 1
    assert metadata(instance, "class_counts")["dagster/row_count"] == len(card.classes)
    assert all(column.description for column in metadata(instance, "class_counts")["dagster/column_schema"].columns)
    refusal = check(instance, "validated_reviews", "pandera_schema")
    assert (refusal.passed, "row 2" in refusal.metadata["faults"].value) == (False, True)
    assert check(instance, "class_counts", "great_expectations", PARTITION).passed
    assert check(instance, "scorecard", "gate", PARTITION).metadata["verdict"].value == "fail"
    assert check(instance, "scorecard", "alarm", PARTITION).passed
    assert holders(project, "Jane") == {"inbox"}
    assert holders(project, "MRN55", "Dr Who") - {"scorecards", "warehouse"} == {"inbox", "store"}
    assert holders(project, "MRN55") == {"inbox", "store"}
    assert metadata(instance, "stg_reviews")["dagster/row_count"] == 60

    again = caivi(project, "run", "--json", exits=1)
    assert ("bad.csv" in again.stderr, again.stdout, instance.get_runs_count()) == (True, "", 3)


def test_a_teams_folder_stays_open_to_the_team_whatever_the_umask(tmp_path):
    tmp_path.chmod(0o2770)
    save(new_project(tmp_path), "first.csv", rows(3))
    subprocess.run([*CAIVI, "run", "--project", tmp_path], umask=0o077, check=True)
    written = [*(tmp_path / ".caivi/dagster").rglob("*.db"), *(tmp_path / "store").rglob("*/")]
    assert {path.suffix for path in written} == {"", ".db"}
    assert [path for path in written if not path.stat().st_mode & 0o020] == []


def test_the_demo_has_a_regression_a_sentinel_finding_and_a_release_that_passes(tmp_path):
    cards = json.loads(subprocess.check_output([*CAIVI, "demo", tmp_path / "demo", "--json"]))
    assert len({card["tool"] for card in cards}) == 2
    assert [card["release"] for card in cards if card["sentinel_findings"]] == ["2.1", "1.1"]
    demo = Project(tmp_path / "demo")
    assert json.loads(caivi(demo, "compare", "1.1", "1.2", "--json").stdout)["verdict"] == "worse"
    assert json.loads(caivi(demo, "gate", "1.1", "--json").stdout)["verdict"] == "pass"
    assert [hold["release"] for hold in json.loads(caivi(demo, "holds", "--json").stdout)] == ["2.1"]
    assert "pharmacist-2 owes" in caivi(demo, "gate", "2.2", exits=4).stdout
    exported = caivi(demo, "export", "--output", tmp_path / "all.csv", "--json")
    assert json.loads(exported.stdout) == {"file": str(tmp_path / "all.csv"), "warnings": []}


def test_a_new_project_is_closed_to_other_users_whatever_the_umask(tmp_path):
    def command(*arguments):
        subprocess.run([*CAIVI, *arguments, "--project", tmp_path / "new"], umask=0, check=True)

    command("init")
    audit = save(Project(tmp_path / "new"), "first.csv", rows(3))
    command("run")
    command("sign", "1.0", "--version", "1", "--by", "The chair", "--decision", "approved")
    assert [path for path in tmp_path.rglob("*") if path.stat().st_mode & 0o007 and path != audit] == []


def test_an_error_that_quotes_a_cell_is_not_repeated_and_the_next_run_finishes(project, monkeypatch):
    save(project, "first.csv", rows(3, prefix="MRN55-") + rows(2, release="2.0"))

    def digest(self, name, real=Warehouse.digest):
        if name == RELEASE:
            self.outputs(name)["output_id"].cast(pl.Int64)
        return real(self, name)

    with monkeypatch.context() as patch:
        patch.setattr(Warehouse, "digest", digest)
        failed = caivi(project, "run", exits=1)
    assert ("1.0 was not scored. InvalidOperationError" in failed.stderr, "MRN55" in failed.output) == (True, False)
    assert holders(project, "MRN55") == {"inbox", "store"}
    assert [card["release"] for card in json.loads(caivi(project, "run", "--json").stdout)] == ["1.0"]


@pytest.fixture
def lost_errors(monkeypatch):
    def table(self, model, *name, real=Warehouse.table):
        rows = real(self, model, *name)
        return rows.with_columns(errors_unaccounted=1) if model == "audit_counts" else rows

    monkeypatch.setattr(Warehouse, "table", table)


@pytest.mark.usefixtures("lost_errors")
def test_a_failed_reconciliation_stops_the_scorecard_even_when_it_runs_alone(project, instance):
    save(project, "first.csv", rows(3))
    assert "errors_unaccounted" in caivi(project, "run", exits=1).stderr
    assert not check(instance, "audit_counts", "great_expectations", PARTITION).passed
    assert not click(project, instance, "scorecard").success
    assert not Project(project.folder).versions(RELEASE)
    assert "started by the UI, failed" in caivi(project, "status").stdout


def test_any_one_asset_can_be_materialised_by_a_click(project, instance):
    save(project, "first.csv", rows(3))
    take_in(project)
    for asset in ("output_labels", "intervals", "scorecard", "scorecard"):
        assert click(project, instance, asset).success
    assert len(Project(project.folder).versions(RELEASE)) == 1


def test_a_drop_that_lands_during_a_run_is_in_the_only_version(project, monkeypatch):
    def publish_late(*arguments, real=reports.publish, **more):
        save(project, "late.csv", [row("n9", "allergy")])
        take_in(Project(project.folder))
        return real(*arguments, **more)

    monkeypatch.setattr(reports, "publish", publish_late)
    save(project, "first.csv", rows(3))
    assert run_project(project).succeeded
    assert (project.scorecard(RELEASE).version, project.scorecard(RELEASE).sentinel_findings) == (1, {"allergy": 1})


@pytest.mark.parametrize("during", ["python", "a query"])
def test_ctrl_c_stops_the_command_and_not_just_one_release(project, monkeypatch, during):
    def build(*_):
        if during == "a query":
            connection = duckdb.connect(config={"threads": 1})  # with more, it may hear only when a task ends
            threading.Timer(0.5, os.kill, (os.getpid(), signal.SIGINT)).start()
            try:
                connection.execute("select sum(hash(n)) from range(10_000_000_000) as numbers (n)")
            finally:
                connection.interrupt()
        signal.raise_signal(signal.SIGINT)

    save(project, "first.csv", rows(3) + rows(3, release="2.0"))
    monkeypatch.setattr(Warehouse, "build", build)
    assert caivi(project, "run", exits=1).stderr.strip() == "Aborted!"


def test_a_ctrl_c_that_a_library_swallows_still_stops_the_command(project, monkeypatch):
    def execute(self, task, real=Launcher.run_batch):
        with suppress(KeyboardInterrupt):
            signal.raise_signal(signal.SIGINT)
        return real(self, task)

    save(project, "first.csv", rows(3))
    monkeypatch.setattr(Launcher, "run_batch", execute)
    assert caivi(project, "run", exits=1).stderr.strip() == "Aborted!"
    assert not Project(project.folder).entries


def test_a_releases_rows_are_freed_when_its_run_ends(project, monkeypatch):
    closed, real = [], Warehouse.close
    monkeypatch.setattr(Warehouse, "close", lambda self: closed.append(weakref.ref(self)) or real(self))
    save(project, "first.csv", rows(3))
    gc.disable()
    try:
        run_project(project)
        assert [warehouse() for warehouse in closed] == [None]
    finally:
        gc.enable()


def test_damage_to_dagsters_history_is_explained(project):
    (prepare_home(project) / "history/runs.db").write_text("not a database")
    assert "which holds no result" in caivi(project, "run", exits=1).stderr


def test_a_run_says_that_rows_were_left_behind(project):
    (first,) = update(project, sheet=rows(3)).taken
    save(project, "sheet.csv", rows(2))
    assert f"caivi withdraw {first.origin.sha256[:12]}" in caivi(project, "run").stderr


def test_a_run_says_that_the_inbox_has_gone(project):
    update(project, first=rows(3))
    shutil.rmtree(project.inbox)
    assert "inbox folder has gone" in caivi(project, "run").stderr


def test_a_moved_project_without_dagsters_state_goes_on(project, tmp_path):
    save(project, "first.csv", rows(3))
    run_project(project)
    moved = Project(shutil.move(project.folder, tmp_path / "moved"))
    save(moved, "second.csv", [row("n8")])
    assert run_project(moved).succeeded
    shutil.rmtree(moved.state)
    save(moved, "third.csv", [row("n9")])
    assert run_project(moved).succeeded
    assert (moved.scorecard(RELEASE).version, project.folder.exists()) == (3, False)


def test_many_releases_share_a_run_and_score_as_each_does_alone(project, instance, tmp_path):
    profile = 'cohorts = ["site"]\n[reviewers]\nreviewer-2 = {role = "pharmacist"}'
    releases = {"v10": 3, "v2 beta": 1, "v1": 0}
    for each in (project, alone := new_project(tmp_path / "alone")):
        set_profile(each, profile)
        save(each, "all.csv", [one for name, n in releases.items() for one in rows(30, {"dose": n}, release=name)])
        save(each, "sites.csv", rows(9, {"omission": 2}, release="v1", site="north", reviewer="reviewer-2", role=""))
    caivi(project, "run")
    update(alone)

    assert instance.get_runs_count(dg.RunsFilter(job_name="score_release")) == 1
    assert list(statuses(instance, "class_counts").items()) == [
        (f"scribe/{name}", "MATERIALIZED") for name in ("v1", "v2 beta", "v10")
    ]
    assert [metadata(instance, "scorecard", f"scribe/{name}")["outputs"] for name in releases] == [30, 30, 30]
    assert metadata(instance, "stg_reviews", "scribe/v1")["dagster/row_count"] == 39
    for name in releases:
        found = check(instance, "audit_counts", "great_expectations", f"scribe/{name}")
        assert (found.passed, found.target_materialization_data is not None) == (True, True)
    project.refresh()
    for name in project.releases():
        ours, theirs = (msgspec.structs.replace(each.scorecard(name), created_at=None) for each in (project, alone))
        assert ours == theirs
        assert project.version(name).roster == alone.version(name).roster


def test_a_run_with_nothing_new_loads_no_dagster(project):
    save(project, "first.csv", rows(3))
    caivi(project, "run")
    command = [CAIVI[0], "-X", "importtime", *CAIVI[1:], "run", "--project", project.folder]
    loaded = {
        line.split("|")[-1].strip()
        for line in subprocess.run(command, capture_output=True, text=True).stderr.splitlines()
    }
    assert loaded & {"caivi_pipeline.project.due", "dagster", "polars"} == {"caivi_pipeline.project.due"}


def test_a_run_on_a_broken_profile_leaves_no_check_or_page_that_passes(project, instance):
    save(project, "first.csv", rows(3000))
    caivi(project, "run")
    page = project.portfolio.read_text()
    assert gate_check(instance) == "pass"
    (project.folder / "caivi.toml").write_text("vigilence = 0")
    assert "vigilence" in caivi(project, "run", exits=1).stderr
    assert (gate_check(instance), project.portfolio.read_text() == page) == ("cannot tell", False)


def test_a_second_process_runs_the_suites_then_takes_whole_runs_and_may_die(project, instance, monkeypatch):
    monkeypatch.setattr(os, "process_cpu_count", lambda: 2)
    called, has_a_batch = [], threading.Event()

    def call(self, function, *arguments, real=helper.Helper.call):
        called.append(function.__name__)
        has_a_batch.set()
        return real(self, function, *arguments)

    def run_batch(self, batch, real=Launcher.run_batch):
        assert len(batch.releases) != 2 or has_a_batch.wait(120)
        return real(self, batch)

    def drop_and_run(name, releases):
        called.clear()
        has_a_batch.clear()
        save(project, name, [each for release in releases for each in rows(3, release=release)])
        assert launchers.run_what_is_due(Session(project), None, second) == []
        assert set(statuses(instance).values()) == {"MATERIALIZED"}
        return set(called)

    monkeypatch.setattr(helper.Helper, "call", call)
    monkeypatch.setattr(Launcher, "run_batch", run_batch)
    before = set(multiprocessing.active_children())
    with closing(helper.Helper(load_great_expectations)) as second:
        assert drop_and_run("one.csv", "a") == {"_validate"}
        monkeypatch.setattr(batches, "_FULL_BYTES", 2.2 * batches._RELEASE_BYTES)
        assert drop_and_run("four.csv", "bcde") == {"_outcome", "_validate"}
        (process,) = set(multiprocessing.active_children()) - before
        process.kill()
        assert drop_and_run("more.csv", "fghi") == {"_outcome", "_validate"}
    assert [card.version for card in project.current_scorecards()] == [1] * 9


def test_the_nightly_job_catches_up_is_quiet_otherwise_and_checks_the_store(project, instance):
    def night():
        job = build_definitions(project.folder).resolve_job_def("nightly")
        return job.execute_in_process(instance=instance, tags=BY_THE_SCHEDULE, raise_on_error=False).success

    update(project, first=rows(3))
    entries = len(project.entries)
    assert (night(), len(Project(project.folder).entries), project.portfolio.exists()) == (True, entries, True)
    set_profile(project, "vigilance = 0")
    overwrite(project.folder / version_path(RELEASE, 1, "scorecard.html"), b"other")
    assert not night()
    assert len(Project(project.folder).versions(RELEASE)) == 2
    assert "v0001/scorecard.html was altered" in caivi(project, "status").stdout
    assert instance.get_runs_count() == instance.get_runs_count(dg.RunsFilter(tags=BY_THE_SCHEDULE)) > 2


def test_the_second_process_does_not_hear_ctrl_c_as_it_starts(capfd):
    before = set(multiprocessing.active_children())
    with closing(helper.Helper(os.getpid)) as second:
        (process,) = set(multiprocessing.active_children()) - before
        os.kill(process.pid, signal.SIGINT)
        assert second.call(os.getpid) == process.pid
    assert capfd.readouterr().err == ""
