"""The holds that a release's reviews raise, and what keeps each the same hold."""

import math
import random
from dataclasses import replace

import numpy as np
import polars as pl
import pytest

from caivi_pipeline.common.names import LAST_DECIMAL_ZEROS, SKELETON_STEPS, skeleton
from caivi_pipeline.holds.look_alike import _stripped
from caivi_pipeline.holds.reviewer import beside_colleagues
from caivi_pipeline.holds.search import find_holds
from caivi_pipeline.profile import parse_profile
from caivi_pipeline.stats.reviewers import LENIENT, log_evidence, log_threshold
from caivi_pipeline.warehouse.database import Warehouse
from tests.support import day, drop, row, rows

JUDGE = {"reviewer": "judge", "role": "automatic"}
CHAIR = {"reviewer": "chair", "role": "adjudicator"}


def sheet(reviews, **reading):
    return drop(reviews, "sheet.csv", **reading)


def holds(kind, *drops, profile=""):
    """The outputs behind each hold of a kind, by its subject."""
    drops = [drop(each) if isinstance(each, list) else each for each in drops]
    with Warehouse(drops, parse_profile(profile)) as warehouse:
        found = find_holds(warehouse, *warehouse.releases)
    assert not any("note-" in each.raised.reason for each in found)
    return {each.raised.subject: each.reviewer or list(each.outputs) for each in found if each.raised.kind == kind}


def behind(kind, *drops, **options):
    return sorted(holds(kind, *drops, **options).values())


def test_a_sentinel_hold_for_each_output():
    reviews = [row("a", "allergy;wrong_patient"), row("b", "formatting|critical"), row("c", "dose|major")]
    assert behind("sentinel", reviews) == [["a"], ["b"]]


@pytest.mark.parametrize(
    ("later", "is_same"),
    [
        (row("a", "allergy", reviewer="reviewer-2"), True),
        (row("a", "allergy|critical;dose"), True),
        (row("a", "allergy;wrong_patient"), False),
        (row("a", "allergy;allergy"), False),
        (row("a", "allergy;dose|critical"), False),
    ],
)
def test_only_a_new_sentinel_error_makes_a_new_hold(later, is_same):
    first = [row("a", "allergy")]
    assert (holds("sentinel", first) == holds("sentinel", first, [later])) == is_same


@pytest.mark.parametrize("name", ["sheet.csv", "another.csv"])
@pytest.mark.parametrize(
    ("change", "is_same"),
    [
        ({"reviewer": "reviewer-2", "setting": "icu_ed"}, False),
        ({"setting": "icu_ed"}, False),
        ({"reviewed_at": day(9)}, False),
        ({"output_date": day(1).date()}, False),
        ({"cluster": "another patient"}, False),
        (CHAIR | {"setting": "icu_ed"}, False),
        ({"reviewer": "reviewer-2", "reviewed_at": day(9)}, True),
        ({"reviewer": "Reviewer 1"}, True),
        ({"reviewed_at": None, "output_date": None, "cluster": None}, True),
        ({"reviewed_at": day(5.5)}, True),
        ({"reviewer": "reviewer-2", "errors": "dose"}, True),
        (CHAIR | {"reviewed_at": day(9)}, True),
        (JUDGE, True),
    ],
    ids=str,
)
@pytest.mark.parametrize("verdict", ["allergy", "dose|critical"])
def test_a_report_that_may_be_of_another_output_is_a_new_hold(verdict, change, is_same, name):
    first = row("a", verdict, reviewed_at=day(5), output_date=day(0).date(), cluster="a patient")
    before = sheet([first, row("b")])
    assert (holds("sentinel", before) == holds("sentinel", before, drop([first | change], name))) == is_same


def test_a_second_opinion_does_not_hide_the_first_reviewers_next_sheet():
    first = [row("a", "allergy", reviewed_at=day(5)), row("a", "allergy", reviewer="reviewer-2", reviewed_at=day(5))]
    assert holds("sentinel", first) != holds("sentinel", first, [row("a", "allergy", reviewed_at=day(35))])


def test_a_labeller_that_runs_again_raises_no_new_hold():
    first, again = ([row("a", "allergy", reviewed_at=day(number), **JUDGE)] for number in (5, 6))
    assert holds("sentinel", first) == holds("sentinel", first, again)


