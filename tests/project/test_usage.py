import datetime as dt
import random
import shutil

import polars as pl
import pytest
from pytest import approx

from caivi_pipeline.common.drops import ReleaseName
from caivi_pipeline.project.due import due
from caivi_pipeline.project.holds import holds_of, resolve
from caivi_pipeline.project.loading import load, load_version, outputs_in
from caivi_pipeline.project.staleness import current_inputs
from caivi_pipeline.project.standing import standing_of
from caivi_pipeline.project.verify import verify
from caivi_pipeline.project.withdraw import withdraw
from tests.project.projects import RELEASE, caivi, logged, save_log, set_profile, update
from tests.support import row, rows


def population(project, *columns):
    log = outputs_in(project, project.spellings(RELEASE), project.log(RELEASE), project.profile, with_ids=True)
    return sorted(log.select("output_id", *columns).rows())


def loaded(project):
    return load(project, current_inputs(project, [RELEASE]))


def verdict(project):
    return standing_of(project, RELEASE).gate.verdict


def without_setting(reviews):
    return [{name: cell for name, cell in review.items() if name != "setting"} for review in reviews]


def test_a_release_with_only_a_log_is_known_and_cannot_pass(project):
    save_log(project, "log.csv", logged(5))
    assert "waiting" in caivi(project, "status").output
    update(project)
    assert project.releases() == [RELEASE]
    assert [task for task in due(project) if task.release] == []
    assert "usage/log.csv (5 rows, 5 new)" in caivi(project, "status").output
    caivi(project, "gate", "1.0", exits=4)
    assert "1.0" in caivi(project, "show").output
    assert "caivi draw" in " ".join(caivi(project, "show", "1.0").stdout.split())
    assert caivi(project, "show", "1.0", "--json").stdout.strip() == "null"
    assert "100% outpatient" in " ".join(caivi(project, "plan", "--expect", 5).stdout.split())
    assert "no review yet" in caivi(project, "explain", "1.0", exits=1).output


def test_a_row_is_stored_once_and_counts_while_any_standing_export_held_it(project):
    chance, everything, standing = random.Random(1), logged(60), {}
    for number in range(12):
        standing[f"{number}.csv"] = chance.sample(everything, chance.randint(1, 25))
        save_log(project, f"{number}.csv", standing[f"{number}.csv"] * 2)
        update(project)
        if number % 3 == 2:
            withdraw(project, f"usage/{(name := chance.choice(list(standing)))}", "the wrong site")
            del standing[name]
        expected = sorted({(each["output_id"],) for export in standing.values() for each in export})
        assert population(project) == expected
        assert outputs_in(project, [RELEASE], project.log(RELEASE), project.profile).height == len(expected)
    stored = pl.read_parquet(project.folder / "store/usage/*/rows-*.parquet")
    assert stored["output_id"].is_unique().all()


@pytest.mark.parametrize("damage", ["cut", "deleted"])
def test_the_cache_holds_no_id_and_can_be_lost(project, damage):
    for day in range(9):
        save_log(project, f"{day}.csv", logged(3, f"secret-{day}-"))
    update(project, week=rows(2, prefix="secret-0-"))
    (cache,) = project.state.rglob("*.arrow")
    assert b"secret" not in cache.read_bytes()
    cache.write_bytes(cache.read_bytes()[:300]) if damage == "cut" else shutil.rmtree(cache.parent)
    assert loaded(project).usage[RELEASE].counts["outputs"].sum() == 27


def test_where_exports_differ_the_higher_acuity_counts_and_else_the_later_value(project):
    save_log(project, "a.csv", logged(1, setting="icu", output_date="2026-01-05"))
    update(project)
    save_log(project, "b.csv", logged(1, output_date="2026-01-06"))
    update(project)
    assert population(project, "setting", "output_date") == [("note-0", "icu_ed", dt.date(2026, 1, 6))]
    withdraw(project, "a.csv", "its settings were wrong")
    assert population(project, "setting") == [("note-0", "outpatient")]


