"""In the graph, a confirmed memory mentions the files of its new anchor."""

from collections.abc import Iterator

from graphlore.features.staleness.events import Anchored, memory_of
from graphlore.index.memory import anchored_files
from graphlore.log.event import Event
from graphlore.store.changes import ENTITY, MEMORY, Change, Edge, Node, Ref


def changes_of(event: Event, project: str) -> Iterator[Change]:
    if event.type == Anchored.TYPE and event.body:
        for id, file in anchored_files(event.body).items():
            yield Node(Ref(ENTITY, id), {"name": file.name, "kind": "file", "project": project})
            yield Edge(Ref(MEMORY, memory_of(event)), "MENTIONS", Ref(ENTITY, id))
