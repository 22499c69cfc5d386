"""The steps that `recall`, `show` and `why` share: asking the graph, checking, and receipts."""

from collections.abc import Callable, Iterable
from datetime import datetime
from typing import TypeVar

from graphlore.errors import StoreUnavailable
from graphlore.features.answers.answer import Answer, Row
from graphlore.features.answers.graph import Graph
from graphlore.features.answers.working_copy import WorkingCopy
from graphlore.recall.hits import read_hit
from graphlore.recall.receipts import leave_receipt
from graphlore.runtime.call import Call
from graphlore.store.contract import View
from graphlore.util.database import retry_after_damage

T = TypeVar("T")


def ask_the_graph(
    call: Call, ask: Callable[[Graph], T], now: datetime | None = None, filters: View | None = None
) -> tuple[T | None, list[str]]:
    """The result, and what the graph lacks. None if the store is away, which the verb reports."""

    def attempt() -> tuple[T | None, list[str]]:
        project = call.project
        ready = project.prepare_read(call.progress, vectors=False)
        graph = Graph(call, now or project.journal.present(), filters)
        return ask(graph) if ready.store else None, ready.lacks

    try:
        return call.project.query_store(lambda: retry_after_damage(attempt))
    except StoreUnavailable as error:
        return None, [f"not searched: {error}"]


def may_know_a_repository(call: Call) -> bool:
    """Whether any code is indexed or any commit imported, or the index is still to be made."""
    query = """SELECT 1 FROM code_files UNION ALL SELECT 1 FROM imported_commits
        UNION ALL SELECT 1 WHERE NOT EXISTS (SELECT 1 FROM progress) LIMIT 1"""

    def look() -> bool:
        with call.project.journal.reading() as db:
            return db.execute(query).fetchone() is not None

    return retry_after_damage(look)


def checked(graph: Graph, copy: WorkingCopy | None, answer: Answer) -> Answer:
    """Mark the files that are gone: by the working copy if it is here, and else by the index."""
    return copy.checked(answer) if copy else answer.with_gone_files(graph.is_gone)


def leave_receipt_of(call: Call, verb: str, shown: Iterable[Row], query: str | None = None) -> None:
    project = call.project
    ids = dict.fromkeys(row.hit["id"] for row in shown if row.hit)
    hits = (read_hit(project, id, project.journal.present()) for id in ids)
    leave_receipt(project, call.agent, verb, filter(None, hits), query)
