"""Real servers, and real clients to them. Memory is read from /proc, so on Linux alone."""

import os
import re
import subprocess
import sys
import time
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path

from bench.common import environment, mcp_client

# isort: split
import httpx2
from fastmcp import Client
from fastmcp.client.transports import StdioTransport, StreamableHttpTransport
from prometheus_client.parser import text_string_to_metric_families


def stdio_client(home):
    return mcp_client(home, vector_cache=home / "vectors")


def empty_client():
    command = [str(Path(__file__).with_name("empty_server.py"))]
    return Client(StdioTransport(sys.executable, command, dict(os.environ), keep_alive=False))


@dataclass
class HttpServer:
    url: str
    pid: int

    def client(self, token=None):
        return Client(StreamableHttpTransport(f"{self.url}/mcp", auth=token), timeout=60)

    def samples(self, name):
        page = httpx2.get(f"{self.url}/metrics", timeout=60, trust_env=False).raise_for_status()
        families = text_string_to_metric_families(page.text)
        return [sample for family in families for sample in family.samples if sample.name == name]


@contextmanager
def http_server(home, *options, **popen):
    serve = ["serve", "--http", "127.0.0.1:0", "--no-key", "--tools", "full", *options]
    command = [sys.executable, "-m", "graphlore", *serve]
    settings, log = environment(home, vector_cache=home / "vectors"), home / "server.log"
    with (
        log.open("w") as errors,
        subprocess.Popen(command, env=settings, stderr=errors, **popen) as server,
    ):
        try:
            while not (serving := re.search(r"Serving (\S+)/mcp", log.read_text())):
                if server.poll() is not None:
                    raise SystemExit(f"The server did not start:\n{log.read_text()}")
                time.sleep(0.1)
            yield HttpServer(serving[1], server.pid)
        finally:
            server.terminate()


def stdio_server_pid():
    """The MCP client does not tell which process it started."""
    for folder in Path("/proc").glob("[0-9]*"):
        with suppress(OSError):
            is_child = _status(folder.name, "PPid") == os.getpid()
            if is_child and b"graphlore\0serve" in (folder / "cmdline").read_bytes():
                return int(folder.name)
    return None


def megabytes(pid, *, peak=False):
    """Resident, mapped files included."""
    with suppress(OSError):
        return _status(pid, "VmHWM" if peak else "VmRSS") * 1024 / 1e6
    return float("nan")


def _status(pid, field):
    return int(re.search(rf"^{field}:\s*(\d+)", Path(f"/proc/{pid}/status").read_text(), re.M)[1])
