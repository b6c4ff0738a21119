"""`caivi ui` itself: the real daemon and workers, and the pages in headless Chromium.

The tests share one service and go in order, since starting it is the slow part.
"""

import http.client
import json
import os
import shutil
import signal
import socket
from urllib.parse import urljoin

import dagster as dg
import pytest
from playwright.sync_api import expect, sync_playwright

from caivi_pipeline.orchestration.runs.liveness import KILLED
from caivi_pipeline.orchestration.runs.tags import WORKER_TAG
from caivi_pipeline.orchestration.runtime.instance import open_instance
from caivi_pipeline.profile.starter import starter_profile
from caivi_pipeline.store.files import locked
from tests.orchestration.history import PARTITION, add_model, check, gate_check, gate_command, kept, metadata, statuses
from tests.orchestration.service import LOCATION, PATIENCE, Service, Status, until
from tests.project.projects import RELEASE, caivi, new_project, save
from tests.support import row, rows

OTHER = "Dragon Copilot/v3 beta"
PROFILE = starter_profile()


@pytest.fixture(scope="module")
def service(tmp_path_factory):
    project = new_project(tmp_path_factory.mktemp("project"), PROFILE)
    save(project, "first.csv", rows(3000, {"dose": 1}))
    save(project, "other.csv", rows(30, tool="Dragon Copilot", release="v3 beta"))
    caivi(project, "run")
    (project.folder / "caivi.toml").write_text(f'lambda = "sixty"\n{PROFILE}')
    with open_instance(project) as instance:
        service = Service(project, instance, tmp_path_factory.mktemp("log") / "ui.log")
        try:
            until(lambda: service.process.poll() or service.ask("{ version }"))
            assert service.process.poll() is None
            yield service
        finally:
            if service.has_processes():
                os.killpg(service.process.pid, signal.SIGKILL)
            service.process.wait()
            print(service.log.read_text())


def write_profile(service, text):
    (aside := service.folder / "caivi.new").write_text(text)
    aside.replace(service.folder / "caivi.toml")


def with_lambda(value):
    assert "\nlambda = 60" in PROFILE
    return PROFILE.replace("\nlambda = 60", f"\nlambda = {value}#")


def agrees(service, verdict, *, files_are_good=True):
    until(lambda: gate_check(service.instance) == verdict)
    until(
        lambda: (
            getattr(check(service.instance, "validated_reviews", "pandera_schema"), "passed", None) == files_are_good
        )
    )
    assert gate_command(service.project) == verdict


def launch(service, job, tags=""):
    selector = f'selector: {{{LOCATION}, jobName: "{job}"}}, executionMetadata: {{tags: [{tags}]}}'
    answer = service.ask(
        f"mutation {{ launchRun(executionParams: {{{selector}}}) {{ ... on LaunchRunSuccess {{ run {{ id }} }} }} }}"
    )
    return answer["launchRun"]["run"]["id"]


def test_a_broken_profile_fails_one_run_each_time_and_mending_it_restates_every_release(service):
    assert "already running" in caivi(service.project, "ui", exits=1).stderr
    assert "schedule applies once it is mended" in service.log.read_text()
    for attempt, mended in enumerate((59, 60), 1):
        write_profile(service, with_lambda('"sixty"'))
        until(lambda: len(service.runs("intake", Status.FAILURE)) >= attempt)  # noqa: B023
        service.settle(saying="lambda")
        assert gate_check(service.instance) == gate_command(service.project) == "cannot tell"
        write_profile(service, with_lambda(mended))
        service.settle()
        assert [card.version for card in service.project.current_scorecards()] == [attempt + 1] * 2
        agrees(service, "pass")
    assert len(service.runs(None, Status.FAILURE)) == 2


