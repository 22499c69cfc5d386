"""The calls a second at which a server still meets its objectives, beside the bare hybrid's.

Calls arrive at a fixed rate whether or not earlier ones have been answered, and each is timed from
when it was due. It runs on the store that GRAPHLORE_NEO4J_* names, or else the embedded.
"""

import argparse
import asyncio
import os
import queue
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, closing
from itertools import count, cycle
from pathlib import Path
from typing import NamedTuple

import numpy as np

from bench.common import print_table
from bench.speed.baselines import baseline_for
from bench.speed.corpus import SmallCorpus
from bench.speed.light_client import LightClient
from bench.speed.loading import grow, home_at, opened
from bench.speed.objectives import buckets
from bench.speed.servers import http_server
from bench.speed.timing import degradation
from graphlore.metrics import OBJECTIVES

_WRITE_EVERY = 5
_SHARE = 0.95
_LEAST_CALLS = 200  # at each rate; with fewer, a single late write would fail it
_CLIENTS = 8  # that call without a pause, to find where the search for a rate begins
# A client sees only a whole recall. If that is within the search's limit, it meets both.
_LIMITS = {"recall": OBJECTIVES["hybrid"], "remember": OBJECTIVES["upsert"]}


class Result(NamedTuple):
    saturated: float  # calls a second, whatever their latency
    rate: float  # the highest that met the objectives
    p95: dict  # at that rate, in ms


class Bare:
    """One baseline for each core, as a server would have workers."""

    def __init__(self, baselines, questions):
        self._free, self._pool = queue.SimpleQueue(), ThreadPoolExecutor(len(baselines))
        for baseline in baselines:
            self._free.put(baseline)
        self._questions = cycle([baselines[0].prepare(question) for question in questions])

    async def call(self):
        await asyncio.wrap_future(self._pool.submit(self._search, next(self._questions)))
        return "recall", True

    async def upserts(self):
        return 0, 0

    def _search(self, prepared):
        baseline = self._free.get()
        try:
            baseline.search(*prepared)
        finally:
            self._free.put(baseline)


class Served:
    def __init__(self, server, corpus):
        self._server, self.client = server, LightClient(server.url)
        self._questions, self._notes = cycle(corpus.questions), iter(corpus.notes(20_000))
        self._numbers = count(1)

    async def call(self):
        """The verb, and whether its answer was complete."""
        is_write = next(self._numbers) % _WRITE_EVERY == 0
        verb, given = ("remember", self._notes) if is_write else ("recall", self._questions)
        reply = await self.client.tool(verb, next(given))
        return verb, reply is not None and not degradation(reply)

    async def upserts(self):
        """How many writes the store has committed in time, and in all. Only the server knows."""
        while (await self.client.request("/healthz"))[1]["lag"]:
            await asyncio.sleep(0.1)
        counts = buckets(self._server)
        return counts["upsert", OBJECTIVES["upsert"]], counts["upsert", np.inf]


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    add = parser.add_argument
    add("--size", type=int, default=10_000, help="Memories to begin with (%(default)s)")
    add("--workers", type=int, nargs="+", default=[1, 2], help="Servers to measure (%(default)s)")
    add("--seconds", type=float, default=6, help="The least at each rate (%(default)s)")
    add("--steps", type=int, default=4, help="Rates to try, by bisection (%(default)s)")
    add("--warm-up", type=float, default=5, help="Seconds; give Neo4j 20 (%(default)s)")
    add("--home", type=Path, help="Keep the project here, for the next run")
    options = parser.parse_args()
    corpus, results = SmallCorpus(), {}
    with home_at(options.home) as home:
        grow(corpus, home, options.size)
        with opened(home) as project, ExitStack() as stack:
            made = (baseline_for(project, corpus, options.size) for _ in range(os.cpu_count()))
            bare = Bare([stack.enter_context(closing(each)) for each in made], corpus.questions)
            results["bare hybrid"] = asyncio.run(_measure(bare, options))
        for workers in options.workers:
            with http_server(home, "--workers", str(workers)) as server:
                results[f"--workers {workers}"] = asyncio.run(_serve(server, corpus, options))
    _report(results)


async def _serve(server, corpus, options):
    served = Served(server, corpus)
    with closing(served.client):
        while (await served.client.request("/readyz"))[0] != 200:
            await asyncio.sleep(0.2)
        return await _measure(served, options)


async def _measure(contender, options):
    await _saturate(contender, options.warm_up)
    saturated = await _saturate(contender, options.seconds)
    low, high, p95 = 0, saturated, {}
    for _ in range(options.steps if saturated else 0):
        rate = (low + high) / 2
        shares, times = await _offer(contender, rate, max(options.seconds, _LEAST_CALLS / rate))
        print(f"{rate:.0f} a second, in time:", *(f"{n} {s:.0%}" for n, s in shares.items()))
        if min(shares.values()) >= _SHARE:
            low, p95 = rate, times
        else:
            high = rate
    return Result(saturated, low, p95)


async def _saturate(contender, seconds):
    started = time.monotonic()

    async def client():
        answered = 0
        while time.monotonic() < started + seconds:
            answered += (await contender.call())[1]
        return answered

    answered = await asyncio.gather(*(client() for _ in range(_CLIENTS)))
    return sum(answered) / (time.monotonic() - started)


async def _offer(contender, rate, seconds):
    """The share of calls in time, and the p95. A refused or degraded call is never in time."""

    async def timed(due):
        verb, is_complete = await contender.call()
        return verb, time.monotonic() - due if is_complete else np.inf

    before, started, calls = await contender.upserts(), time.monotonic(), []
    for due in started + np.arange(0, seconds, 1 / rate):
        await asyncio.sleep(due - time.monotonic())
        calls.append(asyncio.create_task(timed(due)))
    answers = await asyncio.gather(*calls)
    times = {verb: np.array([t for v, t in answers if v == verb]) for verb, _ in answers}
    shares = {verb: np.mean(taken <= _LIMITS[verb]) for verb, taken in times.items()}
    in_time, committed = np.subtract(await contender.upserts(), before)
    if committed:
        shares["upsert"] = in_time / committed
    return shares, {v: 1000 * np.percentile(t, 95, method="lower") for v, t in times.items()}


def _report(results):
    bare, first, *_ = results.values()
    rows = [
        [
            name,
            f"{result.rate:.0f}",
            f"{result.rate / (bare.rate or np.nan):.2f}",
            f"{result.rate / (first.rate or np.nan):.2f}",
            ", ".join(f"{verb} {ms:.0f}" for verb, ms in result.p95.items()),
            f"{result.saturated:.0f}",
            f"{result.saturated / (first.saturated or np.nan):.2f}",
        ]
        for name, result in results.items()
    ]
    against = f"of {list(results)[1]}"
    header = ["", "in time", "of the bare", against, "p95, ms", "saturated", against]
    print_table("Calls a second", header, rows)


if __name__ == "__main__":
    main()
