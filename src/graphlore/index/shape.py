"""What projection and recall take for granted about an event. A seal says nothing of it."""

from collections.abc import Callable
from datetime import datetime
from typing import Any

from graphlore.errors import InvalidInput
from graphlore.index.memory import FORGOTTEN, FORKED, LINKED, RECORDED, RETRACTED
from graphlore.index.source_location import is_found_in
from graphlore.log.event import Event, Json

Checks = dict[str, Callable[[Any], bool]]


def _is_text(value: object) -> bool:
    return isinstance(value, str)


def _is_texts(value: object) -> bool:
    return isinstance(value, list | tuple) and all(map(_is_text, value))


def _is_time(value: object) -> bool:
    try:
        return isinstance(value, str) and datetime.fromisoformat(value).tzinfo is not None
    except ValueError:
        return False


_LINKS: Checks = {
    **dict.fromkeys(("source", "target", "follows", "superseded_by", "origin"), _is_text),
    **dict.fromkeys(("valid_from", "valid_to", "expires_at", "recorded_at"), _is_time),
    **dict.fromkeys(("supersedes", "erases"), _is_texts),
    "position": lambda value: isinstance(value, int),
    "scope": lambda value: isinstance(value, str) and value.isalnum(),
}
_BODY: Checks = {
    **dict.fromkeys(("text", "kind", "key", "ref", "session", "speaker"), _is_text),
    **dict.fromkeys(("source", "relation", "target"), _is_text),
    "about": _is_texts,
    "found_in": is_found_in,
    "importance": lambda value: isinstance(value, int | float) and 0 <= value <= 1,
    "pin": lambda value: isinstance(value, bool),
    "meta": lambda value: isinstance(value, dict),
}
_NEEDED_IN_LINKS = {RETRACTED: {"target"}, FORKED: {"scope"}}
_NEEDED_IN_BODY = {
    RECORDED: {"text", "kind"},
    LINKED: {"text", "kind", "source", "relation", "target"},
}


def check_shape(event: Event) -> None:
    """Raises InvalidInput. Fields and types that this release does not know are left alone."""
    if not isinstance(event.links, dict):
        raise InvalidInput("malformed: links")
    if event.type in (RECORDED, LINKED, RETRACTED, FORGOTTEN, FORKED):
        needed = {"superseded_by"} if "valid_to" in event.links else set()
        _check(event.links, _LINKS, needed | _NEEDED_IN_LINKS.get(event.type, set()))
    if event.body is not None and event.type in _NEEDED_IN_BODY:
        _check(event.body, _BODY, _NEEDED_IN_BODY[event.type])


def _check(fields: Json, checks: Checks, needed: set[str]) -> None:
    wrong = {name for name in fields.keys() & checks if not checks[name](fields[name])}
    if wrong := wrong | (needed - fields.keys()):
        raise InvalidInput(f"missing or malformed: {', '.join(sorted(wrong))}")
