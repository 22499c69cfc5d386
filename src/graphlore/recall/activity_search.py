"""Searches the activity chain for receipts and tool calls.

Its files are scanned as bytes, newest first, and only the lines that match are parsed and checked.
So a recall has no index to update.
"""

import json
import os
from collections.abc import Iterable, Iterator, Sequence
from datetime import datetime
from itertools import takewhile

from graphlore.log.chain import Chain
from graphlore.log.event import Event
from graphlore.log.segments import Segments
from graphlore.runtime.project import Project

_RECENT_BYTES = 8 * 2**20  # about 15,000 receipts
_FIRST_BLOCK, _BLOCK = 2**16, 2**20


def naming(project: Project, word: str) -> Iterator[Event]:
    """The records in which `word` is a whole value: an id, an agent or a type."""
    project.activity.flush()
    chain = project.activity.chain
    return _found_in(_blocks(chain.segments), chain, [word])


def since(project: Project, moment: datetime, *words: str) -> Iterator[Event]:
    """The recent records that name all of `words`, the rarest first. Nothing older is read."""
    project.activity.flush()
    chain = project.activity.chain
    found = _found_in(_back_to(moment, chain), chain, words)
    return takewhile(lambda event: event.at >= moment, found)


def moment_of(record: Event) -> float:
    """When it happened, in Unix seconds. The record's own time is when its batch was written."""
    said = (record.body or {}).get("happened_at")
    return (datetime.fromisoformat(said) if said else record.at).timestamp()


def _found_in(blocks: Iterable[bytes], chain: Chain, words: Sequence[str]) -> Iterator[Event]:
    needle, *others = (json.dumps(word, ensure_ascii=False).encode() for word in words)
    for block in blocks:
        end = len(block)
        while (found := block.rfind(needle, 0, end)) >= 0:
            end = block.rfind(b"\n", 0, found) + 1
            line = block[end : block.find(b"\n", found) + 1]
            if all(other in line for other in others) and (event := chain.event_on(line)):
                yield event


def _back_to(moment: datetime, chain: Chain) -> Iterator[bytes]:
    read = 0
    for block in _blocks(chain.segments):
        yield block
        read += len(block)
        oldest = chain.event_on(block[: block.find(b"\n") + 1])
        if read >= _RECENT_BYTES or (oldest and oldest.at < moment):
            return


def _blocks(segments: Segments) -> Iterator[bytes]:
    """Blocks of whole lines, newest first. The first are small, since most searches end there."""
    size = min(_FIRST_BLOCK, _BLOCK)
    for number in reversed(segments.numbers()):
        with segments.path(number).open("rb") as file:
            end = file.seek(0, os.SEEK_END)
            start = end
            while start:
                start, size = file.seek(max(0, start - size)), min(2 * size, _BLOCK)
                first = start + len(file.readline()) if start else 0  # that line may be cut
                if first < end:
                    yield file.read(end - first)
                    end = first
