"""`graphlore serve`."""

import os
import signal
import sys
from contextlib import closing, suppress
from pathlib import Path

import click

from graphlore import metrics
from graphlore.catalog import CATALOG
from graphlore.cli.keys import make_first_key
from graphlore.cli.stdout_guard import reserve_stdout
from graphlore.errors import GraphloreError, InvalidInput
from graphlore.remote.keyring import Keyring
from graphlore.runtime.workspace import Workspace
from graphlore.server.hook_socket import HookSocket
from graphlore.settings import load_settings
from graphlore.util.diagnostics import start_logging

_FILE = click.Path(dir_okay=False, path_type=Path)


@click.command()
@click.option("--http", metavar="HOST:PORT", help="Serve /mcp, /metrics and /healthz, not stdio")
@click.option("--tls-cert", type=_FILE, help="With --tls-key, serve HTTPS")
@click.option("--tls-key", type=_FILE, help="The certificate's private key")
@click.option(
    "--first-key", type=_FILE, help="Where the first key's token goes; by default, the home"
)
@click.option("--no-key", is_flag=True, help="Trust every caller on this machine; loopback only")
@click.option(
    "--tools",
    type=click.Choice(["default", "full"]),
    default="default",
    help="List the few main tools, or all",
)
@click.option("--project", help="The project of calls that name none")
@click.option(
    "--folder",
    type=click.Path(file_okay=False, path_type=Path),
    help="The repository, for a client that starts servers elsewhere",
)
def serve(
    http: str | None,
    tls_cert: Path | None,
    tls_key: Path | None,
    first_key: Path | None,
    no_key: bool,
    tools: str,
    project: str | None,
    folder: Path | None,
) -> None:
    """Serve the verbs to an agent over MCP."""
    if not http:
        reserve_stdout()
    settings = load_settings(project=project)
    if http and settings.server:
        raise InvalidInput("--http would lend your key to every caller; unset GRAPHLORE_SERVER")
    if not http and (tls_cert or tls_key or first_key or no_key):
        raise InvalidInput("--tls-cert, --tls-key, --first-key and --no-key need --http")
    if first_key and no_key:
        raise InvalidInput("--first-key makes a key and --no-key does without; choose one")
    start_logging(settings.log_level)
    metrics.recorder.entry_point = "http" if http else "stdio"
    folder = Path(folder or os.environ.get("CLAUDE_PROJECT_DIR") or Path.cwd()).absolute()
    with closing(Workspace(settings, CATALOG, serving=True, folder=folder)) as workspace:
        with suppress(GraphloreError):  # a call will report it, where the agent can see it
            if http and not (settings.project or workspace.has_project(workspace.default_project)):
                workspace.warm_up()  # a team server's own folder is nobody's project
            else:
                workspace.project()  # its models load during the imports
        from graphlore.server.http import check_tls, listen, serve_http
        from graphlore.server.tools import build_server

        tls, keyring = check_tls(tls_cert, tls_key), Keyring(settings.home)
        listener = listen(http, has_keys=not no_key) if http else None
        server = build_server(workspace, list_all=tools == "full", over_http=bool(http))
        if listener:
            if not no_key:
                make_first_key(keyring, first_key)
            elif keyring.has_requested_key():
                click.echo("--no-key has no effect: `graphlore key list` shows keys.", err=True)
            signal.signal(signal.SIGTERM, lambda *_: sys.exit(0))  # uvicorn passes it on when done
            host, port = listener.getsockname()[:2]
            host = f"[{host}]" if ":" in host else host
            click.echo(f"Serving {'https' if tls else 'http'}://{host}:{port}/mcp", err=True)
            with suppress(KeyboardInterrupt):
                serve_http(server, workspace, listener, tls, needs_key=not no_key)
        else:
            with closing(HookSocket(workspace)) as hook_socket:
                for stop in (signal.SIGINT, signal.SIGTERM):
                    signal.signal(stop, lambda *_: _exit_now(workspace, hook_socket))
                server.run("stdio", show_banner=False, log_level="WARNING")


def _exit_now(workspace: Workspace, hook_socket: HookSocket) -> None:
    """An orderly exit would wait for the thread that is reading stdin."""
    hook_socket.close()
    workspace.close()
    os._exit(0)
