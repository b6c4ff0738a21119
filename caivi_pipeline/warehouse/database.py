"""An in-memory DuckDB that holds some releases' reviews and builds the models on demand."""

import datetime as dt
import threading
from collections.abc import Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from itertools import pairwise
from pathlib import Path
from types import MappingProxyType, TracebackType
from typing import Self

import duckdb
import polars as pl

from caivi_pipeline.common.arrow import ArrowStream
from caivi_pipeline.common.drops import ReleaseName
from caivi_pipeline.common.population import UsageCounts
from caivi_pipeline.common.reviews import Drop
from caivi_pipeline.profile import ScoringProfile
from caivi_pipeline.warehouse.digest import digest
from caivi_pipeline.warehouse.histories import pack
from caivi_pipeline.warehouse.lookups import lookup_tables
from caivi_pipeline.warehouse.models import MACROS, MODELS
from caivi_pipeline.warehouse.order import RANKS
from caivi_pipeline.warehouse.outputs import outputs_of
from caivi_pipeline.warehouse.populations import population_tables

NO_USAGE: Mapping[ReleaseName, UsageCounts] = MappingProxyType({})
_QUERIES = Path(__file__).with_name("queries")
_GROUPS = "output_groups"
_SETTINGS = {
    "autoinstall_known_extensions": "false",
    "autoload_known_extensions": "false",
    "enable_external_access": "false",
    "python_enable_replacements": "false",
    "temp_directory": "",  # reviews never spill to a file outside the store
}
_ROW_GROUP = 122_880  # DuckDB shares a table among its threads in such parts. With one part, they only add work.


