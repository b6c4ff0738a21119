"""Groups outputs by their history: who reviewed them, in what order, and what each said.

Few outputs differ in that, so the SQL works on a few thousand histories where there may be millions of rows.
No rule of the method is applied here.
"""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import polars as pl

from caivi_pipeline.common.drops import ReleaseName
from caivi_pipeline.common.names import person_key
from caivi_pipeline.common.reviews import COHORT_PREFIX, RATING_PREFIX, Drop
from caivi_pipeline.profile import ScoringProfile
from caivi_pipeline.profile.vocabulary import AUTOMATIC
from caivi_pipeline.warehouse.order import RANKS, with_ranks

# Columns that `history_rows` always has, each with its value where the rows lack it.
_OPTIONAL = {"logged_setting": pl.lit(None, pl.String), "setting_assumed": pl.lit(False), "beside_label": pl.lit(False)}


@dataclass(frozen=True)
class Histories:
    """Reviews, packed. `rows` are sorted by release and output ID."""

    releases: list[ReleaseName]  # a release's place here is its release_key
    rows: pl.DataFrame  # every row of every drop, with its output_key
    history_keys: pl.Series  # by output_key
    history_rows: pl.DataFrame  # the rows of one output of each history


def pack(drops: Sequence[Drop], profile: ScoringProfile) -> Histories:
    """Pack drops, oldest first."""
    extras = [RATING_PREFIX + name for name in profile.rating_scales] + [COHORT_PREFIX + c for c in profile.cohorts]
    releases, rows = _sort_by_output(_stack(drops))
    rows = with_ranks(_with_alike_drops(rows, drops), several_drops=len(drops) > 1)
    rows = _with_beside_label(rows)
    extras = [name for name in (*extras, *_OPTIONAL) if name in rows.columns]

    said = ["release_key", "reviewer", "role", "setting", "errors", "targeted", "reading", *RANKS]
    first_alike = _first_alike(rows.select("output_key", kind=_kinds(rows.select(*said, *extras))))
    is_example = first_alike == pl.int_range(len(first_alike), dtype=pl.UInt32, eager=True)
    # Histories are numbered with no gaps, since DuckDB joins on a key through a table as long as its range.
    examples = is_example.arg_true().alias("output_key").to_frame().with_row_index("history_key")
    history_keys = (is_example.cum_sum() - 1).gather(first_alike).alias("history_key")
    history_rows = (
        rows.select("output_key", *said, *extras)
        .join(examples, on="output_key", maintain_order="left")
        .drop("output_key")
        .with_columns(pl.col(pl.Categorical).cast(pl.String))
        .with_columns(
            pl.coalesce(name, absent) if name in extras else absent.alias(name) for name, absent in _OPTIONAL.items()
        )
        .with_row_index("row_key")
    )
    return Histories(releases, rows, history_keys, history_rows)


def _stack(drops: Sequence[Drop]) -> pl.DataFrame:
    """All rows, with `drop`, their drop's place in order."""
    rows = pl.concat([drop.reviews for drop in drops], how="diagonal", rechunk=False)
    places = np.repeat(np.arange(len(drops), dtype=np.uint32), [drop.reviews.height for drop in drops])
    return rows.with_columns(drop=places)


def _with_alike_drops(rows: pl.DataFrame, drops: Sequence[Drop]) -> pl.DataFrame:
    """Add `reading`, the first drop that was read alike, and `path`, the first that was saved under the same name."""
    last_to_first = list(enumerate(drops))[::-1]
    first_alike = {drop.reading: place for place, drop in last_to_first}
    first_save = {drop.origin.name: place for place, drop in last_to_first}

    def by_drop(places: list[int]) -> pl.Expr:
        return pl.lit(pl.Series(places, dtype=pl.UInt32)).gather("drop") if any(places) else pl.lit(0, pl.UInt32)

    return rows.with_columns(
        reading=by_drop([first_alike[drop.reading] for drop in drops]),
        path=by_drop([first_save[drop.origin.name] for drop in drops]),
    )


def _sort_by_output(rows: pl.DataFrame) -> tuple[list[ReleaseName], pl.DataFrame]:
    who = ["tool", "release", "reviewer"]
    people = rows.lazy().select(who).unique().collect(engine="streaming")
    people = people.sort(pl.col("reviewer").cast(pl.String), descending=True)
    named = [(ReleaseName(tool, release), reviewer) for tool, release, reviewer in people.iter_rows()]
    releases = sorted({name for name, _ in named}, key=ReleaseName.order)
    keys = {name: key for key, name in enumerate(releases)}
    # A reviewer who is "Ana Lee" in one file and "ana.lee" in another is one person, and no second clinician.
    spellings = {(name, person_key(reviewer)): reviewer for name, reviewer in named}
    release_keys = pl.Series([keys[name] for name, _ in named], dtype=pl.UInt32)
    reviewers = pl.Series([spellings[name, person_key(reviewer)] for name, reviewer in named], dtype=pl.Categorical)
    order = (
        rows.lazy()
        .with_row_index("place")
        .join(people.with_row_index("person").with_columns(release_key=release_keys).lazy(), on=who)
        .sort("release_key", "output_id", "person")  # outputs whose rows come in one order share more histories
        .select("place", "person", "release_key")
        .collect(engine="streaming")  # its sort of text takes a third of the time of the other engine's
    )
    # A column with no values takes no memory until it is moved.
    filled = [column.name for column in rows.drop(who) if column.null_count() < rows.height]
    ordered = rows.drop(who).with_columns(
        pl.col(filled).gather(order["place"]), order["release_key"], reviewer=reviewers.gather(order["person"])
    )
    return releases, ordered.with_columns(output_key=pl.struct("release_key", "output_id").rle_id())


def _with_beside_label(rows: pl.DataFrame) -> pl.DataFrame:
    """Mark the blanks that share a row of a wide sheet with an automatic verdict. Nobody was asked to fill them."""
    is_blank, is_label = pl.col("errors").is_null(), (pl.col("role") == AUTOMATIC) & pl.col("errors").is_not_null()
    if not rows.select(is_blank.any() & is_label.any()).item():
        return rows
    return rows.with_columns(beside_label=is_blank & is_label.any().over("output_key", "drop", "row_number"))


def _kinds(rows: pl.DataFrame) -> pl.Series:
    """A number that equal rows share. Comparing a column that has one value would only cost time and memory."""
    varies = rows.select(pl.all().ne_missing(pl.all().first()).any())
    keys = [column.name for column in varies if column.item()] or rows.columns
    distinct = rows.lazy().select(keys).unique().with_row_index("kind")
    kinds = rows.lazy().join(distinct, on=keys, nulls_equal=True, maintain_order="left")
    return kinds.select("kind").collect(engine="streaming").to_series()


def _first_alike(rows: pl.DataFrame) -> pl.Series:
    """For each output, the first whose rows are of the same kinds."""
    kinds = rows.with_columns(pl.col("output_key").set_sorted()).group_by("output_key", maintain_order=True).agg("kind")
    return kinds.select(pl.col("output_key").first().over("kind")).to_series()
