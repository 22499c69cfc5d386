"""The three objectives on an HTTP server, while one client asks and another writes."""

import asyncio
from collections import Counter
from itertools import count

import numpy as np

from bench.speed.servers import http_server, megabytes
from bench.speed.timing import BadAnswer, Recalls, percentiles, split, time_remember
from graphlore.metrics import OBJECTIVES


async def objectives(run):
    warm_up, questions = split(run.corpus.questions, run.questions, run.warm_up // 4)
    notes = run.corpus.notes(run.writes)
    with http_server(run.home) as server:
        async with server.client() as reader, server.client() as writer:
            recalls = Recalls(reader)
            await recalls.first(questions[0])
            for question in warm_up:
                await recalls(question)
            for note in run.corpus.notes(run.writes // 10):
                await time_remember(writer, note)
            before = buckets(server)
            writing = asyncio.create_task(_write(writer, notes, run.write_rate))
            times, degraded = await _read(recalls, questions, until=writing)
            counted = buckets(server)
            counted.subtract(before)
        peak = megabytes(server.pid, peak=True)
    return {name: _standing(counted, name) for name in OBJECTIVES} | {
        "recall": percentiles(times),
        "remember": percentiles(writing.result()),
        "degraded": degraded,
        "peak_mb": peak,
    }


async def _write(client, notes, rate):
    times = []
    for note in notes:
        times.append(await time_remember(client, note))
        await asyncio.sleep(max(0, 1 / rate - times[-1] / 1000))
    return times


async def _read(recalls, questions, until):
    times, degraded = [], 0
    for number in count():
        if until.done():
            break
        try:
            times.append(await recalls(questions[number % len(questions)]))
        except BadAnswer:
            degraded += 1
    return times, degraded


def buckets(server):
    """Calls by objective and upper edge. A degraded one counts as slower than any edge."""
    counts = Counter()
    for sample in server.samples("graphlore_objective_seconds_bucket"):
        labels, edge = sample.labels, float(sample.labels["le"])
        if labels["door"] == "http" and (labels["outcome"] == "complete" or edge == np.inf):
            counts[labels["objective"], edge] += sample.value
    return counts


def _standing(counts, name):
    total = counts[name, np.inf]
    within = counts[name, OBJECTIVES[name]] / total
    return {"calls": int(total), "within": within, "p95": 1000 * _quantile(counts, name, 0.95)}


def _quantile(counts, name, share):
    """As Prometheus estimates it."""
    wanted, lower, below = share * counts[name, np.inf], 0, 0
    for edge in sorted(edge for objective, edge in counts if objective == name):
        if counts[name, edge] >= wanted:
            break
        lower, below = edge, counts[name, edge]
    return lower + (edge - lower) * (wanted - below) / (counts[name, edge] - below)
