"""Constraints and indexes. They are shared by every project in the database."""

from collections.abc import Sequence

from graphlore.store.changes import CORE_LABELS
from graphlore.store.neo4j.connection import Connection, QueryFailed

WORDS_INDEX = "graphlore_terms"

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


def ensure_vector_index(connection: Connection, model: str, dimensions: int) -> None:
    config = f"`vector.dimensions`: {dimensions:d}, `vector.similarity_function`: 'cosine'"
    filters = prefix = ""
    if connection.filters_inside_vector_index:
        config += ", `vector.quantization.type`: 'scalar'"  # the default, binary, misses more
        filters = f"WITH [{', '.join(f'n.{name}' for name in _VECTOR_FILTERS)}]"
        prefix = "CYPHER 25 "
    definition = (
        f"VECTOR INDEX {{}} FOR (n:Passage) ON n.{vector_property(model)} {filters} "
        f"OPTIONS {{{{indexConfig: {{{{{config}}}}}}}}}"
    )
    _ensure(connection, {vector_index(model): definition}, prefix)


def _ensure(connection: Connection, definitions: dict[str, str], prefix: str = "") -> None:
    (online,) = connection.row(
        "SHOW INDEXES YIELD name, state WHERE state = 'ONLINE' RETURN collect(name)"
    )
    missing = [name for name in definitions if name not in online]
    for name in missing:
        try:
            connection.row(
                f"{prefix}CREATE {definitions[name].format(f'{name} IF NOT EXISTS')}", bulk=True
            )
        except QueryFailed as error:
            if "already exists" not in str(error):  # another process, at the same moment
                raise
    if missing:
        connection.row("CALL db.awaitIndexes(3600)", bulk=True)
