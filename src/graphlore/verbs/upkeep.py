"""Looking after a project: its state, its chain and its store."""

from dataclasses import asdict
from itertools import count
from typing import Any

from pydantic import Field

from graphlore.database import healing
from graphlore.errors import ModelUnavailable, StoreUnavailable
from graphlore.log import index
from graphlore.log import verify as chains
from graphlore.log.event import Event
from graphlore.metrics.percentiles import as_lines, percentiles
from graphlore.project import Project
from graphlore.projection import lexicon
from graphlore.projection.memory import owner_of
from graphlore.validation import Name
from graphlore.verbs.verb import Arguments, Call, Reply, verb


@verb(effect="reads", reach="more")
def status(call: Call, arguments: Arguments) -> Reply:
    """The store in use, how many memories and events there are, and how far the store lags."""
    project = call.project
    ready = project.prepare_read(call.progress, vectors=False)
    if ready.store and not project.is_served and project.graph.start_over_if_incomplete():
        ready = project.prepare_read(call.progress, vectors=False)
    cursor = project.graph.cursor() if ready.store else None
    events = project.journal.refresh().tip.seq
    with project.journal.reading() as db:
        totals = lexicon.totals(db)
    data = {
        "project": project.name,
        "store": project.store.name,
        "memories": totals.memories,
        "links": totals.links,
        "events": events,
        "lag": max(0, events - project.graph.seq),
        "embedder": project.vectors.wanted.name if project.vectors else "none",
        "vector_lag": project.vectors.lag(cursor) if project.vectors and cursor else None,
        "log": str(project.journal.chain.segments.folder),
        "degraded": ready.lacks,
    }
    lines = [f"{name}: {value}" for name, value in data.items() if isinstance(value, str | int)]
    timings = percentiles(project.settings.home)
    lines += [*(f"degraded: {lack}" for lack in ready.lacks), *as_lines(timings)]
    return Reply(data | {"timings": timings}, "\n".join(lines))


class Verify(Arguments):
    cite: Name | None = Field(None, description="Check only this citation, or this memory's event")


@verb("cite", effect="reads", reach="more")
def verify(call: Call, arguments: Verify) -> Reply:
    """Check the log's hash chain and name the first bad position, or check one citation."""
    project = call.project
    if arguments.cite:
        return _verify_citation(call, arguments.cite)
    total = project.journal.refresh(wait=True).tip.seq
    project.activity.flush()
    done = count(1)
    log = chains.verify(
        project.journal.chain, lambda: call.progress("Verifying", next(done), total)
    )
    if log.fault is None:
        project.take_in_repairs()
    activity = chains.verify(project.activity.chain)
    fault, warnings = log.fault or activity.fault, log.warnings + activity.warnings
    data = {
        "ok": fault is None,
        "events": log.events,
        "activity_events": activity.events,
        "fault": fault and asdict(fault) | {"chain": "log" if log.fault else "activity"},
        "warnings": warnings,
    }
    verdict = f"Intact: {log.events} events, and {activity.events} of activity."
    lines = [f"Damaged at {fault}" if fault else verdict, *(f"warning: {w}" for w in warnings)]
    return Reply(data, "\n".join(lines), ok=fault is None)


def _verify_citation(call: Call, cite: str) -> Reply:
    event = _cited(call.project, cite)
    if event and owner_of(event) not in (None, call.agent):
        event = None
    data: dict[str, Any] = {"ok": False, "cite": cite, "id": event and event.id}
    if event is None:
        return Reply(data, f"{cite} matches no genuine event of this log.", ok=False)
    if event.body is None:
        return Reply(data, f"{cite} is {event.id}, whose text was erased or altered.", ok=False)
    written = f"written by {event.agent} on {event.at:%Y-%m-%d at %H:%M} UTC"
    return Reply(data | {"ok": True}, f"{event.cite} is genuine: {event.id}, {written}.")


def _cited(project: Project, cite: str) -> Event | None:
    project.journal.refresh()
    seq, _, prefix = cite.lower().partition(":")
    if not (seq.isdecimal() and len(seq) < 18 and len(prefix) >= 6):
        return project.journal.event(cite)
    with project.journal.reading() as db:
        id = index.id_at(db, int(seq))
    event = project.journal.event(id) if id else None
    return event if event and event.hash.startswith(prefix) else None


@verb(effect="writes", reach="local")
def rebuild(call: Call, arguments: Arguments) -> Reply:
    """Make the store anew from the log. If it is cut short, any command goes on."""
    project = call.project
    healing(project.journal.reindex_if_unsound)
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
