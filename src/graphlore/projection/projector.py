"""Projects the log into the store. Any number of processes may do so at once."""

import hashlib
import platform
import secrets
import threading
import time
from collections import deque
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import replace
from functools import partial
from typing import NamedTuple

from graphlore import metrics
from graphlore.errors import ChangesRefused
from graphlore.index import ledger, lexicon
from graphlore.index.journal import Journal, Writer
from graphlore.index.memory import FORKED
from graphlore.log.chain import SYSTEM_AGENT
from graphlore.log.event import NO_HASH, Event, Tip
from graphlore.projection.changes import VERSION, changes_of
from graphlore.projection.deadline import Deadline
from graphlore.projection.features import FeatureProjection, FeatureProjections
from graphlore.store.changes import MEMORY, Changes, Ref
from graphlore.store.contract import Cursor, Store
from graphlore.util.progress import Progress, silent
from graphlore.util.threads import ReadAhead

_BATCH_EVENTS = 1000
_BATCH_CHARS = 1_000_000
_FEW_EVENTS = 10


class _Batch(NamedTuple):
    version: int
    changes: Changes
    failed: Mapping[str, int]  # as in a Cursor
    tip: Tip | None


class Projector:
    def __init__(
        self,
        journal: Journal,
        project: str,
        open_store: Callable[[str, Sequence[str]], Store],
        features: Sequence[FeatureProjection],
    ) -> None:
        self._features = features
        self._journal = journal
        self._project = project
        self._open_store = open_store
        place = f"{platform.node()}:{journal.chain.segments.folder.resolve()}"
        self._writer = hashlib.sha256(place.encode(errors="replace")).hexdigest()[:16]
        self._stores: dict[str, Store] = {}
        self._projecting = threading.Lock()
        self._timed: deque[tuple[int, float]] = deque(maxlen=10_000)
        self._seen: Cursor | None = None
        self._searchable = 0  # as far as the store's indexes are known to reach
        self.seq = 0  # as far as this process has seen the store to hold
        self.refused: tuple[int, ...] = ()  # the events up to there that it would not take
        self.failed: Mapping[str, int] = {}  # by feature, the first event it failed to project
        self.resets = 0  # how often this process has found that it must fill the store anew

    @property
    def store(self) -> Store:
        with self._journal.reading() as db:
            scope = ledger.latest_fork(db) or self._journal.chain.keys.log_id
        if scope not in self._stores:
            labels = [label for feature in self._features for label in feature.labels]
            self._stores[scope] = self._open_store(scope, labels)
        return self._stores[scope]

    @property
    def _version(self) -> int:
        """The version that a cursor must have. Corrected dates change it, as a new release may."""
        return VERSION + (self._journal.indexer.dates.number << 16)

    def time_upsert(self, seq: int, started: float) -> None:
        """Note when a write began, to measure how long it takes to reach the store."""
        self._timed.append((seq, metrics.start_of("upsert", started)))

    def catch_up(self, target: int, deadline: Deadline, progress: Progress = silent) -> Cursor:
        """Project events up to `target`, or until the deadline."""
        cursor, batches = self._start_towards(target), ReadAhead(self._batch_after)
        while cursor.seq < target:
            progress("Indexing", cursor.seq, target)
            with deadline.holding(self._projecting, target - cursor.seq) as ours:
                if not ours:
                    break
                cursor = self._seen or cursor  # another thread may have moved it meanwhile
                if cursor.seq < target:
                    cursor, before = self._project_batch(cursor, target, batches), cursor
                    if cursor == before:  # the log no longer reaches the target
                        target = min(target, self._journal.refresh(wait=True).tip.seq)
        if self._searchable < target <= cursor.seq:  # another's commit, perhaps still under way
            self.store.settle()
            self._searchable = cursor.seq
        progress("Indexing", min(cursor.seq, target), target)
        return cursor

    def last_seen_at(self, tip: Tip) -> Cursor | None:
        """The cursor that was last seen, if it is at `tip` and all up to it can be searched."""
        seen = self._seen
        is_current = seen == self._position(tip) and self._searchable >= tip.seq
        return seen if is_current else None

    def has_kept(self, before: Cursor, now: Cursor | None) -> bool:
        """Whether a store at `now` still holds all that it did at `before`."""
        return (
            now is not None
            and now.continues(before)
            and now.refused == before.refused
            and all(now.embedded.get(model, 0) >= seq for model, seq in before.embedded.items())
            and (now == before or self._journal.holds(Tip(now.seq, now.hash)))
        )

    def start_over(self) -> None:
        """Empty the store, so that it is filled again from the log."""
        self.store.reset(self.cursor(), self._position(Tip(0, NO_HASH)))

    def start_over_if_emptied(self) -> bool:
        """Empty the store if it lacks even the latest memory. It is a quick check."""
        with self._journal.reading() as db:
            latest = ledger.latest(db, self.seq)
        if latest is None or self.store.find(Ref(MEMORY, latest.id)) is not None:
            return False
        return self.cursor().seq < latest.seq or self.start_over_if_incomplete()

    def start_over_if_incomplete(self) -> bool:
        """Empty the store if someone has deleted memories from it. It counts them all."""
        tip = self._journal.refresh().tip
        with self._journal.reading() as db:
            totals = lexicon.totals(db)
        cursor = self.cursor()
        expected = totals.memories + totals.links - len(cursor.refused)
        if cursor.seq != tip.seq or self.store.count(MEMORY) >= expected:
            return False
        if self._journal.refresh().tip != tip:  # the counts were of different moments
            return False
        self._journal.reindex()  # in case it is the log that has lost one
        self.start_over()
        return True

    def changes_between(self, seq: int, to: Cursor) -> Iterator[tuple[int, Changes]]:
        """The batches that took the store from `seq` to `to`, each with its last event's number."""
        while seq < to.seq:
            limit = min(_BATCH_EVENTS, to.seq - seq)
            events, tip = self._journal.events_after(seq, limit, _BATCH_CHARS)
            if tip is None:
                return
            seq = tip.seq
            taken = [each.without_body() if each.seq in to.refused else each for each in events]
            yield seq, self._batch(taken).changes

    def close(self) -> None:
        for store in self._stores.values():
            store.close()

    def cursor(self) -> Cursor:
        """The store's cursor. A store that does not match this log is reset or left."""
        while True:
            store = self.store
            cursor = store.cursor()
            follows = cursor is not None and self._is_in_log(cursor)
            if cursor and cursor.version != self._version:
                self._journal.refresh()  # another process may have redated events
            if cursor and follows and cursor.version == self._version:
                self._reached(cursor)
                return cursor
            if cursor and not follows and store.is_shared and cursor.writer != self._writer:
                self._journal.write(partial(self._fork, store))
            else:
                self.resets += 1
                store.reset(cursor, self._position(Tip(0, NO_HASH)))

    def _start_towards(self, target: int) -> Cursor:
        """The cursor to start from. Just after a write it is the last one seen, to save a query.

        That is safe, since the store refuses a stale cursor.
        """
        seen = self._seen
        if seen and 0 < target - seen.seq <= _FEW_EVENTS and self._is_in_log(seen):
            return seen
        return self.cursor()

    def _is_in_log(self, cursor: Cursor) -> bool:
        tip = Tip(cursor.seq, cursor.hash)
        if self._journal.holds(tip):
            return True
        self._journal.refresh(wait=True)
        return self._journal.holds(tip)

    def _fork(self, taken: Store, log: Writer) -> None:
        """Move to a new scope: another copy of this log has put other events in this one."""
        if self.store is taken:
            log.append(FORKED, SYSTEM_AGENT, {"scope": secrets.token_hex(16)}, {})

    def _batch_after(self, seq: int) -> _Batch:
        version = self._version
        events, tip = self._journal.events_after(seq, _BATCH_EVENTS, _BATCH_CHARS)
        if version != self._version:  # redated meanwhile
            return self._batch_after(seq)
        return self._batch(events, tip)._replace(version=version)

    def _project_batch(self, cursor: Cursor, target: int, batches: ReadAhead[_Batch]) -> Cursor:
        batch = batches.take(cursor.seq)
        if batch.version != cursor.version:
            return self.cursor()
        if (tip := batch.tip) is None:
            return cursor
        if tip.seq < target:
            batches.prepare(tip.seq)
        try:
            return self._apply(batch, cursor, self._position(tip, cursor))
        except ChangesRefused:
            events, _ = self._journal.events_after(cursor.seq, tip.seq - cursor.seq, _BATCH_CHARS)
            return self._project_around_refusals(events, cursor)

    def _project_around_refusals(self, events: list[Event], cursor: Cursor) -> Cursor:
        """Halve the batch until the event that the store refuses stands alone, and skip that."""
        to = self._position(events[-1].tip, cursor)
        with suppress(ChangesRefused):
            return self._apply(self._batch(events), cursor, to)
        if half := events[: len(events) // 2]:
            return self._project_around_refusals(half, cursor)
        to = replace(to, refused=(*to.refused, to.seq))
        return self._apply(self._batch([events[0].without_body()]), cursor, to)

    def _batch(self, events: list[Event], tip: Tip | None = None) -> _Batch:
        features, rules = FeatureProjections(self._features), self._journal.rules
        changes = Changes.of(
            c
            for event in events
            for c in changes_of(event, self._project, features.changes_of, rules)
        )
        return _Batch(self._version, changes, features.failed, tip)

    def _apply(self, batch: _Batch, cursor: Cursor, to: Cursor) -> Cursor:
        to = replace(to, failed={**batch.failed, **cursor.failed})
        if not self.store.apply(batch.changes, cursor, to):
            return self.cursor()
        self._searchable = to.seq
        self._reached(to)
        return to

    def _position(self, tip: Tip, before: Cursor | None = None) -> Cursor:
        start = before or Cursor(0, NO_HASH, self._version)
        return replace(start, seq=tip.seq, hash=tip.hash, writer=self._writer)

    def _reached(self, cursor: Cursor) -> None:
        self._searchable = min(self._searchable, cursor.seq)
        self._seen, self.seq = cursor, cursor.seq
        self.refused, self.failed = cursor.refused, cursor.failed
        for _ in range(len(self._timed)):
            try:
                written, started = self._timed.popleft()
            except IndexError:  # another thread took it
                return
            if written <= cursor.seq:
                metrics.upsert(time.monotonic() - started)
            else:
                self._timed.append((written, started))
