"""Comparing a scope with a `Replica`: its nodes, its edges, and all that a search reads."""

import sqlite3

from graphlore.store.changes import LABELS
from graphlore.store.embedded.tables import STANDING
from graphlore.store.neo4j.connection import Connection
from graphlore.util.comparison import digest

_WORDS, _TIMES = STANDING[:5], STANDING[5:]
_NODES = " UNION ".join(
    f"MATCH (n:{label} {{scope: $scope}}) WHERE n.id IS NOT NULL RETURN n" for label in LABELS
)
_STANDING = ", ".join(
    [f"CASE WHEN n.valid_from IS NOT NULL THEN n.{name} END" for name in _WORDS]
    + [f"n.{name}.epochSeconds * 1000000 + n.{name}.microsecond" for name in _TIMES]
)
# The same rows in SQL and in Cypher.
_QUERIES = {
    f"""SELECT nodes.id, {", ".join(STANDING)}, terms, features
    FROM nodes LEFT JOIN standing USING (n) LEFT JOIN passages USING (n)""": (
        f"CALL () {{ {_NODES} }} RETURN n.id, {_STANDING}, n.terms, n.features"
    ),
    """SELECT a.id, type, b.id
    FROM edges JOIN nodes a ON a.n = source JOIN nodes b ON b.n = target""": (
        f"CALL () {{ {_NODES} }} MATCH (n)-[r]->(b {{scope: $scope}}) RETURN n.id, type(r), b.id"
    ),
}


def agree(connection: Connection, scope: str, replica: sqlite3.Connection) -> bool:
    def held(query: str) -> int:
        return connection.call(lambda session: digest(session.run(query, scope=scope)), bulk=True)

    return all(digest(replica.execute(sql)) == held(cypher) for sql, cypher in _QUERIES.items())
