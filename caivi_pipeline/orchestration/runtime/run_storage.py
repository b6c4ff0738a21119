"""Dagster's SQLite table of runs, made quick."""

from collections.abc import Iterator
from contextlib import contextmanager
from functools import cached_property
from pathlib import Path
from typing import Any, Self

import sqlalchemy as db
from dagster._core.storage.runs import SqliteRunStorage
from dagster._core.storage.sqlite import create_db_conn_string
from dagster._serdes import ConfigurableClassData

from caivi_pipeline.common.system import exists
from caivi_pipeline.orchestration.runtime.sqlite import pooled_engine


class PooledRunStorage(SqliteRunStorage):
    """The runs, with their tags and states."""

    @classmethod
    def from_config_value(cls, inst_data: ConfigurableClassData | None, config_value: Any) -> Self:
        folder = config_value["base_dir"]
        if exists(Path(folder, "runs.db")):  # `from_local` would load all of Dagster's migrations, and apply none
            return cls(create_db_conn_string(folder, "runs"), inst_data)
        return cls.from_local(folder, inst_data)

    @cached_property
    def _engine(self) -> db.Engine:
        return pooled_engine(self._conn_string)

    @contextmanager
    def connect(self) -> Iterator[db.Connection]:
        with self._engine.begin() as connection:
            yield connection

    def dispose(self) -> None:
        self._engine.dispose()
