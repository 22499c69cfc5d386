"""An episode's edges to its turns and commits. Its files, symbols and errors are its `about`.

(:Memory {kind: "episode"})-[:DERIVED_FROM]->(:Memory {kind: "turn"})
(:Memory {kind: "episode"})-[:MENTIONS]->(:Entity)<-[:MENTIONS]-(:Memory {kind: "commit"})

That entity is the commit's short hash. An edge is made only if both its ends exist, so whichever
of the two memories comes later joins the commit to it.
"""

from collections.abc import Iterator

from graphlore.features.sessions.episodes.card import HASH_CHARS, KIND
from graphlore.features.sessions.episodes.narration import ids_in
from graphlore.index.memory import Memory
from graphlore.log.event import Event
from graphlore.store.changes import ENTITY, MEMORY, Change, Edge, Ref


def episode_edges(event: Event, project: str) -> Iterator[Change]:
    memory = Memory.of(event)
    if memory and memory.commit:
        yield _to_hash(memory.id, memory.commit.hash)
    elif memory and memory.kind == KIND:
        for turn in ids_in(memory, "turns"):
            yield Edge(Ref(MEMORY, memory.id), "DERIVED_FROM", Ref(MEMORY, turn))
        known = memory.body.get("meta", {}).get("commit_ids")
        for hash, id in known.items() if isinstance(known, dict) else ():
            yield _to_hash(str(id), hash)


def _to_hash(commit: str, hash: str) -> Edge:
    return Edge(Ref(MEMORY, commit), "MENTIONS", Ref(ENTITY, hash[:HASH_CHARS]))
