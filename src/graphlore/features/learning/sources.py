"""The memories that a proposal may be made from."""

from collections.abc import Iterable, Iterator
from itertools import islice

from graphlore.features.learning import tables
from graphlore.index import ledger
from graphlore.index.memory import Memory
from graphlore.runtime.project import Project
from graphlore.text.times.moments import stamp

_MOST_MEMORIES = 20_000


def latest(project: Project, session: str | None = None) -> list[str]:
    """The latest current, shared memories, without repeats and merged ones. `session` is a
    digest."""
    now = stamp(project.journal.present())
    with project.journal.reading() as db:
        ids = ledger.current_shared(db, now, session)
        return list(islice(tables.unmarked(db, ids, tables.TWIN, tables.MERGED), _MOST_MEMORIES))


def read(project: Project, ids: Iterable[str]) -> Iterator[Memory]:
    """Read them, except those that a model wrote: a proposal would pass those off as a user's."""
    return (memory for memory in map(project.memory, ids) if memory and not memory.is_by_a_model)


def is_a_statement(memory: Memory) -> bool:
    """Whether it is a note that can agree or conflict with another."""
    return memory.is_note and memory.kind not in ("question", "summary", "item")
