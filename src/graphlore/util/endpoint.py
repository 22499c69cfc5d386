"""An OpenAI-compatible endpoint, such as Ollama's, for an embedding or a language model."""

import sys
import time
from collections.abc import Iterator
from contextlib import contextmanager
from functools import partial
from typing import Any

import httpx2
from pydantic import SecretStr

from graphlore.errors import InvalidInput, ModelUnavailable
from graphlore.util.network import is_loopback
from graphlore.util.threads import in_background

_MAX_REPLY_BYTES = 16 * 2**20
_QUOTED_CHARS = 160
_ADVICE = {
    401: "check {0}_KEY",
    403: "check {0}_KEY",
    404: "check {0}_URL, and the model's name in {0}",
    429: "try again later",
}


class BadRequest(ModelUnavailable):
    """The endpoint found fault with what the request holds."""

    def __init__(self, message: str, reply: str) -> None:
        super().__init__(message)
        self.reply = reply


@contextmanager
def proxy_variables_checked() -> Iterator[None]:
    """Turn a bad proxy variable into a plain error. Create the HTTP client inside this block."""
    try:
        yield
    except (ValueError, httpx2.InvalidURL):  # its words may hold the proxy's password
        raise InvalidInput(
            "HTTPS_PROXY, HTTP_PROXY and ALL_PROXY should each be a URL that begins with http://, "
            "https://, socks5:// or socks5h://, and NO_PROXY a list of hosts"
        ) from None


def network_errors() -> tuple[type[Exception], ...]:
    """The errors that a request can raise. httpx lets socksio's through, if it has imported it."""
    socksio = sys.modules.get("socksio")
    return httpx2.HTTPError, httpx2.InvalidURL, *([socksio.SOCKSError] if socksio else [])


class Endpoint:
    def __init__(self, setting: str, url: str | None, route: str, key: SecretStr) -> None:
        """`setting` begins the names of the settings that errors point to: GRAPHLORE_LLM, say."""
        self._setting, self._key = setting, key.get_secret_value().strip()
        self._url = _joined(setting, url or "", route)
        self.host = self._url.netloc.decode()  # the rest of a URL may hold a secret
        is_local = is_loopback(self._url.host)
        if not (self._key.isascii() and self._key.isprintable()):
            raise InvalidInput(f"{setting}_KEY should be printable ASCII")
        if self._key and self._url.scheme == "http" and not is_local:
            raise InvalidInput(f"{setting}_KEY would travel unencrypted; use an https:// URL")
        with proxy_variables_checked():
            self._client = httpx2.Client(
                headers={"Authorization": f"Bearer {self._key}"} if self._key else {},
                trust_env=not is_local,  # what is meant for this machine goes through no proxy
            )

    def post(self, request: dict[str, Any], seconds: float) -> bytes:
        """The body of a successful reply. Else it raises ModelUnavailable."""
        try:  # the client's own time-out is for each read, so a trickle would outlast it
            return in_background(partial(self._exchange, request, seconds)).result(seconds)
        except (TimeoutError, httpx2.TimeoutException):
            raise ModelUnavailable(
                f"{self.host} did not answer in {seconds:g} s; "
                f"check it, or raise {self._setting}_TIMEOUT"
            ) from None
        except network_errors() as error:
            raise ModelUnavailable(
                f"{self.host} is out of reach: {self._quote(error)}; "
                f"start it, or correct {self._setting}_URL"
            ) from None

    def close(self) -> None:
        self._client.close()

    def _exchange(self, request: dict[str, Any], seconds: float) -> bytes:
        content, deadline = bytearray(), time.monotonic() + seconds
        with self._client.stream("POST", self._url, json=request, timeout=seconds) as response:
            for chunk in response.iter_bytes():
                content += chunk
                if time.monotonic() > deadline:  # nobody is waiting any more
                    raise TimeoutError
                if len(content) > _MAX_REPLY_BYTES:
                    raise ModelUnavailable(f"the reply of {self.host} is over the limit of 16 MiB")
        if not response.is_success:
            reply = content.decode(errors="replace")
            advice = _ADVICE.get(response.status_code, "see that server's log")
            said = f"{self.host} answered {response.status_code}: {self._quote(reply)}; "
            if response.status_code in (400, 422):
                raise BadRequest(said + advice, reply)
            raise ModelUnavailable(said + advice.format(self._setting))
        return bytes(content)

    def _quote(self, said: object) -> str:
        text = str(said).replace(self._key, "…") if self._key else str(said)
        return "".join(filter(str.isprintable, " ".join(text[:_QUOTED_CHARS].split())))


def _joined(setting: str, base: str, route: str) -> httpx2.URL:
    """The base may already end in the route."""
    try:
        url = httpx2.URL(base.strip())
    except httpx2.InvalidURL:
        url = httpx2.URL()
    if url.scheme not in ("http", "https") or not url.host:
        raise InvalidInput(f"set {setting}_URL, such as http://localhost:11434/v1")
    return url.copy_with(path=url.path.rstrip("/").removesuffix(route).rstrip("/") + route)
