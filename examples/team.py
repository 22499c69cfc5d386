"""An orchestrator and three workers, each with its own MCP server, in a temporary home.

The orchestrator is killed in the middle of a phase, and a new one takes over. The agents are
scripted: they make the calls that a model would. Run it with `python examples/team.py`.
"""

import asyncio
import json
import os
import signal
import sys
import tempfile
from contextlib import AsyncExitStack
from pathlib import Path

from fastmcp import Client
from fastmcp.client.transports import StdioTransport

from graphlore.text.tokens import count_tokens

TEMPLATE = Path(__file__).with_name("mission.toml")
# `graphlore serve`, which first leaves its process id so that the story can kill it.
SERVE = """import os, pathlib
pathlib.Path(os.environ["GRAPHLORE_AGENT"] + ".pid").write_text(str(os.getpid()))
from graphlore.cli import main
main()"""


class Agent:
    def __init__(self, name, folder):
        self.name, self._folder = name, folder
        settings = {"HOME": str(folder / "home"), "AGENT": name, "PROJECT": "shop"}
        settings["EMBEDDER"] = "none"
        others = {k: v for k, v in os.environ.items() if not k.startswith("GRAPHLORE_")}
        environment = others | {f"GRAPHLORE_{k}": v for k, v in settings.items()}
        environment["CLAUDE_PROJECT_DIR"] = str(folder)
        arguments = ["-c", SERVE, "serve"]
        self.client = Client(
            StdioTransport(sys.executable, arguments, environment, str(folder), keep_alive=False)
        )

    async def reads(self, tool, **arguments):
        """The text that a model would get."""
        result = await self.client.call_tool("more", {"tool": tool, "arguments": arguments})
        return result.content[0].text

    async def calls(self, tool, **arguments):
        return json.loads(await self.reads(tool, format="json", **arguments))

    def kill(self):
        pid = int((self._folder / f"{self.name}.pid").read_text())
        os.kill(pid, getattr(signal, "SIGKILL", signal.SIGTERM))


async def plan(orchestrator):
    await orchestrator.calls("agent_join", role="orchestrator")
    await orchestrator.calls("mission_start", template=str(TEMPLATE))
    await orchestrator.calls("task_add", title="List the jobs", files=["jobs.md"], priority=2)
    await orchestrator.calls("task_add", title="Read the retry settings", priority=1)
    await orchestrator.calls("task_add", title="Measure retries in staging")
    await orchestrator.calls("task_add", title="Port the jobs", phase=2)


async def survey(workers, folder):
    """Two workers finish. The third disagrees with the second, and is still at work."""
    claims = []
    for worker in workers:
        await worker.calls("agent_join", role="worker", lead="role:orchestrator")
        claims.append(await worker.calls("task_claim"))
    ada, bo, cy = workers
    held = [{"id": claim["id"], "lease": claim["lease"]} for claim in claims]
    (folder / "jobs.md").write_text("send_invoice\nresize_image\n")
    listed = await ada.calls("finding_report", text="There are two jobs.", evidence=["jobs.md"])
    await ada.calls("task_done", **held[0], note="The list is in jobs.md.")
    said = await bo.calls("finding_report", text="The docs say 3.", key="job retries", value="3")
    await bo.calls("task_done", **held[1])
    seen = await cy.calls("finding_report", text="Staging makes 5.", key="job retries", value="5")
    return listed["id"], said["id"], seen["id"], held[2]


async def story(folder):
    async with AsyncExitStack() as running:
        first, *workers = team = [Agent(name, folder) for name in ("olive", "ada", "bo", "cy")]
        for agent in team:
            await running.enter_async_context(agent.client)
        await plan(first)
        listed, said, seen, held = await survey(workers, folder)
        await first.calls("finding_review", accept=[listed], promote=True)
        await first.calls("phase_check", evidence=["1=file:jobs.md"])
        first.kill()
        print("The orchestrator is killed. A new one starts cold, and makes two calls.\n")

        second = Agent("otto", folder)
        await running.enter_async_context(second.client)
        told = [await second.reads("mission_status"), await second.reads("finding_review")]
        print(*told, f"Together: {count_tokens(' '.join(told))} tokens.\n", sep="\n\n")

        verdicts = {"accept": [f"{seen}: measured"], "reject": [f"{said}: the docs are old"]}
        memory = (await second.calls("finding_review", **verdicts, promote=True))["promoted"][seen]
        print(await workers[2].reads("task_done", **held))
        print(await second.reads("phase_close", evidence=[f"2=memory:{memory}"]))
        print(await workers[0].reads("task_claim"))


if __name__ == "__main__":
    with tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as temporary:
        asyncio.run(story(Path(temporary)))
