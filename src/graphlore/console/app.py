"""The console as an ASGI application: by itself, or at `/` of a server."""

import sys
from functools import partial
from pathlib import Path

from starlette.applications import Starlette
from starlette.exceptions import HTTPException
from starlette.routing import Mount, Route
from starlette.staticfiles import StaticFiles
from starlette.types import ASGIApp, Receive, Scope, Send

from graphlore.console.pages import CHANGES, PAGES
from graphlore.console.repeats import Submissions, once
from graphlore.console.routing import Dispatcher, Page, error_page
from graphlore.console.security_headers import SecurityMiddleware
from graphlore.console.sign_in import Authenticator
from graphlore.errors import GraphloreError
from graphlore.remote.rate_limit import RateLimiter
from graphlore.runtime.workspace import Workspace

_STATIC = Path(__file__).with_name("static")


def build_console(
    workspace: Workspace,
    authenticator: Authenticator,
    rate_limiter: RateLimiter | None = None,
    submissions: Submissions | None = None,
) -> ASGIApp:
    rate_limiter = rate_limiter or RateLimiter(workspace.settings.rate_limit)
    dispatcher = Dispatcher(workspace, authenticator, rate_limiter)
    submissions = submissions or Submissions()
    changes: dict[str, Page] = {
        path: partial(once, submissions, change) for path, change in CHANGES.items()
    }
    changes["/sign-out"] = dispatcher.sign_out
    routes = [
        *(Route(path, partial(dispatcher.serve, page)) for path, page in PAGES.items()),
        *(
            Route(path, partial(dispatcher.serve, do), methods=["POST"])
            for path, do in changes.items()
        ),
        Route("/enter", dispatcher.enter),
        Route("/sign-in", dispatcher.sign_in, methods=["POST"]),
        Mount("/static", StaticFiles(directory=_STATIC)),
    ]
    handlers = dict.fromkeys((GraphloreError, HTTPException, Exception), error_page)
    app = Starlette(routes=routes, exception_handlers=handlers)
    return SecurityMiddleware(app, workspace.settings.allowed_hosts)


def with_console(service: Starlette, console: ASGIApp) -> ASGIApp:
    """Serve the console beside a server, on every path that the server does not use."""
    taken = {_first_part(getattr(route, "path", "")) for route in service.routes}

    async def either(scope: Scope, receive: Receive, send: Send) -> None:
        is_a_page = scope["type"] == "http" and _first_part(scope["path"]) not in taken
        await (console if is_a_page else service)(scope, receive, send)

    return either


def print_link(origin: str, path: str) -> None:
    note = "" if path == "/" else " (works once)"
    print(f"Console: {origin}{path}{note}", file=sys.stderr, flush=True)


def _first_part(path: str) -> str:
    return path.removeprefix("/").partition("/")[0]