def test_renaming_a_class_in_use_fails_one_run_that_names_it_and_undoing_that_turns_all_green(service):
    before = service.runs(None, Status.FAILURE)
    write_profile(service, PROFILE.replace("[classes.dose]", "[classes.dosing]"))
    service.settle(saying="dose")
    (failed,) = (run for run in service.runs(None, Status.FAILURE) if run not in before)
    (failure,) = service.instance.all_logs(failed.run_id, of_type=dg.DagsterEventType.STEP_FAILURE)
    assert "dose" in failure.dagster_event.step_failure_data.error.message
    write_profile(service, PROFILE)
    service.settle()
    assert set(statuses(service.instance).values()) == {"MATERIALIZED"}
    assert service.instance.get_runs(dg.RunsFilter(job_name="intake"), limit=1)[0].is_success
    agrees(service, "pass")


@pytest.mark.parametrize("end", [Status.CANCELED, Status.FAILURE])
def test_a_run_that_is_cancelled_or_killed_leaves_no_check_unanswered(service, end):
    with locked(service.folder, "warehouse"):  # so that the run cannot end first
        run_id = launch(service, "score_release", f'{{key: "dagster/partition", value: "{PARTITION}"}}')
        until(lambda: service.instance.all_logs(run_id, of_type=dg.DagsterEventType.ASSET_MATERIALIZATION))
        if end == Status.CANCELED:
            service.ask(f'mutation {{ terminateRun(runId: "{run_id}") {{ __typename }} }}')
        else:
            os.kill(int(service.instance.get_run_by_id(run_id).tags[WORKER_TAG]), signal.SIGKILL)
        until(lambda: service.instance.get_run_by_id(run_id).status == end)
    assert (KILLED in [entry.message for entry in service.instance.all_logs(run_id)]) == (end == Status.FAILURE)
    service.settle()
    assert statuses(service.instance)[PARTITION] == "MATERIALIZED"
    agrees(service, "pass")


def test_the_checks_follow_the_inbox_and_the_ledger(service):
    bad = save(service.project, "bad.csv", [row("n0", "alergy")])
    agrees(service, "cannot tell", files_are_good=False)
    bad.unlink()
    service.settle()
    agrees(service, "cannot tell", files_are_good=False)
    caivi(service.project, "withdraw", "bad.csv", "--reason", "not an audit")
    agrees(service, "pass")

    bad.with_name("share.csv").symlink_to(service.folder / "a share that is down")
    agrees(service, "cannot tell", files_are_good=False)
    bad.with_name("share.csv").unlink()
    agrees(service, "pass")

    save(service.project, "site/late.csv", [row("late", "allergy")])
    agrees(service, "fail")
    (hold,) = json.loads(caivi(service.project, "holds", "1.0", "--json").stdout)
    caivi(service.project, "resolve", hold["id"], "--by", "Safety officer", "--note", "The list is now passed on")
    agrees(service, "pass")


def test_a_new_model_becomes_an_asset_with_no_restart(service):
    service.ask("mutation { reloadWorkspace { __typename } }")
    assert all_assets(service)
    add_model(service.project, "found.sql", "select class from class_counts where errors > 0 and class = 'dose'")
    until(lambda: service.runs("build_models"))
    assert kept(service.project, "found").rows() == [("scribe", "1.0", "dose")]


def test_the_pages_are_served_and_linked_and_nothing_else_is(service):
    def status(path):
        connection = http.client.HTTPConnection("127.0.0.1", service.port)  # it sends a path as it is given
        connection.request("GET", path)
        return connection.getresponse().status

    service.settle()
    for asset, partition, file in (
        ("scorecard", PARTITION, "scorecards/scribe/1.0/index.html"),
        ("portfolio", None, "scorecards/index.html"),
    ):
        page = service.web.get(urljoin(service.url, metadata(service.instance, asset, partition)["page"]))
        assert page.content == (service.folder / file).read_bytes()
        assert "default-src 'none'" in page.headers["Content-Security-Policy"]
    (service.folder / "calibration").mkdir()
    for name in ("calibration/report.html", "calibration/proposed.toml", "calibration/log.html", "secret.html"):
        (service.folder / name).write_text("text")
    (service.folder / "scorecards/link.html").symlink_to(service.folder / "secret.html")
    served = ["/scorecards/", "/calibration/report.html", metadata(service.instance, "scorecard", OTHER)["page"]]
    assert set(map(status, served)) == {200}
    refused = ["/scorecards/../secret.html", "/scorecards/%2e%2e/secret.html", "/scorecards/link.html"]
    refused += ["/calibration/proposed.toml", "/calibration/log.html", f"/scorecards/{service.folder}/secret.html"]
    assert set(map(status, refused)) == {404}
    (service.folder / "scorecards/link.html").unlink()
    shutil.rmtree(service.folder / "calibration")


