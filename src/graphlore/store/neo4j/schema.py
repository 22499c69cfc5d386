"""Constraints and indexes. They are shared by every project in the database."""

from collections.abc import Sequence
from contextlib import suppress

from graphlore.store.changes import CORE_LABELS
from graphlore.store.neo4j.connection import Connection, QueryFailed

WORDS_INDEX = "graphlore_terms"

_FILL_SECONDS = 20  # for which the maker of a vector index waits for it

# Fixed when a vector index is made, so this has every filter that a search may need.
_VECTOR_FILTERS = (
    *("scope", "audience", "status", "origin", "tier", "kind"),
    *("valid_from", "valid_to", "recorded_at", "retracted_at", "expires_at"),
)
_DEFINITIONS = {
    "graphlore_cursor": "CONSTRAINT {} FOR (n:Cursor) REQUIRE n.scope IS UNIQUE",
    "graphlore_relates": "INDEX {} FOR ()-[r:RELATES]-() ON r.id",
    "graphlore_mentions": "INDEX {} FOR ()-[r:MENTIONS]-() ON (r.entity, r.at, r.seq)",
    WORDS_INDEX: "FULLTEXT INDEX {} FOR (n:Passage) ON EACH [n.scope, n.day, n.tier, n.terms] "
    "OPTIONS {{indexConfig: {{`fulltext.analyzer`: 'whitespace'}}}}",
}


def vector_property(model: str) -> str:
    return f"vector_{model}"


def vector_index(model: str) -> str:
    return f"graphlore_vector_{model}"


def ensure_schema(connection: Connection, labels: Sequence[str] = CORE_LABELS) -> None:
    unique = "CONSTRAINT {{}} FOR (n:{}) REQUIRE (n.scope, n.id) IS UNIQUE"
    constraints = {f"graphlore_{label.lower()}": unique.format(label) for label in labels}
    _ensure(connection, constraints | _DEFINITIONS)


def constrained_labels(connection: Connection) -> list[str]:
    """The labels that any process has projected here, even with a feature that this one lacks."""
    (labels,) = connection.row(
        "SHOW CONSTRAINTS YIELD name, labelsOrTypes, properties "
        "WHERE name = 'graphlore_' + toLower(labelsOrTypes[0]) AND properties = ['scope', 'id'] "
        "AND name =~ '[a-z0-9_]+' RETURN collect(labelsOrTypes[0])"
    )
    return list(labels)


def ensure_vector_index(connection: Connection, model: str, dimensions: int) -> bool:
    """Make the model's index, unless it is there as searches need it. True if it was remade.

    An index keeps its definition when Neo4j is upgraded, so one made on 5.26 has no filters.
    """
    name, vector = vector_index(model), vector_property(model)
    filters = _VECTOR_FILTERS if connection.filters_inside_vector_index else ()
    held = connection.row(
        "SHOW VECTOR INDEXES YIELD name, state, labelsOrTypes, properties, options "
        "WHERE name = $name RETURN state, labelsOrTypes, properties, options.indexConfig",
        name=name,
    )
    if held:
        state, labels, properties, config = held
        if (
            state != "FAILED"
            and labels == ["Passage"]
            and {vector, *filters} <= set(properties)
            and config.get("vector.dimensions") == dimensions
            and config["vector.similarity_function"].lower() == "cosine"
        ):
            return False
        connection.row(f"DROP INDEX {name} IF EXISTS", bulk=True)
    _create_vector_index(connection, name, vector, dimensions, filters)
    with suppress(QueryFailed):  # a large one fills in the background, and searches say so
        connection.row("CALL db.awaitIndex($name, $seconds)", name=name, seconds=_FILL_SECONDS)
    return bool(held)


def _create_vector_index(
    connection: Connection, name: str, vector: str, dimensions: int, filters: Sequence[str]
) -> None:
    create = f"CREATE VECTOR INDEX {name} IF NOT EXISTS FOR (n:Passage) ON n.{vector}"
    config = f"`vector.dimensions`: {dimensions:d}, `vector.similarity_function`: 'cosine'"
    if filters:
        create = f"CYPHER 25 {create} WITH [{', '.join(f'n.{each}' for each in filters)}]"
        # Binary quantization, the default from 2026.08, misses more. Before 2026.06 the option
        # is refused, and scalar is the only kind.
        with suppress(QueryFailed):
            scalar = "`vector.quantization.type`: 'scalar'"
            return _create(connection, f"{create} OPTIONS {{indexConfig: {{{config}, {scalar}}}}}")
    return _create(connection, f"{create} OPTIONS {{indexConfig: {{{config}}}}}")


def _ensure(connection: Connection, definitions: dict[str, str]) -> None:
    (online,) = connection.row(
        "SHOW INDEXES YIELD name, state WHERE state = 'ONLINE' RETURN collect(name)"
    )
    missing = [name for name in definitions if name not in online]
    for name in missing:
        _create(connection, f"CREATE {definitions[name].format(f'{name} IF NOT EXISTS')}")
    for name in missing:
        connection.row("CALL db.awaitIndex($name, 3600)", name=name, bulk=True)


def _create(connection: Connection, statement: str) -> None:
    try:
        connection.row(statement, bulk=True)
    except QueryFailed as error:
        if "already exists" not in str(error):  # another process, at the same moment
            raise
