"""Steps that catch a mistyped project or kind, and name the one that may have been meant."""

import re
from collections.abc import Iterable
from difflib import get_close_matches
from pkgutil import resolve_name
from typing import Any

from graphlore.errors import InvalidInput
from graphlore.index import ledger
from graphlore.recall.lines import as_data
from graphlore.remote.protocol import NAMES_PROJECT, OWN_PROJECT
from graphlore.runtime.verb import Call, Proceed, Reply, Verb
from graphlore.text.spellings import KINDS, key_form

_NEED_A_HISTORY = ("retract", "rebuild")  # the writes that cannot be a project's first
_DIGEST = re.compile(r"-[0-9a-f]{8,}\Z")  # which follows a folder's name in its project's
_EVERY_KIND = ("all", "any", "*")
_ALIKE = 0.75


def refuse_unknown_project(verb: Verb[Any], call: Call, proceed: Proceed, arguments: Any) -> Reply:
    """The step. The caller's own project is never unknown: it begins with any call."""
    name, workspace = arguments.project, call.workspace
    if name is None:
        return proceed(arguments)
    if workspace.server:  # it is always sent a name, and cannot tell whose it is
        call.enclosed[NAMES_PROJECT] = name != workspace.default_project
        call.enclosed[OWN_PROJECT] = workspace.default_project
    elif not (workspace.has_project(name) or _is_own(call, name) or _is_service(verb)):
        if verb.effect == "writes" and verb.name not in _NEED_A_HISTORY:
            return _begin_project(call, proceed, arguments)
        raise workspace.no_such_project(name, call.may_read)
    return proceed(arguments)


def _begin_project(call: Call, proceed: Proceed, arguments: Any) -> Reply:
    """Unless its name is another's, spelt differently or without the digest."""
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
    if near := _nearest(name, known):
        return _noted(reply, f"This began the project {name!r}; there is also {near!r}.")
    return reply


def _is_own(call: Call, name: str) -> bool:
    if call.enclosed.get(NAMES_PROJECT) is False or name in (call.caller.projects or ()):
        return True
    return name == call.workspace.default_project


def _is_service(verb: Verb[Any]) -> bool:
    """Those read on behalf of other verbs, such as the `index` that begins a project."""
    return verb.name not in resolve_name("graphlore.catalog:VERBS")


def name_unknown_kind(verb: Verb[Any], call: Call, proceed: Proceed, arguments: Any) -> Reply:
    """The step. Anyone may make up a kind, so one is unknown only while no memory has it."""
    kind = getattr(arguments, "kind", None)
    is_of_this_log = not (call.workspace.server or getattr(arguments, "projects", None))
    if not (isinstance(kind, str) and kind not in KINDS and is_of_this_log):
        return proceed(arguments)
    call.project.journal.refresh()
    with call.project.journal.reading() as db:
        is_known = ledger.has_kind(db, kind, call.agent)
        kinds = [] if is_known else ledger.kinds(db, call.agent)
    if is_known:
        return proceed(arguments)
    if verb.effect != "reads":
        reply, near = proceed(arguments), _nearest(kind, [*KINDS, *kinds])
        return _noted(reply, f"The kind {kind!r} is new; {near!r} is usual.") if near else reply
    if kind in _EVERY_KIND:
        return proceed(arguments.model_copy(update={"kind": None}))
    if near := _nearest(kind, kinds):
        raise InvalidInput(f"kind: no memory is a {kind!r}; did you mean {near!r}?")
    reply, listed = proceed(arguments), ", ".join(kinds)
    return _noted(reply, f"No memory is a {kind!r}; the kinds are {listed}.") if kinds else reply


def _nearest(typed: str, names: Iterable[str]) -> str | None:
    """A slip seldom changes the first letter: a `reference` is no `preference`."""
    alike = [name for name in names if name[:1].lower() == typed[:1].lower()]
    return next(iter(get_close_matches(typed, alike, 1, _ALIKE)), None)


def _noted(reply: Reply, note: str) -> Reply:
    return reply._replace(text=f"{reply.text}\n{as_data(note)}")
