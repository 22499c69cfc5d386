"""The table of which event holds each memory's latest anchor."""

import json
from collections.abc import Sequence
from sqlite3 import Connection

from graphlore.features.staleness.anchor import Anchor
from graphlore.features.staleness.events import Anchored, anchor_in, memory_of
from graphlore.index.journal import Journal, Writer
from graphlore.log.event import Event, Json
from graphlore.projection import decisions

_MOST_CACHED = 4096
_by_event_hash: dict[str, Anchor | None] = {}


class AnchorReducer:
    schema = "CREATE TABLE anchors (memory TEXT PRIMARY KEY, event, hash) WITHOUT ROWID"

    def apply(self, db: Connection, event: Event) -> None:
        if anchor_in(event):
            row = memory_of(event), event.id, event.hash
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
                anchor = _by_event_hash[hash] = anchor_in(journal.event(id, db))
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
    """Append the anchor, unless it is the latest already. Return the number of its event."""
    memory = decisions.existing(log.db, id, agent)
    row = log.db.execute("SELECT event FROM anchors WHERE memory = ?", (id,)).fetchone()
    latest = journal.event(row[0], log.db) if row else None
    if latest and anchor_in(latest) == anchor:
        return latest.seq
    event = Anchored(part_of=id, private=bool(memory.owner))
    return event.append(log, agent, {"anchor": anchor.as_json()}).seq
