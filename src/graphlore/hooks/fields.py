"""Reads values out of a client's JSON, which promises nothing about its shape."""

import os
from contextlib import suppress
from pathlib import Path
from typing import Any

Json = dict[str, Any]


def string(fields: Json, *names: str) -> str:
    """The first of the named fields that holds text, or an empty string."""
    found = (value for name in names if isinstance(value := fields.get(name), str) and value)
    return encodable(next(found, ""))


def encodable(text: str) -> str:
    """Replace lone surrogates, such as half of an emoji, so that the text can be encoded."""
    return text if text.isascii() else text.encode(errors="replace").decode()


def as_object(value: Any) -> Json:
    return value if isinstance(value, dict) else {}


def as_list(value: Any) -> list[Any]:
    return value if isinstance(value, list) else []


def last_bytes(path: str, size: int) -> bytes:
    """The end of a file that a field names, such as a transcript. Empty if it cannot be read."""
    with suppress(OSError, ValueError):
        if Path(path).is_file():
            with Path(path).open("rb") as file:
                file.seek(max(0, file.seek(0, os.SEEK_END) - size))
                return file.read(size)
    return b""
