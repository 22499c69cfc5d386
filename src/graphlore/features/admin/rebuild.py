"""`rebuild`: remake the index and the store from the log."""

from graphlore.errors import StoreUnavailable
from graphlore.index import lexicon
from graphlore.projection.receipts import project_receipts
from graphlore.reply import Reply
from graphlore.runtime.call import Call
from graphlore.runtime.verb import Arguments, verb
from graphlore.util.database import retry_after_damage


@verb(
    effect="writes", reach="local", runs="log", section="Upkeep", is_slow=True, needs_history=True
)
def rebuild(call: Call, arguments: Arguments) -> Reply:
    """Make the index and the store anew from the log. If it is cut short, any command goes on."""
    project = call.project
    project.journal.require_writable()
    retry_after_damage(project.journal.reindex)
    if project.vectors:  # each cached vector is checked as it is read
        project.vectors.wanted.discard_cache_if_unsound()
    retry_after_damage(project.projector.start_over)
    lacks = call.project.finish_indexing(call.progress, wait_for_vectors=True)
    if project.projector.seq < project.journal.refresh().tip.seq and lacks:
        raise StoreUnavailable(lacks[-1])
    project_receipts(project.activity, project.journal, project.projector)
    with project.journal.reading() as db:
        memories = lexicon.totals(db).memories
    data = {"store": project.store.name, "memories": memories, "events": project.projector.seq}
    lines = [
        f"Rebuilt the {data['store']} store: {memories} memories from {data['events']} events."
    ]
    return Reply(
        data | {"degraded": lacks}, "\n".join(lines + [f"degraded: {lack}" for lack in lacks])
    )
