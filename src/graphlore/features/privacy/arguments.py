"""Masks the arguments of any verb."""

from typing import Any, TypeVar

from pydantic import BaseModel

from graphlore.features.privacy.masking import redact, redact_fact, redact_json, redact_name
from graphlore.runtime.verb import Arguments, parse

A = TypeVar("A", bound=Arguments)

# These name something, so two that differ must still differ.
_NAMES = {"key", "ref", "session", "speaker", "about", "source", "relation", "target", "path"}
_NAMES |= {"facts"}
_NEVER_MASKED = {"project", "format", "entity"}  # `forget` keeps no entity, and it may be a secret
# Our own structures. In any other object, a field called `password` is taken to hold one.
_OURS = {"arguments", "anchor"}


class SelfMasked(Arguments):
    """Arguments that their verb masks itself, so the masking extension leaves them alone."""


def masked(arguments: A) -> A:
    """The arguments with their secrets masked. If there are none, it returns the same object."""
    changes = {
        name: hidden
        for name in arguments.model_fields_set - _NEVER_MASKED
        if (hidden := masked_value(name, value := getattr(arguments, name))) != value
    }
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
        return {field: masked_value(field, item) for field, item in value.items()}
    return redact_json(value)
