"""What `forget` erases along with a mission, a task, a finding or a handoff."""

import re
from collections import defaultdict

from graphlore.features.erasure.plan import Plan, reached
from graphlore.features.erasure.rules import ErasureRules
from graphlore.index.journal import Journal
from graphlore.index.memory import Memory
from graphlore.log.erasure import events_with
from graphlore.log.event import Event
from graphlore.runtime.call import Call
from graphlore.runtime.project import Project

_FAMILIES = ("task", "finding", "mission", "phase")
_TEAM_LINE = re.compile(rb'"type":"(?:task|finding|mission|phase)\.')
_FINDING_LINE = re.compile(rb'"type":"finding\.(?:reviewed|promoted)"')
# By an event's type: erasing what the first link names also erases what the second names.
_CAUSES_AND_EFFECTS = {
    "finding.reviewed": [("finding", "id")],
    "finding.promoted": [("finding", "memory"), ("memory", "finding")],
    "mission.abandoned": [("mission", "id")],
    "phase.added": [("mission", "id")],
    "phase.checked": [("phase", "id")],
    "phase.closed": [("phase", "memory")],
}


def _derived(call: Call, project: Project, erased: Plan) -> Plan:
    journal = project.journal
    if not any(map(_is_of_team, filter(None, map(journal.event, erased.events)))):
        return Plan()
    return Plan(reached(erased.events, _erased_with(journal).__getitem__))


def _quotes(journal: Journal) -> dict[str, set[str]]:
    """Each finding's reviews, and the memory that it was promoted to."""
    quotes: defaultdict[str, set[str]] = defaultdict(set)
    for event in events_with(journal.chain, _FINDING_LINE):
        if event.type in _CAUSES_AND_EFFECTS and "finding" in event.links:
            quotes[event.links["finding"]].add(event.links.get("memory", event.id))
    return quotes


def _is_of_team(event: Event) -> bool:
    if memory := Memory.of(event):
        return memory.kind == "handoff" or "finding" in memory.body.get("meta", {})
    return event.type.partition(".")[0] in _FAMILIES


def _erased_with(journal: Journal) -> defaultdict[str, set[str]]:
    """For each id, the ids that are erased with it."""
    erased_with: defaultdict[str, set[str]] = defaultdict(set)
    checks: defaultdict[str, list[str]] = defaultdict(list)
    released: list[Event] = []
    for event in events_with(journal.chain, _TEAM_LINE):
        named = event.links | {"id": event.id}
        for cause, effect in _CAUSES_AND_EFFECTS.get(event.type, ()):
            erased_with[named[cause]].add(named[effect])
        if event.type.startswith("task.") and "task" in named and len(event.body or ()) > 1:
            erased_with[named["task"]].add(event.id)
        for original, copy in zip(named.get("originals", ()), named.get("copies", ()), strict=True):
            erased_with[original].add(copy)
            erased_with[copy].add(original)
        match event.type:
            case "phase.checked":
                checks[named["phase"]].append(event.id)
            case "phase.closed":  # its checkpoint quotes the evidence
                for check in checks[named["phase"]]:
                    erased_with[check].add(named["memory"])
            case "task.released":
                released.append(event)
            case "mission.handed_off":  # it leaves its summary on each task that it gives back
                handoff = Memory.of(journal.event(named["memory"]))
                for each in released:
                    note = (each.body or {}).get("note")
                    if handoff and note and handoff.text.startswith(note):
                        erased_with[handoff.id].add(each.id)
                released.clear()
    return erased_with


ERASURE_RULES = ErasureRules(
    event_families=(*_FAMILIES, "message"), derived=_derived, quotes=_quotes
)
