"""A person's own Cypher: it reads a readable graph, within limits, and changes nothing."""

import pytest

import graphlore
from graphlore import InvalidInput


def test_the_graph_is_readable(neo4j, memory):
    memory.remember("Tokens last 15 minutes", key="ttl", at="2024-01-01")
    memory.remember("Tokens last an hour", key="ttl", at="2024-03-01", about=["src/jwt.py"])
    memory.link("api", "depends-on", "src/jwt.py")
    query = """
        MATCH (a:Entity {scope: $scope})-[r:RELATES]->(file)<-[:MENTIONS]-(new:Memory),
              (new)-[:SUPERSEDES]->(old), (new)-[:BY]->(agent:Agent)
        RETURN [a.name, r.name, file.kind, old.text, old.valid_to.month, agent.name] AS told, new"""
    (row,) = memory.cypher(query)["rows"]
    assert row["told"] == ["api", "depends-on", "file", "Tokens last 15 minutes", 3, "agent"]
    assert row["new"]["labels"] == ["Memory", "Passage"]
    assert (row["new"]["text"], row["new"]["project"]) == ("Tokens last an hour", "test")
    assert "terms" not in row["new"]
    assert "Tokens last an hour" in memory.cypher(query, format="text")


def test_a_2026_server_speaks_cypher_25_as_a_stock_one_does(neo4j, memory, request):
    if not request.node.callspec.id.startswith("2026."):
        pytest.skip("only the 2026 server that the tests start is known to")
    assert memory.cypher("LET year = 25 RETURN year")["rows"] == [{"year": 25}]


def test_a_map_of_ones_own_keeps_every_name(neo4j, memory):
    (row,) = memory.cypher("RETURN {day: 3, tier: 'gold'} AS made")["rows"]
    assert row == {"made": {"day": 3, "tier": "gold"}}


def test_nothing_can_be_written(neo4j, memory):
    memory.remember("walrus")
    for query in [
        "MATCH (m:Memory {scope: $scope}) SET m.text = 'changed'",
        "MATCH (m:Memory {scope: $scope}) DETACH DELETE m",
        "CALL () { CREATE (:Memory {scope: $scope, id: 'new'}) } RETURN 1",
        "CREATE INDEX refused FOR (n:Refused) ON n.name",
    ]:
        with pytest.raises(InvalidInput, match="read-only"):
            memory.cypher(query)
    held = memory.cypher("MATCH (m:Memory {scope: $scope}) RETURN m.text AS text")
    assert held["rows"] == [{"text": "walrus"}]


def test_load_csv_and_other_procedures_are_refused(neo4j, memory, tmp_path):
    (tmp_path / "own.csv").write_text("a,b\n")
    file = {"file": (tmp_path / "own.csv").as_uri()}
    load = "LOAD CSV FROM $file AS row RETURN row"
    for query in (load, f"CALL () {{ {load} }} RETURN row"):
        with pytest.raises(InvalidInput, match="does not run LoadCSV"):
            memory.cypher(query, parameters=file)
    with pytest.raises(InvalidInput, match="read-only"):
        memory.cypher("CALL dbms.components()")


def test_rows_are_limited(neo4j, memory):
    query = "UNWIND range(1, $most) AS n RETURN n"
    for most, truncated in [(3, False), (1_000_000, True)]:
        table = memory.cypher(query, parameters={"most": most}, limit=3)
        assert (table["rows"], table["truncated"]) == ([{"n": 1}, {"n": 2}, {"n": 3}], truncated)


def test_time_is_limited(neo4j, memory):
    slow = "UNWIND range(1, 30000) AS a UNWIND range(1, 30000) AS b RETURN sum(a % b)"
    with pytest.raises(InvalidInput, match=r"time limit of 0\.2 seconds"):
        memory.cypher(slow, timeout=0.2)


def test_a_syntax_error_is_passed_on(neo4j, memory):
    with pytest.raises(InvalidInput, match="Invalid input 'RETRUN'"):
        memory.cypher("RETRUN 1")


def test_the_embedded_store_says_how_to_get_cypher():
    with graphlore.open() as memory, pytest.raises(InvalidInput, match="GRAPHLORE_NEO4J_URI"):
        memory.cypher("RETURN 1")
