"""The table of indexed files, which tells `index` what has changed."""

from sqlite3 import Connection

from graphlore.features.code.events import CodeFile, Contents, FileIndexed, FileRemoved
from graphlore.index.journal import Journal, Writer
from graphlore.log.event import Event, Json


class CodeReducer:
    """Stores each indexed file's fingerprint and latest event."""

    schema = "CREATE TABLE code_files (path TEXT PRIMARY KEY, fingerprint, event) WITHOUT ROWID"

    def apply(self, db: Connection, event: Event) -> None:
        if event.type in (FileIndexed.TYPE, FileRemoved.TYPE) and event.body:
            Contents.model_validate(event.body["dropped"])
            if event.type == FileRemoved.TYPE:
                db.execute("DELETE FROM code_files WHERE path = ?", (event.body["path"],))
            else:
                file = CodeFile.model_validate(event.body)
                row = file.path, file.fingerprint, event.id
                db.execute("REPLACE INTO code_files VALUES (?, ?, ?)", row)

    def erase(self, db: Connection, event: Event) -> None:
        """These events are never forgotten."""


def fingerprints(db: Connection, after: str, limit: int) -> dict[str, str]:
    query = "SELECT path, fingerprint FROM code_files WHERE path > ? ORDER BY path LIMIT ?"
    return dict(db.execute(query, (after, limit)))


def record(journal: Journal, log: Writer, agent: str, path: str, file: CodeFile | None) -> bool:
    """Append an event if the file has changed or is gone (None), and return whether it did.

    The event lists what the file no longer has, since a projection sees one event at a time.
    """
    query = "SELECT fingerprint, event FROM code_files WHERE path = ?"
    fingerprint, id = log.db.execute(query, (path,)).fetchone() or (None, None)
    if fingerprint == (file and file.fingerprint):
        return False
    earlier = journal.event(id, log.db) if id else None
    before, now = Contents.model_validate((earlier and earlier.body) or {}), file or Contents()
    kept = {name for name, *_ in now.symbols}
    dropped = Contents(
        symbols=[symbol for symbol in before.symbols if symbol[0] not in kept],
        imports=sorted({*before.imports} - {*now.imports}),
        packages=sorted({*before.packages} - {*now.packages}),
    )
    body: Json = file.model_dump(mode="json") if file else {"path": path}
    body["dropped"] = dropped.model_dump(mode="json", exclude_defaults=True)
    (FileIndexed() if file else FileRemoved()).append(log, agent, body)
    return True
