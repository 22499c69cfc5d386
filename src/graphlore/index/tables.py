"""The journal's own tables: where each event is, what is damaged, and what is being erased."""

import json
from collections.abc import Iterable, Sequence
from datetime import UTC, datetime
from sqlite3 import Connection
from typing import Any, NamedTuple

from graphlore.log.dates import Dates
from graphlore.log.event import NO_HASH, Event, Tip
from graphlore.log.repair_record import Gap, Repair
from graphlore.log.segments import START, Position

SCHEMA = """
CREATE TABLE progress (
    one INTEGER PRIMARY KEY, end_segment, end_offset, segment, offset, seq, hash, latest
);
CREATE TABLE events (
    seq INTEGER PRIMARY KEY, hash BLOB, segment, offset, erased DEFAULT 0,
    id TEXT UNIQUE, type TEXT, size, body_is_unusable DEFAULT 0
);
CREATE TABLE passed_over (seq INTEGER PRIMARY KEY);
CREATE TABLE failures (reducer TEXT, seq INTEGER);
CREATE TABLE dates (one INTEGER PRIMARY KEY, packed TEXT);
CREATE TABLE faults (seq INTEGER, bodiless_id TEXT, gap TEXT);
CREATE INDEX faults_by_seq ON faults (seq);
CREATE TABLE erasing (id TEXT PRIMARY KEY)
"""
_ENTRY = "SELECT seq, hash, segment, offset, erased, size, body_is_unusable, id FROM events"


class Progress(NamedTuple):
    end: Position  # of what has been read
    tip_position: Position
    tip: Tip
    latest: datetime  # the tip's own stamp


NOTHING = Progress(START, START, Tip(0, NO_HASH), datetime.min.replace(tzinfo=UTC))


class Entry(NamedTuple):
    """Where an event is in the log, and how much of it can be used."""

    tip: Tip
    position: Position
    erased: bool
    body_is_unusable: bool
    is_unusable: bool


def progress(db: Connection) -> Progress:
    row = db.execute("SELECT * FROM progress").fetchone()
    if row is None:
        return NOTHING
    end, position, tip = Position(*row[1:3]), Position(*row[3:5]), Tip(*row[5:7])
    return Progress(end, position, tip, datetime.fromisoformat(row[7]))


def set_progress(db: Connection, to: Progress) -> None:
    row = (*to.end, *to.tip_position, *to.tip, to.latest.isoformat())
    db.execute("REPLACE INTO progress VALUES (1, ?, ?, ?, ?, ?, ?, ?)", row)


def dates(db: Connection) -> Dates:
    """The date corrections with which the events were indexed."""
    row = db.execute("SELECT packed FROM dates").fetchone()
    return Dates.unpacked(row[0]) if row else Dates()


def set_dates(db: Connection, to: Dates) -> None:
    db.execute("REPLACE INTO dates VALUES (1, ?)", (to.packed(),))


def add(db: Connection, event: Event, position: Position) -> None:
    size = sum(len(value) for value in (event.body or {}).values() if isinstance(value, str))
    db.execute(
        "INSERT INTO events VALUES (?, ?, ?, ?, 0, ?, ?, ?, 0)",
        (event.seq, bytes.fromhex(event.hash), *position, event.id, event.type, size),
    )
    if event.body is None:  # a fault, unless a tombstone follows
        db.execute("INSERT INTO faults VALUES (?, ?, NULL)", (event.seq, event.id))


def pass_over(db: Connection, event: Event, position: Position) -> None:
    """Mark an event as unusable: its body if `add` took its header, and else all of it."""
    db.execute(
        "INSERT INTO events VALUES (?, ?, ?, ?, 0, NULL, NULL, 0, 1)"
        " ON CONFLICT (seq) DO UPDATE SET body_is_unusable = 1",
        (event.seq, bytes.fromhex(event.hash), *position),
    )
    db.execute("DELETE FROM faults WHERE seq = ? AND bodiless_id IS NOT NULL", (event.seq,))
    db.execute("INSERT INTO passed_over VALUES (?)", (event.seq,))


def passed_over(db: Connection) -> list[int]:
    """The genuine events that could not be indexed, and have not been forgotten since."""
    query = "SELECT seq FROM passed_over CROSS JOIN events USING (seq) WHERE NOT erased"
    return [seq for (seq,) in db.execute(query)]


