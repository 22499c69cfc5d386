"""Index of imported commits. It keeps one memory for a commit, whichever clone it is read from."""

from sqlite3 import Connection

from graphlore.features.history.messages import without_boilerplate
from graphlore.index import ledger
from graphlore.index.commit import Commit
from graphlore.index.journal import Journal, Writer
from graphlore.index.memory import RECORDED, Memory
from graphlore.log.event import Event, Json
from graphlore.projection import decisions
from graphlore.projection.decisions import Draft
from graphlore.projection.provenance import HERE, Provenance


class ImportedCommits:
    """Table of the latest memory of each imported commit, by the digest of its ref."""

    schema = "CREATE TABLE imported_commits (ref TEXT PRIMARY KEY, id TEXT) WITHOUT ROWID"

    def apply(self, db: Connection, event: Event) -> None:
        is_a_commit = event.type == RECORDED and (event.body or {}).get("kind") == "commit"
        if is_a_commit and event.links.keys() >= {"ref", "imported_from"}:
            ref = event.links["ref"]
            earlier = latest_memory(db, ref)
            if earlier and earlier in event.links.get("supersedes", ()):  # forget both or neither
                ledger.add_parts(db, event.id, [earlier])
                ledger.add_parts(db, earlier, [event.id])
            db.execute("REPLACE INTO imported_commits VALUES (?, ?)", (ref, event.id))

    def erase(self, db: Connection, event: Event) -> None:
        """Nothing to erase: the table holds no text."""


def latest_memory(db: Connection, ref: str) -> str | None:
    row = db.execute("SELECT id FROM imported_commits WHERE ref = ?", (ref,)).fetchone()
    return row[0] if row else None


def match_commit(journal: Journal, log: Writer, agent: str, draft: Draft) -> Provenance:
    """Match a commit with the memory that an earlier import made of it.

    A shallow clone may not know a commit's files, and the first release read no authors. A draft
    that knows more replaces the earlier memory, and any other counts as that memory.
    """
    if draft.body["kind"] != "commit" or "ref" not in draft.body or draft.private:
        return HERE
    id = latest_memory(log.db, decisions.digest(log.keys, None, "ref", draft.body["ref"]))
    earlier = Memory.of(journal.event(id, log.db)) if id else None
    standing = earlier and ledger.standing(log.db, earlier.id)
    if not (earlier and standing and _is_the_same_commit(earlier, draft.body)):
        return HERE
    is_settled = standing.retraction or standing.valid_to or standing.pinned
    if is_settled or not _knows_more(draft.body, earlier.body):
        return Provenance(earlier.id)
    return Provenance(replaces=(earlier.id,))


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
