"""An index from a statement to the others that it may revise, or be revised by.

A search finds the memories that match a question, and the correction of one of them need not.
"""

import hashlib
import json
import re
from collections import defaultdict
from collections.abc import Iterable, Mapping
from datetime import datetime
from sqlite3 import Connection
from typing import NamedTuple

from graphlore.index.memory import Memory
from graphlore.log.event import Event
from graphlore.text.sentences import sentences
from graphlore.text.statements import duplicates
from graphlore.text.statements.choices import ANNOUNCES
from graphlore.text.statements.revisions import MAX_CHARS, subjects, targets
from graphlore.text.times.moments import stamp

_SUBJECT, _TARGET = 0, 1
_NO_STATEMENTS = ("link", "commit", "episode", "question", "summary", "item", "fix", "output")
_LONGEST_READ = 4000  # characters; a longer text is a document, or was pasted
_QUOTATION = re.compile(r" \([\w ]{1,20}: “")
_MOST_EACH = 16  # of the latest memories with one clue

Ages = dict[str, tuple[datetime, int]]  # by a memory's id, when it began to hold and its seq


class Clues(NamedTuple):
    """The hashes of a text's `subjects` and `targets`."""

    subjects: frozenset[int]
    targets: frozenset[int]

    @classmethod
    def of(cls, text: str) -> "Clues":
        return cls(frozenset(map(_number, subjects(text))), frozenset(map(_number, targets(text))))


class Statements:
    """The reducer. It keeps a hash of each clue, and so no text.

    Change the comment in the schema with the rules in `text/statements`, to rebuild the index.
    """

    schema = """
    CREATE TABLE statements (  /* rules 5 */
        clue INTEGER, role INTEGER, seq INTEGER, PRIMARY KEY (clue, role, seq)
    ) WITHOUT ROWID;
    CREATE TABLE note_clues (seq INTEGER PRIMARY KEY, subjects TEXT, targets TEXT);
    CREATE TABLE compatible (older TEXT, said INTEGER, reason TEXT);
    CREATE INDEX compatible_by_older ON compatible (older);
    CREATE INDEX compatible_by_reason ON compatible (reason)
    """

    def apply(self, db: Connection, event: Event) -> None:
        if (memory := Memory.of(event)) and (text := stated(memory)):
            clues, insert = Clues.of(text), "INSERT OR IGNORE INTO statements VALUES (?, ?, ?)"
            db.executemany(insert, _rows(memory, clues))
            if memory.is_note:
                lists = (json.dumps(sorted(each)) for each in clues)
                db.execute("INSERT INTO note_clues VALUES (?, ?, ?)", (event.seq, *lists))

    def erase(self, db: Connection, event: Event) -> None:
        if (memory := Memory.of(event)) and (text := stated(memory)):
            query = "DELETE FROM statements WHERE clue = ? AND role = ? AND seq = ?"
            db.executemany(query, _rows(memory, Clues.of(text)))
            db.execute("DELETE FROM note_clues WHERE seq = ?", (event.seq,))


def stated(memory: Memory) -> str:
    """What a memory can be held to: a short note, or the news in a long one or in a user's turn."""
    if memory.kind in _NO_STATEMENTS or len(memory.text) > _LONGEST_READ:
        return ""
    text = own_words(memory)
    if memory.is_note and len(text) <= MAX_CHARS:
        return text
    is_heeded = memory.is_note or memory.body.get("speaker") == "user"
    if not (is_heeded and ANNOUNCES.search(text)) or "passage" in memory.event.links:
        return ""
    news = "\n".join(filter(ANNOUNCES.search, sentences(text)))
    return news if len(news) <= MAX_CHARS else ""


def own_words(memory: Memory) -> str:
    """Its text without a closing quotation, such as the advice that a rule replies to."""
    quotation = _QUOTATION.search(memory.text) if memory.text.endswith("”)") else None
    return memory.text[: quotation.start()] if quotation else memory.text


