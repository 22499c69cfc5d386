"""What each kind of write appends. These run under the log's lock, and never ask the store."""

import json
from dataclasses import dataclass
from datetime import datetime, timedelta
from sqlite3 import Connection
from typing import NamedTuple

from graphlore.errors import InvalidInput, NotFound
from graphlore.log import index
from graphlore.log.event import Json, cite
from graphlore.log.journal import Writer
from graphlore.projection import ledger
from graphlore.projection.ledger import Standing
from graphlore.projection.memory import FORGOTTEN, LINKED, RECORDED, RETRACTED
from graphlore.store.graph import FOREVER
from graphlore.text.entities import entity_key
from graphlore.text.moments import stamp


@dataclass(frozen=True)
class Draft:
    """A memory that is about to be recorded."""

    body: Json
    at: datetime | None = None
    ttl: timedelta | None = None
    supersedes: tuple[str, ...] = ()
    occurrence: int | None = None  # in an import: how many equal records came before it
    private: bool = False

    def identity(self) -> str:
        times = [self.at and stamp(self.at), self.ttl and self.ttl.total_seconds()]
        occurrence = 0 if "ref" in self.body else self.occurrence
        return json.dumps([self.body, *times, self.supersedes, occurrence], sort_keys=True)


class Written(NamedTuple):
    id: str
    seq: int
    cite: str
    superseded: list[str]
    is_new: bool  # else it had been written before, and nothing was appended


def record(log: Writer, agent: str, draft: Draft) -> Written:
    body, imported = draft.body, draft.occurrence is not None
    owner = agent if draft.private else None
    links = _privacy(owner) | {
        name: digest(log, owner, name, body[name])
        for name in ("key", "ref", "session")
        if name in body
    }
    if imported or "ref" in body:
        links["content"] = digest(log, owner, "content", draft.identity())
        earlier = ledger.with_content(log.db, links["content"])
        if imported and "ref" in body:  # even with other words, an import brings nothing back
            earlier = earlier or ledger.forgotten_with_ref(log.db, links["ref"])
        if earlier:
            return _as_before(log.db, earlier.id)
    if imported:
        links["origin"] = "imported"

    now = log.next_time()
    at = draft.at or now
    if draft.at:
        links["valid_from"] = stamp(at)
    if draft.ttl:
        links["expires_at"] = stamp(at + min(draft.ttl, FOREVER - at))
    if "session" in links and (previous := ledger.last_in_session(log.db, links["session"])):
        links["follows"] = previous.id

    older = [existing(log.db, id, agent, "supersedes") for id in draft.supersedes]
    if any(memory.owner != owner for memory in older):
        raise InvalidInput(
            "supersedes: a private memory and a shared one cannot replace each other; "
            "retract the old one instead"
        )
    if "key" in links:
        before = ledger.version_before(log.db, links["key"], stamp(at))
        if before and not before.tombstone and (before.valid_to or "~") > stamp(at):
            older.append(before)
        after = ledger.version_after(log.db, links["key"], stamp(at))
        if after and after.id not in draft.supersedes:
            links |= {"valid_to": after.valid_from, "superseded_by": after.id}
    superseded = list(dict.fromkeys(memory.id for memory in older))
    if superseded:
        links["supersedes"] = superseded
    event = log.append(RECORDED, agent, links, body, at=now)
    return Written(event.id, event.seq, event.cite, superseded, is_new=True)


def link(log: Writer, agent: str, source: str, relation: str, target: str) -> Written:
    """Each end is a memory if one has that id, else an entity. A private end makes it private."""
    ends = {"source": source, "target": target}
    memories = {
        side: existing(log.db, name, agent, side)
        for side, name in ends.items()
        if ledger.standing_for(log.db, name, agent)
    }
    owner = agent if any(memory.owner for memory in memories.values()) else None
    links = _privacy(owner) | {side: memory.id for side, memory in memories.items()}
    triple = json.dumps([entity_key(part) for part in (source, relation, target)])
    links["content"] = digest(log, owner, "link", triple)
    earlier = ledger.with_content(log.db, links["content"])
    if earlier and not (earlier.retraction or earlier.tombstone or earlier.valid_to):
        return _as_before(log.db, earlier.id)
    about = [name for side, name in ends.items() if side not in links]
    body = {"text": f"{source} {relation} {target}", "kind": "link", "relation": relation}
    event = log.append(LINKED, agent, links, body | ends | {"about": about})
    return Written(event.id, event.seq, event.cite, [], is_new=True)


def retract(log: Writer, agent: str, id: str, why: str | None) -> Written:
    memory = existing(log.db, id, agent)
    if memory.retraction:
        return _as_before(log.db, memory.retraction)
    event = log.append(RETRACTED, agent, _privacy(memory.owner) | {"target": id}, {"why": why})
    return Written(event.id, event.seq, event.cite, [], is_new=True)


def forget(log: Writer, agent: str, id: str, why: str | None) -> Written:
    memory = ledger.standing_for(log.db, id, agent)
    if memory and memory.tombstone:
        return _as_before(log.db, memory.tombstone)
    memory = existing(log.db, id, agent)
    # The reason for a retraction may well quote the memory.
    erases = [id, *filter(None, [memory.retraction])]
    event = log.append(FORGOTTEN, agent, _privacy(memory.owner) | {"erases": erases}, {"why": why})
    return Written(event.id, event.seq, event.cite, [], is_new=True)


def existing(db: Connection, id: str, agent: str, argument: str = "id") -> Standing:
    memory = ledger.standing_for(db, id, agent)
    if memory is None:
        raise NotFound(f"{argument}: no memory has the id {id!r}; `recall` shows ids")
    if memory.tombstone:
        raise NotFound(f"{argument}: the memory {id!r} was forgotten")
    return memory


def digest(log: Writer, owner: str | None, purpose: str, value: str) -> str:
    """An agent's private keys, refs and sessions never meet anyone else's."""
    return log.keys.digest(f"{purpose}:{owner}" if owner else purpose, value)


def _privacy(owner: str | None) -> Json:
    return {"private": True} if owner else {}


def _as_before(db: Connection, id: str) -> Written:
    entry = index.entry(db, id)
    assert entry is not None
    return Written(id, entry.tip.seq, cite(entry.tip), [], is_new=False)
