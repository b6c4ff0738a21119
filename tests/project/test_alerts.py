"""Alerts, against servers on the loopback interface."""

import datetime as dt
import json
import logging
import re
import ssl
import time
from email.utils import formatdate

import pytest
import trustme

from caivi_pipeline.common.errors import ProfileError
from caivi_pipeline.gate.facts import Owed
from caivi_pipeline.profile import parse_profile
from caivi_pipeline.project import alerts, channels
from caivi_pipeline.project.alert_text import inert
from caivi_pipeline.project.alerts import alerts_due, send_alerts
from tests.project.projects import RELEASE, caivi, logged, save_log, set_profile, update
from tests.project.services import SILENCE, WORKFLOW, mail_server, web_server
from tests.support import row, rows

REFUSED = [row("MRN55-x", "Jane Roe")]
MARKUP = "<!channel> <at>all</at> @here [a](https://example.org) www.example.org {{DATE(x)}} \\\\host\\share"


@pytest.fixture(autouse=True)
def impatient(monkeypatch):
    monkeypatch.setattr(channels, "RETRY_PAUSES", (0, 0))
    monkeypatch.setenv("no_proxy", "127.0.0.1")


@pytest.fixture
def server(project):
    with web_server() as server:
        server.profile = f'[webhook]\nurl = "{server.address}/s3cret"\ntimeout = 2\n'
        set_profile(project, server.profile)
        yield server


@pytest.fixture
def mail(project, tmp_path, monkeypatch):
    authority, tls = trustme.CA(), ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    authority.issue_cert("127.0.0.1").configure_cert(tls)
    authority.cert_pem.write_to_path(tmp_path / "authority.pem")
    monkeypatch.setenv("SSL_CERT_FILE", str(tmp_path / "authority.pem"))
    monkeypatch.setenv("CAIVI_EMAIL_PASSWORD", "s3cret")
    with mail_server(tls, (b"caivi", b"s3cret")) as server:
        server.handler.profile = (
            f'[email]\nserver = "127.0.0.1"\nport = {server.port}\nuser = "caivi"\nfrom = "caivi@example.org"\n'
            'to = ["chair@example.org", "safety@example.org"]\n'
        )
        set_profile(project, server.handler.profile)
        yield server.handler


def test_each_event_sends_one_message_that_names_no_file_output_or_cell(project, server):
    update(project, **{"ward-7": rows(20, {"allergy": 1}, prefix="MRN55-", release=MARKUP), "ward-9": REFUSED})
    assert (send_alerts(project), send_alerts(project)) == (None, None)
    refusal, finding = server.bodies
    assert (refusal["events"], finding["events"]) == (["file_refused"], ["sentinel_finding", "gate_failed"])
    assert (finding["release"], finding["version"]) == (MARKUP, 1)
    assert not re.search(r"[<@\[{\\]|://|\.org", finding["text"])
    assert not any(word in json.dumps(server.bodies) for word in ("ward-", "MRN55", "Jane", "reviewer-1"))


@pytest.mark.parametrize("name", ["scribe", "2.4.1-rc_2 (ICU/ED)", "退院サマリー"])
def test_an_ordinary_name_is_left_alone(name):
    assert inert(name) == name


def test_a_teams_workflow_gets_an_adaptive_card_at_its_address_as_pasted(project, server):
    set_profile(project, f'[webhook]\nurl = " {server.address}{WORKFLOW} "')
    update(project, first=rows(20, {"allergy": 1}))
    assert send_alerts(project) is None
    (body,) = server.bodies
    assert "scribe 1.0, version 1" in body["attachments"][0]["content"]["body"][0]["inlines"][0]["text"]

    set_profile(project, f'[webhook]\nurl = "{server.address}{WORKFLOW}"\nformat = "json"')
    assert "answered 400" in caivi(project, "alerts", "--test", exits=1).stderr


