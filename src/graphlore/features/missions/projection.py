"""Projects the events of missions into the graph.

An event's text goes only on the node that has the event's id, so that erasure can find it.
"""

from collections.abc import Iterator

from graphlore.features.missions import events
from graphlore.index.memory import recorded_at
from graphlore.log.event import Event
from graphlore.store.changes import (
    AGENT,
    MEMORY,
    Change,
    Edge,
    Node,
    Properties,
    Ref,
    Unlink,
    Update,
)

LABELS = ("Mission", "Phase", "Task", "Finding", "Review", "Message")
MISSION, PHASE, TASK, FINDING, REVIEW, MESSAGE = LABELS

# By the event that makes it: a node's label, and what it takes from the links and from the body.
_NODES = {
    events.MissionStarted.TYPE: (MISSION, "", "objective"),
    events.PhaseAdded.TYPE: (PHASE, "number items", "title checklist"),
    events.TaskAdded.TYPE: (TASK, "priority role", "title details files"),
    events.FindingReported.TYPE: (FINDING, "", "text key value evidence"),
    events.FindingReviewed.TYPE: (REVIEW, "verdict", "why"),
    events.MessageSent.TYPE: (MESSAGE, "kind to", "text"),
}
# What an event's agent did to its subject.
_ACTIONS = {
    events.MissionStarted.TYPE: "STARTED",
    events.TaskAdded.TYPE: "ADDED",
    events.TaskClaimed.TYPE: "CLAIMED",
    events.FindingReported.TYPE: "REPORTED",
    events.FindingReviewed.TYPE: "GAVE",
    events.MessageSent.TYPE: "SENT",
    events.MessageAcknowledged.TYPE: "ACKNOWLEDGED",
}
# The edges from its subject: the link that holds their far ends, their type, and those ends' label.
_EDGES = {
    events.HandedOff.TYPE: [("memory", "HANDOFF", MEMORY)],
    events.PhaseAdded.TYPE: [("mission", "PART_OF", MISSION)],
    events.PhaseChecked.TYPE: [("cites", "CITES", MEMORY)],
    events.PhaseClosed.TYPE: [("memory", "CHECKPOINT", MEMORY)],
    events.TaskAdded.TYPE: [("phase", "PART_OF", PHASE), ("needs", "DEPENDS_ON", TASK)],
    events.TaskBlocked.TYPE: [("needs", "DEPENDS_ON", TASK)],
    events.FindingReported.TYPE: [
        *(("mission", "PART_OF", MISSION), ("task", "CONCERNS", TASK)),
        ("cites", "CITES", MEMORY),
    ],
    events.FindingReviewed.TYPE: [("finding", "REVIEWS", FINDING)],
    events.MessageSent.TYPE: [("task", "CONCERNS", TASK)],
}


def changes_of(event: Event, project: str) -> Iterator[Change]:
    if event.type == events.AgentJoined.TYPE:
        yield from _agent(event, project)
    elif event.type in events.BY_TYPE:
        subject = _subject(event)
        if event.type in _NODES:
            yield Node(subject, _properties(event) | {"project": project})
        if event.type in _ACTIONS:
            yield _agent_node(event.agent, project)
            yield Edge(Ref(AGENT, event.agent), _ACTIONS[event.type], subject)
        for link, type, label in _EDGES.get(event.type, ()):
            ends = event.links.get(link, [])
            for id in [ends] if isinstance(ends, str) else ends:
                yield Edge(subject, type, Ref(label, id))
        yield from _consequences(event, subject)
    for erased in event.erases:
        for label, _, from_body in _NODES.values():
            yield Update(Ref(label, erased), dict.fromkeys(from_body.split()))
        yield Update(Ref(FINDING, erased), {"state": "forgotten"})


def _subject(event: Event) -> Ref:
    if event.type in _NODES:
        return Ref(_NODES[event.type][0], event.id)
    noun = event.type.partition(".")[0]
    return Ref(noun.title(), event.links.get(noun, ""))


def _properties(event: Event) -> Properties:
    label, from_links, from_body = _NODES[event.type]
    given = {name: event.links.get(name) for name in from_links.split()}
    given |= {name: (event.body or {}).get(name) for name in from_body.split()}
    if label in (FINDING, REVIEW):  # which `show` lists beside a promoted memory
        given["name"] = f"{label.lower()} {event.id} by {event.agent}"
    return given | {"seq": event.seq, "cite": event.cite, "at": recorded_at(event)}


def _consequences(event: Event, subject: Ref) -> Iterator[Change]:
    links = event.links
    match event.type:
        case events.MissionStarted.TYPE:
            yield Update(subject, {"state": "active"})
        case events.MissionAbandoned.TYPE:
            yield Update(subject, {"state": "abandoned"})
        case events.PhaseChecked.TYPE:
            yield Update(subject, {"checked": links.get("checked")})
        case events.PhaseClosed.TYPE:
            yield Update(subject, {"closed_at": recorded_at(event)})
            yield Update(Ref(MISSION, links["mission"]), {"state": links["state"]})
        case events.TaskClaimed.TYPE:
            yield Update(subject, {"state": "held", "holder": event.agent})
        case _ if subject.label == TASK:
            has_holder = links["state"] in ("held", "done")
            yield Update(
                subject, {"state": links["state"]} | ({} if has_holder else {"holder": None})
            )
        case _ if "state" in links:
            yield Update(Ref(FINDING, links.get("finding", event.id)), {"state": links["state"]})
    if event.type == events.FindingPromoted.TYPE:
        cited = [Ref(MEMORY, id) for id in links.get("cites", ())]
        for source in (subject, Ref(REVIEW, links["review"]), *cited):
            yield Edge(Ref(MEMORY, links["memory"]), "DERIVED_FROM", source)
    for original, copy in zip(links.get("originals", ()), links.get("copies", ()), strict=True):
        yield Edge(Ref(MEMORY, copy), "DERIVED_FROM", Ref(MEMORY, original))


def _agent(event: Event, project: str) -> Iterator[Change]:
    me, links = Ref(AGENT, event.agent), event.links
    yield _agent_node(event.agent, project)
    yield Update(me, {"role": links.get("role")})
    if "former_lead" in links:
        yield Unlink(me, "REPORTS_TO", Ref(AGENT, links["former_lead"]))
    if "lead" in links:
        yield _agent_node(links["lead"], project)
        yield Edge(me, "REPORTS_TO", Ref(AGENT, links["lead"]))


def _agent_node(name: str, project: str) -> Node:
    return Node(Ref(AGENT, name), {"name": name, "project": project})
