"""Reads the records to export from the log, a page at a time, here or on a team server."""

from collections.abc import Iterator
from dataclasses import dataclass, field
from sqlite3 import Connection

from pydantic import Field

from graphlore.errors import NotFound
from graphlore.features.bundles.records import Selection
from graphlore.features.sync.operations import operation_of_event
from graphlore.index import ledger, tables
from graphlore.index.memory import Memory, owner_of, recorded_at
from graphlore.log.event import Event, Json
from graphlore.reply import Reply
from graphlore.runtime.call import Call
from graphlore.runtime.verb import verb
from graphlore.text.times.moments import stamp

_PAGE_EVENTS = 1000
_PAGE_CHARS = 1_000_000
_LOCAL_LINKS = ("recorded_at", "key", "value")  # the receiver works these links out again


@dataclass
class ExportRecords:
    """Iterates over the records, oldest first. The counts are complete after the iteration."""

    call: Call
    filters: Json
    with_private: bool
    with_events: bool = False
    count: int = 0
    events: int = 0
    private_left_out: int = 0
    lacks: list[str] = field(default_factory=list)

    def __iter__(self) -> Iterator[Json]:
        after: int | None = 0
        taken: set[str] = set()
        asked = self.filters | ({"events": True} if self.with_events else {})
        while after is not None:
            page = self.call.ask(export_page, after=after, **asked).data
            for record in page["records"]:
                if "event" in record:
                    if self._belongs(record["links"], taken):
                        self.events += 1
                        yield record
                elif record.get("private") and not self.with_private:
                    self.private_left_out += 1
                else:
                    self.count += 1
                    taken.add(record["id"])
                    yield record
            self.call.progress("Exporting", self.count, None)
            after, self.lacks = page["next"], page["lacks"]
        if not (self.count or self.events):
            hint = (
                ", but for private ones; add --private" if self.private_left_out else "; see `kept`"
            )
            raise NotFound(f"nothing was exported: no memory matches{hint}")

    def _belongs(self, links: Json, taken: set[str]) -> bool:
        """An event about a memory is exported with it; others only if nothing is filtered."""
        if "part_of" in links:
            return links["part_of"] in taken
        if "twin" in links:
            return {links["twin"], links["memory"]} <= taken
        if "memories" in links:
            return not taken.isdisjoint(links["memories"])
        return not self.filters


class Page(Selection):
    events: bool = False
    after: int = Field(0, ge=0, lt=2**53)


@verb(effect="reads", reach="service", is_slow=True)
def export_page(call: Call, arguments: Page) -> Reply:
    """The records among the next events that the caller may see."""
    journal = call.project.journal
    journal.refresh(wait=True)
    events, tip = journal.events_after(arguments.after, _PAGE_EVENTS, _PAGE_CHARS)
    visible = (event for event in events if owner_of(event) in (None, call.agent))
    with journal.reading() as db:
        records = [_chosen(call, db, event, arguments) for event in visible]
    data = {
        "records": list(filter(None, records)),
        "next": tip and tip.seq,
        "lacks": list(filter(None, [journal.damage(), journal.lag_reason])),
    }
    return Reply(data, "")


def _chosen(call: Call, db: Connection, event: Event, page: Page) -> Json | None:
    if memory := Memory.of(event):
        record = _record(call, db, memory)
        return record if record and page.matches(record) else None
    if not (page.events and event.type in call.workspace.catalog.pushed_events):
        return None
    entry = tables.entry(db, event.id)
    body = {name: value for name, value in (event.body or {}).items() if name != "salt"}
    links = {name: v for name, v in sorted(event.links.items()) if name not in _LOCAL_LINKS}
    record = {"event": event.type} | _origin(event) | {"links": links, "body": body}
    return record | ({"forgotten": True} if entry and entry.erased else {})


def _origin(event: Event) -> Json:
    return {"id": event.id, "agent": event.agent, "recorded_at": stamp(recorded_at(event))}


def _record(call: Call, db: Connection, memory: Memory) -> Json | None:
    journal = call.project.journal
    event, standing = memory.event, ledger.standing(db, memory.id)
    operation = operation_of_event(journal, event, call.workspace.catalog)
    if operation is None or standing is None or standing.tombstone:
        return None
    record = _origin(event)
    said = operation.model_dump(mode="json")["arguments"]
    record |= {"kind": memory.kind, "text": memory.text} | said
    record |= {
        "ttl": None,
        "expires_at": event.links.get("expires_at"),
        "private": standing.owner is not None,
        "replaces": list(operation.replaces),
        "repeats": operation.repeats,
        "answers": list(operation.answers or ()),
        "valid_to": standing.valid_to,
        "superseded_by": standing.superseded_by,
        "occurrence": operation.occurrence,
        "found_in": memory.body.get("found_in"),
    }
    if standing.retraction:
        retraction = journal.event(standing.retraction, db) or event  # retracted, even if damaged
        record["retracted_at"] = stamp(recorded_at(retraction))
        record["retracted_by"] = retraction.agent
        record["retracted_why"] = (retraction.body or {}).get("why")
    return {name: v for name, v in record.items() if v is not False and v not in (None, [])}
