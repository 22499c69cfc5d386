"""Which memories were derived from which. Withdrawing one marks those derived from it doubtful."""

from sqlite3 import Connection

from graphlore.index.memory import recorded_at
from graphlore.log.event import Event

DOUBTFUL = "doubtful"  # a sort of mark, whose `other` is a withdrawn memory that it rests on
RENEWED = "renewed"  # another, whose `other` superseded the memory in the same words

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
    """Record the withdrawal of a memory, and of its earlier versions in the same words."""
    for id in versions(db, memory):
        row = (event.seq, id, successor, event.agent, recorded_at(event).timestamp())
        db.execute("INSERT INTO withdrawals VALUES (?, ?, ?, ?, ?)", row)
        _mark_doubtful(db, id, event)


def versions(db: Connection, memory: str) -> list[str]:
    """The memory, its latest versions in the same words, and older ones that have derivations."""
    rows = db.execute(
        f"""{_EARLIER} SELECT id FROM earlier
        WHERE age < ?3 OR EXISTS (SELECT 1 FROM derived WHERE source = earlier.id)""",
        (memory, RENEWED, _RECENT_VERSIONS),
    )
    return [id for (id,) in rows.fetchall()]


def derive(db: Connection, source: str, id: str, how: str, event: Event) -> None:
    """Record that `id` was derived from `source`. `how` is a word, or the id of a link."""
    db.execute("INSERT OR IGNORE INTO derived VALUES (?, ?, ?)", (source, id, how))
    for withdrawn in _withdrawn_under(db, source):
        _mark_doubtful(db, withdrawn, event)


def unlink(db: Connection, link: str) -> None:
    """Remove a link's derivation, and the doubtful marks that came only through it."""
    for (id,) in db.execute("SELECT id FROM derived WHERE how = ?", (link,)).fetchall():
        db.execute("DELETE FROM derived WHERE how = ?", (link,))
        for withdrawn in _withdrawn_under(db, id):
            db.execute(
                f"""{_RESTING} DELETE FROM marks
                WHERE other = ?1 AND sort = ?2 AND memory NOT IN resting""",
                (withdrawn, DOUBTFUL),
            )


def _withdrawn_under(db: Connection, memory: str) -> list[str]:
    """The withdrawn memories that this one was derived from, and itself if it is withdrawn."""
    query = """SELECT memory FROM withdrawals WHERE memory = ?1
        UNION SELECT other FROM marks WHERE memory = ?1 AND sort = ?2"""
    return [id for (id,) in db.execute(query, (memory, DOUBTFUL)).fetchall()]


def _mark_doubtful(db: Connection, withdrawn: str, event: Event) -> None:
    db.execute(
        f"""{_RESTING} INSERT INTO marks SELECT id, ?2, ?3, 0, ?1 FROM resting WHERE id <> ?1
        AND id NOT IN (SELECT memory FROM marks WHERE other = ?1 AND sort = ?2)""",
        (withdrawn, DOUBTFUL, recorded_at(event).timestamp()),
    )
