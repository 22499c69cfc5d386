"""How a memory's names and relations appear in the graph.

(:Memory)-[:ABOUT]->(:Entity)-[:RELATES {name, id}]->(:Entity)

A RELATES edge has its memory's id, so the store ends it, hides it and erases it with that memory.
"""

from collections.abc import Iterator

from graphlore.index.knowledge import knowledge_in
from graphlore.index.memory import RECORDED, Memory, entity_id
from graphlore.log.event import Event
from graphlore.projection.changes import view_properties
from graphlore.store.changes import ENTITY, MEMORY, Change, Edge, Ref
from graphlore.text.names.entities import Entity


def names_of(memory: Memory) -> dict[str, Entity]:
    found: dict[str, Entity] = {}
    for entity in knowledge_in(memory).names:  # a relation's end comes first, and knows its kind
        found.setdefault(entity_id(entity.key), entity)
    return found


def changes_of(event: Event, project: str) -> Iterator[Change]:
    memory = Memory.of(event)
    if memory is None:
        return
    knowledge = knowledge_in(memory)
    for subject in dict.fromkeys(map(_node, knowledge.subjects)):
        yield Edge(Ref(MEMORY, memory.id), "ABOUT", subject)
    # The core makes a link's edge.
    for source, name, target in knowledge.relations if event.type == RECORDED else ():
        properties = view_properties(memory) | {"name": name, "source": event.agent}
        yield Edge(_node(source), "RELATES", _node(target), memory.id, properties)


def _node(entity: Entity) -> Ref:
    return Ref(ENTITY, entity_id(entity.key))
