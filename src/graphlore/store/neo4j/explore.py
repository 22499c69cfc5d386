"""Runs a user's own Cypher, read-only."""

from collections.abc import Iterator
from itertools import islice
from typing import Any, NamedTuple

import neo4j
from neo4j.graph import Node, Path, Relationship

from graphlore.errors import InvalidInput
from graphlore.store.contract import Store
from graphlore.store.neo4j.connection import QueryFailed
from graphlore.store.neo4j.store import Neo4jStore

# READ mode lets these through, though they reach the network or other people's work.
_REFUSED_OPERATORS = ("LoadCSV", "TerminateTransactions")
_FOR_SEARCH = ("terms", "day", "tier", "features")
_READING_PROCEDURES = (
    "db.index.",
    "db.labels",
    "db.propertyKeys",
    "db.relationshipTypes",
    "db.schema.",
)


class Table(NamedTuple):
    columns: list[str]
    rows: list[list[Any]]
    truncated: bool


def explore(
    store: Store, query: str, parameters: dict[str, Any], limit: int, seconds: float
) -> Table:
    if not isinstance(store, Neo4jStore):
        raise InvalidInput(
            "cypher needs Neo4j, and this project is on the embedded store; set "
            "GRAPHLORE_NEO4J_URI, and the graph is built there from the log"
        )
    values = {"scope": store.scope} | parameters

    def read(transaction: neo4j.Transaction) -> Table:
        try:
            result = transaction.run(query, values)
            rows = [[_plain(value) for value in record] for record in islice(result, limit + 1)]
            return Table(list(result.keys()), rows[:limit], len(rows) > limit)
        finally:
            transaction.close()  # a commit would first read every row

    def plan(transaction: neo4j.Transaction) -> neo4j.ResultSummary:
        return transaction.run(f"EXPLAIN {query}", values).consume()

    try:
        _refuse_unless_reading(
            store.connection.transaction(plan, default_access_mode=neo4j.READ_ACCESS)
        )
        return store.connection.transaction(
            read, timeout=seconds, default_access_mode=neo4j.READ_ACCESS, fetch_size=limit + 1
        )
    except QueryFailed as error:
        if "TimedOut" in error.code:
            raise InvalidInput(f"the query passed its time limit of {seconds:g} seconds") from None
        raise InvalidInput(str(error)) from None


def _refuse_unless_reading(summary: neo4j.ResultSummary) -> None:
    if summary.query_type != "r" or summary.plan is None:
        raise InvalidInput("cypher is read-only: the graph is changed through the log alone")
    for step in _steps(summary.plan):
        operator, details = step["operatorType"].partition("@")[0], step["args"].get("Details", "")
        if operator in _REFUSED_OPERATORS or (
            operator == "ProcedureCall" and not details.startswith(_READING_PROCEDURES)
        ):
            what = details.partition("(")[0] if operator == "ProcedureCall" else operator
            raise InvalidInput(f"cypher is read-only, and does not run {what}")


def _steps(plan: dict[str, Any]) -> Iterator[dict[str, Any]]:
    yield plan
    for child in plan.get("children", ()):
        yield from _steps(child)


def _plain(value: Any) -> Any:
    """As JSON, without the properties that are there for the indexes."""
    match value:
        case Node():
            return {"labels": sorted(value.labels), **_plain(dict(value))}
        case Relationship():
            return {"type": value.type, **_plain(dict(value))}
        case Path():
            steps = zip(value.relationships, value.nodes[1:], strict=True)
            return _plain([value.start_node, *(part for step in steps for part in step)])
        case {"scope": _}:  # a node's own, and not a map that the query made up
            shown = (
                name for name in value if name not in _FOR_SEARCH and not name.startswith("vector_")
            )
            return {name: _plain(value[name]) for name in sorted(shown)}
        case dict():
            return {name: _plain(value[name]) for name in sorted(value)}
        case list():
            return [_plain(item) for item in value]
        case None | bool() | int() | str():
            return value
        case float() if value - value == 0:  # JSON has no NaN or infinity
            return value
    return str(value)
