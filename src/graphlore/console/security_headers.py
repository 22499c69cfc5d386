"""Check each request's Host and Origin, and add security headers to each response."""

from collections.abc import Sequence
from fnmatch import fnmatchcase
from urllib.parse import urlsplit

from starlette.datastructures import Headers, MutableHeaders
from starlette.responses import PlainTextResponse, Response
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from graphlore.util.network import is_loopback

_HEADERS = {
    "Content-Security-Policy": (
        "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self'; font-src 'self'; "
        "connect-src 'self'; form-action 'self'; base-uri 'none'; frame-ancestors 'none'"
    ),
    "Cross-Origin-Opener-Policy": "same-origin",
    "Cross-Origin-Resource-Policy": "same-origin",
    "Referrer-Policy": "same-origin",  # under no-referrer, our own forms would send no Origin
    "X-Content-Type-Options": "nosniff",
}


class SecurityMiddleware:
    def __init__(self, app: ASGIApp, allowed_hosts: Sequence[str]) -> None:
        self._app = app
        self._allowed_hosts = [_name_in(host) or host for host in allowed_hosts]

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        async def send_with_headers(message: Message) -> None:
            if message["type"] == "http.response.start":
                headers = MutableHeaders(scope=message)
                headers.update(_HEADERS)
                is_static = scope["path"].startswith("/static/")
                headers["Cache-Control"] = "no-cache" if is_static else "no-store"
            await send(message)

        refusal = self._refusal(scope) if scope["type"] == "http" else None
        await (refusal or self._app)(scope, receive, send_with_headers)

    def _refusal(self, scope: Scope) -> Response | None:
        headers = Headers(scope=scope)
        host = headers.get("host", "")
        if not self._is_ours(_name_in(host), scope):  # as after DNS rebinding
            advice = "This host name is not the server's; add it to GRAPHLORE_ALLOWED_HOSTS."
            return PlainTextResponse(advice, 421)
        # Another port of this machine is another site. A proxy may have changed the scheme.
        if headers.get("origin") not in (None, f"http://{host}", f"https://{host}"):
            return PlainTextResponse("Another site may not use the console.", 403)
        return None

    def _is_ours(self, name: str, scope: Scope) -> bool:
        address = (scope.get("server") or [None])[0]
        is_allowed = any(fnmatchcase(name, pattern) for pattern in self._allowed_hosts)
        return is_loopback(name) or name == address or is_allowed


def _name_in(host: str) -> str:
    try:
        return urlsplit(f"//{host}").hostname or ""
    except ValueError:
        return ""
