"""A hash chain of events that any number of processes append to."""

import secrets
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from datetime import UTC, datetime, timedelta
from itertools import islice
from math import inf
from pathlib import Path

from graphlore.errors import LogError
from graphlore.log.event import (
    NO_HASH,
    DamagedLine,
    Event,
    Json,
    NewerFormat,
    Tip,
    blanked,
    new_id,
    read_header,
    seal,
    unseal,
)
from graphlore.log.head import HeadRecord
from graphlore.log.keys import Keys, fingerprint
from graphlore.log.restores import RestoreMark
from graphlore.log.segments import START, Position, Segments
from graphlore.util.files import make_private_folder, replace_file, unless_unwritable
from graphlore.util.lock import Lock

CREATED = "log.created"
HEAD_LOST = "log.head_lost"
REDATED = "log.redated"
RENAMED = "log.renamed"
SYSTEM_AGENT = "graphlore"
CLOCK_SLACK = timedelta(minutes=1)  # by which a clock may step back and not count as wrong


class Batch:
    """Events sealed under the chain's lock. They reach the disk together, with one fsync."""

    def __init__(
        self, keys: Keys, start: Position, tip: Tip, latest: datetime | None, slack: timedelta
    ) -> None:
        self._keys = keys
        self._slack = slack
        self._latest = latest
        self.start = self.end = start
        self.tip = tip
        self.lines: list[bytes] = []

    def next_time(self) -> datetime:
        """The clock's time. After a small step back, just later than the last event's."""
        now = datetime.now(UTC)
        if self._latest is None or self._latest - now > self._slack:
            return now
        return max(now, self._latest + timedelta(microseconds=1))

    def placed(self) -> Iterator[tuple[Position, bytes]]:
        """Each line, with the position that it will have in the log."""
        position = self.start
        for line in self.lines:
            yield position, line
            position = position.after(line)

    def add(
        self,
        type: str,
        agent: str,
        links: Json,
        body: Json,
        *,
        id: str | None = None,
        at: datetime | None = None,
    ) -> Event:
        at = at or self.next_time()
        event, line = seal(self._keys, self.tip, id or new_id(), at, type, agent, links, body)
        self.lines.append(line)
        self.tip, self.end, self._latest = event.tip, self.end.after(line), at
        return event


