"""Search a project's log and activity chain for what a request erases."""

import re
from collections.abc import Iterator

from graphlore.features.erasure.derived import add_derived, with_duplicates, with_quotes
from graphlore.features.erasure.plan import Plan
from graphlore.features.erasure.search import Kept, Search
from graphlore.features.erasure.selection import select, tool_calls
from graphlore.features.erasure.versions import versions_of
from graphlore.index import ledger, tables
from graphlore.log.chain import Chain
from graphlore.log.erasure import events_with
from graphlore.log.event import Event
from graphlore.runtime.project import Project


def find_in(search: Search, project: Project) -> None:
    """Select, add versions and derived records, then take out what the caller may not erase."""
    call, asked, journal = search.call, search.asked, project.journal
    journal.refresh(wait=True)
    plan = Plan() if search.copies_only else select(search, project)
    plan.add(_copies(search, project))
    plan.events = _own(search, project, plan.events)
    erased_before = Plan()
    if asked.id in plan.events:
        if tombstone := tombstone_of(project, asked.id):  # asked again: the same receipt
            erased_before = Plan.of(tombstone.links.get("took", {}))
        else:
            plan.events |= _own(search, project, with_duplicates(call, journal, asked.id))
    versions = versions_of(journal, plan.events, call.agent)
    if asked.all_versions:
        for id in _own(search, project, versions):
            plan.events |= _own(search, project, with_duplicates(call, journal, id))
    else:
        search.keep(Kept.VERSION, *versions)
    add_derived(call, project, plan)
    plan.add(erased_before)
    with journal.reading() as db:  # whatever led to it, another's private memory stays
        memories = filter(None, (ledger.standing(db, id) for id in list(plan.events)))
        plan.events -= {memory.id for memory in memories if not memory.is_open_to(call.agent)}
        search.is_partial |= ledger.has_private_of_others(db, call.agent)
    if (own := _own(search, project, plan.events)) != plan.events:
        plan.events &= with_quotes(call, journal, own)
    search.is_partial |= not call.caller.has("admin")  # other agents' tool calls
    search.plan.add(plan)


def chains_of(project: Project) -> Iterator[Chain]:
    yield project.journal.chain
    if (project.folder / "activity").is_dir():
        yield project.activity.chain


def tombstone_of(project: Project, id: str) -> Event | None:
    with project.journal.reading() as db:
        memory, entry = ledger.standing(db, id), tables.entry(db, id)
    if not (entry and entry.erased):
        return None
    if memory and memory.tombstone:
        return project.journal.event(memory.tombstone)
    naming = events_with(project.journal.chain, re.compile(id.encode()))
    return next((event for event in naming if id in event.erases), None)


def _copies(search: Search, project: Project) -> Plan:
    """This log's copies of events being erased in another log. `push` gives them the same ids."""
    with project.journal.reading() as db:
        entries = {id: tables.entry(db, id) for id in search.elsewhere.events}
    plan = Plan({id for id, entry in entries.items() if entry and not entry.erased})
    if wanted := search.elsewhere.tool_calls:
        calls = tool_calls(search.call, project, "")
        plan.tool_calls = {each.id for each in calls if each.body and each.id in wanted}
    return plan


def _own(search: Search, project: Project, ids: set[str]) -> set[str]:
    """The ids that the caller may erase. A `write` key erases only what its user's agents wrote."""
    caller = search.call.caller
    if caller.has("admin"):
        return ids
    own = set()
    for id in ids:
        event = project.journal.event(id)
        if event and (event.agent == caller.user or event.agent.startswith(f"{caller.user}/")):
            own.add(id)
        elif not (event and event.links.get("private")):
            search.keep(Kept.OTHERS, id)
    return own
