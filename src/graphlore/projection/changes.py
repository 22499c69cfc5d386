"""Turns an event into changes to the graph. It reads no clock and no store."""

import json
from collections.abc import Callable, Iterable, Iterator

from graphlore.index.memory import (
    FORGOTTEN,
    FORKED,
    LINKED,
    RECORDED,
    RETRACTED,
    Memory,
    Piece,
    entity_id,
    link_time,
    owner_of,
    recorded_at,
    valid_from,
)
from graphlore.index.memory_rules import MemoryRules
from graphlore.log.chain import CREATED, HEAD_LOST, REDATED, RENAMED
from graphlore.log.event import Event
from graphlore.log.repair_record import REPAIRED
from graphlore.store.changes import (
    AGENT,
    ENTITY,
    FOREVER,
    MEMORY,
    PASSAGE,
    SESSION,
    Amend,
    Change,
    Edge,
    Erase,
    Node,
    Properties,
    Ref,
    Retire,
    audience,
    day,
)
from graphlore.store.passage import Features
from graphlore.text.names.entities import named
from graphlore.text.traits import traits

VERSION = 4  # raise it when an event would project differently, and stores rebuild themselves
KNOWN_TYPES = frozenset(
    {CREATED, HEAD_LOST, REDATED, RENAMED, REPAIRED, FORKED}
    | {RECORDED, LINKED, RETRACTED, FORGOTTEN}
)


Projection = Callable[[Event, str], Iterable[Change]]  # given the project's name


def changes_of(
    event: Event, project: str, of_features: Projection, rules: MemoryRules
) -> Iterator[Change]:
    if event.type in (RECORDED, LINKED):
        if memory := Memory.of(event, rules):
            yield from _memory(memory, project)
        # With or without a body, so that forgetting a memory does not revive the one before it.
        for older in event.links.get("supersedes", ()):
            yield Retire(older, valid_from(event), recorded_at(event))
    elif event.type == RETRACTED:
        at = recorded_at(event)
        withdrawn = {"status": "retracted", "retracted_at": at, "retired_at": at}
        yield Amend(event.links["target"], withdrawn)
    yield from of_features(event, project)
    yield from map(Erase, event.erases)


def _memory(memory: Memory, project: str) -> Iterator[Change]:
    event, body, me = memory.event, memory.body, Ref(MEMORY, memory.id)
    standing = view_properties(memory)
    whole = standing | _present(
        session=body.get("session"),
        speaker=body.get("speaker"),
        importance=body.get("importance"),
        pinned=body.get("pin"),
        project=project,
        text=memory.text,
        seq=event.seq,
        cite=event.cite,
        key=body.get("key"),
        ref=body.get("ref"),
        meta=json.dumps(body["meta"], ensure_ascii=False) if "meta" in body else None,
    )
    if len(memory.pieces) == 1 and len(memory.text) < 2 * len(memory.pieces[0].text) + 100:
        yield Node(me, whole | _indexed(memory, memory.pieces[0]), also=PASSAGE)
    else:
        yield Node(me, whole)
        for piece in memory.pieces:
            own = {"memory": memory.id, "text": piece.text} | _indexed(memory, piece)
            yield Node(Ref(PASSAGE, piece.id), standing | own)
            yield Edge(Ref(PASSAGE, piece.id), "OF", me)

    for id, entity in memory.entities.items():
        yield Node(Ref(ENTITY, id), {"name": entity.name, "kind": entity.kind, "project": project})
        yield Edge(me, "MENTIONS", Ref(ENTITY, id))
    for label, type, name in ((AGENT, "BY", event.agent), (SESSION, "IN", body.get("session"))):
        if name:
            yield Node(Ref(label, name), {"name": name, "project": project})
            yield Edge(me, type, Ref(label, name))
    if "follows" in event.links:
        yield Edge(Ref(MEMORY, event.links["follows"]), "NEXT", me)
    for older in event.links.get("supersedes", ()):
        yield Edge(me, "SUPERSEDES", Ref(MEMORY, older))
    if valid_to := link_time(event, "valid_to"):  # backdated: a later version was there first
        yield Retire(memory.id, valid_to, recorded_at(event))
        yield Edge(Ref(MEMORY, event.links["superseded_by"]), "SUPERSEDES", me)
    if event.type == LINKED:
        source, target = _end(memory, "source"), _end(memory, "target")
        named_edge = standing | {"name": body["relation"], "source": event.agent}
        yield Edge(source, "RELATES", target, memory.id, named_edge)


def view_properties(memory: Memory) -> Properties:
    """The memory's VIEW_PROPERTIES and tags. A node or an edge with them is filtered like it."""
    return _present(tags=memory.tags or None) | {
        "kind": memory.kind,
        "audience": audience(owner_of(memory.event)),
        "status": "current",
        "tier": "note" if memory.is_note else "bulk",
        "origin": memory.event.links.get("origin", "user"),
        "valid_from": memory.at,
        "valid_to": FOREVER,
        "recorded_at": recorded_at(memory.event),
        "retracted_at": FOREVER,
        "expires_at": memory.expires_at or FOREVER,
    }


def _indexed(memory: Memory, piece: Piece) -> Properties:
    """The properties that only searches use."""
    body = memory.body
    features = Features(
        memory=memory.id,
        traits=traits(piece.text),
        entities=list(memory.entities),
        kind=memory.kind,
        at=memory.at.timestamp(),
        session=body.get("session"),
        speaker=body.get("speaker"),
        position=memory.event.links.get("position", 0),
        importance=body.get("importance"),
        pinned=body.get("pin", False),
    )
    return {"terms": " ".join(piece.terms), "day": day(memory.at), "features": features.packed()}


def _end(link: Memory, side: str) -> Ref:
    if side in link.event.links:
        return Ref(MEMORY, link.event.links[side])
    return Ref(ENTITY, entity_id(named(link.body[side]).key))


def _present(**properties: object) -> Properties:
    return {name: value for name, value in properties.items() if value is not None}
