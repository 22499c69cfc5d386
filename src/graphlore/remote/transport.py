"""HTTP to a team server. It follows no redirect and uses no proxy: the token goes nowhere else."""

import json
import math
import random
import ssl
import time
from collections.abc import Iterator
from concurrent.futures import FIRST_COMPLETED, Future, wait
from contextlib import suppress
from functools import partial
from typing import Any
from urllib.parse import quote, urlsplit

import httpx2

from graphlore.errors import GraphloreError, InvalidInput, ServerBusy, TooManyCalls
from graphlore.remote import tokens
from graphlore.remote.protocol import (
    AGENT_HEADER,
    ERRORS,
    MAX_BODY_BYTES,
    PATH,
    Message,
    Unreachable,
)
from graphlore.remote.retry_after import RetryAfter, seconds_in
from graphlore.reply import Reply
from graphlore.settings import Settings
from graphlore.util.load import ORDINARY_SLOWDOWN, slowdown
from graphlore.util.network import is_loopback
from graphlore.util.threads import in_background

_CHECK_SECONDS = 0.25  # between checks of whether the server lives, while a call waits
_SILENCE_SECONDS = 1.5  # for its answer to one, so a freeze is noticed in under two
_SILENCE_SHARE = 0.3  # of GRAPHLORE_SERVER_TIMEOUT, where that gives longer
_SLOW_CALL_PATIENCE = 10  # heavy work may stall a server, and would be costly to give up on
_MOST_EXTRA = 5  # times the usual silence, however busy the machine is
_JITTER = 0.5  # of a wait, so that those who were refused together do not return together
_NO_TLS = ("WRONG_VERSION_NUMBER", "RECORD_LAYER_FAILURE")  # OpenSSL's words, by its release


