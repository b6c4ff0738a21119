import datetime as dt

import pytest

from caivi_pipeline.common.clock import today
from caivi_pipeline.common.drops import ReleaseName
from caivi_pipeline.gate.facts import Owed
from caivi_pipeline.portfolio import refresh
from caivi_pipeline.project import pages
from caivi_pipeline.project.holds import resolve
from caivi_pipeline.project.sign import sign
from caivi_pipeline.project.standing import standing_of
from caivi_pipeline.project.take_in import take_in
from caivi_pipeline.project.withdraw import withdraw
from caivi_pipeline.store.integrity import check_hashes
from tests.project.projects import RELEASE, logged, save, save_log, set_profile
from tests.report.audits import LONG, MARKUP
from tests.report.browser import check_page, printed, text_of
from tests.report.projects import live, new_project, run
from tests.support import rows

SECOND = ReleaseName("scribe", "2.0")
CONDITIONS = "Audit again in a month. " * 20 + "Never for children."


def days_ago(days):
    return today() - dt.timedelta(days)


def recent(reviews):
    return [row | {"reviewed_at": str(days_ago(10 + place % 120))} for place, row in enumerate(reviews)]


def first_sheets(page, path):
    """The first sheet on both papers, each of which must end where the summary does."""
    page.goto(path.as_uri())
    sheets = [printed(page, paper) for paper in ("A4", "Letter")]
    assert all("not a certification." in sheet and "Error classes" not in sheet for sheet in sheets)
    return sheets


def test_a_pass_says_what_it_is_for_and_how_old_it_is(page, tmp_path):
    path = live(new_project(tmp_path, "[use.scribe]\noutpatient = 6000", first=recent(rows(400))))
    check_page(page, path)
    for sheet in first_sheets(page, path):
        for fact in ("Passes the site's gate", "100% outpatient", "10 days ago", "6,000 outputs a month", "by month"):
            assert fact in sheet


def test_a_small_audit_says_how_many_reviews_are_still_needed(page, tmp_path):
    sheet = text_of(page, live(new_project(tmp_path, first=rows(100))), ".sheet")
    for fact in ("cannot tell", "100% outpatient", "a pass needs 40", "about 132 more reviewed outputs"):
        assert fact in sheet


def test_the_first_sheet_answers_a_committees_questions(page, tmp_path):
    before = rows(400, {"formatting": 30, "omission": 2}, site="north")
    after = rows(400, {"allergy": 2, "omission": 2}, release="2.0", site="north")
    project = new_project(tmp_path, 'cohorts = ["site"]', first=recent(before + after))
    sign(project, SECOND, 1, by="chair", decision="conditional", note=CONDITIONS)
    run(project, late=recent(rows(40, {"dose": 20}, "late", release="2.0", site="south")))
    resolved, still_open = standing_of(project, SECOND).open_holds
    resolve(project, [resolved.id], by="officer", note="The list is passed on.", owner="pharmacy", due=days_ago(1))
    path = live(project, SECOND)
    check_page(page, path)
    for sheet in first_sheets(page, path):
        for fact in (
            "Fails the site's gate",
            still_open.id,
            resolved.id,
            "The list is passed on.” Owner: pharmacy.",
            "which has passed",
            "More risk from dose",
            "Less risk from formatting",
            "in south against",
            "Version 2 is not signed",
            "Outputs: was 400; now 440",
            "dose +20",
            CONDITIONS,
        ):
            assert fact in sheet
    assert "omission" not in page.locator("section", has_text="More risk from").inner_text()
    assert "CAI" not in page.inner_text(".sheet")


@pytest.mark.parametrize("name", [LONG, MARKUP, "الإصدار الثاني", "電子カルテ要約支援システム" * 3], ids=range(4))
def test_what_does_not_fit_on_the_first_sheet_follows_it_in_full(name, page, tmp_path):
    common = {"tool": name, "site": name}
    found = {"allergy": 9, "dose": 30, "": 30}
    reviews = rows(60, release="0", **common) + rows(120, found, release=name, **common)
    reviews += rows(40, {"reasoning": 30}, "icu", release=name, tool=name, site="x", setting="icu", role="other")
    project = new_project(tmp_path, 'cohorts = ["site"]', first=recent(reviews))
    own = ReleaseName(name, name)
    for note in (CONDITIONS, name, 9 * CONDITIONS + " The very end."):
        sign(project, own, 1, by=name, decision="conditional", note=note)
    run(project, bad=rows(30, {"patient name": 30}), late=rows(3, prefix="late", release=name, **common))
    path = live(project, own)
    check_page(page, path, axe=name == MARKUP)
    for sheet in first_sheets(page, path):
        assert "Every sign-off, with its conditions, follows" in sheet
    text = text_of(page, path)
    for fact in ("The very end.", "bad.csv", "row 2", *(hold.id for hold in standing_of(project, own).open_holds)):
        assert fact in text
    assert "patient name" not in text
    targets = page.locator("a[href^='#']").evaluate_all("links => links.map(link => link.hash)")
    assert [page.locator(target).count() for target in targets] == [1] * len(targets)


