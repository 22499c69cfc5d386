"""The index's table of memories: their versions, retractions, owners and digests, but no text."""

import hashlib
import json
from collections.abc import Collection, Iterator, Sequence
from datetime import datetime
from sqlite3 import Connection
from typing import Any, NamedTuple

from graphlore.index.memory import (
    FOREIGN,
    FORKED,
    LINKED,
    RECORDED,
    RETRACTED,
    owner_of,
    valid_from,
)
from graphlore.index.shape import check_shape
from graphlore.log.event import Event
from graphlore.log.repair_record import Repair
from graphlore.text.names.spellings import key_form, plain_kind
from graphlore.text.times.moments import stamp

_STANDING = (
    "SELECT id, seq, valid_from, valid_to, superseded_by, retraction, tombstone, owner, position,"
    " kind, pinned, expires_at FROM memories"
)
# One that was retracted, or superseded from before it began, has no place among a key's versions.
_VERSION = "key = ? AND retraction IS NULL AND ifnull(valid_to >= valid_from, true)"
# Why a memory no longer stood at one end of the period, or null if it did.
_ENDED = """CASE
    WHEN (SELECT seq FROM events WHERE id = m.retraction) <= ${0}_seq THEN 'retracted'
    WHEN (SELECT seq FROM events WHERE id = m.tombstone) <= ${0}_seq THEN 'forgotten'
    WHEN valid_to <= ${0} AND (SELECT seq FROM events WHERE id = m.superseded_by) <= ${0}_seq
        THEN 'superseded'
    WHEN expires_at <= ${0} THEN 'expired'
END"""
_STOOD = {
    end: f"(seq <= ${end}_seq AND {_ENDED.format(end)} IS NULL)" for end in ("since", "until")
}


class Standing(NamedTuple):
    """A memory's state: when it holds, and whether it was superseded, retracted or forgotten."""

    id: str
    seq: int
    valid_from: str
    valid_to: str | None
    superseded_by: str | None
    retraction: str | None  # the ids of those events
    tombstone: str | None
    owner: str | None  # if it is private
    position: int  # in its session
    kind: str | None  # None once it is forgotten
    pinned: bool | None
    expires_at: str | None

    def is_open_to(self, agent: str | None) -> bool:
        return self.owner in (None, agent)


class Ledger:
    """The reducer. `key`, `ref`, `content` and `session` are keyed digests.

    `key` is of the key as it was spelt, and `key_form` is a hash of what its spellings share.
    """

    schema = """
    CREATE TABLE memories (
        seq INTEGER PRIMARY KEY, id TEXT UNIQUE, key, ref, content, session,
        kind, pinned, importance, valid_from, valid_to, expires_at,
        superseded_by, owner, position, retraction, tombstone, key_form
    );
    CREATE INDEX by_key ON memories (key, valid_from) WHERE key IS NOT NULL;
    CREATE INDEX by_key_form ON memories (key_form, owner, key) WHERE key_form IS NOT NULL;
    CREATE INDEX by_content ON memories (content) WHERE content IS NOT NULL;
    CREATE INDEX by_session ON memories (session) WHERE session IS NOT NULL;
    CREATE INDEX by_kind ON memories (kind, valid_from);
    CREATE INDEX by_successor ON memories (superseded_by) WHERE superseded_by IS NOT NULL;
    CREATE INDEX pinned ON memories (seq) WHERE pinned;
    CREATE INDEX forgotten_refs ON memories (ref) WHERE tombstone IS NOT NULL;
    CREATE TABLE parts (memory TEXT, id TEXT, PRIMARY KEY (memory, id)) WITHOUT ROWID;
    CREATE TABLE passages (id TEXT PRIMARY KEY, words TEXT) WITHOUT ROWID;
    CREATE INDEX by_words ON passages (words);
    CREATE TABLE foreign_memories (seq INTEGER PRIMARY KEY);
    CREATE TABLE forks (seq INTEGER PRIMARY KEY, scope);
    CREATE TABLE unknown_types (type TEXT PRIMARY KEY)
    """

    def __init__(self, known_types: Collection[str]) -> None:
        self._known_types = known_types

    def apply(self, db: Connection, event: Event) -> None:
        check_shape(event)
        links, body = event.links, event.body or {}
        if event.type in (RECORDED, LINKED):
            at = stamp(valid_from(event))
            db.execute(
                "INSERT INTO memories VALUES"
                " (?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, NULL, NULL, ?)",
                (
                    *(event.seq, event.id),
                    *(links.get(name) for name in ("key", "ref", "content", "session")),
                    plain_kind(body["kind"]) if "kind" in body else None,
                    *(body.get(name) for name in ("pin", "importance")),
                    at,
                    *(links.get(name) for name in ("valid_to", "expires_at", "superseded_by")),
                    owner_of(event),
                    links.get("position", 0),
                    hash_of_key_form(body["key"]) if "key" in body else None,
                ),
            )
            db.executemany(
                "UPDATE memories SET valid_to = ?1, superseded_by = ?2"
                " WHERE id = ?3 AND (valid_to IS NULL OR valid_to >= ?1)",
                [(at, event.id, older) for older in links.get("supersedes", ())],
            )
            if links.get("origin") == FOREIGN:
                db.execute("INSERT INTO foreign_memories VALUES (?)", (event.seq,))
        elif event.type == RETRACTED:
            db.execute(
                "UPDATE memories SET retraction = ? WHERE id = ?", (event.id, links["target"])
            )
        elif event.type == FORKED:
            db.execute("INSERT INTO forks VALUES (?, ?)", (event.seq, links["scope"]))
        elif repair := Repair.of(event):  # a memory whose text is lost can be remembered again
            lost = [(seq,) for seq in repair.blanked]
            db.executemany(
                "UPDATE memories SET content = NULL, ref = NULL WHERE seq = ? AND kind IS NULL"
                " AND tombstone IS NULL",
                lost,
            )
        elif event.type not in self._known_types:
            db.execute("INSERT OR IGNORE INTO unknown_types VALUES (?)", (event.type,))
        if "passage" in links:
            db.execute("INSERT INTO passages VALUES (?, ?)", (event.id, links["passage"]))
        if "part_of" in links:
            db.execute("INSERT INTO parts VALUES (?, ?)", (links["part_of"], event.id))
        db.executemany(
            "UPDATE memories SET tombstone = ?, kind = NULL, pinned = NULL, importance = NULL,"
            " key_form = NULL WHERE id = ?",
            [(event.id, erased) for erased in event.erases],
        )

    def erase(self, db: Connection, event: Event) -> None:
        """Nothing to do: `apply` has cleared the row on meeting the tombstone."""