class Transport:
    def __init__(self, settings: Settings) -> None:
        """Connects to nothing yet, but refuses settings that would expose the token."""
        try:
            address = urlsplit(settings.server or "")
            self._host, _ = address.hostname or "", address.port  # which checks the port
            path = quote(address.path.rstrip("/").removesuffix("/mcp"))
            self._host.encode("idna")
            self.url = f"{address.scheme}://{address.netloc.lower()}{path}"
            httpx2.URL(self.url)
        except (ValueError, httpx2.InvalidURL) as error:
            raise InvalidInput(f"GRAPHLORE_SERVER: {error}") from None
        if address.scheme not in ("http", "https") or not self._host or address.username:
            raise InvalidInput("GRAPHLORE_SERVER must look like https://host:8000")
        self._tls = _tls_context(settings) if address.scheme == "https" else None
        if not (self._tls or is_loopback(self._host) or settings.server_allow_plaintext):
            raise InvalidInput(
                f"GRAPHLORE_SERVER: plain HTTP to {self._host} would send the token and memories "
                "unencrypted; use https://, or set GRAPHLORE_SERVER_ALLOW_PLAINTEXT=true"
            )
        self.token = settings.token.get_secret_value().strip()
        if self.token and not tokens.user_of(self.token):
            raise InvalidInput("GRAPHLORE_TOKEN is not a token that `graphlore key create` printed")
        self._seconds = settings.server_timeout
        self._retry_after = RetryAfter(
            settings.home / "spool" / f"{tokens.digest(self.url)[:16]}.busy"
        )
        self._silent_until = -math.inf

    def post(
        self, message: Message, agent: str, seconds: float | None = None, *, is_slow: bool = False
    ) -> Reply:
        """Send a call, and wait `seconds` for the answer of a server that is alive.

        A busy server is asked again when it said, as long as that is within the timeout.
        """
        seconds = seconds or self._seconds
        deadline = time.monotonic() + (seconds if is_slow else self._seconds)
        pause = self._retry_after.seconds_left()
        while pause < (left := deadline - time.monotonic()):
            time.sleep(min(left, pause * random.uniform(1, 1 + _JITTER)))
            try:
                return self._read(self._send(message, agent, seconds, is_slow))
            except ServerBusy as error:
                pause = error.seconds
                self._retry_after.note(pause)
        raise ServerBusy(f"{self.url} is busy; try again in {math.ceil(pause)} s", pause)

    def _send(self, message: Message, agent: str, seconds: float, is_slow: bool) -> httpx2.Response:
        if time.monotonic() < self._silent_until:  # one command may make several calls
            raise self._silent()
        headers = {"Content-Type": "application/json", AGENT_HEADER: quote(agent)}
        if self.token:
            headers["Authorization"] = f"Bearer {self.token}"
        body = message.model_dump_json().encode()

        def request() -> httpx2.Response:
            with self._client(httpx2.Timeout(seconds, connect=self._seconds)) as client:
                return client.post(self.url + PATH, content=body, headers=headers)

        answer = in_background(request)
        self._wait_while_alive(answer, _SLOW_CALL_PATIENCE if is_slow else 1)
        try:
            return answer.result()
        except httpx2.RequestError as error:
            raise self._explained(error) from None

    def _wait_while_alive(self, answer: Future[Any], patience: float) -> None:
        """A slow or busy server still answers a health check at once. A frozen one does not."""
        silence = patience * max(_SILENCE_SECONDS, _SILENCE_SHARE * self._seconds)
        while not wait([answer], patience * _CHECK_SECONDS).done:
            check = in_background(partial(self._check_health, (2 + _MOST_EXTRA) * silence))
            is_heard = partial(_any_done, [answer, check])
            if not (is_heard(silence) or is_heard(self._extra_share() * silence)):
                self._silent_until = time.monotonic() + _SILENCE_SECONDS
                raise self._silent()

    def _extra_share(self) -> float:
        """How much longer to wait for a server that shares this machine, if that is overloaded."""
        extra = slowdown() / ORDINARY_SLOWDOWN - 1 if is_loopback(self._host) else 0
        return min(max(extra, 0), _MOST_EXTRA)

    def _check_health(self, seconds: float) -> None:
        """Any answer or error will do: the call itself meets an error too, and says what it is."""
        with suppress(httpx2.RequestError), self._client(httpx2.Timeout(seconds)) as client:
            client.head(f"{self.url}/healthz")

    def _silent(self) -> Unreachable:
        return Unreachable(f"{self.url} is unreachable (it does not answer)")

    def _client(self, timeout: httpx2.Timeout) -> httpx2.Client:
        """One for each request, so that no connection goes stale or is shared with a fork."""
        # Plain HTTP gets an empty context, since loading the authorities is slow.
        tls = self._tls or ssl.SSLContext(ssl.PROTOCOL_TLS_CLIENT)
        return httpx2.Client(verify=tls, timeout=timeout, trust_env=False, follow_redirects=False)

    def _explained(self, error: httpx2.RequestError) -> GraphloreError:
        cause = next((each for each in _causes(error) if isinstance(each, OSError)), error)
        if isinstance(cause, ssl.SSLCertVerificationError):
            return GraphloreError(
                f"{self.url} has a certificate that is not trusted ({cause.verify_message}); "
                "check GRAPHLORE_SERVER_CA"
            )
        if isinstance(cause, ssl.SSLError) and getattr(cause, "reason", None) in _NO_TLS:
            reason = "it does not speak TLS; check its --tls-cert, or use http://"
        elif isinstance(error, httpx2.ReadError | httpx2.RemoteProtocolError) and not self._tls:
            reason = "it hung up; if it serves TLS, use https://"
        else:
            reason = getattr(cause, "strerror", None) or str(cause) or type(cause).__name__
        return Unreachable(f"{self.url} is unreachable ({reason})")

    def _read(self, response: httpx2.Response) -> Reply:
        try:
            answer = json.loads(response.content)
            if response.status_code == 200:
                return Reply.from_json(answer)
            kind, message = ERRORS[answer["error"]], answer["message"]
        except (ValueError, LookupError, TypeError):
            raise self._unexpected(response) from None
        if kind in (TooManyCalls, ServerBusy):
            refusal = ServerBusy if kind is ServerBusy else TooManyCalls
            raise refusal(message, seconds_in(response.headers.get("Retry-After")))
        raise kind(message)

    def _unexpected(self, response: httpx2.Response) -> GraphloreError:
        """The error for an answer that did not come from Graphlore."""
        said = f"{self.url} answered {response.status_code} {response.reason_phrase}"
        if response.status_code in (429, 503) and "Retry-After" in response.headers:
            return ServerBusy(said, seconds_in(response.headers["Retry-After"]))
        if response.status_code >= 500:  # a proxy, with nothing behind it
            return Unreachable(said)
        if response.status_code == 413:  # about this call alone, so it must not hold up a spool
            return InvalidInput(f"{said}; let its proxy pass {MAX_BODY_BYTES >> 20} MiB")
        if response.status_code == 421:
            return GraphloreError(f"{said}; add {self._host} to its GRAPHLORE_ALLOWED_HOSTS")
        return GraphloreError(f"{said}, and not as Graphlore does; check GRAPHLORE_SERVER")


def _any_done(futures: list[Future[Any]], seconds: float) -> bool:
    return bool(wait(futures, seconds, FIRST_COMPLETED).done)


def _causes(error: BaseException | None) -> Iterator[BaseException]:
    """The error and those behind it. httpx wraps the socket's own."""
    while error:
        yield error
        error = error.__cause__ or error.__context__


def _tls_context(settings: Settings) -> ssl.SSLContext:
    try:
        return ssl.create_default_context(cafile=settings.server_ca)
    except OSError as error:
        path = settings.server_ca
        raise InvalidInput(f"GRAPHLORE_SERVER_CA: cannot use {path}: {error}") from None
