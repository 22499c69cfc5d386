"""Catch a mistyped `kind`. Users may invent kinds, so one is unknown only if no memory has it."""

from typing import Any

from graphlore.errors import InvalidInput
from graphlore.index import ledger
from graphlore.reply import Reply
from graphlore.runtime.call import Call
from graphlore.runtime.extension import Proceed
from graphlore.runtime.verb import Verb
from graphlore.text.fence import as_data
from graphlore.text.names.spellings import KINDS, nearest_name

_EVERY_KIND = ("all", "any", "*")


def filters_by_kind(verb: Verb[Any]) -> bool:
    return verb.effect == "reads" and "kind" in verb.arguments.model_fields


def check_asked_kind(call: Call, proceed: Proceed, arguments: Any) -> Reply:
    """Refuse a likely typo of a kind that is in use. For another unknown kind, list the kinds."""
    kind = arguments.kind
    if getattr(arguments, "projects", None) or (kinds := _kinds_if_unknown(call, kind)) is None:
        return proceed(arguments)
    if kind in _EVERY_KIND:
        return proceed(arguments.model_copy(update={"kind": None}))
    if near := nearest_name(kind, kinds):
        raise InvalidInput(f"kind: no memory is a {kind!r}; did you mean {near!r}?")
    reply, note = proceed(arguments), f"No memory is a {kind!r}; the kinds are {', '.join(kinds)}."
    return reply.plus({}, as_data(note)) if kinds else reply


def check_new_kind(call: Call, proceed: Proceed, arguments: Any) -> Reply:
    """Add a note when a write starts a new kind that looks like a typo of a usual one."""
    kind, kinds = arguments.kind, _kinds_if_unknown(call, arguments.kind)
    reply = proceed(arguments)
    if kinds is not None and (near := nearest_name(kind, [*KINDS, *kinds])):
        return reply.plus({}, as_data(f"The kind {kind!r} is new; {near!r} is usual."))
    return reply


def _kinds_if_unknown(call: Call, kind: object) -> list[str] | None:
    if not isinstance(kind, str) or kind in KINDS:
        return None
    call.project.journal.refresh()
    with call.project.journal.reading() as db:
        return None if ledger.has_kind(db, kind, call.agent) else ledger.kinds(db, call.agent)