def standing(db: Connection, id: str) -> Standing | None:
    """The state of the memory with this id."""
    return _one(db, "id = ?", id)


def standings(db: Connection, ids: Sequence[str]) -> list[Standing]:
    """Those of the ids that are memories, in one query."""
    return _among(db, "id", ids)


def standings_at(db: Connection, seqs: Sequence[int]) -> list[Standing]:
    """Those of the events that are memories, in one query."""
    return _among(db, "seq", seqs)


def _among(db: Connection, column: str, values: Sequence[str | int]) -> list[Standing]:
    query = f"{_STANDING} WHERE {column} IN (SELECT value FROM json_each(?))"
    return [Standing(*row) for row in db.execute(query, (json.dumps(values),))]


def standing_for(db: Connection, id: str, agent: str) -> Standing | None:
    """The state of a memory, or None if it is private to another agent."""
    memory = standing(db, id)
    return memory if memory and memory.is_open_to(agent) else None


def with_content(db: Connection, content: str) -> Standing | None:
    """The latest memory with this content digest."""
    return _one(db, "content = ? ORDER BY seq DESC", content)


def forgotten_with_ref(db: Connection, ref: str) -> Standing | None:
    return _one(db, "ref = ? AND tombstone IS NOT NULL", ref)


def with_ref(db: Connection, ref: str) -> list[str]:
    """The ids of the memories with this ref's digest. It scans the whole table."""
    return [id for (id,) in db.execute("SELECT id FROM memories WHERE ref = ?", (ref,))]


def recorded_before(
    db: Connection, seq: int, kind: str | None, agent: str, limit: int
) -> list[Standing]:
    """The memories before event `seq` that the agent may see, newest first."""
    rows = db.execute(
        f"""{_STANDING} WHERE seq < ? AND kind = ifnull(?, kind) AND ifnull(owner = ?, true)
        ORDER BY seq DESC LIMIT ?""",
        (seq, kind, agent, limit),
    )
    return [Standing(*row) for row in rows.fetchall()]


def last_in_session(db: Connection, session: str) -> Standing | None:
    return _one(db, "session = ? AND tombstone IS NULL ORDER BY seq DESC", session)


def in_session(db: Connection, session: str) -> list[Standing]:
    return [Standing(*row) for row in db.execute(f"{_STANDING} WHERE session = ?", (session,))]


