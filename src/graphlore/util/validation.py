"""The types that arguments and settings share, their limits, and how typed values are read."""

import json
import re
from collections.abc import Mapping
from contextlib import suppress
from datetime import UTC, date, datetime, time, timedelta
from pathlib import Path
from typing import Annotated, Any, get_args

from pydantic import (
    AfterValidator,
    BaseModel,
    BeforeValidator,
    Field,
    ValidationError,
    ValidationInfo,
    WithJsonSchema,
)
from pydantic.fields import FieldInfo

from graphlore.text.names import spellings
from graphlore.text.names.entities import named
from graphlore.text.times.moments import is_duration, parse_duration, parse_moment
from graphlore.text.times.relative import relative_moment
from graphlore.text.times.spans import named_span
from graphlore.text.times.zones import asker_zone, in_zone

KIB = 1024
MAX_NAME_CHARS = 512  # an entity's is shorter
MAX_LIST_ENTRIES = 200
MAX_META_BYTES = 64 * KIB
MAX_META_DEPTH = 32
MAX_TAGS = 32

# In place of pydantic's words, by its type of error.
_MESSAGES = {
    "bool_parsing": "Input should be true or false",
    "dict_type": 'Input should be a JSON object, such as {"name": "value"}',
    "extra_forbidden": "no such name",
    "float_parsing": "Input should be a number",
    "int_parsing": "Input should be a whole number",
    "missing": "is required",
}


# An argument's name decides how it is read, so that it means the same in every verb.
_IDS = {"id", "ids", "supersedes", "source", "target", "cite", "task", "on", "depends_on", "lease"}
_IDS |= {"mission", "reply_to", "accept", "reject", "defer", "promote"}
_ENTITIES = ("id", "source", "target")  # where they are required, these may name a file
_VERBATIM = {"text", "query", "search", "value", "model"}  # for these, "none" is a value
_ALSO_UNSET = {
    "at": ("now", "today", "unknown"),
    "key": ("unknown", "tbd"),
    "ref": ("unknown", "tbd"),
    "ttl": ("never", "forever", "permanent", "infinite"),
    "expires": ("never",),
}
# An empty one of these lists selects everything, which a placeholder must never do.
_SELECTIONS = ("id", "ids", "kind", "session")
_ENDS = ("until", "as_of", "known_at", "expires", "now")  # "yesterday" is its end, for these
_AGES = ("since", "until")  # "7d" is seven days ago


def normalised(model: type[BaseModel], given: Mapping[str, Any]) -> dict[str, Any]:
    """The evident meaning of what was typed for `model`: without placeholders, and with kinds,
    ids and `about` spelt plainly. What has none is left for validation to refuse."""
    meant, fields = {}, model.model_fields
    for name, value in given.items():
        if (field := fields.get(name)) is None or value is None:
            meant[name] = value
        elif ... in get_args(field.annotation):  # a tuple of any length
            meant[name] = _respelt_list(name, value)
        elif field.is_required() or not _is_unset(name, value, field.annotation):
            meant[name] = _respelt(name, value, field)
    return meant


def _is_unset(name: str, value: Any, annotation: Any) -> bool:
    if not isinstance(value, str) or len(value) > MAX_NAME_CHARS:
        return False
    if spellings.is_placeholder(value):
        return not (value.strip() and (name in _VERBATIM or holds_a_path(annotation)))
    return value.strip().lower() in _ALSO_UNSET.get(name, ())


def holds_a_path(annotation: object) -> bool:
    return annotation is Path or any(map(holds_a_path, get_args(annotation)))


def _respelt(name: str, value: Any, field: FieldInfo) -> Any:
    if name == "cues" and isinstance(cues := decode_if_json(value, dict), dict):
        return {cue: v for cue, v in cues.items() if v is not None and not _is_unset("", v, str)}
    if not isinstance(value, str):
        return value
    if value.lower() in get_args(field.annotation):  # one of a few choices
        return value.lower()
    if name in _ENTITIES and field.is_required() and value.startswith("@"):
        return spellings.plain_path(value)
    if name == "kind":
        return spellings.plain_kind(value)
    return spellings.plain_id(value) if name in _IDS else value


def _respelt_list(name: str, value: Any) -> Any:
    value = decode_if_json(value, list)
    is_listed = isinstance(value, list | tuple)
    given = list(value) if is_listed else [value]
    entries = [entry for entry in given if entry is not None]
    if len(entries) > MAX_LIST_ENTRIES or not all(isinstance(entry, str) for entry in entries):
        return value
    if sum(map(len, entries)) > MAX_LIST_ENTRIES * MAX_NAME_CHARS:
        return value
    if name == "about":
        entries = [n for e in entries for n in spellings.plain_names(e, is_an_entry=is_listed)]
    elif name == "kind":
        entries = [spellings.plain_kind(kind) for entry in entries for kind in entry.split(",")]
    elif name in _IDS:
        entries = [id for entry in entries for id in spellings.plain_ids(entry)]
    meant = [entry for entry in entries if not spellings.is_placeholder(entry)]
    return value if meant == given or (name in _SELECTIONS and not meant) else meant


