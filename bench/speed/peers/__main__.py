"""Time Graphiti on the Neo4j that GRAPHLORE_NEO4J_* names, and Zaxy beside the embedded store.

Each is installed on first use. Graphiti's nodes and indexes are removed afterwards.
"""

import argparse
import asyncio
import os
from pathlib import Path

from bench.common import print_table
from bench.speed.corpus import Corpus
from bench.speed.loading import home_at
from bench.speed.peers import graphiti, zaxy
from bench.speed.report import verdict

_AIMED_AT = {"Graphiti": 100_000, "Zaxy": 10_000}  # the sizes at which the targets hold


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    add = parser.add_argument
    add("--only", choices=["graphiti", "zaxy"])
    add("--home", type=Path, help="A home of bench.speed to use beside Graphiti")
    add("--graphiti-size", type=int, default=_AIMED_AT["Graphiti"], help="Default: %(default)s")
    add("--zaxy-size", type=int, default=_AIMED_AT["Zaxy"], help="Default: %(default)s")
    add("--questions", type=int, default=30, help="Calls of each sort to time (%(default)s)")
    add("--warm-up", type=int, default=6, help="Calls of each sort before those (%(default)s)")
    add("--jvm-warm-up", type=int, default=500, help="Recalls on Neo4j before all (%(default)s)")
    options = parser.parse_args()
    corpus, counts = Corpus(), (options.questions, options.warm_up)
    if options.only != "zaxy":
        if not os.environ.get("GRAPHLORE_NEO4J_URI"):
            parser.error("Graphiti needs a Neo4j: set GRAPHLORE_NEO4J_URI, or say --only zaxy")
        with home_at(options.home) as home:
            size = options.graphiti_size
            comparing = graphiti.compare(corpus, home, size, *counts, options.jvm_warm_up)
            _print("Graphiti", size, asyncio.run(comparing))
    if options.only != "graphiti":
        os.environ.pop("GRAPHLORE_NEO4J_URI", None)
        size = options.zaxy_size
        _print("Zaxy", size, asyncio.run(zaxy.compare(corpus, size, *counts)))


def _print(peer, size, comparisons):
    rows = []
    for name, ours, theirs, factor in comparisons:
        target = verdict(f"{factor} times", theirs >= factor * ours, size == _AIMED_AT[peer])
        rows.append([name, f"{ours:,.1f}", f"{theirs:,.1f}", f"{theirs / ours:.1f}", target])
    header = ["measure", "Graphlore", peer, "times faster", "target"]
    print_table(f"Beside {peer} at {size:,} memories, p50 in ms", header, rows)


if __name__ == "__main__":
    main()
