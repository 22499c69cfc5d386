"""Embeds the store's passages. Each model has a cursor of its own."""

import threading
import time

import numpy as np

from graphlore.embed.embedder import Embedder
from graphlore.embed.model import Vector
from graphlore.index.journal import Journal
from graphlore.index.memory import Memory
from graphlore.projection.deadline import Deadline
from graphlore.projection.projector import Projector
from graphlore.store.contract import Cursor
from graphlore.util.progress import Progress, silent
from graphlore.util.threads import ReadAhead

_BATCH_EVENTS = 100  # a fraction of a second of embedding, for a caller with a deadline
_BULK_EVENTS = 250  # the most that a killed run must embed again
_CHARS_AN_EVENT = 500


class VectorProjector:
    def __init__(self, journal: Journal, projector: Projector, embedder: Embedder) -> None:
        self._journal = journal
        self._projector = projector
        self.embedder = embedder
        self.lock = threading.Lock()
        self._searchable = 0  # as far as the store's index is known to reach

    def lag(self, cursor: Cursor) -> int:
        return cursor.seq - cursor.embedded.get(self.embedder.tag, 0)

    def is_settled(self, cursor: Cursor) -> bool:
        """Whether a search is known to see the vectors of all that the store holds at `cursor`."""
        return not self.lag(cursor) and self._searchable >= cursor.seq

    def catch_up(
        self,
        cursor: Cursor,
        deadline: Deadline,
        progress: Progress = silent,
        *,
        cached_is_free: bool = False,
    ) -> int:
        """Embed what the store holds at `cursor`. Returns how many events still lack vectors."""
        target = cursor.seq
        done = target - self.lag(cursor)
        events = _BULK_EVENTS if deadline.is_endless else _BATCH_EVENTS
        batches = ReadAhead(lambda done: self._vectors_after(done, min(target, done + events)))
        while done < target:
            progress("Embedding", done, target)
            started, computed = time.monotonic(), self.embedder.computed
            with deadline.holding(self.lock, target - done) as ours:
                if not ours:
                    break
                cursor = self._projector.cursor()
                done, target = cursor.seq - self.lag(cursor), min(target, cursor.seq)
                if done < target:
                    vectors, to = batches.take(done)
                    if to < target and deadline.is_endless:  # else the work might be left over
                        batches.prepare(to)
                    if self._projector.store.put_vectors(self.embedder.tag, vectors, done, to):
                        done = self._searchable = to
            if cached_is_free and self.embedder.computed == computed:
                deadline.extend(time.monotonic() - started)
        if self._searchable < done:  # another's commit, perhaps still under way
            self._projector.store.settle()
        self._searchable = done
        progress("Embedding", min(done, target), target)
        return max(0, target - done)

    def drop_if_wrong(self) -> bool:
        """Compare the store's vectors with the cache's, and return whether any differed.

        Either may be the damaged one, so both are dropped, and catching up makes them again.
        """
        tag, store = self.embedder.tag, self._projector.store
        done, target, wrong = 0, self._projector.cursor().embedded.get(tag, 0), []
        while done < target:
            texts, done = self._passages_after(done, min(target, done + _BULK_EVENTS))
            held, cached = store.vectors(tag, list(texts)), self.embedder.cached(texts.values())
            wrong += [
                text for id, text in texts.items() if _differs(held.get(id), cached.get(text))
            ]
        if wrong:
            self.embedder.uncache(wrong)
            store.drop_vectors(tag)
        return bool(wrong)

    def _vectors_after(self, done: int, target: int) -> tuple[dict[str, Vector], int]:
        tip, computed = self._journal.refresh().tip, self.embedder.computed
        texts, to = self._passages_after(done, target)
        vectors = dict(zip(texts, self.embedder.passages(list(texts.values())), strict=True))
        if self.embedder.computed > computed and self._journal.refresh().tip != tip:
            kept, _ = self._passages_after(done, to)  # another process may have forgotten some
            if erased := [text for id, text in texts.items() if id not in kept]:
                self.embedder.uncache(erased)
        return vectors, to

    def _passages_after(self, done: int, target: int) -> tuple[dict[str, str], int]:
        """A batch of texts by id, and the event that it reaches."""
        events, tip = self._journal.events_after(
            done, target - done, _CHARS_AN_EVENT * max(target - done, _BATCH_EVENTS)
        )
        to = min(tip.seq, target) if tip else target
        memories = filter(None, (Memory.of(event) for event in events if event.seq <= to))
        return {id: text for memory in memories for id, text in memory.passage_texts().items()}, to


def _differs(held: Vector | None, cached: Vector | None) -> bool:
    return held is None or (cached is not None and not np.array_equal(held, cached))
