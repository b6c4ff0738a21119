"""Every command on Windows' Python, in one project whose names and files are awkward there."""

import json
import socket
import subprocess
import sys
import time
import urllib.request
from contextlib import suppress

import psutil
import pytest

from caivi_pipeline.cli.main import COMMANDS

CAIVI = [sys.executable, "-c", "from caivi_pipeline.cli.main import program; program()"]
# Only a console can send Ctrl-C, and the tests may have none, so the process raises its signal itself.
UNTIL_TOLD = """
import pathlib, signal, threading, time
from caivi_pipeline.cli.main import main

def interrupt(told):
    while not told.exists():
        time.sleep(0.2)
    signal.raise_signal(signal.SIGINT)

threading.Thread(target=interrupt, args=[pathlib.Path("stop").absolute()], daemon=True).start()
main()
"""
TOOL = "Scribe 診療: " + "a name that goes on " * 4 + "and on"
RESERVED = "con"
HEADER = "tool,release,output_id,reviewer,role,setting,errors"
ROSTER = '\n[reviewers]\n"aux" = { role = "physician" }\n"Łucja: 1" = { role = "pharmacist" }\n'


def audit(release, outputs, first_error="none", reviewer="Łucja: 1"):
    verdicts = [first_error] + ["none"] * (outputs - 1)
    rows = [f"{TOOL},{release},n{number},{reviewer},physician,ICU,{each}" for number, each in enumerate(verdicts)]
    return "\r\n".join([HEADER, *rows, ""]).encode("utf-8-sig")


class Caivi:
    def __init__(self, folder):
        self.folder, self.used = folder, set()

    def __call__(self, *arguments, exits=0):
        self.used.add(arguments[0])
        done = subprocess.run([*CAIVI, *arguments], cwd=self.folder, input=b"", capture_output=True)
        printed = done.stdout.decode() + done.stderr.decode()
        assert done.returncode == exits and "Traceback" not in printed, printed
        self.said = done.stderr.decode()
        return done.stdout.decode()

    def json(self, *arguments, exits=0):
        return json.loads(self(*arguments, "--json", exits=exits))


@pytest.fixture(scope="module")
def caivi(tmp_path_factory):
    folder = tmp_path_factory.mktemp("home") / "OneDrive - Hôpital Général" / "AI audits"
    folder.mkdir(parents=True)
    caivi = Caivi(folder)
    caivi("init")
    (folder / "caivi.toml").write_text(ROSTER, encoding="utf-8-sig")  # as Notepad saves it
    (folder / "inbox" / "ward").mkdir()
    (folder / "inbox" / "ward" / "première.csv").write_bytes(audit(RESERVED, 40, "allergy"))
    (folder / "inbox" / "second.csv").write_bytes(audit(RESERVED, 5, reviewer="aux"))
    (folder / "inbox" / "next.csv").write_bytes(audit("2.0", 40))
    log = ["tool,release,output_id,setting", *(f"{TOOL},2.0,n{number},ICU" for number in range(200))]
    (folder / "usage" / "log.csv").write_text("\n".join(log), encoding="utf-8")
    caivi("run")
    return caivi


def test_before_a_project(caivi):
    caivi("template", "review.xlsx")
    assert "診療" in caivi("check", r"inbox\ward\première.csv")
    assert [card["release"] for card in caivi.json("score", r"inbox\n*.csv")] == ["2.0"]


def test_reading_results(caivi):
    assert "診療" in caivi("show", RESERVED)
    assert "ward/première.csv" in caivi("status")
    assert caivi.json("gate", "2.0", exits=4)["verdict"] == "cannot tell"
    assert "Łucja" in caivi("explain", RESERVED)
    caivi("explain", RESERVED, "--disputed", "--output", "queue.xlsx")
    caivi("compare", RESERVED, "2.0")
    caivi("plan", "2.0")
    caivi("reviewers")
    caivi("alerts", exits=1)
    assert "No alert is sent" in caivi.said


def test_a_draw(caivi):
    packets = caivi.json("draw", "2.0", "--size", "20")["packets"]
    assert len(packets) == 2 and len(list(caivi.folder.glob("outbox/**/*.xlsx"))) == 2


def test_decisions(caivi):
    note = "50%% of %PATH% and *"
    holds = [hold["id"] for hold in caivi.json("holds", RESERVED)]
    caivi("resolve", *holds, "--by", "safety-officer-1", "--note", note)
    assert any(note in path.read_text("utf-8") for path in caivi.folder.glob("store/ledger/*.json"))
    caivi("run")
    version = str(caivi.json("show", RESERVED)["version"])
    caivi("sign", RESERVED, "--version", version, "--by", "chair-1", "--decision", "rejected")


@pytest.mark.parametrize("kind", ["xlsx", "duckdb", "md", "zip"])
def test_exports(caivi, kind):
    caivi("export", RESERVED, "-o", f"results.{kind}")
    assert (caivi.folder / f"results.{kind}").stat().st_size


def test_an_export_over_a_file_that_is_open(caivi):
    (caivi.folder / "open.csv").write_bytes(b"earlier")
    with (caivi.folder / "open.csv").open("rb") as held:
        caivi("export", "-o", "open.csv", exits=1)
        assert "close it" in caivi.said and held.read() == b"earlier"


def test_withdrawing_by_a_path_with_backslashes(caivi):
    caivi("withdraw", r"ward\première.csv", "--reason", "The wrong release")
    caivi("run")
    assert caivi.json("show", RESERVED)["outputs"] == 5
    caivi("verify")


def test_the_demo_and_its_calibration(caivi):
    caivi("demo", r"..\demo")
    caivi("calibrate", "--project", r"..\demo")


def test_the_ui_scores_a_drop_and_stops(caivi, tmp_path):
    with socket.create_server(("127.0.0.1", 0)) as free:
        port = free.getsockname()[1]
    caivi.used.add("ui")
    log = tmp_path / "ui.log"
    with log.open("wb") as file:
        pipes = {"stdin": subprocess.PIPE, "stdout": file, "stderr": file}
        ui = psutil.Popen([sys.executable, "-c", UNTIL_TOLD, "ui", "--port", str(port)], cwd=caivi.folder, **pipes)
    try:
        (caivi.folder / "inbox" / "third.csv").write_bytes(audit("3.0", 7))
        deadline = time.monotonic() + 300
        while not list(caivi.folder.glob("scorecards/*/3.0/v0001")):
            assert ui.poll() is None and time.monotonic() < deadline, log.read_text("utf-8")
            time.sleep(1)
        direct = urllib.request.build_opener(urllib.request.ProxyHandler({}))
        with direct.open(f"http://127.0.0.1:{port}/server_info") as page:
            assert "dagster_version" in json.load(page)
        with direct.open(f"http://127.0.0.1:{port}/scorecards/") as page:
            assert "診療" in page.read().decode()
        processes = [ui, *ui.children(recursive=True)]
        (caivi.folder / "stop").touch()
        _, alive = psutil.wait_procs(processes, timeout=90)
        assert not alive and "Traceback" not in log.read_text("utf-8"), log.read_text("utf-8")
    finally:
        with suppress(psutil.NoSuchProcess):
            for process in [*ui.children(recursive=True), ui]:
                process.kill()
    assert caivi.json("show", "3.0")["outputs"] == 7


def test_no_command_was_left_out(caivi):
    assert set(COMMANDS) - caivi.used == {"worker"}  # a cluster's workers need Linux
