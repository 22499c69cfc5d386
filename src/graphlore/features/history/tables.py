"""Index of imported commits. It keeps one memory for a commit, whichever clone it is read from."""

from sqlite3 import Connection

from graphlore.index import ledger
from graphlore.index.journal import Journal, Writer
from graphlore.index.memory import RECORDED, Memory
from graphlore.log.event import Event
from graphlore.projection import decisions
from graphlore.projection.decisions import Draft
from graphlore.projection.provenance import HERE, Provenance


class ImportedCommits:
    """Table of the latest memory of each imported commit, by the digest of its ref."""

    schema = "CREATE TABLE imported_commits (ref TEXT PRIMARY KEY, id TEXT) WITHOUT ROWID"

    def apply(self, db: Connection, event: Event) -> None:
        is_a_commit = event.type == RECORDED and (event.body or {}).get("kind") == "commit"
        if is_a_commit and event.links.keys() >= {"ref", "imported_from"}:
            row = event.links["ref"], event.id
            db.execute("REPLACE INTO imported_commits VALUES (?, ?)", row)

    def erase(self, db: Connection, event: Event) -> None:
        """Nothing to erase: the table holds no text."""


def match_commit(journal: Journal, log: Writer, agent: str, draft: Draft) -> Provenance:
    """Match a commit with the memory that an earlier import made of it.

    A shallow clone may not know a commit's files. So a draft that names files replaces the earlier
    memory, and one that names none counts as that memory.
    """
    if draft.body["kind"] != "commit" or "ref" not in draft.body or draft.private:
        return HERE
    ref = decisions.digest(log.keys, None, "ref", draft.body["ref"])
    row = log.db.execute("SELECT id FROM imported_commits WHERE ref = ?", (ref,)).fetchone()
    earlier = Memory.of(journal.event(row[0], log.db)) if row else None
    standing = earlier and ledger.standing(log.db, earlier.id)
    if not (earlier and standing and earlier.text == draft.body["text"]):
        return HERE
    if standing.retraction or standing.valid_to or not draft.body.get("about"):
        return Provenance(earlier.id)
    return Provenance(replaces=(earlier.id,))