def clues_of_notes(db: Connection, memories: Iterable[Memory]) -> dict[str, Clues]:
    """By id, the stored clues of the notes among them. Looking up is quicker than parsing."""
    ids = {memory.event.seq: memory.id for memory in memories}
    query = """SELECT seq, json(subjects), json(targets)  -- `json` detects damage
    FROM json_each(?) CROSS JOIN note_clues ON seq = value"""
    return {
        ids[seq]: Clues(frozenset(json.loads(said)), frozenset(json.loads(aimed_at)))
        for seq, said, aimed_at in db.execute(query, (json.dumps(list(ids)),))
    }


def may_revise(db: Connection, clues: Mapping[str, Clues], until: datetime) -> dict[str, Ages]:
    """For each text, by its key in `clues`: the memories that may revise it."""
    return _sharing(db, {key: each.subjects for key, each in clues.items()}, _TARGET, until)


def may_be_revised(db: Connection, text: str, until: datetime) -> set[str]:
    """The ids of the memories that `text` may revise or rival."""
    return set(_sharing(db, {"": Clues.of(text).targets}, _SUBJECT, until)[""])


def mark_of(said: str) -> int:
    """A hash that stands for a statement, so that a repeat of it is treated alike."""
    return _number(duplicates.gist(said))


def set_compatible(db: Connection, reason: str, mark: int | None, older: Iterable[str]) -> None:
    """Note that a statement does not revise these memories. No mark withdraws the `reason`."""
    db.execute("DELETE FROM compatible WHERE reason = ?", (reason,))
    rows = [(id, mark, reason) for id in older if mark is not None]
    db.executemany("INSERT INTO compatible VALUES (?, ?, ?)", rows)


def are_compatible(db: Connection, newer: Memory, older: Memory) -> bool:
    """Whether someone has judged that both hold."""
    rows = db.execute("SELECT said FROM compatible WHERE older = ?", (older.id,)).fetchall()
    return bool(rows) and (mark_of(stated(newer) or newer.text),) in rows


def latest_stating(db: Connection, limit: int) -> list[str]:
    """The ids of the latest shared memories whose kind can state a fact, oldest first."""
    query = """SELECT id FROM (SELECT * FROM memories ORDER BY seq DESC LIMIT ?)
    WHERE owner IS NULL AND kind NOT IN (SELECT value FROM json_each(?)) ORDER BY seq"""
    return [id for (id,) in db.execute(query, (limit, json.dumps(_NO_STATEMENTS)))]


def _sharing(
    db: Connection, clues: Mapping[str, Iterable[int]], role: int, until: datetime
) -> dict[str, Ages]:
    askers: defaultdict[int, list[str]] = defaultdict(list)
    for key, own in clues.items():
        for clue in own:
            askers[clue].append(key)
    found: dict[str, Ages] = {key: {} for key in clues}
    if not askers:
        return found
    query = """SELECT value, m.id, m.valid_from, m.seq FROM json_each(?1) CROSS JOIN memories m
    WHERE m.seq IN (
        SELECT seq FROM statements CROSS JOIN memories USING (seq)
        WHERE clue = value AND role = ?2 AND valid_from <= ?3 ORDER BY statements.seq DESC LIMIT ?4
    )"""
    values = json.dumps(list(askers)), role, stamp(until), _MOST_EACH
    for clue, id, at, seq in db.execute(query, values):
        for key in askers[clue]:
            found[key][id] = datetime.fromisoformat(at), seq
    return found


def _rows(memory: Memory, clues: Clues) -> list[tuple[int, int, int]]:
    event = memory.event
    rows = [(clue, _SUBJECT, event.seq) for clue in clues.subjects if memory.is_note]
    if "passage" not in event.links:  # a file replaces only what it said itself
        rows += [(clue, _TARGET, event.seq) for clue in clues.targets]
    return rows


def _number(clue: str) -> int:
    return int.from_bytes(hashlib.blake2b(clue.encode(), digest_size=8).digest(), signed=True)
