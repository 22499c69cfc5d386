"""Replaces secrets with a mask. Only the value is replaced, and masking twice is safe.

What is marked private is removed too. The rules in `detection/` are loaded only for a text that
could hold a secret.
"""

import hashlib
import re
from collections.abc import Callable
from typing import Any

from graphlore.features.privacy.detection.names import SURELY, sureness
from graphlore.features.privacy.detection.values import is_secret
from graphlore.text.private import without_private

MASK = "[REDACTED]"

_UNGUESSABLE_BYTES = 20
_NAME_CHARS = 200
_MOST_PASSES = 3
# A short single word holds none, and most arguments are such.
_COULD_HOLD_ONE = re.compile(r"[^\w-]|.{16}")
_LINKING_WORDS = {"is", "was", "has", "equals", "=", "set", "to", "value", "of"}


def redact(text: str) -> str:
    return _replace_secrets(without_private(text), lambda secret: MASK)


def redact_keeping_lines(text: str) -> str:
    """Like `redact`, but every line keeps its number, even after a private key."""
    text = without_private(text, keep_lines=True)
    return _replace_secrets(text, lambda secret: MASK + "\n" * secret.count("\n"))


def redact_name(name: str) -> str:
    """Mask a key or a path. A long secret leaves a short digest, so that names stay distinct."""

    def tagged(secret: str) -> str:
        data = secret.encode(errors="surrogatepass")
        if len(data) < _UNGUESSABLE_BYTES:  # a digest would let it be guessed
            return MASK
        return f"{MASK[:-1]}-{hashlib.sha256(data).hexdigest()[:6]}]"

    return _replace_secrets(without_private(name), tagged)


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


def redact_fact(subject: str, relation: str, value: str) -> list[str]:
    """Mask each part. The relation may name a secret, or the subject if the relation is "is"."""
    words = [word for word in re.split(r"[\s_-]+", relation) if word.lower() not in _LINKING_WORDS]
    is_named = _is_secret_under(" ".join(words) or subject, value)
    return [redact_name(subject), redact_name(relation), MASK if is_named else redact_name(value)]


def is_masked(text: str) -> bool:
    return MASK[:-1] in text


def _field(name: str, value: Any) -> Any:
    return MASK if isinstance(value, str) and _is_secret_under(name, value) else redact_json(value)


def _is_secret_under(name: str, value: str) -> bool:
    is_header = name.lower().endswith(("authorization", "cookie"))
    return is_secret(value, SURELY if is_header else sureness(name[-_NAME_CHARS:]))


def _replace_secrets(text: str, mask: Callable[[str], str]) -> str:
    if not _COULD_HOLD_ONE.search(text):
        return text
    from graphlore.features.privacy.detection.scanner import secrets_in

    for _ in range(_MOST_PASSES):  # a mask changes how the rest of its line reads
        parts, done = [], 0
        for start, end in secrets_in(text):
            parts += [text[done:start], mask(text[start:end])]
            done = end
        if not parts:
            break
        text = "".join([*parts, text[done:]])
    return text
