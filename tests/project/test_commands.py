"""init, show, status, withdraw and sign, as a person meets them."""

import json
import re
import subprocess
import sys
import tomllib

import pytest
from click.testing import CliRunner

from caivi_pipeline.calibrate.files import refresh_calibration
from caivi_pipeline.cli.main import main
from caivi_pipeline.common.errors import ProfileError
from caivi_pipeline.common.hashing import sha256_of
from caivi_pipeline.portfolio.refresh import refresh_portfolio
from caivi_pipeline.profile import Profile, parse_profile
from caivi_pipeline.profile.starter import starter_profile
from caivi_pipeline.project.pages import portfolio_is_stale
from caivi_pipeline.project.project import Project, version_path
from caivi_pipeline.project.runs import record_run
from tests.project.projects import RELEASE, caivi, save, set_profile, update
from tests.support import row, rows, write_csv


def test_init_writes_every_default_and_replaces_nothing(tmp_path):
    folder = tmp_path / "new" / "project"
    assert CliRunner().invoke(main, ["init", str(folder)]).exit_code == 0
    project = Project(folder)
    assert (project.profile, project.inbox.is_dir()) == (Profile(), True)
    set_profile(project, "vigilance = 0")
    assert "already" in caivi(project, "init", exits=1).stderr
    assert Project(folder).profile.vigilance == 0


def test_the_starter_profile_shows_every_key_and_its_examples_are_valid():
    with_examples = re.sub(r"(?m)^# (\[\S+\]$|(?!clarity|CRI)\w+ = )", r"\1", starter_profile())
    assert set(tomllib.loads(with_examples)) == set(Profile().model_dump())
    assert parse_profile(with_examples).webhook


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ('[schedule]\ncron = "nightly"', "schedule.cron: give minute"),
        ('[schedule]\ncron = "0 25 * * *"', "schedule.cron: bad hour"),
        ('[schedule]\ncron = "0 2 30 2 *"', "schedule.cron: bad day"),
        ('[schedule]\ntimezone = "Europe/Londn"', "schedule.timezone: .*Europe/London"),
        ('[schedule]\ntimezone = "../etc"', "schedule.timezone"),
        ('[webhook]\nurl = "file:///s3cret"', "webhook.url"),
        ('[webhook]\nurl = "example.org/s3cret"', "webhook.url"),
    ],
)
def test_a_bad_schedule_or_webhook_is_refused_by_name(text, cause):
    with pytest.raises(ProfileError, match=cause) as refusal:
        parse_profile(text)
    assert "s3cret" not in str(refusal.value)


@pytest.mark.parametrize("command", ["run", "show", "status", "verify", "ui"])
def test_a_folder_that_is_no_project_is_left_alone(tmp_path, command):
    result = CliRunner().invoke(main, [command, "--project", str(tmp_path)])
    assert (result.exit_code, "caivi init" in result.stderr, list(tmp_path.iterdir())) == (1, True, [])


def test_show_finds_a_release_or_says_why_not(project):
    assert "Nothing has been scored" in caivi(project, "show", "1.0", exits=1).stderr
    update(project, first=rows(2) + rows(3, tool="chat") + rows(4, release="beta"))
    assert json.loads(caivi(project, "show", "1.0", "--tool", "chat", "--json").stdout)["outputs"] == 3
    assert [card["outputs"] for card in json.loads(caivi(project, "show", "--json").stdout)] == [3, 2, 4]
    for arguments, words in {
        ("1.0",): "chat, scribe. Choose one with --tool",
        ("Beta",): "did you mean beta",
        ("beta", "--tool", "scrib"): "did you mean scribe",
        ("beta", "--version", 2): "no version 2",
    }.items():
        refusal = caivi(project, "show", *arguments, "--json", exits=1)
        assert (words in refusal.stderr, refusal.stdout) == (True, "")
    save(project, "late.csv", rows(1))
    assert "waiting" in caivi(project, "show", "beta").output


def test_status_gives_each_drop_and_stale_release_even_with_a_broken_profile(project):
    update(project, good=rows(2), wrong=[row("n8")], bad=[row("n9", "Jane Roe")])
    caivi(project, "withdraw", project.inbox / "wrong.csv", "--reason", "another tool's")
    save(project, "late.csv", rows(1))
    status = json.loads(caivi(project, "status", "--json").stdout)
    states = {"good.csv": "taken in", "wrong.csv": "withdrawn", "bad.csv": "refused", "late.csv": "waiting"}
    assert {drop["name"]: drop["state"] for drop in status["drops"]} == states
    assert status["stale"] == [{"tool": "scribe", "release": "1.0", "reason": "a withdrawal"}]
    text = caivi(project, "status").stdout
    assert ("row 2" in text, "another tool's" in text, "Jane" in text) == (True, True, False)
    set_profile(project, "vigilence = 0")
    assert all(word in caivi(project, "status").stdout for word in ("good.csv", "vigilence"))


