"""A model's YAML tests, run by Great Expectations. It is loaded for the first suite, which takes two seconds."""

import operator
import threading
from collections.abc import Callable, Sequence
from functools import cache
from typing import TYPE_CHECKING, Any, NamedTuple

from caivi_pipeline.warehouse.models import ModelDocs

if TYPE_CHECKING:
    import polars as pl
    from great_expectations.core.batch_definition import BatchDefinition
    from great_expectations.expectations.expectation import Expectation
    from numpy.typing import NDArray

_ONE_AT_A_TIME = threading.Lock()  # Great Expectations' context has one current batch
# What all releases pass together, each passes by itself. That is untrue of a z-score, a type or a share of the rows.
_OF_EACH_ROW = {
    "expect_column_pair_values_a_to_be_greater_than_b",
    "expect_column_values_to_be_between",
    "expect_column_values_to_be_in_set",
    "expect_column_values_to_be_unique",
    "expect_column_values_to_not_be_null",
    "expect_compound_columns_to_be_unique",
}


class SuiteResult(NamedTuple):
    """How many expectations ran on one release, and which failed. It holds no value from the table."""

    expectations: int
    failed: list[str]


type SuiteRunner = Callable[[ModelDocs, Sequence[pl.DataFrame], Sequence[str]], list[SuiteResult]]
type _Arrays = dict[str, NDArray[Any]]  # a table's columns


def run_suite(
    docs: ModelDocs,
    tables: Sequence[pl.DataFrame],
    classes: Sequence[str],
    call: Callable[..., list[SuiteResult]] = operator.call,
) -> list[SuiteResult]:
    """Test each release's table against the model's grain and expectations.

    `call` can hand that to another process, which gets plain arrays and need not load polars.
    """
    return call(_validate, docs, [{column.name: _as_array(column) for column in table} for table in tables], classes)


def _as_array(column: pl.Series) -> NDArray[Any]:
    import numpy as np
    import polars as pl

    if column.dtype.is_nested():  # pandas cannot tell whether two lists are the same, so they go in as text
        return np.array([None if each is None else repr(each) for each in column.to_list()], object)
    if column.dtype == pl.Date:  # pandas would make times of them, which cannot be compared with a date
        return np.array(column.to_list(), object)
    return column.to_numpy()


def _validate(docs: ModelDocs, tables: Sequence[_Arrays], classes: Sequence[str]) -> list[SuiteResult]:
    """What holds for every row of all releases together holds for each release, so one pass usually settles it.

    The other expectations are run once for each release that differs in what they look at.
    """
    import numpy as np

    expectations = _expectations(docs)
    of_rows = [each for each in expectations if len(tables) == 1 or _is_of_each_row(each)]
    together = {name: np.concatenate([table[name] for table in tables]) for name in tables[0]}
    settled = _passing(of_rows, together, classes)
    results = [SuiteResult(len(expectations), []) for _ in tables]
    for expectation in (each for each in expectations if each not in settled):
        passes: dict[str, bool] = {}
        for table, result in zip(tables, results, strict=True):
            if (seen := _seen_by(expectation, table)) not in passes:
                passes[seen] = bool(_passing([expectation], table, classes))
            if not passes[seen]:
                result.failed.append(f"{expectation.expectation_type}({', '.join(_columns(expectation))})")
    return results


def load_great_expectations() -> None:
    """Do ahead of time what the first suite would wait for."""
    _batches()


def _expectations(docs: ModelDocs) -> list[Expectation]:
    from great_expectations.expectations.expectation_configuration import ExpectationConfiguration

    tests = [test for mapping in docs.tests for test in mapping.items()]
    if len(docs.grain) > 1:
        tests.insert(0, ("expect_compound_columns_to_be_unique", {"column_list": docs.grain}))
    elif docs.grain:
        tests.insert(0, ("expect_column_values_to_be_unique", {"column": docs.grain[0]}))
    return [ExpectationConfiguration(type=kind, kwargs=kwargs).to_domain_obj() for kind, kwargs in tests]


def _is_of_each_row(expectation: Expectation) -> bool:
    return expectation.expectation_type in _OF_EACH_ROW and getattr(expectation, "mostly", None) == 1


def _columns(expectation: Expectation) -> list[str]:
    named = [getattr(expectation, key, None) for key in ("column", "column_A", "column_B")]
    return [*filter(None, named), *(getattr(expectation, "column_list", None) or ())]


def _seen_by(expectation: Expectation, table: _Arrays) -> str:
    height = max(map(len, table.values()))
    return repr([height, [table[name].tolist() for name in _columns(expectation) if name in table]])


def _passing(expectations: list[Expectation], table: _Arrays, classes: Sequence[str]) -> list[Expectation]:
    import pandas as pd  # type: ignore[import-untyped]
    from great_expectations import ExpectationSuite

    if not expectations:
        return []
    numbered = [each.copy(update={"meta": {"place": place}}) for place, each in enumerate(expectations)]
    with _ONE_AT_A_TIME:
        validation = (
            _batches()
            .get_batch({"dataframe": pd.DataFrame(table)})
            .validate(
                ExpectationSuite(name="model", expectations=numbered),
                expectation_parameters={"classes": list(classes)},
                result_format="BOOLEAN_ONLY",
            )
        )
    passed: list[Any] = [result.expectation_config for result in validation.results if result.success]
    return [expectations[configuration.meta["place"]] for configuration in passed]


@cache
def _batches() -> BatchDefinition[Any]:
    import great_expectations as gx
    from great_expectations.data_context.types.base import (
        DataContextConfig,
        InMemoryStoreBackendDefaults,
        ProgressBarsConfig,
    )
    from tqdm import tqdm  # type: ignore[import-untyped]

    tqdm.set_lock(threading.RLock())  # its own is a semaphore of the system's, which a stopped process leaves behind

    config = DataContextConfig(
        analytics_enabled=False,
        progress_bars=ProgressBarsConfig(globally=False),
        store_backend_defaults=InMemoryStoreBackendDefaults(init_temp_docs_sites=False),
    )
    context = gx.get_context(project_config=config, mode="ephemeral")
    asset = context.data_sources.add_pandas("warehouse").add_dataframe_asset("model")
    return asset.add_batch_definition_whole_dataframe("whole")
