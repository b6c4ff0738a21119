"""Connections to Dagster's SQLite history, which are kept open.

Dagster builds an engine, compiles the SQL and syncs the disk for every statement, which takes longer than scoring.
"""

import sqlalchemy as db

_BUSY_SECONDS = 60


def pooled_engine(url: str) -> db.Engine:
    """A power cut may lose its last writes, but cannot damage the database."""
    engine = db.create_engine(url, max_overflow=-1, connect_args={"timeout": _BUSY_SECONDS})
    db.event.listen(engine, "connect", lambda connection, _: connection.execute("pragma synchronous = normal"))
    return engine
