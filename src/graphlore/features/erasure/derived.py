"""What goes along with the chosen: what was made from it, and what it was copied from."""

import re
from collections import defaultdict
from collections.abc import Iterator
from functools import partial
from sqlite3 import Connection

from graphlore.features.erasure.learned import procedures_quoting
from graphlore.features.erasure.plan import Plan, reached
from graphlore.features.erasure.selection import tool_calls
from graphlore.index import ledger
from graphlore.index.journal import Journal
from graphlore.index.memory import Memory, owner_of
from graphlore.log.erasure import events_with
from graphlore.log.event import Event
from graphlore.runtime.call import Call
from graphlore.runtime.project import Project

_TEAM_LINE = re.compile(rb'"type":"(?:task|finding|mission|phase)\.')
_FINDING_LINE = re.compile(rb'"type":"finding\.(?:reviewed|promoted)"')
# An earlier part is what a memory was made from, such as the finding that was promoted to it.
_LATER_PARTS = """SELECT id FROM parts JOIN events USING (id)
    WHERE memory = ?1 AND seq > (SELECT seq FROM events WHERE id = ?1)"""
# By an event's type: forgetting what the first link names takes what the second one names.
_TAKES = {
    "finding.reviewed": [("finding", "id")],
    "finding.promoted": [("finding", "memory"), ("memory", "finding")],
    "mission.abandoned": [("mission", "id")],
    "phase.added": [("mission", "id")],
    "phase.checked": [("phase", "id")],
    "phase.closed": [("phase", "memory")],
}
_SAME_HOOK = 50  # one prompt's few events lie this close, with other writers' between them


def add_derived(call: Call, project: Project, plan: Plan) -> None:
    journal = project.journal
    memories = filter(None, (Memory.of(journal.event(id)) for id in plan.events))
    captured = [memory for memory in memories if memory.event.links.get("origin") == "captured"]
    for memory in captured:
        for each in (memory, *_said_with(journal, memory, call.agent)):
            plan.events.add(each.id)
            plan.outputs.update(filter(None, [_meta(each).get("output")]))
    if plan.tool_calls or any(memory.kind == "fix" for memory in captured):
        _add_fixes(call, project, plan)
    if plan.tool_calls:
        plan.events.update(procedures_quoting(call, project, plan.tool_calls))
    # Each may lead to the other: a memory to a proposal, that to its memory, and so on.
    with journal.reading() as db:
        plan.events = reached(plan.events, partial(_parts, db))
    if any(map(_is_of_team, filter(None, map(journal.event, plan.events)))):
        takes = _team_takes(journal)
        with journal.reading() as db:
            plan.events = reached(plan.events, lambda id: takes[id] | _parts(db, id))


def remarks_and_quotes(journal: Journal, ids: set[str]) -> set[str]:
    """These, and all that exists only to remark on them or to quote them, whoever wrote it."""
    of_finding: defaultdict[str, set[str]] = defaultdict(set)
    for event in events_with(journal.chain, _FINDING_LINE):
        if event.type in _TAKES and "finding" in event.links:
            of_finding[event.links["finding"]].add(event.links.get("memory", event.id))
    with journal.reading() as db:

        def attached(id: str) -> set[str]:
            standing = ledger.standing(db, id)
            parts = db.execute(_LATER_PARTS, (id,)).fetchall()
            retraction = standing.retraction if standing else None
            return set(filter(None, [retraction, *(part for (part,) in parts), *of_finding[id]]))

        return reached(ids, attached)


def _parts(db: Connection, id: str) -> set[str]:
    """A part may be a memory, with parts of its own."""
    standing = ledger.standing(db, id)
    return set(filter(None, [standing.retraction, *ledger.parts(db, id)])) if standing else set()


def _is_of_team(event: Event) -> bool:
    if memory := Memory.of(event):
        return memory.kind == "handoff" or "finding" in _meta(memory)
    return event.type.partition(".")[0] in ("task", "finding", "mission", "phase")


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


def _team_takes(journal: Journal) -> defaultdict[str, set[str]]:
    """For each id, those that go with it."""
    takes: defaultdict[str, set[str]] = defaultdict(set)
    checks: defaultdict[str, list[str]] = defaultdict(list)
    released: list[Event] = []
    for event in events_with(journal.chain, _TEAM_LINE):
        named = event.links | {"id": event.id}
        for cause, effect in _TAKES.get(event.type, ()):
            takes[named[cause]].add(named[effect])
        if event.type.startswith("task.") and "task" in named and len(event.body or ()) > 1:
            takes[named["task"]].add(event.id)
        for original, copy in zip(named.get("originals", ()), named.get("copies", ()), strict=True):
            takes[original].add(copy)
            takes[copy].add(original)
        match event.type:
            case "phase.checked":
                checks[named["phase"]].append(event.id)
            case "phase.closed":  # its checkpoint quotes the evidence
                for check in checks[named["phase"]]:
                    takes[check].add(named["memory"])
            case "task.released":
                released.append(event)
            case "mission.handed_off":  # it leaves its summary on each task that it gives back
                handoff = Memory.of(journal.event(named["memory"]))
                for each in released:
                    note = (each.body or {}).get("note")
                    if handoff and note and handoff.text.startswith(note):
                        takes[handoff.id].add(each.id)
                released.clear()
    return takes


def _meta(memory: Memory) -> dict[str, str]:
    return {name: v for name, v in memory.body.get("meta", {}).items() if isinstance(v, str)}
