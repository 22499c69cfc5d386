"""The tables of learning, in the log's index: marks, derivations and proposals. No text is kept."""

import json
from collections.abc import Iterator
from itertools import islice
from sqlite3 import Connection

from graphlore.features.learning import derivations, events, fingerprints, salience
from graphlore.features.missions import events as missions
from graphlore.index import ledger, statements
from graphlore.index.memory import LINKED, RECORDED, RETRACTED, owner_of, recorded_at, valid_from
from graphlore.log.event import Event

# The sorts of mark, and what `other` holds in each.
STRENGTHS = ("feedback", "outcomes", "repeats")  # the event that changed the strength by `size`
CUE = "cue"  # a fingerprint of the cue
TWIN = "twin"  # the memory that it repeats
MERGED = "merged"  # the memory that it was merged into
DOUBTFUL, RENEWED = derivations.DOUBTFUL, derivations.RENEWED
ANSWERED = "answered"  # the memory that answers it
PROMOTED = "promoted"  # its finding

_MOST_REPEATS = 50
_BATCH = 500
_DERIVING = ("derivedfrom", "basedon")
_ENDS_OF_A_CLAIM = (
    missions.TaskDone.TYPE,
    missions.TaskFailed.TYPE,
    missions.TaskReleased.TYPE,
    missions.TaskLapsed.TYPE,
)


class Marks:
    """The reducer. Times are Unix seconds."""

    schema = """
    CREATE TABLE marks (memory TEXT, sort TEXT, at, size, other);
    CREATE INDEX marks_by_memory ON marks (memory);
    CREATE INDEX marks_by_other ON marks (other);
    CREATE TABLE authors (seq INTEGER PRIMARY KEY, gist, agent, at);
    CREATE INDEX authors_by_gist ON authors (gist) WHERE gist IS NOT NULL;
    CREATE INDEX authors_by_agent ON authors (agent, at);
    CREATE TABLE derived (source TEXT, id TEXT, how, PRIMARY KEY (source, id)) WITHOUT ROWID;
    CREATE TABLE answer_links (link TEXT PRIMARY KEY, question, answer) WITHOUT ROWID;
    CREATE TABLE withdrawals (seq, memory TEXT, successor, agent, at);
    CREATE INDEX withdrawals_by_memory ON withdrawals (memory);
    CREATE INDEX withdrawals_by_time ON withdrawals (at);
    CREATE TABLE holdings (lease TEXT PRIMARY KEY, task, agent, since, until);
    CREATE INDEX holdings_by_agent ON holdings (agent, since);
    CREATE INDEX open_holdings ON holdings (task) WHERE until IS NULL;
    CREATE TABLE predictions (id TEXT PRIMARY KEY, chance, helped);
    CREATE TABLE proposals (finding TEXT PRIMARY KEY, sort, fingerprint, sources, replaced, said);
    CREATE INDEX proposals_by_fingerprint ON proposals (fingerprint);
    CREATE TABLE listed_proposals (finding TEXT PRIMARY KEY) WITHOUT ROWID;
    CREATE TABLE tries (finding TEXT, run TEXT, passed, PRIMARY KEY (finding, run)) WITHOUT ROWID
    """

    def apply(self, db: Connection, event: Event) -> None:
        if handle := _BY_TYPE.get(event.type):
            handle(db, event)
        for erased in event.erases:
            _undo_effects(db, erased)
            db.execute("DELETE FROM marks WHERE memory = ?1 OR other = ?1", (erased,))
            db.execute("DELETE FROM withdrawals WHERE memory = ?", (erased,))
            query = "UPDATE proposals SET fingerprint = NULL, said = NULL WHERE finding = ?"
            db.execute(query, (erased,))
            statements.set_compatible(db, erased, None, ())

    def erase(self, db: Connection, event: Event) -> None:
        db.execute("UPDATE authors SET gist = NULL WHERE seq = ?", (event.seq,))


def plain_relation(relation: str) -> str:
    return "".join(filter(str.isalnum, relation.casefold()))


def shown_for(db: Connection, memory: str) -> str:
    """The memory that answers show in place of a repeat or a renewed version; else itself."""
    rows = db.execute(
        """WITH RECURSIVE line(id) AS (
            SELECT ?1 UNION
            SELECT other FROM line CROSS JOIN marks ON memory = id WHERE sort IN (?2, ?3)
        ) SELECT id FROM line""",
        (memory, TWIN, RENEWED),
    )
    return str(rows.fetchall()[-1][0])


def same_words(db: Connection, memory: str) -> list[str]:
    """The ids of the memories with the same words. A link may name any of them."""
    shown = shown_for(db, memory)
    query = "SELECT memory FROM marks WHERE other = ? AND sort = ? ORDER BY at DESC LIMIT ?"
    repeats = [id for (id,) in db.execute(query, (shown, TWIN, _MOST_REPEATS))]
    return list(dict.fromkeys([memory, *derivations.versions(db, shown), *repeats]))


