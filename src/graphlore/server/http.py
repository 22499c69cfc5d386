"""The HTTP server: /mcp, /api, /metrics, /healthz and /readyz."""

import asyncio
import os
import signal
import socket
import ssl
import threading
import time
from pathlib import Path
from types import FrameType
from typing import NamedTuple

import uvicorn
from fastmcp import FastMCP
from starlette.middleware import Middleware
from starlette.requests import Request
from starlette.responses import JSONResponse, Response

from graphlore.console.app import build_console, with_console
from graphlore.errors import InvalidInput
from graphlore.metrics import recorder
from graphlore.metrics.exposition import CONTENT_TYPE, WorkerState
from graphlore.remote.protocol import MAX_BODY_BYTES, PATH
from graphlore.runtime.workspace import Workspace
from graphlore.server import api
from graphlore.server.admission import Admission
from graphlore.server.guard import Guard
from graphlore.server.readiness import Readiness
from graphlore.server.shared import Shared
from graphlore.server.turns import Turns
from graphlore.util.network import KEEP_ALIVE_SECONDS, is_loopback

_REPORT_SECONDS = 1.0


class Tls(NamedTuple):
    certificate: Path
    key: Path


class _WorkerServer(uvicorn.Server):
    def handle_exit(self, sig: int, frame: FrameType | None) -> None:
        """Ctrl-C reaches a worker twice, and uvicorn would then drop the calls under way."""
        super().handle_exit(signal.SIGTERM, frame)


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


def origin_of(listener: socket.socket, tls: Tls | None) -> str:
    host, port = listener.getsockname()[:2]
    return f"{'https' if tls else 'http'}://{f'[{host}]' if ':' in host else host}:{port}"


def serve_http(
    server: FastMCP,
    workspace: Workspace,
    listener: socket.socket,
    tls: Tls | None,
    shared: Shared,
    workers: int = 1,
) -> None:
    """Answer calls in this process, which is one of `workers` on the same listener."""
    settings, metrics = workspace.settings, shared.exposition
    turns, readiness = Turns(settings.calls_at_once, settings.max_wait), Readiness(workspace)
    recorder.entry_point, recorder.export = "http", metrics

    def report() -> None:
        positions, projects = workspace.positions(), workspace.open_project_count()
        recorder.flush()
        metrics.report(WorkerState(os.getpid(), positions, projects, turns.running, turns.waiting))

    def keep_reporting() -> None:  # for a scrape that reaches another worker
        while True:
            report()
            time.sleep(_REPORT_SECONDS)

    # These use asyncio's threads: calls that wait can take all of Starlette's.
    @server.custom_route("/metrics", methods=["GET"])
    async def exposition(request: Request) -> Response:
        await asyncio.to_thread(report)
        return Response(await asyncio.to_thread(metrics.scrape), media_type=CONTENT_TYPE)

    @server.custom_route("/healthz", methods=["GET"])
    async def health(request: Request) -> Response:
        """A store that is down is no reason to restart: writes are still accepted."""
        if request.method == "HEAD":  # a client asks whether we are frozen, so nothing may wait
            return Response()
        await asyncio.to_thread(report)
        return JSONResponse({"ok": True, "lag": await asyncio.to_thread(metrics.lag)})

    @server.custom_route("/readyz", methods=["GET"])
    async def ready(request: Request) -> Response:
        problems, degraded = await readiness.check()
        if turns.is_refusing:
            degraded = [*degraded, "calls are being refused, since there are too many"]
        answer = {"ready": not problems, "problems": problems, "degraded": degraded}
        return JSONResponse(answer, 503 if problems else 200)

    @server.custom_route(PATH, methods=["POST"])
    async def call(request: Request) -> Response:
        return await api.answer(workspace, request)

    app = server.http_app(
        path="/mcp",
        middleware=[
            Middleware(Guard, settings, shared),
            Middleware(Admission, turns, has_other_workers=workers > 1),
        ],
        stateless_http=True,
        json_response=True,
        host_origin_protection=True,
        allowed_hosts=list(settings.allowed_hosts),
        max_request_body_size=MAX_BODY_BYTES,
    )
    console = build_console(
        workspace, shared.authenticator, shared.rate_limiter, shared.submissions
    )
    config = uvicorn.Config(
        with_console(app, console),
        workers=workers,  # it starts none, but then shares a listener as Windows requires
        log_config=None,
        timeout_keep_alive=KEEP_ALIVE_SECONDS,
        timeout_graceful_shutdown=5,
        ssl_certfile=tls.certificate if tls else None,
        ssl_keyfile=tls.key if tls else None,
    )
    if workers > 1:
        threading.Thread(target=keep_reporting, daemon=True).start()
    (_WorkerServer if workers > 1 else uvicorn.Server)(config).run([listener])
