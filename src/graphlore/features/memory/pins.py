"""Pinning a memory after it was written, and unpinning it."""

from collections.abc import Callable, Iterator
from dataclasses import replace
from functools import cache
from sqlite3 import Connection

from graphlore.errors import InvalidInput
from graphlore.index.journal import Writer
from graphlore.log.event import Event, Json
from graphlore.projection import decisions
from graphlore.projection.provenance import Provenance
from graphlore.recall.hits import Hit
from graphlore.recall.ranking import Ranked
from graphlore.recall.retrieval import Retrieved
from graphlore.recall.weights import WEIGHTS
from graphlore.remote.caller import Caller
from graphlore.reply import Reply
from graphlore.runtime.call import Call
from graphlore.runtime.project import Project
from graphlore.runtime.verb import Arguments, verb
from graphlore.store.changes import MEMORY, Change, Ref, Update
from graphlore.text.times.moments import stamp
from graphlore.util.validation import Name

PINNED, UNPINNED = "memory.pinned", "memory.unpinned"
TYPES = frozenset({PINNED, UNPINNED})


class OneMemory(Arguments):
    id: Name


@verb("id", effect="writes", reach="more", section="Write")
def pin(call: Call, arguments: OneMemory) -> Reply:
    """Put a memory first in every brief."""
    return _set(call, arguments.id, PINNED, "Pinned")


@verb("id", effect="writes", reach="more", section="Write")
def unpin(call: Call, arguments: OneMemory) -> Reply:
    """Take a memory's pin away."""
    return _set(call, arguments.id, UNPINNED, "Unpinned")


def _set(call: Call, id: str, type: str, done: str) -> Reply:
    def decide(log: Writer) -> int:
        memory = decisions.existing(log.db, id, call.agent)
        has_ended = memory.valid_to and memory.valid_to <= stamp(log.next_time())
        if type == PINNED and (memory.retraction or has_ended):
            raise InvalidInput(f"id: {id} no longer holds; pin the memory that does")
        if (id in _pinned(log.db)) == (type == PINNED):
            return log.tip.seq
        return _append(log, call.agent, type, id, call.provenance).seq

    seq = call.project.write(decide)
    return Reply({"id": id, "seq": seq, "pin": type == PINNED}, f"{done} {id}.")


def _append(log: Writer, agent: str, type: str, id: str, provenance: Provenance) -> Event:
    is_private = decisions.existing(log.db, id, agent).owner is not None
    links: Json = {"part_of": id} | ({"private": True} if is_private else {})
    if provenance.at and provenance.at < log.next_time():
        links["recorded_at"] = stamp(provenance.at)
    return log.append(type, agent, links, {}, id=provenance.id)


def merge(
    log: Writer, caller: Caller, type: str, links: Json, body: Json, provenance: Provenance
) -> None:
    if not isinstance(id := links.get("part_of"), str):
        raise InvalidInput(f"{type}: it names no memory")
    _append(log, caller.agent, type, id, provenance)


def changes_of(event: Event, project: str) -> Iterator[Change]:
    if event.type in TYPES:
        yield Update(Ref(MEMORY, event.links["part_of"]), {"pinned": event.type == PINNED or None})


class PinReducer:
    schema = ""  # the ledger has the column

    def apply(self, db: Connection, event: Event) -> None:
        if event.type in TYPES:
            row = event.type == PINNED, event.links["part_of"]
            db.execute("UPDATE memories SET pinned = ? WHERE id = ? AND tombstone IS NULL", row)

    def erase(self, db: Connection, event: Event) -> None:
        """A pin has no body."""


def _pins(call: Call) -> Callable[[Project], set[str]]:
    """A hit's flag and rank come from its own event, which a later pin overrules."""
    return cache(_pins_of)


def rank(call: Call, project: Project, found: Retrieved) -> list[Ranked]:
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
        return _pinned(db)


def _pinned(db: Connection) -> set[str]:
    return {id for (id,) in db.execute("SELECT id FROM memories WHERE pinned")}
