"""How indexed files appear in the graph.

(:File)-[:DEFINES]->(:Symbol)-[:NAMED]->(:Entity)<-[:MENTIONS]-(:Memory)
(:File)-[:NAMED]->(:Entity)<-[:IMPORTS]-(:File)
"""

from collections.abc import Iterator

from graphlore.features.code.events import CodeFile, Contents, FileIndexed, FileRemoved
from graphlore.index.memory import entity_id
from graphlore.log.event import Event
from graphlore.store.changes import ENTITY, Change, Edge, Node, Prune, Ref, Remove
from graphlore.text.names.entities import entity_key

LABELS = FILE, SYMBOL = "File", "Symbol"


def changes_of(event: Event, project: str) -> Iterator[Change]:
    if event.type not in (FileIndexed.TYPE, FileRemoved.TYPE) or event.body is None:
        return
    path, dropped = event.body["path"], Contents.model_validate(event.body["dropped"])
    yield Remove(Ref(FILE, path))
    yield from (Remove(_symbol(path, name)) for name, *_ in dropped.symbols)
    unnamed = [*dropped.imports, *dropped.packages]
    unnamed += [each for name, *_ in dropped.symbols for each in _names(name)]
    if event.type == FileIndexed.TYPE:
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
