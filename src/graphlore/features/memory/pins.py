"""`pin` and `unpin`, and how a later pin changes a memory's rank and flags."""

from collections.abc import Callable, Iterator
from dataclasses import replace
from functools import cache
from sqlite3 import Connection

from graphlore.errors import InvalidInput
from graphlore.features.memory.events import PinEvent, Pinned, Unpinned, pin_event_of
from graphlore.index import ledger
from graphlore.index.journal import Writer
from graphlore.log.event import Event
from graphlore.projection import decisions
from graphlore.recall.hits import Hit
from graphlore.recall.ranking import Ranked
from graphlore.recall.retrieval import Retrieved
from graphlore.recall.weights import WEIGHTS
from graphlore.reply import Reply
from graphlore.runtime.call import Call
from graphlore.runtime.project import Project
from graphlore.runtime.verb import Arguments, verb
from graphlore.store.changes import MEMORY, Change, Ref, Update
from graphlore.text.times.moments import stamp
from graphlore.util.validation import Name


class OneMemory(Arguments):
    id: Name


@verb("id", effect="writes", reach="more", section="Write")
def pin(call: Call, arguments: OneMemory) -> Reply:
    """Put a memory first in every brief."""
    return _set(call, arguments.id, Pinned, "Pinned")


@verb("id", effect="writes", reach="more", section="Write")
def unpin(call: Call, arguments: OneMemory) -> Reply:
    """Take a memory's pin away."""
    return _set(call, arguments.id, Unpinned, "Unpinned")


def _set(call: Call, id: str, event: type[PinEvent], done: str) -> Reply:
    def decide(log: Writer) -> int:
        memory = decisions.existing(log.db, id, call.agent)
        has_ended = memory.valid_to and memory.valid_to <= stamp(log.next_time())
        if event.IS_PINNED and (memory.retraction or has_ended):
            raise InvalidInput(f"id: {id} no longer holds; pin the memory that does")
        if (id in ledger.pinned(log.db)) == event.IS_PINNED:
            return log.tip.seq
        return event.record(log, call.agent, id, call.provenance).seq

    seq = call.project.write(decide)
    return Reply({"id": id, "seq": seq, "pin": event.IS_PINNED}, f"{done} {id}.")


def changes_of(event: Event, project: str) -> Iterator[Change]:
    if change := pin_event_of(event):
        yield Update(Ref(MEMORY, change.part_of), {"pinned": change.IS_PINNED or None})


class PinReducer:
    """Keeps the ledger's `pinned` column up to date. It has no table of its own."""

    schema = ""

    def apply(self, db: Connection, event: Event) -> None:
        if change := pin_event_of(event):
            ledger.set_pinned(db, change.part_of, change.IS_PINNED)

    def erase(self, db: Connection, event: Event) -> None:
        """A pin has no body."""


def _pins(call: Call) -> Callable[[Project], set[str]]:
    """Look up each project's pinned ids, once for the call."""
    return cache(_pins_of)


def rank(call: Call, project: Project, found: Retrieved) -> list[Ranked]:
    """Correct the `pin` signal of memories that were pinned or unpinned since it was stored."""
    pinned = call.state(_pins)(project)
    is_as_written = all((r.passage.memory in pinned) == r.passage.pinned for r in found.ranked)
    if is_as_written or "pin" in project.settings.signals_off:
        return found.ranked
    ranked = [_with_pin(each, each.passage.memory in pinned) for each in found.ranked]
    return sorted(ranked, key=lambda each: -round(each.score, 4))


def _with_pin(ranked: Ranked, is_pinned: bool) -> Ranked:
    if ranked.passage.pinned == is_pinned:
        return ranked
    shares = ranked.shares.copy()
    shares[list(WEIGHTS).index("pin")] = WEIGHTS["pin"] * ranked.on_topic * is_pinned
    score = ranked.score + float(shares.sum() - ranked.shares.sum())
    passage = ranked.passage._replace(pinned=is_pinned)
    return replace(ranked, passage=passage, score=score, shares=shares)


def flag(call: Call, hits: list[Hit]) -> list[Hit]:
    """Correct the `pinned` flag, which a hit takes from the event that recorded its memory."""
    pins = call.state(_pins)

    def flagged(hit: Hit) -> Hit:
        if hit.memory.id in pins(call.open(hit.project) if hit.project else call.project):
            return hit.flagged("pinned")
        if "pinned" in hit.flags:
            return replace(hit, flags=tuple(flag for flag in hit.flags if flag != "pinned"))
        return hit

    return list(map(flagged, hits))


def _pins_of(project: Project) -> set[str]:
    with project.journal.reading() as db:
        return ledger.pinned(db)
