"""Findings, and the conflicts between them."""

import json
from collections import defaultdict
from collections.abc import Sequence
from sqlite3 import Connection
from typing import Any

from graphlore.errors import NotFound
from graphlore.features.missions.records import Finding
from graphlore.index import ledger

UNDECIDED = ("pending", "deferred")
ACCEPTED = ("accepted", "promoted")

_IN_STATES = "state IN (SELECT value FROM json_each(?))"
_OF_MISSION = "(?2 IS NULL OR mission = ?2)"
_MAY_CLAIM = "state IN ('pending', 'deferred', 'accepted', 'promoted')"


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
    """The latest findings in these states. With a mission, only its own."""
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
    return _claims(db, "key_form = ? AND value <> ?", finding.key_form, finding.value)


def conflicts(db: Connection) -> list[list[Finding]]:
    """For each key that has several values, the findings that claim one."""
    disputed = f"""SELECT key_form FROM findings WHERE key_form IS NOT NULL AND {_MAY_CLAIM}
        GROUP BY key_form HAVING count(DISTINCT value) > 1"""
    by_key: defaultdict[int | None, list[Finding]] = defaultdict(list)
    for finding in _claims(db, f"key_form IN ({disputed})"):
        by_key[finding.key_form].append(finding)
    return [group for group in by_key.values() if len({each.value for each in group}) > 1]


def _claims(db: Connection, condition: str, *values: Any) -> list[Finding]:
    """Those that claim their value, oldest first. A promoted one does while its memory holds."""
    found = _select(db, f"{condition} AND {_MAY_CLAIM} ORDER BY seq", *values)
    holding = ledger.in_force_among(db, [each.memory for each in found if each.memory])
    return [each for each in found if each.state != "promoted" or each.memory in holding]


def _select(db: Connection, condition: str, *values: Any) -> list[Finding]:
    rows = db.execute(f"SELECT * FROM findings WHERE {condition}", values)
    return [Finding(*row) for row in rows]
