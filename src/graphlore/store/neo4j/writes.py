"""A batch of changes as a few UNWIND statements."""

from collections import defaultdict
from collections.abc import Iterator
from datetime import datetime
from functools import cache
from typing import Any

from graphlore.store.changes import AGENT, ENTITY, MEMORY, PASSAGE, SESSION, Changes, Properties

Statement = tuple[str, list[Any]]

# Writing a property takes the node's lock, so what is read after it cannot be stale.
LOCK_CURSOR = "MATCH (c:Cursor {scope: $scope}) SET c.scope = c.scope WITH c"

_PARTS = """
UNWIND $rows AS row
MATCH (m:Memory {scope: $scope, id: row.id})
CALL (m) {
    RETURN m AS part
    UNION ALL MATCH (part:Passage)-[:OF]->(m) RETURN part
    UNION ALL MATCH (a)-[part:RELATES {id: m.id}]->() WHERE a.scope = m.scope RETURN part
    UNION ALL MATCH (m)-[:MENTIONS]->()-[part:!RELATES {id: m.id}]->() RETURN part
}
"""
_RETIRE = (
    _PARTS
    + """SET part.valid_to = CASE WHEN row.end < part.valid_to THEN row.end ELSE part.valid_to END,
    part.retired_at = coalesce(part.retired_at, row.known),
    part.ended_at = coalesce(part.ended_at, []) + row.end,
    part.end_known_at = coalesce(part.end_known_at, []) + row.known"""
)
_AMEND = _PARTS + "SET part += row.properties"
_ERASE = """
UNWIND $rows AS id
MATCH (m:Memory {scope: $scope, id: id})
CALL (m) { MATCH (a)-[r:RELATES {id: m.id}]->() WHERE a.scope = m.scope DELETE r }
CALL (m) { MATCH (m)-[:MENTIONS]->()-[r {id: m.id}]->() DELETE r }
CALL (m) { MATCH (p:Passage)-[:OF]->(m) DETACH DELETE p }
WITH m, COLLECT {
    MATCH (m)-->(other:!Memory) WHERE other.scope = m.scope RETURN other
    UNION MATCH (m)<-[:WAS_SHOWN]-(other) RETURN other
} AS others
DETACH DELETE m
WITH collect(others) AS groups
UNWIND groups AS others
UNWIND others AS other
WITH DISTINCT other WHERE NOT EXISTS { (other)--() }
DELETE other
"""


def statements(changes: Changes) -> Iterator[Statement]:
    """Each query with its $rows."""
    return (statement for each in changes.rounds() for statement in _round(each))


def as_subqueries(changes: Changes) -> Statement | None:
    """One query for the common batch, of only new memories. None for any other batch.

    It saves round trips. Its text never varies, since planning a query takes longer than they do.
    """
    times = ("valid_from", "valid_to", "recorded_at", "retracted_at", "expires_at")
    ends = {"MENTIONS": ENTITY, "ABOUT": ENTITY, "BY": AGENT, "IN": SESSION, "NEXT": MEMORY}
    everyday = [
        _merge_node(MEMORY, PASSAGE, *times),
        *map(_merge_node, (ENTITY, AGENT, SESSION)),
        *(_merge_edge(MEMORY, type, label) for type, label in ends.items()),
    ]
    wanted = dict(statements(changes))
    if changes.later or wanted.keys() - everyday:
        return None
    calls = (query.replace("$rows", f"$rows[{n}]") for n, query in enumerate(everyday))
    return " ".join(f"CALL () {{ {call} }}" for call in calls), [
        wanted.get(q, []) for q in everyday
    ]


def _round(changes: Changes) -> Iterator[Statement]:
    merges: defaultdict[str, list[Any]] = defaultdict(list)
    for label, id in changes.removals:
        merges[
            f"UNWIND $rows AS id MATCH (n:{label} {{scope: $scope, id: id}}) DETACH DELETE n"
        ].append(id)
    for source, type, target in changes.unlinks:
        ends = _both_ends(source.label, target.label)
        unlink = f"{ends} MATCH (a)-[r:{type}]->(b) WHERE r.id IS NULL DELETE r"
        merges[unlink].append([source.id, target.id])
    for (label, id), properties, also in changes.nodes.values():
        plain, times = _apart_from_times(properties)
        merges[_merge_node(label, also, *times)].append([id, plain, *times.values()])
    for source, type, target, id, edge_properties in changes.edges:
        own = [id, edge_properties or {}] if id or edge_properties else []
        merge = _merge_edge(
            source.label, type, target.label, has_id=bool(id), has_properties=bool(own)
        )
        merges[merge].append([source.id, target.id, *own])
    for (label, id), properties in changes.updates.items():
        merges[
            f"UNWIND $rows AS row MATCH (n:{label} {{scope: $scope, id: row[0]}}) SET n += row[1]"
        ].append([id, properties])
    merges[_RETIRE] = [
        {"id": m, "end": end, "known": known} for m, end, known in changes.retirements
    ]
    merges[_AMEND] = [{"id": m, "properties": amended} for m, amended in changes.amendments]
    merges[_ERASE] = [memory for (memory,) in changes.erasures]
    for label, id in changes.prunings:
        merges[
            f"UNWIND $rows AS id MATCH (n:{label} {{scope: $scope, id: id}}) "
            "WHERE NOT EXISTS { (n)--() } DELETE n"
        ].append(id)
    return ((query, rows) for query, rows in merges.items() if rows)


@cache
def _merge_node(label: str, also: str | None = None, *times: str) -> str:
    set_times = "".join(f", n.{name} = datetime(row[{n}])" for n, name in enumerate(times, 2))
    second_label = f", n:{also}" if also else ""
    return (
        f"UNWIND $rows AS row MERGE (n:{label} {{scope: $scope, id: row[0]}}) "
        f"ON CREATE SET n += row[1]{set_times}{second_label}"
    )


@cache
def _merge_edge(
    source: str, type: str, target: str, *, has_id: bool = False, has_properties: bool = False
) -> str:
    ends = _both_ends(source, target)
    identity = " {id: row[2]}" if has_id else ""
    values = ["r += row[3]"] if has_properties else []
    if type == "MENTIONS":  # indexed, so that a hub's latest mentions are read without the rest
        values.append("r.entity = $scope + b.id, r.at = a.valid_from, r.seq = a.seq")
    on_create = f" ON CREATE SET {', '.join(values)}" if values else ""
    return f"{ends} MERGE (a)-[r:{type}{identity}]->(b){on_create}"


def _both_ends(source: str, target: str) -> str:
    return (
        f"UNWIND $rows AS row MATCH (a:{source} {{scope: $scope, id: row[0]}}) "
        f"MATCH (b:{target} {{scope: $scope, id: row[1]}})"
    )


def _apart_from_times(properties: Properties) -> tuple[Properties, dict[str, str]]:
    """Split off the times as text, since the driver is slow to encode a datetime."""
    times = {name: at.isoformat() for name, at in properties.items() if isinstance(at, datetime)}
    return {name: value for name, value in properties.items() if name not in times}, times