def latest_sessions(db: Connection, before: int, agent: str, limit: int) -> list[tuple[int, str]]:
    """For each session: the seq of its last memory that is not forgotten, and its digest."""
    # Reading by `seq`, with no index, stops once there are enough.
    query = """SELECT seq, session FROM memories m NOT INDEXED
    WHERE seq < ? AND session NOT NULL AND ifnull(owner = ?, true) AND seq = (
        SELECT seq FROM memories WHERE session = m.session AND tombstone IS NULL
        ORDER BY seq DESC LIMIT 1
    ) ORDER BY seq DESC LIMIT ?"""
    return db.execute(query, (before, agent, limit)).fetchall()


def refs_in_session(db: Connection, session: str) -> dict[str, str]:
    """Each ref, with its memory's id."""
    rows = db.execute("SELECT ref, id FROM memories WHERE session = ? AND ref NOT NULL", (session,))
    return dict(rows.fetchall())


def refs_by_id(db: Connection, session: str) -> dict[str, str]:
    rows = db.execute("SELECT id, ref FROM memories WHERE session = ? AND ref NOT NULL", (session,))
    return dict(rows.fetchall())


def last_turns(db: Connection, after: int, agent: str, limit: int, latest: bool) -> list[str]:
    """The last turn of each session that has one after event `after`: the first few, or latest."""
    rows = db.execute(
        f"""SELECT id, max(seq) AS last FROM memories NOT INDEXED
        WHERE seq > ? AND kind = 'turn' AND session NOT NULL AND ifnull(owner = ?, true)
        GROUP BY session ORDER BY last {"DESC" if latest else ""} LIMIT ?""",
        (after, agent, limit),
    )
    return [id for id, _ in rows]


def latest(db: Connection, until_seq: int) -> Standing | None:
    """The last memory up to this event that still has its text."""
    return _one(db, "seq <= ? AND kind IS NOT NULL ORDER BY seq DESC", until_seq)


def spellings_of_key(db: Connection, key: str, owner: str | None) -> Iterator[str]:
    """The digest of each spelling that the key was written in. Their versions are not read."""
    query = "SELECT min(key) FROM memories WHERE key_form = ? AND owner IS ? AND key > ?"
    form, digest = hash_of_key_form(key), ""
    while digest := db.execute(query, (form, owner, digest)).fetchone()[0]:
        yield digest


def hash_of_key_form(key: str) -> int:
    digest = hashlib.blake2b(key_form(key).encode(), digest_size=8).digest()
    return int.from_bytes(digest, signed=True)


def has_kind(db: Connection, kind: str, agent: str) -> bool:
    return _one(db, "kind = ? AND ifnull(owner = ?, true)", kind, agent) is not None


def kinds(db: Connection, agent: str) -> list[str]:
    """Up to thirty kinds of memory that the agent may see, in alphabetical order."""
    query = "SELECT min(kind) FROM memories WHERE kind > ? AND ifnull(owner = ?, true)"
    found = [""]
    while len(found) <= 30 and (kind := db.execute(query, (found[-1], agent)).fetchone()[0]):
        found.append(kind)
    return found[1:]


def id_starting_with(db: Connection, start: str, agent: str) -> str | None:
    condition = "id > ?1 AND id < ?1 || '~' AND tombstone IS NULL AND ifnull(owner = ?2, true)"
    memory = _one(db, condition, start, agent)
    return memory.id if memory else None


def version_before(db: Connection, key: str, at: str) -> Standing | None:
    """The version of a key that began last at or before `at`.

    Of two with the same time, it prefers one that has not ended, then the later arrival.
    """
    order = "ORDER BY valid_from DESC, valid_to IS NULL DESC, seq DESC"
    return _one(db, f"{_VERSION} AND valid_from <= ? {order}", key, at)


def version_after(db: Connection, key: str, at: str, besides: Sequence[str]) -> Standing | None:
    later = "valid_from > ? AND id NOT IN (SELECT value FROM json_each(?))"
    order = "ORDER BY valid_from, seq"
    return _one(db, f"{_VERSION} AND {later} {order}", key, at, json.dumps(besides))


def versions(db: Connection, id: str, limit: int) -> list[Standing]:
    """The latest memories that supersession joins to this one, itself included, oldest first."""
    rows = db.execute(
        f"""WITH RECURSIVE family(id) AS (
            SELECT ?1
            UNION SELECT id FROM memories WHERE key = (SELECT key FROM memories WHERE id = ?1)
            UNION SELECT m.id FROM memories own JOIN memories m USING (key_form)
                WHERE own.id = ?1 AND m.owner IS own.owner
            UNION SELECT m.id FROM family JOIN memories m ON m.superseded_by = family.id
            UNION SELECT superseded_by FROM family JOIN memories USING (id)
        ) {_STANDING} WHERE id IN family ORDER BY valid_from DESC, seq DESC LIMIT ?2""",
        (id, limit),
    )
    return [Standing(*row) for row in reversed(rows.fetchall())]


