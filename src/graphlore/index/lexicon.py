"""How common each term and entity is in one project.

Neo4j's own statistics mix all of its projects, and FTS5 weighs terms differently. With these,
both stores rank alike, and a long question can be cut down to its rarest terms.
"""

import hashlib
import json
from collections import Counter
from collections.abc import Iterable
from functools import lru_cache
from sqlite3 import Connection
from typing import NamedTuple

from graphlore.index.memory import LINKED, Memory, owner_of
from graphlore.index.memory_rules import MemoryRules
from graphlore.log.event import Event
from graphlore.text.names.entities import entity_key

_KINDS_IN_PROSE = ("concept", "service", "team", "person")


class Totals(NamedTuple):
    memories: int
    links: int
    passages: int
    terms: int
    notes: int


class Lexicon:
    """The reducer. It counts under a word's hash, so that it holds no text.

    Private memories' words are counted apart, or a question could find out that they are there.
    """

    schema = """
    -- Of terms, entities, speakers and names in prose.
    CREATE TABLE counts (word INTEGER PRIMARY KEY, count INTEGER);
    CREATE TABLE totals AS SELECT 0 AS memories, 0 AS links, 0 AS passages, 0 AS terms, 0 AS notes
    """

    def __init__(self, rules: MemoryRules) -> None:
        self._rules = rules

    def apply(self, db: Connection, event: Event) -> None:
        _count(db, Memory.of(event, self._rules), +1)

    def erase(self, db: Connection, event: Event) -> None:
        words = _count(db, Memory.of(event, self._rules), -1)
        db.executemany("DELETE FROM counts WHERE word = ? AND count <= 0", [(w,) for w in words])


def totals(db: Connection) -> Totals:
    return Totals(*db.execute("SELECT * FROM totals").fetchone())


def passages_with(db: Connection, terms: Iterable[str], agent: str | None = None) -> dict[str, int]:
    """How many passages hold each term, leaving out the terms that none does."""
    return _look_up(db, terms, "", agent)


def memories_with(
    db: Connection, entities: Iterable[str], agent: str | None = None
) -> dict[str, int]:
    """How many memories mention each entity, leaving out the entities that none does."""
    return _look_up(db, entities, " ", agent)


def speakers_among(db: Connection, entities: Iterable[str], agent: str | None = None) -> list[str]:
    """Those of the entities that are the speaker of some memory."""
    return list(_look_up(db, entities, "\t", agent))


def names_among(db: Connection, keys: Iterable[str], agent: str | None = None) -> dict[str, int]:
    """How many memories mention each of those keys that are names in prose, and not in code."""
    return _look_up(db, keys, "\n", agent)


def _look_up(db: Connection, words: Iterable[str], mark: str, agent: str | None) -> dict[str, int]:
    wanted = {_number(mark + word, owner): word for word in words for owner in (None, agent)}
    rows = db.execute(
        "SELECT word, count FROM json_each(?) CROSS JOIN counts ON word = value ORDER BY key",
        (json.dumps(list(wanted)),),
    )
    counts: Counter[str] = Counter()
    for word, count in rows:
        counts[wanted[word]] += count
    return dict(counts)


def _count(db: Connection, memory: Memory | None, sign: int) -> Counter[int]:
    if memory is None:
        return Counter()
    owner = owner_of(memory.event)
    words = Counter(_number(term, owner) for piece in memory.pieces for term in set(piece.terms))
    words.update(_number(f" {e}", owner) for e in memory.entities)  # no term holds a space
    names = (id for id, entity in memory.entities.items() if entity.kind in _KINDS_IN_PROSE)
    words.update(_number(f"\n{id}", owner) for id in names)
    if speaker := memory.body.get("speaker"):
        words[_number(f"\t{entity_key(speaker)}", owner)] += 1
    db.executemany(
        "INSERT INTO counts VALUES (?, ?) ON CONFLICT DO UPDATE SET count = count + excluded.count",
        [(word, sign * count) for word, count in words.items()],
    )
    is_link = memory.event.type == LINKED
    added = (not is_link, is_link, len(memory.pieces), sum(len(p.terms) for p in memory.pieces))
    db.execute(
        "UPDATE totals SET memories = memories + ?, links = links + ?,"
        " passages = passages + ?, terms = terms + ?, notes = notes + ?",
        [sign * amount for amount in (*added, memory.is_note and not is_link)],
    )
    return words


@lru_cache(maxsize=1 << 16)
def _number(word: str, owner: str | None) -> int:
    word = f"\0{owner}\0{word}" if owner else word
    return int.from_bytes(hashlib.blake2b(word.encode(), digest_size=8).digest(), signed=True)
