"""Read a source file, so that its encoding and line ends make no difference."""

import hashlib
import os
from pathlib import Path
from typing import NamedTuple

from graphlore.util.text_encoding import decode_text

MAX_SOURCE_BYTES = 2 * 1024 * 1024

Stamp = tuple[int, int, int, int]


class Source(NamedTuple):
    path: str  # from the root of the checkout, with forward slashes
    data: bytes  # UTF-8 with LF, if it is text; empty if it is over the limit
    digest: str
    is_whole: bool = True

    @property
    def lines(self) -> int:
        return self.data.count(b"\n") + bool(self.data and not self.data.endswith(b"\n"))


def read_source(file: Path, path: str) -> Source:
    size = file.stat().st_size
    if size > MAX_SOURCE_BYTES:
        return Source(path, b"", digest_of(b"%d bytes" % size), is_whole=False)
    data = normalised(file.read_bytes())
    return Source(path, data, digest_of(data))


def normalised(data: bytes) -> bytes:
    return decode_text(data, "surrogateescape").encode(errors="surrogateescape")


def digest_of(data: bytes) -> str:
    return hashlib.sha256(data.rstrip(b"\n")).hexdigest()[:16]


def stamp_of(path: str) -> Stamp | None:
    """A value that changes when the file does, or None if there is no file.

    It takes a string, not a Path, for speed: every recall runs it.
    """
    try:
        found = os.stat(path)  # noqa: PTH116
    except (OSError, ValueError):
        return None
    return found.st_mtime_ns, found.st_ctime_ns, found.st_size, found.st_ino
