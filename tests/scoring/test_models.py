"""The SQL models agree with what their YAML says of them."""

import json

import pytest
import sqlglot
import yaml

from caivi_pipeline.common.drops import ReleaseName
from caivi_pipeline.warehouse.database import Warehouse
from caivi_pipeline.warehouse.identities import under_release
from caivi_pipeline.warehouse.models import MODELS
from tests.scoring import plain


@pytest.fixture(scope="module")
def warehouse():
    with Warehouse(plain.random_drops(5), plain.PROFILE) as warehouse:
        yield warehouse


@pytest.mark.parametrize("model", MODELS.values(), ids=MODELS)
def test_the_columns_are_those_described(warehouse, model):
    described = yaml.safe_load(model.path.with_suffix(".yml").read_text())
    assert warehouse.columns(model.name).keys() == described["columns"].keys()
    assert not warehouse.table(model.name).select(described["grain"]).is_duplicated().any()


@pytest.mark.parametrize("model", MODELS.values(), ids=MODELS)
def test_the_inputs_are_those_that_a_parser_finds(model):
    query = sqlglot.parse_one(model.sql, dialect="duckdb")
    own = {cte.alias for cte in query.find_all(sqlglot.exp.CTE)}
    sources = yaml.safe_load((model.path.parent.parent / "sources.yml").read_text())
    assert {table.name for table in query.find_all(sqlglot.exp.Table)} - own - sources.keys() == set(model.inputs)


def rows_handled(world, releases):
    """By model, the rows that all the steps of its plan give, for many copies of one audit."""

    def rows_in(step):
        if isinstance(step, dict):
            return step.get("intermediate_rows", 0) + rows_in(list(step.values()))
        return sum(map(rows_in, step)) if isinstance(step, list) else 0

    names = [ReleaseName("scribe", str(number)) for number in range(releases)]
    drops = [drop for name in names for drop in under_release(world.drops, name.release)]
    usage = dict.fromkeys(names, plain.usage_counts(world)) if world.log else {}
    with Warehouse(drops, world.profile, usage) as warehouse:
        for name in MODELS:
            warehouse.build(name)
        plans = {
            name: warehouse._connection.execute(f"explain (analyze, format json) {model.sql}").fetchone()[1]
            for name, model in MODELS.items()
        }
    return {name: rows_in(json.loads(plan)) for name, plan in plans.items()}


@pytest.mark.parametrize("seed", range(3))
def test_no_models_work_grows_faster_than_the_releases(seed):
    few, many = (rows_handled(plain.random_world(seed), releases) for releases in (10, 50))
    assert many["sample_weights"] > few["sample_weights"] > 0
    assert {name: many[name] / few[name] for name in MODELS if many[name] > 8 * few[name]} == {}
