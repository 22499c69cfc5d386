"""Checking a project's chains, or one citation."""

from dataclasses import asdict
from itertools import count
from typing import Any

from pydantic import Field

from graphlore.log import index
from graphlore.log import verify as chains
from graphlore.log.event import Event
from graphlore.project import Project
from graphlore.projection.memory import owner_of
from graphlore.validation import Name
from graphlore.verbs.verb import Arguments, Call, Reply, verb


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
