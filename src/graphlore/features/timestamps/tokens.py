"""Requests an RFC 3161 timestamp from an authority, and checks one."""

import hashlib
from datetime import datetime
from importlib.util import find_spec
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple
from urllib.parse import urlsplit

from graphlore.errors import GraphloreError, InvalidInput
from graphlore.recall.hits import iso
from graphlore.util.network import is_loopback

if TYPE_CHECKING:
    from cryptography.x509 import Certificate

MAX_TOKEN_BYTES = 64 * 1024
_SECONDS = 30
_SHA_512 = "2.16.840.1.101.3.4.2.3"


class BadToken(InvalidInput):
    """The token is not a valid timestamp of the message."""


class Timestamp(NamedTuple):
    at: datetime
    is_checked: bool  # against an authority's certificate; else anyone could have made it

    def as_json(self) -> dict[str, str | bool]:
        return {"at": iso(self.at), "checked": self.is_checked}

    def __str__(self) -> str:
        if self.is_checked:
            return f"Anchored at {iso(self.at)}."
        return f"An anchor claims {iso(self.at)}; verify with GRAPHLORE_ANCHOR_CA to check it."


def request_token(url: str, message: bytes, ca: Path) -> bytes:
    """Get and check a token. The authority sees only a SHA-512 digest of the message."""
    _require_library()
    from rfc3161_client import TimestampRequestBuilder

    _roots(ca)  # a bad file is refused before anything is sent
    request = TimestampRequestBuilder().data(message).build()
    token = _post(url, request.as_bytes())
    try:
        check_token(token, message, ca, request.nonce)
    except BadToken as error:
        raise GraphloreError(
            f"nothing was anchored: the answer of {_host(url)} {error}; "
            "check the URL, and that the root certificate is its own"
        ) from None
    return token


def check_token(
    token: bytes, message: bytes, ca: Path | None, nonce: int | None = None
) -> Timestamp:
    _require_library()
    from rfc3161_client import VerificationError, VerifierBuilder, decode_timestamp_response

    if len(token) > MAX_TOKEN_BYTES:
        raise BadToken("is over the limit of 64 KiB")
    try:
        response = decode_timestamp_response(token)
        if response.status != 0:
            raise BadToken(f"is a refusal, with status {response.status}")
        imprint, at = response.tst_info.message_imprint, response.tst_info.gen_time
        said = imprint.hash_algorithm.dotted_string, imprint.message
    except BadToken:
        raise
    except ValueError:
        raise BadToken("is not an RFC 3161 response") from None
    digest = hashlib.sha512(message).digest()
    if said != (_SHA_512, digest):  # the token does not get to choose a weaker hash
        raise BadToken("is the timestamp of something else")
    if ca:
        verifier = VerifierBuilder(roots=_roots(ca), nonce=nonce).build()
        try:
            verifier.verify(response, digest)
        except (VerificationError, ValueError) as error:
            raise BadToken(f"is not vouched for by {ca} ({str(error)[:200]})") from None
    return Timestamp(at, is_checked=ca is not None)


def _roots(ca: Path) -> list["Certificate"]:
    from cryptography.x509 import load_pem_x509_certificates

    try:
        return load_pem_x509_certificates(ca.read_text("utf-8-sig", "replace").encode())
    except OSError as error:
        raise InvalidInput(f"ca: cannot read {ca}: {error.strerror}") from None
    except ValueError:
        raise InvalidInput(
            f"ca: {ca} holds no certificate in PEM; give the authority's root"
        ) from None


def _require_library() -> None:
    """rfc3161-client has no wheel for Windows on ARM, so it is not installed there."""
    if find_spec("rfc3161_client") is None:
        raise GraphloreError(
            "anchors need rfc3161-client; run `pip install rfc3161-client`, which may need Rust"
        )


def _post(url: str, query: bytes) -> bytes:
    import httpx2

    from graphlore.util.endpoint import network_errors, proxy_variables_checked

    host, answer = _host(url), b""
    with proxy_variables_checked():
        client = httpx2.Client(trust_env=not is_loopback(host))
    try:
        with (
            client,
            client.stream(
                "POST",
                url,
                content=query,
                headers={
                    "Content-Type": "application/timestamp-query",
                    "Accept-Encoding": "identity",
                },
                timeout=_SECONDS,
            ) as response,
        ):
            if response.status_code != 200:
                raise GraphloreError(
                    f"nothing was anchored: {host} answered {response.status_code}; check the URL"
                )
            for chunk in response.iter_raw():
                if len(answer := answer + chunk) > MAX_TOKEN_BYTES:
                    break
    except network_errors() as error:
        raise GraphloreError(
            f"nothing was anchored: {host} is unreachable ({error}); check the URL"
        ) from None
    return answer


def _host(url: str) -> str:
    """The URL's host. Messages show nothing else, since the rest can hold a password."""
    try:
        address = urlsplit(url)
    except ValueError as error:
        raise InvalidInput(f"authority: {error}") from None
    if address.scheme not in ("http", "https") or not address.hostname:
        raise InvalidInput("authority: should be a URL like https://host/path")
    return address.hostname
