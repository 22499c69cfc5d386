"""Empties the scopes that other copies of a log have filled, or that it filled before a restore."""

from collections.abc import Collection, Mapping

from graphlore.store.contract import Cursor
from graphlore.store.neo4j.store import Neo4jStore

_HOLDING = """
MATCH (c:Cursor) WHERE c.scope <> $scope AND (c.scope IN $known OR EXISTS {
    UNWIND $memories AS memory
    MATCH (m:Memory {scope: c.scope, id: memory[0]}) WHERE m.cite = memory[1]
})
RETURN collect(c.scope)
"""


def empty_other_scopes(
    store: Neo4jStore, known: Collection[str], cites: Mapping[str, str], empty: Cursor
) -> None:
    """Empty the `known` scopes, and any that holds one of these memories with the same citation.

    A copy of the log that is still in use fills its scope again.
    """
    pairs = [list(pair) for pair in cites.items()]
    (scopes,) = store.connection.row(_HOLDING, scope=store.scope, known=[*known], memories=pairs)
    for scope in scopes:
        other = Neo4jStore(store.connection, scope, store.labels)
        cursor = other.cursor()
        if cursor is None or cursor.seq:
            other.reset(cursor, empty)


def delete_scope(store: Neo4jStore, empty: Cursor) -> None:
    """Delete all of a scope, and then its cursor, unless someone has begun to fill it again."""
    store.reset(store.cursor(), empty)
    store.connection.row("MATCH (c:Cursor {scope: $scope, seq: 0}) DELETE c", scope=store.scope)
