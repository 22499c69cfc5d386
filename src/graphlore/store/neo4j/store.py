"""The store contract on Neo4j. Every node carries its log's id as `scope`."""

import json
import time
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import asdict, replace
from datetime import timedelta
from functools import partial
from sqlite3 import Connection as Replica
from typing import Any

import neo4j
import numpy as np

from graphlore.embed.model import Vector
from graphlore.errors import ChangesRefused
from graphlore.store.changes import (
    CORE_LABELS,
    ENTITY,
    FOREVER,
    MEMORY,
    Changes,
    Properties,
    Ref,
    day,
)
from graphlore.store.contract import Cursor, Neighbour, Probe, Scores, View, Window
from graphlore.store.neo4j import contents, reads, schema, walk
from graphlore.store.neo4j.connection import Connection, QueryFailed
from graphlore.store.neo4j.readers import Neo4jReaders
from graphlore.store.neo4j.writes import LOCK_CURSOR, as_subqueries, statements
from graphlore.store.passage import Passage, unpacked
from graphlore.store.walk import Route, Step, Walk
from graphlore.util.threads import in_background

_BULK_EVENTS = 100
_DELETED_AT_ONCE = 2000
_NARROW = timedelta(days=400)
_WIDENINGS = (3, 40)  # times k, before a scan of the whole scope
_LEAST_WIDTH = 50  # a narrower search of the index misses near vectors
_CROWDED_SECONDS = 5  # for which others' passages are assumed to crowd ours out again

_Search = Callable[[str, View], str]

_IS_AT = "c.seq = $after.seq AND c.hash = $after.hash AND c.version = $after.version"
_RESETTING = "c.seq IS NULL"


