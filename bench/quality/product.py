"""Loading a set and asking its questions, through the public verbs."""

import asyncio

import graphlore
from bench.common import VECTORS, call_text, mcp_client, write_json_lines


def load(evaluation, home):
    home.mkdir(parents=True, exist_ok=True)
    for corpus in evaluation.corpora:
        with graphlore.open(corpus.name, home=home, vector_cache=VECTORS) as memory:
            if memory.status()["memories"] == len(corpus.memories):  # a kept home
                result = memory.import_(write_json_lines(home / "import.jsonl", []))
            else:
                result = memory.import_(write_json_lines(home / "import.jsonl", corpus.memories))
        assert not result["refused"] and not result["degraded"], result


def ask(evaluation, home, settings=None, **arguments):
    """Each question's reply as it was sent, from a real MCP client and server."""

    async def ask_all():
        async with mcp_client(home, **settings or {}) as client:
            return [
                await call_text(client, "recall", project=corpus.name, **arguments, **q.arguments)
                for corpus in evaluation.corpora
                for q in corpus.questions
            ]

    return asyncio.run(ask_all())
