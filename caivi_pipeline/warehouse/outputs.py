"""What the histories leave out: each output's ID, dates and cluster."""

from typing import NamedTuple

import numpy as np
import polars as pl

from caivi_pipeline.common.reviews import OUTPUT_DATE
from caivi_pipeline.warehouse.histories import Histories
from caivi_pipeline.warehouse.order import review_day


class Outputs(NamedTuple):
    """The outputs one by one, sorted by release and ID, and counted for the SQL."""

    each: pl.DataFrame  # release_key, output_key, output_id, history_key, cluster_key, and its dates
    groups: pl.DataFrame  # the source `output_groups`


def outputs_of(histories: Histories) -> Outputs:
    """The outputs of some packed reviews."""
    rows, count = histories.rows, len(histories.history_keys)
    days = rows.select("output_key", day=review_day(rows)).drop_nulls()
    each = (
        rows.select("output_key", "release_key", "output_id")
        .filter(pl.col("output_key").ne_missing(pl.col("output_key").shift()))
        .with_columns(
            first_day=_picked_day(np.fmin, days, count),
            last_day=_picked_day(np.fmax, days, count),
            output_date=_output_dates(rows, count),
            history_key=histories.history_keys,
            cluster_key=_cluster_keys(rows, count),
        )
        .with_columns(month=_month_of(pl.coalesce("output_date", "first_day")))
    )
    groups = each.group_by("history_key", "cluster_key", "month").agg(
        pl.col("release_key").first(), pl.col("first_day").min(), pl.col("last_day").max(), outputs=pl.len()
    )
    return Outputs(each, groups)


def _picked_day(pick: np.ufunc, days: pl.DataFrame, outputs: int) -> pl.Series:
    """One of each output's days, if it has any. With so many small groups, polars takes ten times as long."""
    picked = np.full(outputs, np.nan, np.float32)  # which holds the number of any day exactly
    pick.at(picked, days["output_key"].to_numpy(), days["day"].to_physical().cast(pl.Float32).to_numpy())
    return pl.Series(picked, nan_to_null=True).cast(pl.Int32).cast(pl.Date)


def _month_of(day: pl.Expr) -> pl.Expr:
    """The first of the month, several times sooner than `dt.truncate` finds it."""
    return (day.to_physical() - day.dt.day() + 1).cast(pl.Date)


def _output_dates(rows: pl.DataFrame, outputs: int) -> pl.Series:
    dates = pl.repeat(None, outputs, dtype=pl.Date, eager=True)
    if OUTPUT_DATE not in rows.columns:
        return dates
    named = _latest_named(rows, OUTPUT_DATE)
    return dates.scatter(named["output_key"], named[OUTPUT_DATE])


def _cluster_keys(rows: pl.DataFrame, outputs: int) -> pl.Series:
    """For each output, the first output of its cluster."""
    named = _latest_named(rows, "cluster")
    firsts = named.select(pl.col("output_key").min().over("release_key", "cluster")).to_series()
    return pl.repeat(None, outputs, dtype=pl.UInt32, eager=True).scatter(named["output_key"], firsts)


def _latest_named(rows: pl.DataFrame, column: str) -> pl.DataFrame:
    """Each output's value in a column, where it has one. Where rows differ, the latest drop names it."""
    return (
        rows.select("release_key", "output_key", "drop", column)
        .drop_nulls(column)
        .filter(pl.col("drop") == pl.col("drop").max().over("output_key"))
        .group_by("output_key")
        .agg(pl.col("release_key").first(), pl.col(column).max())
    )
