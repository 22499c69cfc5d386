"""Masks the arguments of any verb."""

from typing import Any, TypeVar

from pydantic import BaseModel

from graphlore.features.privacy.masking import redact, redact_fact, redact_json, redact_name
from graphlore.runtime.verb import Arguments, parse

A = TypeVar("A", bound=Arguments)

_LINK = ("source", "relation", "target")  # read together, as the relation may name a secret
# These name something, so two that differ must still differ.
_NAMES = {"key", "ref", "session", "speaker", "about", "tags", "facts", "path", *_LINK}
_NEVER_MASKED = {"project", "format", "entity"}  # `forget` keeps no entity, and it may be a secret
# Our own structures. In any other object, a field called `password` is taken to hold one.
_OURS = {"arguments", "anchor"}


class SelfMasked(Arguments):
    """Arguments that their verb masks itself, so the masking extension leaves them alone."""


def masked(arguments: A) -> A:
    """The arguments with their secrets masked. If there are none, it returns the same object."""
    given = {name: getattr(arguments, name) for name in arguments.model_fields_set - _NEVER_MASKED}
    changes = {name: new for name, new in _masked_fields(given).items() if new != given[name]}
    if not changes:
        return arguments
    # A mask may be longer than its secret, so the limits are checked again.
    return parse(type(arguments), arguments.model_dump(exclude_unset=True) | changes)


def masked_value(name: str, value: Any) -> Any:
    if isinstance(value, str):
        return redact_name(value) if name in _NAMES else redact(value)
    if isinstance(value, list | tuple):
        if name == "facts" and len(value) == 3 and all(isinstance(part, str) for part in value):
            fact = redact_fact(*value)
            return fact if isinstance(value, list) else tuple(fact)
        return type(value)(masked_value(name, item) for item in value)
    if isinstance(value, BaseModel):
        return value.model_copy(update={field: masked_value(field, item) for field, item in value})
    if isinstance(value, dict) and name in _OURS:
        return _masked_fields(value)
    return redact_json(value)


def _masked_fields(fields: dict[str, Any]) -> dict[str, Any]:
    hidden = {name: masked_value(name, value) for name, value in fields.items()}
    if all(isinstance(fields.get(name), str) for name in _LINK):
        hidden |= zip(_LINK, redact_fact(*(fields[name] for name in _LINK)), strict=True)
    return hidden
