"""In the graph, a memory mentions the files of its anchors."""

from collections.abc import Iterator

from graphlore.features.staleness.events import Anchored, memory_of
from graphlore.index.memory import entity_id
from graphlore.log.event import Event, Json
from graphlore.store.changes import ENTITY, MEMORY, Change, Edge, Node, Ref
from graphlore.text.names.entities import Entity, named


def anchored_files(body: Json) -> dict[str, Entity]:
    """The files of an anchor, by entity id. A memory that names only a symbol, or a file by
    another path, is still about that file."""
    try:
        files = [named(place["path"], "file") for place in body["anchor"]["places"]]
    except (AttributeError, LookupError, TypeError, ValueError):  # it has none, or a malformed one
        return {}
    return {entity_id(file.key): file for file in files}


def changes_of(event: Event, project: str) -> Iterator[Change]:
    if event.type == Anchored.TYPE and event.body:
        for id, file in anchored_files(event.body).items():
            yield Node(Ref(ENTITY, id), {"name": file.name, "kind": "file", "project": project})
            yield Edge(Ref(MEMORY, memory_of(event)), "MENTIONS", Ref(ENTITY, id))
