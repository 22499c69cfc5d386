"""`status`: a project's state in a few lines."""

from graphlore.errors import StoreUnavailable
from graphlore.index import lexicon
from graphlore.metrics.percentiles import as_lines, percentiles
from graphlore.reply import Reply
from graphlore.runtime.call import Call
from graphlore.runtime.verb import Arguments, verb
from graphlore.store.contract import Cursor


@verb(effect="reads", reach="more", section="Upkeep", spool_report="full")
def status(call: Call, arguments: Arguments) -> Reply:
    """The store in use, how many memories and events there are, and how far the store lags."""
    project = call.project
    try:
        cursor, lacks = project.query_store(lambda: _ask_the_store(call))
    except StoreUnavailable as error:
        cursor, lacks = None, [*project.warnings(), f"not searched: {error}"]
    events = project.journal.refresh().tip.seq
    with project.journal.reading() as db:
        totals = lexicon.totals(db)
    data = {
        "project": project.name,
        "projects": call.readable_projects(),
        "store": project.store.name,
        "memories": totals.memories,
        "links": totals.links,
        "events": events,
        "lag": max(0, events - project.projector.seq),
        "embedder": project.vectors.wanted.name if project.vectors else "none",
        "vector_lag": project.vectors.lag(cursor) if project.vectors and cursor else None,
        "log": str(project.journal.chain.segments.folder) if call.caller.has("admin") else None,
        "degraded": lacks,
    }
    lines = [f"{name}: {value}" for name, value in data.items() if isinstance(value, str | int)]
    timings = percentiles(project.settings.home)
    lines += [*(f"degraded: {lack}" for lack in lacks), *as_lines(timings)]
    return Reply(data | {"timings": timings}, "\n".join(lines))


def _ask_the_store(call: Call) -> tuple[Cursor | None, list[str]]:
    project = call.project
    ready = project.prepare_read(call.progress, vectors=False)
    if ready.store and not project.is_served and project.projector.start_over_if_incomplete():
        ready = project.prepare_read(call.progress, vectors=False)
    return project.projector.cursor() if ready.store else None, ready.lacks
