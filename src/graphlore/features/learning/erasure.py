"""What `forget` erases of what learning makes or hides: repeats, merges and procedures."""

from collections.abc import Iterator

from graphlore.features.erasure.plan import Plan, reached
from graphlore.features.erasure.rules import ErasureRules
from graphlore.features.erasure.selection import tool_calls
from graphlore.features.learning import tables
from graphlore.features.learning.events import FeedbackGiven
from graphlore.features.sessions.capture.failures import plain_command
from graphlore.index import ledger
from graphlore.index.journal import Journal
from graphlore.runtime.call import Call
from graphlore.runtime.project import Project


def _duplicates(journal: Journal, id: str) -> set[str]:
    """Recall shows one memory for all of these, and would show the next once that was gone."""
    with journal.reading() as db:

        def marked(sort: str, id: str) -> set[str]:
            rows = db.execute("SELECT memory FROM marks WHERE other = ? AND sort = ?", (id, sort))
            return {memory for (memory,) in rows}

        def twin_of(id: str | None) -> str | None:
            event = journal.event(id, db) if id else None
            query = "SELECT other FROM marks WHERE memory = ? AND sort = ?"
            settled = db.execute(query, (id, tables.TWIN)).fetchone()  # a verdict has no such link
            return settled[0] if settled else event.links.get("twin") if event else None

        def same_words(id: str) -> set[str]:
            standing = ledger.standing(db, id)
            successor = standing.superseded_by if standing else None
            renewal = successor if twin_of(successor) == id else None
            others = filter(None, [twin_of(id), renewal, *marked(tables.TWIN, id)])
            return {o for o in others if (s := ledger.standing(db, o)) and not s.tombstone}

        return reached([id], lambda id: same_words(id) | marked(tables.MERGED, id))


def _procedures_quoting(call: Call, project: Project, calls: set[str]) -> Iterator[str]:
    """The proposals that quote one of these commands, and were mined from its session."""
    with project.journal.reading() as db:
        runs = db.execute("SELECT finding, run FROM tries WHERE passed").fetchall()
    if not runs:
        return
    sessions, commands = {}, dict[str, set[str]]()
    for each in tool_calls(call, project, ""):
        session = sessions[each.id] = each.links["session"]
        if each.id in calls and (command := (each.body or {}).get("command")):
            commands.setdefault(session, set()).add(f"`{plain_command(command)}`")
    for finding, run in runs:
        quoted = commands.get(sessions.get(run, ""), ())
        event = project.journal.event(finding) if quoted else None
        if event and any(step in (event.body or {}).get("text", "") for step in quoted):
            yield finding


def _derived(call: Call, project: Project, erased: Plan) -> Plan:
    calls = erased.tool_calls
    return Plan(set(_procedures_quoting(call, project, calls))) if calls else Plan()


ERASURE_RULES = ErasureRules(
    erased_alone=[FeedbackGiven.TYPE], derived=_derived, duplicates=_duplicates
)
