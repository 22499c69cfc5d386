"""Vectors by content, one file a model, so that a rebuild embeds nothing."""

import hashlib
import zlib
from collections.abc import Iterable, Mapping
from contextlib import suppress
from pathlib import Path

import numpy as np

from graphlore.embed.model import Vector
from graphlore.util.comparison import DAMAGE
from graphlore.util.database import Database, retry_after_damage

_SCHEMA = "CREATE TABLE vectors (digest BLOB PRIMARY KEY, vector BLOB NOT NULL)"
_CHECKSUM_BYTES = 5  # no multiple of 4, so the length shows whether a vector has one


class VectorCache:
    def __init__(self, path: Path) -> None:
        self._database = Database(path, _SCHEMA)

    def get(self, texts: Iterable[str]) -> dict[str, Vector]:
        found = {}
        with self._database.reading() as db:
            for text in texts:
                rows = db.execute("SELECT vector FROM vectors WHERE digest = ?", (_digest(text),))
                if (row := rows.fetchone()) and (vector := _unpacked(row[0])) is not None:
                    found[text] = vector
        return found

    def put(self, vectors: Mapping[str, Vector]) -> None:
        """Store vectors. An intact one that is there already is kept."""
        kept = self.get(vectors)
        rows = [
            (_digest(text), _packed(each)) for text, each in vectors.items() if text not in kept
        ]
        with self._database.writing() as db:
            db.executemany("REPLACE INTO vectors VALUES (?, ?)", rows)

    def erase(self, texts: Iterable[str]) -> None:
        with self._database.writing() as db:
            db.executemany("DELETE FROM vectors WHERE digest = ?", [(_digest(t),) for t in texts])
        self._database.scrub()

    def discard_if_unsound(self) -> bool:
        with suppress(*DAMAGE):
            if not self._database.path.exists() or self._database.is_sound():
                return False
        self._database.delete()
        return True

    def close(self) -> None:
        self._database.close()


def erase_cached(folder: Path, texts: list[str]) -> None:
    """Remove the texts' vectors under every model that was ever used."""
    for path in folder.glob("*.sqlite"):
        cache = VectorCache(path)
        retry_after_damage(lambda: cache.erase(texts))  # noqa: B023 - called at once
        cache.close()


def _packed(vector: Vector) -> bytes:
    values = vector.astype("<f4").tobytes()
    return values + zlib.crc32(values).to_bytes(_CHECKSUM_BYTES)


def _unpacked(blob: object) -> Vector | None:
    """The stored vector, or None if it is damaged.

    Earlier releases kept no checksum; their vectors are checked for a length of 1.
    """
    if not isinstance(blob, bytes):
        return None
    if len(blob) % 4 == 0:
        vector = np.frombuffer(blob, "<f4")
        is_unit = np.all(np.abs(vector) <= 1) and np.isclose(vector @ vector, 1, atol=1e-4)
        return vector if is_unit else None
    values, checksum = blob[:-_CHECKSUM_BYTES], int.from_bytes(blob[-_CHECKSUM_BYTES:])
    return np.frombuffer(values, "<f4") if zlib.crc32(values) == checksum else None


def _digest(text: str) -> bytes:
    return hashlib.sha256(text.encode()).digest()[:16]
