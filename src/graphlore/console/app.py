"""The console as an ASGI application: by itself, or at `/` of a server."""

import socket
import sys
from functools import partial
from pathlib import Path

from starlette.applications import Starlette
from starlette.exceptions import HTTPException
from starlette.routing import Mount, Route
from starlette.staticfiles import StaticFiles
from starlette.types import ASGIApp, Receive, Scope, Send

from graphlore.console.pages import CHANGES, PAGES
from graphlore.console.routing import Door, error_page
from graphlore.console.security_headers import Shield
from graphlore.console.sign_in import Entrance
from graphlore.errors import GraphloreError
from graphlore.remote.keyring import Keyring
from graphlore.runtime.workspace import Workspace

_STATIC = Path(__file__).with_name("static")


def build_console(workspace: Workspace, entrance: Entrance) -> ASGIApp:
    door = Door(workspace, entrance)
    changes = CHANGES | {"/sign-out": door.sign_out}
    routes = [
        *(Route(path, partial(door.serve, page)) for path, page in PAGES.items()),
        *(Route(path, partial(door.serve, do), methods=["POST"]) for path, do in changes.items()),
        Route("/enter", door.enter),
        Route("/sign-in", door.sign_in, methods=["POST"]),
        Mount("/static", StaticFiles(directory=_STATIC)),
    ]
    handlers = dict.fromkeys((GraphloreError, HTTPException, Exception), error_page)
    app = Starlette(routes=routes, exception_handlers=handlers)
    return Shield(app, workspace.settings.allowed_hosts)


def with_console(
    service: Starlette,
    workspace: Workspace,
    listener: socket.socket,
    *,
    has_tls: bool,
    needs_key: bool,
) -> ASGIApp:
    """The service keeps its own paths and its own guard. The console gets all the others."""
    host, port = listener.getsockname()[:2]
    origin = f"{'https' if has_tls else 'http'}://{f'[{host}]' if ':' in host else host}:{port}"
    entrance = Entrance(Keyring(workspace.settings.home), needs_key, partial(tell, origin))
    tell(origin, "/" if entrance.needs_key else entrance.link)
    console = build_console(workspace, entrance)
    taken = {_first_part(getattr(route, "path", "")) for route in service.routes}

    async def either(scope: Scope, receive: Receive, send: Send) -> None:
        is_a_page = scope["type"] == "http" and _first_part(scope["path"]) not in taken
        await (console if is_a_page else service)(scope, receive, send)

    return either


def tell(origin: str, path: str) -> None:
    note = "" if path == "/" else " (works once)"
    print(f"Console: {origin}{path}{note}", file=sys.stderr, flush=True)


def _first_part(path: str) -> str:
    return path.removeprefix("/").partition("/")[0]