def test_withdraw_refuses_what_it_cannot_be_sure_of(project):
    review = {"release": "1.0", "output_id": "n0", "setting": "ICU", "errors": "none"}
    sha256 = update(project, one=[review], two=[review]).taken[0].origin.sha256
    save(project, "late.csv", rows(1))
    for drop, words in {
        sha256: "more than one",
        "on.csv": "did you mean one.csv",
        "late.csv": "not been taken",
    }.items():
        assert words in caivi(project, "withdraw", drop, "--reason", "a test", exits=1).stderr
    assert "reason" in caivi(project, "withdraw", "one.csv", "--reason", " ", exits=1).stderr
    assert "Unicode" in caivi(project, "withdraw", "one.csv", "--reason", "caf\udce9", exits=1).stderr
    caivi(project, "withdraw", "./one.csv", "--reason", "a test")
    assert "already" in caivi(project, "withdraw", "one.csv", "--reason", "a test", exits=1).stderr


def test_a_signoff_is_bound_to_one_version(project):
    update(project, first=rows(3))
    caivi(project, "sign", "1.0", "--version", 1, "--by", "The chair", "--decision", "conditional", "--note", "Adults")
    assert "approved with conditions by The chair" in caivi(project, "show", "1.0").stdout
    assert "The chair" in project.portfolio.read_text()
    update(project, second=[row("n9")])
    assert "Version 2 is not signed. Version 1 was approved" in caivi(project, "show", "1.0").stdout
    (signed,) = project.signoffs(RELEASE)
    assert signed.scorecard_sha256 == sha256_of((project.folder / version_path(RELEASE, 1)).read_bytes())
    late = caivi(project, "sign", "1.0", "--version", 1, "--by", "The chair", "--decision", "rejected")
    assert "not the latest" in late.stderr
    caivi(project, "sign", "1.0", "--version", 3, "--by", "The chair", "--decision", "approved", exits=1)


def test_quick_commands_load_no_heavy_library(project):
    save(project, "first.csv", rows(3))
    caivi(project, "run")
    script = """
import sys
from caivi_pipeline.cli.main import main
for arguments in (["--help"], ["show"], ["show", "1.0"], ["status"], ["holds"], ["run"]):
    main(arguments, standalone_mode=False)
sys.exit(" ".join({"polars", "numpy", "duckdb", "dagster"} & sys.modules.keys()) or 0)
"""
    done = subprocess.run([sys.executable, "-c", script], cwd=project.folder, capture_output=True, text=True)
    assert done.returncode == 0, done.stderr


@pytest.mark.parametrize(("ending", "status"), [("sys.exit(4)", 4), ("sys.exit('why')", 1), ("1 / 0", 1), ("pass", 0)])
def test_a_quick_end_keeps_the_status_the_output_and_the_work_of_threads_and_handlers(ending, status):
    script = f"""
import atexit, sys, threading
from caivi_pipeline.common.process import ending_quickly
with ending_quickly():
    atexit.register(print, "handler")
    threading.Timer(0.05, print, ["thread"]).start()
    {ending}
"""
    done = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True)
    assert (done.returncode, done.stdout.split()) == (status, ["thread", "handler"])


def test_status_names_a_refused_events_file_a_profile_that_does_not_fit_and_each_failed_release(project):
    update(project, good=rows(2, {"dose": 1}))
    write_csv(project.folder / "events/reports.csv", [{"class": "Jane Roe", "setting": "ICU", "outcome": "harm"}])
    refresh_calibration(project)
    for release, failure in (("scribe/1.0", "No space left on device."), ("scribe/2.0", None)):
        record_run(project, job="score_release", releases=[release], started_by="the sensor", failure=failure)
    text = caivi(project, "status").stdout
    assert ("events/reports.csv was refused" in text, "No space left" in text, "Jane" in text) == (True, True, False)
    set_profile(project, "[classes.other]\nweight = 1\nharm = 0.1\nintercept = 0.5\n")
    assert "stored reviews use the class dose" in caivi(project, "status").stdout


def test_an_edited_portfolio_is_written_again(project):
    update(project, first=rows(3))
    refresh_portfolio(project)
    assert not portfolio_is_stale(project)
    project.portfolio.write_text("All is well.")
    assert portfolio_is_stale(project)
