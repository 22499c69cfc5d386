"""Real Graphlore processes, which take their settings from the test's environment."""

import json
import os
import subprocess
import sys
import threading
from contextlib import contextmanager
from pathlib import Path
from subprocess import PIPE

from tenacity import Retrying, retry_if_exception_type, stop_after_delay, wait_incrementing

GRAPHLORE = [sys.executable, "-m", "graphlore"]
DEADLINE_SECONDS = 240  # only ends a test that has failed


def run(*arguments, input=b"", cwd=None, **environment):
    command = [*GRAPHLORE, *map(str, arguments)]
    done = subprocess.run(
        command, input=input, capture_output=True, cwd=cwd, env=os.environ | environment
    )
    done.stdout, done.stderr = done.stdout.decode(), done.stderr.decode()
    assert "Traceback" not in done.stderr, done.stderr
    return done


def run_json(*arguments, **options):
    done = run(*arguments, "--json", **options)
    assert done.returncode == 0, done.stderr or done.stdout
    return json.loads(done.stdout)


@contextmanager
def process(command, **options):
    with subprocess.Popen(command, **options) as started:
        try:
            yield started
        finally:
            started.kill()


@contextmanager
def http_server(*arguments, **environment):
    """Yields the process, with its address as `url`. It asks for no key."""
    command = [*GRAPHLORE, "serve", "--http", "127.0.0.1:0", "--no-key", *arguments]
    with process(command, stderr=PIPE, text=True, env=os.environ | environment) as server:
        announcement = next(line for line in server.stderr if line.startswith("Serving"))
        server.url = announcement.split()[1].removesuffix("/mcp")
        # A pipe that nobody reads would fill, and stop the server at its next line.
        relay = threading.Thread(target=sys.stderr.writelines, args=[server.stderr])
        relay.start()
        try:
            yield server
        finally:
            server.kill()
            relay.join()


class Wire:
    """A stdio server, seen as the bytes that it sends."""

    def __init__(self, server):
        self.server = server
        client = {"name": "test", "version": "0"}
        self.ask("initialize", protocolVersion="2025-11-25", capabilities={}, clientInfo=client)
        self.send(method="notifications/initialized")

    def send(self, **message):
        self.server.stdin.write(json.dumps({"jsonrpc": "2.0"} | message).encode() + b"\n")
        self.server.stdin.flush()

    def ask(self, method, **params):
        self.send(id=1, method=method, params=params)
        return json.loads(self.server.stdout.readline())

    def call(self, tool, **arguments):
        reply = self.ask("tools/call", name=tool, arguments=arguments | {"format": "json"})
        assert not reply["result"].get("isError"), reply
        return json.loads(reply["result"]["content"][0]["text"])


@contextmanager
def stdio_server(*arguments, command=GRAPHLORE, **environment):
    options = {"stdin": PIPE, "stdout": PIPE, "env": os.environ | environment}
    with process([*command, "serve", *arguments], **options) as server:
        yield Wire(server)


def eventually(check):
    """Repeat `check` until its assertions hold, ever less often, to leave a slow machine time."""
    return Retrying(
        retry=retry_if_exception_type(AssertionError),
        wait=wait_incrementing(0.05, 0.02, max=0.5),
        stop=stop_after_delay(DEADLINE_SECONDS),
        reraise=True,
    )(check)


def git(folder: Path, *arguments, **environment):
    folder.mkdir(parents=True, exist_ok=True)
    person = ["-c", "user.name=Ada", "-c", "user.email=ada@example.org"]
    isolated = {"GIT_CONFIG_GLOBAL": os.devnull, "GIT_CONFIG_NOSYSTEM": "1"}
    command = ["git", "-C", folder, *person, *arguments]
    done = subprocess.run(command, capture_output=True, env=os.environ | isolated | environment)
    assert done.returncode == 0, done.stderr
    return done.stdout.decode().strip()


def texts(reply):
    return [hit["text"] for hit in reply["hits"]]
