"""An episode's edges to its turns and commits. Its files, symbols and errors are its `about`."""

from collections.abc import Iterator

from graphlore.features.sessions.episodes.card import KIND
from graphlore.features.sessions.episodes.narration import ids_in
from graphlore.index.memory import Memory
from graphlore.log.event import Event
from graphlore.store.changes import MEMORY, Change, Edge, Ref


def episode_edges(event: Event, project: str) -> Iterator[Change]:
    if (memory := Memory.of(event)) and memory.kind == KIND:
        for turn in ids_in(memory, "turns"):
            yield Edge(Ref(MEMORY, memory.id), "DERIVED_FROM", Ref(MEMORY, turn))
