"""Which files count, in what order, and what happens when they or the profile change."""

import errno
import os
import shutil
from unittest.mock import Mock

import pytest

from caivi_pipeline.calibrate.files import refresh_calibration
from caivi_pipeline.common.drops import ReleaseName
from caivi_pipeline.common.errors import ProfileError, RefusedError
from caivi_pipeline.intake import opening
from caivi_pipeline.project import inbox, storing, survey, take_in
from caivi_pipeline.project.events import ProjectEvents
from caivi_pipeline.project.loading import load_version, reviews_in
from caivi_pipeline.project.staleness import evidence_gaps, stale_releases
from caivi_pipeline.project.withdraw import withdraw
from caivi_pipeline.store import reviews
from tests.project.projects import RELEASE, caivi, save, set_profile, update
from tests.support import errors_found, row, rows, write_csv


def found(project):
    return errors_found(project.scorecard(RELEASE))


def unsigned(reviews):
    return [{key: value for key, value in each.items() if key != "reviewer"} for each in reviews]


def labels(meaning):
    return f'[[source]]\nmatch = "site*"\nlabels = {{ Slip = "{meaning}" }}\n'


def test_files_that_arrive_together_are_ordered_by_time_then_name(project):
    for name, errors, time in (("a", "dose", 3e8), ("c", "omission", 2e8), ("b", "negation", 2e8)):
        os.utime(save(project, f"{name}.csv", [row("n0", errors)]), (time, time))
    assert [entry.origin.name for entry in update(project).taken] == ["b.csv", "c.csv", "a.csv"]
    assert found(project) == {"dose": 1}


def test_temporary_and_hidden_files_are_not_drops(project):
    for name in ("~$a.xlsx", ".~lock.a.csv#", ".git/a.csv", "a.csv.part", "a.TMP", "a.csv~", "Thumbs.db", "site/a.csv"):
        save(project, name, rows(1))
    os.mkfifo(project.inbox / "pipe.csv")
    (project.inbox / "site/loop").symlink_to(project.inbox)
    assert [file.origin.name for file, _ in project.rescan().waiting] == ["site/a.csv"]


def test_a_name_that_is_not_text_can_be_taken_in(project):
    save(project, os.fsdecode(b"caf\xe9.csv"), rows(1))
    assert [entry.origin.name for entry in take_in.take_in(project).taken] == ["caf\\xe9.csv"]


def test_what_cannot_be_opened_holds_up_the_gate(project):
    update(project, first=rows(2))
    (project.inbox / "knot.csv").symlink_to("knot.csv")
    assert list(project.rescan().inbox.unreadable) == ["knot.csv"]
    assert "cannot be opened" in evidence_gaps(project, RELEASE)[0]


def test_an_unchanged_file_is_hashed_once_and_a_rewrite_is_always_seen(project, monkeypatch):
    hashed, real = [], inbox.file_sha256
    monkeypatch.setattr(inbox, "file_sha256", lambda path: hashed.append(path) or real(path))
    path = save(project, "a.csv", [row("n0")])
    project.rescan()
    project.rescan()
    assert len(hashed) == 2  # so new that a rewrite could have the same times

    monkeypatch.setattr(inbox, "_CLOCK_TICK_SECONDS", 0)
    (before,) = project.rescan().inbox.files
    project.rescan()
    assert len(hashed) == 3

    times = path.stat()
    while path.stat().st_ctime_ns == times.st_ctime_ns:
        save(project, "a.csv", [row("n0", "dose")])
        os.utime(path, ns=(times.st_atime_ns, times.st_mtime_ns))
    (after,) = project.rescan().inbox.files
    assert (after.size, after.origin != before.origin) == (before.size, True)


def test_an_unattended_run_waits_for_a_fresh_file_whatever_its_date(project):
    os.utime(save(project, "a.csv", rows(1)), (1e9, 1e9))
    assert take_in.take_in(project, quiet_seconds=600).taken == []
    assert project.survey.inbox.arriving == ["a.csv"]


def test_a_file_that_changes_while_it_is_read_is_not_stored_under_the_old_hash(project, monkeypatch):
    def read_after_a_save(*arguments, real=take_in.read_audits, **options):
        save(project, "a.csv", [row("n0", "dose")])
        return real(*arguments, **options)

    with monkeypatch.context() as patch:
        patch.setattr(take_in, "read_audits", read_after_a_save)
        update(project, a=[row("n0")])
    assert not project.entries
    update(project)
    assert found(project) == {"dose": 1}


