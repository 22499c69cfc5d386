"""Vectors by content, one file a model, so that a rebuild embeds nothing."""

import hashlib
from collections.abc import Iterable, Mapping
from pathlib import Path

import numpy as np

from graphlore.database import Database, healing
from graphlore.embed.model import Vector

_SCHEMA = "CREATE TABLE vectors (digest BLOB PRIMARY KEY, vector BLOB NOT NULL)"


class VectorCache:
    def __init__(self, path: Path) -> None:
        self._database = Database(path, _SCHEMA)

    def get(self, texts: Iterable[str]) -> dict[str, Vector]:
        found = {}
        with self._database.reading() as db:
            for text in texts:
                rows = db.execute("SELECT vector FROM vectors WHERE digest = ?", (_digest(text),))
                if row := rows.fetchone():
                    found[text] = np.frombuffer(row[0], dtype="<f4")
        return found

    def put(self, vectors: Mapping[str, Vector]) -> None:
        rows = [(_digest(text), vector.astype("<f4").tobytes()) for text, vector in vectors.items()]
        with self._database.writing() as db:
            db.executemany("INSERT OR IGNORE INTO vectors VALUES (?, ?)", rows)

    def erase(self, texts: Iterable[str]) -> None:
        with self._database.writing() as db:
            db.executemany("DELETE FROM vectors WHERE digest = ?", [(_digest(t),) for t in texts])
        self._database.scrub()

    def close(self) -> None:
        self._database.close()


def erase_cached(folder: Path, texts: list[str]) -> None:
    """Remove the texts' vectors under every model that was ever used."""
    for path in folder.glob("*.sqlite"):
        cache = VectorCache(path)
        healing(lambda: cache.erase(texts))  # noqa: B023 - called at once
        cache.close()


def _digest(text: str) -> bytes:
    return hashlib.sha256(text.encode()).digest()[:16]