def add_failure(db: Connection, reducer: str, seq: int) -> None:
    db.execute("INSERT INTO failures VALUES (?, ?)", (reducer, seq))


def failures(db: Connection) -> dict[str, list[int]]:
    """By a reducer's name, the events on which it raised an exception."""
    found: dict[str, list[int]] = {}
    for reducer, seq in db.execute("SELECT DISTINCT reducer, seq FROM failures ORDER BY seq"):
        found.setdefault(reducer, []).append(seq)
    return found


def entry(db: Connection, id: str) -> Entry | None:
    row = db.execute(f"{_ENTRY} WHERE id = ?", (id,)).fetchone()
    return _entry(row) if row else None


def entries(db: Connection, ids: Iterable[str]) -> list[Entry]:
    """The entries of these events, in the order of the log."""
    query = f"{_ENTRY} WHERE id IN (SELECT value FROM json_each(?)) ORDER BY seq"
    return [_entry(row) for row in db.execute(query, (json.dumps(list(ids)),))]


def entries_after(db: Connection, seq: int, limit: int, max_size: int) -> list[Entry]:
    entries = []
    for row in db.execute(f"{_ENTRY} WHERE seq > ? ORDER BY seq LIMIT ?", (seq, limit)).fetchall():
        entries.append(_entry(row))
        max_size -= row[5]
        if max_size <= 0:
            break
    return entries


def ids_after(db: Connection, seq: int, prefixes: Sequence[str]) -> list[str]:
    """The later events whose type starts with one of `prefixes` and a dot."""
    query = """SELECT id FROM events WHERE seq > ? AND substr(type, 1, instr(type, '.') - 1)
        IN (SELECT value FROM json_each(?)) ORDER BY seq"""
    return [id for (id,) in db.execute(query, (seq, json.dumps(prefixes)))]


def id_at(db: Connection, seq: int) -> str | None:
    row = db.execute("SELECT id FROM events WHERE seq = ?", (seq,)).fetchone()
    return row[0] if row else None


def ids_of_type(db: Connection, type: str) -> list[str]:
    """The ids of all events of one type, oldest first."""
    return [
        id for (id,) in db.execute("SELECT id FROM events WHERE type = ? ORDER BY seq", (type,))
    ]


def hash_at(db: Connection, seq: int) -> str | None:
    row = db.execute("SELECT hash FROM events WHERE seq = ?", (seq,)).fetchone()
    return row[0].hex() if row else None


def add_fault(db: Connection, seq: int, gap: Gap | None = None) -> None:
    db.execute("INSERT INTO faults VALUES (?, NULL, ?)", (seq, gap and repr(gap)))


def take_repair(db: Connection, repair: Repair) -> None:
    """Clear the faults that a repair has recorded."""
    db.executemany("DELETE FROM faults WHERE gap = ?", [(repr(gap),) for gap in repair.gaps])
    blanked = [(seq,) for seq in repair.blanked]
    db.executemany(
        "UPDATE events SET body_is_unusable = 1"
        " WHERE seq = ?1 AND id IN (SELECT bodiless_id FROM faults WHERE seq = ?1)",
        blanked,
    )
    db.executemany("DELETE FROM faults WHERE seq = ? AND bodiless_id IS NOT NULL", blanked)


def first_fault(db: Connection) -> int | None:
    seq: int | None = db.execute("SELECT min(seq) FROM faults").fetchone()[0]
    return seq


def start_erasure(db: Connection, id: str) -> None:
    db.execute("UPDATE events SET erased = 1, size = 0 WHERE id = ?", (id,))
    db.execute("DELETE FROM faults WHERE bodiless_id = ?", (id,))
    db.execute("DELETE FROM failures WHERE seq = (SELECT seq FROM events WHERE id = ?)", (id,))
    db.execute("INSERT INTO erasing VALUES (?)", (id,))


def unfinished_erasures(db: Connection) -> list[Entry]:
    return [_entry(row) for row in db.execute(f"{_ENTRY} WHERE id IN (SELECT id FROM erasing)")]


def finish_erasures(db: Connection) -> None:
    db.execute("DELETE FROM erasing")


def _entry(row: tuple[Any, ...]) -> Entry:
    tip, position = Tip(row[0], row[1].hex()), Position(row[2], row[3])
    return Entry(tip, position, bool(row[4]), bool(row[6]), row[7] is None)
