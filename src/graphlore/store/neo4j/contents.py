"""Comparing a scope with a `Replica`: its nodes, its edges, and all that a search reads."""

import sqlite3
from collections.abc import Sequence

from graphlore.store.changes import VIEW_PROPERTIES
from graphlore.store.neo4j.connection import Connection
from graphlore.util.comparison import digest

_WORDS, _TIMES = VIEW_PROPERTIES[:5], VIEW_PROPERTIES[5:]
_STANDING = ", ".join(
    [f"CASE WHEN n.valid_from IS NOT NULL THEN n.{name} END" for name in _WORDS]
    + [f"n.{name}.epochSeconds * 1000000 + n.{name}.microsecond" for name in _TIMES]
)
# The same rows in SQL and in Cypher, where `n` is each node of the scope.
_QUERIES = {
    f"""SELECT nodes.id, {", ".join(VIEW_PROPERTIES)}, terms, features
    FROM nodes LEFT JOIN standing USING (n) LEFT JOIN passages USING (n)""": (
        f"RETURN n.id, {_STANDING}, n.terms, n.features"
    ),
    "SELECT id, tag FROM tags JOIN nodes USING (n)": "UNWIND n.tags AS tag RETURN n.id, tag",
    """SELECT a.id, type, b.id
    FROM edges JOIN nodes a ON a.n = source JOIN nodes b ON b.n = target""": (
        "MATCH (n)-[r]->(b {scope: $scope}) RETURN n.id, type(r), b.id"
    ),
}


def agree(
    connection: Connection, scope: str, labels: Sequence[str], replica: sqlite3.Connection
) -> bool:
    nodes = " UNION ".join(
        f"MATCH (n:{label} {{scope: $scope}}) WHERE n.id IS NOT NULL RETURN n" for label in labels
    )

    def held(cypher: str) -> int:
        query = f"CALL () {{ {nodes} }} {cypher}"
        return connection.transaction(lambda each: digest(each.run(query, scope=scope)), bulk=True)

    return all(digest(replica.execute(sql)) == held(cypher) for sql, cypher in _QUERIES.items())
