"""Authenticate and rate-limit an HTTP request, before its body is read."""

import logging
import math
from urllib.parse import unquote

from starlette.datastructures import Headers
from starlette.responses import JSONResponse
from starlette.types import ASGIApp, Receive, Scope, Send

from graphlore.errors import GraphloreError, InvalidInput, LogError, TooManyCalls
from graphlore.metrics.calls import count_refusal
from graphlore.remote import tokens
from graphlore.remote.caller import Caller
from graphlore.remote.keyring import Keyring
from graphlore.remote.protocol import AGENT_HEADER, MAX_BODY_BYTES, BadToken, failure, status_of
from graphlore.server.shared import Shared
from graphlore.settings import Settings

CALLER = "graphlore.caller"  # where in a request's scope the caller is left

_PUBLIC = ("/healthz", "/readyz", "/metrics")  # they hold numbers and fixed words alone

logger = logging.getLogger(__name__)


class Guard:
    def __init__(self, app: ASGIApp, settings: Settings, shared: Shared) -> None:
        self._app = app
        self._keyring = Keyring(settings.home)
        self._rate_limiter = shared.rate_limiter
        self._authenticator = shared.authenticator
        self._local = Caller(settings.agent)
        self._needs_key = False  # once true it stays true, so it need not be asked again

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        app = self._app
        if scope["type"] == "http" and scope["path"] not in _PUBLIC:
            headers = Headers(scope=scope)
            try:
                scope[CALLER] = self._identify(headers).acting_as(_agent(headers))
                if int(headers.get("content-length", 0)) > MAX_BODY_BYTES:
                    app = too_large()
            except GraphloreError as error:
                count_refusal(error)
                app = refusal(error)
        await app(scope, receive, send)

    def _identify(self, headers: Headers) -> Caller:
        try:
            keys = self._keyring.keys()
        except LogError as error:
            logger.error("%s", error)
            raise LogError("the server cannot read its keys; its log says more") from None
        self._needs_key = self._needs_key or self._authenticator.needs_key
        if not self._needs_key:
            return self._local
        scheme, _, token = headers.get("authorization", "").partition(" ")
        if scheme.lower() != "bearer":
            raise BadToken(
                "this server needs a key: set GRAPHLORE_TOKEN, or send `Authorization: Bearer`"
            )
        key = keys.get(tokens.digest(token.strip()))
        if key is None or key.revoked_at:
            raise BadToken("this key is unknown or revoked; ask the server's admin for another")
        if seconds := self._rate_limiter.spend(key.sha256):
            rate = f"{self._rate_limiter.rate:g} calls a second (the server's GRAPHLORE_RATE_LIMIT)"
            raise TooManyCalls(f"this key is over its rate limit of {rate}", seconds)
        return key.caller()


def refusal(error: GraphloreError) -> JSONResponse:
    response = JSONResponse(failure(error), status_of(error))
    if isinstance(error, BadToken):
        response.headers["WWW-Authenticate"] = "Bearer"
    if isinstance(error, TooManyCalls):
        response.headers["Retry-After"] = str(math.ceil(error.seconds))
    return response


def too_large() -> JSONResponse:
    error = InvalidInput(f"the request is over the limit of {MAX_BODY_BYTES >> 20} MiB")
    count_refusal(error)
    return JSONResponse(failure(error), 413)


def _agent(headers: Headers) -> str | None:
    agent = unquote(headers.get(AGENT_HEADER, "")).strip()
    if len(agent) > 512 or not agent.isprintable():
        raise InvalidInput(f"{AGENT_HEADER}: should be a name of up to 512 printable characters")
    return agent or None
