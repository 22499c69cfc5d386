"""`graphlore serve`."""

import os
import signal
import sys
from contextlib import closing, suppress
from functools import partial
from pathlib import Path

import click

from graphlore import metrics
from graphlore.catalog import CATALOG
from graphlore.cli.commands import run_borrowed_command
from graphlore.cli.keys import make_first_key
from graphlore.cli.stdout_guard import reserve_stdout
from graphlore.errors import GraphloreError, InvalidInput
from graphlore.remote.keyring import Keyring
from graphlore.runtime.workspace import Workspace
from graphlore.server.hook_socket import HookSocket
from graphlore.settings import load_settings
from graphlore.util import descriptors
from graphlore.util.diagnostics import start_logging
from graphlore.util.network import is_loopback

_FILE = click.Path(dir_okay=False, path_type=Path)


@click.command()
@click.option("--http", metavar="HOST:PORT", help="Serve over HTTP, not stdio")
@click.option(
    "--workers", type=click.IntRange(min=1), default=1, help="Processes that answer over HTTP"
)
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
    workers: int,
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
    if not http and workers > 1:
        raise InvalidInput("--workers needs --http; over stdio, each agent starts its own server")
    if first_key and no_key:
        raise InvalidInput("--first-key makes a key and --no-key does without; choose one")
    start_logging(settings.log_level)
    metrics.recorder.entry_point = "http" if http else "stdio"
    folder = Path(folder or os.environ.get("CLAUDE_PROJECT_DIR") or Path.cwd()).absolute()
    descriptors.raise_limit()
    with closing(Workspace(settings, CATALOG, serving=True, folder=folder)) as workspace:
        with suppress(GraphloreError):  # a call will report it, where the agent can see it
            if not http:
                workspace.project()  # its models load during the imports
            elif workers == 1:
                workspace.warm_up()
        if http:
            tls = tls_cert, tls_key
            _serve_http(workspace, http, tls, first_key, workers, no_key, tools == "full")
        else:
            _serve_stdio(workspace, tools == "full")


def _serve_stdio(workspace: Workspace, list_all: bool) -> None:
    from graphlore.server.tools import build_server

    server = build_server(workspace, list_all=list_all)
    run_command = partial(run_borrowed_command, workspace, click.get_current_context().find_root())
    with closing(HookSocket(workspace, run_command)) as hook_socket:
        for stop in (signal.SIGINT, signal.SIGTERM):
            signal.signal(stop, lambda *_: _exit_now(workspace, hook_socket))
        server.run("stdio", show_banner=False, log_level="WARNING")


def _serve_http(
    workspace: Workspace,
    address: str,
    tls_files: tuple[Path | None, Path | None],
    first_key: Path | None,
    workers: int,
    no_key: bool,
    list_all: bool,
) -> None:
    from graphlore.console.app import print_link
    from graphlore.server.http import check_tls, listen, origin_of, serve_http
    from graphlore.server.shared import Shared
    from graphlore.server.tools import build_server
    from graphlore.server.workers import Worker, supervise

    settings, tls = workspace.settings, check_tls(*tls_files)
    listener, keyring = listen(address, has_keys=not no_key), Keyring(settings.home)
    if not no_key:
        make_first_key(keyring, first_key)
    elif keyring.has_requested_key():
        click.echo("--no-key has no effect: `graphlore key list` shows keys.", err=True)
    origin = origin_of(listener, tls)
    needs_key = not (no_key and is_loopback(listener.getsockname()[0]))
    shared = Shared.create(settings, origin, needs_key=needs_key)

    def announce() -> None:
        click.echo(f"Serving {origin}/mcp", err=True)
        print_link(origin, "/" if shared.authenticator.needs_key else shared.authenticator.link)

    signal.signal(signal.SIGTERM, lambda *_: sys.exit(0))  # uvicorn passes it on when done
    with suppress(KeyboardInterrupt):
        if workers > 1:
            worker = Worker(settings, workspace.folder, listener, tls, list_all, workers)
            supervise(worker, shared, announce)
        else:
            server = build_server(workspace, list_all=list_all, over_http=True)
            announce()
            serve_http(server, workspace, listener, tls, shared)


def _exit_now(workspace: Workspace, hook_socket: HookSocket) -> None:
    """An orderly exit would wait for the thread that is reading stdin."""
    hook_socket.close()
    workspace.close()
    os._exit(0)
