"""One model's vectors in memory, at a byte a dimension, kept in step with their table."""

import threading
from sqlite3 import Connection

import numpy as np
import simsimd
from numpy.typing import NDArray

from graphlore.embed.model import Vector

_BLOCK_ROWS = 32768  # growing by blocks never needs room for a second copy
_ROWS_AT_ONCE = 2048


class Matrix:
    """Rows are only added. An erased passage's row stays, and no longer matches any node."""

    def __init__(self, model: str) -> None:
        self._model = model
        self._lock = threading.Lock()
        self._token = None
        self._position = self._size = 0
        self._blocks: list[tuple[NDArray[np.int64], NDArray[np.int8]]] = []

    def scores(self, db: Connection, vector: Vector) -> tuple[NDArray[np.int64], Vector]:
        """Each node, and its cosine with `vector` to within about 0.002."""
        with self._lock:
            self._load_new_rows(db)
            ends = range(self._size, 0, -_BLOCK_ROWS)
            blocks = [(n[:end], v[:end]) for (n, v), end in zip(self._blocks, ends, strict=True)]
        if not blocks:
            return np.empty(0, np.int64), np.empty(0, np.float32)
        probe = _quantised(vector[None])
        distances = [
            np.asarray(simsimd.cdist(probe, rows, "cosine", out_dtype="float32"))
            for _, rows in blocks
        ]
        return np.concatenate([n for n, _ in blocks]), 1 - np.concatenate(distances, axis=None)

    def _load_new_rows(self, db: Connection) -> None:
        (token,) = db.execute("SELECT token FROM identity").fetchone()
        if token != self._token:  # the store was made anew, and numbers its nodes anew
            self._token, self._position, self._size, self._blocks = token, 0, 0, []
        rows = db.execute(
            "SELECT position, n, vector FROM vectors WHERE position > ? AND model = ? ORDER BY 1",
            (self._position, self._model),
        )
        while batch := rows.fetchmany(min(_ROWS_AT_ONCE, _BLOCK_ROWS - self._size % _BLOCK_ROWS)):
            positions, nodes, blobs = zip(*batch, strict=True)
            vectors = np.frombuffer(b"".join(blobs), "<f4").reshape(len(batch), -1)
            if (start := self._size % _BLOCK_ROWS) == 0:
                shape = _BLOCK_ROWS, vectors.shape[1]
                self._blocks.append((np.empty(_BLOCK_ROWS, np.int64), np.empty(shape, np.int8)))
            self._blocks[-1][0][start : start + len(batch)] = nodes
            self._blocks[-1][1][start : start + len(batch)] = _quantised(vectors)
            self._position, self._size = positions[-1], self._size + len(batch)


def _quantised(vectors: Vector) -> NDArray[np.int8]:
    """Each row on a scale of its own, which a cosine ignores."""
    scale = 127 / np.abs(vectors).max(axis=1, keepdims=True)
    return np.asarray(np.rint(vectors * scale), np.int8)
