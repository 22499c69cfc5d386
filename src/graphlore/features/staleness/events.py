"""Anchors in the log: the first is in a memory's own event, and each later one has an event."""

import json
from collections.abc import Iterator, Sequence
from sqlite3 import Connection

from graphlore.features.staleness.anchor import Anchor
from graphlore.index.journal import Journal, Writer
from graphlore.index.memory import RECORDED, anchored_files
from graphlore.log.event import Event, Json
from graphlore.projection import decisions
from graphlore.store.changes import ENTITY, MEMORY, Change, Edge, Node, Ref

ANCHORED = "memory.anchored"

_MOST_CACHED = 4096
_by_event_hash: dict[str, Anchor | None] = {}


class Anchors:
    """The reducer: which event holds each memory's latest anchor."""

    schema = "CREATE TABLE anchors (memory TEXT PRIMARY KEY, event, hash) WITHOUT ROWID"

    def apply(self, db: Connection, event: Event) -> None:
        if _anchor_in(event):
            row = _memory_of(event), event.id, event.hash
            db.execute("REPLACE INTO anchors VALUES (?, ?, ?)", row)

    def erase(self, db: Connection, event: Event) -> None:
        db.execute("DELETE FROM anchors WHERE memory = ?", (event.id,))


def anchors_of(journal: Journal, ids: Sequence[str]) -> dict[str, Anchor]:
    query = "SELECT memory, event, hash FROM json_each(?) CROSS JOIN anchors ON memory = value"
    found = {}
    with journal.reading() as db:
        for memory, id, hash in db.execute(query, (json.dumps(ids),)).fetchall():
            if (anchor := _by_event_hash.get(hash)) is None:
                if len(_by_event_hash) >= _MOST_CACHED:
                    _by_event_hash.clear()
                anchor = _by_event_hash[hash] = _anchor_in(journal.event(id, db))
            if anchor:
                found[memory] = anchor
    return found


def latest_anchor_field(journal: Journal, id: str) -> Json:
    """A memory's `anchor` as it was last confirmed, in the form that its body holds."""
    anchor = anchors_of(journal, [id]).get(id)
    return {"anchor": anchor.as_json()} if anchor else {}


def anchored_after(db: Connection, id: str, limit: int) -> list[str]:
    query = "SELECT memory FROM anchors WHERE memory > ? ORDER BY memory LIMIT ?"
    return [memory for (memory,) in db.execute(query, (id, limit))]


def record(journal: Journal, log: Writer, agent: str, id: str, anchor: Anchor) -> int:
    """The number of the event that holds the anchor, which is an earlier one if it is the same."""
    memory = decisions.existing(log.db, id, agent)
    row = log.db.execute("SELECT event FROM anchors WHERE memory = ?", (id,)).fetchone()
    latest = journal.event(row[0], log.db) if row else None
    if latest and _anchor_in(latest) == anchor:
        return latest.seq
    links = {"part_of": id} | ({"private": True} if memory.owner else {})
    return log.append(ANCHORED, agent, links, {"anchor": anchor.as_json()}).seq


def _anchor_in(event: Event | None) -> Anchor | None:
    if event and event.body and event.type in (RECORDED, ANCHORED):
        return Anchor.read(event.body.get("anchor"))
    return None


def _memory_of(event: Event) -> str:
    return event.id if event.type == RECORDED else str(event.links["part_of"])


def changes_of(event: Event, project: str) -> Iterator[Change]:
    if event.type == ANCHORED and event.body:
        for id, file in anchored_files(event.body).items():
            yield Node(Ref(ENTITY, id), {"name": file.name, "kind": "file", "project": project})
            yield Edge(Ref(MEMORY, _memory_of(event)), "MENTIONS", Ref(ENTITY, id))
