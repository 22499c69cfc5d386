"""Missions, their phases and the evidence for them."""

from sqlite3 import Connection

from graphlore.errors import InvalidInput, NotFound
from graphlore.features.missions.records import Mission, Phase
from graphlore.index import ledger


def get(db: Connection, id: str) -> Mission:
    if row := db.execute("SELECT * FROM missions WHERE id = ?", (id,)).fetchone():
        return Mission(*row)
    raise NotFound(f"no mission has the id {id!r}; mission_list shows them")


def every(db: Connection) -> list[Mission]:
    """All missions: active ones first, and then the latest first."""
    rows = db.execute("SELECT * FROM missions ORDER BY state <> 'active', seq DESC")
    return [Mission(*row) for row in rows]


def active(db: Connection) -> list[Mission]:
    rows = db.execute("SELECT * FROM missions WHERE state = 'active' ORDER BY seq DESC")
    return [Mission(*row) for row in rows]


def named_or_latest(db: Connection, id: str | None) -> Mission | None:
    return get(db, id) if id else next(iter(active(db)), None)


def named_or_only(db: Connection, id: str | None) -> Mission:
    """The named mission, or else the only active one. Raises if that is ambiguous."""
    if id:
        return get(db, id)
    candidates = active(db)
    if not candidates:
        raise InvalidInput("no mission is active. Allowed next: mission_start")
    if len(candidates) > 1:
        ids = ", ".join(mission.id for mission in candidates)
        raise InvalidInput(f"mission: several are active; name one of {ids}")
    return candidates[0]


def phase(db: Connection, id: str) -> Phase:
    if row := db.execute("SELECT * FROM phases WHERE id = ?", (id,)).fetchone():
        return Phase(*row)
    raise NotFound(f"no phase has the id {id!r}")


def phases(db: Connection, mission: str) -> list[Phase]:
    rows = db.execute("SELECT * FROM phases WHERE mission = ? ORDER BY number", (mission,))
    return [Phase(*row) for row in rows]


def checks(db: Connection, phase: str) -> dict[int, list[str]]:
    """The ids of the events that give each item evidence. A withdrawn memory does not count."""
    query = "SELECT item, event, memory FROM checks WHERE phase = ? ORDER BY rowid"
    found: dict[int, list[str]] = {}
    for item, event, cited in db.execute(query, (phase,)).fetchall():
        memory = ledger.standing(db, cited) if cited else None
        if not (memory and (memory.retraction or memory.tombstone)):
            found.setdefault(item, []).append(event)
    return found


def handoffs(db: Connection, mission: str | None, limit: int) -> list[str]:
    """The memory ids of a mission's latest handoffs."""
    query = "SELECT memory FROM handoffs WHERE mission IS ? ORDER BY seq DESC LIMIT ?"
    return [memory for (memory,) in db.execute(query, (mission, limit))]
