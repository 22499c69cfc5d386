"""The table of items: memories that a framework files under a namespace and a name."""

import hashlib
import json
from collections.abc import Sequence
from sqlite3 import Connection

from graphlore.index import ledger
from graphlore.index.memory import FOREIGN, RECORDED
from graphlore.log.event import Event, Json

KIND = "item"


def key_of(namespace: Sequence[str], name: str) -> str:
    """The key of an item's memory, by which the next `put` replaces it."""
    return f"item/{_digest([*namespace, name])}"


def item_in(event: Event | None) -> Json | None:
    if event is None or event.type != RECORDED or event.links.get("origin") == FOREIGN:
        return None
    match event.body:
        case {"kind": "item", "meta": {"item": {"namespace": [*labels], "name": str()} as item}}:
            is_whole = isinstance(item.get("value"), dict)
            return dict(item) if is_whole and all(isinstance(x, str) for x in labels) else None
    return None


class ItemReducer:
    """Stores, for each item, a digest of every prefix of its namespace."""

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
    """The ids of the current items whose namespace starts with `prefix`, the latest first."""
    return list(ledger.current_among(db, list(_namespaces(db, prefix)), owner, now).values())


def one_of_each_namespace(db: Connection, owner: str | None, now: str) -> list[str]:
    namespaces = _namespaces(db, [])
    current = ledger.current_among(db, list(namespaces), owner, now)
    return list({namespaces[seq]: id for seq, id in current.items()}.values())


def _namespaces(db: Connection, prefix: Sequence[str]) -> dict[int, str]:
    """The digest of each item's namespace, by the number of its event."""
    query = "SELECT seq, namespace FROM item_places WHERE prefix = ?"
    return dict(db.execute(query, (_digest(prefix),)))


def _rows(event: Event) -> list[tuple[str, int, str]]:
    if (item := item_in(event)) is None:
        return []
    labels = item["namespace"]
    return [(_digest(labels[:n]), event.seq, _digest(labels)) for n in range(len(labels) + 1)]


def _digest(labels: Sequence[str]) -> str:
    return hashlib.sha256(json.dumps(list(labels)).encode()).hexdigest()[:32]
