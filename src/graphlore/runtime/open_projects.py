"""The projects that a process has open. It closes the least recently used, and the idle.

Closing a project only frees what it holds. A call that still has it can go on using it, and gets
the same object if it asks again.
"""

import logging
import threading
import time
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass, field
from weakref import WeakKeyDictionary, WeakValueDictionary

from graphlore import metrics
from graphlore.errors import GraphloreError, LogError
from graphlore.metrics.lag import Position
from graphlore.runtime.follower import Follower, close_followers
from graphlore.runtime.project import Project
from graphlore.settings import Settings

_POLL_SECONDS = 1.0
_REOPENED_AT_ONCE = 8

logger = logging.getLogger(__name__)

# Opens a project, given its name and what wakes its follower.
Opener = Callable[[str, Callable[[], None] | None], Project]


@dataclass
class _Entry:
    project: Project
    used_at: float = field(default_factory=time.monotonic)


class OpenProjects:
    def __init__(
        self, settings: Settings, open: Opener, exists: Callable[[str], bool], *, serving: bool
    ) -> None:
        self._settings = settings
        self._open = open
        self._exists = exists
        self._serving = serving
        self._lock = threading.Lock()
        self._entries: dict[str, _Entry] = {}
        self._in_memory: WeakValueDictionary[str, Project] = WeakValueDictionary()  # closed or not
        self._followers: WeakKeyDictionary[Project, Follower] = WeakKeyDictionary()
        self._behind: dict[str, Position] = {}  # closed before the store had caught up
        self._stop_polling: threading.Event | None = None

    def __contains__(self, name: str) -> bool:
        return name in self._entries

    def __len__(self) -> int:
        return len(self._entries)

    def get(self, name: str) -> Project:
        entry = self._entries.get(name)
        if entry is None or _is_outdated(entry.project):  # else it waits for no other's opening
            with self._lock:
                entry = self._admit(name)
            self._make_room()
        entry.used_at = time.monotonic()
        return entry.project

    def positions(self) -> dict[str, Position]:
        """A log that cannot be read counts as an error, and hides no other project's figures."""
        positions = self._behind.copy()
        for name, entry in self._entries.copy().items():
            try:
                if not _is_outdated(entry.project):
                    positions[name] = entry.project.position()
            except (GraphloreError, OSError) as error:
                metrics.failure(LogError())
                logger.error("a project's log cannot be read: %s", error)
        return positions

    def close(self) -> None:
        with self._lock:
            if self._stop_polling:
                self._stop_polling.set()
            close_followers(list(self._followers.values()))  # together, so they share one wait
            for project in list(self._in_memory.values()):
                project.close()
            self._stop_polling = None
            self._entries.clear()
            self._in_memory.clear()

    def _admit(self, name: str) -> _Entry:
        project = self._in_memory.get(name)
        if project and _is_outdated(project):
            self._drop(project)
            project = None
        if project is None:
            follower = Follower() if self._serving else None
            project = self._in_memory[name] = self._open(name, follower.wake if follower else None)
            if follower:
                self._followers[project] = follower
                follower.start(project)
        if self._serving and not self._stop_polling:
            self._stop_polling = threading.Event()
            threading.Thread(target=self._poll, args=[self._stop_polling], daemon=True).start()
        self._behind.pop(name, None)
        return self._entries.setdefault(name, _Entry(project))

    def _drop(self, project: Project) -> None:
        """Close a project for good, since its files have been replaced."""
        self._entries.pop(project.name, None)
        self._in_memory.pop(project.name, None)
        if follower := self._followers.pop(project, None):
            close_followers([follower])
        project.close()

    def _make_room(self) -> None:
        if most := self._settings.open_projects:
            for entry in self._closable()[: max(0, len(self._entries) - most)]:
                self._close(entry.project)

    def _closable(self) -> list[_Entry]:
        """All but the one used last, with the least recently used first."""
        return sorted(self._entries.copy().values(), key=lambda entry: entry.used_at)[:-1]

    def _close(self, project: Project) -> None:
        with self._lock:
            if self._entries.pop(project.name, None) is None:
                return
            follower = self._followers.get(project)
        if follower and (follower.is_failing or follower.is_busy):
            with suppress(GraphloreError, OSError):
                position = project.position()
                if position.lag and project.name not in self._entries:
                    self._behind[project.name] = position
        project.close()

    def _poll(self, stop: threading.Event) -> None:
        while not stop.wait(_POLL_SECONDS):
            try:
                self._close_idle()
                self._keep_up()
            except Exception:  # this thread must outlive any fault
                logger.exception("the open projects could not be looked after")

    def _close_idle(self) -> None:
        seconds = self._settings.idle_seconds
        for entry in self._closable() if seconds else ():
            follower = self._followers.get(entry.project)
            if time.monotonic() - entry.used_at > seconds and not (follower and follower.is_busy):
                self._close(entry.project)

    def _keep_up(self) -> None:
        """Let followers catch up, and reopen some of the projects that were closed while behind."""
        is_failing = False
        for entry in self._entries.copy().values():
            project = entry.project
            with suppress(GraphloreError, OSError):  # a call or a scrape reports it
                if _is_outdated(project):
                    with self._lock:
                        self._drop_if_open(entry)
                elif follower := self._followers.get(project):
                    follower.poll(project)
                    is_failing |= follower.is_failing
        for name in list(self._behind)[: 1 if is_failing else _REOPENED_AT_ONCE]:
            if self._behind.pop(name, None) and self._exists(name):
                self.get(name)

    def _drop_if_open(self, entry: _Entry) -> None:
        if self._entries.get(entry.project.name) is entry:
            self._drop(entry.project)


def _is_outdated(project: Project) -> bool:
    """It was restored from a backup, or was opened while its folder took no writes."""
    return project.journal.chain.restores.has_changed() or project.journal.can_leave_memory()
