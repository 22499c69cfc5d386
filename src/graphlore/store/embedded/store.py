"""The store contract on SQLite."""

import json
from collections.abc import Mapping, Sequence
from pathlib import Path
from sqlite3 import Connection
from typing import Any

import numpy as np
from numpy.typing import NDArray

from graphlore.embed.model import Vector
from graphlore.store.changes import FOREVER, PASSAGE, Changes, Properties, Ref
from graphlore.store.contract import Cursor, Neighbour, Probe, Scores, View, Window
from graphlore.store.embedded.keyword import best_by_words
from graphlore.store.embedded.matrix import Matrix
from graphlore.store.embedded.subsets import Subsets
from graphlore.store.embedded.tables import CONTENTS, NODE, SCHEMA, cell, to_json, visible
from graphlore.store.embedded.walk import take_steps
from graphlore.store.embedded.writes import apply_changes
from graphlore.store.passage import Passage, unpacked
from graphlore.store.walk import Route, Walk, memories_reached
from graphlore.util.comparison import have_same_rows, is_intact
from graphlore.util.database import Database

_PASSAGES = """
WITH centre(n) AS (
    SELECT n FROM json_each($around) CROSS JOIN nodes ON label = 'Memory' AND nodes.id = value
), near(n) AS (
    SELECT target FROM centre CROSS JOIN edges ON source = n AND type = 'NEXT'
    UNION SELECT source FROM centre CROSS JOIN edges ON target = n AND type = 'NEXT'
), farther(n) AS (
    SELECT n FROM near
    UNION SELECT target FROM near CROSS JOIN edges ON source = n AND type = 'NEXT'
    UNION SELECT source FROM near CROSS JOIN edges ON target = n AND type = 'NEXT'
), wanted(n) AS (
    SELECT n FROM json_each($ids) CROSS JOIN passages ON passages.id = value
    UNION SELECT n FROM farther CROSS JOIN standing s USING (n) WHERE {visible}
)
SELECT p.id, p.terms, nullif(s.valid_to, $forever) / 1e6, v.vector, p.features
FROM wanted CROSS JOIN passages p ON p.n = wanted.n CROSS JOIN standing s ON s.n = p.n
LEFT JOIN vectors v ON v.n = p.n AND v.model = $model
"""
# A link's edge stands or falls with its memory. A loop counts once, as outgoing.
_NEIGHBOURS = """
SELECT e.type, o.label, o.id, o.properties, e.properties, e.id
FROM nodes me CROSS JOIN edges e ON e.{near} = me.n CROSS JOIN nodes o ON o.n = e.{far}
WHERE me.label = $label AND me.id = $id AND e.type IN (SELECT value FROM json_each($types))
AND (o.n <> me.n OR '{near}' = 'source')
AND NOT EXISTS (
    SELECT 1 FROM standing s
    WHERE s.n IN (o.n, (SELECT n FROM nodes WHERE label = 'Memory' AND id = e.id))
    AND NOT ({visible})
)
ORDER BY e.type, e.{far} DESC LIMIT $k
"""


