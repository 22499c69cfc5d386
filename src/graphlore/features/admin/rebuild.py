"""Bringing the store up to the log, from nothing or from where it is."""

from graphlore.errors import ModelUnavailable, StoreUnavailable
from graphlore.index import lexicon
from graphlore.runtime.verb import Arguments, Call, Reply, verb
from graphlore.util.database import healing


@verb(effect="writes", reach="local")
def rebuild(call: Call, arguments: Arguments) -> Reply:
    """Make the index and the store anew from the log. If it is cut short, any command goes on."""
    project = call.project
    project.journal.require_writable()
    healing(project.journal.reindex)
    if project.vectors:  # each cached vector is checked as it is read
        project.vectors.wanted.discard_cache_if_unsound()
    healing(project.graph.start_over)
    lacks = finish_indexing(call, wait_for_vectors=True)
    if project.graph.seq < project.journal.refresh().tip.seq and lacks:
        raise StoreUnavailable(lacks[-1])
    with project.journal.reading() as db:
        memories = lexicon.totals(db).memories
    data = {"store": project.store.name, "memories": memories, "events": project.graph.seq}
    lines = [
        f"Rebuilt the {data['store']} store: {memories} memories from {data['events']} events."
    ]
    return Reply(
        data | {"degraded": lacks}, "\n".join(lines + [f"degraded: {lack}" for lack in lacks])
    )


def finish_indexing(call: Call, *, wait_for_vectors: bool) -> list[str]:
    """Catch up to the end. Returns what is lacking."""
    try:
        call.project.catch_up(progress=call.progress, vectors=wait_for_vectors)
    except (StoreUnavailable, ModelUnavailable) as error:
        return [*call.project.warnings(), f"{error}; it is caught up when next possible"]
    return call.project.warnings()
