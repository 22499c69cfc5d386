"""Zaxy over MCP, beside Graphlore's embedded store. Both have their default settings.

Zaxy's log is written in one call and then projected, which is its rebuild. That computes no
vectors, so its searches have less to do here than in use.
"""

import json
import subprocess
import sys
import time
from functools import partial
from pathlib import Path

from bench.common import call_text, environment, write_json_lines
from bench.speed.loading import cache_vectors, temporary_folder, write_log
from bench.speed.peers.environments import bare_environment, python_of
from bench.speed.servers import stdio_client
from bench.speed.timing import (
    BadAnswer,
    Recalls,
    interleaved,
    percentiles,
    split,
    time_remember,
    timed,
)

# isort: split
from fastmcp import Client
from fastmcp.client.transports import StdioTransport

_SESSION = "bench"
_LOG = f".eventloom/{_SESSION}.jsonl"


async def compare(corpus, size, questions, warm_up):
    """Rows of what was measured, our milliseconds, theirs, and the factor aimed at."""
    with temporary_folder() as home, temporary_folder() as folder:
        zaxy = [python_of("zaxy"), "-I", str(Path(__file__).with_name("zaxy_launcher.py"))]
        settings = bare_environment(folder, EVENTLOOM_THREAD=_SESSION, PATHLIGHT_ENABLED="false")
        run_zaxy = partial(_time_command, zaxy, env=settings, cwd=folder)
        (folder / _LOG).parent.mkdir()
        events = (_event(corpus.memory(n)) | {"thread": _SESSION} for n in range(size))
        run_zaxy("load", _LOG, write_json_lines(home / "events.jsonl", events))
        write_log(home, size)
        cache_vectors(corpus, home, size)

        ours = environment(home, vector_cache=home / "vectors")
        our_rebuild = _time_command([sys.executable, "-m", "graphlore"], "rebuild", env=ours)
        their_rebuild = run_zaxy("reproject", _LOG, "--session-id", _SESSION)

        serve = [*zaxy[1:], "serve", "--profile", "full"]
        server = StdioTransport(
            zaxy[0], serve, settings, str(folder), keep_alive=False, log_file=folder / "log"
        )
        async with stdio_client(home) as client, Client(server) as peer:
            p50 = await _time_calls(client, peer, corpus, questions, warm_up)
    return [
        ("recall, against memory_checkout", p50["recall"], p50["checkout"], 100),
        ("recall, against memory_query", p50["recall"], p50["query"], 100),
        ("write", p50["remember"], p50["append"], 50),
        ("rebuild, as a command", our_rebuild, their_rebuild, 20),
    ]


async def _time_calls(client, peer, corpus, count, warm_up):
    recalls = Recalls(client)
    readers = {
        "recall": recalls,
        "checkout": partial(_time_search, peer, "memory_checkout"),
        "query": partial(_time_search, peer, "memory_query"),
    }
    writers = {"remember": partial(time_remember, client), "append": partial(_time_write, peer)}
    warming, questions = split(corpus.questions, count, warm_up)
    await recalls.first(questions[0])
    await interleaved(readers, warming)
    times = await interleaved(readers, questions)
    await interleaved(writers, corpus.notes(warm_up))
    times |= await interleaved(writers, corpus.notes(count))
    return {name: percentiles(taken)["p50"] for name, taken in times.items()}


async def _time_search(peer, tool, question):
    reply, milliseconds = await timed(call_text(peer, tool, query=question["query"]))
    found = json.loads(reply)
    if not (found if tool == "memory_query" else found["evidence"] or found["current_facts"]):
        raise BadAnswer(f"Zaxy's {tool} found nothing for {question['query'][:80]!r}")
    return milliseconds


async def _time_write(peer, note):
    reply, milliseconds = await timed(call_text(peer, "memory_append", **_event(note)))
    if "seq" not in json.loads(reply):
        raise BadAnswer(reply)
    return milliseconds


def _event(memory):
    role = memory.get("speaker", "agent")
    payload = {"source": memory.get("session", "notes"), "role": role, "content": memory["text"]}
    return {"event_type": "transcript.turn", "actor": role, "payload": payload}


def _time_command(program, *arguments, **options):
    started = time.perf_counter()
    subprocess.run([*program, *arguments], check=True, **options)
    return 1000 * (time.perf_counter() - started)
