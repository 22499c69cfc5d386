"""Loading a set and asking its questions, through the public verbs."""

import asyncio
import json

import graphlore
from bench.common import VECTORS, call_text, mcp_client, write_json_lines


def opened(project, home, **settings):
    return graphlore.open(project, home=home, vector_cache=VECTORS, timings=False, **settings)


def load(evaluation, home):
    """In a home that was kept, only the store is brought up to date."""
    home.mkdir(parents=True, exist_ok=True)
    with opened(evaluation.corpora[0].name, home) as memory:
        for corpus in evaluation.corpora:
            is_kept = memory.workspace.has_project(corpus.name)
            held = memory.status(project=corpus.name)["memories"] if is_kept else 0
            is_loaded = held == len(corpus.memories)
            file = write_json_lines(home / "import.jsonl", [] if is_loaded else corpus.memories)
            result = memory.import_(file, project=corpus.name)
            assert not result["refused"] and not result["degraded"], result


def ask(evaluation, home, settings=None, **arguments):
    """Each question's reply as it was sent, from a real MCP client and server."""

    async def ask_all():
        async with mcp_client(home, timings=False, **settings or {}) as client:
            return [
                await call_text(client, "recall", project=corpus.name, **arguments, **q.arguments)
                for corpus in evaluation.corpora
                for q in corpus.questions
            ]

    return asyncio.run(ask_all())


def ask_json(evaluation, home, settings=None, **arguments):
    replies = [json.loads(r) for r in ask(evaluation, home, settings, format="json", **arguments)]
    degraded = [reply["degraded"] for reply in replies if reply["degraded"]]
    assert not degraded, f"{len(degraded)} answers were degraded, such as: {degraded[0]}"
    return replies
