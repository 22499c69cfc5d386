"""`cypher`: run a named query or read-only Cypher on the graph in Neo4j."""

import logging
from typing import Any

from pydantic import Field

from graphlore.errors import GraphloreError, InvalidInput, StoreUnavailable
from graphlore.projection.receipts import project_receipts
from graphlore.reply import Reply
from graphlore.runtime.call import Call
from graphlore.runtime.verb import Arguments, verb
from graphlore.store.neo4j.library import library, named_query
from graphlore.text.fence import as_data
from graphlore.text.tables import as_csv, as_table
from graphlore.util.validation import Meta, Names, Query

_USUAL_ROWS = 200
_MAX_ROWS = 100_000

logger = logging.getLogger(__name__)


class Cypher(Arguments):
    query: Query | None = None
    set: Names = Field((), description="A parameter, as NAME=VALUE")
    parameters: Meta | None = Field(None, description="A JSON object; $scope and $project are set")
    csv: bool = Field(False, description="Print the rows as CSV")
    limit: int | None = Field(None, ge=1, le=_MAX_ROWS, description="The most rows")
    timeout: float = Field(10, ge=0.1, le=3600, description="The most seconds")

    def given(self) -> dict[str, Any]:
        pairs = [assignment.partition("=") for assignment in self.set]
        if not all(name and equals for name, equals, _ in pairs):
            raise InvalidInput("set: should be NAME=VALUE, such as file=README.md")
        return (self.parameters or {}) | {name: value for name, _, value in pairs}


@verb(
    "query",
    effect="reads",
    reach="local",
    runs="log",
    section="Upkeep",
    is_slow=True,
    sees_all_projects=True,
    examples=["", '"MATCH (m:Memory {scope: \\$scope}) RETURN count(m)"'],
)
def cypher(call: Call, arguments: Cypher) -> Reply:
    """Run a named query, or read-only Cypher. With neither, list the names. Your own Cypher sees
    every project in the database; this one's nodes have `scope: $scope`."""
    if arguments.csv and arguments.format == "json":
        raise InvalidInput("csv: ask for CSV or for JSON, not both")
    if arguments.query is None:
        return _listing(arguments)
    from graphlore.store.neo4j.explore import explore  # the driver is slow to import

    statement, values = arguments.query, arguments.given()
    if named := named_query(statement):
        statement, values = named.bind(values)
    project = call.project
    ready = project.prepare_read(call.progress, vectors=False)
    if not ready.store:
        raise StoreUnavailable(ready.lacks[-1])
    try:
        project_receipts(project.activity, project.journal, project.projector)
    except GraphloreError as error:  # as on a database that may only be read
        ready.lacks.append(f"the latest receipts are not counted: {error}")
    limit = arguments.limit or (_MAX_ROWS if arguments.csv else _USUAL_ROWS)
    columns, rows, truncated = explore(
        project.store, statement, {"project": project.name} | values, limit, arguments.timeout
    )
    data = {
        "columns": columns,
        "rows": [dict(zip(columns, row, strict=True)) for row in rows],
        "truncated": truncated,
        "degraded": ready.lacks,
    }
    if arguments.csv:  # it has no place for a remark, so a part must not pass for the whole
        if truncated and not arguments.limit:
            raise InvalidInput(f"csv: there are over {limit} rows; page with SKIP and LIMIT")
        for lack in ready.lacks:
            logger.warning("degraded: %s", lack)
        return Reply(data, as_csv(columns, rows))
    lines = [as_table(columns, rows)]
    if not rows:
        lines.append("(no rows)")
    if truncated:
        lines.append(f"(only the first {limit} rows; raise --limit for more)")
    return Reply(data, "\n".join(lines + [f"degraded: {as_data(lack)}" for lack in ready.lacks]))


def _listing(arguments: Cypher) -> Reply:
    queries, rows = [], []
    for query in library().values():
        parameters = [
            {"name": p.name, "required": p.is_required, "help": p.help} for p in query.parameters
        ]
        queries.append({"name": query.name, "question": query.question, "parameters": parameters})
        usage = " ".join(p.name if p.is_required else f"[{p.name}]" for p in query.parameters)
        rows.append([query.name, usage, query.question])
    render = as_csv if arguments.csv else as_table
    return Reply({"queries": queries}, render(["name", "parameters", "question"], rows))
