"""Progress and cancellation, between a real MCP client and a server's process."""

import asyncio
import json
import os
import sys
from contextlib import suppress

import pytest
from fastmcp import Client
from fastmcp.client.transports import StdioTransport

import graphlore
from tests.disk import files_holding

# The real verbs, in which each step of a long stage lasts until the call is cancelled.
SLOW_SERVER = """
import pathlib, sys, time
from graphlore.cli import main
from graphlore.server import tools
from graphlore.util.progress import is_cancelled

def slowed(effect, original=tools.progress_for):
    report = original(effect)
    def progress(stage, done, total):
        report(stage, done, total)
        if stage in ("Verifying", "Erasing"):
            while not is_cancelled():
                time.sleep(0.01)
            with open(steps, "a") as file:
                print(stage, file=file)
    return progress

steps, tools.progress_for = sys.argv.pop(), slowed
main()
"""


@pytest.mark.parametrize("mode", ["auto", "legacy"])
def test_a_cancelled_read_stops_and_a_cancelled_write_is_finished(home, tmp_path, mode):
    with graphlore.open() as memory:
        ids = [memory.remember(text)["id"] for text in ("Zanzibar is a secret.", "Kept.", "Too.")]
    steps = tmp_path / "steps"

    async def cancelled(client, stage, tool, /, **arguments):
        """Cancel a call once it has twice reported this stage, and return the reports."""
        reports = []

        async def note(progress, total, message):
            reports.extend([(progress, total, message)] * message.startswith(stage))
            if len(reports) == 2:
                call.cancel()

        call = asyncio.create_task(client.call_tool(tool, arguments, progress_handler=note))
        with suppress(asyncio.CancelledError):
            await call
        while not (steps.exists() and stage in steps.read_text()):
            await asyncio.sleep(0.05)
        return reports

    async def converse():
        arguments = ["-c", SLOW_SERVER, "serve", str(steps)]
        server = StdioTransport(sys.executable, arguments, dict(os.environ), keep_alive=False)
        async with Client(server, mode=mode) as client:
            first, second = await cancelled(client, "Verifying", "more", tool="verify")
            assert first[0] < second[0] <= second[1]
            assert first[2] == "Verifying: 1 of 4"

            await cancelled(client, "Erasing", "forget", id=ids[0])
            while any((home / "erasing").iterdir()):
                await asyncio.sleep(0.05)
            found = await client.call_tool("recall", {"query": "kept", "format": "json"})
            assert json.loads(found.content[0].text)["hits"][0]["id"] == ids[1]

    asyncio.run(asyncio.wait_for(converse(), 300))

    assert steps.read_text().count("Verifying") == 1
    assert files_holding(home, b"zanzibar") == []
