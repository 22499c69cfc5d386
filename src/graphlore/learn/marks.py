"""What the log says of each memory beyond its words, in the journal's index. It holds no text."""

import hashlib
import json
from sqlite3 import Connection

from graphlore.learn import events, salience, sameness
from graphlore.log.event import Event, Json
from graphlore.projection import ledger
from graphlore.projection.memory import (
    FOREIGN,
    LINKED,
    MODEL,
    RECORDED,
    RETRACTED,
    owner_of,
    recorded_at,
    valid_from,
)
from graphlore.team import model as team
from graphlore.text.entities import entity_key

# The sorts of mark, and what `other` holds in each.
STRENGTHS = ("feedback", "outcomes", "repeats")  # the event that changed the strength by `size`
CUE = "cue"  # a fingerprint of the cue
TWIN = "twin"  # the memory that it repeats
MERGED = "merged"  # the memory that now speaks for it
DOUBTFUL = "doubtful"  # a withdrawn memory that it rests on
ANSWERED = "answered"  # the memory that answers it
PROMOTED = "promoted"  # its finding

_PART_OF_A_CLAIM = ("kind", "key", "speaker", "pin", "importance")
_DERIVING = ("derivedfrom", "basedon")
_ENDS_OF_A_CLAIM = (team.TASK_DONE, team.TASK_FAILED, team.TASK_RELEASED, team.TASK_LAPSED)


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
    CREATE TABLE withdrawals (seq, memory TEXT, successor, agent, at);
    CREATE INDEX withdrawals_by_memory ON withdrawals (memory);
    CREATE INDEX withdrawals_by_time ON withdrawals (at);
    CREATE TABLE holdings (lease TEXT PRIMARY KEY, task, agent, since, until);
    CREATE INDEX holdings_by_agent ON holdings (agent, since);
    CREATE INDEX open_holdings ON holdings (task) WHERE until IS NULL;
    CREATE TABLE predictions (id TEXT PRIMARY KEY, chance, helped);
    CREATE TABLE proposals (finding TEXT PRIMARY KEY, sort, fingerprint, sources);
    CREATE INDEX proposals_by_fingerprint ON proposals (fingerprint);
    CREATE TABLE tries (finding TEXT, run TEXT, passed, PRIMARY KEY (finding, run)) WITHOUT ROWID
    """

    def apply(self, db: Connection, event: Event) -> None:
        if take_in := _BY_TYPE.get(event.type):
            take_in(db, event)
        for erased in event.erases:
            _undo_effects(db, erased)
            db.execute("DELETE FROM marks WHERE memory = ?1 OR other = ?1", (erased,))
            db.execute("DELETE FROM withdrawals WHERE memory = ?", (erased,))
            db.execute("UPDATE proposals SET fingerprint = NULL WHERE finding = ?", (erased,))

    def erase(self, db: Connection, event: Event) -> None:
        db.execute("UPDATE authors SET gist = NULL WHERE seq = ?", (event.seq,))


def fingerprint(*parts: object) -> int:
    said = json.dumps(parts, sort_keys=True).encode()
    return int.from_bytes(hashlib.blake2b(said, digest_size=8).digest(), signed=True)


def proposal_fingerprint(sort: str | None, sources: list[str], text: str | None) -> int:
    """One turn may state several facts, so their words count too."""
    return fingerprint(sort, sorted(sources), text if sort == "fact" or not sources else None)


def gist_of(owner: str | None, links: Json, body: Json) -> int:
    """Equal for two memories that claim the same, of the same things, to the same audience."""
    anchor = body.get("anchor")
    return fingerprint(
        sameness.gist(body["text"]),
        sorted(map(entity_key, body.get("about", ()))),
        [body.get(name) for name in _PART_OF_A_CLAIM],
        anchor.get("places") if isinstance(anchor, dict) else None,
        links.get("valid_from") if "ref" in body else None,  # then it is an event of its own
        links.get("origin") in (FOREIGN, MODEL) and links["origin"],
        owner,
    )


def cue_fingerprints(cues: Json) -> set[int]:
    return {fingerprint(name, str(value).casefold()) for name, value in cues.items()}


def plain_relation(relation: str) -> str:
    return "".join(filter(str.isalnum, relation.casefold()))


def original_of(db: Connection, memory: str) -> str:
    query = "SELECT other FROM marks WHERE memory = ? AND sort = ?"
    return str((db.execute(query, (memory, TWIN)).fetchone() or [memory])[0])


def _mark(
    db: Connection, memory: str, sort: str, event: Event, other: object, size: float = 0
) -> None:
    row = (memory, sort, recorded_at(event).timestamp(), size, other)
    db.execute("INSERT INTO marks VALUES (?, ?, ?, ?, ?)", row)


def _strengthen(db: Connection, memory: str, sort: str, event: Event, size: float) -> None:
    _mark(db, original_of(db, memory), sort, event, event.id, size)


def _recorded(db: Connection, event: Event) -> None:
    links, body, twin = event.links, event.body, event.links.get("twin")
    is_a_renewal = twin in links.get("supersedes", ())
    is_a_copy = twin and not is_a_renewal
    gist = gist_of(owner_of(event), links, body) if body and not is_a_copy else None
    author = None if links.get("origin") == "imported" else event.agent
    row = (event.seq, gist, author, recorded_at(event).timestamp())
    db.execute("INSERT INTO authors VALUES (?, ?, ?, ?)", row)
    if is_a_renewal:
        db.execute("UPDATE marks SET memory = ? WHERE memory = ? AND size", (event.id, twin))
    elif twin:
        _mark(db, event.id, TWIN, event, twin)
        _derive(db, twin, event.id, "repeats", event)
    if twin:
        _strengthen(db, event.id, "repeats", event, salience.REPEATS["redundant"])
    if body and isinstance(body.get("cues"), dict):
        for cue in cue_fingerprints(body["cues"]):
            _mark(db, event.id, CUE, event, cue)
    for question in links.get("answers", ()):
        _mark(db, question, ANSWERED, event, event.id)
    for older in links.get("supersedes", ()):
        if older != twin and valid_from(event) <= event.at:
            _withdraw(db, older, event, successor=event.id)


def _linked(db: Connection, event: Event) -> None:
    links = event.links
    if event.body and links.keys() >= {"source", "target"}:
        relation = plain_relation(event.body["relation"])
        if relation == "answers":
            _mark(db, links["target"], ANSWERED, event, event.id)
        elif relation in _DERIVING:
            _derive(db, links["target"], links["source"], event.id, event)


def _retracted(db: Connection, event: Event) -> None:
    _undo_effects(db, event.links["target"])
    _withdraw(db, event.links["target"], event)


def _undo_effects(db: Connection, id: str) -> None:
    """What a memory or a link did to others ends with it."""
    query = "DELETE FROM marks WHERE other = ? AND sort IN (?, ?, 'repeats')"
    db.execute(query, (id, MERGED, ANSWERED))
    link = ledger.standing(db, id)
    if link and db.execute("SELECT 1 FROM authors WHERE seq = ?", (link.seq,)).fetchone() is None:
        db.execute("DELETE FROM derived WHERE how = ?", (id,))


def _withdraw(db: Connection, memory: str, event: Event, successor: str | None = None) -> None:
    row = (event.seq, memory, successor, event.agent, recorded_at(event).timestamp())
    db.execute("INSERT INTO withdrawals VALUES (?, ?, ?, ?, ?)", row)
    _cast_doubt(db, memory, event)


def _cast_doubt(db: Connection, memory: str, event: Event) -> None:
    """On all that rests on a withdrawn memory, except by way of what has taken its place."""
    db.execute(
        """WITH RECURSIVE resting(id) AS (
            SELECT ?1 UNION SELECT derived.id FROM resting JOIN derived ON source = resting.id
            WHERE derived.id NOT IN
                (SELECT ifnull(successor, '') FROM withdrawals WHERE memory = ?1)
        ) INSERT INTO marks SELECT id, ?2, ?3, 0, ?1 FROM resting WHERE id <> ?1""",
        (memory, DOUBTFUL, recorded_at(event).timestamp()),
    )


def _derive(db: Connection, source: str, id: str, how: str, event: Event) -> None:
    db.execute("INSERT OR IGNORE INTO derived VALUES (?, ?, ?)", (source, id, how))
    if db.execute("SELECT 1 FROM withdrawals WHERE memory = ?", (source,)).fetchone():
        _cast_doubt(db, source, event)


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
    links, size = event.links, salience.REPEATS["reinforcing"]
    _mark(db, original_of(db, links["twin"]), "repeats", event, links["memory"], size)


def _credited(db: Connection, event: Event) -> None:
    size = salience.OUTCOME if event.links["passed"] else -salience.OUTCOME
    for memory in dict.fromkeys(original_of(db, id) for id in event.links["memories"]):
        _strengthen(db, memory, "outcomes", event, size)


def _tried(db: Connection, event: Event) -> None:
    links = event.links
    rows = [
        (links["finding"], id, end == "passed") for end in ("passed", "failed") for id in links[end]
    ]
    db.executemany("INSERT OR IGNORE INTO tries VALUES (?, ?, ?)", rows)


def _claimed(db: Connection, event: Event) -> None:
    row = (event.id, event.links["task"], event.agent, recorded_at(event).timestamp())
    db.execute("INSERT INTO holdings VALUES (?, ?, ?, ?, NULL)", row)


def _let_go(db: Connection, event: Event) -> None:
    row = (recorded_at(event).timestamp(), event.links["task"])
    db.execute("UPDATE holdings SET until = ? WHERE task = ? AND until IS NULL", row)


def _reported(db: Connection, event: Event) -> None:
    cited, said = event.links.get("cites", []), event.body or {}
    for source in cited:
        _derive(db, source, event.id, "cites", event)
    if event.agent == events.PROPOSER:
        sort, sources = said.get("proposal"), [*cited, *event.links.get("replaces", ())]
        mark = proposal_fingerprint(sort, sources, said.get("text")) if said else None
        row = (event.id, sort, mark, json.dumps(cited))
        db.execute("INSERT INTO proposals VALUES (?, ?, ?, ?)", row)
        for source in cited:  # it quotes them
            ledger.add_parts(db, source, [event.id])


def _promoted(db: Connection, event: Event) -> None:
    links, memory = event.links, event.links["memory"]
    _mark(db, memory, PROMOTED, event, links["finding"])
    for source in links.get("cites", ()):
        _derive(db, source, memory, "cites", event)
    query = "SELECT sort, sources FROM proposals WHERE finding = ?"
    for sort, sources in db.execute(query, (links["finding"],)).fetchall():
        for source in json.loads(sources):
            ledger.add_parts(db, source, [memory, links["review"]])
            if sort in ("merge", "contradiction"):
                _mark(db, original_of(db, source), MERGED, event, memory)


_BY_TYPE = {
    RECORDED: _recorded,
    LINKED: _linked,
    RETRACTED: _retracted,
    events.FEEDBACK: _feedback,
    events.REINFORCED: _reinforced,
    events.CREDITED: _credited,
    events.TRIED: _tried,
    team.TASK_CLAIMED: _claimed,
    **dict.fromkeys((*_ENDS_OF_A_CLAIM, team.TASK_CANCELLED), _let_go),
    team.FINDING_REPORTED: _reported,
    team.FINDING_PROMOTED: _promoted,
}
