"""Decides which event each core write appends: record, link, retract and forget.

These functions run under the log's lock. They consult the index, and never the store.
"""

import json
from collections.abc import Callable, Collection, Iterable
from dataclasses import dataclass
from datetime import datetime, timedelta
from sqlite3 import Connection
from typing import NamedTuple

from graphlore.errors import InvalidInput, NotFound
from graphlore.index import ledger, tables
from graphlore.index.journal import Writer
from graphlore.index.ledger import Standing
from graphlore.index.memory import (
    FOREIGN,
    FORGOTTEN,
    LINKED,
    RECORDED,
    RETRACTED,
    owner_of,
)
from graphlore.index.source_location import source_name
from graphlore.log.event import Event, Json, cite
from graphlore.log.keys import Keys
from graphlore.projection.provenance import HERE, Provenance
from graphlore.store.changes import FOREVER
from graphlore.text.names.entities import entity_key
from graphlore.text.times.moments import stamp

_PREFIX_CHARS = 6  # of an id that was cut short, or mistyped further on
_TAKEN = "id: another event has it"
# Left out of the `content` digest: a retry may come after a commit, and a second import from a copy
# of the file. Stored digests depend on this list, so it is part of the log's format.
_NOT_IN_IDENTITY = ("anchor", "found_in", "cues", "searchable")

# Given a new memory's agent, links and body, the links that a feature adds to them.
Annotator = Callable[[Writer, str, Json, Json], Json]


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
        """The text whose digest recognises a repeat of this write."""
        times = [self.at and stamp(self.at), self.ttl and self.ttl.total_seconds()]
        occurrence = 0 if "ref" in self.body else self.occurrence
        said = {name: value for name, value in self.body.items() if name not in _NOT_IN_IDENTITY}
        if self.body.get("found_in", {}).get("edited"):  # each document has its own passages
            said["found_in"] = source_name(self.body["found_in"])
        return json.dumps([said, *times, self.supersedes, occurrence], sort_keys=True)


class Written(NamedTuple):
    id: str
    seq: int
    cite: str
    superseded: list[str]
    is_new: bool  # else it had been written before, and nothing was appended


def record(
    log: Writer,
    agent: str,
    draft: Draft,
    provenance: Provenance = HERE,
    annotators: Iterable[Annotator] = (),
) -> Written:
    """Append a memory, unless it was written before, and supersede its earlier versions."""
    if arrived := _already_written(log.db, agent, provenance):
        return arrived
    body, imported = draft.body, draft.occurrence is not None
    owner = agent if draft.private else None
    links = _privacy(owner) | {
        name: digest(log.keys, owner, name, body[name])
        for name in ("key", "ref", "session")
        if name in body
    }
    earlier = None
    if imported or "ref" in body:
        links["content"] = digest(log.keys, owner, "content", draft.identity())
        earlier = ledger.with_content(log.db, links["content"])
        if imported and "ref" in body:  # even with other words, an import brings nothing back
            earlier = earlier or ledger.forgotten_with_ref(log.db, links["ref"])
        if earlier and not (provenance.id_is_promised and _is_current(earlier)):
            return _existing_write(log.db, earlier.id)
    if origin := log.rules.origin_of(body, imported=imported):
        links["origin"] = origin
    links |= _source_links(log.keys, owner, body)
    if not log.rules.reads_prose:
        links["prose"] = False

    if "foreign" in body:
        links["origin"] = FOREIGN
    now = log.next_time()
    at = draft.at or min(now, provenance.at or now)
    if draft.at:
        links["valid_from"] = stamp(at)
    if draft.ttl:
        links["expires_at"] = stamp(at + min(draft.ttl, FOREVER - at))
    if "session" in links and (previous := ledger.last_in_session(log.db, links["session"])):
        links |= {"follows": previous.id, "position": previous.position + 1}

    older = [existing(log.db, id, agent, "supersedes") for id in draft.supersedes]
    if any(memory.owner != owner for memory in older):
        raise InvalidInput(
            "supersedes: a private memory and a shared one cannot replace each other; "
            "retract the old one instead"
        )
    older += [earlier] if earlier else []
    older += _with_same_owner(log.db, owner, provenance.replaces)
    for after in _with_same_owner(
        log.db, owner, [provenance.replaced_by] if provenance.replaced_by else []
    ):
        links |= {"valid_to": after.valid_from, "superseded_by": after.id}
    for key in key_digests(log.db, log.keys, owner, body["key"]) if "key" in body else ():
        before = ledger.version_before(log.db, key, stamp(at))
        if before and not before.tombstone and (before.valid_to or "~") > stamp(at):
            older.append(before)
        later = ledger.version_after(log.db, key, stamp(at), [m.id for m in older])
        if later and later.valid_from < links.get("valid_to", "~"):
            links |= {"valid_to": later.valid_from, "superseded_by": later.id}
    superseded = list(dict.fromkeys(memory.id for memory in older))
    if superseded:
        links["supersedes"] = superseded
    for annotate in annotators:
        links |= annotate(log, agent, links, body)
    return _append(log, RECORDED, agent, links, body, provenance, now)


