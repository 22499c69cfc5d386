"""What the benchmarks share: where data and vectors are, a client, and tables."""

import json
import os
import sys
from contextlib import asynccontextmanager
from itertools import chain
from pathlib import Path

import platformdirs

import graphlore.server  # noqa: F401 - sets fastmcp up before it is imported

# isort: split
from fastmcp import Client
from fastmcp.client.transports import StdioTransport

DATA = Path(os.environ.get("BENCH_DATA", Path(__file__).parents[2] / "shared" / "data"))
CACHE = platformdirs.user_cache_path("graphlore-bench")
VECTORS = CACHE / "vectors"  # kept between runs, because embedding is most of a first one


def read_json_lines(path):
    with path.open(encoding="utf-8") as file:
        return [json.loads(line) for line in file if line.strip()]


def write_json_lines(path, records):
    with path.open("w", encoding="utf-8") as file:
        file.writelines(json.dumps(record) + "\n" for record in records)
    return path


def environment(home, **settings):
    """For a child process. The store is the one that GRAPHLORE_NEO4J_* names, else embedded."""
    settings = {"home": home, "vector_cache": VECTORS, "project": "bench"} | settings
    return os.environ | {f"GRAPHLORE_{name.upper()}": str(v) for name, v in settings.items()}


@asynccontextmanager
async def mcp_client(home, **settings):
    """A real client, talking to a real server over stdio."""
    command = ["-m", "graphlore", "serve", "--tools", "full"]
    server = StdioTransport(
        sys.executable, command, environment(home, **settings), keep_alive=False
    )
    async with Client(server) as client:
        yield client


async def call_text(client, tool, **arguments):
    return (await client.call_tool(tool, arguments)).content[0].text


async def call_json(client, tool, **arguments):
    return json.loads(await call_text(client, tool, format="json", **arguments))


def print_table(title, header, rows):
    """As Markdown, ready for the docs."""
    print(f"\n### {title}\n")
    for row in chain([header, ["---"] * len(header)], rows):
        cells = (f"{cell:.3f}" if isinstance(cell, float) else str(cell) for cell in row)
        print(f"| {' | '.join(cells)} |", flush=True)
