"""Items: memories that a framework files under a namespace and a name."""

import hashlib
import json
from collections.abc import Sequence
from sqlite3 import Connection
from typing import Any

from graphlore.index.memory import FOREIGN, RECORDED
from graphlore.log.event import Event, Json

KIND = "item"

_CURRENT = """FROM item_places p CROSS JOIN memories m USING (seq)
    WHERE m.owner IS $owner AND m.retraction IS NULL AND m.tombstone IS NULL
    AND m.valid_to IS NULL AND ifnull(m.expires_at > $now, true)"""


def key_of(namespace: Sequence[str], name: str) -> str:
    """The memory's key, by which the next `put` replaces it."""
    return f"item/{_digest([*namespace, name])}"


def item_in(event: Event | None) -> Json | None:
    if event is None or event.type != RECORDED or event.links.get("origin") == FOREIGN:
        return None
    match event.body:
        case {"kind": "item", "meta": {"item": {"namespace": [*labels], "name": str()} as item}}:
            is_whole = isinstance(item.get("value"), dict)
            return dict(item) if is_whole and all(isinstance(x, str) for x in labels) else None
    return None


class Places:
    """The reducer: for each item, a digest of every prefix of its namespace."""

    schema = """
    CREATE TABLE item_places (prefix TEXT, seq, namespace, PRIMARY KEY (prefix, seq)) WITHOUT ROWID
    """

    def apply(self, db: Connection, event: Event) -> None:
        if rows := _rows(event):
            db.executemany("INSERT INTO item_places VALUES (?, ?, ?)", rows)

    def erase(self, db: Connection, event: Event) -> None:
        query = "DELETE FROM item_places WHERE (prefix, seq, namespace) = (?, ?, ?)"
        db.executemany(query, _rows(event))


def under(db: Connection, prefix: Sequence[str], owner: str | None, now: str) -> list[str]:
    """The ids of the current items, the latest first."""
    query = f"SELECT m.id {_CURRENT} AND prefix = $prefix ORDER BY p.seq DESC"
    return _ids(db, query, prefix=_digest(prefix), owner=owner, now=now)


def one_of_each_namespace(db: Connection, owner: str | None, now: str) -> list[str]:
    query = f"SELECT m.id {_CURRENT} AND prefix = $prefix GROUP BY namespace"
    return _ids(db, query, prefix=_digest([]), owner=owner, now=now)


def versions(db: Connection, key_digest: str) -> list[str]:
    """Those that are not forgotten, the latest first."""
    query = "SELECT id FROM memories WHERE key = $key AND tombstone IS NULL ORDER BY seq DESC"
    return _ids(db, query, key=key_digest)


def created(db: Connection, id: str) -> str:
    """When the item was first put, since it was last deleted."""
    (at,) = db.execute(
        """WITH RECURSIVE run(id, at) AS (
            SELECT id, valid_from FROM memories WHERE id = ?
            UNION SELECT m.id, m.valid_from FROM run JOIN memories m ON m.superseded_by = run.id
            WHERE m.retraction IS NULL AND m.tombstone IS NULL
        ) SELECT min(at) FROM run""",
        (id,),
    ).fetchone()
    return str(at)


def _ids(db: Connection, query: str, **values: Any) -> list[str]:
    return [id for (id,) in db.execute(query, values)]


def _rows(event: Event) -> list[tuple[str, int, str]]:
    if (item := item_in(event)) is None:
        return []
    labels = item["namespace"]
    return [(_digest(labels[:n]), event.seq, _digest(labels)) for n in range(len(labels) + 1)]


def _digest(labels: Sequence[str]) -> str:
    return hashlib.sha256(json.dumps(list(labels)).encode()).hexdigest()[:32]
