"""Putting a mask where a secret was. The rules are loaded only for a text that could hold one."""

import hashlib
import re
from collections.abc import Callable
from typing import Any

MASK = "[REDACTED]"

_UNGUESSABLE_BYTES = 20
# Every secret is assigned to something, follows a flag, or is long.
_COULD_HOLD_ONE = re.compile(r"[=:]| -|[!-~]{16}")
_COULD_NAME_ONE = re.compile(r"pass|pwd|secret|token|key|authorization|cookie", re.IGNORECASE)


def redact(text: str) -> str:
    return _replace_secrets(text, lambda secret: MASK)


def redact_keeping_lines(text: str) -> str:
    """What follows a private key stays on its own line number."""
    return _replace_secrets(text, lambda secret: MASK + "\n" * secret.count(b"\n"))


def redact_name(name: str) -> str:
    """Names that differ only in a long secret stay apart, so that one replaces no other."""

    def tagged(secret: bytes) -> str:
        if len(secret) < _UNGUESSABLE_BYTES:  # a digest would let it be guessed
            return MASK
        return f"{MASK[:-1]}-{hashlib.sha256(secret).hexdigest()[:6]}]"

    return _replace_secrets(name, tagged)


def redact_json(value: Any) -> Any:
    """A copy with every string masked, and the whole value of a field such as `password`."""
    if isinstance(value, str):
        return redact(value)
    if isinstance(value, list | tuple):
        return type(value)(map(redact_json, value))
    if isinstance(value, dict):
        return {
            redact_name(name) if isinstance(name, str) else name: _field(str(name), item)
            for name, item in value.items()
        }
    return value


def is_masked(text: str) -> bool:
    return MASK[:-1] in text


def _field(name: str, value: Any) -> Any:
    if isinstance(value, str) and _COULD_NAME_ONE.search(name):
        from graphlore.capture.redaction.scanner import is_secret_field

        if is_secret_field(_bytes(name), _bytes(value)):
            return MASK
    return redact_json(value)


def _replace_secrets(text: str, mask: Callable[[bytes], str]) -> str:
    if not _COULD_HOLD_ONE.search(text):
        return text
    from graphlore.capture.redaction.scanner import secrets_in

    data, parts, done = _bytes(text), [], 0
    for start, end in secrets_in(data):
        parts += [data[done:start], mask(data[start:end]).encode()]
        done = end
    return b"".join([*parts, data[done:]]).decode(errors="surrogatepass") if parts else text


def _bytes(text: str) -> bytes:
    return text.encode(errors="surrogatepass")