def link(
    log: Writer,
    agent: str,
    source: str,
    relation: str,
    target: str,
    provenance: Provenance = HERE,
    found_in: Json | None = None,
) -> Written:
    """Append a link. Each end is a memory if one has that id, and else an entity.

    A private end makes the link private.
    """
    if arrived := _already_written(log.db, agent, provenance):
        return arrived
    ends = {"source": source, "target": target}
    memories = {
        side: existing(log.db, name, agent, side)
        for side, name in ends.items()
        if ledger.standing_for(log.db, name, agent)
    }
    owner = agent if any(memory.owner for memory in memories.values()) else None
    links = _privacy(owner) | {side: memory.id for side, memory in memories.items()}
    links["content"] = link_digest(log.keys, owner, source, relation, target)
    earlier = ledger.with_content(log.db, links["content"])
    if earlier and found_in and not provenance.id:  # an import brings nothing back
        return _existing_write(log.db, earlier.id)
    if earlier and _is_current(earlier):
        if not provenance.id_is_promised:
            return _existing_write(log.db, earlier.id)
        links["supersedes"] = [earlier.id]
    about = [name for side, name in ends.items() if side not in links]
    body: Json = {"text": f"{source} {relation} {target}", "kind": "link", "relation": relation}
    if found_in:
        body["found_in"] = found_in
        links |= {"origin": "imported"} | _source_links(log.keys, owner, body)
    return _append(log, LINKED, agent, links, body | ends | {"about": about}, provenance)


def retract(
    log: Writer, agent: str, id: str, why: str | None, provenance: Provenance = HERE
) -> Written:
    if arrived := _already_written(log.db, agent, provenance):
        return arrived
    memory = existing(log.db, id, agent)
    if memory.retraction:
        return _existing_write(log.db, memory.retraction)
    links = _privacy(memory.owner) | {"target": id}
    return _append(log, RETRACTED, agent, links, {"why": why}, provenance)


def forget(
    log: Writer, agent: str, id: str, why: str | None, provenance: Provenance = HERE
) -> Written:
    memory = ledger.standing_for(log.db, id, agent)
    if memory and memory.tombstone:
        return _existing_write(log.db, memory.tombstone)
    existing(log.db, id, agent)
    return erase(log, agent, id, None, why, provenance)


def erase(
    log: Writer,
    agent: str,
    id: str,
    event: Event | None,
    why: str | None,
    provenance: Provenance = HERE,
    took: Json | None = None,
    spared: Collection[str] = (),
) -> Written:
    """Append the tombstone of any event. `took` lists what else the same erasure takes."""
    memory = ledger.standing(log.db, id)
    owner = memory.owner if memory else owner_of(event) if event else None
    # The reason for a retraction may well quote the memory.
    parts = [*filter(None, [memory.retraction if memory else None]), *ledger.parts(log.db, id)]
    parts = [part for part in parts if part not in spared]
    links = _privacy(owner) | {"erases": [id, *parts]} | ({"took": took} if took else {})
    return _append(log, FORGOTTEN, owner or agent, links, {"why": why}, provenance)


