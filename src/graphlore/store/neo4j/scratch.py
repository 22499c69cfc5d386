"""A temporary scope in Neo4j, for the demo and the benchmarks."""

from collections.abc import Iterator
from contextlib import closing, contextmanager

from graphlore.settings import Settings
from graphlore.store.neo4j.connection import Connection
from graphlore.store.neo4j.schema import constrained_labels

_SCHEMA = ("CONSTRAINT", "INDEX")  # in this order, as a constraint takes its index with it


@contextmanager
def scratch_scope(settings: Settings, scope: str) -> Iterator[None]:
    """On leaving, delete the scope's nodes, and the new indexes unless another log needs them."""
    with closing(Connection(settings)) as connection:
        before = {kind: _names(connection, kind) for kind in _SCHEMA}
        try:
            yield
        finally:
            for label in (*constrained_labels(connection), "Cursor"):
                delete = f"MATCH (n:{label} {{scope: $scope}}) CALL (n) {{ DETACH DELETE n }}"
                connection.row(f"{delete} IN TRANSACTIONS", scope=scope, bulk=True)
            if connection.row("MATCH (c:Cursor) RETURN count(c)") == [0]:
                for kind in _SCHEMA:
                    for name in _names(connection, kind) - before[kind]:
                        connection.row(f"DROP {kind} {name} IF EXISTS", bulk=True)


def _names(connection: Connection, kind: str) -> set[str]:
    ours = "name =~ 'graphlore_[a-z0-9_]+'"
    return set(connection.row(f"SHOW {kind} YIELD name WHERE {ours} RETURN collect(name)")[0])
