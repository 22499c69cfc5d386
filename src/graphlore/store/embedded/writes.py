"""Applying a batch of changes, inside the caller's transaction."""

from sqlite3 import Connection

from graphlore.store.changes import MEMORY, PASSAGE, VIEW_PROPERTIES, Changes, Node, Properties
from graphlore.store.embedded.tables import NODE, cell, to_json

_SUMMARY = ("name", "kind")  # all that is kept of a node, since no query here reads more
_INSERT_STANDING = (
    f"INSERT INTO standing (n, {', '.join(VIEW_PROPERTIES)})"
    f" VALUES (?{', ?' * len(VIEW_PROPERTIES)})"
)


def apply_changes(db: Connection, changes: Changes) -> bool:
    """Apply a batch. Returns whether anything was erased."""
    erased = [_apply_round(db, each) for each in changes.rounds()]
    if any(erased):  # FTS5 keeps a deleted row's words until it merges
        db.execute("INSERT INTO words (words) VALUES ('optimize')")
    return any(erased)


def _apply_round(db: Connection, changes: Changes) -> bool:
    for side in ("source", "target"):
        db.executemany(f"DELETE FROM edges WHERE {side} = {NODE}", changes.removals)
    db.executemany("DELETE FROM nodes WHERE label = ? AND id = ?", changes.removals)
    db.executemany(
        f"DELETE FROM edges WHERE source = {NODE} AND type = ? AND target = {NODE} AND id = ''",
        [(*source, type, *target) for source, type, target in changes.unlinks],
    )
    numbers = {ref: _merge(db, node) for ref, node in changes.nodes.items()}
    for edge in changes.edges:
        for ref in (edge.source, edge.target):
            if ref not in numbers:
                numbers[ref] = db.execute(f"SELECT {NODE}", ref).fetchone()[0]
    db.executemany(
        "INSERT OR IGNORE INTO edges VALUES (?1, ?2, ?3, ?4, ?5,"
        " (SELECT valid_from FROM standing WHERE ?2 = 'MENTIONS' AND n = ?1))",
        [
            (source, edge.type, target, edge.id, _packed(edge.properties))
            for edge in changes.edges
            if (source := numbers[edge.source]) and (target := numbers[edge.target])
        ],
    )
    for ref, properties in changes.updates.items():
        for name in properties.keys() & _SUMMARY:
            db.execute(
                f"UPDATE nodes SET properties = json_set(properties, ?, ?) WHERE n = {NODE}",
                (f"$.{name}", properties[name], *ref),
            )
    for memory, ended_at, known_at in changes.retirements:
        db.executemany(
            "UPDATE standing SET valid_to = min(valid_to, ?1),"
            " ends = json_insert(ends, '$[#]', json_array(?1, ?2)) WHERE n = ?3",
            [(cell(ended_at), cell(known_at), n) for n in _parts(db, memory)],
        )
    for memory, properties in changes.amendments:
        for name in properties.keys() & VIEW_PROPERTIES:
            rows = [(cell(properties[name]), n) for n in _parts(db, memory)]
            db.executemany(f"UPDATE standing SET {name} = ? WHERE n = ?", rows)
    erased = [memory for (memory,) in changes.erasures if _parts(db, memory)]
    for memory in erased:
        _erase(db, memory)
    db.executemany(
        "DELETE FROM nodes WHERE label = ? AND id = ?"
        " AND NOT EXISTS (SELECT 1 FROM edges WHERE source = n)"
        " AND NOT EXISTS (SELECT 1 FROM edges WHERE target = n)",
        changes.prunings,
    )
    return bool(erased)


def _packed(properties: Properties | None) -> str | None:
    return to_json(properties) if properties else None


def _merge(db: Connection, node: Node) -> int:
    if existing := db.execute(f"SELECT {NODE}", node.ref).fetchone()[0]:
        return int(existing)
    properties = node.properties
    summary = to_json({name: properties.get(name) for name in _SUMMARY})
    n = db.execute("INSERT INTO nodes VALUES (NULL, ?, ?, ?)", (*node.ref, summary)).lastrowid
    assert n is not None
    if "valid_from" in properties:
        db.execute(_INSERT_STANDING, (n, *(cell(properties[name]) for name in VIEW_PROPERTIES)))
        for tag in properties.get("tags", ()):
            db.execute("INSERT OR IGNORE INTO tags VALUES (?, ?)", (tag, n))
    if PASSAGE in (node.ref.label, node.also):
        terms = properties["terms"]
        row = (n, node.ref.id, len(terms), terms, properties["features"])
        db.execute("INSERT INTO passages VALUES (?, ?, ?, ?, ?)", row)
        db.execute("INSERT INTO words (rowid, terms) VALUES (?, ?)", (n, terms))
    return n


def _parts(db: Connection, memory: str) -> list[int]:
    rows = db.execute(
        f"WITH m(n) AS (SELECT {NODE}) SELECT n FROM m WHERE n UNION ALL"
        " SELECT source FROM m JOIN edges ON target = m.n AND type = 'OF'",
        (MEMORY, memory),
    )
    return [n for (n,) in rows]


def _erase(db: Connection, memory: str) -> None:
    db.execute("DELETE FROM edges WHERE id = ? AND id <> ''", (memory,))
    for n in _parts(db, memory):
        others = db.execute(
            "SELECT n FROM edges JOIN nodes ON n = target WHERE source = ? AND label <> ?",
            (n, MEMORY),
        ).fetchall()
        db.execute(
            "INSERT INTO words (words, rowid, terms)"
            " SELECT 'delete', n, terms FROM passages WHERE n = ?",
            (n,),
        )
        db.execute("DELETE FROM edges WHERE source = ?1 OR target = ?1", (n,))
        for table in ("nodes", "standing", "tags", "passages", "vectors"):
            db.execute(f"DELETE FROM {table} WHERE n = ?", (n,))
        db.executemany(
            "DELETE FROM nodes WHERE n = ?1 AND NOT EXISTS (SELECT 1 FROM edges WHERE target = ?1)"
            " AND NOT EXISTS (SELECT 1 FROM edges WHERE source = ?1)",
            others,
        )
