"""How long `forget ID` takes as the embedded store grows: python -m bench.forgetting"""

import argparse
import random
import tempfile
import time
from contextlib import closing
from pathlib import Path

import numpy as np

import graphlore
from bench.common import print_table, write_json_lines
from graphlore.store.embedded.tables import SCHEMA
from graphlore.util.database import Database

_TIMES = 3


def memories(size):
    """Thirty words each, as frequent as Zipf's law has them, and one entity."""
    chance = random.Random(size)
    for _ in range(size):
        words = (f"w{int(50_000 ** chance.random())}" for _ in range(30))
        yield {"text": " ".join(words), "about": [f"src/{chance.randrange(size)}.py"]}


def add_vectors(store):
    """They are most of a real store's bytes, and no model is needed to make them."""
    vector = np.random.default_rng(0).random(384, dtype="f4").tobytes()
    with closing(Database(store, SCHEMA)) as database, database.writing() as db:
        db.execute("INSERT INTO vectors SELECT NULL, n, 'bench', ? FROM passages", (vector,))


def measure(size, home):
    with graphlore.open(home=home, project="bench", embedder="none") as memory:
        memory.import_(write_json_lines(home / "memories.jsonl", memories(size)))
        (store,) = home.glob("projects/*/store.sqlite")
        add_vectors(store)
        seconds = []
        for number in range(_TIMES):
            id = memory.remember(f"Secret number {number}")["id"]
            started = time.perf_counter()
            assert "degraded" not in memory.forget(id)
            seconds.append(time.perf_counter() - started)
    return [size, round(store.stat().st_size / 1e6), *seconds]


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--sizes", type=int, nargs="+", default=[1000, 10_000, 100_000])
    rows = []
    for size in parser.parse_args().sizes:
        with tempfile.TemporaryDirectory() as home:
            rows.append(measure(size, Path(home)))
    print_table("forget ID", ["memories", "store (MB)", "1st (s)", "2nd (s)", "3rd (s)"], rows)


if __name__ == "__main__":
    main()
