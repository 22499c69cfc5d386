"""The HTTP server: /mcp, /api, /metrics and /healthz."""

import asyncio
import socket
import ssl
from pathlib import Path
from typing import NamedTuple

import uvicorn
from fastmcp import FastMCP
from starlette.middleware import Middleware
from starlette.requests import Request
from starlette.responses import JSONResponse, Response

from graphlore.catalog import CATALOG
from graphlore.console.app import with_console
from graphlore.errors import InvalidInput
from graphlore.metrics.exposition import CONTENT_TYPE, Exposition
from graphlore.remote.protocol import MAX_BODY_BYTES, PATH
from graphlore.runtime.workspace import Workspace
from graphlore.server import api
from graphlore.server.guard import Guard
from graphlore.util.network import KEEP_ALIVE_SECONDS, is_loopback


class Tls(NamedTuple):
    certificate: Path
    key: Path


def check_tls(certificate: Path | None, key: Path | None) -> Tls | None:
    if not (certificate and key):
        if certificate or key:
            raise InvalidInput("--tls-cert and --tls-key go together")
        return None
    try:
        ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER).load_cert_chain(certificate, key, password="")
    except OSError as error:
        raise InvalidInput(
            f"--tls-cert and --tls-key should be a PEM certificate and its unencrypted key: {error}"
        ) from None
    return Tls(certificate, key)


def listen(address: str, *, has_keys: bool) -> socket.socket:
    host, _, port = address.rpartition(":")
    host = host.strip("[]") or "127.0.0.1"
    if not port.isdecimal() or int(port) > 65535:
        raise InvalidInput(f"--http: {address!r} should be HOST:PORT, such as 127.0.0.1:8000")
    if not (is_loopback(host) or has_keys):
        raise InvalidInput(
            f"--http: anyone who can reach {host} could read and erase every memory; use "
            "127.0.0.1, or leave out --no-key"
        )
    try:
        family = socket.AF_INET6 if ":" in host else socket.AF_INET
        listener = socket.create_server((host, int(port)), family=family)
    except OSError as error:
        raise InvalidInput(f"--http: cannot listen on {address}: {error.strerror}") from None
    listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    return listener


def serve_http(
    server: FastMCP,
    workspace: Workspace,
    listener: socket.socket,
    tls: Tls | None,
    *,
    needs_key: bool = True,
) -> None:
    listed = [name for name, verb in CATALOG.verbs.items() if verb.reach == "listed"]
    others = set(CATALOG.all_verbs).difference(listed)
    metrics = Exposition(listed, workspace.positions, workspace.settings.timings_home, others)

    # These two use asyncio's threads: calls that wait can take all of Starlette's.
    @server.custom_route("/metrics", methods=["GET"])
    async def exposition(request: Request) -> Response:
        return Response(await asyncio.to_thread(metrics.scrape), media_type=CONTENT_TYPE)

    @server.custom_route("/healthz", methods=["GET"])
    async def health(request: Request) -> Response:
        """A store that is down is no reason to restart: writes are still accepted."""
        return JSONResponse({"ok": True, "lag": await asyncio.to_thread(workspace.lag)})

    @server.custom_route(PATH, methods=["POST"])
    async def call(request: Request) -> Response:
        return await api.answer(workspace, request)

    needs_key = needs_key or not is_loopback(listener.getsockname()[0])
    app = server.http_app(
        path="/mcp",
        middleware=[Middleware(Guard, workspace.settings, needs_key)],
        stateless_http=True,
        json_response=True,
        host_origin_protection=True,
        allowed_hosts=list(workspace.settings.allowed_hosts),
        max_request_body_size=MAX_BODY_BYTES,
    )
    config = uvicorn.Config(
        with_console(app, workspace, listener, has_tls=bool(tls), needs_key=needs_key),
        workers=1,  # or uvicorn reads WEB_CONCURRENCY
        log_config=None,
        timeout_keep_alive=KEEP_ALIVE_SECONDS,
        timeout_graceful_shutdown=5,
        ssl_certfile=tls.certificate if tls else None,
        ssl_keyfile=tls.key if tls else None,
    )
    uvicorn.Server(config).run([listener])
