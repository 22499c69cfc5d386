"""A chain together with its local SQLite index, which writes consult under the log's lock."""

import logging
import sqlite3
import threading
import time
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import (
    AbstractContextManager,
    ExitStack,
    closing,
    contextmanager,
    nullcontext,
    suppress,
)
from datetime import UTC, datetime
from pathlib import Path
from typing import TypeVar

from graphlore.errors import CannotWrite, IndexDamaged, LogError, StoreUnavailable
from graphlore.index import tables as index
from graphlore.index.indexer import Indexer, Owners
from graphlore.index.indexer import Reducer as Reducer
from graphlore.index.memory_rules import MemoryRules
from graphlore.log import dates
from graphlore.log.chain import CLOCK_SLACK, REDATED, SYSTEM_AGENT, Batch, Chain
from graphlore.log.event import Event, Json, Tip, is_line_of
from graphlore.log.segments import START, Position
from graphlore.util.comparison import DAMAGE, have_same_rows, is_intact, tables_of
from graphlore.util.database import Database, retry_after_damage, scratch

T = TypeVar("T")

logger = logging.getLogger(__name__)


class Writer:
    """Appends under the lock. `db` already reflects every earlier event, even of this batch."""

    def __init__(self, journal: "Journal", batch: Batch, db: sqlite3.Connection) -> None:
        self.db = db
        self.keys = journal.chain.keys
        self.rules = journal.rules
        self.next_time = batch.next_time
        self._journal = journal
        self._batch = batch

    @property
    def tip(self) -> Tip:
        return self._batch.tip

    def append(
        self,
        type: str,
        agent: str,
        links: Json,
        body: Json,
        at: datetime | None = None,
        id: str | None = None,
    ) -> Event:
        position = self._batch.end
        event = self._batch.add(type, agent, links, body, id=id, at=at)
        self._journal.indexer.take_event(self.db, event, position)
        index.set_progress(self.db, index.Progress(self._batch.end, position, event.tip, event.at))
        return event


class _Kept(threading.local):
    db: sqlite3.Connection | None = None


