"""The reducer's record of what rests on what, and of the doubt that a withdrawal casts on it."""

from sqlite3 import Connection

from graphlore.index.memory import recorded_at
from graphlore.log.event import Event

DOUBTFUL = "doubtful"  # a sort of mark, whose `other` is a withdrawn memory that it rests on
RENEWED = "renewed"  # another, whose `other` took the memory's place in the same words

_RECENT_VERSIONS = 5  # a key that is renewed every minute has thousands
_EARLIER = """WITH RECURSIVE earlier(id, age) AS (
    SELECT ?1, 0 UNION ALL
    SELECT memory, age + 1 FROM earlier CROSS JOIN marks ON other = id WHERE sort = ?2
)"""

# All that rests on the memory ?1, except by way of what has taken its place.
_RESTING = """WITH RECURSIVE resting(id) AS (
    SELECT ?1 UNION SELECT derived.id FROM resting JOIN derived ON source = resting.id
    WHERE derived.id NOT IN (SELECT ifnull(successor, '') FROM withdrawals WHERE memory = ?1)
)"""


def withdraw(db: Connection, memory: str, event: Event, successor: str | None = None) -> None:
    """Who relied on the same words under an earlier id has lost them too."""
    for id in versions(db, memory):
        row = (event.seq, id, successor, event.agent, recorded_at(event).timestamp())
        db.execute("INSERT INTO withdrawals VALUES (?, ?, ?, ?, ?)", row)
        _cast(db, id, event)


def versions(db: Connection, memory: str) -> list[str]:
    """Itself, the latest that it renewed, and any older one from which something was derived."""
    rows = db.execute(
        f"""{_EARLIER} SELECT id FROM earlier
        WHERE age < ?3 OR EXISTS (SELECT 1 FROM derived WHERE source = earlier.id)""",
        (memory, RENEWED, _RECENT_VERSIONS),
    )
    return [id for (id,) in rows.fetchall()]


def derive(db: Connection, source: str, id: str, how: str, event: Event) -> None:
    """`how` is a word, or the id of the link that says so."""
    db.execute("INSERT OR IGNORE INTO derived VALUES (?, ?, ?)", (source, id, how))
    for withdrawn in _withdrawn_under(db, source):
        _cast(db, withdrawn, event)


def unlink(db: Connection, link: str) -> None:
    """The doubt that passed along a link ends with it."""
    for (id,) in db.execute("SELECT id FROM derived WHERE how = ?", (link,)).fetchall():
        db.execute("DELETE FROM derived WHERE how = ?", (link,))
        for withdrawn in _withdrawn_under(db, id):
            db.execute(
                f"""{_RESTING} DELETE FROM marks
                WHERE other = ?1 AND sort = ?2 AND memory NOT IN resting""",
                (withdrawn, DOUBTFUL),
            )


def _withdrawn_under(db: Connection, memory: str) -> list[str]:
    """Itself if it is withdrawn, and the withdrawn memories that it rests on."""
    query = """SELECT memory FROM withdrawals WHERE memory = ?1
        UNION SELECT other FROM marks WHERE memory = ?1 AND sort = ?2"""
    return [id for (id,) in db.execute(query, (memory, DOUBTFUL)).fetchall()]


def _cast(db: Connection, withdrawn: str, event: Event) -> None:
    db.execute(
        f"""{_RESTING} INSERT INTO marks SELECT id, ?2, ?3, 0, ?1 FROM resting WHERE id <> ?1
        AND id NOT IN (SELECT memory FROM marks WHERE other = ?1 AND sort = ?2)""",
        (withdrawn, DOUBTFUL, recorded_at(event).timestamp()),
    )