def test_trouble_with_one_file_holds_up_no_other_and_quotes_nothing(project, monkeypatch):
    def encode(table, real=storing.encode_parts):
        if table.height == 1:
            raise ValueError("cannot convert 'Jane Roe'")
        return real(table)

    monkeypatch.setattr(storing, "encode_parts", encode)
    intake = update(project, a=rows(1), b=rows(2))
    assert [entry.origin.name for entry in intake.taken] == ["b.csv"]
    assert ("a.csv" in intake.failures[0], "Jane" in intake.failures[0]) == (True, False)
    assert [file.origin.name for file, _ in project.survey.waiting] == ["a.csv"]


def test_a_save_that_lost_rows_says_so_and_they_count_until_withdrawn(project):
    (first,) = update(project, a=rows(4, {"dose": 2})).taken
    (second,) = update(project, a=[row("note-0", ""), *rows(4)[2:]]).taken
    assert (second.left_behind, found(project)) == (2, {"dose": 2})
    withdraw(project, first.origin.sha256[:8], "replaced")
    update(project)
    assert (project.scorecard(RELEASE).outputs, found(project)) == (2, {})


def test_tidying_the_inbox_undoes_no_correction_and_no_withdrawal(project):
    update(project, first=[row("n0", "dose")], wrong=[row("n1", "allergy")])
    withdraw(project, "wrong.csv", "another tool's")
    update(project, fix=[row("n0", "omission")])
    (project.inbox / "old").mkdir()
    shutil.copy(project.inbox / "first.csv", project.inbox / "old")
    shutil.move(project.inbox / "wrong.csv", project.inbox / "old")
    assert update(project).taken == []
    assert (found(project), len(project.survey.copies)) == ({"omission": 1}, 2)


def test_the_same_bytes_are_two_reviewers_when_files_name_them_but_a_move_is_not(project):
    for name in ("one/review.csv", "two/review.csv"):
        save(project, name, unsigned([row("n0")]))
    update(project)
    assert project.scorecard(RELEASE).reviews == 2
    (project.inbox / "two").rename(project.inbox / "archive")
    assert update(project).taken == []


def test_the_same_bytes_are_two_drops_when_the_profile_reads_them_differently(project):
    set_profile(project, "".join(f'[[source]]\nmatch = "{n}*"\nconstants = {{ release = "{n}" }}\n' for n in "ab"))
    review = {"output_id": "n0", "reviewer": "reviewer-1", "setting": "ICU", "errors": "none"}
    update(project, a=[review], b=[review])
    assert [name.release for name in project.releases()] == ["a", "b"]


@pytest.mark.parametrize("moved", [False, True])
def test_a_new_reading_keeps_its_place_in_the_order(project, moved):
    set_profile(project, labels("dose"))
    update(project, site=[row("n0", "Slip"), row("n1", "Slip")])
    update(project, fix=[row("n0", "negation")])
    if moved:
        (project.inbox / "site.csv").rename(project.inbox / "site-done.csv")
    set_profile(project, labels("omission"))
    update(project)
    assert found(project) == {"omission": 1, "negation": 1}
    assert project.scorecard(RELEASE).change.causes == ["profile"]
    assert load_version(project, RELEASE, 1).drops[0].reviews["errors"].to_list() == ["dose", "dose"]
    assert not project.survey.waiting


def test_a_reading_that_comes_out_the_same_stores_and_scores_nothing(project):
    update(project, a=rows(3, {"dose": 1}))
    set_profile(project, 'roles = ["resident"]')
    (again,) = take_in.take_in(project).taken
    assert (again.rereads, again.files, stale_releases(project)) == (1, {}, [])


def test_a_refused_second_reading_loses_nothing(project):
    set_profile(project, labels("dose"))
    update(project, site=[row("n0", "Slip")])
    set_profile(project, "")
    assert len(update(project).refused) == 1
    assert (found(project), len(evidence_gaps(project, RELEASE))) == ({"dose": 1}, 1)
    set_profile(project, labels("dose"))
    update(project)
    assert (project.scorecard(RELEASE).version, evidence_gaps(project, RELEASE)) == (1, [])