def test_it_says_who_is_late(page, tmp_path, monkeypatch):
    owed = [Owed("physician-1", 12, days_ago(3)), Owed("physician-2", 5, days_ago(-4))]
    monkeypatch.setattr("caivi_pipeline.project.standing.owed_of", lambda *_: owed)
    path = live(new_project(tmp_path, first=rows(400)))
    sheet = text_of(page, path, ".sheet")
    assert "cannot tell" in sheet
    assert "physician-1 is late with 12 reviews" in sheet
    assert "physician-2" not in sheet
    assert "physician-2 5" in text_of(page, path)


def test_a_release_with_no_scorecard_has_a_true_page(page, tmp_path):
    project = new_project(tmp_path, first=rows(400))
    sign(project, RELEASE, 1, by="chair", decision="approved", note="For adults.")
    assert "Passes" in text_of(page, live(project))
    withdraw(project, "first.csv", "Another tool's audit")
    save_log(project, "log.csv", logged(50, release="2.0"))
    save(project, "new.csv", rows(5, release="3.0"))
    take_in(project)
    for name, facts in {
        "1.0": ["None of its reviews counts any more", "approved by chair", "For adults."],
        "2.0": ["no output has been reviewed yet"],
        "3.0": ["have not been scored yet"],
    }.items():
        path = live(project, ReleaseName("scribe", name))
        check_page(page, path, axe=name == "1.0")
        assert all(fact in text_of(page, path, ".sheet") for fact in ("cannot tell", *facts))
    withdraw(project, "new.csv", "A trial")
    assert not live(project, ReleaseName("scribe", "3.0")).exists()


def test_a_name_that_is_joined_to_another_stops_saying_pass(page, tmp_path):
    project = new_project(tmp_path, first=rows(400) + rows(5, {"allergy": 1}, "b", release="2.0"))
    assert "Passes" in text_of(page, live(project))
    set_profile(project, '[aliases]\nrelease = { "1.0" = "2.0" }')
    path = live(run(project))
    check_page(page, path)
    assert "pass" not in text_of(page, path).lower()
    page.get_by_role("link", name="release 2.0").click()
    assert "Fails the site's gate" in page.inner_text(".sheet")


def test_no_page_says_pass_while_the_profile_is_broken(page, tmp_path):
    project = new_project(tmp_path, first=rows(400))
    live(project)
    set_profile(project, 'lambda = "sixty"')
    assert pages.portfolio_is_stale(project)
    assert "cannot tell" in text_of(page, live(project))
    assert "Cannot tell" in text_of(page, project.portfolio, "tbody")
    assert not pages.portfolio_is_stale(project)


def test_only_pages_that_changed_are_written_and_all_of_them_on_a_new_day(tmp_path, monkeypatch):
    project = new_project(tmp_path, first=[row for name in "1234" for row in rows(5, release=name)])
    refresh.refresh_portfolio(project)

    def rewritten():
        assert pages.portfolio_is_stale(project)
        before = {path: path.stat().st_ino for path in tmp_path.rglob("index.html")}
        refresh.refresh_portfolio(project)
        assert not pages.portfolio_is_stale(project)
        return {path.parent.name for path in tmp_path.rglob("index.html") if before.get(path) != path.stat().st_ino}

    run(project, more=rows(1, prefix="more", release="2"))
    assert rewritten() == {"2", "3", "scorecards"}  # 3 is compared with 2
    (project.scorecards / "scribe/4/index.html").write_text("Passes")
    assert rewritten() == {"4"}
    (project.scorecards / "scribe/1/index.html").unlink()
    assert rewritten() == {"1"}
    tomorrow = days_ago(-1)
    for module in (pages, refresh):
        monkeypatch.setattr(module, "today", lambda: tomorrow)
    assert rewritten() == {"1", "2", "3", "4", "scorecards"}


def test_the_check_of_the_store_passes_over_live_pages_only(tmp_path):
    path = live(new_project(tmp_path, first=rows(5)))
    assert check_hashes(tmp_path).faults == []
    (path.parent / "v0001/index.html").write_text("Passes")
    assert len(check_hashes(tmp_path).faults) == 1


def test_an_automatic_label_does_not_make_the_evidence_look_recent(tmp_path):
    labelled = rows(1, reviewer="labeller", role="automatic", reviewed_at=days_ago(0))
    project = new_project(tmp_path, first=rows(400, reviewed_at=days_ago(500)), labels=labelled)
    assert "The newest review was 500 days ago" in live(project).read_text()
    assert "Last review 500 days ago" in project.portfolio.read_text()
