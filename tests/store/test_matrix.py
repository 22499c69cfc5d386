"""The embedded store's vectors in memory."""

from contextlib import closing

import numpy as np
import pytest

from graphlore.store.contract import View
from graphlore.store.embedded import matrix
from graphlore.store.embedded.tables import SCHEMA
from graphlore.util.database import scratch


def test_cosines_are_nearly_exact_as_the_rows_grow_over_several_blocks(monkeypatch):
    for name, rows in (("_FIRST_ROWS", 8), ("_BLOCK_ROWS", 20), ("_ROWS_AT_ONCE", 6)):
        monkeypatch.setattr(matrix, name, rows)
    vectors = np.random.default_rng(0).normal(size=(60, 384)).astype("<f4")
    vectors /= np.linalg.norm(vectors, axis=1, keepdims=True)
    held, probe = matrix.Matrix("model"), vectors[0]
    with closing(scratch(SCHEMA)) as db:
        for start, stop in ((0, 0), (0, 3), (3, 8), (8, 9), (9, 60)):
            for n in range(start, stop):
                db.execute("INSERT INTO standing (n, tier, valid_from) VALUES (?, 'note', 0)", (n,))
                row = n, vectors[n].tobytes()
                db.execute("INSERT INTO vectors VALUES (NULL, ?, 'model', ?)", row)
            ((nodes, cosines),) = held.scores(db, probe, [View.of_everything()])
            assert nodes.tolist() == list(range(stop))
            assert cosines == pytest.approx(vectors[:stop] @ probe, abs=0.002)