def test_a_withdrawn_drop_is_not_read_again(project):
    set_profile(project, labels("dose"))
    update(project, site=[row("n0", "Slip")])
    withdraw(project, "inbox/site.csv", "a test")
    set_profile(project, labels("omission"))
    assert update(project).taken == []
    with pytest.raises(RefusedError, match="no current score"):
        project.scorecard(RELEASE)
    assert (project.current_scorecards(), project.scorecard(RELEASE, 1).outputs) == ([], 1)


def test_a_profile_must_keep_or_map_the_classes_in_the_store(project):
    update(project, a=rows(2, {"dose": 1}))
    (project.inbox / "a.csv").unlink()
    medication = "[classes.medication]\nweight = 1\nharm = 0.1\nintercept = 0.5\n"
    set_profile(project, medication)
    with pytest.raises(ProfileError, match="dose"):
        update(project)
    set_profile(project, medication + 'aliases = ["dose"]')
    update(project)
    assert found(project) == {"medication": 1}


def test_a_refusal_is_recorded_once_until_the_file_the_profile_or_caivi_changes(project, monkeypatch):
    intake = update(project, site=[row("n0", "Slip")])
    (refusal,) = intake.refused
    assert ("Slip" in intake.details[refusal.number], "Slip" in refusal.message) == (True, False)
    assert (update(project).refused, len(project.survey.refused)) == ([], 1)
    monkeypatch.setattr(survey, "__version__", "99")
    assert len(project.rescan().waiting) == 1
    set_profile(project, labels("dose"))
    assert (len(update(project).taken), project.survey.refused) == (1, [])


@pytest.mark.parametrize("remedy", ["correct", "rename and correct", "withdraw"])
def test_a_refused_file_is_a_gap_even_once_deleted(project, remedy):
    update(project, good=rows(2), late=[row("n9", "alergy")])
    (project.inbox / "late.csv").unlink()
    update(project)
    assert evidence_gaps(project, RELEASE) == [
        "1 refused file must still be corrected or withdrawn. See `caivi status`."
    ]
    if remedy == "withdraw":
        withdraw(project, "late.csv", "a test")
        update(project)
    elif remedy == "correct":
        update(project, late=[row("n9", "allergy")])
    else:
        update(project, renamed=[row("n9", "alergy")])
        update(project, renamed=[row("n9", "allergy")])
    assert evidence_gaps(project, RELEASE) == []


@pytest.mark.parametrize("others", [0, 1, 3, 300])
@pytest.mark.parametrize("is_corrected", [True, False])
def test_a_refused_file_of_any_size_is_corrected_only_by_its_own_rows(project, others, is_corrected):
    update(project, good=rows(2), export=[row("n9", "alergy"), *rows(others, prefix="first-")])
    prefix, flagged = ("first-", "n9") if is_corrected else ("next-", "n10")
    update(project, export=[row(flagged, "allergy"), *rows(others, prefix=prefix)])
    assert (evidence_gaps(project, RELEASE) == []) == is_corrected


@pytest.mark.parametrize(("output", "is_corrected"), [("n9", True), ("n10", False)])
def test_a_refused_file_with_no_column_of_ids_is_corrected_by_nearly_all_its_cells(project, output, is_corrected):
    unnamed = {"which" if column == "output_id" else column: cell for column, cell in row("n9", "allergy").items()}
    assert update(project, good=rows(2), export=[unnamed]).refused
    update(project, export=[row(output, "allergy")])
    assert (evidence_gaps(project, RELEASE) == []) == is_corrected


def test_a_release_is_read_without_the_other_large_releases(project, monkeypatch):
    monkeypatch.setattr(reviews, "SHARED_PART_ROWS", 5)
    sizes = {"a": 2, "b": 3, "c": 9, "d": 1}
    save(project, "all.csv", [each for name, size in sizes.items() for each in rows(size, release=name)][::-1])
    (entry,) = take_in.take_in(project).taken
    assert [[name.release for name in part.releases] for part in entry.parts] == [["a", "b"], ["c"], ["d"]]
    (project.folder / entry.parts[1].path).unlink()
    (drop,) = reviews_in(project, [([ReleaseName("scribe", "b")], [entry])])
    assert drop.reviews["output_id"].to_list() == ["note-2", "note-1", "note-0"]


