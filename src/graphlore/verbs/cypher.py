"""Exploring the graph in Neo4j."""

from pydantic import Field

from graphlore.errors import StoreUnavailable
from graphlore.recall.lines import as_data, to_json
from graphlore.validation import Meta, Query
from graphlore.verbs.verb import Arguments, Call, Reply, verb

_ALIGNED_CHARS = 60


class Cypher(Arguments):
    query: Query
    parameters: Meta | None = Field(None, description="A JSON object; $scope and $project are set")
    limit: int = Field(200, ge=1, le=100_000, description="The most rows")
    timeout: float = Field(10, ge=0.1, le=3600, description="The most seconds")


@verb("query", effect="reads", reach="local")
def cypher(call: Call, arguments: Cypher) -> Reply:
    """Run a read-only Cypher query. It sees every project in the database; this one's nodes have
    `scope: $scope`."""
    from graphlore.store.neo4j.explore import explore

    project = call.project
    ready = project.prepare_read(call.progress, vectors=False)
    if not ready.store:
        raise StoreUnavailable(ready.lacks[-1])
    parameters = {"project": project.name} | (arguments.parameters or {})
    table = explore(project.store, arguments.query, parameters, arguments.limit, arguments.timeout)
    rows = [dict(zip(table.columns, row, strict=True)) for row in table.rows]
    cells = [[_cell(value) for value in row] for row in [table.columns, *table.rows]]
    widths = [min(_ALIGNED_CHARS, max(map(len, column))) for column in zip(*cells, strict=True)]
    cells.insert(1, ["-" * width for width in widths])
    lines = ["  ".join(map(str.ljust, row, widths)).rstrip() for row in cells]
    if table.truncated:
        lines.append(f"(only the first {arguments.limit} rows; raise --limit for more)")
    return Reply(
        {"columns": table.columns, "rows": rows, "truncated": table.truncated}, "\n".join(lines)
    )


def _cell(value: object) -> str:
    return as_data(" ".join(value.split()) if isinstance(value, str) else to_json(value))