def test_a_log_under_two_names_of_a_release_counts_each_output_once(project):
    set_profile(project, '[aliases]\nrelease = { "v1.0" = "1.0" }')
    save_log(project, "log.csv", logged(4) + logged(6, release="v1.0") + logged(9, release="2.0"))
    update(project)
    assert (project.releases(), len(population(project))) == ([RELEASE, ReleaseName("scribe", "2.0")], 6)


def test_patients_and_other_columns_are_never_stored(project):
    outputs = [each | {"MRN": f"7700{n // 2}881", "note": "Zebulon"} for n, each in enumerate(logged(6))]
    save_log(project, "log.csv", outputs)
    update(project, week=rows(6))
    assert project.scorecard(RELEASE).clusters == 3
    stored = pl.read_parquet(project.folder / "store/usage/*/rows-*.parquet").write_csv()
    assert not any(text in stored for text in ("Zebulon", "77000881"))


def test_a_patient_is_one_however_the_number_is_written_and_a_placeholder_is_nobody(project):
    numbers = ["7700", "007700", "7700.0", "7,700", "\uff17\uff17\uff10\uff10", "A-1", "a1", "n/a", "0", ""]
    save_log(project, "log.csv", [each | {"MRN": mrn} for each, mrn in zip(logged(10), numbers, strict=True)])
    update(project)
    patients = [patient for _, patient in population(project, "cluster")]
    assert [patients.index(each) if each else None for each in patients] == [0] * 5 + [5] * 2 + [None] * 3


def test_a_day_with_no_outputs_is_no_fault(project):
    save_log(project, "friday.csv", logged(3))
    (project.usage / "sunday.csv").write_text("release,output_id,setting\r\n")
    (project.usage / "junk.csv").write_text("release,remarks\r\n")
    intake = update(project)
    assert ([each.origin.name for each in intake.refused], len(population(project))) == (["../usage/junk.csv"], 3)


def test_a_review_is_filled_in_from_the_log(project):
    set_profile(project, 'cohorts = ["language"]')
    save_log(project, "log.csv", logged(3, setting="inpatient", language="Spanish", date="2026-01-05"))
    settings = {"note-0": "", "note-1": "outpatient", "note-2": "icu", "unlisted": "outpatient"}
    update(project, week=[row(output, setting=setting) for output, setting in settings.items()])
    drops, usage, _ = loaded(project)
    day = dt.date(2026, 1, 5)
    assert drops[0].reviews.select("setting", "logged_setting", "cohort_language", "output_date").rows() == [
        ("inpatient", "inpatient", "spanish", day),
        ("inpatient", "inpatient", "spanish", day),
        ("icu_ed", "inpatient", "spanish", day),
        ("outpatient", None, None, None),
    ]
    assert (usage[RELEASE].counts.rows(), usage[RELEASE].days) == ([("inpatient", day.replace(day=1), "spanish", 3)], 1)


def test_an_audit_without_settings_waits_for_a_log(project):
    assert len(update(project, week=without_setting(rows(3))).refused) == 1
    save_log(project, "log.csv", logged(3, setting="icu"))
    update(project)
    assert (list(project.scorecard(RELEASE).settings), project.survey.refused) == (["icu_ed"], [])


def test_a_review_whose_setting_nobody_gives_counts_at_the_highest_acuity_and_bars_a_pass(project):
    save_log(project, "log.csv", logged(2000))
    update(project, week=without_setting(rows(600)))
    assert verdict(project) == "pass"
    update(project, stray=without_setting([row("unlisted")]))
    assert (project.scorecard(RELEASE).settings["pediatric"].outputs, verdict(project)) == (1, "cannot tell")
    assert any("no setting" in reason for reason in standing_of(project, RELEASE).gate.reasons)


@pytest.mark.parametrize(
    "verdict", [{"errors": "dose"}, {"errors": "Allergy (major)"}, {"Error 1": "dose"}, {"allergy": "x", "dose": ""}]
)
def test_an_audit_in_the_wrong_folder_is_refused(project, verdict):
    save_log(project, "week.csv", logged(3, **verdict))
    save_log(project, "log.csv", logged(3, allergy="yes", error="timeout"))
    (refusal,) = update(project).refused
    assert "usage/week.csv was refused" in refusal.message
    assert "Move the file to the inbox" in refusal.message


