"""Whether a holder is still there.

A claim and its lapse are events. The signs of life between them are not: each overwrites one small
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
    steady: float  # shared by the machine's processes, never set, and begun anew at each boot
    wall: float

    @classmethod
    def now(cls) -> "Clocks":
        return cls(time.monotonic(), time.time())


def silence(task: Task, pulse: Clocks | None, now: Clocks) -> float:
    """The seconds since the holder's last sign of life."""
    if pulse is None:  # the claim was restored or pushed, and either clock may be the wrong one
        return abs(now.wall - task.since)
    if now.steady < pulse.steady:  # the machine has restarted
        return max(now.steady, now.wall - pulse.wall)
    if task.renewal == "never":  # its time also runs while the machine sleeps
        return max(now.steady - pulse.steady, now.wall - pulse.wall)
    return now.steady - pulse.steady


def _is_new(index: Connection) -> bool:
    """The mark is in the file's header, where replaying the log cannot bring it back."""
    return not index.execute("PRAGMA application_id").fetchone()[0]


class Leases:
    def __init__(self, project: Project, *, over_http: bool) -> None:
        self._project = project
        self._folder = project.folder / "leases"
        self._over_http = over_http

    def begin(self, log: Writer, lease: str) -> None:
        self._allow_for_a_rebuild(log.db)
        self.renew(lease)

    def renew(self, lease: str) -> None:
        make_private_folder(self._folder)
        with open_private(self._folder / lease) as file:
            write_at(file, 0, _FORMAT.pack(*Clocks.now()))

    def drop(self, lease: str) -> None:
        with suppress(OSError):
            (self._folder / lease).unlink()

    def settle(self) -> None:
        """Return the tasks whose holders are gone. It takes the lock only if there are any."""
        self._project.journal.refresh()
        with self._project.journal.reading() as db:
            held = tasks.held(db)
            was_rebuilt = bool(held) and _is_new(db)
        if was_rebuilt or any(map(self._has_lapsed, held)):
            with suppress(LogError):  # a read goes on, and a write meets the fault itself
                self._project.write(self._record_lapses)

    def _allow_for_a_rebuild(self, db: Connection) -> None:
        """Renewals wait while the index is made anew, so that silence is not the holders'."""
        if _is_new(db):
            for task in tasks.held(db):
                if task.renewal != "never" and self._pulse(task):
                    self.renew(str(task.lease))
            db.execute("PRAGMA application_id = 1")

    def _record_lapses(self, log: Writer) -> None:
        self._allow_for_a_rebuild(log.db)
        for task in filter(self._has_lapsed, tasks.held(log.db)):
            events.TaskLapsed(task=task.id, lease=str(task.lease)).write(log, Actor(SYSTEM_AGENT))
        self._keep_only({task.lease for task in tasks.held(log.db)})

    def _has_lapsed(self, task: Task) -> bool:
        pulse, now = self._pulse(task), Clocks.now()
        if self._over_http and task.renewal != "never" and now.steady - _STARTED < task.seconds:
            return False  # nobody could renew while this server was away
        return silence(task, pulse, now) > task.seconds

    def _pulse(self, task: Task) -> Clocks | None:
        try:
            return Clocks(*_FORMAT.unpack((self._folder / str(task.lease)).read_bytes()))
        except (FileNotFoundError, struct.error):
            return None

    def _keep_only(self, leases: Collection[str | None]) -> None:
        for path in self._folder.glob("*"):
            if path.name not in leases:
                self.drop(path.name)
