"""Many projects on one server with few descriptors. Fails on an error, or on too much memory.

Each project gets a write, and later a recall that must find it. It runs on the embedded store.
"""

import argparse
import asyncio
import os
import resource
import sys
import time
from contextlib import closing
from functools import partial

from bench.common import print_table
from bench.speed.light_client import LightClient
from bench.speed.loading import temporary_folder
from bench.speed.servers import http_server, megabytes

_CLIENTS = 4


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    add = parser.add_argument
    add("--projects", type=int, default=2000, help="Default: %(default)s")
    add("--descriptors", type=int, default=1024, help="The server's hard limit (%(default)s)")
    add("--megabytes", type=float, default=600, help="The most that it may use (%(default)s)")
    options = parser.parse_args()
    limit = partial(resource.setrlimit, resource.RLIMIT_NOFILE, (options.descriptors,) * 2)
    started = time.monotonic()
    with temporary_folder() as home:
        with http_server(home, preexec_fn=limit) as server:
            faults, descriptors, threads = asyncio.run(_run(server, options.projects))
            peak = megabytes(server.pid, peak=True)
        faults += [line for line in (home / "server.log").open() if line.startswith("{")]
    row = [options.projects, len(faults), descriptors, threads, f"{peak:.0f}"]
    header = ["projects", "faults", "most descriptors", "most threads", "peak MB", "seconds"]
    print_table("One server", header, [[*row, f"{time.monotonic() - started:.0f}"]])
    if faults or peak > options.megabytes:
        sys.exit("\n".join(["\nFAILED", *faults[:20]]))


async def _run(server, projects):
    client, faults, most = LightClient(server.url), [], {"fd": 0, "task": 0}

    async def call(verb, number, expected, **arguments):
        message = {"verb": verb, "arguments": arguments | {"project": f"team-{number}"}}
        status, answer = await client.request("/api", message)
        if status != 200 or expected not in str(answer) or answer["data"].get("degraded"):
            faults.append(f"{verb} in project {number}: {status} {answer}")

    async def write(numbers):
        for number in numbers:
            await call("remember", number, "Remembered", text=_note(number))

    async def read(numbers):
        for number in numbers:
            await call("recall", number, _note(number), query="Which port does billing listen on?")

    async def watch():
        while True:
            for kind in most:
                held = len(os.listdir(f"/proc/{server.pid}/{kind}"))  # noqa: PTH208
                most[kind] = max(most[kind], held)
            await asyncio.sleep(0.1)

    with closing(client):
        while (await client.request("/readyz"))[0] != 200:
            await asyncio.sleep(0.2)
        watching = asyncio.create_task(watch())
        for work in (write, read):
            numbers = iter(range(projects))
            await asyncio.gather(*(work(numbers) for _ in range(_CLIENTS)))
        watching.cancel()
        status, answer = await client.request("/readyz")
    return faults + [f"not ready: {answer}"] * (status != 200), most["fd"], most["task"]


def _note(number):
    return f"The billing service listens on port {10_000 + number}."


if __name__ == "__main__":
    main()