class EmbeddedStore:
    name = "embedded"
    is_shared = False
    is_recovering = False
    readers = None

    def __init__(self, path: Path) -> None:
        self._database = Database(path, SCHEMA)
        self._matrices: dict[str, Matrix] = {}
        self._subsets = Subsets()

    def cursor(self) -> Cursor | None:
        with self._database.reading() as db:
            return _cursor(db)

    def reset(self, unless: Cursor | None, to: Cursor) -> None:
        with self._database.lock.held_to_read():
            if self.cursor() == unless:
                self._database.delete()
                with self._database.writing() as db:
                    _set_cursor(db, to)

    def apply(self, changes: Changes, after: Cursor, to: Cursor) -> bool:
        with self._database.writing() as db:
            if _cursor(db) != after:
                return False
            erased = apply_changes(db, changes)
            _set_cursor(db, to)
        if erased:
            self._database.scrub()
        return True

    def settle(self) -> None:
        """A commit shows all at once."""

    def put_vectors(self, model: str, vectors: Mapping[str, Vector], after: int, to: int) -> bool:
        with self._database.writing() as db:
            cursor = _cursor(db)
            if cursor is None or cursor.embedded.get(model, 0) != after or cursor.seq < to:
                return False
            db.executemany(
                "INSERT OR IGNORE INTO vectors SELECT NULL, n, ?, ? FROM passages WHERE id = ?",
                [(model, vector.astype("<f4").tobytes(), id) for id, vector in vectors.items()],
            )
            db.execute("REPLACE INTO embedded VALUES (?, ?)", (model, to))
        return True

    def vectors(self, model: str, ids: Sequence[str]) -> dict[str, Vector]:
        query = """SELECT p.id, vector FROM json_each(?) CROSS JOIN passages p ON p.id = value
            JOIN vectors USING (n) WHERE model = ?
            AND typeof(vector) = 'blob' AND length(vector) % 4 = 0"""
        rows = self._rows(query, (to_json(ids), model))
        return {id: np.frombuffer(blob, "<f4") for id, blob in rows}

    def agrees_with(self, replica: Connection) -> bool:
        with self._database.reading() as db:
            if not (is_intact(db) and have_same_rows(db, replica, CONTENTS)):
                return False
            # It raises if the full-text index is not that of the passages.
            db.execute("INSERT INTO words (words, rank) VALUES ('integrity-check', 1)")
        return True

    def mend_vector_index(self, model: str, dimensions: int) -> bool:
        return False  # it scans its vectors

    def drop_vectors(self, model: str) -> None:
        with self._database.writing() as db:
            db.execute("DELETE FROM vectors WHERE model = ?", (model,))
            db.execute("DELETE FROM embedded WHERE model = ?", (model,))
            db.execute("UPDATE identity SET token = hex(randomblob(8))")  # matrices load anew

    def keyword(self, terms: Sequence[str], windows: Sequence[Window]) -> list[Scores]:
        with self._database.reading() as db:
            return best_by_words(db, self._subsets, terms, windows)

    def nearest(self, probe: Probe, windows: Sequence[Window]) -> list[Scores]:
        matrix = self._matrices.setdefault(probe.model, Matrix(probe.model))
        with self._database.reading() as db:
            scored = matrix.scores(db, probe.vector, [window.view for window in windows])
            return [_nearest(db, *each, *w) for each, w in zip(scored, windows, strict=True)]

    def mentions(self, entities: Sequence[str], view: View, k: int) -> dict[str, list[str]]:
        condition, values = visible(view)
        query = f"""
            SELECT m.id FROM edges INDEXED BY mentions
            CROSS JOIN standing s ON s.n = source CROSS JOIN nodes m ON m.n = source
            WHERE target = (SELECT n FROM nodes WHERE label = 'Entity' AND id = $entity)
            AND type = 'MENTIONS' AND {condition}
            ORDER BY source_from DESC, source DESC LIMIT $k"""
        with self._database.reading() as db:
            found = {
                e: db.execute(query, values | {"entity": e, "k": k}).fetchall() for e in entities
            }
        return {entity: [id for (id,) in rows] for entity, rows in found.items() if rows}

    def passages(
        self, ids: Sequence[str], around: Sequence[str], view: View, probe: Probe | None
    ) -> list[Passage]:
        condition, values = visible(view)
        values |= {"ids": to_json(ids), "around": to_json(around), "model": probe and probe.model}
        rows = self._rows(_PASSAGES.format(visible=condition), values | {"forever": cell(FOREVER)})
        cosines = _exact_cosines([row[3] for row in rows], probe)
        return unpacked(
            [(*row[:3], cosine, row[4]) for row, cosine in zip(rows, cosines, strict=True)]
        )

    def passages_and_cursor(
        self, ids: Sequence[str], around: Sequence[str], view: View, probe: Probe | None
    ) -> tuple[list[Passage], Cursor | None]:
        return self.passages(ids, around, view, probe), self.cursor()

    def cosines(self, ids: Sequence[str], probe: Probe) -> Scores:
        return {id: float(v @ probe.vector) for id, v in self.vectors(probe.model, ids).items()}

    def walk(self, route: Route, view: View, probe: Probe | None) -> Walk:
        with self._database.reading() as db:
            steps = take_steps(db, route, view)
        reached = memories_reached(steps)
        return Walk(steps, self.passages(reached, (), view, probe) if reached else [])

    def find(self, ref: Ref) -> Properties | None:
        rows = self._rows(f"SELECT properties FROM nodes WHERE n = {NODE}", ref)
        return dict(json.loads(rows[0][0])) if rows else None

    def expand(
        self, refs: Sequence[Ref], types: Sequence[str], view: View, k: int
    ) -> list[Neighbour]:
        condition, values = visible(view)
        found = []
        for ref in refs:
            values |= {"label": ref.label, "id": ref.id, "types": to_json(types), "k": k}
            around = []
            for near, far in (("source", "target"), ("target", "source")):
                query = _NEIGHBOURS.format(near=near, far=far, visible=condition)
                for type, label, id, node, edge, link in self._rows(query, values):
                    name, relation = json.loads(node)["name"], edge and json.loads(edge).get("name")
                    outgoing, other = near == "source", Ref(label, id)
                    around.append(
                        Neighbour(ref.id, type, outgoing, other, name, relation, link or None)
                    )
            found += around[:k]
        return found

    def count(self, label: str) -> int:
        if label == PASSAGE:  # a short memory is one too
            return int(self._rows("SELECT count(*) FROM passages", ())[0][0])
        return int(self._rows("SELECT count(*) FROM nodes WHERE label = ?", (label,))[0][0])

    def close(self) -> None:
        self._database.close()

    def _rows(self, query: str, values: Mapping[str, Any] | Sequence[Any]) -> list[Any]:
        with self._database.reading() as db:
            return db.execute(query, values).fetchall()