@pytest.mark.parametrize(
    ("url", "is_teams"),
    [
        ("https://prod-01.example.logic.azure.com:443/workflows/0a/triggers/manual/paths/invoke?sig=x", True),
        (
            f"https://0a.00.environment.api.powerplatform.com:443{WORKFLOW.replace('direct', 'direct/cu/1')}",
            True,
        ),
        ("https://hooks.slack.com/workflows/T0/A0/1/x", False),
    ],
)
def test_a_workflow_is_known_by_its_address(url, is_teams):
    assert parse_profile(f'[webhook]\nurl = "{url}"').webhook.is_teams == is_teams


@pytest.mark.parametrize("answer", [500, 307, SILENCE])
def test_a_message_is_tried_again(project, server, answer):
    update(project, bad=REFUSED)
    server.answers = [(answer, {"Location": "/elsewhere", "Retry-After": "soon"})]
    assert send_alerts(project) is None
    assert (len(server.bodies), project.history.unsent_alerts) == (2, {})


def test_a_short_retry_after_is_waited_out(project, server):
    update(project, bad=REFUSED)
    server.answers = [(429, {"Retry-After": "1"})]
    assert send_alerts(project) is None
    assert server.times[1] - server.times[0] >= 1


@pytest.mark.parametrize("as_date", [False, True])
def test_a_long_retry_after_holds_up_no_run_and_binds_the_next(project, server, monkeypatch, as_date):
    update(project, bad=REFUSED)
    now = time.time()
    server.answers = [(503, {"Retry-After": formatdate(now + 3600, usegmt=True) if as_date else "3600"})]
    assert "answered 503" in send_alerts(project)
    assert (alerts_due(project), send_alerts(project), len(server.bodies)) == (False, None, 1)
    monkeypatch.setattr(time, "time", lambda: now + 7200)
    assert (alerts_due(project), send_alerts(project), len(server.bodies)) == (True, None, 2)


def test_a_dead_webhook_fails_no_run_keeps_its_message_and_hides_its_url(project, server, caplog):
    caplog.set_level(logging.DEBUG, "urllib3")
    update(project, first=rows(5, {"allergy": 1}))
    server.answers = [(503, {})] * 3
    assert "answered 503" in caivi(project, "run").stderr
    assert "1 alert not yet sent" in caivi(project, "status").stdout
    assert send_alerts(project) is None
    assert server.bodies == [server.bodies[0]] * 4
    holders = [path.name for path in project.folder.rglob("*") if path.is_file() and b"s3cret" in path.read_bytes()]
    assert holders == ["caivi.toml"] and "s3cret" not in caplog.text


def test_mail_is_plain_text_and_a_name_adds_no_header(project, mail):
    update(project, first=rows(5, {"allergy": 1}, release="é\nBcc: x@example.org"))
    assert send_alerts(project) is None
    assert [letter["To"] for letter in mail.letters] == ["chair@example.org", "safety@example.org"]
    letter = mail.letters[0]
    assert (letter.get_content_type(), letter["Bcc"], letter.defects) == ("text/plain", None, [])
    assert letter["Date"] and letter["Message-ID"] and letter["From"] == "CAIVI <caivi@example.org>"
    assert letter["Subject"] == letter.get_content().strip() and "scribe é" in letter["Subject"]


def test_a_wrong_mailbox_neither_stops_nor_repeats_the_others(project, server, mail):
    set_profile(project, server.profile + mail.profile)
    update(project, bad=REFUSED)
    mail.unknown = {"chair@example.org"}
    assert "No such user" in send_alerts(project)
    assert "chair@example.org" in send_alerts(project)
    mail.unknown = set()
    assert (send_alerts(project), alerts_due(project)) == (None, False)
    assert [letter["To"] for letter in mail.letters] == ["safety@example.org", "chair@example.org"]
    assert len(server.bodies) == 1


@pytest.mark.parametrize(
    ("variable", "value", "cause"),
    [
        ("CAIVI_EMAIL_PASSWORD", "s3cret-but-old", "535"),
        ("CAIVI_EMAIL_PASSWORD", "s3cret-é", "login"),
        ("CAIVI_EMAIL_PASSWORD", "", "CAIVI_EMAIL_PASSWORD is not set"),
        ("SSL_CERT_FILE", "", "CERTIFICATE_VERIFY_FAILED"),
    ],
)
def test_a_failed_login_gives_its_cause_and_no_password(project, mail, monkeypatch, variable, value, cause):
    monkeypatch.setenv(variable, value)
    said = caivi(project, "alerts", "--test", exits=1).stderr
    assert cause in said and "s3cret" not in said and not mail.letters


