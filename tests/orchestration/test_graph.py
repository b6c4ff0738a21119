"""The definitions, before anything runs."""

import random
from contextlib import ExitStack, suppress
from datetime import date
from pathlib import Path

import dagster as dg
import polars as pl
import pytest
import yaml
from dagster._core.definitions.partitions.utils import raise_error_on_invalid_partition_key_substring
from dagster._core.definitions.utils import DISALLOWED_NAMES
from hypothesis import given
from hypothesis import strategies as st
from pydantic import ValidationError

from caivi_pipeline.common.drops import ReleaseName
from caivi_pipeline.orchestration.definitions import build_definitions, defs
from caivi_pipeline.orchestration.defs.nightly import nightly_schedule
from caivi_pipeline.orchestration.runs.partitions import partition_key
from caivi_pipeline.orchestration.runs.suites import run_suite
from caivi_pipeline.orchestration.runtime.instance import DEFINITIONS, LOCATION, shared_settings
from caivi_pipeline.profile.operations import Schedule
from caivi_pipeline.project.models import own_models
from caivi_pipeline.scorecard.parts import PARTS
from caivi_pipeline.warehouse.database import Warehouse
from caivi_pipeline.warehouse.models import MODELS, ModelDocs
from tests.orchestration.history import add_model
from tests.project.projects import new_project, set_profile
from tests.scoring import plain
from tests.support import drop, row

CHECKOUT = Path(__file__).parents[2]


def test_the_graph_loads_with_no_project_and_leads_from_the_files_to_the_portfolio(tmp_path):
    definitions = build_definitions(tmp_path / "absent")
    dg.Definitions.validate_loadable(definitions)
    nodes = {node.key.path[-1]: node for node in definitions.resolve_asset_graph().asset_nodes}
    assert all(node.description and node.kinds for node in nodes.values())
    assert {name for name, node in nodes.items() if node.is_partitioned} == {*MODELS, *PARTS, "scorecard"}
    upstream = dg.AssetSelection.assets("portfolio").upstream().resolve(definitions.resolve_asset_graph())
    assert nodes.keys() - {key.path[-1] for key in upstream} == {"calibration"}
    assert {key.name for key in nodes["scorecard"].check_keys} == {"gate", "alarm"}
    assert list(tmp_path.iterdir()) == []


def test_a_projects_model_cannot_take_a_name_that_would_break_the_graph(project):
    names = {key.path[-1] for key in build_definitions(project.folder).resolve_all_asset_keys()} | DISALLOWED_NAMES
    for name in {name.lower() if name.islower() else f"{name} " for name in names} | {"nightly", "intake", "caivi"}:
        add_model(project, f"{name}.sql", "select 1")
    assert own_models(project.folder).models.keys() == {"nightly", "intake", "caivi"}
    dg.Definitions.validate_loadable(build_definitions(project.folder))


_NAMES = st.builds(ReleaseName, *[st.text("a/%2F.,|\n", min_size=1, max_size=4)] * 2)


@given(_NAMES, _NAMES)
def test_each_release_has_a_partition_of_its_own_that_dagster_accepts(one, other):
    raise_error_on_invalid_partition_key_substring([partition_key(one)])
    assert (partition_key(one) == partition_key(other)) == (one == other)


def test_the_checkout_has_the_settings_that_caivi_ui_writes():
    (location,) = yaml.safe_load((CHECKOUT / "workspace.yaml").read_text())["load_from"]
    assert tuple(location["python_module"].values()) == (*DEFINITIONS, LOCATION)
    assert yaml.safe_load((CHECKOUT / "dagster.yaml").read_text()) == shared_settings()


def test_the_workspace_takes_the_named_project_then_the_demo_then_the_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.delenv("CAIVI_PROJECT", raising=False)
    for hour, folder in enumerate((".", "demo", "named")):
        new_project(tmp_path / folder, f'[schedule]\ncron = "0 {hour} * * *"')
        if folder == "named":
            monkeypatch.setenv("CAIVI_PROJECT", folder)
        assert defs().resolve_schedule_def("every_night").cron_schedule == f"0 {hour} * * *"


@pytest.mark.filterwarnings("ignore:Found a cron schedule with an interval")
def test_dagster_takes_every_schedule_that_the_profile_does():
    terms = (
        "* * * * * * 0 1 7 12 29 31 */15 5/10 1-5 5-1 1-7/2 0,12 feb MON-FRI sat-sun mon/2 L LW 5L 5#2 ? */0".split()
    )
    rng, taken = random.Random(0), 0
    for _ in range(2000):
        with suppress(ValidationError):
            schedule = Schedule(cron=" ".join(rng.choices(terms, k=5)), timezone="Asia/Kolkata")
            assert nightly_schedule(schedule).execution_timezone == "Asia/Kolkata"
            taken += 1
    assert taken > 50


def test_the_graph_loads_with_a_broken_profile(project):
    set_profile(project, '[schedule]\ncron = "nightly"')
    schedule = build_definitions(project.folder).resolve_schedule_def("every_night")
    assert (schedule.cron_schedule, "default time" in schedule.description) == ("0 2 * * *", True)


def test_every_model_passes_its_suite():
    audits = [*map(plain.random_drops, range(3)), [drop([row("n0", None)])], [drop([row("n0", "dose", targeted=True)])]]
    with ExitStack() as stack:
        warehouses = [stack.enter_context(Warehouse(drops, plain.PROFILE)) for drops in audits]
        for name, model in MODELS.items():
            for warehouse in warehouses:
                (result,) = run_suite(model.docs, [warehouse.table(name)], list(plain.PROFILE.classes))
                assert (result.expectations > 0, result.failed) == (True, []), name


def test_a_suite_over_many_releases_finds_the_one_that_lacks_a_class_or_doubles_a_row():
    docs, classes = MODELS["class_counts"].docs, list(plain.PROFILE.classes)
    with Warehouse([drop([row("n0", release=release) for release in "abc"])], plain.PROFILE) as warehouse:
        whole, lacking, doubled = (warehouse.table("class_counts", name) for name in warehouse.releases)
    tables = [whole, lacking.filter(lacking["class"] != classes[0]), doubled.vstack(doubled[0])]
    assert [result.failed for result in run_suite(docs, tables, classes)] == [
        [],
        ["expect_column_distinct_values_to_equal_set(class)"],
        ["expect_compound_columns_to_be_unique(release_key, class)"],
    ]


@pytest.mark.parametrize(
    ("kind", "arguments", "failing", "passing"),
    [
        ("value_z_scores_to_be_less_than", {"threshold": 2.5, "double_sided": True}, [1] * 11 + [9], [0, 20] * 6),
        ("values_to_not_be_null", {}, [[1], None], [[1], []]),
        ("values_to_be_between", {"min_value": date(2027, 1, 1)}, [date(2026, 12, 31)], [date(2027, 1, 1), None]),
        ("values_to_be_between", {"min_value": "2027-01-01"}, [date(2026, 12, 31)], [date(2027, 1, 1)]),
    ],
)
def test_each_release_passes_or_fails_a_test_by_itself(kind, arguments, failing, passing):
    docs = ModelDocs(tests=[{f"expect_column_{kind}": {"column": "x", **arguments}}])
    results = run_suite(docs, [pl.DataFrame({"x": values}) for values in (failing, passing)], [])
    assert [bool(result.failed) for result in results] == [True, False]
