"""How a commit's author and renames appear in the graph.

(:Memory)-[:AUTHORED_BY]->(:Entity {kind: "person"})
(:Entity)-[:RENAMED_TO]->(:Entity)
"""

from collections.abc import Iterator
from contextlib import suppress

from graphlore.index.memory import Memory, entity_id
from graphlore.log.event import Event
from graphlore.projection.changes import view_properties
from graphlore.store.changes import ENTITY, MEMORY, Change, Edge, Ref, Update
from graphlore.text.names.entities import Entity, entity_key, named

AUTHORED_BY, RENAMED_TO = "AUTHORED_BY", "RENAMED_TO"


def author_of(memory: Memory) -> dict[str, Entity]:
    """A commit's author as an entity, so that a question can name them."""
    if (commit := memory.commit) and commit.author:
        with suppress(ValueError):
            author = named(commit.author, "person")
            return {entity_id(author.key): author}
    return {}


def changes_of(event: Event, project: str) -> Iterator[Change]:
    memory = Memory.of(event)
    if not (memory and (commit := memory.commit)):
        return
    for id in author_of(memory):
        yield Update(Ref(ENTITY, id), {"kind": "person"})  # a text may have named them first
        yield Edge(Ref(MEMORY, memory.id), AUTHORED_BY, Ref(ENTITY, id))
    for old, new in commit.renames.items():
        if _file(old) != _file(new):  # else only the letter case changed
            yield Edge(_file(old), RENAMED_TO, _file(new), memory.id, view_properties(memory))


def _file(path: str) -> Ref:
    return Ref(ENTITY, entity_id(entity_key(path)))
