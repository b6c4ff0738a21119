"""The SQL models, with their dependencies read from the SQL."""

import re
from dataclasses import dataclass
from functools import cached_property
from graphlib import TopologicalSorter
from pathlib import Path
from typing import Any

import msgspec

import dbt_like_sql
from caivi_pipeline.common.system import exists

_FOLDER = Path(dbt_like_sql.__file__).parent
_COMMENT = re.compile(r"--.*")
_RELATION = re.compile(r'\b(?:from|join)\s+"?(\w+)')


class ModelDocs(msgspec.Struct, frozen=True, forbid_unknown_fields=True):
    """The YAML beside a model's SQL. `tests` are Great Expectations' expectations, each with its arguments."""

    description: str = ""
    grain: list[str] = []
    columns: dict[str, str] = {}
    tests: list[dict[str, dict[str, Any]]] = []


@dataclass(frozen=True)
class Model:
    """One SELECT. `inputs` are the other models that it reads."""

    name: str
    layer: str
    sql: str
    inputs: tuple[str, ...]
    path: Path

    @cached_property
    def docs(self) -> ModelDocs:
        """Its YAML, if it has one."""
        import yaml

        path = self.path.with_suffix(".yml")
        text = path.read_text(encoding="utf-8-sig") if exists(path) else ""
        loader = getattr(yaml, "CSafeLoader", yaml.SafeLoader)
        return msgspec.convert(yaml.load(text, loader) or {}, ModelDocs)


def without_comments(sql: str) -> str:
    """SQL in lower case, for finding the names in it."""
    return _COMMENT.sub("", sql).lower()


def selected_from(sql: str) -> set[str]:
    """The names that follow FROM or JOIN."""
    return set(_RELATION.findall(without_comments(sql)))


def _in_dependency_order() -> dict[str, Model]:
    paths = {path.stem: path for path in sorted(_FOLDER.glob("*/*.sql"))}
    models = {}
    for name, path in paths.items():
        sql = path.read_text(encoding="utf-8")
        inputs = tuple(sorted(paths.keys() & selected_from(sql)))
        models[name] = Model(name, path.parent.name, sql, inputs, path)
    order = TopologicalSorter({name: model.inputs for name, model in models.items()}).static_order()
    return {name: models[name] for name in order}


MACROS = (_FOLDER / "macros.sql").read_text(encoding="utf-8")
MODELS = _in_dependency_order()
MARTS = {name: model for name, model in MODELS.items() if model.layer == "marts"}
