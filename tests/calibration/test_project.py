"""events/ through `caivi run`, the sensor and the nightly job, with a real Dagster instance."""

import datetime as dt
import json
import shutil

import dagster as dg
import pytest
from playwright.sync_api import sync_playwright

from caivi_pipeline.calibrate.files import refresh_calibration
from caivi_pipeline.demo.events import EVENTS_FILE, EVENTS_PROFILE, synthetic_events
from caivi_pipeline.orchestration.definitions import build_definitions
from caivi_pipeline.orchestration.defs import resource, sensor
from caivi_pipeline.orchestration.runtime.instance import open_instance
from caivi_pipeline.project.project import Project
from tests.calibration.events import caivi, caivi_json, events
from tests.report.browser import check_page
from tests.support import rows, write_csv

PRIVATE = ("note-", "Ward-Roe", "Jane Roe")
SAMPLE = [
    row | {"output_id": f"note-{number}", "site": f"Ward-Roe {number % 3}"}
    for number, row in enumerate(events(caught=60, unharmed=150, harmed=90))
]


@pytest.fixture(scope="module")
def calibrated_project(tmp_path_factory):
    folder = tmp_path_factory.mktemp("calibrated")
    (folder / "caivi.toml").write_text('# ours\n[events]\ncomplete = ["sample*"]\n')
    write_csv(folder / "inbox/audit.csv", rows(100, {"dose": 5}, tool="<b>scribe"))
    write_csv(folder / "events/sample.csv", SAMPLE)
    assert "calibration/report.html" in caivi("run", "--project", folder).stderr
    return folder


@pytest.fixture
def folder(calibrated_project, tmp_path, monkeypatch):
    monkeypatch.chdir(shutil.copytree(calibrated_project, tmp_path / "project"))
    return tmp_path / "project"


def result(folder):
    return json.loads((folder / "calibration/calibration.json").read_text())


def history(folder):
    with open_instance(Project(folder)) as instance:
        runs = instance.get_runs(dg.RunsFilter(job_name="calibrate"))
        logs = instance.all_logs(runs[0].run_id, of_type=dg.DagsterEventType.ASSET_CHECK_EVALUATION)
        checks = [each.dagster_event.event_specific_data for each in logs]
        return instance.get_runs_count(), {check.check_name: check.passed for check in checks}


def assert_nothing_private(folder):
    kept = [path for part in ("calibration", ".caivi") for path in (folder / part).rglob("*") if path.is_file()]
    assert not [(path, text) for path in kept for text in PRIVATE if text.encode() in path.read_bytes()]


def test_the_portfolio_links_to_the_report_while_there_is_one(folder):
    link, portfolio = 'href="../calibration/report.html"', folder / "scorecards/index.html"
    assert link in portfolio.read_text()
    shutil.rmtree(folder / "events")
    refresh_calibration(Project(folder))
    assert link not in portfolio.read_text()


def test_a_run_proposes_and_a_second_does_nothing(folder):
    runs, checks = history(folder)
    assert checks == {"pandera_schema": True, "predicts_better": True, "lower_risk_is_supported": True}
    assert result(folder) == caivi_json("calibrate")
    assert "scribe 1.0: from Low to Critical" in (folder / "calibration/proposed.toml").read_text()
    assert_nothing_private(folder)
    caivi("run")
    assert history(folder)[0] == runs


def test_adopting_the_proposal_makes_one_new_version(folder):
    (promised,) = result(folder)["releases"]
    for _ in range(2):
        shutil.copy(folder / "calibration/proposed.toml", folder / "caivi.toml")
        caivi("run")
    card = caivi_json("show", "1.0")
    assert (card["version"], card["cri"]["value"]) == (2, pytest.approx(promised["proposed_cri"]))
    assert "calibrated on safety events for dose" in " ".join(caivi("show", "1.0").stdout.split())
    assert "90 of 240 harmed in sample.csv" in next(folder.glob("scorecards/*/*/v0002/scorecard.html")).read_text()
    assert result(folder)["already_counted"] == ["dose"]


