"""Run the console by itself, for this machine's user."""

import socket
from contextlib import closing

import uvicorn

from graphlore.catalog import CATALOG
from graphlore.console.app import build_console, print_link
from graphlore.console.browser import Browser
from graphlore.console.sign_in import Authenticator
from graphlore.errors import InvalidInput
from graphlore.runtime.workspace import Workspace
from graphlore.settings import Settings

_HOST = "127.0.0.1"
# Otherwise a person's browsing would count as an agent's use in `impact`, `replay` and `usage`.
_LEAVING_NO_TRACE = {"receipts": False, "timings": False}


def serve_console(settings: Settings, port: int, *, open_browser: bool) -> None:
    try:
        listener = socket.create_server((_HOST, port))
    except OSError as error:
        raise InvalidInput(
            f"--port: cannot listen on {port}: {error.strerror}; leave it out to get a free one"
        ) from None
    listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    origin = f"http://{_HOST}:{listener.getsockname()[1]}"
    settings = settings.model_copy(update=_LEAVING_NO_TRACE)
    with (
        closing(Workspace(settings, CATALOG, serving=True)) as opened,
        closing(Browser()) as browser,
    ):

        def announce_next(link: str) -> None:
            browser.close()
            print_link(origin, link)

        authenticator = Authenticator(None, needs_key=False, announce=announce_next)
        print_link(origin, authenticator.link)
        if open_browser:
            browser.open(origin + authenticator.link)
        app = build_console(opened, authenticator)
        config = uvicorn.Config(app, workers=1, log_config=None, timeout_graceful_shutdown=2)
        uvicorn.Server(config).run([listener])
