"""The table of examined subjects, by which no model is asked the same thing twice."""

from sqlite3 import Connection

from graphlore.features.llm.events import Examined
from graphlore.log.event import Event


class ExaminedSubjects:
    """The reducer."""

    schema = "CREATE TABLE examined (subject TEXT PRIMARY KEY) WITHOUT ROWID"

    def apply(self, db: Connection, event: Event) -> None:
        if event.type == Examined.TYPE:
            db.execute("INSERT OR IGNORE INTO examined VALUES (?)", (event.links["subject"],))

    def erase(self, db: Connection, event: Event) -> None:
        """The table holds nothing from a body."""


def is_examined(db: Connection, digest: str) -> bool:
    return bool(db.execute("SELECT 1 FROM examined WHERE subject = ?", (digest,)).fetchone())
