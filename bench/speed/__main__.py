"""Measure speed, on the store that GRAPHLORE_NEO4J_* names or else the embedded.

One project grows through the sizes. With a kept --home a later run goes on from there, and a run
on the other store projects the same log. Give it a Neo4j that holds nothing else.
"""

import argparse
import asyncio
from pathlib import Path

from bench.speed import at_size, bulk, loading
from bench.speed.corpus import Corpus
from bench.speed.objectives import objectives
from bench.speed.report import print_report, record
from graphlore.settings import load_settings

# Those that write come last.
AT_EACH_SIZE = {
    measure.__name__: measure
    for measure in (at_size.recall, at_size.nearest, at_size.start, at_size.remember, objectives)
}
MEASURES = ["load", *AT_EACH_SIZE, "rebuild", "embedding"]
COUNTS = {
    "questions": (300, "Recalls to time"),
    "warm-up": (None, "Recalls before the first timed one (1,500 on Neo4j, else 30)"),
    "writes": (100, "Writes to time"),
    "write-rate": (10, "Writes a second"),
    "starts": (3, "Starts to time"),
    "rebuild-size": (10_000, "Memories to rebuild"),
    "embedding-size": (1000, "Texts to embed"),
}


def main():
    options = _options()
    with loading.home_at(options.home) as home:
        store = "neo4j" if load_settings(home=home).neo4j_uri else "embedded"
        results = options.results or home / "results.jsonl"
        try:
            for measure, size, values in () if options.report else _measure(options, home, store):
                record(results, store, measure, size, values)
                print(f"{measure} at {size:,}: {values}", flush=True)
        finally:
            print_report(results, store, dict.fromkeys(["load", *options.only]))


def _measure(options, home, store):
    corpus = Corpus()
    warm_up = options.warm_up or (1500 if store == "neo4j" else 30)
    needs_project = set(options.only) - {"rebuild", "embedding"}
    for size in sorted(options.sizes) if needs_project else ():
        if size < loading.logged(home):
            print(f"Passing over {size:,}: this home has grown to {loading.logged(home):,}.")
            continue
        yield "load", size, loading.grow(corpus, home, size) | {"origin": corpus.origin(size)}
        counts = options.questions, warm_up, options.writes, options.write_rate, options.starts
        for name, measure in AT_EACH_SIZE.items():
            if name in options.only:
                yield name, size, asyncio.run(measure(at_size.Run(corpus, home, size, *counts)))
        warm_up = min(warm_up, 300)  # the JVM stays warm
    if "rebuild" in options.only and store == "neo4j":
        yield "rebuild", options.rebuild_size, bulk.rebuild(corpus, options.rebuild_size)
    if "embedding" in options.only:
        yield "embedding", options.embedding_size, bulk.embedding(corpus, options.embedding_size)


def _options():
    parser = argparse.ArgumentParser(description=__doc__)
    add = parser.add_argument
    add("--sizes", type=_sizes, default="1000,10000", help="Default: %(default)s")
    add("--only", type=lambda s: s.split(","), default=MEASURES, help=", ".join(MEASURES))
    add("--home", type=Path, help="Keep the project here, for the next run")
    add("--results", type=Path, help="The file of results, if not results.jsonl in the home")
    add("--report", action="store_true", help="Measure nothing; print the results so far")
    for name, (default, help) in COUNTS.items():
        add(f"--{name}", type=int, default=default, help=f"{help} ({default})" if default else help)
    options = parser.parse_args()
    if unknown := set(options.only).difference(MEASURES):
        parser.error(f"no such measure: {', '.join(unknown)}")
    return options


def _sizes(text):
    return [int(size) for size in text.split(",")]


if __name__ == "__main__":
    main()
