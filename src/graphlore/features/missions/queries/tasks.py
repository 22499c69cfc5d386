"""Queries on tasks. A claim reads only unfinished ones, so finished ones never slow it."""

from collections import Counter, deque
from itertools import islice
from sqlite3 import Connection
from typing import Any

from graphlore.errors import NotFound
from graphlore.features.missions.records import Actor, HistoryEntry, Mission, Task
from graphlore.index import ledger

_CLAIM_ORDER = "ORDER BY priority DESC, seq"
_STANDINGS = {
    "held": "state = 'held'",
    "ready": "state = 'open' AND waiting = 0",
    "blocked": "state = 'open' AND waiting > 0",
    "parked": "state = 'parked'",
    "done": "state = 'done'",
    "cancelled": "state = 'cancelled'",
}
STANDINGS = tuple(_STANDINGS)
UNFINISHED = STANDINGS[:4]


def get(db: Connection, id: str) -> Task:
    for task in _select(db, "id = ?", id):
        return task
    raise NotFound(f"no task has the id {id!r}; task_list shows them")


def best_ready(db: Connection, role: str | None) -> Task | None:
    firsts = [
        task
        for wanted in {"", role or ""}
        for task in _select(
            db, f"{_STANDINGS['ready']} AND role = ? {_CLAIM_ORDER} LIMIT 1", wanted
        )
    ]
    return min(firsts, key=lambda task: (-task.priority, task.seq), default=None)


def held(db: Connection) -> list[Task]:
    return _select(db, _STANDINGS["held"])


def leases_renewed_by_calls(db: Connection, holder: Actor) -> list[str]:
    query = """SELECT lease FROM tasks
        WHERE state = 'held' AND renewal = 'calls' AND holder = ? AND user IS ?"""
    return [lease for (lease,) in db.execute(query, holder)]


def standing(db: Connection, standing: str, limit: int, of: Mission | None = None) -> list[Task]:
    """The tasks in a state: unfinished ones in the order of claims, finished ones latest first."""
    order = _CLAIM_ORDER if standing in UNFINISHED else "ORDER BY seq DESC"
    within, values = _within(of, standing)
    return _select(db, f"{_STANDINGS[standing]} {within} {order} LIMIT {limit:d}", *values)


def count(db: Connection, standing: str, of: Mission | None = None) -> int:
    within, values = _within(of, standing)
    query = f"SELECT count(*) FROM tasks WHERE {_STANDINGS[standing]} {within}"
    return int(db.execute(query, values).fetchone()[0])


def unfinished_of(db: Connection, mission: str) -> list[Task]:
    unfinished = _select(db, "state IN ('open', 'held', 'parked') AND mission = ?", mission)
    return sorted(unfinished, key=lambda task: task.seq)


def needed_by(db: Connection, id: str) -> list[Task]:
    """The tasks that this one depends on."""
    return _select(db, "id IN (SELECT needed FROM needs WHERE task = ?) ORDER BY seq", id)


def dependants(db: Connection, id: str) -> list[str]:
    waiting = _select(db, "id IN (SELECT task FROM needs WHERE needed = ?) ORDER BY seq", id)
    return [task.id for task in waiting if task.state != "cancelled"]


def dependency_path(db: Connection, start: str, end: str) -> list[str] | None:
    """The shortest chain of dependencies from one task to another, with both."""
    came_from, frontier = {start: start}, deque([start])
    while frontier and end not in came_from:
        here = frontier.popleft()
        for task in needed_by(db, here):
            if task.id not in came_from and task.state != "done":
                came_from[task.id] = here
                frontier.append(task.id)
    if end not in came_from:
        return None
    chain = [end]
    while chain[-1] != start:
        chain.append(came_from[chain[-1]])
    return chain[::-1]


def trail(db: Connection, id: str, limit: int) -> list[HistoryEntry]:
    """A task's history, latest first, without turns and withdrawn memories."""
    query = """SELECT event, type, trail.agent, f.state FROM trail
        LEFT JOIN findings f ON f.id = event WHERE task = ? ORDER BY trail.seq DESC"""
    entries = (HistoryEntry(*row) for row in db.execute(query, (id,)))
    return list(islice((each for each in entries if _is_shown(db, each.event)), limit))


def _is_shown(db: Connection, event: str) -> bool:
    if (memory := ledger.standing(db, event)) is None:
        return True
    is_withdrawn = memory.retraction or memory.tombstone or memory.superseded_by
    return memory.kind != "turn" and not is_withdrawn


def last_event(db: Connection, id: str, type: str) -> str | None:
    """The id of the task's latest event of that type."""
    query = "SELECT event FROM trail WHERE task = ? AND type = ? ORDER BY seq DESC LIMIT 1"
    rows = db.execute(query, (id, type))
    return next((event for (event,) in rows), None)


def tally(db: Connection) -> Counter[tuple[str, str]]:
    """How many events of each type each agent has left on tasks."""
    rows = db.execute("SELECT agent, type, count(*) FROM trail GROUP BY agent, type")
    return Counter({(agent, type): number for agent, type, number in rows})


def done_by(db: Connection, agent: str, limit: int) -> list[Task]:
    return _select(db, "state = 'done' AND holder = ? ORDER BY seq DESC LIMIT ?", agent, limit)


def _within(mission: Mission | None, standing: str) -> tuple[str, tuple[Any, ...]]:
    """The SQL filter for a mission. Tasks of no mission count, except older finished ones."""
    if mission is None:
        return "", ()
    since = 0 if standing in UNFINISHED else mission.seq
    return "AND (mission = ? OR mission IS NULL AND seq > ?)", (mission.id, since)


def _select(db: Connection, condition: str, *values: Any) -> list[Task]:
    return [Task(*row) for row in db.execute(f"SELECT * FROM tasks WHERE {condition}", values)]
