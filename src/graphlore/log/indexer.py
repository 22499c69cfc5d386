"""Taking a chain's events into the index, and reading them back by their entries."""

import sqlite3
from collections.abc import Sequence
from typing import Protocol

from graphlore.database import is_fault_of_file
from graphlore.log import index
from graphlore.log.chain import Chain
from graphlore.log.event import DamagedLine, Event
from graphlore.log.repairs import Gap, Repair
from graphlore.log.segments import Position
from graphlore.log.verify import break_between


class Reducer(Protocol):
    """A feature's part of the index. It must keep no text that `forget` would have to reach."""

    schema: str

    def apply(self, db: sqlite3.Connection, event: Event) -> None:
        """Take in the next event, which has no body if that is erased or damaged."""

    def erase(self, db: sqlite3.Connection, event: Event) -> None:
        """Take back what an earlier event's body contributed."""


class Indexer:
    def __init__(self, chain: Chain, reducers: Sequence[Reducer]) -> None:
        self._chain = chain
        self._reducers = reducers

    def take_line(
        self, db: sqlite3.Connection, progress: index.Progress, position: Position, line: bytes
    ) -> index.Progress:
        progress = progress._replace(end=position.after(line))
        try:
            event = self._chain.unseal(position, line)
        except DamagedLine:
            if line.strip():
                index.add_fault(db, progress.tip.seq + 1)
        else:
            if break_between(progress.tip, event):
                index.add_fault(db, progress.tip.seq + 1, Gap.between(progress.tip, event.seq))
            if index.hash_at(db, event.seq) is None and not self._digests(db, event, position):
                self._digests(db, event.without_body(), position)  # so that it can be forgotten
                index.pass_over(db, event, position)
            if event.seq > progress.tip.seq:
                progress = index.Progress(progress.end, position, event.tip, event.at)
        index.set_progress(db, progress)
        return progress

    def _digests(self, db: sqlite3.Connection, event: Event, position: Position) -> bool:
        """Take in all of the event, or none of it."""
        db.execute("SAVEPOINT event")
        try:
            self.take_event(db, event, position)
        except Exception as error:  # whatever one event does to a reducer, the rest must follow
            if is_fault_of_file(error):
                raise
            db.execute("ROLLBACK TO event")
            digested = False
        else:
            digested = True
        db.execute("RELEASE event")
        return digested

    def take_event(self, db: sqlite3.Connection, event: Event, position: Position) -> None:
        index.add(db, event, position)
        if repair := Repair.of(event):
            index.take_repair(db, repair)
        for reducer in self._reducers:
            reducer.apply(db, event)
        for erased_id in event.erases:
            entry = index.entry(db, erased_id)
            if entry and not entry.erased:
                if (erased := self.read(entry)) and erased.body:
                    for reducer in self._reducers:
                        reducer.erase(db, erased)
                index.start_erasure(db, erased_id)

    def read(self, entry: index.Entry) -> Event | None:
        return self.checked(entry, self._chain.segments.line_at(entry.position))

    def checked(self, entry: index.Entry, line: bytes) -> Event | None:
        event = self._chain.event_on(line)
        if event is None or event.hash != entry.tip.hash or entry.is_unusable:
            return None
        return event.without_body() if entry.erased or entry.body_is_unusable else event
