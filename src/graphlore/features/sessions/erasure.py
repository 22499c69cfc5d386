"""What `forget` erases along with a captured memory or a tool call, and from kept output."""

import re
from collections.abc import Iterator

from graphlore.features.erasure.loose_files import find_files, read_file
from graphlore.features.erasure.places import Erasure, Place
from graphlore.features.erasure.plan import Plan
from graphlore.features.erasure.rules import ErasureRules
from graphlore.features.erasure.search import Kept, Search
from graphlore.features.erasure.selection import erasable_events, tool_calls
from graphlore.features.sessions.capture.blobs import Blobs, is_blob_id
from graphlore.index.journal import Journal
from graphlore.index.memory import Memory, owner_of
from graphlore.runtime.call import Call
from graphlore.runtime.project import Project

_SAME_HOOK = 50  # one prompt's few events lie this close, with other writers' between them


def _derived(call: Call, project: Project, erased: Plan) -> Plan:
    journal, plan = project.journal, Plan(set(erased.events), set(erased.tool_calls))
    memories = filter(None, (Memory.of(journal.event(id)) for id in erased.events))
    captured = [memory for memory in memories if memory.event.links.get("origin") == "captured"]
    for memory in captured:
        for each in (memory, *_said_with(journal, memory, call.agent)):
            plan.events.add(each.id)
            if (output := each.body.get("meta", {}).get("output")) and isinstance(output, str):
                plan.outputs.add(output)
    if plan.tool_calls or any(memory.kind == "fix" for memory in captured):
        _add_fixes(call, project, plan)
    return plan


def _add_fixes(call: Call, project: Project, plan: Plan) -> None:
    """An error-and-fix memory quotes tool calls, so neither outlives the other."""
    fixes, sources = set(), set()
    for passing in tool_calls(call, project, '"fix":'):
        calls = {passing.id, *passing.links.get("made_from", ())}
        if passing.links.get("fix") in plan.events:
            sources |= calls
        elif "fix" in passing.links and calls & plan.tool_calls:
            fix = project.memory(passing.links["fix"])
            fixes.update([fix.id] if fix and fix.kind == "fix" else [])
    plan.events |= fixes
    if sources:  # a link may name any call, so take those that the caller could have named
        plan.tool_calls |= {each.id for each in tool_calls(call, project, "") if each.id in sources}
    with_output = (e for e in tool_calls(call, project, '"blob":') if e.id in plan.tool_calls)
    plan.outputs.update(each.links["blob"] for each in with_output if "blob" in each.links)


def _said_with(journal: Journal, memory: Memory, agent: str) -> Iterator[Memory]:
    """A hook keeps a prompt whole, and each statement in it again by itself."""
    moment = memory.event.links.get("recorded_at")
    before = max(0, memory.event.seq - _SAME_HOOK)
    for event in journal.events_after(before, 2 * _SAME_HOOK, 1_000_000)[0]:
        other = Memory.of(event)
        if not other or owner_of(event) not in (None, agent):
            continue
        is_from_one_hook = moment and event.links.get("recorded_at") == moment
        if is_from_one_hook and "turn" in (memory.kind, other.kind):
            yield other


def _by_output_id(call: Call, project: Project, id: str) -> Plan | None:
    """A kept output, the tool calls that produced it, and the memories that quote it."""
    if not is_blob_id(id):
        return None
    calls = (each for each in tool_calls(call, project, id) if each.links.get("blob") == id)
    quoting = erasable_events(call, project, re.compile(f'"output":"{id}"'.encode()))
    return Plan({event.id for event in quoting}, {each.id for each in calls}, {id})


def _check_output_id(search: Search, id: str) -> None:
    if is_blob_id(id) and len(search.plan) == 1 and search.call.is_beside_the_agent:
        Blobs(search.settings, search.name).text(id)  # which refuses one that is not kept


def _find_outputs(search: Search) -> None:
    mention, session, blobs = search.mention, search.session, Blobs(search.settings, search.name)
    search.plan.outputs |= search.elsewhere.outputs | set(
        filter(is_blob_id, search.elsewhere.events)
    )
    for blob in blobs.latest() if mention or session else ():
        said = [blob.source, read_file(blobs.folder / f"{blob.id}.txt")] if mention else []
        if session in blob.sessions or (mention and mention.is_in(said)):
            search.plan.outputs.add(blob.id)
        elif mention and mention.is_hidden_in(said):
            search.keep(Kept.HIDDEN, blob.id)
    find_files(search, blobs.folder.glob("*.draft"))


def _erase_outputs(erasure: Erasure) -> None:
    blobs = Blobs(erasure.workspace.settings, erasure.job.project)
    for id in filter(is_blob_id, erasure.job.plan.outputs):
        blobs.erase(id)
    erasure.delete_files("blobs")


ERASURE_RULES = ErasureRules(derived=_derived, by_id=_by_output_id, check_id=_check_output_id)
KEPT_OUTPUT = Place(
    "kept output", ("blobs/*/*",), _find_outputs, _erase_outputs, is_beside_the_agent=True
)