def unmarked(db: Connection, ids: Iterator[str], *sorts: str) -> Iterator[str]:
    """The ids that have no mark of these sorts, in order."""
    query = "SELECT memory, sort FROM json_each(?) CROSS JOIN marks ON memory = value"
    while batch := list(islice(ids, _BATCH)):
        marked = {id for id, sort in db.execute(query, (json.dumps(batch),)) if sort in sorts}
        yield from (id for id in batch if id not in marked)


def written_here(db: Connection, seqs: list[int]) -> set[int]:
    """The seqs of those memories that an agent wrote, as opposed to imported ones."""
    query = "SELECT seq FROM json_each(?) CROSS JOIN authors ON seq = value WHERE agent IS NOT NULL"
    return {seq for (seq,) in db.execute(query, (json.dumps(seqs),))}


def _original_of(db: Connection, memory: str) -> str:
    query = "SELECT other FROM marks WHERE memory = ? AND sort = ?"
    return str((db.execute(query, (memory, TWIN)).fetchone() or [memory])[0])


def _mark(
    db: Connection, memory: str, sort: str, event: Event, other: object, size: float = 0
) -> None:
    row = (memory, sort, recorded_at(event).timestamp(), size, other)
    db.execute("INSERT INTO marks VALUES (?, ?, ?, ?, ?)", row)


def _strengthen(db: Connection, memory: str, sort: str, event: Event, size: float) -> None:
    _mark(db, _original_of(db, memory), sort, event, event.id, size)


def _repeat(db: Connection, memory: str, event: Event, by: str, novelty: str) -> None:
    _mark(db, memory, "repeats", event, by, salience.REPEATS[novelty])
    db.execute(
        """DELETE FROM marks WHERE rowid IN (
            SELECT rowid FROM marks WHERE memory = ? AND sort = 'repeats'
            ORDER BY at DESC, other LIMIT -1 OFFSET ?
        )""",
        (memory, salience.REPEATS_COUNTED),
    )


def _recorded(db: Connection, event: Event) -> None:
    links, body, twin = event.links, event.body, event.links.get("twin")
    is_a_renewal = twin in links.get("supersedes", ())
    is_a_copy = twin and not is_a_renewal
    gist = fingerprints.of_claim(owner_of(event), links, body) if body and not is_a_copy else None
    author = None if links.get("origin") == "imported" else event.agent
    row = (event.seq, gist, author, recorded_at(event).timestamp())
    db.execute("INSERT INTO authors VALUES (?, ?, ?, ?)", row)
    if is_a_renewal:
        db.execute("UPDATE marks SET memory = ? WHERE memory = ? AND size", (event.id, twin))
        _mark(db, links["twin"], RENEWED, event, event.id)
    elif twin:
        _mark(db, event.id, TWIN, event, twin)
        derivations.derive(db, twin, event.id, "repeats", event)
    if twin:
        _repeat(db, event.id if is_a_renewal else twin, event, event.id, "redundant")
    if body and isinstance(body.get("cues"), dict):
        for cue in fingerprints.of_cues(body["cues"]):
            _mark(db, event.id, CUE, event, cue)
    for question in links.get("answers", ()):
        _mark(db, question, ANSWERED, event, _original_of(db, event.id))
    for older in links.get("supersedes", ()):
        if older != twin and valid_from(event) <= event.at:
            derivations.withdraw(db, older, event, successor=event.id)


def _linked(db: Connection, event: Event) -> None:
    if not (event.body and event.links.keys() >= {"source", "target"}):
        return
    source, target = event.links["source"], event.links["target"]
    relation = plain_relation(event.body["relation"])
    if relation == "answers":
        _answered(db, event, target, source)
    elif relation == "answeredby":
        _answered(db, event, source, target)
    elif relation in _DERIVING and _may_mark(db, event, source):
        derivations.derive(db, target, source, event.id, event)


def _answered(db: Connection, link: Event, question: str, answer: str) -> None:
    """Mark a question as answered. No other kind is marked, or it would drop out of the brief."""
    question, answer = _original_of(db, question), _original_of(db, answer)
    asked, said = ledger.standing(db, question), ledger.standing(db, answer)
    is_fit = asked and asked.kind == "question" and said and not said.retraction
    if is_fit and _may_mark(db, link, question):
        _mark(db, question, ANSWERED, link, answer)
        db.execute("INSERT INTO answer_links VALUES (?, ?, ?)", (link.id, question, answer))


def _may_mark(db: Connection, link: Event, id: str) -> bool:
    """Everyone sees the marks of a shared memory, so a private link leaves none there."""
    memory = ledger.standing(db, id)
    return memory is not None and memory.owner == owner_of(link)


def _retracted(db: Connection, event: Event) -> None:
    _undo_effects(db, event.links["target"])
    derivations.withdraw(db, event.links["target"], event)