@pytest.mark.parametrize(
    ("layout", "cell"),
    [
        ('columns = { errors = "Outcome" }', "dose"),
        ('columns = { errors = "Outcome" }\nlabels = { Slip = "dose" }', "Slip"),
        ('class_columns = { dose = "Outcome" }', "yes"),
    ],
)
def test_an_audit_in_the_sites_own_layout_is_refused_as_a_log(project, layout, cell):
    set_profile(project, f'[[source]]\nmatch = "site-a/*"\n{layout}')
    save_log(project, "week.csv", logged(3, Outcome=cell))
    save_log(project, "log.csv", logged(3, Outcome="signed"))
    (refusal,) = update(project).refused
    assert "usage/week.csv was refused" in refusal.message and "Move the file to the inbox" in refusal.message


def test_check_reads_a_file_in_the_usage_folder_as_a_log(project):
    said = caivi(project, "check", save_log(project, "log.csv", logged(3, note="text", MRN="1"))).stdout
    assert all(words in said for words in ("usage/log.csv", '"MRN"', "never stored", "3 (outputs: 3)"))
    assert "moon" in caivi(project, "check", save_log(project, "log.csv", logged(1, setting="moon")), exits=1).stderr


def test_the_day_of_an_output_is_as_the_log_writes_it(project):
    times = ["2026-01-05T23:30:00-05:00", "5 Jan 2026 at 11:30 PM", "2026-01-05 00:00:01", "2026-01-05"]
    save_log(project, "log.csv", [each | {"created_at": time} for each, time in zip(logged(4), times, strict=True)])
    update(project)
    assert {day for _, day in population(project, "output_date")} == {dt.date(2026, 1, 5)}


def test_a_source_for_audits_is_not_applied_to_a_log(project):
    set_profile(
        project, '[[source]]\ncolumns = { errors = "Verdict" }\n[[source]]\nmatch = "usage/*"\nlabels = { x = "icu" }'
    )
    save_log(project, "log.csv", logged(1, setting="x"))
    update(project)
    assert population(project, "setting") == [("note-0", "icu_ed")]


def test_a_growing_log_makes_a_version_only_when_it_changes_the_verdict(project):
    save_log(project, "log.csv", logged(1000))
    update(project, week=rows(300))
    save_log(project, "log.csv", logged(1200))
    set_profile(project, '[reviewers]\nsomeone = { role = "nurse" }')
    update(project)
    assert (len(project.versions(RELEASE)), verdict(project)) == (1, "pass")
    assert load_version(project, RELEASE).usage[RELEASE].counts["outputs"].sum() == 1000
    save_log(project, "log.csv", logged(1300))
    update(project)
    save_log(project, "children.csv", logged(1300, "child-", setting="pediatric"))
    update(project)
    card = project.scorecard(RELEASE)
    assert (card.version, card.change.causes, verdict(project)) == (2, ["usage"], "cannot tell")
    assert card.gate.mix == approx({"outpatient": 0.5, "pediatric": 0.5})
    result = verify(project)
    assert (result.faults, result.recomputed) == ([], 2)


def test_a_resolved_finding_does_not_hide_what_a_growing_log_changes(project):
    save_log(project, "log.csv", logged(1000))
    update(project, week=rows(400, {"allergy": 1}))
    resolve(project, [hold.id for hold in holds_of(project, RELEASE)], by="Safety officer", note="Mended")
    save_log(project, "ward.csv", logged(1, "ward-", setting="inpatient"))
    update(project)
    now = standing_of(project, RELEASE)
    assert (now.card.version, now.gate.verdict, list(now.card.gate.mix)) == (1, "pass", ["outpatient", "inpatient"])
    assert "under 1% inpatient" in now.gate.reasons[0]
    save_log(project, "icu.csv", logged(1000, "icu-", setting="icu_ed"))
    update(project)
    assert (len(project.versions(RELEASE)), verdict(project)) == (2, "cannot tell")
