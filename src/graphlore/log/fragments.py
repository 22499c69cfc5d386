"""Split damaged lines into one fragment for each event, so that each can be blanked alone."""

import hashlib
import re
from collections.abc import Collection, Iterable, Iterator
from itertools import groupby, pairwise
from pathlib import Path
from typing import NamedTuple

from graphlore.log.chain import Chain
from graphlore.log.event import BODY_MARK, blanked
from graphlore.util.files import open_private, sync, write_at

_EVENT_START = re.compile(rb'\{"v":\d,"seq":')
_ID = re.compile(rb'(?<=")[a-z][a-z0-9]{11}(?=")')
_ID_WITHIN = 64  # bytes of a line's start
_LAST_OF_HEADER = re.compile(rb'"mac":"[0-9a-f]+"')
_SPACES = bytes(byte if byte == ord("\n") else ord(" ") for byte in range(256))


class Fragment(NamedTuple):
    """What is left of one event. A flipped bit can split a line, or join two."""

    path: Path
    offset: int
    data: bytes

    @property
    def name(self) -> str:
        """A name that stays the same when lines move, and reveals none of the text."""
        return hashlib.sha256(self.data).hexdigest()[:16]

    @property
    def id(self) -> str | None:
        """The event id that the fragment claims, unchecked."""
        found = _ID.search(self.data[:_ID_WITHIN])
        return found[0].decode() if found else None

    @property
    def header(self) -> bytes:
        """The bytes before the body. Empty if the end of the header cannot be found."""
        if (end := self.data.find(BODY_MARK)) < 0:
            last = _LAST_OF_HEADER.search(self.data)
            end = last.end() if last else 0
        return self.data[:end]

    @property
    def body(self) -> bytes:
        return self.data[len(self.header) :].removeprefix(BODY_MARK)

    def is_of(self, ids: Collection[str]) -> bool:
        """Whether it belongs to one of these events, even if the damage is in its id."""
        if self.id:
            return self.id in ids or any(_differences(self.id, id) == 1 for id in ids)
        start = self.data[:_ID_WITHIN].decode("latin-1")
        return any(id[:6] in start or id[6:] in start for id in ids)

    def blank(self) -> None:
        """Overwrite the text, keeping the length. A whole header is kept."""
        kept = self.header and self.header + BODY_MARK + b"{}"
        if kept and len(self.data) >= len(kept) + 2:
            data = kept.ljust(len(self.data) - 2) + b"}\n"
        else:
            data = self.data.translate(_SPACES)
        with open_private(self.path) as file:
            write_at(file, self.offset, data)
            sync(file)


def damaged_in(chain: Chain) -> Iterator[Fragment]:
    """The damaged fragments that still hold text. It reads the whole chain."""

    def is_whole(line: bytes) -> bool:
        event = chain.event_on(line)
        return event is not None and (event.body is not None or line == blanked(line))

    lines = chain.segments.lines()
    for (segment, whole), run in groupby(lines, lambda each: (each[0].segment, is_whole(each[1]))):
        if not whole:
            positions, damaged = zip(*run, strict=True)
            yield from _cut(chain.segments.path(segment), positions[0].offset, b"".join(damaged))


def fragments_of(paths: Iterable[Path]) -> Iterator[Fragment]:
    """The fragments in files that hold copies of a chain's lines."""
    for path in paths:
        yield from _cut(path, 0, path.read_bytes())


def _cut(path: Path, offset: int, data: bytes) -> Iterator[Fragment]:
    starts = sorted({0, len(data), *(found.start() for found in _EVENT_START.finditer(data))})
    fragments = (Fragment(path, offset + start, data[start:end]) for start, end in pairwise(starts))
    return (fragment for fragment in fragments if fragment.body.strip(b"{} \r\n"))


def _differences(one: str, other: str) -> int:
    return sum(a != b for a, b in zip(one, other, strict=False))
