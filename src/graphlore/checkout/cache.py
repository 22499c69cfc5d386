"""Cache of slow git queries and of parsed files."""

import hashlib
import json
import weakref
import zlib
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from typing import Any, NamedTuple

from graphlore.errors import GraphloreError
from graphlore.util.database import Database

_SCHEMA = "CREATE TABLE answers (question TEXT PRIMARY KEY, stamp TEXT, answer TEXT, checksum)"
_MOST_IN_MEMORY = 20_000

Key = tuple[str | None, ...]


class Entry(NamedTuple):
    stamp: str
    answer: Any


class Cache:
    """JSON values, kept in memory and on disk, since a command or a hook lives for only one
    call."""

    def __init__(self, path: Path) -> None:
        self._database = Database(path, _SCHEMA)
        self._recent: dict[Key, Entry] = {}
        weakref.finalize(self, self._database.close)

    def get(self, key: Key, stamp: object, compute: Callable[[], Any]) -> Any:
        """The cached value, or else `compute()`. `stamp` must change whenever the value could."""
        entry = self.last(key)
        if entry is None or entry.stamp != str(stamp):
            entry = self.put(key, stamp, compute())
        return entry.answer

    def last(self, key: Key) -> Entry | None:
        """The latest entry for the key, whatever its stamp."""
        if key not in self._recent:
            with suppress(GraphloreError, ValueError), self._database.reading() as db:
                query = "SELECT question, stamp, answer, checksum FROM answers WHERE question = ?"
                row = db.execute(query, (_hashed(key),)).fetchone()
                if row and row[3] == _checksum(row[:3]):
                    return self._remember(key, Entry(row[1], json.loads(row[2])))
        return self._recent.get(key)

    def put(self, key: Key, stamp: object, answer: Any) -> Entry:
        row = _hashed(key), str(stamp), json.dumps(answer)
        with suppress(GraphloreError), self._database.writing() as db:  # it is only a cache
            db.execute("REPLACE INTO answers VALUES (?, ?, ?, ?)", (*row, _checksum(row)))
        return self._remember(key, Entry(row[1], json.loads(row[2])))

    def _remember(self, key: Key, entry: Entry) -> Entry:
        if len(self._recent) >= _MOST_IN_MEMORY:
            self._recent.clear()
        self._recent[key] = entry
        return entry


def _checksum(row: tuple[str, ...]) -> int:
    """Detects a damaged row, since there is no log to compare the cache with."""
    return zlib.crc32(ascii(row).encode())


def _hashed(key: Key) -> str:
    """Keys are stored as hashes, since one may hold a memory's words and `forget` skips the
    cache."""
    return hashlib.sha256(json.dumps(key).encode()).hexdigest()[:32]
