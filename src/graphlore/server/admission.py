"""Read a call's body, and let it wait for its turn or refuse it."""

import math
from contextlib import suppress
from itertools import count
from typing import Any

from pydantic_core import from_json
from starlette.requests import ClientDisconnect, Request
from starlette.responses import JSONResponse, Response
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from graphlore import metrics
from graphlore.errors import ServerBusy
from graphlore.metrics.calls import count_refusal
from graphlore.remote.protocol import MAX_BODY_BYTES, PATH
from graphlore.server.guard import refusal, too_large
from graphlore.server.turns import Turns

_SERVER_ERROR = -32000  # JSON-RPC leaves this code to the server
_RECONNECT_EVERY = 8  # of the calls that had to queue


class Admission:
    def __init__(self, app: ASGIApp, turns: Turns, *, has_other_workers: bool) -> None:
        self._app = app
        self._turns = turns
        self._has_other_workers = has_other_workers
        self._queued = count(1)

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] != "http" or scope["method"] != "POST":
            await self._app(scope, receive, send)
            return
        token = metrics.arrival.set(metrics.Arrival())
        try:
            with suppress(ClientDisconnect):
                await self._serve(scope, receive, send)
        finally:
            metrics.arrival.reset(token)

    async def _serve(self, scope: Scope, receive: Receive, send: Send) -> None:
        # Before the turn, so that a slow sender holds up nobody.
        body = await _read(Request(scope, receive))
        if body is None:
            await too_large()(scope, receive, send)
            return
        receive = _replaying(body, receive)
        rpc = None if scope["path"] == PATH else _json_rpc(body)
        if rpc is not None and rpc.get("method") != "tools/call":
            # A client whose handshake is refused has no memory for the rest of its session.
            await self._app(scope, receive, send)
            return
        try:
            async with self._turns.turn() as had_to_queue:
                await self._app(scope, receive, self._spreading(send) if had_to_queue else send)
        except ServerBusy as error:
            count_refusal(error)
            response = refusal(error) if rpc is None else _json_rpc_refusal(rpc, error)
            await response(scope, receive, self._spreading(send))

    def _spreading(self, send: Send) -> Send:
        """Now and then end a connection to this busy worker, so that an idler one gets the next."""
        if not self._has_other_workers or next(self._queued) % _RECONNECT_EVERY:
            return send

        async def closing(message: Message) -> None:
            if message["type"] == "http.response.start":
                message["headers"] = [*message.get("headers", ()), (b"connection", b"close")]
            await send(message)

        return closing


async def _read(request: Request) -> bytes | None:
    """None if it is over the limit."""
    body = bytearray()
    async for chunk in request.stream():
        body += chunk
        if len(body) > MAX_BODY_BYTES:
            return None
    return bytes(body)


def _replaying(body: bytes, receive: Receive) -> Receive:
    unread: list[Message] = [{"type": "http.request", "body": body}]

    async def replay() -> Message:
        return unread.pop() if unread else await receive()

    return replay


def _json_rpc(body: bytes) -> dict[str, Any]:
    """Empty if it is no message, which the MCP server then says."""
    try:
        message = from_json(body)
    except ValueError:
        return {}
    return message if isinstance(message, dict) else {}


def _json_rpc_refusal(request: dict[str, Any], error: ServerBusy) -> Response:
    """An MCP client shows its model the words of an error only in this form."""
    id = request.get("id") if isinstance(request.get("id"), int | str) else None
    said = {"code": _SERVER_ERROR, "message": str(error)}
    headers = {"Retry-After": str(math.ceil(error.seconds))}
    return JSONResponse({"jsonrpc": "2.0", "id": id, "error": said}, 503, headers)
