import json

import pytest

import caivi_pipeline
from caivi_pipeline.common.drops import ReleaseName
from caivi_pipeline.gate.neighbours import look_alike_holds
from caivi_pipeline.project.project import Project
from caivi_pipeline.project.standing import standing_of
from caivi_pipeline.store.entries import Published
from tests.project.projects import RELEASE, caivi, logged, new_project, save_log, set_profile, update
from tests.support import row, rows, write_csv

DONE = ("--by", "Safety officer", "--note", "The tool now gets the allergy list")


def holds(project, *release):
    return json.loads(caivi(project, "holds", *release, "--json").stdout)


def now(project, name=RELEASE):
    return standing_of(Project(project.folder), name)


def test_a_resolved_finding_stays_resolved_and_on_record(project):
    update(project, audit=rows(3000, {"allergy": 1}, prefix="MRN-"))
    (hold,) = holds(project)
    assert (hold["kind"], hold["tool"], hold["release"], now(project).gate.verdict) == ("sentinel", *RELEASE, "fail")
    caivi(project, "resolve", hold["id"].upper(), *DONE, "--owner", "Informatics lead", "--due", "2030-01-31")
    update(project, audit=[row("MRN-new"), *rows(3000, {"allergy": 1}, prefix="MRN-")])
    found = now(project)
    assert (holds(project), found.gate.verdict, found.card.sentinel_outputs) == ([], "pass", 1)
    assert [(each.hold.id, each.resolution.owner) for each in found.resolved_holds] == [
        (hold["id"], "Informatics lead")
    ]
    assert found.card.gate.verdict == "fail"  # as published, which knows of no resolution
    assert not any(b"MRN-" in path.read_bytes() for path in (project.folder / "store/ledger").iterdir())
    caivi(project, "verify")


def test_a_resolution_does_not_cover_the_next_finding(project):
    update(project, audit=rows(3000, {"allergy": 1}))
    caivi(project, "resolve", holds(project)[0]["id"], *DONE)
    update(project, late=[row("late", "allergy")], other=[row("note-0", "allergy", release="2.0")])
    assert [hold["release"] for hold in holds(project)] == ["1.0", "2.0"]
    assert now(project).gate.verdict == "fail"


@pytest.mark.parametrize("other", [{"setting": "icu_ed"}, {"reviewed_at": "2026-03-02"}], ids=str)
def test_a_resolution_does_not_cover_a_second_sheet_that_reuses_the_id(project, other):
    set_profile(project, '[webhook]\nurl = "http://127.0.0.1:9/"')
    update(project, week1=rows(3000, {"allergy": 1}, reviewed_at="2026-02-02"))
    caivi(project, "resolve", holds(project)[0]["id"], *DONE)
    update(project, week2=rows(10, {"allergy": 1}, **other))
    (hold,) = holds(project)
    assert (now(project).gate.verdict, project.version(RELEASE).alerts) == ("fail", ("sentinel_finding", "gate_failed"))
    assert "week2.csv" in caivi(project, "explain", hold["id"]).stdout
    caivi(project, "withdraw", "week2.csv", "--reason", "its IDs were used twice")
    update(project)
    assert (holds(project), now(project).gate.verdict) == ([], "pass")
    caivi(project, "verify")


def test_a_resolution_outlasts_a_move_a_roster_and_a_usage_log(project):
    update(project, audit=rows(3000, {"allergy": 1}))
    caivi(project, "resolve", holds(project)[0]["id"], *DONE)
    (project.inbox / "audit.csv").rename(project.inbox / "moved.csv")
    update(project)
    assert holds(project) == []
    update(project, moved=rows(3010, {"allergy": 1}))
    assert holds(project) == []
    set_profile(project, '[reviewers]\nphysician-1 = { role = "physician", aliases = ["reviewer-1"] }')
    save_log(project, "log.csv", logged(4000, output_date="2026-03-01", mrn="7"))
    update(project)
    assert (holds(project), len(now(project).resolved_holds)) == ([], 1)


def test_two_projects_give_one_finding_different_ids(project, tmp_path):
    other = new_project(tmp_path / "other")
    for each in (project, other):
        update(each, audit=[row("1", "allergy")])
    assert holds(project)[0]["id"] != holds(other)[0]["id"]


@pytest.mark.parametrize(
    ("more", "cause"),
    [
        (["0" * 12, *DONE], "no hold 000000000000"),
        (["--by", " ", "--note", "x"], "needs a name"),
        ([*DONE, "--due", "2030-01-01"], "--owner"),
    ],
)
def test_a_bad_resolution_records_nothing(project, more, cause):
    update(project, audit=[row("1", "allergy")])
    assert cause in caivi(project, "resolve", holds(project)[0]["id"], *more, exits=1).stderr
    assert len(holds(project)) == 1


def test_each_new_hold_is_news_for_the_webhook(project):
    set_profile(project, '[webhook]\nurl = "http://127.0.0.1:9/"')
    update(project, audit=rows(400, {"dose": 3}))
    update(project, again=rows(400))
    update(project, more=rows(10, prefix="more-"))
    update(project, other=rows(10, {"allergy": 1}, release="2.0"))
    news = [entry.alerts for entry in project.entries if isinstance(entry, Published)]
    assert news == [(), ("hold",), (), ("sentinel_finding", "gate_failed")]


def are_alike(*releases):
    return bool(look_alike_holds([ReleaseName("scribe", release) for release in releases]))


