"""Many MCP clients on one HTTP server with keys. Fails on an error, a loss or growing memory.

It runs on the store that GRAPHLORE_NEO4J_* names, or else the embedded.
"""

import argparse
import asyncio
import sys
import time
from contextlib import AsyncExitStack

import numpy as np

from bench.common import call_json, print_table
from bench.speed.corpus import Corpus
from bench.speed.loading import grow, home_at, opened
from bench.speed.report import spread
from bench.speed.servers import http_server, megabytes
from bench.speed.soak_client import Account, Agent
from bench.speed.timing import Recalls, percentiles
from graphlore.recall.hits import read_hit
from graphlore.remote.keyring import Keyring
from graphlore.store.changes import MEMORY, Ref

_PERIODS = 10
_CATCH_UP_SECONDS = 60


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    add = parser.add_argument
    add("--minutes", type=float, default=10, help="Default: %(default)s")
    add("--clients", type=int, default=50, help="Default: %(default)s")
    add("--think", type=float, default=3, help="Mean seconds between calls (%(default)s)")
    add("--size", type=int, default=10_000, help="Memories to begin with (%(default)s)")
    add("--growth", type=float, default=0.05, help="Of memory, in the second half (%(default)s)")
    options = parser.parse_args()
    corpus, account = Corpus(), Account()
    with home_at(None) as home:
        grow(corpus, home, options.size)
        keyring = Keyring(home)
        tokens = [keyring.create(f"u{n}", "write", ("bench",))[1] for n in range(options.clients)]
        with http_server(home) as server:
            memory, faults = asyncio.run(_soak(server, tokens, corpus, account, options))
        faults += _losses(home, account)
        complaints = (home / "server.log").read_text().splitlines()[1:]

    _print_calls(account)
    faults += [f"{verb}: {e}" for verb, errors in account.errors.items() for e in errors]
    faults += _judge_memory(memory, options)
    print(f"\nThe server logged {len(complaints)} lines.", *complaints[:10], sep="\n")
    if faults:
        sys.exit("\n".join([f"\nFAILED, with {len(faults)} faults:", *faults[:20]]))
    print(f"\nPassed: all {len(account.written)} acknowledged writes hold, and the chain verifies.")


async def _soak(server, tokens, corpus, account, options):
    seconds, notes = 60 * options.minutes, corpus.notes(2000)
    async with AsyncExitStack() as stack:
        clients = [await stack.enter_async_context(server.client(token)) for token in tokens]
        await Recalls(clients[0]).first(corpus.questions[0])
        agents = [
            Agent(number, corpus.questions, notes, account).work(client, seconds, options.think)
            for number, client in enumerate(clients)
        ]
        memory, *_ = await asyncio.gather(_watch_memory(server.pid, seconds), *agents)
        return memory, await _last_checks(clients[0])


async def _watch_memory(pid, seconds):
    """The median of each period."""
    samples = []
    for _ in range(10 * _PERIODS):
        await asyncio.sleep(seconds / (10 * _PERIODS))
        samples.append(megabytes(pid))
    return np.median(np.reshape(samples, (_PERIODS, -1)), axis=1)


async def _last_checks(client):
    deadline = time.monotonic() + _CATCH_UP_SECONDS
    while (status := await call_json(client, "status"))["lag"] or status["vector_lag"] != 0:
        if time.monotonic() > deadline:
            return [f"the store did not catch up: {status['lag']}, {status['vector_lag']} behind"]
        await asyncio.sleep(1)
    verdict = await client.call_tool("verify", raise_on_error=False)
    return [verdict.content[0].text] if verdict.is_error else []


def _losses(home, account):
    """Read with the server gone, and with no catching up."""
    losses = []
    with opened(home) as project:
        project.journal.refresh()
        for id, text in account.written.items():
            hit = read_hit(project, id, project.journal.present())
            in_store = project.store.find(Ref(MEMORY, id)) is not None
            if id in account.forgotten:
                losses += [f"{id} was forgotten, and is still there"] * bool(hit or in_store)
            elif not (hit and in_store):
                losses.append(f"{id} is missing from the {'store' if hit else 'log'}")
            elif text not in (None, hit.memory.text):
                losses.append(f"{id} has another text")
            elif id in account.retracted and "retracted" not in hit.flags:
                losses.append(f"{id} was retracted, and still stands")
    return losses


def _print_calls(account):
    rows = []
    for verb in sorted(account.times.keys() | account.errors.keys()):
        times, errors = account.times[verb], len(account.errors[verb])
        latency = [spread(percentiles(times)), f"{max(times):.0f}"] if times else ["", ""]
        counts = [len(times) + errors, errors, account.refused[verb], account.degraded[verb]]
        rows.append([verb, *counts, *latency])
    header = ["verb", "calls", "errors", "refusals", "degraded", "ms, p50 (p95)", "most"]
    print_table("Calls", header, rows)


def _judge_memory(memory, options):
    minutes = [f"{options.minutes * (period + 1) / _PERIODS:.3g}" for period in range(_PERIODS)]
    row = ["MB", *(f"{mb:.0f}" for mb in memory)]
    print_table("The server's resident memory", ["until minute", *minutes], [row])
    growth = memory[-1] / memory[_PERIODS // 2 - 1] - 1  # caches fill in the first half
    return [f"memory grew by {growth:.1%} in the second half"] if growth > options.growth else []


if __name__ == "__main__":
    main()