class Chain:
    def __init__(self, folder: Path, secret: bytes, project: str) -> None:
        make_private_folder(folder)
        self.restores = RestoreMark(folder.parent)
        self.segments = Segments(folder)
        self.head = HeadRecord(folder.with_suffix(".head"), secret)
        self.lock = Lock(folder.with_suffix(".lock"))
        self._torn_folder = folder.with_suffix(".torn")
        self._secret = secret
        self.project = project
        self.ignores_clock_until = -inf  # on the monotonic clock
        recorded = self.head.read()
        self.keys = Keys(secret, recorded[0] if recorded else self._find_or_choose_id())

    @property
    def follows_clock(self) -> bool:
        """Whether a clock that steps far back is believed. If not, dates only ever rise."""
        return time.monotonic() >= self.ignores_clock_until

    @contextmanager
    def appending(self, after: Event | None = None) -> Iterator[Batch]:
        """Hold the lock while the caller adds events; they are durable when the block ends.
        `after` is the latest event, where a repair knows better than the last line."""
        try:
            with self.lock.held():
                self.repair_tail()
                batch = self._open_batch(after)
                yield batch
                if batch.lines:
                    self.segments.append(batch.start, b"".join(batch.lines))
                    with suppress(OSError):  # the events are safe, so the write has succeeded
                        self.head.write(self.keys, batch.tip)
        except OSError as error:
            raise LogError(f"nothing was written to {self.segments.folder}: {error}") from error

    def unseal(self, position: Position, line: bytes) -> Event:
        try:
            return unseal(self.keys, line)
        except NewerFormat as error:
            raise NewerFormat(f"{self.segments.describe(position)}: {error}") from None

    def event_on(self, line: bytes) -> Event | None:
        """None if there is no genuine event there. An erased or altered one has no body."""
        try:
            return unseal(self.keys, line)
        except (DamagedLine, NewerFormat):
            return None

    def erase(self, position: Position) -> None:
        """Blank an event's body. The caller holds the lock, and has written the tombstone."""
        line = self.segments.line_at(position)
        if line != blanked(line):  # else an old tombstone is being replayed
            self.drop_torn_lines()
            self.segments.overwrite(position, blanked(line))

    def drop_torn_lines(self) -> None:
        """Delete the lines that were set aside: one may hold the text that is being erased."""
        for fragment in self._torn_folder.glob("*"):
            fragment.unlink()

    def recorded_tip(self) -> Tip | None:
        """The last event according to the head record, if that is intact."""
        recorded = self.head.read()
        return recorded[1] if recorded else None

    def repair_tail(self) -> None:
        """Finish a last line that lacks only its newline, or set aside a torn one."""
        if self.restores.has_changed():  # every write calls this first, under the lock
            raise LogError("the project has just been restored, moved or deleted; try again")
        position, line = next(self.segments.lines_backwards(), (None, b"\n"))
        if position is None or line.endswith(b"\n"):
            return
        if self._is_torn(position, line):
            self.set_aside(position, line, "torn")
            self.segments.truncate(position)
        else:
            self.segments.append(position.after(line), b"\n")

    def settle(self) -> tuple[Tip | None, Position]:
        """The head record's tip, and the position where the whole lines end.

        A last line that a crash tore is set aside, or is left out if the folder is read-only.
        """
        with self.lock.held_to_read(), suppress(NewerFormat):  # whoever reads that line names it
            with unless_unwritable(), self.lock.held():
                self.repair_tail()
            recorded, end = self.recorded_tip(), self.segments.end()
            position, line = next(self.segments.lines_backwards(), (START, b"\n"))
            return recorded, min(position, end) if self._is_torn(position, line) else end
        return self.recorded_tip(), self.segments.end()

    def set_aside(self, position: Position, line: bytes, why: str) -> None:
        """Keep a copy of a line that is about to be removed, until the next `forget`."""
        make_private_folder(self._torn_folder)
        name = f"{position.segment:08d}-{position.offset}-{secrets.token_hex(4)}.{why}"
        replace_file(self._torn_folder / name, line)

    def _is_torn(self, position: Position, line: bytes) -> bool:
        if line.endswith(b"\n"):
            return False
        with suppress(DamagedLine):
            return self.unseal(position, line).body is None and line != blanked(line)
        return True

    def _open_batch(self, after: Event | None) -> Batch:
        recorded = self.recorded_tip()
        events = iter([after]) if after else self._events_backwards()
        # With no head record to go by, the last line may not be the latest event.
        last = next(events, None) if recorded else max(events, key=lambda e: e.seq, default=None)
        tip = last.tip if last else Tip(0, NO_HASH)
        if recorded and recorded.seq >= tip.seq:
            # After a cut-off tail this leaves a visible gap, and no citation is ever reused.
            tip = recorded
        slack = CLOCK_SLACK if self.follows_clock else timedelta.max
        batch = Batch(self.keys, self.segments.next_write(), tip, last.at if last else None, slack)
        if tip.seq == 0:
            links = {"secret": fingerprint(self._secret)}
            batch.add(CREATED, SYSTEM_AGENT, links, {"project": self.project}, id=self.keys.log_id)
        elif recorded is None:
            batch.add(HEAD_LOST, SYSTEM_AGENT, {}, {})
        return batch

    def _events_backwards(self) -> Iterator[Event]:
        for position, line in self.segments.lines_backwards():
            with suppress(DamagedLine):
                yield self.unseal(position, line)

    def _find_or_choose_id(self) -> str:
        with self.lock.held_to_read():
            if recorded := self.head.read():  # another process was first
                return recorded[0]
            if first := list(islice(self.segments.lines(), 1)):
                return self._id_on(first[0][1])
            keys = Keys(self._secret, secrets.token_hex(16))
            with self.lock.held():
                self.head.write(keys, Tip(0, NO_HASH), durably=True)
            return keys.log_id

    def _id_on(self, first_line: bytes) -> str:
        folder = self.segments.folder
        try:
            header = read_header(first_line)
            log_id, written_with = header["id"], header["links"]["secret"]
        except (DamagedLine, KeyError, TypeError):
            raise LogError(
                f"the first event of {folder} and its head record {self.head.path} are both "
                "damaged or missing; restore either from a backup"
            ) from None
        if written_with != fingerprint(self._secret):
            raise LogError(
                f"{folder} was written under another machine secret; copy the file `secret` "
                "from the home that it came from"
            )
        return str(log_id)
