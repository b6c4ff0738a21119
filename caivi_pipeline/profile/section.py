"""What every table of a profile has in common."""

from collections.abc import Mapping
from typing import Annotated, Any

from pydantic import AfterValidator, BaseModel, ConfigDict, Field, model_validator

from caivi_pipeline.common.names import name_key, suggestion


def _as_name(text: str) -> str:
    key = name_key(text)
    if not key or any(separator in key for separator in ";,|"):
        raise ValueError("a name cannot be empty or hold ; , or |")
    return key


def _with_names[Value](table: Mapping[str, Value]) -> dict[str, Value]:
    named = {_as_name(key): value for key, value in table.items()}
    if len(named) < len(table):
        raise ValueError("two names differ only in letter case or spacing")
    return named


# Strict, because a lax float would take `harm = true` for 1.
Number = Annotated[float, Field(strict=True)]
Probability = Annotated[Number, Field(ge=0, le=1)]
Positive = Annotated[Number, Field(gt=0, le=1_000_000)]
Name = Annotated[str, AfterValidator(_as_name)]
type ByName[Value] = Annotated[dict[str, Value], AfterValidator(_with_names)]


class Section(BaseModel):
    """An immutable table that refuses a key it does not know."""

    model_config = ConfigDict(
        frozen=True, allow_inf_nan=False, validate_by_name=True, serialize_by_alias=True, defer_build=True
    )

    @model_validator(mode="before")
    @classmethod
    def _refuse_unknown_keys(cls, table: Any) -> Any:
        if isinstance(table, dict):
            keys = [field.alias or name for name, field in cls.model_fields.items()]
            unknown = [key for key in table if key not in keys and key not in cls.model_fields]
            if unknown:
                raise ValueError("; ".join(f"unknown key {key}{suggestion(key, keys)}" for key in unknown))
        return table