def existing(db: Connection, id: str, agent: str, argument: str = "id") -> Standing:
    """The state of a memory that the agent may see. Raises NotFound, naming `argument`."""
    memory = ledger.standing_for(db, id, agent)
    if memory is None:
        near = len(id) >= _PREFIX_CHARS and ledger.id_starting_with(db, id[:_PREFIX_CHARS], agent)
        advice = f"did you mean {near!r}?" if near else "`recall` shows ids"
        raise NotFound(f"{argument}: no memory has the id {id!r}; {advice}")
    if memory.tombstone:
        raise NotFound(f"{argument}: the memory {id!r} was forgotten")
    return memory


def digest(keys: Keys, owner: str | None, purpose: str, value: str) -> str:
    """A keyed digest. An agent's private keys, refs and sessions never equal anyone else's."""
    return keys.digest(f"{purpose}:{owner}" if owner else purpose, value)


def key_digests(db: Connection, keys: Keys, owner: str | None, key: str) -> list[str]:
    """The digests of the key as it is spelt here, and as earlier memories spelt it."""
    spelt = digest(keys, owner, "key", key)
    return list(dict.fromkeys([spelt, *ledger.spellings_of_key(db, key, owner)]))


def passage_digest(keys: Keys, owner: str | None, body: Json) -> str:
    """The digest that recognises a file's passage, even after it or the file has moved."""
    first_name, *_ = body["found_in"].get("formerly") or [source_name(body["found_in"])]
    return words_digest(keys, owner, first_name, body["text"])


def words_digest(keys: Keys, owner: str | None, source: str, text: str) -> str:
    return digest(keys, owner, "passage", f"{source}\n{text}")


def link_digest(keys: Keys, owner: str | None, source: str, relation: str, target: str) -> str:
    triple = json.dumps([entity_key(part) for part in (source, relation, target)])
    return digest(keys, owner, "link", triple)


def _source_links(keys: Keys, owner: str | None, body: Json) -> Json:
    if "found_in" not in body:
        return {}
    links = {"imported_from": digest(keys, owner, "source", source_name(body["found_in"]))}
    if body["found_in"].get("edited"):
        links["passage"] = passage_digest(keys, owner, body)
    return links


def _append(
    log: Writer,
    type: str,
    agent: str,
    links: Json,
    body: Json,
    provenance: Provenance,
    now: datetime | None = None,
) -> Written:
    """Append an event at this log's time. An earlier time from elsewhere goes in `recorded_at`."""
    now = now or log.next_time()
    if provenance.id and tables.entry(log.db, provenance.id):
        raise InvalidInput(_TAKEN)
    if provenance.at and provenance.at < now:
        links = links | {"recorded_at": stamp(provenance.at)}
    event = log.append(type, agent, links, body, now, provenance.id)
    return Written(event.id, event.seq, event.cite, links.get("supersedes", []), is_new=True)


def _already_written(db: Connection, agent: str, provenance: Provenance) -> Written | None:
    if provenance.id is None or tables.entry(db, provenance.id) is None:
        return None
    memory = ledger.standing(db, provenance.id)
    if memory and not memory.is_open_to(agent):
        raise InvalidInput(_TAKEN)
    return _existing_write(db, provenance.id)


def _with_same_owner(db: Connection, owner: str | None, ids: Iterable[str]) -> list[Standing]:
    """Those of the memories that are in this log and have this owner."""
    return [memory for id in ids if (memory := ledger.standing(db, id)) and memory.owner == owner]


def _is_current(memory: Standing) -> bool:
    return not (memory.retraction or memory.tombstone or memory.valid_to)


def _privacy(owner: str | None) -> Json:
    return {"private": True} if owner else {}


def _existing_write(db: Connection, id: str) -> Written:
    entry = tables.entry(db, id)
    assert entry is not None
    return Written(id, entry.tip.seq, cite(entry.tip), [], is_new=False)