def test_a_log_or_a_copy_beside_the_sample_does_not_raise_interception(folder):
    write_csv(folder / "events/pharmacy.csv", events(caught=500))
    write_csv(folder / "events/sample (1).csv", SAMPLE)
    assert caivi_json("calibrate")["classes"]["dose"]["intercept"] == result(folder)["classes"]["dose"]["intercept"]


def test_a_refused_file_takes_the_proposal_away(folder):
    bad = write_csv(folder / "events/more.csv", events("Jane Roe", harmed=1))
    assert "Jane Roe" in caivi("run", exits=1).stderr
    runs, checks = history(folder)
    assert not checks["pandera_schema"]
    assert not list((folder / "calibration").iterdir())
    assert "events/more.csv was refused" in caivi("run", exits=1).stderr
    assert history(folder)[0] == runs
    assert_nothing_private(folder)
    bad.unlink()
    caivi("run")
    assert (folder / "calibration/proposed.toml").exists()
    shutil.rmtree(folder / "events")
    caivi("run")
    assert not list((folder / "calibration").iterdir())


def test_the_sensor_waits_for_a_changed_file_and_the_nightly_job_takes_it(folder, monkeypatch):
    definitions = build_definitions(folder)
    write_csv(folder / "events/sample.csv", SAMPLE[:200])
    with open_instance(Project(folder)) as instance:

        def requested(quiet_seconds):
            for module in (sensor, resource):
                monkeypatch.setattr(module, "QUIET_SECONDS", quiet_seconds)
            context = dg.build_sensor_context(instance=instance, definitions=definitions)
            return [
                each.job_name
                for each in definitions.resolve_sensor_def("new_drops").evaluate_tick(context).run_requests
            ]

        assert requested(0) == ["update_portfolio"]  # the file could be an audit, which the gates must show
        assert definitions.resolve_job_def("update_portfolio").execute_in_process(instance=instance).success
        assert requested(600) == []
        assert requested(0) == ["calibrate"]
        assert definitions.resolve_job_def("nightly").execute_in_process(instance=instance).success
        assert result(folder)["files"][0]["rows"] == 200
        assert requested(0) == []


def test_a_log_is_matched_to_a_stored_release(folder):
    write_csv(folder / "log.csv", [{"Note ID": f"note-{n}", "class": "dose", "caught": "yes"} for n in (0, 1, 700)])
    done = caivi(
        "calibrate", "log.csv", "--release", "1.0", "--report", "calibration/log.html", "-o", "calibration/log.toml"
    )
    assert "Of 3 rows in the log, 1 did not match" in done.stdout
    assert "2 of 5 errors were caught" in done.stdout
    assert_nothing_private(folder)
    caivi("calibrate", "log.csv", "--release", "1.0", "--complete", exits=2)


def test_a_log_may_name_the_release_by_an_alias(folder):
    (folder / "caivi.toml").write_text('aliases.release = { "v1" = "1.0" }')
    log = [
        {"Note ID": f"note-{n}", "release": release, "class": "dose", "caught": "yes"}
        for n, release in enumerate(["1.0", "v1", "2.0"])
    ]
    write_csv(folder / "log.csv", log)
    assert "2 of 5 errors were caught" in caivi("calibrate", "log.csv", "--release", "1.0").stdout


def test_the_report_on_the_demo_events_in_a_browser(folder):
    synthetic_events(1, dt.date(2026, 7, 1)).write_csv(folder / EVENTS_FILE)
    (folder / "demo.toml").write_text(EVENTS_PROFILE)
    caivi("calibrate", EVENTS_FILE, "--config", "demo.toml", "--report", "demo.html")
    write_csv(folder / "few.csv", events(unharmed=6))
    caivi("calibrate", "few.csv", "--report", "few.html")
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=shutil.which("chromium"))
        check_page(page := browser.new_page(), folder / "demo.html")
        assert page.locator(".chart").count() == 2
        assert all(said in page.inner_text("main") for said in ("predict harm better", "Sensitivity", "<b>scribe"))
        check_page(page := browser.new_page(), folder / "few.html", axe=False)
        assert all(said in page.inner_text("main") for said in ("no better", "lower risk on weak evidence"))
