"""Is recall any slower with a million receipts behind it?

python -m bench.receipts [--receipts N]
"""

import argparse
import random
import statistics
import tempfile
import time
from pathlib import Path

from bench.common import DATA, print_table, write_json_lines
from bench.quality import product, sets
from graphlore.recall.receipts import SHOWN

MEMORIES, ROUNDS, BATCH = 2000, 200, 10_000


def leave_receipts(memory, ids, count):
    luck, chain = random.Random(0), memory._workspace.project().activity.chain
    for start in range(0, count, BATCH):
        with chain.appending() as batch:
            for number in range(start, min(start + BATCH, count)):
                links = {"verb": "recall", "shown": luck.sample(ids, 3)}
                batch.add(SHOWN, f"agent-{number % 20}", links, {})


def timed(work, *arguments):
    """Milliseconds of the clock, and of CPU."""
    started = time.perf_counter(), time.process_time()
    work(*arguments)
    return 1000 * (time.perf_counter() - started[0]), 1000 * (time.process_time() - started[1])


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--commits", type=Path, default=DATA / "commits")
    parser.add_argument("--receipts", type=int, default=1_000_000)
    options = parser.parse_args()
    (corpus,) = sets.commits(options.commits).corpora
    queries = [question.arguments["query"].splitlines()[0] for question in corpus.questions]
    with (
        tempfile.TemporaryDirectory(prefix="graphlore-bench-") as home,
        product.opened("new", Path(home)) as new,
        product.opened("used", Path(home)) as used,
    ):
        file = write_json_lines(Path(home) / "memories.jsonl", corpus.memories[:MEMORIES])
        new.import_(file)
        used.import_(file)
        ids = [each["id"] for each in used.kept(limit=1000)["memories"]]
        leave_receipts(used, ids, options.receipts)
        times = {"recall, no receipts": [], f"recall, {options.receipts:,} receipts": []}
        for number, query in enumerate(queries[:ROUNDS]):  # in turns, so that load hits both alike
            turns = list(zip((new, used), times.values(), strict=True))
            for memory, taken in turns[:: -1 if number % 2 else 1]:
                taken.append(timed(memory.recall, query))
        times["impact"] = [timed(used.impact, id) for id in ids[:5]]
        times["retract"] = [timed(used.retract, id) for id in ids[:5]]
    rows = [
        [name, *(round(statistics.median(each), 1) for each in zip(*taken, strict=True))]
        for name, taken in times.items()
    ]
    print_table("Receipts", ["Call", "Median ms", "Median CPU ms"], rows)


if __name__ == "__main__":
    main()
