"""Index of which memories came from which imported file."""

from sqlite3 import Connection

from graphlore.index import ledger
from graphlore.index.memory import LINKED, RECORDED
from graphlore.log.event import Event


class Sources:
    """Table of the memories of each source. `source` and `passage` are keyed digests."""

    schema = """
    CREATE TABLE sourced (
        source TEXT, seq INTEGER, id TEXT, passage TEXT, PRIMARY KEY (source, seq)
    ) WITHOUT ROWID;
    CREATE INDEX edited_sources ON sourced (source) WHERE passage IS NOT NULL
    """

    def apply(self, db: Connection, event: Event) -> None:
        if event.type in (RECORDED, LINKED) and (source := event.links.get("imported_from")):
            row = source, event.seq, event.id, event.links.get("passage")
            db.execute("INSERT INTO sourced VALUES (?, ?, ?, ?)", row)

    def erase(self, db: Connection, event: Event) -> None:
        """Nothing to erase: the table holds no text."""


def from_source(db: Connection, source: str) -> list[tuple[str | None, str]]:
    """The passage digest, if any, and the id of each memory of a source, oldest first."""
    query = "SELECT passage, id FROM sourced WHERE source = ? ORDER BY seq"
    return db.execute(query, (source,)).fetchall()


def one_passage_of_each_source(db: Connection) -> list[str]:
    """The id of one current passage of each edited file that has any."""
    query = "SELECT source, id FROM sourced INDEXED BY edited_sources WHERE passage IS NOT NULL"
    rows = db.execute(query).fetchall()
    current = ledger.in_force_among(db, [id for _, id in rows])
    return list({source: id for source, id in sorted(rows) if id in current}.values())
