"""The console by itself, for this machine's user."""

import socket
import threading
import webbrowser
from contextlib import closing
from functools import partial

import uvicorn

from graphlore.console.app import build_console, tell
from graphlore.console.entrance import Entrance
from graphlore.errors import InvalidInput
from graphlore.settings import Settings
from graphlore.workspace import Workspace

_HOST = "127.0.0.1"
# Looking is not relying: it would count as an agent's, in `impact`, `replay` and `usage`.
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
    entrance = Entrance(None, on_loopback=True, announce=partial(tell, origin))
    with closing(Workspace(settings.model_copy(update=_LEAVING_NO_TRACE), serving=True)) as opened:
        tell(origin, entrance.link)
        if open_browser:  # in a thread, since some browsers return only when they are closed
            link = origin + entrance.link
            threading.Thread(target=webbrowser.open, args=[link], daemon=True).start()
        app = build_console(opened, entrance)
        uvicorn.Server(uvicorn.Config(app, log_config=None, timeout_graceful_shutdown=2)).run(
            [listener]
        )
