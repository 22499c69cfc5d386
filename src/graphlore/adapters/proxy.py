"""A loopback proxy to one model endpoint. Traffic passes unchanged, and turns are recorded."""

import socket
from collections.abc import AsyncIterator
from contextlib import suppress

import anyio
import httpx2
import uvicorn
from starlette.requests import ClientDisconnect, Request
from starlette.responses import JSONResponse, Response, StreamingResponse
from starlette.types import Receive, Scope, Send

from graphlore.adapters.chat_formats import is_chat, read_chat
from graphlore.adapters.conversation import ConversationMemory
from graphlore.adapters.recorder import Copy, record_when_read
from graphlore.errors import InvalidInput
from graphlore.util.endpoint import network_errors, proxy_variables_checked
from graphlore.util.network import KEEP_ALIVE_SECONDS, is_loopback

# They describe one connection, and not the message (RFC 9110, 7.6.1).
_HOP_BY_HOP = {
    *(b"connection", b"keep-alive", b"proxy-authenticate", b"proxy-authorization"),
    *(b"proxy-connection", b"te", b"trailer", b"transfer-encoding", b"upgrade", b"host", b"expect"),
}
_TIMEOUT = httpx2.Timeout(3600, connect=10)


def endpoint(url: str, *, allow_plaintext: bool = False) -> httpx2.URL:
    with suppress(httpx2.InvalidURL):
        found = httpx2.URL(url.strip())
        if found.scheme in ("http", "https") and found.host and not (found.userinfo or found.query):
            if found.scheme == "http" and not (is_loopback(found.host) or allow_plaintext):
                raise InvalidInput(
                    "keys and prompts would travel unencrypted; use https://, or --allow-plaintext"
                )
            return found
    raise InvalidInput(
        "the endpoint should be a URL with no password or query, such as http://localhost:11434"
    )


def listen(port: int, upstream: httpx2.URL) -> socket.socket:
    if is_loopback(upstream.host) and upstream.port == port:
        raise InvalidInput(f"--port: {port} is the endpoint's own; choose another")
    try:
        return socket.create_server(("127.0.0.1", port))
    except OSError as error:
        raise InvalidInput(
            f"--port: cannot listen on {port}: {error.strerror}; choose another"
        ) from None


class Proxy:
    """An ASGI application."""

    def __init__(self, upstream: httpx2.URL, conversation: ConversationMemory) -> None:
        self._upstream, self._conversation = upstream, conversation
        with proxy_variables_checked():
            self._client = httpx2.AsyncClient(
                timeout=_TIMEOUT,
                limits=httpx2.Limits(max_connections=None),
                trust_env=not is_loopback(upstream.host),
            )

    def server(self) -> uvicorn.Server:
        config = uvicorn.Config(
            self,
            workers=1,  # or uvicorn reads WEB_CONCURRENCY
            log_config=None,
            access_log=False,  # a query string may hold a key
            server_header=False,
            date_header=False,
            lifespan="off",
            ws="none",
            timeout_keep_alive=KEEP_ALIVE_SECONDS,
            timeout_graceful_shutdown=5,
        )
        return uvicorn.Server(config)

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        request, sent = Request(scope, receive), Copy()
        if refusal := _refusal(request):
            return await refusal(scope, receive, send)
        try:
            answer = await self._client.send(self._forwarded(request, sent), stream=True)
        except ClientDisconnect:
            return None
        except network_errors() as error:
            why = f"{self._upstream.netloc.decode()} is out of reach ({type(error).__name__})"
            return await _error(502, why)(scope, receive, send)
        try:
            path = answer.request.url.path
            if is_chat(request.method, path) and (chat := read_chat(path, bytes(sent))):
                record_when_read(self._conversation, chat, answer)
            response = StreamingResponse(answer.aiter_raw(), answer.status_code)
            response.raw_headers = _end_to_end(answer.headers.raw)
            # If the endpoint breaks off, so does the connection: the client must see it too.
            with suppress(ClientDisconnect, httpx2.TransportError):
                await response(scope, receive, send)
        finally:
            with anyio.CancelScope(shield=True):
                await answer.aclose()

    def _forwarded(self, request: Request, sent: Copy) -> httpx2.Request:
        async def body() -> AsyncIterator[bytes]:
            async for chunk in request.stream():
                yield sent.take(chunk)

        query = request.scope["query_string"]
        target = self._upstream.raw_path.rstrip(b"/") + request.scope["raw_path"]
        has_body = "content-length" in request.headers or "transfer-encoding" in request.headers
        return httpx2.Request(
            request.method,
            self._upstream.copy_with(raw_path=target + (b"?" + query if query else b"")),
            headers=_end_to_end(request.headers.raw),
            content=body() if has_body else None,
            extensions={"timeout": _TIMEOUT.as_dict()},
        )


def _refusal(request: Request) -> Response | None:
    """Refuse a request from a web page, which could plant turns, or one for another endpoint."""
    host = request.headers.get("host", "")
    if not is_loopback(host.rpartition(":")[0] or host):
        return _error(421, "this proxy answers only as 127.0.0.1 or localhost")
    if "origin" in request.headers:
        return _error(403, "this proxy does not serve web pages")
    if not request.scope["raw_path"].startswith(b"/") or ".." in request.scope["path"].split("/"):
        return _error(400, "the path should lie under the endpoint; use this as the base URL")
    return None


def _error(status: int, message: str) -> Response:
    return JSONResponse({"error": {"type": "graphlore_proxy", "message": message}}, status)


def _end_to_end(headers: list[tuple[bytes, bytes]]) -> list[tuple[bytes, bytes]]:
    named = b",".join(value for name, value in headers if name.lower() == b"connection")
    dropped = _HOP_BY_HOP | {name.strip() for name in named.lower().split(b",")}
    return [(name.lower(), value) for name, value in headers if name.lower() not in dropped]
