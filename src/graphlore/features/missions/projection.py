"""The team's events as changes to the graph.

An event's text goes only on the node that has the event's id, where its tombstone can find it.
"""

from collections.abc import Iterator

from graphlore.features.missions import events, model
from graphlore.index.memory import recorded_at
from graphlore.log.event import Event
from graphlore.store.changes import (
    AGENT,
    FINDING,
    MEMORY,
    MESSAGE,
    MISSION,
    PHASE,
    REVIEW,
    TASK,
    Change,
    Edge,
    Node,
    Properties,
    Ref,
    Unlink,
    Update,
)

# By the event that makes it: a node's label, and what it takes from the links and from the body.
_NODES = {
    model.MISSION_STARTED: (MISSION, "", "objective"),
    model.PHASE_ADDED: (PHASE, "number items", "title checklist"),
    model.TASK_ADDED: (TASK, "priority role", "title details files"),
    model.FINDING_REPORTED: (FINDING, "", "text key value evidence"),
    model.FINDING_REVIEWED: (REVIEW, "verdict", "why"),
    model.MESSAGE_SENT: (MESSAGE, "kind to", "text"),
}
# What an event's agent did to its subject.
_DEEDS = {
    model.MISSION_STARTED: "STARTED",
    model.TASK_ADDED: "ADDED",
    model.TASK_CLAIMED: "CLAIMED",
    model.FINDING_REPORTED: "REPORTED",
    model.FINDING_REVIEWED: "GAVE",
    model.MESSAGE_SENT: "SENT",
    model.MESSAGE_ACKNOWLEDGED: "ACKNOWLEDGED",
}
# The edges from its subject: the link that holds their far ends, their type, and those ends' label.
_EDGES = {
    model.HANDED_OFF: [("memory", "HANDOFF", MEMORY)],
    model.PHASE_ADDED: [("mission", "PART_OF", MISSION)],
    model.PHASE_CHECKED: [("cites", "CITES", MEMORY)],
    model.PHASE_CLOSED: [("memory", "CHECKPOINT", MEMORY)],
    model.TASK_ADDED: [("phase", "PART_OF", PHASE), ("needs", "DEPENDS_ON", TASK)],
    model.TASK_BLOCKED: [("needs", "DEPENDS_ON", TASK)],
    model.FINDING_REPORTED: [
        *(("mission", "PART_OF", MISSION), ("task", "CONCERNS", TASK)),
        ("cites", "CITES", MEMORY),
    ],
    model.FINDING_REVIEWED: [("finding", "REVIEWS", FINDING)],
    model.MESSAGE_SENT: [("task", "CONCERNS", TASK)],
}


def changes_of(event: Event, project: str) -> Iterator[Change]:
    if event.type == model.AGENT_JOINED:
        yield from _agent(event, project)
    elif event.type in events.LINKS:
        subject = _subject(event)
        if event.type in _NODES:
            yield Node(subject, _properties(event) | {"project": project})
        if event.type in _DEEDS:
            yield _agent_node(event.agent, project)
            yield Edge(Ref(AGENT, event.agent), _DEEDS[event.type], subject)
        for link, type, label in _EDGES.get(event.type, ()):
            ends = event.links.get(link, [])
            for id in [ends] if isinstance(ends, str) else ends:
                yield Edge(subject, type, Ref(label, id))
        yield from _consequences(event, subject)
    for erased in event.erases:
        for label, _, said in _NODES.values():
            yield Update(Ref(label, erased), dict.fromkeys(said.split()))
        yield Update(Ref(FINDING, erased), {"state": "forgotten"})


def _subject(event: Event) -> Ref:
    if event.type in _NODES:
        return Ref(_NODES[event.type][0], event.id)
    noun = event.type.partition(".")[0]
    return Ref(noun.title(), event.links.get(noun, ""))


def _properties(event: Event) -> Properties:
    label, linked, said = _NODES[event.type]
    given = {name: event.links.get(name) for name in linked.split()}
    given |= {name: (event.body or {}).get(name) for name in said.split()}
    if label in (FINDING, REVIEW):  # which `show` lists beside a promoted memory
        given["name"] = f"{label.lower()} {event.id} by {event.agent}"
    return given | {"seq": event.seq, "cite": event.cite, "at": recorded_at(event)}


def _consequences(event: Event, subject: Ref) -> Iterator[Change]:
    links = event.links
    match event.type:
        case model.MISSION_STARTED:
            yield Update(subject, {"state": "active"})
        case model.MISSION_ABANDONED:
            yield Update(subject, {"state": "abandoned"})
        case model.PHASE_CHECKED:
            yield Update(subject, {"checked": links.get("checked")})
        case model.PHASE_CLOSED:
            yield Update(subject, {"closed_at": recorded_at(event)})
            yield Update(Ref(MISSION, links["mission"]), {"state": links["state"]})
        case model.TASK_CLAIMED:
            yield Update(subject, {"state": "held", "holder": event.agent})
        case _ if subject.label == TASK:
            has_holder = links["state"] in ("held", "done")
            yield Update(
                subject, {"state": links["state"]} | ({} if has_holder else {"holder": None})
            )
        case _ if "state" in links:
            yield Update(Ref(FINDING, links.get("finding", event.id)), {"state": links["state"]})
    if event.type == model.FINDING_PROMOTED:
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
