"""`sessions`: the conversations that left memories, the latest first."""

from pydantic import Field

from graphlore.index import ledger
from graphlore.log.event import Json
from graphlore.recall.hits import iso
from graphlore.reply import Reply
from graphlore.runtime.call import Call
from graphlore.runtime.project import Project
from graphlore.runtime.verb import Arguments, verb
from graphlore.text.fence import as_data, fenced
from graphlore.text.tokens import clip

_OPENING_TOKENS = 50


class Sessions(Arguments):
    limit: int = Field(30, ge=1, le=200)
    before: int | None = Field(None, ge=1, lt=2**53, description="The `next` of the page before")


@verb(effect="reads", reach="more", section="Audit")
def sessions(call: Call, arguments: Sessions) -> Reply:
    """List sessions, the latest first, each with its opening words. `replay` plays one."""
    project, limit = call.project, arguments.limit
    end = project.journal.refresh().tip.seq + 1
    with project.journal.reading() as db:
        rows = ledger.latest_sessions(db, arguments.before or end, call.agent, limit + 1)
    listed = [summary for row in rows[:limit] if (summary := _summary(project, *row[1:]))]
    next = rows[limit - 1][0] if len(rows) > limit else None
    lines = [as_data("[{session} {agent} {last:.16}] {opening}".format_map(s)) for s in listed]
    text = fenced(lines) if lines else "No session has left a memory."
    more = f"\nThere is more: ask again with before={next}" if next else ""
    return Reply({"sessions": listed, "next": next}, text + more)


def _summary(project: Project, last_id: str, first_id: str, count: int) -> Json | None:
    first, last = project.memory(first_id), project.memory(last_id)
    if not (first and last):  # damaged, which `verify` reports
        return None
    return {
        "session": last.body["session"],
        "agent": last.event.agent,
        "first": iso(first.at),
        "last": iso(last.at),
        "memories": count,
        "opening": clip(" ".join(first.text[:2000].split()), _OPENING_TOKENS),
    }