def test_dagsters_pages_show_the_lineage_and_call_nobody(service):
    outside = []

    def refuse(route):
        outside.append(route.request.url)
        route.abort()

    with sync_playwright() as playwright:
        page = playwright.chromium.launch(executable_path=shutil.which("chromium")).new_page(base_url=service.url)
        page.set_viewport_size({"width": 1600, "height": 1000})
        page.context.route(lambda url: not url.startswith(f"{service.url}/"), refuse)
        for path, texts in {
            "/assets/class_counts": ["Row count", "How many errors the labels have.", "Latest check results"],
            "/assets/scorecard?view=partitions": [OTHER],
            "/locations/caivi/jobs/score_release/runs": ["caivi run"],
        }.items():
            page.goto(path)
            for text in texts:
                expect(page.get_by_text(text).first).to_be_attached(timeout=60_000)
        assert '"telemetryEnabled": false' in page.request.get("/").text()
    assert outside == []


def test_materialize_all_succeeds_after_a_releases_only_file_is_withdrawn(service):
    assets = ", ".join(f"{{path: {json.dumps(node['path'])}}}" for node in all_assets(service))
    backfill = f"launchPartitionBackfill(backfillParams: {{assetSelection: [{assets}], allPartitions: true}})"
    with locked(service.folder, "partitions"):  # so that the backfill still has the release's partition
        caivi(service.project, "withdraw", "other.csv", "--reason", "another tool's audit")
        answer = service.ask(f"mutation {{ {backfill} {{ ... on LaunchBackfillSuccess {{ backfillId }} }} }}")
    backfill_id = answer["launchPartitionBackfill"]["backfillId"]
    until(lambda: service.instance.get_backfill(backfill_id).status.value != "REQUESTED")
    assert service.instance.get_backfill(backfill_id).status.value == "COMPLETED_SUCCESS"
    until(lambda: list(statuses(service.instance)) == [PARTITION])
    assert "withdrawn" in metadata(service.instance, "scorecard", OTHER)["summary"]
    assert gate_check(service.instance, OTHER) == "cannot tell"
    assert set(kept(service.project, "class_counts")["tool"]) == {"scribe"}


def all_assets(service):
    return [node["assetKey"] for node in service.ask("{ assetNodes { assetKey { path } } }")["assetNodes"]]


def test_the_schedule_follows_the_profile_and_a_quiet_night_writes_no_version(service):
    versions = len(service.project.versions(RELEASE))
    write_profile(service, PROFILE.split("[schedule]")[0] + '[schedule]\ncron = "* * * * *"')
    until(lambda: service.schedule("cronSchedule") == "* * * * *")
    until(lambda: service.runs("nightly", schedule_name="every_night"))
    assert len(service.project.versions(RELEASE)) == versions


def test_no_tick_crashed_and_sigterm_stops_every_process(service):
    # As the first model is loaded, Dagster may ask the new sensor and look in the old jobs. The next tick mends that.
    errors = [tick.error.message for tick in service.ticks() if tick.error]
    assert errors in ([], ["KeyError: 'build_models'\n"])
    service.process.terminate()
    assert service.process.wait(PATIENCE) == 0
    until(lambda: not service.has_processes())
    assert "Traceback" not in service.log.read_text()


def test_a_port_in_use_is_refused_plainly(project):
    with socket.create_server(("127.0.0.1", 0)) as taken:
        assert "--port" in caivi(project, "ui", "--port", taken.getsockname()[1], exits=1).stderr