def _undo_effects(db: Connection, id: str) -> None:
    """Remove the marks that a retracted or erased memory or link left on others."""
    query = "DELETE FROM marks WHERE other = ? AND sort IN (?, ?, 'repeats')"
    db.execute(query, (id, MERGED, ANSWERED))
    db.execute(
        """DELETE FROM marks WHERE rowid = (
            SELECT max(marks.rowid) FROM answer_links CROSS JOIN marks ON memory = question
            WHERE link = ? AND sort = ? AND other = answer
        )""",
        (id, ANSWERED),
    )
    db.execute("DELETE FROM answer_links WHERE link = ?", (id,))
    link = ledger.standing(db, id)
    if link and db.execute("SELECT 1 FROM authors WHERE seq = ?", (link.seq,)).fetchone() is None:
        derivations.unlink(db, id)


def _feedback(db: Connection, event: Event) -> None:
    links = event.links
    _strengthen(db, links["part_of"], "feedback", event, salience.VERDICTS[links["verdict"]])
    if "prediction" in links:
        db.execute(
            "INSERT INTO predictions VALUES (?, ?, ?)"
            " ON CONFLICT DO UPDATE SET helped = max(helped, excluded.helped)",
            (links["prediction"], links["per_mille"] / 1000, links["verdict"] == "helpful"),
        )


def _reinforced(db: Connection, event: Event) -> None:
    _repeat(db, _original_of(db, event.links["twin"]), event, event.links["memory"], "reinforcing")


def _credited(db: Connection, event: Event) -> None:
    size = salience.OUTCOME if event.links["passed"] else -salience.OUTCOME
    for memory in dict.fromkeys(_original_of(db, id) for id in event.links["memories"]):
        _strengthen(db, memory, "outcomes", event, size)


def _tried(db: Connection, event: Event) -> None:
    links = event.links
    rows = [
        (links["finding"], id, end == "passed") for end in ("passed", "failed") for id in links[end]
    ]
    db.executemany("INSERT OR IGNORE INTO tries VALUES (?, ?, ?)", rows)


def _listed(db: Connection, event: Event) -> None:
    rows = [(id,) for id in event.links["findings"]]
    db.executemany("INSERT OR IGNORE INTO listed_proposals VALUES (?)", rows)


def _claimed(db: Connection, event: Event) -> None:
    row = (event.id, event.links["task"], event.agent, recorded_at(event).timestamp())
    db.execute("INSERT INTO holdings VALUES (?, ?, ?, ?, NULL)", row)


def _claim_ended(db: Connection, event: Event) -> None:
    row = (recorded_at(event).timestamp(), event.links["task"])
    db.execute("UPDATE holdings SET until = ? WHERE task = ? AND until IS NULL", row)


def _reported(db: Connection, event: Event) -> None:
    cited, said = event.links.get("cites", []), event.body or {}
    for source in cited:
        derivations.derive(db, source, event.id, "cites", event)
    if event.agent == events.PROPOSER:
        sort, replaced = said.get("proposal"), event.links.get("replaces", [])
        mark = (
            fingerprints.of_proposal(sort, [*cited, *replaced], said.get("text")) if said else None
        )
        claim = statements.mark_of(said.get("text", "")) if sort == "contradiction" else None
        row = (event.id, sort, mark, json.dumps(cited), json.dumps(replaced), claim)
        db.execute("INSERT INTO proposals VALUES (?, ?, ?, ?, ?, ?)", row)
        for source in cited:  # it quotes them
            ledger.add_parts(db, source, [event.id])


def _reviewed(db: Connection, event: Event) -> None:
    """To reject a contradiction is to say that both sides hold."""
    finding, is_rejected = event.links["finding"], event.links["state"] == "rejected"
    query = "SELECT said, replaced FROM proposals WHERE finding = ?"
    for said, replaced in db.execute(query, (finding,)).fetchall():
        statements.set_compatible(db, finding, said if is_rejected else None, json.loads(replaced))


def _promoted(db: Connection, event: Event) -> None:
    links, memory = event.links, event.links["memory"]
    _mark(db, memory, PROMOTED, event, links["finding"])
    for source in links.get("cites", ()):
        derivations.derive(db, source, memory, "cites", event)
    query = "SELECT sort, sources FROM proposals WHERE finding = ?"
    for sort, sources in db.execute(query, (links["finding"],)).fetchall():
        for source in json.loads(sources):
            ledger.add_parts(db, source, [memory, links["review"]])
            if sort == "merge":
                _mark(db, _original_of(db, source), MERGED, event, memory)
            elif sort == "contradiction":  # the note itself goes on, with its key, pin and anchor
                _mark(db, memory, TWIN, event, _original_of(db, source))


_BY_TYPE = {
    RECORDED: _recorded,
    LINKED: _linked,
    RETRACTED: _retracted,
    events.FeedbackGiven.TYPE: _feedback,
    events.Reinforced.TYPE: _reinforced,
    events.Credited.TYPE: _credited,
    events.ProcedureTried.TYPE: _tried,
    events.ProposalsListed.TYPE: _listed,
    missions.TaskClaimed.TYPE: _claimed,
    **dict.fromkeys((*_ENDS_OF_A_CLAIM, missions.TaskCancelled.TYPE), _claim_ended),
    missions.FindingReported.TYPE: _reported,
    missions.FindingReviewed.TYPE: _reviewed,
    missions.FindingPromoted.TYPE: _promoted,
}