class Journal:
    def __init__(
        self,
        chain: Chain,
        index_path: Path,
        reducers: Sequence[Reducer],
        owners: Owners,
        rules: MemoryRules,
    ) -> None:
        self.chain = chain
        self.rules = rules
        self.indexer = Indexer(chain, reducers, owners)
        self._schema = ";".join([index.SCHEMA, *(reducer.schema for reducer in reducers)])
        self._database = Database(index_path, self._schema)
        self._kept = _Kept()
        self._clock_conflict = dates.ClockConflict()
        self.lag_reason: str | None = None  # why the index lacks the latest events, while it does

    def write(self, decide: Callable[[Writer], T]) -> T:
        """Run `decide` under the lock. What it appends is fsynced on return, or none of it is."""
        self._kept.db = None
        try:
            self.require_writable()
            with self.chain.lock.held():
                return retry_after_damage(lambda: self._write(decide))
        except (TimeoutError, CannotWrite) as error:
            raise LogError(f"nothing was written: {error}") from error

    def refresh(self, *, wait: bool = False) -> index.Progress:
        """Bring the index up to every acknowledged write, as a rule without waiting for writers."""
        self._kept.db = None
        return retry_after_damage(lambda: self._refresh(wait))

    def reading(self) -> AbstractContextManager[sqlite3.Connection]:
        return nullcontext(self._kept.db) if self._kept.db else self._database.reading()

    @contextmanager
    def one_connection(self) -> Iterator[None]:
        """Let this thread's reads share a connection, until the block ends or the index changes.

        A refresh or a write may replace the file, so after one each read borrows its own again.
        """
        if self._kept.db or self._database.is_in_memory:  # threads take turns at a copy in memory
            yield
            return
        with self._database.reading() as db:
            self._kept.db = db
            try:
                yield
            finally:
                self._kept.db = None

    def present(self) -> datetime:
        """The current time, or the last event's if that is slightly later."""
        with self.reading() as db:
            latest = index.progress(db).latest
        if latest > datetime.now(UTC) + CLOCK_SLACK:
            latest = self.refresh().latest
        return max(datetime.now(UTC), latest)

    def event(self, id: str, db: sqlite3.Connection | None = None) -> Event | None:
        """Read an event from the log by its id, and check its MAC again."""
        with nullcontext(db) if db else self.reading() as db:
            entry = index.entry(db, id)
        return self.indexer.read(entry) if entry else None

    def events(self, ids: Iterable[str]) -> dict[str, Event]:
        """As `event`, with one query and one pass over the log. What cannot be read is left out."""
        with self.reading() as db:
            entries = index.entries(db, ids)
        return {event.id: event for event in self.indexer.read_all(entries) if event}

    def damage_among(self, ids: Iterable[str]) -> list[str]:
        """A warning if any of these events cannot be read, unless it was forgotten."""
        with self.reading() as db:
            entries = index.entries(db, ids)
        read = zip(entries, self.indexer.read_all(entries), strict=True)
        lost = [entry.tip.seq for entry, event in read if _is_lost(entry, event)]
        if not lost:
            return []
        which = (
            f"event {lost[0]} and {len(lost) - 1} more are" if lost[1:] else f"event {lost[0]} is"
        )
        return [f"{which} damaged and left out; run `graphlore verify`"]

    def events_after(self, seq: int, limit: int, max_size: int) -> tuple[list[Event], Tip | None]:
        """The next events that can be read, and the last one that was tried."""
        with self.reading() as db:
            entries = index.entries_after(db, seq, limit, max_size)
        events = self.indexer.read_all(entries)
        for entry, event in zip(entries, events, strict=True):
            if _is_lost(entry, event):
                self._note_loss(entry.tip.seq)
        return list(filter(None, events)), entries[-1].tip if entries else None

    def holds(self, tip: Tip) -> bool:
        """Whether the log has an event with this number and hash."""
        with self.reading() as db:
            return tip.seq == 0 or index.hash_at(db, tip.seq) == tip.hash

    def damage(self) -> str | None:
        """A warning about the first damage met while indexing. `verify` checks the whole log."""
        with self.reading() as db:
            fault, tip = index.first_fault(db), index.progress(db).tip
        if fault is None and (recorded := self.chain.recorded_tip()) and recorded.seq > tip.seq:
            with suppress(TimeoutError), self._locked(0):  # else a writer is mid-way
                if (tip := self.refresh().tip).seq < recorded.seq and not self.lag_reason:
                    fault = tip.seq + 1
        return f"the log is damaged at event {fault}; run `graphlore verify`" if fault else None

    def reindex(self) -> None:
        """Make the index anew from the log. The old one serves until the new one is ready."""
        with self._replayed() as (fresh, _):
            self._database.replace_with(fresh)
            self.refresh()

    def agrees_with_log(self) -> bool:
        """Whether the index is what replaying the log gives. Over a damaged log it need only be
        sound, since it may know more than the log still shows."""
        with self._replayed() as (fresh, unlock), suppress(*DAMAGE):
            self._catch_up(review_dates=False)
            index.finish_erasures(fresh)
            with self.reading() as db:
                db.execute("BEGIN")
                index.progress(db)  # from here on it reads one snapshot
                unlock()
                tables = [] if index.first_fault(fresh) else tables_of(fresh)
                queries = (f"SELECT * FROM {table}" for table in tables)
                return is_intact(db) and have_same_rows(db, fresh, queries)
        return False

    def require_writable(self) -> None:
        with suppress(IndexDamaged), self.reading():  # the first use decides
            pass
        if self._database.is_in_memory:
            raise CannotWrite(self._database.why_unwritable() or "there is room now; try again")

    def can_leave_memory(self) -> bool:
        """Whether the index is a copy in memory, although its file could now be used again."""
        return self._database.is_in_memory and self._database.why_unwritable() is None

    def close(self) -> None:
        self._database.close()

    def _locked(self, seconds: float = 60) -> AbstractContextManager[None]:
        """The lock to hold while indexing. An index in memory need not keep other processes out."""
        self._kept.db = None
        lock = self.chain.lock
        return lock.held_to_read(seconds) if self._database.is_in_memory else lock.held(seconds)

    @contextmanager
    def _replayed(self) -> Iterator[tuple[sqlite3.Connection, Callable[[], None]]]:
        """Yield a new index of the whole log, under the lock, and a function that unlocks early.

        Writers wait only for the last events, unless they changed earlier ones meanwhile.
        """

        def replay(until: Position) -> sqlite3.Connection:
            db = opened.enter_context(closing(scratch(self._schema)))
            db.execute("BEGIN")
            if found := dates.recorded(self.chain):
                index.set_dates(db, found)
            self.indexer.take_lines(db, until)
            return db

        with ExitStack() as opened, ExitStack() as locked:
            with self._locked():
                end = self._ready_chain()
            fresh = replay(end)
            locked.enter_context(self._locked())
            latest = self._ready_chain()
            is_outdated = self._erases_after(end) or dates.recorded(self.chain, end)
            if is_outdated or not self._still_fits(index.progress(fresh)):
                fresh = replay(latest)
            self.indexer.take_lines(fresh, latest)
            fresh.commit()
            yield fresh, locked.close

    def _refresh(self, wait: bool) -> index.Progress:
        with self.reading() as db:
            progress, erasing = index.progress(db), index.unfinished_erasures(db)
            if progress.tip.seq:  # else it is being made anew
                self.indexer.dates = index.dates(db)
        if self._dates_need_review(progress):
            wait = True
        elif progress.end == self.chain.segments.end() and progress.tip.seq and not erasing:
            if self._holds_tip(progress):
                self.lag_reason = None
                return progress
            wait = True
        recorded = self.chain.recorded_tip()
        wait = wait or recorded is None or progress.tip.seq < max(recorded.seq, 1)
        try:
            with self._locked(600 if wait else 0):
                return self._catch_up()
        except TimeoutError as error:
            if wait:
                raise LogError(f"cannot read the log: {error}") from error
            return progress
        except CannotWrite as error:
            if erasing or not progress.tip.seq or self._erases_after(progress.end):
                raise  # the index as it stands has nothing to serve, or what must not be served
            self.lag_reason = f"the latest events are not indexed yet: {error}"
            return progress

    def _erases_after(self, start: Position) -> bool:
        events = (self.chain.event_on(line) for _, line in self.chain.segments.lines(start))
        return any(event and event.erases for event in events)

    def _write(self, decide: Callable[[Writer], T]) -> T:
        self._catch_up()
        durable: list[T] = []
        try:
            with self._database.writing() as db:
                with self.chain.appending() as batch:
                    for position, line in batch.placed():  # what the chain itself had to say
                        self.indexer.take_line(db, index.progress(db), position, line)
                    if (indexed := index.progress(db).tip) != batch.tip:  # the tail was cut off
                        index.add_fault(db, indexed.seq + 1)
                    result = decide(Writer(self, batch, db))
                durable.append(result)
        except (IndexDamaged, StoreUnavailable):
            if not durable:  # else the write stands, and the index catches up later
                raise
        with suppress(CannotWrite):  # the next look at the log tries again
            retry_after_damage(self._finish_erasures)
        return durable[0]

    def _ready_chain(self) -> Position:
        """Repair a torn tail or start a new chain, and return where the whole lines end."""
        if self._database.is_in_memory:
            return self.chain.settle()[1]
        self.chain.repair_tail()
        if self.chain.recorded_tip() == (0, index.NOTHING.tip.hash):
            with self.chain.appending():  # a new chain writes its first event
                pass
        return self.chain.segments.end()

    def _catch_up(self, *, review_dates: bool = True) -> index.Progress:
        end = self._ready_chain()
        with self.reading() as db:
            progress, known = index.progress(db), index.dates(db)
        if not self._still_fits(progress):
            self._database.delete()
            progress, known = index.NOTHING, dates.Dates()
        if progress.end != end:
            found = dates.recorded(self.chain, progress.end)
            if found and found.moves != known.moves and progress.tip.seq:
                self._database.delete()
            with self._database.writing() as db:
                if found:
                    index.set_dates(db, found)
                    known = found
                progress = self.indexer.take_lines(db, end)
        self.indexer.dates = known
        self._finish_erasures()
        self.lag_reason = None
        if review_dates and self._dates_need_review(progress):
            return self._redate() or progress
        return progress

    def _dates_need_review(self, progress: index.Progress) -> bool:
        now = datetime.now(UTC)
        return self.chain.follows_clock and self.indexer.dates.need_review(progress.latest, now)

    def _redate(self) -> index.Progress | None:
        now = datetime.now(UTC)
        if pause := self._clock_conflict.pause_after(self.indexer.dates, now):
            logger.warning("another process with another clock writes to this log")
            self.chain.ignores_clock_until = time.monotonic() + pause
            return None
        reviewed = self._clock_conflict.ours = dates.review(self.chain, now)
        try:
            with self.chain.appending() as batch:
                batch.add(REDATED, SYSTEM_AGENT, reviewed.links, {}, at=reviewed.decided_at)
        except LogError as error:  # a read goes on, and a write meets the fault itself
            self.lag_reason = f"dates from a wrong clock are not corrected yet: {error}"
            return None
        return self._catch_up(review_dates=False)

    def _still_fits(self, progress: index.Progress) -> bool:
        """Whether the log still begins with all that the index has read."""
        if progress.tip.seq == 0:
            return progress.end == START
        return self._holds_tip(progress) and progress.end <= self.chain.segments.end()

    def _holds_tip(self, progress: index.Progress) -> bool:
        """Whether the last indexed event is still where the index says it is."""
        return is_line_of(self.chain.segments.line_at(progress.tip_position), progress.tip.hash)

    def _finish_erasures(self) -> None:
        with self.reading() as db:
            unfinished = index.unfinished_erasures(db)
        for entry in () if self._database.is_in_memory else unfinished:  # it is not served anyway
            if not is_line_of(self.chain.segments.line_at(entry.position), entry.tip.hash):
                self._database.delete()  # lines have moved, so find it again
                self._catch_up()
                return
            self.chain.erase(entry.position)
        if unfinished:
            with self._database.writing() as db:
                index.finish_erasures(db)
            self._database.scrub()

    def _note_loss(self, seq: int) -> None:
        """Record damage to an event that was whole when indexed, unless it was just forgotten."""
        with self._locked(), self._database.writing() as db:
            for entry in index.entries_after(db, seq - 1, 1, 1):
                if _is_lost(entry, self.indexer.read(entry)) and index.first_fault(db) is None:
                    index.add_fault(db, seq)


def _is_lost(entry: index.Entry, event: Event | None) -> bool:
    if entry.is_unusable or entry.body_is_unusable:  # genuine, and already named as malformed
        return False
    return event is None or (event.body is None and not entry.erased)
