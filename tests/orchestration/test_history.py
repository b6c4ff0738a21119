"""Our quicker ways to read and write Dagster's history, beside Dagster's own."""

import pickle
import subprocess
import sys

import dagster as dg
import polars as pl
from dagster._core.storage.event_log import ConsolidatedSqliteEventLogStorage
from dagster._core.storage.runs import SqliteRunStorage

from caivi_pipeline.orchestration.runs import checks
from caivi_pipeline.orchestration.runs.mirror import mirror
from caivi_pipeline.orchestration.runs.suites import run_suite
from caivi_pipeline.orchestration.runtime.instance import prepare_home
from caivi_pipeline.project.project import version_path
from caivi_pipeline.project.standing import standings_of
from caivi_pipeline.warehouse.models import MODELS, ModelDocs
from tests.orchestration.history import PARTITION, check, gate_check, metadata
from tests.project.projects import RELEASE, caivi, overwrite, save
from tests.support import row, rows


def test_dagsters_own_storage_reads_the_same_history(project, instance):
    save(project, "first.csv", rows(3))
    caivi(project, "run")
    instance.wipe_assets([dg.AssetKey("indices"), dg.AssetKey("intervals")])
    instance.report_runless_asset_event(dg.AssetMaterialization("intervals", partition=PARTITION))
    instance.report_runless_asset_event(dg.AssetObservation("never_materialized"))
    folder = str(prepare_home(project) / "history")
    theirs = ConsolidatedSqliteEventLogStorage(folder)

    assert instance.get_runs() == SqliteRunStorage.from_local(folder).get_runs() != []
    assert instance.get_asset_records() == theirs.get_asset_records()
    latest = instance.get_latest_materialization_events([dg.AssetKey("indices"), dg.AssetKey("intervals")])
    assert [key.to_user_string() for key, event in latest.items() if event] == ["intervals"]
    for name, key in [("release", PARTITION), ("release", "scribe/1.00"), ("another", PARTITION)]:
        assert instance.has_dynamic_partition(name, key) == theirs.has_dynamic_partition(name, key)


def test_a_check_is_recorded_again_only_when_dagster_shows_another_result(instance):
    def is_recorded(**verdicts):
        before = instance.get_runs_count()
        results = [checks.evaluation(checks.GATE, key, passed, note="x") for key, passed in verdicts.items()]
        checks.report(instance, [*results, checks.evaluation(checks.PANDERA, None, True)], {})
        return instance.get_runs_count() > before

    assert is_recorded(a=True, b=False)
    assert not is_recorded(a=True, b=False)
    assert is_recorded(a=False, b=False)
    assert is_recorded(a=True, b=False)
    instance.wipe_assets([checks.SCORECARD])
    assert is_recorded(a=True, b=False)
    assert not is_recorded(a=True, b=False)


def test_the_checks_do_not_rest_on_standings_that_the_project_has_left_behind(project, instance):
    save(project, "first.csv", rows(3000))
    caivi(project, "run")
    project.rescan()
    passing = standings_of(project)
    assert (standings_of(project, passing) is passing, gate_check(instance)) == (True, "pass")
    save(project, "second.csv", [row("late")])
    project.rescan()
    mirror(project, instance, {}, passing)
    assert gate_check(instance) == "cannot tell"


def test_another_process_runs_a_suite_without_polars():
    def call(function, *arguments):
        code = (
            "import pickle, sys; function, arguments = pickle.load(sys.stdin.buffer); "
            "sys.stdout.buffer.write(pickle.dumps((function(*arguments), 'polars' in sys.modules)))"
        )
        sent = pickle.dumps((function, arguments))
        results, has_polars = pickle.loads(subprocess.check_output([sys.executable, "-c", code], input=sent))
        assert not has_polars
        return results

    tables = [pl.DataFrame({"key": [1, 1], "lists": [[1], second]}) for second in ([2], [1])]
    results = run_suite(ModelDocs(grain=["key", "lists"]), tables, [], call)
    assert [bool(result.failed) for result in results] == [False, True]


def test_the_latest_record_of_a_model_has_its_columns_after_a_run_of_many_releases(project, instance):
    save(project, "first.csv", [each for release in "abcdefghijkl" for each in rows(3, release=release)])
    caivi(project, "run")
    for model in MODELS:
        assert metadata(instance, model)["dagster/column_schema"].columns


def test_the_check_on_a_damaged_scorecard_says_so_and_asks_for_no_sample(project, instance):
    save(project, "first.csv", rows(3000))
    caivi(project, "run")
    overwrite(project.folder / version_path(RELEASE, 1), b"{}")
    mirror(project, instance, {})
    reasons = check(instance, "scorecard", "gate", PARTITION).metadata["reasons"].value
    assert (gate_check(instance), "was altered" in reasons, "sample" in reasons) == ("cannot tell", True, False)