class Warehouse:
    """The models for the releases in `drops`, which come oldest first. Output IDs never enter the database.

    `usage` has the log of each release that has one. Several threads may use it at once.
    """

    def __init__(
        self, drops: Sequence[Drop], profile: ScoringProfile, usage: Mapping[ReleaseName, UsageCounts] = NO_USAGE
    ) -> None:
        self.drops = drops
        self.usage = usage
        self.profile = profile
        background = ThreadPoolExecutor(1)
        opening = background.submit(_open)
        self._packed = packed = pack(drops, profile)
        self.releases = packed.releases
        self._release_keys = {name: key for key, name in enumerate(self.releases)}
        self._rows = _split(packed.rows)
        self._built: set[str] = set()
        self._building = {table: threading.Lock() for table in (*MODELS, _GROUPS)}
        self._by_release: dict[str, dict[int, pl.DataFrame]] = {}

        # The first models take one core and need no outputs, so those are worked out beside them.
        self._outputs = background.submit(outputs_of, packed)
        background.shutdown(wait=False)

        sources = lookup_tables(packed.history_rows, drops, profile)
        sources |= population_tables(self.releases, usage, profile)
        sources["history_rows"] = packed.history_rows
        largest = packed.rows if packed.rows["cluster"].count() else packed.history_rows
        self._connection = opening.result()
        if largest.height > _ROW_GROUP:
            self._connection.execute("reset threads")
        for name, frame in sources.items():
            self._connection.from_arrow(ArrowStream(frame)).create(name)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, kind: type | None, error: BaseException | None, traceback: TracebackType | None) -> None:
        self.close()

    def close(self) -> None:
        """Free the database."""
        self._connection.close()

    def build(self, model: str) -> None:
        """Make a model's table, and first those it reads. Each is made once."""
        with self._building[model]:
            if model not in self._built:
                for name in MODELS[model].inputs:
                    self.build(name)
                sql = MODELS[model].sql
                self._cursor_for(sql).execute(f"create table {model} as\n{sql}")
                self._built.add(model)

    def table(self, model: str, name: ReleaseName | None = None) -> pl.DataFrame:
        """A model's rows: all of them, or one release's."""
        if name is None:
            return pl.DataFrame(self._relation(model))
        if model not in self._by_release:
            self._keep_by_release(model, self.table(model))
        return self._of_release(model, name)

    def query(self, sql: str) -> pl.DataFrame:
        """The result of a SELECT from the sources and the models that are built."""
        return pl.DataFrame(self._cursor_for(sql).sql(sql))

    def columns(self, model: str) -> dict[str, str]:
        """A model's columns, with their SQL types."""
        relation = self._relation(model)
        return dict(zip(relation.columns, map(str, relation.types), strict=True))

    def named_query(self, query: str, name: ReleaseName, *, needs: str) -> pl.DataFrame:
        """A release's rows of one of the queries in `queries/`, which reads the model `needs` and its inputs."""
        if query not in self._by_release:
            self._keep_by_release(query, self._query(query, needs=needs))
        return self._of_release(query, name)

    def outputs(self, name: ReleaseName) -> pl.DataFrame:
        """A release's part of `Outputs.each`."""
        output_keys = self.rows(name)["output_key"]
        return self._outputs.result().each[output_keys[0] : output_keys[-1] + 1]

    def rows(self, name: ReleaseName) -> pl.DataFrame:
        """A release's part of `Histories.rows`."""
        return self._rows[self._release_keys[name]]

    def digest(self, name: ReleaseName) -> str:
        """The SHA-256 of a release's reviews as they count, whatever their order or their files."""
        return digest(self.outputs(name), self.named_query("history_texts", name, needs="standing_flags"))

    def drops_behind(self, name: ReleaseName) -> list[Drop]:
        """The drops that have a row of this release, oldest first."""
        return [self.drops[place] for place in sorted(self.rows(name)["drop"].unique())]

    def median_output_date(self, name: ReleaseName) -> dt.date | None:
        """Of the outputs that state their date. One mistyped year hardly moves it."""
        dates = self.outputs(name)["output_date"].drop_nulls().sort()
        return dates[len(dates) // 2] if len(dates) else None

    def output_scores(
        self, name: ReleaseName, *, columns: Sequence[str] = (), only: pl.Series | None = None
    ) -> pl.DataFrame:
        """One row for each reviewed output, by output ID: its cluster, label, loss, risk and weight in the rates.

        `columns` keeps only these parts of the label, and `only` the outputs with these keys, which is quicker.
        """
        self.build("clinician_reviews")
        scores = self.named_query("history_scores", name, needs="sample_weights").drop("release_key")
        scores = scores.select("history_key", *columns) if columns else scores
        outputs = _among(self.outputs(name), only).select(
            "output_id", "cluster_key", "month", "first_day", "history_key"
        )
        return outputs.join(scores, on="history_key", maintain_order="left").drop("history_key")

    def review_rows(self, name: ReleaseName, *, only: pl.Series | None = None) -> pl.DataFrame:
        """Every row of a release's drops, by output ID, with its file and what became of its verdict.

        `stands` is null for a row with no verdict. `counted` and `overruled` list its review's classes.
        `only` keeps the outputs with these keys.
        """
        outcomes = self._query("review_outcomes", needs="standing_flags")
        origins = [(place, drop.origin.name, drop.origin.sha256) for place, drop in enumerate(self.drops)]
        files = pl.DataFrame(origins, {"drop": pl.UInt32, "file": pl.String, "sha256": pl.String}, orient="row")
        rows = _among(self.rows(name), only).with_columns(pl.col(pl.Categorical).cast(pl.String))
        return (
            rows.with_columns(history_key=self._packed.history_keys.gather(rows["output_key"]))
            .join(outcomes, on=["history_key", "reviewer", "role", "drop_rank"], how="left")
            .join(files, on="drop")
            .with_columns(stands=pl.when(pl.col("errors").is_not_null()).then("stands"))
            .sort("output_key", "drop", "row_number")
            .drop("release_key", "output_key", "history_key", "reading", "drop", "path", *RANKS)
        )

    def _cursor_for(self, sql: str) -> duckdb.DuckDBPyConnection:
        """A cursor of its own, with every source that the SQL reads."""
        cursor = self._connection.cursor()
        if _GROUPS in sql:
            with self._building[_GROUPS]:
                if _GROUPS not in self._built:
                    cursor.from_arrow(ArrowStream(self._outputs.result().groups)).create(_GROUPS)
                    self._built.add(_GROUPS)
        return cursor

    def _relation(self, model: str) -> duckdb.DuckDBPyRelation:
        self.build(model)
        return self._connection.cursor().table(model)

    def _query(self, query: str, *, needs: str) -> pl.DataFrame:
        self.build(needs)
        return self.query((_QUERIES / f"{query}.sql").read_text(encoding="utf-8"))

    def _keep_by_release(self, table: str, rows: pl.DataFrame) -> None:
        parts = {key: part for (key,), part in rows.partition_by("release_key", as_dict=True).items()}
        self._by_release[table] = dict.fromkeys(range(len(self.releases)), rows.clear()) | parts

    def _of_release(self, table: str, name: ReleaseName) -> pl.DataFrame:
        return self._by_release[table][self._release_keys[name]]


def _open() -> duckdb.DuckDBPyConnection:
    return duckdb.connect(config={**_SETTINGS, "threads": "1"}).execute(MACROS)


def _split(ordered: pl.DataFrame) -> list[pl.DataFrame]:
    """Each release's rows of a table that is sorted by release. Nothing is copied."""
    ends = ordered["release_key"].rle().struct.field("len").cum_sum()
    return [ordered[start:end] for start, end in pairwise([0, *ends])]


def _among(rows: pl.DataFrame, output_keys: pl.Series | None) -> pl.DataFrame:
    return rows if output_keys is None else rows.filter(pl.col("output_key").is_in(output_keys.implode()))
