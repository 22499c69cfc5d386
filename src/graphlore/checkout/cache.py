"""Answers that were dear to get, each kept until what it depends on has changed."""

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

Question = tuple[str | None, ...]


class Kept(NamedTuple):
    stamp: str
    answer: Any


class Memo:
    """On disk too, since a command or a hook lives for one call. Answers are JSON."""

    def __init__(self, path: Path) -> None:
        self._database = Database(path, _SCHEMA)
        self._recent: dict[Question, Kept] = {}
        weakref.finalize(self, self._database.close)

    def answer(self, question: Question, stamp: object, work: Callable[[], Any]) -> Any:
        """`stamp` stands for all that the answer depends on."""
        kept = self.last(question)
        if kept is None or kept.stamp != str(stamp):
            kept = self.keep(question, stamp, work())
        return kept.answer

    def last(self, question: Question) -> Kept | None:
        if question not in self._recent:
            with suppress(GraphloreError, ValueError), self._database.reading() as db:
                query = "SELECT question, stamp, answer, checksum FROM answers WHERE question = ?"
                row = db.execute(query, (_key(question),)).fetchone()
                if row and row[3] == _checksum(row[:3]):
                    return self._hold(question, Kept(row[1], json.loads(row[2])))
        return self._recent.get(question)

    def keep(self, question: Question, stamp: object, answer: Any) -> Kept:
        row = _key(question), str(stamp), json.dumps(answer)
        with suppress(GraphloreError), self._database.writing() as db:  # it is only a cache
            db.execute("REPLACE INTO answers VALUES (?, ?, ?, ?)", (*row, _checksum(row)))
        return self._hold(question, Kept(row[1], json.loads(row[2])))

    def _hold(self, question: Question, kept: Kept) -> Kept:
        if len(self._recent) >= _MOST_IN_MEMORY:
            self._recent.clear()
        self._recent[question] = kept
        return kept


def _checksum(row: tuple[str, ...]) -> int:
    """No log stands behind these answers, so a damaged one must show by itself."""
    return zlib.crc32(ascii(row).encode())


def _key(question: Question) -> str:
    """A question may name what a memory does, and `forget` does not reach here."""
    return hashlib.sha256(json.dumps(question).encode()).hexdigest()[:32]