class Neo4jStore:
    name = "neo4j"
    is_shared = True

    def __init__(self, connection: Connection, scope: str, labels: Sequence[str]) -> None:
        self.connection = connection
        self.scope = scope
        self.readers = Neo4jReaders(connection, scope)
        self.labels = list(dict.fromkeys([*CORE_LABELS, *labels]))
        self._has_schema = False  # whether this process has checked it
        self._indexed_models: set[str] = set()
        self._crowded_until = 0.0

    @property
    def is_recovering(self) -> bool:
        return self.connection.is_recovering

    def cursor(self) -> Cursor | None:
        return _cursor_in(self._row(reads.CURSOR))

    def reset(self, unless: Cursor | None, to: Cursor) -> None:
        self._ensure_schema()
        self._indexed_models.clear()
        self._row("MERGE (:Cursor {scope: $scope})")
        if unless:
            blank = f"{LOCK_CURSOR} WHERE {_IS_AT} SET c = {{scope: $scope}}"
            self._row(blank, after=_position(unless))
        # Each step holds the cursor, so it deletes nothing once another process has finished.
        for label in {*self.labels, *schema.constrained_labels(self.connection)}:
            delete = f"""{LOCK_CURSOR} WHERE {_RESETTING}
                MATCH (n:{label} {{scope: $scope}}) WHERE n.id IS NOT NULL
                WITH n LIMIT {_DELETED_AT_ONCE} DETACH DELETE n RETURN count(*)"""
            while self._row(delete, bulk=True) == [_DELETED_AT_ONCE]:
                pass
        finish = f"{LOCK_CURSOR} WHERE {_RESETTING} SET c += $to, c.generation = randomUUID()"
        self._row(finish, to=_position(to))

    def apply(self, changes: Changes, after: Cursor, to: Cursor) -> bool:
        if not self._has_schema and _has_feature_nodes(changes):  # its label may be a new one
            self._ensure_schema()
        advance = f"{LOCK_CURSOR} WHERE {_IS_AT} SET c += $to"
        cursors: dict[str, Any] = {"after": _position(after), "to": _position(to)}
        is_bulk = to.seq - after.seq > _BULK_EVENTS

        def work(transaction: neo4j.Transaction) -> bool:
            moved = transaction.run(f"{advance} RETURN true", cursors, scope=self.scope)
            if moved.single() is None:
                return False
            for query, rows in statements(changes):
                transaction.run(query, scope=self.scope, rows=rows)
            return True

        try:
            if not is_bulk and (everyday := as_subqueries(changes)):
                calls, rows = everyday
                query = f"{advance} WITH c {calls} RETURN true"
                return bool(self._row(query, rows=rows, **cursors))
            return self.connection.transaction(work, bulk=is_bulk)
        except QueryFailed as error:
            if error.is_about_values:
                raise ChangesRefused(str(error)) from error
            raise

    def settle(self) -> None:
        # A commit shows on the cursor before it does in the indexes, and keeps its lock until then.
        with suppress(QueryFailed):  # a read-only database gives no lock, and has no commits
            self._row(f"{LOCK_CURSOR} RETURN true")

    def put_vectors(self, model: str, vectors: Mapping[str, Vector], after: int, to: int) -> bool:
        if vectors and model not in self._indexed_models:
            self.mend_vector_index(model, len(next(iter(vectors.values()))))
            self._indexed_models.add(model)
        query = f"""{LOCK_CURSOR} WHERE coalesce(c.embedded_{model}, 0) = $after AND c.seq >= $to
            SET c.embedded_{model} = $to
            WITH c CALL () {{
                UNWIND $rows AS row MATCH (p:Passage {{scope: $scope, id: row[0]}})
                CALL db.create.setNodeVectorProperty(p, '{schema.vector_property(model)}', row[1])
            }}
            RETURN true"""
        rows = [[id, vector.tolist()] for id, vector in vectors.items()]
        return bool(self._row(query, rows=rows, after=after, to=to, bulk=len(rows) > _BULK_EVENTS))

    def vectors(self, model: str, ids: Sequence[str]) -> dict[str, Vector]:
        query = f"""UNWIND $ids AS id MATCH (p:Passage {{scope: $scope, id: id}})
            RETURN collect([id, p.{schema.vector_property(model)}])"""
        (pairs,) = self._row(query, ids=list(ids), bulk=True)
        return {id: np.array(values, np.float32) for id, values in pairs if values}

    def agrees_with(self, replica: Replica) -> bool:
        return contents.agree(self.connection, self.scope, self.labels, replica)

    def mend_vector_index(self, model: str, dimensions: int) -> bool:
        return schema.ensure_vector_index(self.connection, model, dimensions)

    def drop_vectors(self, model: str) -> None:
        # The index stays, for other projects. Each step holds the cursor, so it deletes nothing
        # once another process has begun to embed again.
        vector = f"p.{schema.vector_property(model)}"
        unused = f"{LOCK_CURSOR} WHERE c.embedded_{model} = 0"
        self._row(f"{LOCK_CURSOR} SET c.embedded_{model} = 0")
        remove = f"""{unused}
            MATCH (p:Passage {{scope: $scope}}) WHERE p.id IS NOT NULL AND {vector} IS NOT NULL
            WITH p LIMIT {_DELETED_AT_ONCE} REMOVE {vector} RETURN count(*)"""
        while self._row(remove, bulk=True) == [_DELETED_AT_ONCE]:
            pass
        self._row(f"{unused} REMOVE c.embedded_{model}")

    def keyword(self, terms: Sequence[str], windows: Sequence[Window]) -> list[Scores]:
        if not terms:
            return [{} for _ in windows]
        view = replace(windows[0].view, since=None, until=FOREVER, kind=None, notes_only=False)
        asked = [self._by_words(terms, *window) for window in windows]
        most = max(window.k for window in windows)
        (found,) = self._with_index(
            lambda: self._row(reads.keyword(view), view, windows=asked, k=most),
            self._ensure_schema,
        )
        return [dict(zip(ids, scores, strict=True)) for ids, scores in found]

    def nearest(self, probe: Probe, windows: Sequence[Window]) -> list[Scores]:
        def search(view: View, k: int) -> Scores:
            pairs = self._with_index(
                lambda: self._nearest(probe, view, k),
                lambda: self.mend_vector_index(probe.model, len(probe.vector)),
            )
            return {id: 2 * score - 1 for id, score in pairs}  # Neo4j gives (1 + cosine) / 2

        others = [in_background(partial(search, *window)) for window in windows[1:]]
        return [search(*windows[0]), *(each.result() for each in others)]

    def mentions(self, entities: Sequence[str], view: View, k: int) -> dict[str, list[str]]:
        (pairs,) = self._with_index(
            lambda: self._row(reads.mentions(view), view, entities=list(entities), k=k),
            self._ensure_schema,
        )
        return {entity: memories for entity, memories in pairs if memories}

    def passages(
        self, ids: Sequence[str], around: Sequence[str], view: View, probe: Probe | None
    ) -> list[Passage]:
        return self.passages_and_cursor(ids, around, view, probe)[0]

    def passages_and_cursor(
        self, ids: Sequence[str], around: Sequence[str], view: View, probe: Probe | None
    ) -> tuple[list[Passage], Cursor | None]:
        query = reads.passages(probe.model if probe else None, view)
        vector = probe.vector.tolist() if probe else None
        rows, cursors = self._row(query, view, ids=list(ids), around=list(around), vector=vector)
        return _passages_in(rows), _cursor_in(cursors)

    def cosines(self, ids: Sequence[str], probe: Probe) -> Scores:
        query = reads.cosines(probe.model)
        (pairs,) = self._row(query, ids=list(ids), vector=probe.vector.tolist())
        return {id: cosine for id, cosine in pairs if cosine is not None}

    def walk(self, route: Route, view: View, probe: Probe | None) -> Walk:
        def starts(label: str) -> list[tuple[str, int]]:
            return [(ref.id, cost) for ref, cost in route.starts.items() if ref.label == label]

        steps, rows = self._row(
            walk.query(route, probe.model if probe else None, view),
            view,
            starts={MEMORY: starts(MEMORY), ENTITY: starts(ENTITY)},  # lists would be replanned
            hops=route.hops,
            names=route.names,
            vector=probe.vector.tolist() if probe else None,
        )
        taken = [Step(origin, type, Ref(*end), link) for origin, type, end, link in steps]
        return Walk(taken, _passages_in(rows))

    def find(self, ref: Ref) -> Properties | None:
        query = f"MATCH (n:{ref.label} {{scope: $scope, id: $id}}) RETURN n {{.name, .kind}}"
        row = self._row(query, id=ref.id)
        return dict(row[0]) if row else None

    def expand(
        self, refs: Sequence[Ref], types: Sequence[str], view: View, k: int
    ) -> list[Neighbour]:
        found = []
        for label in dict.fromkeys(ref.label for ref in refs):
            ids = [ref.id for ref in refs if ref.label == label]
            (rows,) = self._row(reads.expand(label, "|".join(types), view), view, ids=ids, k=k)
            for origin, type, outgoing, labels, id, name, relation, link in rows:
                other = Ref(next((each for each in self.labels if each in labels), labels[0]), id)
                found.append(Neighbour(origin, type, outgoing, other, name, relation, link))
        return found

    def count(self, label: str) -> int:
        query = f"MATCH (n:{label} {{scope: $scope}}) WHERE n.id IS NOT NULL RETURN count(*)"
        return int(self._row(query)[0])

    def close(self) -> None:
        """The connection is shared between projects, and closed by whoever opened it."""

    def _ensure_schema(self) -> None:
        schema.ensure_schema(self.connection, self.labels)
        self._has_schema = True

    def _by_words(self, terms: Sequence[str], view: View, k: int) -> dict[str, Any]:
        """One of the `$windows` of `reads.keyword`."""
        lucene = f"+scope:{self.scope}^0 +terms:({' '.join(terms)})"
        if view.notes_only:
            lucene += " +tier:note^0"
        if view.since and view.until - view.since < _NARROW:  # else most hits pass the filter
            lucene += f" +day:[{day(view.since)} TO {day(view.until)}]^0"
        since = view.since.isoformat() if view.since else None
        until = view.until.isoformat() if view.until < FOREVER else None
        return {"lucene": lucene, "since": since, "until": until, "kind": view.kind, "k": k}

    def _nearest(self, probe: Probe, view: View, k: int) -> list[Any]:
        values: dict[str, Any] = {"vector": probe.vector.tolist(), "k": k}
        for search, width in self._vector_searches(view, k):
            pairs, offered = self._row(search(probe.model, view), view, width=width, **values)
            if len(pairs) == k or offered < width:
                return list(pairs)
        return list(self._row(reads.nearest_by_scan(probe.model, view), view, **values)[0])

    def _vector_searches(self, view: View, k: int) -> Iterator[tuple[_Search, int]]:
        """Searches of rising cost, with their widths. Each is tried if the last finds too few."""
        if view.tags:  # the index cannot filter on a list, and most passages have no tags
            return
        if not self.connection.filters_inside_vector_index:
            yield from ((reads.nearest_filtered_after, times * k) for times in _WIDENINGS)
            return
        width = max(k + k // 4, _LEAST_WIDTH)
        # The index's own filter reads a bit for every passage, so it is spared where most pass.
        if not view.is_narrow and time.monotonic() > self._crowded_until:
            yield reads.nearest_in_whole_index, width
            self._crowded_until = time.monotonic() + _CROWDED_SECONDS
        yield reads.nearest_filtered_in_index, width
        yield reads.nearest_filtered_in_index, _WIDENINGS[-1] * k

    def _with_index(
        self, search: Callable[[], list[Any]], make_index: Callable[[], object]
    ) -> list[Any]:
        """Search, and if that fails, create the index and search again."""
        try:
            return search()
        except QueryFailed:  # someone has dropped the index, or upgraded Neo4j
            make_index()
            return search()

    def _row(self, query: str, view: View | None = None, **values: Any) -> list[Any]:
        if view:
            values |= reads.parameters(view)
        return self.connection.row(query, any_member=view is not None, scope=self.scope, **values)


def _passages_in(rows: list[list[Any]]) -> list[Passage]:
    """A node that is deleted while a query reads it has no properties, and is left out."""
    return unpacked([row for row in rows if row[1] is not None and row[-1] is not None])


def _cursor_in(found: list[dict[str, Any]]) -> Cursor | None:
    if not (found and found[0] and "seq" in found[0]):
        return None
    held = found[0]
    embedded = {name[9:]: seq for name, seq in held.items() if name.startswith("embedded_")}
    refused = tuple(held.get("refused", ()))
    seq, hash, version, writer = (held[name] for name in ("seq", "hash", "version", "writer"))
    failed = json.loads(held.get("failed", "{}"))
    return Cursor(seq, hash, version, writer, embedded, refused, failed, held.get("generation", ""))


def _position(cursor: Cursor) -> Properties:
    properties = asdict(cursor)
    del properties["embedded"], properties["generation"]  # other queries set these
    return properties | {"failed": json.dumps(cursor.failed)}  # a property cannot be a map


def _has_feature_nodes(changes: Changes) -> bool:
    return any(ref.label not in CORE_LABELS for each in changes.rounds() for ref in each.nodes)
