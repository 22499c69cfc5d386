"""Erase events directly from a chain, and keep the list that makes erasures outlast a restore."""

import json
import re
from collections.abc import Collection, Iterable, Iterator
from contextlib import suppress
from pathlib import Path

from graphlore.log.chain import SYSTEM_AGENT, Chain
from graphlore.log.event import Event, blanked, is_line_of
from graphlore.log.fragments import damaged_in
from graphlore.log.segments import Position, Segments
from graphlore.util.files import (
    make_private_folder,
    open_private,
    replace_file,
    sync,
    sync_folder,
    write_at,
)
from graphlore.util.lock import Lock

TOMBSTONE = "memory.forgotten"
CHAINS = ("log", "activity")
ERASES = re.compile(b'"erases":')

_ID = re.compile(rb'"id":"([a-z0-9]{12})"')


def erasure_lock(home: Path) -> Lock:
    """The lock that a restore takes before each project's erasure lock."""
    make_private_folder(home)
    return Lock(home / "erasing.lock")


def project_erasure_lock(folder: Path) -> Lock:
    """One erasure or restore of a project at a time. It is taken before any chain's lock, and lies
    outside the project's folder, which a team server's client does not have."""
    locks = folder.parents[1] / "erasing.locks"
    make_private_folder(locks)
    return Lock(locks / f"{folder.name}.lock")


def events_with(chain: Chain, clue: re.Pattern[bytes]) -> Iterator[Event]:
    """The genuine events whose line matches `clue`. Other lines are not parsed."""
    lines = (line for _, line in chain.segments.lines() if clue.search(line))
    return filter(None, map(chain.event_on, lines))


def ids_in(chain_folder: Path) -> Iterator[str]:
    """The id that each line claims, unchecked."""
    for _, line in Segments(chain_folder).lines() if chain_folder.is_dir() else ():
        if claimed := _ID.search(line):
            yield claimed[1].decode()


def erase_events(chain: Chain, ids: Collection[str], agent: str = SYSTEM_AGENT) -> None:
    """Give each of these events a tombstone, and blank it. Run again, it finishes the work."""
    with chain.lock.held():
        if not (found := list(lines_with_text(chain, ids)) if ids else []):
            return
        with chain.appending() as batch:
            for id, _, event in found:
                if event and event.links.get("private"):
                    batch.add(TOMBSTONE, event.agent, {"private": True, "erases": [id]}, {})
                else:
                    batch.add(TOMBSTONE, agent, {"erases": [id]}, {})
        whole = [position for _, position, event in found if event and event.body is not None]
        for position in whole:
            chain.erase(position)
        for fragment in list(damaged_in(chain)) if len(whole) < len(found) else ():
            if fragment.id in ids:
                fragment.blank()
        chain.drop_torn_lines()


def lines_with_text(
    chain: Chain, ids: Collection[str]
) -> Iterator[tuple[str, Position, Event | None]]:
    """The lines of these events that are not blank yet.

    A line is matched by the id that it claims, so that a damaged one is found too.
    """
    for position, line in chain.segments.lines():
        claimed = _ID.search(line)
        if claimed and claimed[1].decode() in ids:
            with suppress(ValueError):  # the start of its body is damaged
                if line == blanked(line):
                    continue
            yield claimed[1].decode(), position, chain.event_on(line)


class Forgotten:
    """The ids of all that a project has forgotten. A restore leaves this file where it is."""

    def __init__(self, project_folder: Path) -> None:
        self._folder = project_folder
        self._path = project_folder / "forgotten"
        self._checked = project_folder / "forgotten.checked"

    def ids(self) -> set[str]:
        with suppress(FileNotFoundError):
            return set(self._path.read_text("ascii", errors="replace").split())
        return set()

    def add(self, ids: Iterable[str]) -> None:
        """Record erased ids. The caller holds the project's erasure lock."""
        if new := sorted(set(ids) - self.ids()):
            with open_private(self._path) as file:  # the first newline ends a torn line
                write_at(file, self._path.stat().st_size, "\n".join(["", *new]).encode())
                sync(file)
            sync_folder(self._path.parent)

    def is_checked(self) -> bool:
        """Whether the chains have only grown since they were last seen to hold none of these.
        It is asked before every call, so it reads one line of each."""
        if not self._path.exists():
            return True
        try:
            size, marks = json.loads(self._checked.read_bytes())
            return size == self._path.stat().st_size and all(
                _still_holds(Segments(self._folder / name), *mark) for name, mark in marks.items()
            )
        except (OSError, ValueError, TypeError, AttributeError):
            return False

    def mark_checked(self, chains: Iterable[Chain]) -> None:
        if self._path.exists():
            marks = {chain.segments.folder.name: _mark(chain) for chain in chains}
            checked = [self._path.stat().st_size, {name: m for name, m in marks.items() if m}]
            replace_file(self._checked, json.dumps(checked).encode())


def _mark(chain: Chain) -> tuple[Position, str, list[int]] | None:
    """The last event, which an older copy lacks, and when each segment before it was changed."""
    for position, line in chain.segments.lines_backwards():
        if event := chain.event_on(line):
            return position, event.hash, _changed_at(chain.segments, position.segment)
    return None


def _still_holds(segments: Segments, place: list[int], hash: str, changed: list[int]) -> bool:
    last = Position(*place)
    return is_line_of(segments.line_at(last), hash) and changed == _changed_at(
        segments, last.segment
    )


def _changed_at(segments: Segments, before: int) -> list[int]:
    return [segments.path(n).stat().st_mtime_ns for n in segments.numbers() if n < before]