def test_a_link_to_a_share_that_is_down_holds_up_the_gate(project, tmp_path):
    update(project, first=rows(2))
    (project.inbox / "site").symlink_to(tmp_path / "not mounted")
    assert list(project.rescan().inbox.unreadable) == ["site"]


@pytest.mark.parametrize("error", [OSError(errno.EIO, "Input/output error"), OSError("Stale handle (os error 116)")])
def test_a_file_that_the_system_failed_to_read_goes_on_waiting(project, monkeypatch, error):
    with monkeypatch.context() as patch:
        patch.setattr(opening, "read_file", Mock(side_effect=error))
        (failure,) = update(project, a=rows(2)).failures
    assert ("cannot be read" in failure, project.entries, len(project.survey.waiting)) == (True, [], 1)
    assert len(update(project).taken) == 1


@pytest.mark.parametrize("content", ["", "release,output_id,setting,errors\n"])
def test_emptying_a_file_loses_nothing(project, content):
    update(project, a=rows(2, {"allergy": 1}))
    (project.inbox / "a.csv").write_text(content)
    assert (update(project).failures, found(project)) == ([], {"allergy": 1})


def test_a_folder_is_withdrawn_with_its_refusals_and_without_its_neighbours(project):
    for name, errors in {"site/a": "dose", "site/old/b": "dose", "site/c": "alergy", "site-2/a": "omission"}.items():
        save(project, f"{name}.csv", [row(name, errors)])
    update(project)
    withdraw(project, "inbox/site/", "another tool's")
    update(project)
    assert (found(project), evidence_gaps(project, RELEASE)) == ({"omission": 1}, [])


def test_a_path_that_could_mean_two_files_withdraws_neither(project, monkeypatch):
    save(project, "site/a.csv", [row("n1")])
    update(project, a=[row("n0")])
    monkeypatch.chdir(project.inbox / "site")
    with pytest.raises(RefusedError, match="could mean"):
        withdraw(project, "a.csv", "a test")


def test_events_that_the_system_failed_to_read_are_tried_again(project, monkeypatch):
    write_csv(project.folder / "events/reports.csv", [{"class": "dose", "setting": "ICU", "outcome": "harm"}])
    monkeypatch.setattr(opening, "read_file", Mock(side_effect=OSError(errno.EIO, "Input/output error")))
    with pytest.raises(RefusedError, match="cannot be read"):
        refresh_calibration(project)
    assert ProjectEvents(project).is_stale
    assert "events/" in evidence_gaps(project, RELEASE)[0]


def test_an_audit_among_the_events_is_a_gap_until_it_is_moved(project):
    update(project, good=rows(300))
    write_csv(project.folder / "events/reports.csv", [{"class": "dose", "setting": "ICU", "intercepted": "yes"}])
    caivi(project, "gate", "1.0")
    misplaced = write_csv(project.folder / "events/week2.csv", [row("late", "allergy")])
    assert "1 file in events/" in caivi(project, "gate", "1.0", exits=4).stdout
    caivi(project, "run", exits=1)
    assert "1 file in events/" in project.portfolio.read_text()
    shutil.rmtree(project.state)
    caivi(project, "gate", "1.0", exits=4)
    misplaced.rename(project.inbox / misplaced.name)
    update(project)
    assert evidence_gaps(project, RELEASE) == []
    caivi(project, "gate", "1.0", exits=3)


def test_a_source_for_refused_events_ends_the_gap(project):
    update(project, good=rows(2))
    write_csv(project.folder / "events/pharmacy.csv", [{"class": "dose", "setting": "ICU"}])
    assert len(evidence_gaps(project, RELEASE)) == 1
    set_profile(project, '[[source]]\nmatch = "pharmacy*"\nconstants = { intercepted = "yes" }')
    assert evidence_gaps(project, RELEASE) == []


@pytest.mark.parametrize(("outcome", "gaps"), [({"intercepted": "perhaps"}, 0), ({"harm": "major"}, 1)], ids=str)
def test_refused_events_hold_no_gate_unless_they_could_be_an_audit(project, outcome, gaps):
    update(project, good=rows(2))
    write_csv(project.folder / "events/week.csv", [{"errors": "dose", "setting": "ICU", **outcome}])
    assert len(evidence_gaps(project, RELEASE)) == gaps