def test_a_clinicians_finding_does_not_hide_under_the_labellers():
    flagged = [row("a", "allergy", **JUDGE)]
    assert holds("sentinel", flagged).keys().isdisjoint(holds("sentinel", flagged, [row("a", "allergy")]))


@pytest.mark.parametrize(
    "later",
    [
        {"errors": "none"},
        {"errors": "dose|critical"},
        {"errors": "dose;dose"},
        {"targeted": True},
        {"setting": "outpatient"},
        {"role": "automatic"},
        {"errors": "none", "role": "adjudicator"},
        {"errors": "none", "reviewed_at": day(0)},
    ],
    ids=str,
)
def test_each_way_in_which_a_save_takes_a_finding_out(later):
    first = row("a", "dose;dose|critical", setting="icu_ed", reviewed_at=day(5))
    assert behind("erased", sheet([first, row("b")]), sheet([first | later, row("b")])) == [["a"]]


@pytest.mark.parametrize(
    ("first", "later"),
    [
        ("formatting", {}),
        ("dose", {"errors": "dose|minor"}),
        ("dose", {"errors": "dose;omission", "setting": "icu_ed", "role": "pharmacist"}),
        ("dose", {"errors": None}),
        ("dose", {"reviewer": "reviewer-2"}),
    ],
)
def test_what_takes_nothing_serious_out(first, later):
    assert not holds("erased", sheet([row("a", first)]), sheet([row("a") | later]))


def test_a_lost_column_a_scaled_grade_and_an_older_date_take_findings_out():
    assert holds("erased", [row("a", "dose")], drop([row("a")], assessed=("omission",)))
    assert holds("erased", [row("a", "dose")], [row("a", "dose|minor")], profile="severities = { minor = 0.1 }")
    assert holds("erased", [row("a", reviewed_at=day(2))], [row("a", "dose", reviewed_at=day(1))])
    assert holds("erased", [row("a", "allergy", **JUDGE)], [row("a", **JUDGE)])


def test_a_save_without_the_cohort_column_takes_findings_out_of_the_cohort():
    assert holds(
        "erased",
        sheet([row("a", "dose", cohort_site="north")]),
        sheet([row("a", "dose")]),
        profile='cohorts = ["site"]',
    )


def test_an_erasure_is_one_hold_until_it_is_undone():
    found, erased, more, half_back = (sheet(rows(n, {"dose": k})) for n, k in [(9, 4), (9, 2), (12, 2), (12, 3)])
    (subject,) = holds("erased", found, erased)
    assert holds("erased", found, erased, more) == {subject: ["note-2", "note-3"]}
    assert holds("erased", found, erased, more, half_back) == {subject: ["note-3"]}
    assert not holds("erased", found, erased, found)
    assert len(holds("erased", found, erased, sheet(rows(9, {"dose": 1})))) == 2
    assert holds("erased", found, erased, found, more).keys() > {subject}


def test_a_new_reading_that_loses_a_finding():
    before = sheet(rows(4, {"allergy": 1, "dose": 2}))

    def read_as(*verdicts):
        return replace(sheet([row(f"note-{n}", each) for n, each in enumerate(verdicts)]), read_before=(before,))

    assert behind("erased", read_as("none", None, "dose", "none")) == [["note-0", "note-1"]]
    assert not holds("erased", read_as("allergy", "dose|major", "dose", "omission"))


def test_adjudications_that_look_like_an_unfilled_sheet():
    flags = rows(30, {"dose": 20})
    assert len(*behind("erased", flags, rows(30, {"dose": 1}, **CHAIR))) == 19
    assert not holds("erased", flags, rows(30, {"dose": 2}, **CHAIR))
    assert not holds("erased", flags, rows(4, **CHAIR))
    once, again = sheet(rows(10, **CHAIR)), sheet(rows(11, **CHAIR))
    assert holds("erased", flags, once) == holds("erased", flags, once, again)


def test_a_flag_that_is_handed_in_after_its_adjudication():
    seen, ruling = [row("a", "dose", reviewed_at=day(4))], [row("a", reviewed_at=day(4), **CHAIR)]
    late, same = ([row("a", flag, reviewer="reviewer-2", reviewed_at=day(2))] for flag in ("allergy", "dose"))
    assert behind("erased", seen, ruling, late) == [["a"]]
    for files in [
        (seen, late, ruling),
        (ruling, seen, late),
        (seen, ruling, same),
        (seen, ruling, late, sheet(ruling)),
    ]:
        assert not holds("erased", *files)


