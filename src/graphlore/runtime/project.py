"""One project, open in this process: its log, its store, and the work that keeps them in step."""

import time
from collections.abc import Callable, Sequence
from concurrent.futures import wait
from contextlib import suppress
from dataclasses import dataclass, field
from functools import partial
from math import inf
from typing import TypeVar

from graphlore.embed.embedder import Embedder
from graphlore.embed.models import Models
from graphlore.errors import CannotWrite, GraphloreError, ModelUnavailable, StoreUnavailable
from graphlore.index import ledger, tables
from graphlore.index.aliases import Aliases
from graphlore.index.journal import Journal, Reducer, Writer
from graphlore.index.lexicon import Lexicon
from graphlore.index.memory import Memory
from graphlore.index.memory_rules import EntitySource, MemoryRules, OriginRule
from graphlore.index.statements import Statements
from graphlore.log.activity import Activity
from graphlore.log.chain import Chain
from graphlore.log.project_folders import project_folder
from graphlore.metrics.lag import Position
from graphlore.projection.changes import KNOWN_TYPES
from graphlore.projection.deadline import Deadline
from graphlore.projection.model_choice import ModelChoice
from graphlore.projection.projector import Projector
from graphlore.runtime.feature import Catalog
from graphlore.settings import Settings
from graphlore.store import OpenStore
from graphlore.store.contract import Cursor, Store
from graphlore.util.database import retry_after_damage
from graphlore.util.progress import Progress, silent
from graphlore.util.threads import in_background

T = TypeVar("T")

_SERVER_WAIT_SECONDS = 0.7  # its follower finishes the work
_OWN_WAIT_SECONDS = 3.0  # for the model, and for a backlog that a write finds
_ANSWER_SECONDS = 1.85  # a little more than it takes to tell that a store is frozen
_NAMED = 5  # in one warning


@dataclass
class Readiness:
    """What a read can use, and in plain words what it lacks."""

    store: bool = True
    lacks: list[str] = field(default_factory=list)
    cursor: Cursor | None = None  # how far the store had come


