"""`forget`'s two halves: where the log is, and beside the agent."""

import logging
import os
import re
import time
from contextlib import suppress
from dataclasses import replace
from pathlib import Path
from typing import Any

from graphlore.capture.blobs import Blobs, is_blob_id
from graphlore.capture.readers.format import locate
from graphlore.errors import GraphloreError, LogError, NotFound
from graphlore.identity import project_folder
from graphlore.log import index
from graphlore.log.erasure import events_with, project_erasure_lock
from graphlore.log.event import Event
from graphlore.project import Project
from graphlore.projection import ledger
from graphlore.projection.found_in import source_name
from graphlore.trust.encoding import load_first_line
from graphlore.trust.erasure import replies, set_aside
from graphlore.trust.erasure.choosing import LOCATED, chosen
from graphlore.trust.erasure.derived import add_derived
from graphlore.trust.erasure.learned import shown_as_one
from graphlore.trust.erasure.leftovers import add_leftovers
from graphlore.trust.erasure.mentions import Mention
from graphlore.trust.erasure.order import FOLDER, Order, carry_out
from graphlore.trust.erasure.plan import Plan
from graphlore.verbs.verb import Call, Proceed, Reply, Verb
from graphlore.verbs.withdraw import Forget, forget
from graphlore.workspace import Workspace

_PATIENCE = 600

logger = logging.getLogger(__name__)


def erase(call: Call, asked: Forget) -> Reply:
    project, home = call.project, call.workspace.settings.home
    if asked.preview:
        return replies.preview(call, asked, _plan(call, asked))
    with project_erasure_lock(project.folder).held(_PATIENCE):
        plan = _plan(call, asked)
        if not plan:
            return replies.receipt(asked, plan, None, [])
        is_named = asked.entity and Mention(asked.entity).is_in(asked.why)
        why = "(The reason named what was forgotten.)" if is_named else asked.why
        order = Order(project.name, plan, call.agent, why, asked.id, call.provenance)
        order.save(home)
        before = project.journal.refresh().tip
        try:
            lacks = carry_out(call.workspace, order, call.progress)
        except LogError as error:
            raise LogError(f"{error}; a later command finishes the erasure") from error
    if asked.id:
        tombstone = _tombstone_of(project, asked.id)
        return replies.receipt(asked, plan, tombstone.tip if tombstone else None, lacks)
    after = project.journal.refresh().tip
    return replies.receipt(asked, plan, after if after != before else None, lacks)


def erase_beside_the_agent(verb: Verb[Any], call: Call, proceed: Proceed, asked: Any) -> Reply:
    """The step. It also lets every call finish an erasure that a crash cut short."""
    workspace = call.workspace
    _finish_earlier(workspace)
    if verb is not forget or not call.is_beside_the_agent:
        return proceed(asked)
    if asked.source:
        call.enclosed[LOCATED] = _names_of(workspace.folder / Path(asked.source).expanduser())
    reply = proceed(asked)
    if not workspace.server:
        return reply
    settings, name = workspace.settings, call.project_name or workspace.default_project
    listed = reply.data.get("receipt") or reply.data.get("preview") or {}
    there = Plan.of(listed | {"files": ()})
    plan = Plan.of(there.as_json())
    if asked.id and is_blob_id(asked.id):  # even while the server is away
        plan.outputs.add(asked.id)
    add_leftovers(settings, name, asked, plan)
    if not asked.preview:
        with project_erasure_lock(project_folder(settings.home, name)).held(_PATIENCE):
            order = Order(name, replace(plan, events=set()), call.agent, has_log=False)
            order.save(settings.home)
            carry_out(workspace, order)
    return replies.with_local_part(reply, there, plan)


def _plan(call: Call, asked: Forget) -> Plan:
    project, settings = call.project, call.workspace.settings
    plan = _plan_in(call, project, asked)
    for old in set_aside.homes_with(settings.home, project.name):
        with suppress(LogError), set_aside.opened(settings, old, project.name) as earlier:
            plan.add(_plan_in(call, earlier, asked))  # erasing names a home that cannot be read
    if call.caller.has("admin"):  # a teammate has no say over the server's own hooks
        add_leftovers(settings, project.name, asked, plan)
    if asked.id and not plan:
        raise NotFound(f"id: no memory has the id {asked.id!r}; `recall` shows ids")
    if asked.id and is_blob_id(asked.id) and len(plan) == 1 and call.is_beside_the_agent:
        Blobs(settings, project.name).text(asked.id)  # which refuses one that is not kept
    return plan


def _plan_in(call: Call, project: Project, asked: Forget) -> Plan:
    project.journal.refresh(wait=True)
    plan = chosen(call, project, asked)
    if asked.id in plan.events and (tombstone := _tombstone_of(project, asked.id)):
        plan.add(Plan.of(tombstone.links.get("took", {})))  # asked again: the same receipt
    else:
        if asked.id in plan.events:
            plan.events |= shown_as_one(project.journal, asked.id)
        add_derived(call, project, plan)
    with project.journal.reading() as db:  # whatever led to it, another's private memory stays
        memories = filter(None, (ledger.standing(db, id) for id in list(plan.events)))
        plan.events -= {memory.id for memory in memories if not memory.is_open_to(call.agent)}
    return plan


def _tombstone_of(project: Project, id: str) -> Event | None:
    with project.journal.reading() as db:
        memory, entry = ledger.standing(db, id), index.entry(db, id)
    if not (entry and entry.erased):
        return None
    if memory and memory.tombstone:
        return project.journal.event(memory.tombstone)
    naming = events_with(project.journal.chain, re.compile(id.encode()))
    return next((event for event in naming if id in event.erases), None)


def _names_of(path: Path) -> list[str]:
    """The file need not exist any more. A bundle's memories know it by its id."""
    with suppress(ValueError, OSError, LookupError, TypeError):
        if path.is_file():
            return [load_first_line(dict[str, Any], path)["manifest"]["id"]]
    return [source_name(locate(path).fields())]


def _finish_earlier(workspace: Workspace) -> None:
    folder = os.path.join(workspace.settings.home, FOLDER)  # noqa: PTH118 - before every call
    if not (os.access(folder, os.F_OK) and os.listdir(folder)):  # noqa: PTH208
        return
    for path in list(Path(folder).iterdir()):
        try:
            _finish(workspace, path)
        except (GraphloreError, OSError, ValueError) as error:
            if path.exists():  # else its own process has finished it meanwhile
                logger.warning("the erasure in %s is still unfinished: %s", path, error)


def _finish(workspace: Workspace, path: Path) -> None:
    if path.name.startswith("."):  # a draft: if it is old, it was never saved, and so never begun
        if path.stat().st_mtime < time.time() - _PATIENCE:
            path.unlink()
        return
    order = Order.load(path)
    lock = project_erasure_lock(project_folder(workspace.settings.home, order.project))
    with suppress(TimeoutError), lock.held(0):  # else it is under way
        if path.exists() and not (order.has_log and workspace.server):
            carry_out(workspace, order)
