"""Dagster's SQLite event log, made quick. A release's run writes hundreds of events and asks as many questions."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from functools import cached_property
from typing import Any

import sqlalchemy as db
from dagster import AssetKey, EventLogEntry, EventLogRecord, deserialize_value
from dagster._core.events import ASSET_CHECK_EVENTS, ASSET_EVENTS
from dagster._core.storage.event_log import ConsolidatedSqliteEventLogStorage, SqlPollingEventWatcher
from dagster._core.storage.event_log.schema import SqlEventLogStorageTable

from caivi_pipeline.orchestration.runtime.sqlite import pooled_engine

_INSERT_EVENTS = SqlEventLogStorageTable.insert().returning(SqlEventLogStorageTable.c.id, sort_by_parameter_order=True)
_HAS_PARTITION = "select 1 from dynamic_partitions where partitions_def_name = ? and partition = ?"


class PooledEventLog(ConsolidatedSqliteEventLogStorage):
    """The events of all runs, in one database."""

    @cached_property
    def _engine(self) -> db.Engine:
        return pooled_engine(self._conn_string)

    @cached_property
    def _tables(self) -> list[str]:
        return db.inspect(self._engine).get_table_names()

    @cached_property
    def _poller(self) -> SqlPollingEventWatcher:
        # The base class watches the database's file, which no longer changes with each event.
        return SqlPollingEventWatcher(self)

    @contextmanager
    def _connect(self) -> Iterator[db.Connection]:
        with self._engine.begin() as connection:
            yield connection

    def store_event(self, event: EventLogEntry) -> None:
        self.store_event_batch([event])

    def store_event_batch(self, events: Sequence[EventLogEntry]) -> None:
        """In one transaction, which writes an asset's own record once for all of its partitions."""
        with self._engine.begin() as connection:
            ids = connection.execute(_INSERT_EVENTS, list(map(self._event_to_row, events))).scalars().all()
            of_assets = {
                event_id: event
                for event_id, event in zip(ids, events, strict=True)
                if event.dagster_event_type in ASSET_EVENTS and event.get_dagster_event().asset_key
            }
            self._store_asset_event_tags(connection, list(of_assets.values()), list(of_assets))
            latest = {(e.get_dagster_event().asset_key, e.dagster_event_type): i for i, e in of_assets.items()}
            for event_id in sorted(latest.values()):
                self._store_asset_event(connection, of_assets[event_id], event_id)
        for event_id, event in zip(ids, events, strict=True):
            if event.dagster_event_type in ASSET_CHECK_EVENTS:
                self.store_asset_check_event(event, event_id)

    def has_dynamic_partition(self, partitions_def_name: str, partition_key: str) -> bool:
        """Dagster asks several times for each asset, and building its query takes longer than running it."""
        with self._engine.connect() as connection:
            return bool(connection.exec_driver_sql(_HAS_PARTITION, (partitions_def_name, partition_key)).all())

    def _get_latest_materialization_records(self, raw_asset_rows: Any) -> dict[AssetKey, EventLogRecord | None]:
        """Without Dagster's second query, for rows that only its early versions wrote."""
        return {
            key: deserialize_value(row["last_materialization"], EventLogRecord)
            for row in raw_asset_rows
            if row["last_materialization"] and (key := AssetKey.from_db_string(row["asset_key"]))
        }

    def _has_asset_key_col_on_connection(self, conn: db.Connection, column_name: str) -> bool:
        return True  # as in every database that this version of Dagster makes

    def has_table(self, table_name: str) -> bool:
        return table_name in self._tables

    def watch(self, run_id: str, cursor: str | None, callback: Any) -> None:
        self._poller.watch_run(run_id, cursor, callback)

    def end_watch(self, run_id: str, handler: Any) -> None:
        self._poller.unwatch_run(run_id, handler)

    def dispose(self) -> None:
        self._poller.close()
        self._engine.dispose()
