"""One model's vectors in memory, kept in step with the table that holds them."""

import threading
from sqlite3 import Connection

import numpy as np
from numpy.typing import NDArray

from graphlore.embed.model import Vector

_ROWS_AT_ONCE = 4096


class Matrix:
    """Rows are only added. An erased passage's row stays, and no longer matches any node."""

    def __init__(self, model: str, dimensions: int) -> None:
        self._model = model
        self._lock = threading.Lock()
        self._token = None
        self._position = self._size = 0
        self._nodes = np.empty(0, np.int64)
        self._vectors = np.empty((0, dimensions), np.float32)

    def scores(self, db: Connection, vector: Vector) -> tuple[NDArray[np.int64], Vector]:
        """Each node, and its cosine with `vector`."""
        with self._lock:
            self._load_new_rows(db)
            nodes, vectors = self._nodes[: self._size], self._vectors[: self._size]
        return nodes, vectors @ vector

    def _load_new_rows(self, db: Connection) -> None:
        (token,) = db.execute("SELECT token FROM identity").fetchone()
        if token != self._token:  # the store was made anew, and numbers its nodes anew
            self._token, self._position, self._size = token, 0, 0
            self._nodes, self._vectors = self._nodes[:0].copy(), self._vectors[:0].copy()
        rows = db.execute(
            "SELECT position, n, vector FROM vectors WHERE position > ? AND model = ? ORDER BY 1",
            (self._position, self._model),
        )
        while batch := rows.fetchmany(_ROWS_AT_ONCE):
            start, end = self._size, self._size + len(batch)
            if end > len(self._nodes):
                capacity = end + end // 2
                self._nodes = np.resize(self._nodes, capacity)
                self._vectors = np.resize(self._vectors, (capacity, self._vectors.shape[1]))
            positions, nodes, blobs = zip(*batch, strict=True)
            self._nodes[start:end] = nodes
            self._vectors[start:end] = np.frombuffer(b"".join(blobs), "<f4").reshape(len(batch), -1)
            self._position, self._size = positions[-1], end
