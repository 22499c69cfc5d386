"""Taking times fairly, and refusing those of answers that left work undone."""

import time
from itertools import cycle, islice

import numpy as np

from bench.common import call_json, call_text
from bench.speed.corpus import chunks

_TURN = 10  # calls in a row, so that one contender's idle threads seldom spin in another's time


class BadAnswer(Exception):
    pass


async def timed(awaitable):
    """Its result, and its milliseconds."""
    started = time.perf_counter()
    result = await awaitable
    return result, 1000 * (time.perf_counter() - started)


async def interleaved(contenders, items):
    """Milliseconds by contender. They take turns, and each goes first as often as the others."""
    times, names = {name: [] for name in contenders}, list(contenders)
    for turn, chunk in enumerate(chunks(0, len(items), _TURN)):
        for name in reversed(names) if turn % 2 else names:
            times[name] += [await contenders[name](items[number]) for number in chunk]
    return times


def percentiles(times):
    return {f"p{rank}": float(np.percentile(times, rank)) for rank in (50, 95)}


def split(questions, count, warm_up):
    """The questions to warm up with, and others to time."""
    count = min(count, len(questions) // 2)
    return list(islice(cycle(questions[count:]), warm_up)), questions[:count]


def degradation(reply):
    after_memories = reply.rpartition("</memories>")[2]
    return [line for line in after_memories.splitlines() if line.startswith("degraded:")]


class Recalls:
    """Times `recall` in its default format."""

    def __init__(self, client):
        self.client = client
        self.abstained = 0

    async def __call__(self, question):
        reply, milliseconds = await timed(call_text(self.client, "recall", **question))
        if lacks := degradation(reply):
            raise BadAnswer(lacks[0])
        if "<memories" not in reply:  # nothing was good enough, but the search must have found some
            self.abstained += 1
            if not (await call_json(self.client, "recall", **question))["hits"]:
                raise BadAnswer(f"no hit at all for {question['query'][:80]!r}")
        return milliseconds

    async def first(self, question, seconds=300):
        """Ask until the answer is complete."""
        deadline = time.monotonic() + seconds
        while lacks := degradation(await call_text(self.client, "recall", **question)):
            if time.monotonic() > deadline:
                raise BadAnswer(lacks[0])


async def time_remember(client, note):
    reply, milliseconds = await timed(call_text(client, "remember", **note))
    if not reply.startswith("Remembered") or degradation(reply):
        raise BadAnswer(reply)
    return milliseconds
