"""Erase from what is derived from a log: its index, the vector cache, and the store."""

from contextlib import nullcontext

from graphlore.embed.cache import erase_cached
from graphlore.index import ledger, tables
from graphlore.log.event import NO_HASH, cite
from graphlore.projection.changes import VERSION
from graphlore.runtime.project import Project
from graphlore.settings import Settings
from graphlore.store.contract import Cursor
from graphlore.util.database import Database, scrub_file

_FIRST_MEMORIES = 50  # every copy of a log begins with the same ones


def uncache(project: Project, texts: list[str]) -> None:
    with project.vectors.paused() if project.vectors else nullcontext():
        erase_cached(project.settings.vector_folder, texts)


def scrub_vector_cache(settings: Settings, *, whole: bool) -> None:
    """Vectors are looked up by their text. If that is unreadable, `whole` deletes them all."""
    for cache in settings.vector_folder.glob("*.sqlite"):
        if whole:
            Database(cache, "").delete()
        scrub_file(cache, rewrite=True)


def empty_abandoned_scopes(project: Project, ids: set[str]) -> None:
    """Empty the scopes in Neo4j that other copies of this log wrote to.

    When two copies diverge, as after a restore, one takes a new scope. This log's tombstones never
    reach the other scope, so all of it is deleted.
    """
    if not project.store.is_shared:
        return
    from graphlore.store.neo4j.scopes import empty_other_scopes  # late: the driver loads slowly
    from graphlore.store.neo4j.store import Neo4jStore

    project.projector.cursor()  # a restored log takes its new scope now
    with project.journal.reading() as db:
        forks = ledger.forks(db)
        first = ledger.first_ids(db, _FIRST_MEMORIES)
        entries = {id: tables.entry(db, id) for id in ids.union(first)}
    cites = {id: cite(entry.tip) for id, entry in entries.items() if entry}
    if isinstance(store := project.store, Neo4jStore):
        known = [project.journal.chain.keys.log_id, *forks]
        empty_other_scopes(store, known, cites, Cursor(0, NO_HASH, VERSION))
