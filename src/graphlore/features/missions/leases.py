"""Leases: detecting that a task's holder has gone, and returning its task.

A claim and its lapse are events. The heartbeats between them are not: each overwrites one small
file, so the log does not grow while an agent works. Losing a file can only end a lease early.
"""

import struct
import time
from collections.abc import Collection
from contextlib import suppress
from sqlite3 import Connection
from typing import NamedTuple

from graphlore.errors import LogError
from graphlore.features.missions import events
from graphlore.features.missions.queries import tasks
from graphlore.features.missions.records import Actor, Task
from graphlore.index.journal import Writer
from graphlore.log.chain import SYSTEM_AGENT
from graphlore.runtime.project import Project
from graphlore.util.files import make_private_folder, open_private, write_at

_FORMAT = struct.Struct("<dd")
_STARTED = time.monotonic()


class Clocks(NamedTuple):
    steady: float  # shared by the machine's processes, never adjusted, and reset at each boot
    wall: float

    @classmethod
    def now(cls) -> "Clocks":
        return cls(time.monotonic(), time.time())


def seconds_silent(task: Task, heartbeat: Clocks | None, now: Clocks) -> float:
    """The seconds since the holder's last heartbeat."""
    if heartbeat is None:  # the claim was restored or pushed, and either clock may be the wrong one
        return abs(now.wall - task.since)
    if now.steady < heartbeat.steady:  # the machine has restarted
        return max(now.steady, now.wall - heartbeat.wall)
    if task.renewal == "never":  # its time also runs while the machine sleeps
        return max(now.steady - heartbeat.steady, now.wall - heartbeat.wall)
    return now.steady - heartbeat.steady


def _was_rebuilt(index: Connection) -> bool:
    """Whether the index lacks our mark. That is in its header, which a replay does not restore."""
    return not index.execute("PRAGMA application_id").fetchone()[0]


class Leases:
    def __init__(self, project: Project, *, over_http: bool) -> None:
        self._project = project
        self._folder = project.folder / "leases"
        self._over_http = over_http

    def begin(self, log: Writer, lease: str) -> None:
        self._renew_after_rebuild(log.db)
        self.renew(lease)

    def renew(self, lease: str) -> None:
        make_private_folder(self._folder)
        with open_private(self._folder / lease) as file:
            write_at(file, 0, _FORMAT.pack(*Clocks.now()))

    def drop(self, lease: str) -> None:
        with suppress(OSError):
            (self._folder / lease).unlink()

    def end_lapsed(self) -> None:
        """Return the tasks whose leases have lapsed. It takes the log's lock only if there are
        any."""
        self._project.journal.refresh()
        with self._project.journal.reading() as db:
            held = tasks.held(db)
            was_rebuilt = bool(held) and _was_rebuilt(db)
        if was_rebuilt or any(map(self._has_lapsed, held)):
            with suppress(LogError):  # a read can go on, and a write will raise it again
                self._project.write(self._record_lapses)

    def _renew_after_rebuild(self, db: Connection) -> None:
        """Renewals wait while the index is rebuilt, so that time must not count against holders."""
        if _was_rebuilt(db):
            for task in tasks.held(db):
                if task.renewal != "never" and self._heartbeat(task):
                    self.renew(str(task.lease))
            db.execute("PRAGMA application_id = 1")

    def _record_lapses(self, log: Writer) -> None:
        self._renew_after_rebuild(log.db)
        for task in filter(self._has_lapsed, tasks.held(log.db)):
            events.TaskLapsed(task=task.id, lease=str(task.lease)).write(log, Actor(SYSTEM_AGENT))
        self._keep_only({task.lease for task in tasks.held(log.db)})

    def _has_lapsed(self, task: Task) -> bool:
        heartbeat, now = self._heartbeat(task), Clocks.now()
        if self._over_http and task.renewal != "never" and now.steady - _STARTED < task.seconds:
            return False  # nobody could renew while this server was away
        return seconds_silent(task, heartbeat, now) > task.seconds

    def _heartbeat(self, task: Task) -> Clocks | None:
        try:
            return Clocks(*_FORMAT.unpack((self._folder / str(task.lease)).read_bytes()))
        except (FileNotFoundError, struct.error):
            return None

    def _keep_only(self, leases: Collection[str | None]) -> None:
        for path in self._folder.glob("*"):
            if path.name not in leases:
                self.drop(path.name)
