"""Findings, and the conflicts between them."""

import json
from collections.abc import Sequence
from itertools import groupby
from sqlite3 import Connection
from typing import Any

from graphlore.errors import NotFound
from graphlore.features.missions.records import Finding

UNDECIDED = ("pending", "deferred")
ACCEPTED = ("accepted", "promoted")

_IN_STATES = "state IN (SELECT value FROM json_each(?))"
_OF_MISSION = "(?2 IS NULL OR ifnull(mission = ?2, true))"
# A promoted finding claims its value only while its memory holds.
_IS_CLAIMED = """(state IN ('pending', 'deferred', 'accepted') OR state = 'promoted' AND EXISTS (
    SELECT 1 FROM memories m
    WHERE m.id = memory AND coalesce(m.retraction, m.tombstone, m.valid_to) IS NULL
))"""


def get(db: Connection, id: str) -> Finding:
    for finding in _select(db, "id = ?", id):
        return finding
    raise NotFound(f"no finding has the id {id!r}; finding_list shows them")


def undecided(db: Connection, limit: int) -> list[Finding]:
    """The findings to review, oldest first. Deferred ones come last, not to crowd out the new."""
    order = "ORDER BY state = 'deferred', seq LIMIT ?"
    return _select(db, f"{_IN_STATES} {order}", json.dumps(UNDECIDED), limit)


def latest(
    db: Connection, states: Sequence[str], limit: int, mission: str | None = None
) -> list[Finding]:
    """The latest findings in these states. With a mission: its own, and those of no mission."""
    order = "ORDER BY seq DESC LIMIT ?3"
    return _select(
        db, f"{_IN_STATES} AND {_OF_MISSION} {order}", json.dumps(states), mission, limit
    )


def count(db: Connection, states: Sequence[str], mission: str | None = None) -> int:
    query = f"SELECT count(*) FROM findings WHERE {_IN_STATES} AND {_OF_MISSION}"
    return int(db.execute(query, (json.dumps(states), mission)).fetchone()[0])


def by(db: Connection, agent: str) -> list[Finding]:
    return _select(db, "agent = ? ORDER BY seq DESC", agent)


def rivals(db: Connection, finding: Finding) -> list[Finding]:
    """The findings that claim another value for this finding's key."""
    condition = f"key = ? AND value <> ? AND {_IS_CLAIMED} ORDER BY seq"
    return _select(db, condition, finding.key, finding.value)


def conflicts(db: Connection) -> list[list[Finding]]:
    """For each key that has several values, the findings that claim one."""
    disputed = f"""SELECT key FROM findings WHERE key IS NOT NULL AND {_IS_CLAIMED}
        GROUP BY key HAVING count(DISTINCT value) > 1"""
    claims = _select(db, f"key IN ({disputed}) AND {_IS_CLAIMED} ORDER BY key, seq")
    groups = (list(group) for _, group in groupby(claims, lambda finding: finding.key))
    return sorted(groups, key=lambda group: group[0].seq)


def _select(db: Connection, condition: str, *values: Any) -> list[Finding]:
    rows = db.execute(f"SELECT * FROM findings WHERE {condition}", values)
    return [Finding(*row) for row in rows]