@pytest.mark.parametrize(
    "typed",
    [
        "v2.4",
        "V 2.4",
        "version 2.4",
        "Scribe v2.4",
        "release 2.4",
        "2,4",
        "2.40",
        "2.4.0",
        "02.4",
        "2.4.",
        "(2.4)",
        "2.4\u200b",
        "\uff12.\uff14",
        "v2.40.0",
        "02-Apr",
        "2026-04-02",
    ],
)
def test_spellings_of_one_release(typed):
    assert are_alike("2.4", typed)


@pytest.mark.parametrize(
    "releases",
    [
        ("2.4", "24"),
        ("2.4", "2.4.1"),
        ("1", "10"),
        ("1.0.1", "1.1"),
        ("2.4", "2.4b"),
        ("1.1", "1.9", "1.10"),
        ("1-23", "12-3"),
        ("2026-04-02", "2026-02-04", "2.5"),
    ],
)
def test_releases_that_differ(releases):
    assert not are_alike(*releases)


def test_a_1_9_does_not_excuse_another_spelling_of_1_10():
    assert are_alike("1.1", "1.10") and are_alike("1.9", "1.10", "v1.10") and are_alike("beta-2", "Beta_2")


@pytest.mark.parametrize(
    ("other", "held"),
    [(("Scribe", "7"), True), (("default", "v2.4"), True), (("scirbe", "7"), False)]
    + [((tool, "2.4"), True) for tool in ("scirbe", "scibe", "scrobe")]
    + [((tool, "2.4"), False) for tool in ("advisor", "scribe2", "scribe-b", "scriber")],
)
def test_tools(other, held):
    names = [ReleaseName("scribe", "2.4"), ReleaseName(*other)]
    assert set(look_alike_holds(names)) == (set(names) if held else set())


def test_an_alias_joins_stored_reviews_and_decisions_and_can_be_undone(project):
    update(project, audit=rows(300), other=rows(10, {"dose": 1}, prefix="x-", release="v1.0"))
    caivi(project, "sign", "v1.0", "--version", 1, "--by", "Committee chair", "--decision", "rejected")
    assert [hold["release"] for hold in holds(project)] == ["1.0", "v1.0"]
    (project.inbox / "other.csv").unlink()
    set_profile(project, '[aliases]\nrelease = { "v1.0" = "1.0" }')
    update(project)
    found = now(project)
    assert (project.releases(), found.card.outputs, found.gate.verdict, holds(project)) == ([RELEASE], 310, "fail", [])
    assert json.loads(caivi(project, "gate", "v1.0", "--json", exits=3).stdout)["release"] == "1.0"
    set_profile(project, "")
    update(project)
    assert (len(project.releases()), now(project).card.outputs) == (2, 300)
    caivi(project, "verify")


def test_a_hold_on_two_names_ends_with_a_withdrawal(project):
    update(project, audit=rows(300), other=rows(10, release="1.00"))
    caivi(project, "withdraw", "other.csv", "--reason", "a trial")
    assert now(project).gate.verdict == "pass"


def test_the_roster_gives_stored_reviews_a_role_and_restates_only_what_it_changes(project):
    update(project, audit=rows(300, role="other", reviewer="R1") + rows(300, release="2.0", reviewer="reviewer-2"))
    assert now(project).gate.verdict == "cannot tell"
    (project.inbox / "audit.csv").unlink()
    set_profile(project, '[reviewers]\nreviewer-1 = { role = "Doctor", aliases = ["r1"] }')
    update(project)
    assert (now(project).gate.verdict, now(project).card.reviewers) == ("pass", {"physician": 1})
    assert [card.version for card in project.current_scorecards()] == [2, 1]
    set_profile(project, "")
    caivi(project, "verify")


def test_scoring_files_with_no_project_applies_the_same_names(tmp_path):
    audit = write_csv(tmp_path / "audit.csv", rows(300, role="other") + rows(90, {"allergy": 1}, "x-", release="v1.0"))
    roster = {"reviewer-1": {"role": "physician"}}
    apart = caivi_pipeline.score(audit, caivi_pipeline.Profile(reviewers=roster))
    assert [card.gate.verdict for card in apart] == ["cannot tell", "fail"]
    (joined,) = caivi_pipeline.score(audit, caivi_pipeline.Profile(aliases={"release": {"v1.0": "1.0"}}))
    assert (joined.outputs, joined.gate.verdict) == (390, "fail")


def test_a_source_that_moves_a_stored_file_holds_both_releases(project):
    source = '[[source]]\nmatch = "week*"\nconstants = {{ release = "{}" }}'.format
    unnamed = [
        {column: cell for column, cell in each.items() if column != "release"} for each in rows(300, {"dose": 1})
    ]
    set_profile(project, source("1.0"))
    update(project, week1=unnamed, other=rows(300, prefix="x-"))
    set_profile(project, source("2.0"))
    update(project)
    lost, gained = holds(project)
    assert [now(project, name).gate.verdict for name in project.releases()] == ["cannot tell"] * 2
    assert "week1.csv" in caivi(project, "explain", "2.0", "--hold", gained["id"]).stdout
    caivi(project, "resolve", lost["id"], *DONE)
    assert (now(project).gate.verdict, holds(project)) == ("pass", [gained])
    set_profile(project, source("1.0"))
    update(project)
    assert holds(project) == []
