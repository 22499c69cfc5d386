"""`graphlore serve`."""

import os
import signal
import sys
from contextlib import closing, suppress
from pathlib import Path

import click

from graphlore import metrics
from graphlore.cli.wire import reserve_stdout
from graphlore.diagnostics import start_logging
from graphlore.errors import GraphloreError
from graphlore.settings import load_settings
from graphlore.workspace import Workspace


@click.command()
@click.option("--http", metavar="HOST:PORT", help="Serve /mcp, /metrics and /healthz, not stdio")
@click.option("--allow-remote", is_flag=True, help="Let --http listen beyond loopback, unguarded")
@click.option(
    "--tools", type=click.Choice(["default", "full"]), default="default", help="What to list"
)
@click.option("--project", help="The project of calls that name none")
def serve(http: str | None, allow_remote: bool, tools: str, project: str | None) -> None:
    """Serve the verbs to an agent over MCP."""
    if not http:
        reserve_stdout()
    settings = load_settings(project=project)
    start_logging(settings.log_level)
    metrics.recorder.door = "http" if http else "stdio"
    folder = Path(os.environ.get("CLAUDE_PROJECT_DIR") or Path.cwd())
    with closing(Workspace(settings, serving=True, folder=folder)) as workspace:
        with suppress(GraphloreError):  # a call will report it, where the agent can see it
            workspace.project()  # its models load during the imports
        from graphlore.server.http import listen, serve_http
        from graphlore.server.tools import build_server

        listener = listen(http, allow_remote=allow_remote) if http else None
        server = build_server(workspace, list_all=tools == "full")
        if listener:
            signal.signal(signal.SIGTERM, lambda *_: sys.exit(0))  # uvicorn passes it on when done
            host, port = listener.getsockname()[:2]
            host = f"[{host}]" if ":" in host else host
            click.echo(f"Serving http://{host}:{port}/mcp", err=True)
            serve_http(server, workspace, listener)
        else:
            for stop in (signal.SIGINT, signal.SIGTERM):
                signal.signal(stop, lambda *_: _leave_at_once(workspace))
            server.run(show_banner=False, log_level="WARNING")


def _leave_at_once(workspace: Workspace) -> None:
    """An orderly exit would wait for the thread that is reading stdin."""
    workspace.close()
    os._exit(0)