class Project:
    def __init__(
        self,
        name: str,
        settings: Settings,
        catalog: Catalog,
        secret: bytes,
        open_store: OpenStore,
        models: Models,
        wake_follower: Callable[[], None] | None,
    ) -> None:
        self.name = name
        self.settings = settings
        self.reranker = models.reranker
        self.folder = project_folder(settings.home, name)
        chain = Chain(self.folder / "log", secret, name)
        if not settings.redate:
            chain.ignores_clock_until = inf
        rules = MemoryRules(catalog.provided(EntitySource), catalog.provided(OriginRule))
        core = ledger.Ledger(KNOWN_TYPES.union(catalog.events))
        reducers: list[Reducer] = [core, Lexicon(rules), Statements(), Aliases(), *catalog.reducers]
        self.journal = Journal(
            chain,
            self.folder / "index.sqlite",
            reducers,
            lambda type: [core, *catalog.owners(type)],
            rules,
        )
        self.activity = Activity(self.folder / "activity", secret, name)
        self.projector = Projector(
            self.journal, name, partial(open_store, self.folder), catalog.projections
        )
        self.vectors: ModelChoice | None = None
        if default := models.configured:
            self.vectors = ModelChoice(self.folder, self.journal, self.projector, models, default)
        self._wake_follower = wake_follower
        self.writes_wait = True  # for the store, when no follower updates it

    @property
    def store(self) -> Store:
        return self.projector.store

    @property
    def embedder(self) -> Embedder | None:
        """The model to search with. It can change at any moment, so read it once a search."""
        return self.vectors.in_use if self.vectors else None

    @property
    def is_served(self) -> bool:
        return self._wake_follower is not None

    def warm_up(self) -> None:
        """Begin to load the models that a recall will need."""
        for model in (self.embedder, self.reranker):
            if model:
                model.warm_up()

    def memory(self, id: str) -> Memory | None:
        return Memory.of(self.journal.event(id), self.journal.rules)

    def write(self, decide: Callable[[Writer], T]) -> T:
        """Durable on return. The store follows if it can, and its failures fail no write."""
        started = time.monotonic()
        before = self.projector.seq
        result, seq = self.journal.write(lambda log: (decide(log), log.tip.seq))
        if seq > before:
            self.projector.time_upsert(seq, started)
        if self._wake_follower:
            self._wake_follower()
        elif self.writes_wait:
            with suppress(GraphloreError, OSError):  # the next read names it
                self.catch_up(_OWN_WAIT_SECONDS)
        return result

    def catch_up(
        self, seconds: float | None = None, progress: Progress = silent, *, vectors: bool = True
    ) -> int:
        """Bring the store up to the log. Returns how many events it still lacks in any way."""

        def attempt() -> int:
            deadline, target = Deadline(seconds), self.journal.refresh().tip.seq
            cursor = self.projector.catch_up(target, deadline, progress)
            lag = max(0, target - cursor.seq)
            if vectors and self.vectors:
                lag += self.vectors.catch_up(cursor, deadline, progress)
            return lag

        return retry_after_damage(attempt)

    def finish_indexing(self, progress: Progress, *, wait_for_vectors: bool) -> list[str]:
        """Catch up to the end of the log. Returns what is still lacking, in plain words."""
        try:
            self.catch_up(progress=progress, vectors=wait_for_vectors)
        except (StoreUnavailable, ModelUnavailable) as error:
            return [*self.warnings(), f"{error}; it is caught up when next possible"]
        return self.warnings()

    def position(self) -> Position:
        """As far as is known without asking the store."""
        return Position(self.journal.refresh().tip.seq, self.projector.seq)

    def await_store(self, seq: int) -> None:
        """Wait a moment for the store to hold `seq`, unless it is known to."""
        if self.projector.seq < seq:
            self.projector.catch_up(seq, Deadline(_SERVER_WAIT_SECONDS))

    def prepare_read(self, progress: Progress = silent, *, vectors: bool = True) -> Readiness:
        """Catch up for as long as a reader can wait: a server's a moment, any other to the end."""
        target = self.journal.refresh().tip.seq
        ready = Readiness()
        deadline = Deadline(_SERVER_WAIT_SECONDS if self.is_served else None)
        try:
            cursor = ready.cursor = self.projector.catch_up(target, deadline, progress)
            if cursor.seq < target:
                ready.lacks.append(f"the latest {target - cursor.seq} events are not indexed yet")
            if vectors and self.vectors:
                deadline = deadline if self.is_served else Deadline(_OWN_WAIT_SECONDS)
                ready.lacks += self.vectors.prepare_read(
                    cursor, deadline, progress, served=self.is_served
                )
        except ModelUnavailable as error:
            ready.lacks.append(f"no vector search: {error}")
        except CannotWrite as error:
            ready.lacks.append(f"the latest events are not fully indexed yet: {error}")
        except StoreUnavailable as error:
            ready.store = False
            ready.lacks.append(f"not searched: {error}; writes are still kept")
        ready.lacks[:0] = self.warnings()
        if ready.lacks and self._wake_follower:
            self._wake_follower()
        return ready

    def assumed_cursor(self) -> Cursor | None:
        """The store's cursor as last seen, if a search has nothing to wait for by it.

        The caller has refreshed the journal, and must see that the store `has_kept` this cursor.
        """
        with self.journal.reading() as db:
            cursor = self.projector.last_seen_at(tables.progress(db).tip)
        return cursor if cursor and (not self.vectors or self.vectors.is_settled(cursor)) else None

    def query_store(self, ask: Callable[[], T]) -> T:
        """Run a query. A server gives up on a slow store that is recovering from an outage."""
        if not (self.is_served and self.store.is_shared):
            return ask()
        asking = in_background(ask)
        if wait([asking], _ANSWER_SECONDS).done or not self.store.is_recovering:
            return asking.result()
        raise StoreUnavailable("the store is still recovering; writes are still kept")

    def index_repaired_events(self) -> None:
        """Index the events that were left out as damaged. Call it once the log has verified."""
        with suppress(StoreUnavailable):
            if self.journal.damage():
                self.projector.start_over()
                self.journal.reindex()
            else:
                self.projector.start_over_if_incomplete()

    def warnings(self) -> list[str]:
        with self.journal.reading() as db:
            unknown, malformed = ledger.unknown_types(db), tables.passed_over(db)
            failures = tables.failures(db)
        found = list(filter(None, [self.journal.damage(), self.journal.lag_reason]))
        if malformed:
            found.append(f"malformed events are passed over: {_first_few(malformed)}")
        found += [
            f"a bug in {reducer} left its part of these events out: {_first_few(events)}; "
            "`graphlore rebuild` tries them again"
            for reducer, events in failures.items()
        ]
        found += [
            f"a bug in the projection of {feature} left its part of event {seq}, and perhaps of "
            "later ones, out of the graph; `graphlore rebuild` tries them again"
            for feature, seq in self.projector.failed.items()
        ]
        if refused := self.projector.refused:
            found.append(
                f"events that the store refused are passed over: {_first_few(refused)}; "
                "`graphlore rebuild` tries them again"
            )
        if unknown:
            found.append(f"events of unknown type are passed over: {_first_few(unknown)}")
        return found

    def close(self) -> None:
        self.activity.flush()
        self.projector.close()
        self.journal.close()


def _first_few(items: Sequence[object]) -> str:
    more = f" and {len(items) - _NAMED} more" if len(items) > _NAMED else ""
    return ", ".join(map(str, items[:_NAMED])) + more
