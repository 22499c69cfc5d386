"""HTTP to a team server. It follows no redirect and uses no proxy: the token goes nowhere else."""

import json
import ssl
from collections.abc import Iterator
from urllib.parse import quote, urlsplit

import httpx2

from graphlore.errors import GraphloreError, InvalidInput, TooManyCalls
from graphlore.remote import tokens
from graphlore.remote.outage import RecentTimeout
from graphlore.remote.protocol import (
    AGENT_HEADER,
    ERRORS,
    MAX_BODY_BYTES,
    PATH,
    Message,
    Unreachable,
)
from graphlore.reply import Reply
from graphlore.settings import Settings
from graphlore.util.network import is_loopback

_PROBE_SHARE = 0.2  # of the timeout, for asking whether a frozen server is back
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
        self._timeout_mark = RecentTimeout(
            settings.home / "spool" / f"{tokens.digest(self.url)[:16]}.silent"
        )

    def post(self, message: Message, agent: str, seconds: float | None = None) -> Reply:
        headers = {"Content-Type": "application/json", AGENT_HEADER: quote(agent)}
        if self.token:
            headers["Authorization"] = f"Bearer {self.token}"
        if self._timeout_mark.is_recent():
            self._probe()
        timeout = httpx2.Timeout(seconds or self._seconds, connect=self._seconds)
        body = message.model_dump_json().encode()
        try:
            with self._client(timeout) as client:
                response = client.post(self.url + PATH, content=body, headers=headers)
        except httpx2.RequestError as error:
            if isinstance(error, httpx2.TimeoutException):
                self._timeout_mark.note()
            raise self._explained(error) from None
        return self._read(response)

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

    def _probe(self) -> None:
        """Fail quickly if the server is still frozen, so that the call does not wait in full."""
        try:
            with self._client(httpx2.Timeout(_PROBE_SHARE * self._seconds)) as client:
                client.get(f"{self.url}/healthz")
        except httpx2.TimeoutException:
            raise Unreachable(f"{self.url} is unreachable (it still does not answer)") from None
        except httpx2.RequestError:  # the call will meet it too, and say what it is
            pass
        self._timeout_mark.clear()

    def _read(self, response: httpx2.Response) -> Reply:
        try:
            answer = json.loads(response.content)
            if response.status_code == 200:
                return Reply.from_json(answer)
            kind, message = ERRORS[answer["error"]], answer["message"]
        except (ValueError, LookupError, TypeError):
            raise self._unexpected(response) from None
        if kind is TooManyCalls:
            raise TooManyCalls(message, float(response.headers.get("Retry-After", 1)))
        raise kind(message)

    def _unexpected(self, response: httpx2.Response) -> GraphloreError:
        """The error for an answer that did not come from Graphlore."""
        said = f"{self.url} answered {response.status_code} {response.reason_phrase}"
        if response.status_code >= 500:  # a proxy, with nothing behind it
            return Unreachable(said)
        if response.status_code == 413:  # about this call alone, so it must not hold up a spool
            return InvalidInput(f"{said}; let its proxy pass {MAX_BODY_BYTES >> 20} MiB")
        if response.status_code == 421:
            return GraphloreError(f"{said}; add {self._host} to its GRAPHLORE_ALLOWED_HOSTS")
        return GraphloreError(f"{said}, and not as Graphlore does; check GRAPHLORE_SERVER")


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
