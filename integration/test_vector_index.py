"""A vector index that does not suit the searches, as after an upgrade of Neo4j, is made again."""

from contextlib import closing

import pytest

from graphlore.settings import load_settings
from graphlore.store.neo4j import schema
from graphlore.store.neo4j.connection import Connection


@pytest.fixture
def replace_index(neo4j, model, memory):
    """Puts an index with no filters, as 5.26 makes it, in place of the project's."""
    memory.remember("Jobs go through Celery.", kind="decision")
    tag = memory.workspace.project().embedder.tag

    def replace(dimensions):
        with closing(Connection(load_settings())) as connection:
            connection.row(f"DROP INDEX {schema.vector_index(tag)}")
            connection.row(
                f"CREATE VECTOR INDEX {schema.vector_index(tag)} "
                f"FOR (n:Passage) ON n.{schema.vector_property(tag)} "
                f"OPTIONS {{indexConfig: {{`vector.dimensions`: {dimensions}}}}}"
            )
            connection.row("CALL db.awaitIndexes()")

    return replace


def test_a_filtered_search_remakes_an_index_that_has_no_filters(replace_index, memory):
    replace_index(384)
    answer = memory.recall("Which task queue?", kind="decision")
    assert ([hit["text"] for hit in answer["hits"]], answer["degraded"]) == (
        ["Jobs go through Celery."],
        [],
    )


def test_doctor_remakes_an_index_of_another_definition(replace_index, memory):
    def said():
        return {check["name"]: check["detail"] for check in memory.doctor()["checks"]}

    assert "vector index" not in said()
    replace_index(8)
    assert "made anew" in said()["vector index"]
    assert "vector index" not in said()


def test_only_a_server_with_search_filters_inside_the_index(neo4j):
    if neo4j is None:
        pytest.skip("the given server's release is not known")
    with closing(Connection(load_settings())) as connection:
        assert connection.filters_inside_vector_index == (neo4j.release != "5.26.30")
