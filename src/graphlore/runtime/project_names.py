"""Refuse a mistyped project, and name the one that may have been meant."""

from __future__ import annotations

import re
from contextvars import ContextVar
from typing import TYPE_CHECKING, Any, NamedTuple

from graphlore.errors import InvalidInput
from graphlore.remote.protocol import NAMES_PROJECT, OWN_PROJECT
from graphlore.reply import Reply
from graphlore.runtime.call import Call
from graphlore.runtime.extension import Proceed
from graphlore.text.fence import as_data
from graphlore.text.names.spellings import key_form, nearest_name

if TYPE_CHECKING:
    from graphlore.runtime.verb import Verb

_DIGEST = re.compile(r"-[0-9a-f]{8,}\Z")  # which follows a folder's name in its project's

# The project that the user named for a command which runs here and writes through services.
_named_for_services: ContextVar[str | None] = ContextVar("named_for_services", default=None)


class InternalProject(NamedTuple):
    """A project in which a feature keeps its own records. `whoami` does not list it."""

    name: str


def check_project_name(verb: Verb[Any], call: Call, proceed: Proceed, arguments: Any) -> Reply:
    """Check a call's `project`. The caller's own always passes, since any call creates it."""
    name, workspace = arguments.project, call.workspace
    if name is None:
        return proceed(arguments)
    if not call.has_log:  # it is always sent a name, and cannot tell whose it is
        return _tell_server(verb, call, proceed, arguments)
    is_exempt = verb.reach == "service" and not (
        verb.effect == "writes" and call.enclosed.get(NAMES_PROJECT)
    )
    if not (workspace.has_project(name) or _is_own(call, name) or is_exempt):
        if verb.effect == "writes" and not verb.needs_history:
            return _begin_project(call, proceed, arguments)
        raise workspace.no_such_project(name, call.may_read)
    return proceed(arguments)


def _tell_server(verb: Verb[Any], call: Call, proceed: Proceed, arguments: Any) -> Reply:
    """Enclose whether the user named the project, so that the team server can check the name."""
    name, own = arguments.project, call.workspace.default_project
    is_named = name != own and (verb.reach != "service" or name == _named_for_services.get())
    call.enclosed[NAMES_PROJECT], call.enclosed[OWN_PROJECT] = is_named, own
    if call.is_sent or not is_named or call.workspace.has_project(name):  # as for `push`
        return proceed(arguments)
    token = _named_for_services.set(name)
    try:
        return proceed(arguments)
    finally:
        _named_for_services.reset(token)


def _begin_project(call: Call, proceed: Proceed, arguments: Any) -> Reply:
    """Create a project, unless the name is another's, spelt differently or without its digest."""
    name = arguments.project
    own = str(call.enclosed.get(OWN_PROJECT) or call.workspace.default_project)
    known = list(dict.fromkeys([*filter(call.may_read, [own]), *call.readable_projects()]))
    for other in known:
        if key_form(name) in (key_form(other), key_form(_DIGEST.sub("", other))):
            advice = " Then leave `project` out." if other == own else ""
            raise InvalidInput(
                f"project: there is no {name!r}; did you mean {other!r}?{advice} "
                "To begin a project of this name, set GRAPHLORE_PROJECT to it"
            )
    reply = proceed(arguments)
    if near := nearest_name(name, known):
        return reply.plus({}, as_data(f"This began the project {name!r}; there is also {near!r}."))
    return reply


def _is_own(call: Call, name: str) -> bool:
    if call.enclosed.get(NAMES_PROJECT) is False or name in (call.caller.projects or ()):
        return True
    return name == call.workspace.default_project
