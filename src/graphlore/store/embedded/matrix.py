"""One model's vectors in memory, at a byte a dimension, kept in step with their table."""

import threading
import zlib
from collections.abc import Sequence
from functools import lru_cache
from sqlite3 import Connection
from typing import NamedTuple

import numpy as np
import simsimd
from numpy.typing import NDArray

from graphlore.embed.model import Vector
from graphlore.store.contract import View
from graphlore.store.embedded.tables import cell

_BLOCK_ROWS = 32768  # growing by blocks never needs room for a second copy
_FIRST_ROWS = 1024  # since Linux may back a full block's first row with a page of 2 MB
_ROWS_AT_ONCE = 256  # so that they stay in the processor's cache while they are quantised
_NEW_ROWS = """
SELECT position, kind, n, tier = 'note', valid_from, vector
FROM vectors CROSS JOIN standing USING (n)
WHERE position > ? AND model = ? ORDER BY 1"""


class _Block(NamedTuple):
    """Vectors, with the fixed properties of their passages that narrow a view."""

    nodes: NDArray[np.int64]
    is_note: NDArray[np.bool_]
    valid_from: NDArray[np.int64]
    kind: NDArray[np.uint32]  # its checksum
    vectors: NDArray[np.int8]
    scales: Vector  # which bring each back to a length of 1

    @classmethod
    def empty(cls, rows: int, dimensions: int) -> "_Block":
        nodes, valid_from = np.empty((2, rows), np.int64)
        vectors, scales = np.empty((rows, dimensions), np.int8), np.empty(rows, np.float32)
        is_note, kind = np.empty(rows, np.bool_), np.empty(rows, np.uint32)
        return cls(nodes, is_note, valid_from, kind, vectors, scales)

    def rows_for(self, view: View, filled: int) -> slice | NDArray[np.intp]:
        if not (view.notes_only or view.since or view.kind):
            return slice(filled)
        wanted = self.is_note[:filled] | (not view.notes_only)
        if view.since:
            at = self.valid_from[:filled]
            wanted &= (cell(view.since) <= at) & (at <= cell(view.until))
        if view.kind:
            wanted &= self.kind[:filled] == _checksum(view.kind)
        return np.flatnonzero(wanted)


class Matrix:
    """Rows are only added. An erased passage's row stays, and no longer matches any node."""

    def __init__(self, model: str) -> None:
        self._model = model
        self._lock = threading.Lock()
        self._token = None
        self._position = 0
        self._blocks: list[_Block] = []
        self._room = 0  # the rows that the last block can still take

    def scores(
        self, db: Connection, vector: Vector, views: Sequence[View]
    ) -> list[tuple[NDArray[np.int64], Vector]]:
        """For each view, the nodes that it may show and their cosines, to within about 0.002."""
        with self._lock:
            self._load_new_rows(db)
            blocks = [(block, len(block.nodes)) for block in self._blocks[:-1]]
            blocks += [(last, len(last.nodes) - self._room) for last in self._blocks[-1:]]
        probe, scale = _quantised(vector[None])
        found = [([np.empty(0, np.int64)], [np.empty(0, np.float32)]) for _ in views]
        for block, filled in blocks:
            products = simsimd.cdist(probe, block.vectors[:filled], "dot", out_dtype="float32")
            all_cosines = np.asarray(products)[0] * block.scales[:filled] * scale
            for view, (nodes, cosines) in zip(views, found, strict=True):
                rows = block.rows_for(view, filled)
                nodes.append(block.nodes[rows])
                cosines.append(all_cosines[rows])
        return [(np.concatenate(nodes), np.concatenate(cosines)) for nodes, cosines in found]

    def _load_new_rows(self, db: Connection) -> None:
        (token,) = db.execute("SELECT token FROM identity").fetchone()
        if token != self._token:  # the store was made anew, and numbers its nodes anew
            self._token, self._position, self._room, self._blocks = token, 0, 0, []
        rows = db.execute(_NEW_ROWS, (self._position, self._model))
        while batch := rows.fetchmany(min(_ROWS_AT_ONCE, self._room or _FIRST_ROWS)):
            positions, kinds, *facts, blobs = zip(*batch, strict=True)
            vectors = np.frombuffer(b"".join(blobs), "<f4").reshape(len(batch), -1)
            if not self._room:
                self._room = _BLOCK_ROWS if self._blocks else _FIRST_ROWS
                self._blocks.append(_Block.empty(self._room, vectors.shape[1]))
            block = self._blocks[-1]
            start = len(block.nodes) - self._room
            filling = slice(start, start + len(batch))
            block.nodes[filling], block.is_note[filling], block.valid_from[filling] = facts
            block.kind[filling] = list(map(_checksum, kinds))
            block.vectors[filling], block.scales[filling] = _quantised(vectors)
            self._position, self._room = positions[-1], self._room - len(batch)


@lru_cache(maxsize=256)
def _checksum(kind: object) -> int:
    return zlib.crc32(str(kind).encode(errors="replace"))


def _quantised(vectors: Vector) -> tuple[NDArray[np.int8], Vector]:
    """Each row scaled to int8 by its own factor, and the inverse of its new length."""
    rounded = np.rint(vectors * (127 / np.abs(vectors).max(axis=1, keepdims=True)))
    return rounded.astype(np.int8), 1 / np.sqrt(np.einsum("ij,ij->i", rounded, rounded))
