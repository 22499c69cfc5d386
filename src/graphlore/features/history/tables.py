"""Index of imported commits. It keeps one memory for a commit, whichever clone it is read from."""

from sqlite3 import Connection
from typing import NamedTuple

from graphlore.features.history.messages import without_boilerplate
from graphlore.index import ledger
from graphlore.index.commit import Commit
from graphlore.index.journal import Journal, Writer
from graphlore.index.memory import RECORDED, Memory
from graphlore.index.source_location import source_name
from graphlore.log.event import Event, Json
from graphlore.projection import decisions
from graphlore.projection.decisions import Draft
from graphlore.projection.provenance import HERE, Provenance
from graphlore.text.times.moments import stamp


class Imported(NamedTuple):
    """The latest memory of a commit."""

    standing: ledger.Standing
    has_details: bool  # which the first release did not read

    @property
    def is_current(self) -> bool:
        return not (self.standing.retraction or self.standing.valid_to or self.standing.tombstone)


class ImportedCommits:
    """Table of the latest memory of each imported commit. `ref`, `source` and `change` are digests.

    A forgotten commit keeps its row if it has a `change`, so that it stays forgotten when rebased.
    """

    schema = """
    CREATE TABLE imported_commits (ref TEXT PRIMARY KEY, id TEXT, source, change) WITHOUT ROWID;
    CREATE INDEX commits_by_source ON imported_commits (source);
    CREATE INDEX commits_by_change ON imported_commits (change) WHERE change IS NOT NULL;
    -- Forgotten memories with a ref, whose words the first release kept no digest of.
    CREATE TABLE forgotten_dates (at TEXT, id TEXT, PRIMARY KEY (at, id)) WITHOUT ROWID
    """

    def apply(self, db: Connection, event: Event) -> None:
        links = event.links
        is_a_commit = "change" in links or (event.body or {}).get("kind") == "commit"
        if event.type == RECORDED and is_a_commit and links.keys() >= {"ref", "imported_from"}:
            earlier = imported(db, links["ref"])
            if earlier and earlier.standing.id in links.get("supersedes", ()):
                ledger.add_parts(db, event.id, [earlier.standing.id])  # forget both or neither
                ledger.add_parts(db, earlier.standing.id, [event.id])
            row = links["ref"], event.id, links["imported_from"], links.get("change")
            db.execute("REPLACE INTO imported_commits VALUES (?, ?, ?, ?)", row)
        for erased in event.erases:
            db.execute(
                """INSERT OR IGNORE INTO forgotten_dates SELECT valid_from, id FROM memories m
                WHERE id = ? AND ref IS NOT NULL AND NOT EXISTS (
                    SELECT 1 FROM imported_commits c WHERE c.ref = m.ref AND change IS NOT NULL)""",
                (erased,),
            )

    def erase(self, db: Connection, event: Event) -> None:
        """Nothing to erase: the table holds no text."""


def imported(db: Connection, ref: str) -> Imported | None:
    row = db.execute("SELECT id, change FROM imported_commits WHERE ref = ?", (ref,)).fetchone()
    standing = row and ledger.standing(db, row[0])
    return Imported(standing, row[1] is not None) if standing else None


def has_commits_from(db: Connection, source: str) -> bool:
    """Whether some commit was imported from this repository, and is not forgotten."""
    query = """SELECT 1 FROM imported_commits c CROSS JOIN memories USING (id)
        WHERE c.source = ? AND tombstone IS NULL LIMIT 1"""
    return db.execute(query, (source,)).fetchone() is not None


def link_change(log: Writer, agent: str, links: Json, body: Json) -> Json:
    """The link `change`: a digest of a commit's date and words, which a rebase leaves alone."""
    is_a_commit = Commit.of(body) and "found_in" in body and not links.get("private")
    return {"change": _change(log, links.get("valid_from"), body)} if is_a_commit else {}


def _change(log: Writer, at: str | None, body: Json) -> str:
    return decisions.digest(log.keys, None, "change", f"{at} {body['text']}")


def _forgotten_twin(log: Writer, draft: Draft) -> str | None:
    """A forgotten memory of the same change, under another hash."""
    query = """SELECT id, tombstone FROM imported_commits CROSS JOIN memories USING (id)
        WHERE change = ?"""
    at = stamp(draft.at) if draft.at else None
    if twins := log.db.execute(query, (_change(log, at, draft.body),)).fetchall():
        return next((str(id) for id, tombstone in twins if tombstone), None)
    if "found_in" not in draft.body:
        return None
    # Of a commit that the first release imported, only the author's date is left to go by.
    query = """SELECT f.id FROM forgotten_dates f CROSS JOIN memories m USING (id)
        CROSS JOIN sourced s ON s.source = ? AND s.seq = m.seq WHERE f.at = ?"""
    source = decisions.digest(log.keys, None, "source", source_name(draft.body["found_in"]))
    row = log.db.execute(query, (source, at)).fetchone()
    return row[0] if row else None


def match_commit(journal: Journal, log: Writer, agent: str, draft: Draft) -> Provenance:
    """Match a commit with the memory that an earlier import made of it.

    A shallow clone may not know a commit's files, and the first release read no authors. A draft
    that knows more replaces the earlier memory, and any other counts as that memory.
    """
    if draft.body["kind"] != "commit" or "ref" not in draft.body or draft.private:
        return HERE
    known = imported(log.db, decisions.digest(log.keys, None, "ref", draft.body["ref"]))
    if not known:
        return Provenance(_forgotten_twin(log, draft) if Commit.of(draft.body) else None)
    earlier = Memory.of(journal.event(known.standing.id, log.db))
    if not earlier or draft.supersedes or not _is_the_same_commit(earlier, draft.body):
        return HERE
    if known.is_current and not known.standing.pinned and _knows_more(draft.body, earlier.body):
        return Provenance(replaces=(earlier.id,))
    return Provenance(earlier.id)


def _is_the_same_commit(earlier: Memory, body: Json) -> bool:
    """A `ref` in a file of JSON Lines may mean anything, so there the words must agree too."""
    commit = Commit.of(body)
    if commit and (earlier.commit or earlier.body.get("found_in") == body.get("found_in")):
        return True
    shortened = without_boilerplate(earlier.text, commit and commit.author)
    return body["text"] in (earlier.text, shortened)


def _knows_more(body: Json, earlier: Json) -> bool:
    new, old = Commit.of(body), Commit.of(earlier)
    if earlier.get("about") and not body.get("about"):
        return False
    if old:  # a partial clone finds fewer renames, and an older client none
        return new is not None and len(new.renames) >= len(old.renames)
    return bool(new or body.get("about"))
