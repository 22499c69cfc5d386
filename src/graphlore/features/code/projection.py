"""The code's events, and what they make of the graph.

(:File)-[:DEFINES]->(:Symbol)-[:NAMED]->(:Entity)<-[:MENTIONS]-(:Memory)
(:File)-[:NAMED]->(:Entity)<-[:IMPORTS]-(:File)
"""

from collections.abc import Iterator
from sqlite3 import Connection
from typing import Annotated

from pydantic import BaseModel, ConfigDict, Field

from graphlore.checkout.source import digest_of
from graphlore.index.journal import Journal, Writer
from graphlore.index.memory import entity_id
from graphlore.log.event import Event, Json
from graphlore.store.changes import ENTITY, FILE, SYMBOL, Change, Edge, Node, Prune, Ref, Remove
from graphlore.text.names.entities import entity_key
from graphlore.util.validation import EntityName

INDEXED, REMOVED = "code.indexed", "code.removed"
MAX_LISTED = 2000  # of one file's symbols, or of its imports

Line = Annotated[int, Field(ge=0, lt=2**31)]
Word = Annotated[str, Field(pattern=r"^[a-z]{1,20}$")]


class Contents(BaseModel):
    model_config = ConfigDict(frozen=True, defer_build=True)

    symbols: list[tuple[EntityName, Word, Line, Line]] = Field([], max_length=MAX_LISTED)
    imports: list[EntityName] = Field([], max_length=MAX_LISTED)
    packages: list[EntityName] = Field([], max_length=MAX_LISTED)


class CodeFile(Contents):
    path: EntityName
    language: Word
    lines: Line

    @property
    def fingerprint(self) -> str:
        return digest_of(self.model_dump_json().encode())


class CodeFiles:
    """The reducer: each indexed file's latest event. `forget` does not concern paths of code."""

    schema = "CREATE TABLE code_files (path TEXT PRIMARY KEY, fingerprint, event) WITHOUT ROWID"

    def apply(self, db: Connection, event: Event) -> None:
        if event.type in (INDEXED, REMOVED) and event.body:
            Contents.model_validate(event.body["dropped"])
            if event.type == REMOVED:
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
    """Whether that is news. The event says what it drops, since a projection cannot look back."""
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
    log.append(INDEXED if file else REMOVED, agent, {}, body)
    return True


def changes_of(event: Event, project: str) -> Iterator[Change]:
    if event.type not in (INDEXED, REMOVED) or event.body is None:
        return
    path, dropped = event.body["path"], Contents.model_validate(event.body["dropped"])
    yield Remove(Ref(FILE, path))
    yield from (Remove(_symbol(path, name)) for name, *_ in dropped.symbols)
    unnamed = [*dropped.imports, *dropped.packages]
    unnamed += [each for name, *_ in dropped.symbols for each in _names(name)]
    if event.type == INDEXED:
        yield from _file(CodeFile.model_validate(event.body), project)
    else:
        unnamed.append(path)
    yield from (Prune(_entity(name)) for name in unnamed)


def _file(file: CodeFile, project: str) -> Iterator[Change]:
    def join(source: Ref, type: str, name: str, kind: str) -> Iterator[Change]:
        yield Node(_entity(name), {"name": name, "kind": kind, "project": project})
        yield Edge(source, type, _entity(name))

    me, where = Ref(FILE, file.path), {"path": file.path, "project": project}
    yield Node(me, where | {"name": file.path, "language": file.language, "lines": file.lines})
    yield from join(me, "NAMED", file.path, "file")
    for name, kind, line, end_line in file.symbols:
        symbol = _symbol(file.path, name)
        yield Remove(symbol)
        yield Node(symbol, where | {"name": name, "kind": kind, "line": line, "end_line": end_line})
        yield Edge(me, "DEFINES", symbol)
        for each in _names(name):
            yield from join(symbol, "NAMED", each, "symbol")
    for kind, names in (("file", file.imports), ("package", file.packages)):
        for name in names:
            yield from join(me, "IMPORTS", name, kind)


def _names(symbol: str) -> list[str]:
    """A memory may call a method with or without its class."""
    return [name for name in dict.fromkeys([symbol, symbol.rpartition(".")[2]]) if name.strip()]


def _symbol(path: str, name: str) -> Ref:
    return Ref(SYMBOL, f"{path}::{name}")


def _entity(name: str) -> Ref:
    return Ref(ENTITY, entity_id(entity_key(name)))
