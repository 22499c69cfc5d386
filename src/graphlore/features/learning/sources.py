"""The memories that a proposal may be made from."""

from collections.abc import Iterable, Iterator

from graphlore.features.learning import tables
from graphlore.index.memory import Memory
from graphlore.runtime.project import Project
from graphlore.text.times.moments import stamp

_MOST_MEMORIES = 20_000


def latest(project: Project, session: str | None = None) -> list[str]:
    """The latest current, shared memories, without repeats and merged ones. `session` is a
    digest."""
    now = stamp(project.journal.present())
    with project.journal.reading() as db:
        rows = db.execute(
            """SELECT id FROM memories WHERE kind <> 'link' AND ifnull(?2, session) IS session
            AND coalesce(owner, retraction, valid_to) IS NULL
            AND valid_from <= ?1 AND ifnull(expires_at > ?1, true)
            AND seq NOT IN foreign_memories
            AND NOT EXISTS (SELECT 1 FROM marks WHERE memory = id AND sort IN (?3, ?4))
            ORDER BY seq DESC LIMIT ?5""",
            (now, session, tables.TWIN, tables.MERGED, _MOST_MEMORIES),
        )
        return [id for (id,) in rows]


def read(project: Project, ids: Iterable[str]) -> Iterator[Memory]:
    """Read them, except those that a model wrote: a proposal would pass those off as a user's."""
    return (memory for memory in map(project.memory, ids) if memory and not memory.is_by_a_model)


def is_a_statement(memory: Memory) -> bool:
    """Whether it is a note that can agree or conflict with another."""
    return memory.is_note and memory.kind not in ("question", "summary", "item")
