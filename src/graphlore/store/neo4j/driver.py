"""Creates the Neo4j driver from the settings, and explains its errors."""

import ssl
from typing import Any
from urllib.parse import urlsplit

import neo4j
from neo4j.exceptions import AuthError, ConfigurationError

from graphlore.errors import InvalidInput
from graphlore.settings import Settings
from graphlore.util.network import is_loopback

_SCHEMES = ("bolt", "bolt+s", "neo4j", "neo4j+s")


def open_driver(settings: Settings) -> neo4j.Driver:
    """A driver, not yet connected. It refuses settings that would expose memories in transit."""
    try:
        address = urlsplit(settings.neo4j_uri or "")
        host, _ = address.hostname, address.port
    except ValueError as error:
        raise InvalidInput(f"GRAPHLORE_NEO4J_URI: {error}") from None
    scheme = address.scheme
    tls: dict[str, Any] = {}
    if settings.neo4j_ca is not None:
        scheme = scheme.partition("+")[0]  # the driver takes a CA only with the plain scheme
        tls = {"ssl_context": _trusting(settings)}
    if scheme.endswith("+ssc"):
        raise InvalidInput(
            f"GRAPHLORE_NEO4J_URI: {scheme} does not verify the certificate; "
            "set GRAPHLORE_NEO4J_CA to the file that signed it"
        )
    if scheme not in _SCHEMES or not host or address.username:
        raise InvalidInput(
            "GRAPHLORE_NEO4J_URI must look like bolt+s://host:7687, with no user or password in it"
        )
    if not (tls or scheme.endswith("+s") or is_loopback(host) or settings.neo4j_allow_plaintext):
        raise InvalidInput(
            f"GRAPHLORE_NEO4J_URI: plain Bolt to {host} would send memories unencrypted; use "
            f"{scheme}+s://, or set GRAPHLORE_NEO4J_CA or GRAPHLORE_NEO4J_ALLOW_PLAINTEXT=true"
        )
    try:
        return neo4j.GraphDatabase.driver(
            address._replace(scheme=scheme).geturl(),
            auth=(settings.neo4j_user, settings.neo4j_password.get_secret_value()),
            connection_timeout=10,
            connection_acquisition_timeout=20,
            max_transaction_retry_time=0,
            telemetry_disabled=True,
            notifications_min_severity=neo4j.NotificationMinimumSeverity.OFF,
            **tls,
        )
    except (ConfigurationError, ValueError) as error:
        raise InvalidInput(f"GRAPHLORE_NEO4J_URI: {error}") from None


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
