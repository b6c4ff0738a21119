"""warehouse/: a Parquet file for each mart and each of the project's models, with the rows of the current releases.

A stamp in the project's state says which inputs each release's rows were made from. Stamps are read without polars.
"""

import io
from collections.abc import Mapping, Sequence
from contextlib import suppress
from typing import TYPE_CHECKING

import msgspec

from caivi_pipeline.common.drops import ReleaseName
from caivi_pipeline.common.figures import Record
from caivi_pipeline.common.system import exists
from caivi_pipeline.project.models import OwnModels
from caivi_pipeline.project.project import Project
from caivi_pipeline.project.staleness import Inputs
from caivi_pipeline.store.files import locked, replace_file

if TYPE_CHECKING:
    import polars as pl

WAREHOUSE_FOLDER = "warehouse"


class _Stamp(Record, frozen=True):
    definition: str
    file: tuple[int, int]  # its size and time, so that one that was replaced or edited is not trusted
    made_from: list[tuple[ReleaseName, str]]


class KeptTable:
    """One model's file."""

    def __init__(self, project: Project, name: str, definition: str) -> None:
        self.path = project.folder / WAREHOUSE_FOLDER / name / f"{name}.parquet"
        self._stamp_file = project.state / WAREHOUSE_FOLDER / f"{name}.json"
        self._project, self._definition = project, definition

    def made_from(self) -> dict[ReleaseName, str]:
        """The fingerprint of the inputs behind each release that it has. Empty if the file cannot be trusted."""
        with suppress(OSError, msgspec.DecodeError):
            stamp = msgspec.json.decode(self._stamp_file.read_bytes(), type=_Stamp)
            if (stamp.definition, stamp.file) == (self._definition, self._signature()):
                return dict(stamp.made_from)
        return {}

    def lacks(self, releases: Sequence[Inputs]) -> list[Inputs]:
        """Those whose rows are missing, or were made from other inputs."""
        made_from = self.made_from()
        return [inputs for inputs in releases if made_from.get(inputs.name) != inputs.fingerprint]

    def has_leftovers(self, current: Sequence[Inputs]) -> bool:
        """Whether it holds rows that the current releases do not give."""
        if made_from := self.made_from():
            return not made_from.items() <= _fingerprints(current).items()
        return exists(self.path)

    def read(self, releases: Sequence[Inputs]) -> pl.DataFrame | None:
        """The rows of some releases, if it has them all."""
        with locked(self._project.folder, WAREHOUSE_FOLDER):
            return None if self.lacks(releases) else self._rows_of(_fingerprints(releases))

    def write(self, releases: Sequence[Inputs], rows: pl.DataFrame) -> None:
        """Replace the rows of some releases."""
        import polars as pl

        with locked(self._project.folder, WAREHOUSE_FOLDER):
            new = _fingerprints(releases)
            if others := {name: inputs for name, inputs in self.made_from().items() if name not in new}:
                rows = pl.concat([self._rows_of(others), rows], how="diagonal_relaxed")
            self._replace(rows, others | new)

    def keep_only(self, current: Sequence[Inputs]) -> None:
        """Remove the leftovers, and the folder with them if nothing else remains."""
        with locked(self._project.folder, WAREHOUSE_FOLDER):
            if remaining := dict(self.made_from().items() & _fingerprints(current).items()):
                self._replace(self._rows_of(remaining), remaining)
                return
            self.path.unlink(missing_ok=True)
            self._stamp_file.unlink(missing_ok=True)
            with suppress(OSError):  # it may hold someone's own files
                self.path.parent.rmdir()

    def _signature(self) -> tuple[int, int]:
        status = self.path.stat()
        return status.st_size, status.st_mtime_ns

    def _rows_of(self, releases: Mapping[ReleaseName, str]) -> pl.DataFrame:
        import polars as pl

        names = pl.DataFrame(list(releases), dict.fromkeys(ReleaseName._fields, pl.String), orient="row")
        rows = pl.read_parquet(self.path.read_bytes())  # by its bytes, since polars would take [ in a path for a glob
        return rows.join(names, on=ReleaseName._fields, how="semi", maintain_order="left")

    def _replace(self, rows: pl.DataFrame, made_from: Mapping[ReleaseName, str]) -> None:
        rows.write_parquet(content := io.BytesIO(), compression="snappy")
        replace_file(self.path, content.getvalue())
        stamp = _Stamp(self._definition, self._signature(), list(made_from.items()))
        replace_file(self._stamp_file, msgspec.json.encode(stamp))


def kept_tables(project: Project, own: OwnModels) -> dict[str, KeptTable]:
    """The table of each model that is kept, and of each that was and has since been deleted."""
    once_kept = {path.stem: "" for path in (project.state / WAREHOUSE_FOLDER).glob("*.json")}
    definitions = once_kept | {name: own.definition(name) for name in own.kept}
    return {name: KeptTable(project, name, definition) for name, definition in definitions.items()}


def _fingerprints(releases: Sequence[Inputs]) -> dict[ReleaseName, str]:
    return {inputs.name: inputs.fingerprint for inputs in releases}
