"""Adds a chain's events to the index, and reads them back from the log by their entries."""

import logging
import sqlite3
from collections.abc import Callable, Sequence
from typing import Protocol

from graphlore.errors import InvalidInput
from graphlore.index import tables
from graphlore.log.chain import Chain
from graphlore.log.dates import Dates
from graphlore.log.event import DamagedLine, Event
from graphlore.log.repair_record import Gap, Repair
from graphlore.log.segments import Position
from graphlore.log.verify import break_between
from graphlore.util.database import is_fault_of_file

logger = logging.getLogger(__name__)


class Reducer(Protocol):
    """Keeps a feature's tables in the index. They must hold no text that `forget` should erase."""

    schema: str

    def apply(self, db: sqlite3.Connection, event: Event) -> None:
        """Take in the next event, which has no body if that is erased or damaged."""

    def erase(self, db: sqlite3.Connection, event: Event) -> None:
        """Take back what an earlier event's body contributed."""


# By an event's type, the reducers without which it means nothing. They raise InvalidInput if
# it is malformed.
Owners = Callable[[str], Sequence[Reducer]]


class Indexer:
    def __init__(self, chain: Chain, reducers: Sequence[Reducer], owners: Owners) -> None:
        self.dates = Dates()  # for reading; the journal keeps them up to date
        self._owners = owners
        self._chain = chain
        self._reducers = reducers

    def take_lines(self, db: sqlite3.Connection, until: Position) -> tables.Progress:
        """Index the lines from where `db` has got to, up to `until`."""
        progress = tables.progress(db)
        for position, line in self._chain.segments.lines(progress.end):
            if position >= until:
                break
            progress = self.take_line(db, progress, position, line)
        return progress

    def take_line(
        self, db: sqlite3.Connection, progress: tables.Progress, position: Position, line: bytes
    ) -> tables.Progress:
        progress = progress._replace(end=position.after(line))
        try:
            event = self._chain.unseal(position, line)
        except DamagedLine:
            if line.strip():
                tables.add_fault(db, progress.tip.seq + 1)
        else:
            if break_between(progress.tip, event):
                tables.add_fault(db, progress.tip.seq + 1, Gap.between(progress.tip, event.seq))
            if tables.hash_at(db, event.seq) is None and self._take(db, event, position):
                self._take(db, event.without_body(), position)  # so that it can be forgotten
                tables.pass_over(db, event, position)
            if event.seq > progress.tip.seq:
                progress = tables.Progress(progress.end, position, event.tip, event.at)
        tables.set_progress(db, progress)
        return progress

    def take_event(self, db: sqlite3.Connection, event: Event, position: Position) -> None:
        """Index an event that is being written. It raises what `_take` returns."""
        if failure := self._take(db, event, position):
            raise failure

    def _take(self, db: sqlite3.Connection, event: Event, position: Position) -> Exception | None:
        """Index an event, or return the error that prevented it.

        Only a malformed event or a failure of its own reducer does. Any other reducer that fails is
        logged and skipped.
        """
        failed: list[Reducer] = []
        event = tables.dates(db).applied(event)
        while failure := self._attempt(db, event, position, failed):
            reducer, error = failure
            if reducer is None:
                return error
            is_owner = reducer in self._owners(event.type)
            if not (is_owner and isinstance(error, InvalidInput)):
                logger.error("a reducer failed on event %d", event.seq, exc_info=error)
                tables.add_failure(db, type(reducer).__name__, event.seq)
            if is_owner:
                return error
            failed.append(reducer)
        return None

    def _attempt(
        self, db: sqlite3.Connection, event: Event, position: Position, left_out: list[Reducer]
    ) -> tuple[Reducer | None, Exception] | None:
        """Index the event in one savepoint. On an error, roll back and say who failed."""
        reducers = [each for each in self._reducers if each not in left_out]
        reducer = failure = None
        db.execute("SAVEPOINT event")
        try:
            tables.add(db, event, position)
            if repair := Repair.of(event):
                tables.take_repair(db, repair)
            for reducer in reducers:
                reducer.apply(db, event)
            for erased_id in event.erases:
                entry = tables.entry(db, erased_id)
                if entry and not entry.erased:
                    if (erased := self.read(entry)) and erased.body:
                        for reducer in reducers:
                            reducer.erase(db, erased)
                    reducer = None
                    tables.start_erasure(db, erased_id)
        except Exception as error:  # whatever one event does to a reducer, the rest must follow
            if is_fault_of_file(error):
                raise
            db.execute("ROLLBACK TO event")
            failure = reducer, error
        db.execute("RELEASE event")
        return failure

    def read(self, entry: tables.Entry) -> Event | None:
        return self.read_all([entry])[0]

    def read_all(self, entries: Sequence[tables.Entry]) -> list[Event | None]:
        lines = self._chain.segments.lines_at(entry.position for entry in entries)
        return list(map(self._checked, entries, lines))

    def _checked(self, entry: tables.Entry, line: bytes) -> Event | None:
        """The event on `line`, if it is genuine and is the one that `entry` describes."""
        event = self._chain.event_on(line)
        if event is None or event.hash != entry.tip.hash or entry.is_unusable:
            return None
        event = self.dates.applied(event)
        return event.without_body() if entry.erased or entry.body_is_unusable else event
