"""A mission's plan, from arguments or from a TOML template."""

import tomllib
from pathlib import Path
from typing import Annotated, Any

from pydantic import (
    BaseModel,
    BeforeValidator,
    ConfigDict,
    Field,
    ValidationError,
    WithJsonSchema,
)

from graphlore.errors import InvalidInput
from graphlore.util.validation import KIB, Name, Names, Query, decode_if_json, describe

MAX_PHASES = 50
_MAX_TEMPLATE_BYTES = 256 * KIB


class _PhasePlan(BaseModel):
    model_config = ConfigDict(extra="forbid", defer_build=True)

    name: Name
    checklist: Names = Field(min_length=1)


def _phase(given: Any) -> dict[str, Any]:
    given = decode_if_json(given, dict)
    if isinstance(given, str):
        name, _, items = given.partition(":")
        given = {"name": name, "checklist": [item for item in items.split(";") if item.strip()]}
        if not given["checklist"]:
            raise ValueError("needs a checklist, as in 'Build: tests pass; docs are written'")
    try:
        return _PhasePlan.model_validate(given).model_dump()
    except ValidationError as error:
        raise ValueError(describe(error)) from None


def _listed(given: Any) -> Any:
    given = decode_if_json(given, list)
    return [given] if isinstance(given, str | dict) else given


Phases = Annotated[
    tuple[Annotated[dict[str, Any], BeforeValidator(_phase)], ...],
    Field(max_length=MAX_PHASES),
    BeforeValidator(_listed),
    WithJsonSchema({"type": "array", "items": {"type": "string"}}),
]


class Template(BaseModel):
    model_config = ConfigDict(extra="forbid", defer_build=True)

    objective: Query | None = None
    phases: Phases


def read_template(path: Path) -> Template:
    try:
        if not path.is_file():  # a pipe or a device might never end
            raise ValueError("there is no such file")
        if path.stat().st_size > _MAX_TEMPLATE_BYTES:
            raise ValueError("it is over the limit of 256 KiB")
        return Template.model_validate(_lower_case(tomllib.loads(path.read_text("utf-8-sig"))))
    except ValidationError as error:
        raise InvalidInput(f"template: {path}: {describe(error)}") from None
    except (OSError, ValueError, RecursionError) as error:
        raise InvalidInput(f"template: {path}: {error}") from None


def _lower_case(value: Any) -> Any:
    if isinstance(value, dict):
        return {name.lower(): _lower_case(item) for name, item in value.items()}
    return list(map(_lower_case, value)) if isinstance(value, list) else value
