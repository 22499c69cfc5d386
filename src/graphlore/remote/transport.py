"""One POST to the server. It follows no redirect and uses no proxy: the token goes nowhere else."""

import json
import ssl
from contextlib import closing, suppress
from http.client import HTTPConnection, HTTPException, HTTPResponse, HTTPSConnection
from urllib.parse import quote, urlsplit

from graphlore.errors import GraphloreError, InvalidInput, TooManyCalls
from graphlore.remote import tokens
from graphlore.remote.outage import Silence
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

_KNOCK_SHARE = 0.2  # of the timeout
_NO_TLS = ("WRONG_VERSION_NUMBER", "RECORD_LAYER_FAILURE")  # OpenSSL's words, by its release


class Transport:
    def __init__(self, settings: Settings) -> None:
        """Connects to nothing yet, but refuses settings that would expose the token."""
        try:
            address = urlsplit(settings.server or "")
            self._host, self._port = address.hostname or "", address.port
            self._path = quote(address.path.rstrip("/").removesuffix("/mcp"))
            self._host.encode("idna")
        except ValueError as error:
            raise InvalidInput(f"GRAPHLORE_SERVER: {error}") from None
        if address.scheme not in ("http", "https") or not self._host or address.username:
            raise InvalidInput("GRAPHLORE_SERVER must look like https://host:8000")
        self._tls = _trusting(settings) if address.scheme == "https" else None
        if not (self._tls or is_loopback(self._host) or settings.server_allow_plaintext):
            raise InvalidInput(
                f"GRAPHLORE_SERVER: plain HTTP to {self._host} would send the token and memories "
                "unencrypted; use https://, or set GRAPHLORE_SERVER_ALLOW_PLAINTEXT=true"
            )
        self.token = settings.token.get_secret_value().strip()
        if self.token and not tokens.user_of(self.token):
            raise InvalidInput("GRAPHLORE_TOKEN is not a token that `graphlore key create` printed")
        self.url = f"{address.scheme}://{address.netloc.lower()}{self._path}"
        self._seconds = settings.server_timeout
        self._silence = Silence(settings.home / "spool" / f"{tokens.digest(self.url)[:16]}.silent")

    def post(self, message: Message, agent: str, seconds: float | None = None) -> Reply:
        headers = {"Content-Type": "application/json", AGENT_HEADER: quote(agent)}
        if self.token:
            headers["Authorization"] = f"Bearer {self.token}"
        if self._silence.is_recent():
            self._knock()
        try:
            with closing(self._connection(self._seconds)) as connection:
                connection.connect()
                connection.sock.settimeout(seconds or self._seconds)
                with suppress(ConnectionError, ssl.SSLEOFError):  # it may have refused early
                    body = message.model_dump_json().encode()
                    connection.request("POST", self._path + PATH, body, headers)
                return self._read(connection.getresponse())
        except ssl.SSLCertVerificationError as error:
            raise GraphloreError(
                f"{self.url} has a certificate that is not trusted ({error.verify_message}); "
                "check GRAPHLORE_SERVER_CA"
            ) from None
        except (OSError, HTTPException) as error:
            if isinstance(error, TimeoutError):
                self._silence.note()
            raise Unreachable(f"{self.url} is unreachable ({self._reason(error)})") from None

    def _reason(self, error: OSError | HTTPException) -> str:
        if isinstance(error, ssl.SSLError) and getattr(error, "reason", None) in _NO_TLS:
            return "it does not speak TLS; check its --tls-cert, or use http://"
        if isinstance(error, ConnectionResetError) and not self._tls:
            return "it hung up; if it serves TLS, use https://"
        return getattr(error, "strerror", None) or str(error) or type(error).__name__

    def _knock(self) -> None:
        """Spares a call the whole wait for a server that is still frozen."""
        try:
            with closing(self._connection(_KNOCK_SHARE * self._seconds)) as connection:
                connection.request("GET", f"{self._path}/healthz")
                connection.getresponse()
        except TimeoutError:
            raise Unreachable(f"{self.url} is unreachable (it still does not answer)") from None
        except (OSError, HTTPException):  # the call will meet it too, and say what it is
            pass
        self._silence.end()

    def _connection(self, seconds: float) -> HTTPConnection:
        if self._tls:
            port = self._port or 443
            return HTTPSConnection(self._host, port, timeout=seconds, context=self._tls)
        return HTTPConnection(self._host, self._port or 80, timeout=seconds)

    def _read(self, response: HTTPResponse) -> Reply:
        try:
            said = json.loads(response.read())
            if response.status == 200:
                return Reply.from_json(said)
            kind, message = ERRORS[said["error"]], said["message"]
        except (ValueError, LookupError, TypeError):
            raise self._not_ours(response) from None
        if kind is TooManyCalls:
            raise TooManyCalls(message, float(response.headers.get("Retry-After", 1)))
        raise kind(message)

    def _not_ours(self, response: HTTPResponse) -> GraphloreError:
        said = f"{self.url} answered {response.status} {response.reason}"
        if response.status >= 500:  # a proxy, with nothing behind it
            return Unreachable(said)
        if response.status == 413:  # about this call alone, so it must not hold up a spool
            return InvalidInput(f"{said}; let its proxy pass {MAX_BODY_BYTES >> 20} MiB")
        if response.status == 421:
            return GraphloreError(f"{said}; add {self._host} to its GRAPHLORE_ALLOWED_HOSTS")
        return GraphloreError(f"{said}, and not as Graphlore does; check GRAPHLORE_SERVER")


def _trusting(settings: Settings) -> ssl.SSLContext:
    try:
        return ssl.create_default_context(cafile=settings.server_ca)
    except OSError as error:
        path = settings.server_ca
        raise InvalidInput(f"GRAPHLORE_SERVER_CA: cannot use {path}: {error}") from None
