"""`graphlore demo`: a short story, told by a real MCP client to a real server."""

import asyncio
import json
import os
import sys
import tempfile
from collections.abc import Iterator
from contextlib import closing, contextmanager, nullcontext
from datetime import UTC, datetime, timedelta
from pathlib import Path
from typing import Any

import click

import graphlore
from graphlore.catalog import CATALOG
from graphlore.checkout.git import ask_git
from graphlore.client import Graphlore
from graphlore.runtime.workspace import Workspace
from graphlore.settings import load_settings

_LONG_HISTORY = 3000  # commits
_GOTCHAS = (
    "Staging's database is wiped every Sunday night.",
    "Stripe may deliver a webhook more than once, so a payment handler must be idempotent.",
    "Thumbnails come out sideways unless the EXIF orientation is applied first.",
    "Invoices round each line to the cent, and then add up the lines.",
)
# Questions that many histories can answer. The demo asks the first that this one can.
_HISTORY_QUESTIONS = (
    "What used to crash?",
    "Why was it too slow?",
    "What was reverted, and why?",
    "Which dependency was upgraded?",
)


@click.command()
def demo() -> None:
    """See what Graphlore does, in a temporary home."""
    with _temporary_memory():
        with graphlore.open() as memory:
            _say(f"A fresh memory, on the {memory.status()['store']} store.")
            history_question = None
            if _has_a_short_history():
                click.secho("$ graphlore import .", fg="cyan")
                click.echo(memory.import_(Path.cwd(), format="text"))
                history_question = _question_that_the_history_answers(memory)
        asyncio.run(_run_story(history_question))
    _say("To give your own agent this memory, run `graphlore init` in your repository.")


def _has_a_short_history() -> bool:
    """Whether there is a git history to import. A long one would take minutes."""
    commits = ask_git(Path.cwd(), "rev-list", "--count", f"--max-count={_LONG_HISTORY}", "HEAD")
    return commits is not None and int(commits) < _LONG_HISTORY


def _question_that_the_history_answers(memory: Graphlore) -> str | None:
    for question in _HISTORY_QUESTIONS:
        if memory.recall(question, kind="commit", limit=1)["confidence"] == "likely":
            return question
    return None


@contextmanager
def _temporary_memory() -> Iterator[None]:
    """Point this process and its children at a new home. Of the user's settings, only the model
    and Neo4j apply, and nothing is left in either place."""
    kept = ("GRAPHLORE_EMBEDDER", "GRAPHLORE_NEO4J_")
    for name in list(os.environ):
        if name.upper().startswith("GRAPHLORE_") and not name.upper().startswith(kept):
            del os.environ[name]
    with tempfile.TemporaryDirectory(prefix="graphlore-demo-", ignore_cleanup_errors=True) as home:
        os.environ.update(GRAPHLORE_HOME=home, GRAPHLORE_PROJECT="demo")
        settings = load_settings()
        with closing(Workspace(settings, CATALOG)) as workspace:
            journal = workspace.project().journal
            journal.refresh(wait=True)
            scope = journal.chain.keys.log_id
        from graphlore.store.neo4j.scratch import scratch_scope

        with scratch_scope(settings, scope) if settings.neo4j_uri else nullcontext():
            yield


async def _run_story(history_question: str | None) -> None:
    """Start a server, and show each call that an agent would make with its real reply."""
    import graphlore.server  # noqa: F401 - sets fastmcp up before it is imported

    # isort: split
    from fastmcp import Client
    from fastmcp.client.transports import StdioTransport

    server = StdioTransport(
        sys.executable, ["-P", "-m", "graphlore", "serve"], dict(os.environ), keep_alive=False
    )
    async with Client(server) as client:

        async def call(tool: str, /, **arguments: Any) -> str:
            shown = ", ".join(f"{name}={json.dumps(value)}" for name, value in arguments.items())
            click.secho(f"agent> {tool}({shown})", fg="cyan")
            result = await client.call_tool(tool, arguments)
            text = "".join(getattr(block, "text", "") for block in result.content)
            click.echo(text)
            return text

        today = datetime.now(UTC).date()
        long_ago, before_change = (str(today - timedelta(days=days)) for days in (90, 30))
        question = "Which task queue do we use?"

        _say("Earlier sessions of an agent, at work on a web shop, noted some traps.")
        for gotcha in _GOTCHAS:
            click.secho(f'agent> remember(text={json.dumps(gotcha)}, kind="gotcha")', fg="cyan")
            await client.call_tool("remember", {"text": gotcha, "kind": "gotcha"})
        _say("A new session asks about a bug, in words that none of those notes uses.")
        await call("recall", query="Why was a customer's card charged twice?", limit=1)
        if history_question:
            _say("This repository's own history answers questions too.")
            await call("recall", query=history_question, kind="commit", limit=1)
        _say("Three months ago, an agent recorded a decision.")
        decision = {"kind": "decision", "key": "job-queue"}
        await call("remember", text="Background jobs go through Celery.", at=long_ago, **decision)
        _say("Today the decision changes. The same key replaces the old one.")
        changed = "Background jobs go through Dramatiq: Celery lost tasks on deploys."
        receipt = await call("remember", text=changed, **decision)
        await call("recall", query=question, kind="decision")
        _say("Nothing was overwritten: ask what held a month ago.")
        await call("recall", query=question, kind="decision", as_of=before_change)
        _say("Every memory can be checked against the hash-chained log.")
        cite = receipt.partition("(cite ")[2].partition(")")[0]
        await call("more", tool="verify", arguments={"cite": cite})


def _say(line: str) -> None:
    click.secho(f"\n# {line}", bold=True)