def current(
    db: Connection,
    now: datetime,
    kind: str | None,
    pinned: bool,
    limit: int,
    agent: str | None = None,
) -> Iterator[str]:
    """The ids of the latest memories that hold now. Foreign ones are shown only when asked for."""
    chosen = "pinned" if pinned else "kind = $kind" if kind else "kind NOT IN ('turn', 'commit')"
    rows = db.execute(
        f"""SELECT id FROM memories
        WHERE {chosen} AND retraction IS NULL AND valid_from <= $now
        AND seq NOT IN foreign_memories
        AND ifnull(owner = $agent, owner IS NULL)
        AND ifnull(valid_to > $now, true) AND ifnull(expires_at > $now, true)
        ORDER BY {"valid_from DESC," if kind else ""} seq DESC LIMIT $limit""",
        {"kind": kind, "now": stamp(now), "limit": limit, "agent": agent},
    )
    return (id for (id,) in rows.fetchall())


def current_notes(
    db: Connection, now: datetime, besides: Sequence[str], limit: int, agent: str
) -> list[str]:
    """As `current`, for every kind but some, and without the passages of documents."""
    rows = db.execute(
        """SELECT id FROM memories
        WHERE kind NOT IN (SELECT value FROM json_each($besides)) AND retraction IS NULL
        AND valid_from <= $now AND ifnull(valid_to > $now, true) AND ifnull(expires_at > $now, true)
        AND ifnull(owner = $agent, true) AND seq NOT IN foreign_memories
        AND id NOT IN (SELECT id FROM passages)
        ORDER BY seq DESC LIMIT $limit""",
        {"besides": json.dumps(besides), "now": stamp(now), "limit": limit, "agent": agent},
    )
    return [id for (id,) in rows]


def current_among_latest(db: Connection, kind: str, now: str, limit: int) -> list[Standing]:
    """Of the latest `limit` memories of a kind (-1 for all), those that hold now, latest first."""
    rows = db.execute(
        f"""SELECT * FROM (
            {_STANDING} WHERE kind = ?1 AND valid_from <= ?2 ORDER BY valid_from DESC LIMIT ?3
        )
        WHERE retraction IS NULL AND ifnull(valid_to > ?2, true) AND ifnull(expires_at > ?2, true)
        ORDER BY valid_from DESC""",
        (kind, now, limit),
    )
    return [Standing(*row) for row in rows]


def current_shared(db: Connection, now: str, session: str | None) -> Iterator[str]:
    """The ids of the shared memories that have not ended, latest first, without links and foreign
    ones. With a session's digest, only that session's."""
    rows = db.execute(
        """SELECT id FROM memories WHERE kind <> 'link' AND ifnull(?2, session) IS session
        AND coalesce(owner, retraction, valid_to) IS NULL
        AND valid_from <= ?1 AND ifnull(expires_at > ?1, true)
        AND seq NOT IN foreign_memories ORDER BY seq DESC""",
        (now, session),
    )
    return (id for (id,) in rows)


def pinned(db: Connection) -> set[str]:
    return {id for (id,) in db.execute("SELECT id FROM memories WHERE pinned")}


def set_pinned(db: Connection, id: str, is_pinned: bool) -> None:
    db.execute("UPDATE memories SET pinned = ? WHERE id = ? AND tombstone IS NULL", (is_pinned, id))


def with_key(db: Connection, key: str) -> list[str]:
    """The ids of the memories with this key's digest that are not forgotten, the latest first."""
    query = "SELECT id FROM memories WHERE key = ? AND tombstone IS NULL ORDER BY seq DESC"
    return [id for (id,) in db.execute(query, (key,))]


def in_force_among(db: Connection, ids: Sequence[str]) -> set[str]:
    """Those of these memories that are not superseded, retracted or forgotten."""
    query = """SELECT m.id FROM json_each(?) CROSS JOIN memories m ON m.id = value
        WHERE coalesce(m.valid_to, m.retraction, m.tombstone) IS NULL"""
    return {id for (id,) in db.execute(query, (json.dumps(ids),))}


