"""What a new user does, run by the Python of an installation in an empty folder.

It takes GRAPHLORE_HOME from its caller, and imports nothing from the checkout.
"""

import asyncio
import importlib
import json
import os
import pkgutil
import shutil
import subprocess
import sys
import sysconfig
from pathlib import Path
from urllib.parse import urljoin
from urllib.request import HTTPCookieProcessor, build_opener, urlopen

from fastmcp import Client
from fastmcp.client.transports import StdioTransport

import graphlore

COMMAND = shutil.which("graphlore", path=sysconfig.get_path("scripts"))
DECISION = "Background jobs go through Celery."
PARAPHRASE = "Which task queue do we use?"  # only the model can find it
NEEDING_AN_EXTRA = ("graphlore.adapters.crewai", "graphlore.adapters.langgraph")
HEARD = {"stderr": subprocess.PIPE, "text": True}
SOURCES = {
    "a.go": "package a\nfunc enqueue() {}",
    "a.java": "class A { void enqueue() {} }",
    "a.js": "function enqueue() {}",
    "a.py": "def enqueue(): pass",
    "a.rs": "fn enqueue() {}",
    "a.ts": "function enqueue(): void {}",
}


def run(*arguments, input="", **environment):
    options = {"capture_output": True, "encoding": "utf-8", "env": os.environ | environment}
    done = subprocess.run(arguments, input=input, **options)
    assert done.returncode == 0, f"{arguments}: {done.stdout}{done.stderr}"
    assert "Warning" not in done.stderr and "Traceback" not in done.stderr, done.stderr
    return done.stdout


def make_a_repository():
    for name, source in SOURCES.items():
        Path(name).write_text(f"{source}\n")
    run("git", "init")
    run("git", "add", ".")
    run("git", "-c", "user.name=Ada", "-c", "user.email=ada@example.org", "commit", "-m", "Start")


def use_the_commands():
    assert "Examples:" in run(COMMAND, "--help")
    completing = {"COMP_WORDS": "graphlore reca", "COMP_CWORD": "1"}
    assert "recall" in run(COMMAND, _GRAPHLORE_COMPLETE="bash_complete", **completing)
    run(COMMAND, "remember", DECISION, "--kind", "decision")
    answer = json.loads(run(COMMAND, "recall", PARAPHRASE, "--json"))
    assert (answer["hits"][0]["text"], answer["degraded"]) == (DECISION, []), answer
    assert ".mcp.json" in run(COMMAND, "init", "--dry-run", "--client", "claude-code")
    event = {"hook_event_name": "SessionStart", "session_id": "one", "cwd": str(Path.cwd())}
    hook = (COMMAND, "hook", "claude-code")
    assert DECISION in run(*hook, input=json.dumps(event), GRAPHLORE_HOOK_TIMEOUT="60")
    assert json.loads(run(COMMAND, "verify", "--json"))["ok"]
    assert "Dramatiq" in run(COMMAND, "demo")


async def ask(server, token=None):
    async with Client(server, auth=token) as client:
        assert (await client.list_tools())[0].name == "recall"
        assert DECISION in (await client.call_tool("recall", {"query": "Celery"})).content[0].text


def address_after(word, server):
    said = []
    for line in server.stderr:
        if line.startswith(word):
            return line.split()[1]
        said.append(line)
    raise AssertionError("".join(said))


def use_the_servers():
    asyncio.run(ask(StdioTransport(COMMAND, ["serve"], dict(os.environ), keep_alive=False)))
    command = [COMMAND, "serve", "--http", "127.0.0.1:0"]
    with subprocess.Popen(command, **HEARD) as server:
        try:
            url = address_after("Serving", server)
            token = Path(os.environ["GRAPHLORE_HOME"], "admin.token").read_text().strip()
            asyncio.run(ask(url, token))
            with urlopen(url.replace("/mcp", "/metrics")) as metrics:
                assert b"graphlore_" in metrics.read()
            with graphlore.open(
                server=url.removesuffix("/mcp"), token=token, server_timeout=60
            ) as memory:
                assert DECISION in memory.recall("Celery", format="text")
        finally:
            server.kill()


def use_the_console():
    with subprocess.Popen([COMMAND, "console", "--no-browser"], **HEARD) as console:
        try:
            link = address_after("Console:", console)
            browser = build_opener(HTTPCookieProcessor())
            for path, wanted in ((link, "<html"), ("/?q=queue+Celery", "Background jobs")):
                with browser.open(urljoin(link, path)) as page:
                    assert wanted in page.read().decode(), path
            with browser.open(urljoin(link, "/static/base.css")) as style:
                assert style.headers.get_content_type() == "text/css"
        finally:
            console.kill()


def use_the_other_dependencies():
    """A call into each, so that a lower bound that is too low shows."""
    for module in pkgutil.walk_packages(graphlore.__path__, "graphlore."):
        if module.name not in ("graphlore.__main__", *NEEDING_AN_EXTRA):
            importlib.import_module(module.name)
    Path("skill").mkdir()
    Path("skill/SKILL.md").write_text("---\nname: greet\ndescription: Greets\n---\n# Greet\nHi.\n")
    Path("skill/greet.py").write_text("print('Hi')\n")
    Path("skill/greet.sh").write_text("echo Hi\n")
    Path(".graphloreignore").write_text("*.key\n")
    with graphlore.open() as memory:
        for name in SOURCES:
            assert "enqueue" in memory.outline(name, format="text"), name
        secret = "It is at postgres://app:s3cr3tw0rd@db/app"
        assert memory.remember(secret, at="8 May 2024")["redacted"]
        assert memory.import_("skill/SKILL.md")["imported"]
        assert memory.skill_admit("skill")["state"] == "admitted"
        assert "config.toml" in memory.init(client="codex", dry_run=True, format="text")
        memory.export_create("bundle.json")
        assert memory.export_verify("bundle.json")["ok"]
        memory.audit("audit.html")
        assert "<html" in Path("audit.html").read_text("utf-8")
        assert memory.cypher()["queries"]


if __name__ == "__main__":
    assert Path(graphlore.__file__).is_relative_to(sys.prefix), graphlore.__file__
    make_a_repository()
    use_the_commands()
    use_the_servers()
    use_the_console()
    use_the_other_dependencies()
