"""The routing driver, against a single server: no cluster is run."""

import os

import pytest

import graphlore
from graphlore.errors import StoreUnavailable
from graphlore.settings import load_settings
from graphlore.store.neo4j.connection import Connection


@pytest.fixture
def routed(neo4j, monkeypatch):
    uri = os.environ["GRAPHLORE_NEO4J_URI"]
    monkeypatch.setenv("GRAPHLORE_NEO4J_URI", "neo4j://" + uri.partition("://")[2])


def test_every_write_is_read_back_at_once(routed, model):
    with graphlore.open() as writer, graphlore.open() as reader:
        for n in range(3):
            id = writer.remember(f"Limit {n} is set in src/pool.py.", key="limit")["id"]
            answer = reader.recall("What limit does src/pool.py set?")
            assert ([hit["id"] for hit in answer["hits"]], answer["degraded"]) == ([id], [])
        assert reader.cypher("MATCH (m:Memory {scope: $scope}) RETURN count(m) AS n")["rows"] == [
            {"n": 3}
        ]


def test_sessions_share_bookmarks_and_drop_those_that_the_server_rejects(routed):
    connection = Connection(load_settings())
    try:
        connection.row("CREATE (n:RoutingTest) DELETE n")
        manager = connection.pool.bookmarks
        assert manager.get_bookmarks()
        assert connection.row("RETURN 1", any_member=True) == [1]
        assert connection.pool.bookmarks is manager

        manager.update_bookmarks([], ["FB:from-another-database"])
        with pytest.raises(StoreUnavailable, match=r"(?i)bookmark"):
            connection.row("RETURN 1", any_member=True)
        assert connection.row("RETURN 1", any_member=True) == [1]
    finally:
        connection.close()