def current_among(
    db: Connection, seqs: Sequence[int], owner: str | None, now: str
) -> dict[int, str]:
    """Of these events, the owner's memories that have not ended: ids by seq, the latest first."""
    rows = db.execute(
        """SELECT m.seq, m.id FROM json_each(?) CROSS JOIN memories m ON m.seq = value
        WHERE m.owner IS ? AND m.retraction IS NULL AND m.tombstone IS NULL
        AND m.valid_to IS NULL AND ifnull(m.expires_at > ?, true) ORDER BY m.seq DESC""",
        (json.dumps(seqs), owner, now),
    )
    return dict(rows)


def first_valid_from(db: Connection, id: str) -> str:
    """When a memory's first version began, going back no further than a withdrawn one."""
    (at,) = db.execute(
        """WITH RECURSIVE run(id, at) AS (
            SELECT id, valid_from FROM memories WHERE id = ?
            UNION SELECT m.id, m.valid_from FROM run JOIN memories m ON m.superseded_by = run.id
            WHERE m.retraction IS NULL AND m.tombstone IS NULL
        ) SELECT min(at) FROM run""",
        (id,),
    ).fetchone()
    return str(at)


def add_parts(db: Connection, memory: str, events: Sequence[str]) -> None:
    """Mark earlier events that a memory quotes, so that they are forgotten with it."""
    db.executemany("INSERT OR IGNORE INTO parts VALUES (?, ?)", [(memory, id) for id in events])


def parts(db: Connection, memory: str) -> list[str]:
    """What is forgotten with it: events that are `part_of` it, and its file's other copies."""
    rows = db.execute(
        """SELECT id FROM parts WHERE memory = ?1
        UNION ALL SELECT copy.id FROM passages own JOIN passages copy USING (words)
        WHERE own.id = ?1 AND copy.id <> ?1""",
        (memory,),
    )
    return [id for (id,) in rows]


def later_parts(db: Connection, memory: str) -> list[str]:
    """Its parts that were written after it. An earlier part is something that it was made from."""
    query = """SELECT id FROM parts JOIN events USING (id)
        WHERE memory = ?1 AND seq > (SELECT seq FROM events WHERE id = ?1)"""
    return [id for (id,) in db.execute(query, (memory,))]


def has_private_of_others(db: Connection, agent: str) -> bool:
    return _one(db, "owner <> ? AND tombstone IS NULL", agent) is not None


def key_and_successor(db: Connection, id: str) -> tuple[str | None, str | None]:
    row = db.execute("SELECT key, superseded_by FROM memories WHERE id = ?", (id,)).fetchone()
    return row or (None, None)


def superseded_or_with_key(db: Connection, successor: str, key: str | None) -> list[str]:
    """The memories that `successor` superseded, and those with this key."""
    query = "SELECT id FROM memories WHERE superseded_by = ? OR key = ?"
    return [id for (id,) in db.execute(query, (successor, key))]


def first_ids(db: Connection, limit: int) -> list[str]:
    return [id for (id,) in db.execute("SELECT id FROM memories ORDER BY seq LIMIT ?", (limit,))]


def forks(db: Connection) -> list[str]:
    """Each scope in Neo4j that this log has moved to."""
    return [scope for (scope,) in db.execute("SELECT scope FROM forks")]


def stood_only(db: Connection, end: str, values: dict[str, Any]) -> Iterator[tuple[Any, ...]]:
    """The memories that stood at only one end of a period, "since" or "until", newest first.

    `values` has both times, their `since_seq` and `until_seq`, the `agent` and a `kind` or None.
    Each row is an id, why it no longer stood at `until`, and its successor.
    """
    other = "since" if end == "until" else "until"
    return db.execute(
        f"""SELECT id, {_ENDED.format("until")}, superseded_by FROM memories m
        WHERE {_STOOD[end]} AND NOT {_STOOD[other]} AND ifnull(owner = $agent, true)
        AND ($kind IS NULL OR kind = $kind) ORDER BY seq DESC""",
        values,
    )


def latest_fork(db: Connection) -> str | None:
    """The Neo4j scope that this log last moved to, if it ever moved."""
    row = db.execute("SELECT scope FROM forks ORDER BY seq DESC").fetchone()
    return row[0] if row else None


def unknown_types(db: Connection) -> list[str]:
    return [type for (type,) in db.execute("SELECT type FROM unknown_types")]


def _one(db: Connection, condition: str, *values: Any) -> Standing | None:
    row = db.execute(f"{_STANDING} WHERE {condition} LIMIT 1", values).fetchone()
    return Standing(*row) if row else None
