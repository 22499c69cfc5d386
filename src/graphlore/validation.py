"""The types that arguments and settings share, with their limits."""

import json
from datetime import datetime, timedelta
from typing import Annotated, Any

from pydantic import AfterValidator, BeforeValidator, Field, ValidationError, WithJsonSchema

from graphlore.text.entities import named
from graphlore.text.moments import parse_duration, parse_moment

KIB = 1024
MAX_NAME_CHARS = 512  # an entity's is shorter
MAX_LIST_ENTRIES = 200
MAX_META_BYTES = 64 * KIB
MAX_META_DEPTH = 32

# In place of pydantic's words, by its type of error.
_PLAINER = {
    "bool_parsing": "Input should be true or false",
    "dict_type": 'Input should be a JSON object, such as {"name": "value"}',
    "extra_forbidden": "no such name",
    "float_parsing": "Input should be a number",
    "int_parsing": "Input should be a whole number",
    "missing": "is required",
}


def describe(error: ValidationError) -> str:
    """One line that names each bad argument, and echoes none of the values."""
    problems = []
    for problem in error.errors()[:5]:
        name = ".".join(str(part)[:60] for part in problem["loc"])
        message = _PLAINER.get(problem["type"], problem["msg"].removeprefix("Value error, "))
        problems.append(f"{name}: {message[:300]}" if name else message)
    return "; ".join(problems)


def _utf8_size(text: str) -> int:
    try:
        return len(text.encode())
    except UnicodeEncodeError as error:
        raise ValueError(
            f"character {error.start + 1} is a lone surrogate (half an emoji, or an undecodable "
            "byte); send valid Unicode"
        ) from None


def _text_within(limit: int, limit_name: str) -> BeforeValidator:
    def check(text: Any) -> Any:
        if isinstance(text, str):
            # Size first: a long input may have been cut off in the middle of a character.
            if len(text) > limit or len(text.encode(errors="replace")) > limit:
                raise ValueError(f"is over the limit of {limit_name}")
            _utf8_size(text)
            if not text.strip():
                raise ValueError("is empty")
        return text

    return BeforeValidator(check)


def _name(value: Any) -> Any:
    if type(value) is int:  # ids of sessions and tickets often arrive as numbers
        return str(value)
    if not isinstance(value, str):
        return value
    if len(value) > MAX_NAME_CHARS:
        raise ValueError(f"is over the limit of {MAX_NAME_CHARS} characters")
    _utf8_size(value)
    if not value.strip():
        raise ValueError("is empty")
    return value.strip()


def _entity_name(name: str) -> str:
    named(name)  # refused here, so that it cannot stall the projection
    return name


def decode_if_json(value: Any, expected: type) -> Any:
    """Some clients send a list or an object as its JSON text."""
    if isinstance(value, str):
        try:
            decoded = json.loads(value)
        except (ValueError, RecursionError):
            return value
        if isinstance(decoded, expected):
            return decoded
    return value


def _names(value: Any) -> Any:
    value = decode_if_json(value, list)
    if isinstance(value, str):
        return [value] if value.strip() else []
    if isinstance(value, list | tuple) and len(value) > MAX_LIST_ENTRIES:
        raise ValueError(f"is over the limit of {MAX_LIST_ENTRIES} entries")
    return value


def _meta(meta: dict[str, Any]) -> dict[str, Any]:
    level: list[Any] = [meta]
    for _ in range(MAX_META_DEPTH):
        children = (item.values() if isinstance(item, dict) else item for item in level)
        nested = (c for group in children for c in group if isinstance(c, dict | list | tuple))
        level = list({id(child): child for child in nested}.values())
    if level:
        raise ValueError(f"is over the limit of {MAX_META_DEPTH} levels")
    try:
        encoded = json.dumps(meta, ensure_ascii=False, allow_nan=False, separators=(",", ":"))
    except (TypeError, ValueError) as error:
        raise ValueError(f"is not JSON: {error}") from None
    if _utf8_size(encoded) > MAX_META_BYTES:
        raise ValueError("is over the limit of 64 KiB")
    return dict(json.loads(encoded))


def _cues(cues: dict[str, str]) -> dict[str, str]:
    if not cues.keys() <= {"mission", "phase", "branch", "tool"}:
        raise ValueError("takes mission, phase, branch and tool")
    return cues


_AS_STRING = WithJsonSchema({"type": "string"})

Text = Annotated[str, _text_within(KIB * KIB, "1 MiB")]
Query = Annotated[str, _text_within(64 * KIB, "64 KiB")]
Name = Annotated[str, BeforeValidator(_name)]
Names = Annotated[tuple[Name, ...], BeforeValidator(_names)]
EntityName = Annotated[Name, AfterValidator(_entity_name)]
EntityNames = Annotated[tuple[EntityName, ...], BeforeValidator(_names)]
Kind = Annotated[Name, AfterValidator(str.lower)]
Moment = Annotated[datetime, BeforeValidator(parse_moment), _AS_STRING]
Duration = Annotated[timedelta, BeforeValidator(parse_duration), _AS_STRING]
Cues = Annotated[
    dict[str, Name],
    AfterValidator(_cues),
    BeforeValidator(lambda v: decode_if_json(v, dict)),
]
Budget = Annotated[int, Field(ge=40)]
Meta = Annotated[
    dict[str, Any], AfterValidator(_meta), BeforeValidator(lambda v: decode_if_json(v, dict))
]