def describe(error: ValidationError) -> str:
    """One line that names each bad argument, and echoes none of the values."""
    problems = []
    for problem in error.errors()[:5]:
        name = ".".join(str(part)[:60] for part in problem["loc"])
        message = _MESSAGES.get(problem["type"], problem["msg"].removeprefix("Value error, "))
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


def _tags(tags: tuple[str, ...]) -> tuple[str, ...]:
    """Each once, in lower case and without a leading #. Commas separate tags."""
    parts = (part for tag in tags for part in re.split(r",|\s(?=#)", tag))
    plain = dict.fromkeys(" ".join(part.strip().lstrip("#").lower().split()) for part in parts)
    if len(found := tuple(filter(None, plain))) > MAX_TAGS:
        raise ValueError(f"is over the limit of {MAX_TAGS} tags")
    return found


def _facts(value: Any) -> Any:
    """A list of triples, or one triple. On a command line, each is `subject, relation, object`."""
    value = _names(value)
    if not isinstance(value, list | tuple):
        return value
    if len(value) == 3 and all(isinstance(part, str) and "," not in part for part in value):
        return [value]
    facts: list[Any] = []
    for entry in (decode_if_json(each, list) for each in value):
        fact = entry.split(",") if isinstance(entry, str) else entry
        is_a_list = isinstance(fact, list) and fact and all(isinstance(f, list) for f in fact)
        facts += fact if is_a_list else [fact]
    if not all(isinstance(fact, list | tuple) and len(fact) == 3 for fact in facts):
        raise ValueError("each fact has three parts: [subject, relation, object]")
    return facts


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


def _moment(value: Any, info: ValidationInfo) -> datetime:
    """A time in words is counted from the argument `now`, or else from the clock."""
    # A date begins with a digit, but "7d" and "2 days ago" end in a letter.
    if isinstance(value, str) and not (value[:1].isdigit() and value[-1:] in "Z0123456789"):
        given = None if info.field_name == "now" else (info.context or {}).get("now")
        words = f"{value} ago" if info.field_name in _AGES and is_duration(value) else value
        with suppress(OverflowError):
            value = relative_moment(words, _present(given), end=info.field_name in _ENDS) or value
    return parse_moment(value)


def _last_moment(value: Any, info: ValidationInfo) -> datetime:
    """A day, month or year that is given without a time stands for its end."""
    moment = _moment(value, info)
    is_whole = type(value) is date or (isinstance(value, str | int) and ":" not in str(value))
    if not is_whole or moment.time() != time.min or re.fullmatch(r"\d{9,}", str(value)):
        return moment
    written = re.sub(r"^(\d{4})[-/]?(\d\d)$", f"{moment:%B} \\1", str(value))
    span = named_span(f"in {written}", moment)
    end = span.end if span and span.start == moment else moment + timedelta(days=1)
    return end - timedelta(microseconds=1)


def _present(given: Any) -> datetime:
    try:
        now = parse_moment(given)
    except ValueError:  # it is not given, or is refused under its own name
        now = datetime.now(UTC)
    return in_zone(now, asker_zone())


def _duration(value: Any, info: ValidationInfo) -> timedelta:
    is_seconds = type(value) in (int, float) and (info.context or {}).get("as_stored")
    return parse_duration(f"{value:f}s" if is_seconds else value)


_AS_STRING = WithJsonSchema({"type": "string"})

Text = Annotated[str, _text_within(KIB * KIB, "1 MiB")]
Query = Annotated[str, _text_within(64 * KIB, "64 KiB")]
Name = Annotated[str, BeforeValidator(_name)]
Names = Annotated[tuple[Name, ...], BeforeValidator(_names)]
EntityName = Annotated[Name, AfterValidator(_entity_name)]
EntityNames = Annotated[tuple[EntityName, ...], BeforeValidator(_names)]
Facts = Annotated[
    tuple[tuple[EntityName, EntityName, EntityName], ...],
    Field(max_length=MAX_LIST_ENTRIES),
    BeforeValidator(_facts),
    WithJsonSchema({"type": "array", "items": {"type": "array", "items": {"type": "string"}}}),
]
Kind = Annotated[Name, AfterValidator(str.lower)]
Moment = Annotated[datetime, BeforeValidator(_moment), _AS_STRING]
LastMoment = Annotated[datetime, BeforeValidator(_last_moment), _AS_STRING]
Tags = Annotated[Names, AfterValidator(_tags)]
Duration = Annotated[timedelta, BeforeValidator(_duration), _AS_STRING]
Cues = Annotated[
    dict[str, Name],
    AfterValidator(_cues),
    BeforeValidator(lambda v: decode_if_json(v, dict)),
]
Budget = Annotated[int, Field(ge=40)]
Meta = Annotated[
    dict[str, Any], AfterValidator(_meta), BeforeValidator(lambda v: decode_if_json(v, dict))
]
