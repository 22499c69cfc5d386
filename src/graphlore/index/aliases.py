"""The names that a user has merged with the relation "same as".

Both keep their nodes and edges, and reads look under each. So a merge ends with its memory.
"""

import json
from collections.abc import Iterable
from datetime import datetime
from sqlite3 import Connection

from graphlore.index.knowledge import given_relations, is_a_merge
from graphlore.index.memory import Memory, entity_id
from graphlore.log.event import Event
from graphlore.text.times.moments import stamp

MOST_ALIASES = 8  # of one name

_OTHERS = """
WITH RECURSIVE same(asked, id, name) AS (
    SELECT value, value, NULL FROM json_each($ids) WHERE value IN (SELECT id FROM aliases)
    UNION
    SELECT asked, other, aliases.name FROM same JOIN aliases USING (id)
    CROSS JOIN memories m ON m.id = memory
    WHERE retraction IS NULL AND ifnull(owner = $agent, true) AND valid_from <= $now
    AND ifnull(valid_to > $now, true) AND ifnull(expires_at > $now, true)
)
SELECT asked, id, min(name) FROM same WHERE id <> asked GROUP BY asked, id"""


class Aliases:
    """The reducer. It has a row for each direction, which is deleted when its memory is erased."""

    schema = """
    CREATE TABLE aliases (id TEXT, other TEXT, name TEXT, memory TEXT);
    CREATE INDEX aliases_by_id ON aliases (id);
    CREATE INDEX aliases_by_memory ON aliases (memory)
    """

    def apply(self, db: Connection, event: Event) -> None:
        memory = Memory.of(event)
        for one, relation, other in given_relations(memory) if memory else ():
            if is_a_merge(relation):
                pairs = ((one, other), (other, one))
                rows = [(entity_id(a.key), entity_id(b.key), b.name, event.id) for a, b in pairs]
                db.executemany("INSERT INTO aliases VALUES (?, ?, ?, ?)", rows)
        for erased in event.erases:
            db.execute("DELETE FROM aliases WHERE memory = ?", (erased,))

    def erase(self, db: Connection, event: Event) -> None:
        """`apply` has done it, since that also works if the body is damaged."""


def has_any(db: Connection) -> bool:
    return db.execute("SELECT 1 FROM aliases LIMIT 1").fetchone() is not None


def of(
    db: Connection, ids: Iterable[str], agent: str | None, now: datetime
) -> dict[str, dict[str, str]]:
    """For each of the entities that has other names: those names, by their ids."""
    found: dict[str, dict[str, str]] = {}
    values = {"ids": json.dumps(list(ids)), "agent": agent, "now": stamp(now)}
    for asked, id, name in db.execute(_OTHERS, values):
        if len(others := found.setdefault(asked, {})) < MOST_ALIASES:
            others[id] = name
    return found
