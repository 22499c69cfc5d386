"""Erasing from a chain that has no index, and the list by which an erasure outlasts a restore."""

import re
from collections.abc import Collection, Iterable, Iterator
from contextlib import suppress
from pathlib import Path

from graphlore.files import Lock, make_private_folder, open_private, sync, sync_folder, write_at
from graphlore.log.chain import SYSTEM_AGENT, Chain
from graphlore.log.event import Event, blanked
from graphlore.log.segments import Position, Segments

TOMBSTONE = "memory.forgotten"
ERASES = re.compile(b'"erases":')

_ID = re.compile(rb'"id":"([a-z0-9]{12})".*?,"body":')


def erasure_lock(home: Path) -> Lock:
    """Held by a restore, before it takes each project's."""
    make_private_folder(home)
    return Lock(home / "erasing.lock")


def project_erasure_lock(folder: Path) -> Lock:
    """One erasure or restore of a project at a time. It is taken before any chain's lock, and lies
    outside the project's folder, which a team server's client does not have."""
    locks = folder.parents[1] / "erasing.locks"
    make_private_folder(locks)
    return Lock(locks / f"{folder.name}.lock")


def events_with(chain: Chain, clue: re.Pattern[bytes]) -> Iterator[Event]:
    """The genuine events whose line holds the clue. The others are not even parsed."""
    lines = (line for _, line in chain.segments.lines() if clue.search(line))
    return filter(None, map(chain.event_on, lines))


def bury(chain: Chain, ids: Collection[str], agent: str = SYSTEM_AGENT) -> None:
    """Give each of these events a tombstone, and blank it. Run again, it finishes the work."""
    found = list(_unblanked(chain.segments, ids)) if ids else []
    with chain.lock.held():
        with chain.appending() as batch:
            for id, position in found:
                event = chain.event_on(chain.segments.line_at(position))
                if event and event.links.get("private"):
                    batch.add(TOMBSTONE, event.agent, {"private": True, "erases": [id]}, {})
                else:
                    batch.add(TOMBSTONE, agent, {"erases": [id]}, {})
        for _, position in found:
            chain.erase(position)
        chain.drop_torn_lines()


def _unblanked(segments: Segments, ids: Collection[str]) -> Iterator[tuple[str, Position]]:
    """By the id that a line claims, so that a damaged one is reached too."""
    for position, line in segments.lines():
        claimed = _ID.search(line)
        if claimed and claimed[1].decode() in ids and line != blanked(line):
            yield claimed[1].decode(), position


class Forgotten:
    """The ids of all that a project has forgotten. A restore leaves this file where it is."""

    def __init__(self, project_folder: Path) -> None:
        self._path = project_folder / "forgotten"

    def ids(self) -> set[str]:
        with suppress(FileNotFoundError):
            return set(self._path.read_text("ascii", errors="replace").split())
        return set()

    def add(self, ids: Iterable[str]) -> None:
        """The caller holds the project's erasure lock."""
        if new := sorted(set(ids) - self.ids()):
            with open_private(self._path) as file:  # the first newline ends a torn line
                write_at(file, self._path.stat().st_size, "\n".join(["", *new]).encode())
                sync(file)
            sync_folder(self._path.parent)
