"""The files of a chain, as lines at positions. Writers hold the chain's lock."""

import os
import re
from codecs import BOM_UTF8
from collections.abc import Iterable, Iterator
from contextlib import suppress
from itertools import groupby
from pathlib import Path
from typing import NamedTuple

from graphlore.util.files import open_private, replace_file, sync, sync_folder, write_at

SEGMENT_BYTES = 32 * 1024 * 1024
_NAME = re.compile(r"\d{8}\.jsonl")
_BLOCK = 8192
# Inside a whole line an object follows one of `:,[`. So this is an event whose newline was lost.
_EVENT_START = re.compile(rb'\{"v":1,"seq":(?<![:,\[].{13})')


class Position(NamedTuple):
    segment: int
    offset: int

    def after(self, line: bytes) -> "Position":
        return Position(self.segment, self.offset + len(line))


START = Position(1, 0)


class Segments:
    def __init__(self, folder: Path) -> None:
        self.folder = folder

    def path(self, segment: int) -> Path:
        return self.folder / f"{segment:08d}.jsonl"

    def numbers(self) -> list[int]:
        names = os.listdir(self.folder)  # noqa: PTH208 - on every read, where Path objects show
        return sorted(int(name[:8]) for name in names if _NAME.fullmatch(name))

    def end(self) -> Position:
        numbers = self.numbers()
        return Position(numbers[-1], self.path(numbers[-1]).stat().st_size) if numbers else START

    def next_write(self) -> Position:
        end = self.end()
        return end if end.offset < SEGMENT_BYTES else Position(end.segment + 1, 0)

    def lines(self, start: Position = START) -> Iterator[tuple[Position, bytes]]:
        for segment in self.numbers():
            if segment < start.segment:
                continue
            position = start if segment == start.segment else Position(segment, 0)
            with self.path(segment).open("rb") as file:
                file.seek(position.offset)
                for line in file:
                    yield from _split(position, line)
                    position = position.after(line)

    def lines_backwards(self) -> Iterator[tuple[Position, bytes]]:
        for segment in reversed(self.numbers()):
            with self.path(segment).open("rb") as file:
                unread, tail = file.seek(0, os.SEEK_END), b""
                while unread or tail:
                    cut = tail.rfind(b"\n", 0, -1) + 1
                    if cut or not unread:
                        yield from reversed(_split(Position(segment, unread + cut), tail[cut:]))
                        tail = tail[:cut]
                    else:
                        size = min(unread, max(_BLOCK, len(tail)))
                        unread = file.seek(unread - size)
                        tail = file.read(size) + tail

    def line_at(self, position: Position) -> bytes:
        return self.lines_at([position])[0]

    def lines_at(self, positions: Iterable[Position]) -> list[bytes]:
        lines = []
        for segment, group in groupby(positions, lambda position: position.segment):
            within = list(group)
            try:
                with self.path(segment).open("rb") as file:
                    for position in within:
                        file.seek(position.offset)
                        lines.append(_split(position, file.readline())[0][1])
            except FileNotFoundError:
                lines += [b""] * len(within)
        return lines

    def append(self, end: Position, data: bytes) -> None:
        """Durably add all of `data`, or on a full disk none of it."""
        with open_private(self.path(end.segment)) as file:
            try:
                write_at(file, end.offset, data)
                sync(file)
                if end.offset == 0:
                    sync_folder(self.folder)
            except OSError:
                with suppress(OSError):
                    file.truncate(end.offset)
                raise

    def overwrite(self, position: Position, line: bytes) -> None:
        with open_private(self.path(position.segment)) as file:
            write_at(file, position.offset, line)
            sync(file)

    def replace(self, segment: int, data: bytes) -> None:
        replace_file(self.path(segment), data)

    def truncate(self, position: Position) -> None:
        with open_private(self.path(position.segment)) as file:
            file.truncate(position.offset)
            sync(file)

    def describe(self, position: Position) -> str:
        """The file and line number of a position, for messages."""
        path = self.path(position.segment)
        with path.open("rb") as file:
            line = file.read(position.offset).count(b"\n") + 1
        return f"{path}, line {line}"


def _split(position: Position, line: bytes) -> list[tuple[Position, bytes]]:
    """Split a line in which damage has joined several events."""
    pieces = []
    while start := _EVENT_START.search(line, len(BOM_UTF8) + 1):
        piece, line = line[: start.start()], line[start.start() :]
        pieces.append((position, piece))
        position = position.after(piece)
    return [*pieces, (position, line)]
