"""Record which memories an agent was shown."""

from collections.abc import Iterable
from datetime import UTC, datetime

from graphlore.log.activity import SHOWN as SHOWN
from graphlore.recall.hits import Hit
from graphlore.runtime.project import Project
from graphlore.text.times.moments import stamp


def leave_receipt(
    project: Project,
    agent: str,
    verb: str,
    shown: Iterable[Hit],
    query: str | None = None,
    session: str | None = None,
    **ids: str,
) -> None:
    """Log that these hits were shown.

    Only a digest of the query is stored, since its words may be those of a memory that is later
    forgotten.
    """
    if project.settings.receipts:
        links = {"verb": verb, "shown": [hit.memory.id for hit in shown], **ids}
        if session:
            links["session"] = session
        if query:
            links["query"] = project.journal.chain.keys.digest("query", query)
        now = {"happened_at": stamp(datetime.now(UTC))}  # the event's own time is its batch's
        project.activity.record(SHOWN, agent, links, now)