def _nearest(
    db: Connection, nodes: NDArray[np.int64], cosines: Vector, view: View, k: int
) -> Scores:
    condition, values = visible(view)
    visible_ones = f"""
        SELECT s.n, p.id FROM json_each($nodes) CROSS JOIN standing s ON s.n = value
        CROSS JOIN passages p INDEXED BY brief ON p.n = s.n WHERE {condition} LIMIT {k:d}"""

    def best(width: int) -> Scores:
        top = np.argpartition(-cosines, min(width, len(cosines)) - 1)[:width]
        top = top[np.argsort(-cosines[top], kind="stable")]
        cosine_of = dict(zip(nodes[top].tolist(), cosines[top].tolist(), strict=True))
        rows = db.execute(visible_ones, values | {"nodes": to_json(list(cosine_of))})
        return {id: cosine_of[n] for n, id in rows}

    for width in (2 * k, 30 * k):
        found = best(width) if len(nodes) else {}
        if len(found) == k or width >= len(nodes):
            return found
    # So narrow a view is quicker to list than to stumble on.
    narrow = "notes" if view.notes_only else "by_time" if view.since else None
    using = f"INDEXED BY {narrow}" if narrow else "NOT INDEXED"
    allowed = db.execute(f"SELECT n FROM standing s {using} WHERE {condition}", values)
    keep = np.isin(nodes, [n for (n,) in allowed])
    nodes, cosines = nodes[keep], cosines[keep]
    return best(k) if len(nodes) else {}


def _exact_cosines(blobs: list[bytes | None], probe: Probe | None) -> list[float | None]:
    if probe is None:
        return [None] * len(blobs)
    vectors = np.frombuffer(b"".join(filter(None, blobs)), "<f4").reshape(-1, len(probe.vector))
    cosines = iter(np.einsum("ij,j", vectors, probe.vector).tolist())
    return [next(cosines) if blob else None for blob in blobs]


def _cursor(db: Connection) -> Cursor | None:
    query = "SELECT seq, hash, version, writer, failed, token FROM cursor, identity"
    if (row := db.execute(query).fetchone()) is None:
        return None
    seq, hash, version, writer, failed, token = row
    pairs = db.execute("SELECT key, value FROM json_each(?)", (failed,))  # it detects damage
    embedded = dict(db.execute("SELECT * FROM embedded"))
    failures = dict(pairs.fetchall())
    return Cursor(seq, hash, version, writer, embedded, failed=failures, generation=token)


def _set_cursor(db: Connection, to: Cursor) -> None:
    row = (to.seq, to.hash, to.version, to.writer, to_json(to.failed))
    db.execute("REPLACE INTO cursor VALUES (1, ?, ?, ?, ?, ?)", row)