@pytest.mark.parametrize("line", ['password = "s3cret"', 'user = "caivi"\nsecurity = "none"'])
def test_a_password_stays_out_of_the_profile_and_off_the_wire(line):
    with pytest.raises(ProfileError, match=r"its password|CAIVI_EMAIL_PASSWORD") as refusal:
        parse_profile(f'[email]\nserver = "smtp.example.org"\nfrom = "a@example.org"\nto = "b@example.org"\n{line}')
    assert "s3cret" not in str(refusal.value)


def test_a_new_webhook_is_not_sent_old_news(project, server):
    set_profile(project, "")
    update(project, first=rows(5, {"allergy": 1}), bad=REFUSED)
    set_profile(project, server.profile)
    assert (send_alerts(project), server.bodies) == (None, [])


def test_overdue_work_is_told_once_and_names_nobody(project, server, monkeypatch):
    update(project, first=rows(5))
    due = dt.date(2026, 3, 2)
    owed = [Owed("reviewer-1", 7, due), Owed("reviewer-2", 3, due), Owed("reviewer-3", 5, dt.date(2026, 4, 1))]
    monkeypatch.setattr(alerts, "owed_of", lambda *_: owed)
    monkeypatch.setattr(alerts, "today", lambda: due)
    assert not alerts_due(project)
    monkeypatch.setattr(alerts, "today", lambda: dt.date(2026, 3, 3))
    assert (alerts_due(project), send_alerts(project), alerts_due(project)) == (True, None, False)
    (body,) = server.bodies
    assert (body["events"], body["outputs"], body["due"]) == (["work_overdue"], 10, "2026-03-02")
    assert "reviewer-" not in json.dumps(body)
    caivi(project, "verify")


def told(server):
    return [(body["release"], body["events"]) for body in server.bodies]


def test_a_name_in_a_usage_log_that_looks_like_a_release_is_told_once(project, server):
    update(project, first=rows(5))
    save_log(project, "monday.csv", logged(3, release="v1.0"))
    caivi(project, "run")
    assert told(server) == [("1.0", ["hold"]), ("v1.0", ["hold"])]
    save_log(project, "tuesday.csv", logged(6, release="v1.0"))
    update(project, more=rows(9), spelt=rows(5, release="v1.0"))
    assert not alerts_due(project)
    caivi(project, "verify")


def test_a_hold_that_a_lost_alias_raises_is_told(project, server):
    set_profile(project, server.profile + '[aliases]\nrelease = { "v1.0" = "1.0" }')
    update(project, first=rows(5))
    save_log(project, "log.csv", logged(3, release="v1.0"))
    update(project)
    assert not alerts_due(project)
    set_profile(project, server.profile)
    update(project)
    assert (send_alerts(project), told(server)) == (None, [("1.0", ["hold"]), ("v1.0", ["hold"])])


def test_only_what_is_new_is_news(project, server):
    update(project, first=rows(200, {"allergy": 1}))
    update(project, more=[row("more")])
    update(project, overruled=[row("note-0", reviewer="adjudicator-1", role="adjudicator")])
    update(project, another=[row("another", "allergy")])
    update(project, late=rows(100, {"reasoning": 100}, prefix="late"))
    found = ("sentinel_finding", "gate_failed")
    assert [version.alerts for version in project.versions(RELEASE)] == [found, (), (), found, ("alarm",)]


def test_a_webhook_that_fails_at_tls_says_so_and_hides_its_url(project, server):
    set_profile(project, server.profile.replace("http://", "https://"))
    update(project, first=rows(20, {"allergy": 1}))
    trouble = send_alerts(project)
    assert ("certificate" in trouble, "s3cret" in trouble) == (True, False)
