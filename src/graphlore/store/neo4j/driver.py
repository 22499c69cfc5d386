"""Connects to the Neo4j that the settings name, and explains the driver's errors."""

import socket
import ssl
from contextlib import ExitStack
from urllib.parse import urlsplit

import neo4j
from neo4j.exceptions import AuthError, ConfigurationError

from graphlore.errors import InvalidInput
from graphlore.settings import Settings
from graphlore.util.network import is_loopback

_SCHEMES = ("bolt", "bolt+s", "neo4j", "neo4j+s")
_DEFAULT_PORT = 7687
# Bolt's magic number, and four slots for versions. The first offers 5.0 to 5.8.
_HANDSHAKE = bytes.fromhex("6060b017 00080805") + bytes(12)


class Address:
    """Where Neo4j is. It refuses settings that would expose memories in transit."""

    def __init__(self, settings: Settings) -> None:
        try:
            uri = urlsplit(settings.neo4j_uri or "")
            self._host, self._port = uri.hostname or "", uri.port or _DEFAULT_PORT
        except ValueError as error:
            raise InvalidInput(f"GRAPHLORE_NEO4J_URI: {error}") from None
        plain_scheme = uri.scheme.partition("+")[0]
        scheme = plain_scheme if settings.neo4j_ca else uri.scheme
        if scheme.endswith("+ssc"):
            raise InvalidInput(
                f"GRAPHLORE_NEO4J_URI: {scheme} does not verify the certificate; "
                "set GRAPHLORE_NEO4J_CA to the file that signed it"
            )
        if scheme not in _SCHEMES or not self._host or uri.username:
            raise InvalidInput(
                "GRAPHLORE_NEO4J_URI must look like bolt+s://host:7687, "
                "with no user or password in it"
            )
        self._tls = _trusting(settings) if settings.neo4j_ca or scheme.endswith("+s") else None
        if not (self._tls or is_loopback(self._host) or settings.neo4j_allow_plaintext):
            raise InvalidInput(
                f"GRAPHLORE_NEO4J_URI: plain Bolt to {self._host} would send memories unencrypted; "
                f"use {scheme}+s://, or set GRAPHLORE_NEO4J_CA or "
                "GRAPHLORE_NEO4J_ALLOW_PLAINTEXT=true"
            )
        self._uri = uri._replace(scheme=plain_scheme).geturl()  # as the driver needs with a context
        self._login = settings.neo4j_user, settings.neo4j_password.get_secret_value()

    def driver(self) -> neo4j.Driver:
        """A new driver, not yet connected."""
        try:
            return neo4j.GraphDatabase.driver(
                self._uri,
                auth=self._login,
                ssl_context=self._tls,
                connection_timeout=10,
                connection_acquisition_timeout=20,
                max_transaction_retry_time=0,
                telemetry_disabled=True,
                notifications_min_severity=neo4j.NotificationMinimumSeverity.OFF,
            )
        except (ConfigurationError, ValueError) as error:
            raise InvalidInput(f"GRAPHLORE_NEO4J_URI: {error}") from None

    def greet(self, timeout: float) -> None:
        """Exchange Bolt's handshake, which even an overloaded server answers. Raises OSError."""
        with ExitStack() as stack:
            peer = stack.enter_context(socket.create_connection((self._host, self._port), timeout))
            if self._tls:
                peer = stack.enter_context(self._tls.wrap_socket(peer, server_hostname=self._host))
            peer.sendall(_HANDSHAKE)
            if not peer.recv(4):
                raise ConnectionResetError


def open_driver(settings: Settings) -> neo4j.Driver:
    return Address(settings).driver()


def explain(error: Exception) -> str:
    """Name the cause of a failure. The driver reports most as the same ServiceUnavailable."""
    text = str(error)
    if isinstance(error, AuthError) or "Security." in text:
        return "refused the login; check GRAPHLORE_NEO4J_USER and GRAPHLORE_NEO4J_PASSWORD"
    cause: BaseException | None = error
    while cause:
        if isinstance(cause, BaseExceptionGroup):
            cause = cause.exceptions[0]
        if isinstance(cause, ssl.SSLCertVerificationError):
            reason = cause.verify_message
            return f"has a certificate that is not trusted ({reason}); check GRAPHLORE_NEO4J_CA"
        if isinstance(cause, ConnectionRefusedError):
            return "is unreachable (connection refused)"
        cause = cause.__cause__ or cause.__context__
    if "handshake" in text or "SSL" in text:
        return "closed the connection at the handshake; check that both sides agree on TLS"
    return f"is unavailable ({' '.join(text.split())[:160]})"


def _trusting(settings: Settings) -> ssl.SSLContext:
    try:
        return ssl.create_default_context(cafile=settings.neo4j_ca)
    except OSError as error:
        raise InvalidInput(f"GRAPHLORE_NEO4J_CA: cannot use {settings.neo4j_ca}: {error}") from None