def test_a_reviewer_who_becomes_an_adjudicator_in_a_later_save():
    colleague = [row("a", "allergy", reviewer="reviewer-2")]
    assert behind("erased", colleague, sheet([row("a")]), sheet([row("a", role="adjudicator")])) == [["a"]]


@pytest.mark.parametrize(
    ("first", "second", "alike"),
    [
        (["007", "008"], ["7", "9"], [["007", "7"]]),
        (["n-1", "n-2"], ["N-1", "n 2"], [["n-1", "N-1", "n-2", "n 2"]]),
        (["12"], ["12.0"], [["12", "12.0"]]),
        (["2.4"], ["2.40"], [["2.4", "2.40"]]),
        (["v1"], ["\uff11"], [["v1", "\uff11"]]),
        (["1.1", "1.9"], ["1.10"], []),
        (["007", "7"], ["007", "7", "8"], []),
        (["007"], ["007", "7"], []),
        (["n-1"], ["n-10"], []),
    ],
)
def test_ids_that_look_alike(first, second, alike):
    found = behind("look_alike", list(map(row, first)), list(map(row, second)))
    assert list(map(set, found)) == list(map(set, alike))


def test_look_alikes_stay_one_hold_as_their_files_grow():
    lower, upper, more = rows(5), sheet(rows(3, prefix="Note-")), sheet(rows(5, prefix="Note-"))
    assert holds("look_alike", lower, upper).keys() == holds("look_alike", lower, upper, more).keys()


def test_polars_and_python_strip_an_id_alike():
    rng = random.Random(0)
    texts = ["".join(rng.choices("v00012.,-_ #aé\u200b\u2013", k=rng.randint(1, 9))) for _ in range(3000)]
    assert _stripped(pl.Series(texts), [*SKELETON_STEPS, LAST_DECIMAL_ZEROS]).to_list() == list(map(skeleton, texts))


def test_a_lenient_reviewer_is_judged_only_beside_like_work():
    careful, lax = rows(100, {"omission": 20}), rows(1000, prefix="b", reviewer="reviewer-2")
    assert behind("reviewer", careful, lax) == ["reviewer-2"]
    for other_work in ({"setting": "inpatient"}, {"targeted": True}, {"role": "adjudicator"}):
        assert not holds("reviewer", careful, [each | other_work for each in lax])
    sites = [each | {"cohort_site": each["reviewer"]} for each in careful + lax]
    assert holds("reviewer", sites, profile='cohorts = ["site"]')
    assert not holds("reviewer", sites, profile='cohorts = ["site"]\nstrata = ["site"]')


def test_each_reviewer_beside_colleagues():
    reviews = [each for n, k in enumerate([10, 10, 150]) for each in rows(200, {"dose": k}, f"{n}-", reviewer=f"r{n}")]
    with Warehouse([drop(reviews)], parse_profile("")) as warehouse:
        people = beside_colleagues(warehouse, *warehouse.releases)
    assert people.select("flagged", "expected", "lenient", "harsh").rows()[1:] == [
        (10, 80, True, False),
        (150, 10, False, True),
    ]


def test_the_evidence_is_the_ratio_of_two_binomial_chances():
    feared, tolerated = (ratio * 0.3 / (ratio * 0.3 + 0.7) for ratio in LENIENT)
    expected = 2 * math.log(feared / tolerated) + 38 * math.log((1 - feared) / (1 - tolerated))
    assert log_evidence(np.array([0.3, 1]), np.array([2, 9]), np.array([40, 9]), LENIENT) == pytest.approx(
        [expected, 0]
    )


def test_a_reviewer_at_the_tolerated_rate_is_seldom_held_however_often_we_look():
    chance = 0.5 * 0.25 / (0.5 * 0.25 + 0.75)
    own = (np.random.default_rng(0).random((2000, 500)) < chance).cumsum(axis=1)
    held = (log_evidence(np.array(0.25), own, np.arange(1, 501), LENIENT) >= log_threshold(4)).any(axis=1)
    assert 0 < held.mean() <= 1 / 80
