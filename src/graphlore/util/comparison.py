"""Compares a derived database with a copy that was just made from the log."""

import hashlib
import sqlite3
from collections.abc import Iterable, Sequence
from sqlite3 import Connection

from graphlore.errors import IndexDamaged

# A flipped bit can put a value of any type into any cell, and SQLite does not notice.
DAMAGE = (
    *(IndexDamaged, sqlite3.Error),
    *(ArithmeticError, AttributeError, LookupError, TypeError, ValueError),
)


def is_intact(db: Connection) -> bool:
    """Whether SQLite's integrity check passes."""
    return db.execute("PRAGMA integrity_check(1)").fetchall() == [("ok",)]


def tables_of(db: Connection) -> list[str]:
    return [name for (name,) in db.execute("SELECT name FROM sqlite_master WHERE type = 'table'")]


def have_same_rows(one: Connection, other: Connection, queries: Iterable[str]) -> bool:
    return all(digest(one.execute(query)) == digest(other.execute(query)) for query in queries)


def digest(rows: Iterable[Sequence[object]]) -> int:
    """A hash of the rows that ignores their order. They are not held in memory."""
    hashes = (hashlib.blake2b(repr(tuple(row)).encode(), digest_size=16) for row in rows)
    return sum(int.from_bytes(each.digest()) for each in hashes)
