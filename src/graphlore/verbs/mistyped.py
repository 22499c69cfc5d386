"""A project that a call names by mistake is not made."""

from pkgutil import resolve_name
from typing import Any

from graphlore.remote.wire import NAMES_PROJECT
from graphlore.verbs.verb import Call, Proceed, Reply, Verb

_NEED_A_HISTORY = ("retract", "rebuild")  # the writes that cannot be a project's first


def refuse_unknown_project(verb: Verb[Any], call: Call, proceed: Proceed, arguments: Any) -> Reply:
    """The step. The caller's own project is never unknown: it begins with any call."""
    name, workspace = arguments.project, call.workspace
    if name is None or (verb.effect == "writes" and verb.name not in _NEED_A_HISTORY):
        return proceed(arguments)
    if workspace.server:  # it is always sent a name, and cannot tell whose it is
        call.enclosed[NAMES_PROJECT] = name != workspace.default_project
    elif not (workspace.has_project(name) or _is_own(call, name) or _is_service(verb)):
        raise workspace.no_such_project(name, call.may_read)
    return proceed(arguments)


def _is_own(call: Call, name: str) -> bool:
    if call.enclosed.get(NAMES_PROJECT) is False or name in (call.caller.projects or ()):
        return True
    return name == call.workspace.default_project


def _is_service(verb: Verb[Any]) -> bool:
    """Those read on behalf of other verbs, such as the `index` that begins a project."""
    return verb.name not in resolve_name("graphlore.catalog:VERBS")
