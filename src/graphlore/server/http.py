"""Serving over HTTP: /mcp, /metrics and /healthz."""

import socket

import uvicorn
from fastmcp import FastMCP
from starlette.concurrency import run_in_threadpool
from starlette.requests import Request
from starlette.responses import JSONResponse, Response

from graphlore.catalog import VERBS
from graphlore.errors import InvalidInput
from graphlore.metrics.exposition import CONTENT_TYPE, Exposition
from graphlore.network import is_loopback
from graphlore.workspace import Workspace

_MAX_BODY_BYTES = 8 * 1024 * 1024  # room for the longest text, even if all of it is escaped


def listen(address: str, *, allow_remote: bool) -> socket.socket:
    host, _, port = address.rpartition(":")
    host = host.strip("[]") or "127.0.0.1"
    if not port.isdecimal() or int(port) > 65535:
        raise InvalidInput(f"--http: {address!r} should be HOST:PORT, such as 127.0.0.1:8000")
    if not (is_loopback(host) or allow_remote):
        raise InvalidInput(
            f"--http: anyone who can reach {host} could read and erase every memory; use "
            "127.0.0.1, or pass --allow-remote where something else guards the port"
        )
    try:
        family = socket.AF_INET6 if ":" in host else socket.AF_INET
        listener = socket.create_server((host, int(port)), family=family)
    except OSError as error:
        raise InvalidInput(f"--http: cannot listen on {address}: {error.strerror}") from None
    listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    return listener


def serve_http(server: FastMCP, workspace: Workspace, listener: socket.socket) -> None:
    metrics = Exposition(VERBS, workspace.positions, workspace.settings.timings_home)

    @server.custom_route("/metrics", methods=["GET"])
    async def exposition(request: Request) -> Response:
        return Response(await run_in_threadpool(metrics.scrape), media_type=CONTENT_TYPE)

    @server.custom_route("/healthz", methods=["GET"])
    async def health(request: Request) -> Response:
        """Healthy while writes are accepted, which they are with the store down."""
        return JSONResponse({"ok": True, "lag": await run_in_threadpool(workspace.lag)})

    app = server.http_app(
        stateless_http=True,
        json_response=True,
        host_origin_protection=True,
        allowed_hosts=list(workspace.settings.allowed_hosts),
        max_request_body_size=_MAX_BODY_BYTES,
    )
    config = uvicorn.Config(app, log_config=None, timeout_graceful_shutdown=5)
    uvicorn.Server(config).run([listener])
