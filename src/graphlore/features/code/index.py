"""`index`: parse the code beside the agent, and send only the changed files to the log."""

from collections.abc import Collection
from functools import partial
from typing import Any

from pydantic import Field

from graphlore.checkout.languages import language_of
from graphlore.checkout.working_copy import Checkout
from graphlore.features.code import tables
from graphlore.features.code.events import MAX_LISTED, CodeFile
from graphlore.features.code.import_resolver import Resolver
from graphlore.features.code.imports import imports_in
from graphlore.features.privacy.masking import redact
from graphlore.features.sync.sender import batches
from graphlore.index.journal import Writer
from graphlore.reply import Reply
from graphlore.runtime.call import Call
from graphlore.runtime.checkouts import repository_of
from graphlore.runtime.verb import Arguments, verb
from graphlore.text.names.entities import named
from graphlore.text.plurals import counted
from graphlore.util.validation import EntityName

_PAGE = 5000
_BATCH_FILES = 200
_NAMED = 10  # of the files that are left out


@verb(effect="writes", reach="more", runs="agent", section="Code")
def index(call: Call, arguments: Arguments) -> Reply:
    """Put the repository's files, symbols and imports in the graph. Run again, it changes only what
    differs."""
    data = index_files(call)
    data["degraded"] = call.ask(code_update, finish=True).data["degraded"]
    lines = [
        f"Indexed {counted(data['indexed'], 'file')}; {data['unchanged']} were as before, "
        f"and {data['removed']} are gone."
    ]
    if left_out := data["left_out"]:
        why = "over 2 MiB, or with a path that cannot be a name"
        lines.append(f"Left out {len(left_out)} ({why}): {', '.join(map(repr, left_out[:_NAMED]))}")
    return Reply(data, "\n".join([*lines, *(f"degraded: {lack}" for lack in data["degraded"])]))


def index_files(call: Call, only: Collection[str] | None = None) -> dict[str, Any]:
    checkout = repository_of(call)
    listed = checkout.ignored().without(checkout.repository.files())
    resolver, known = Resolver(listed, checkout.source), _known(call)
    paths = [path for path in listed if language_of(path) and (only is None or path in only)]
    changed, present, left_out = [], set(), []
    for done, path in enumerate(paths):
        call.progress("Parsing", done, len(paths))
        if checkout.path_of(path, checkout.root) != path:  # a link
            continue
        if (file := _describe(checkout, resolver, path)) is None:
            left_out.append(path)
            continue
        present.add(path)
        if file.fingerprint != known.get(path):
            changed.append(file)
    call.progress("Parsing", len(paths), len(paths))
    gone = sorted((known.keys() if only is None else known.keys() & only) - present)
    for batch in batches(changed, _BATCH_FILES):
        call.ask(code_update, files=batch)
    for start in range(0, len(gone), _BATCH_FILES):
        call.ask(code_update, gone=gone[start : start + _BATCH_FILES])
    counts = {"indexed": len(changed), "unchanged": len(present) - len(changed)}
    return counts | {"removed": len(gone), "left_out": left_out}


def is_indexed(call: Call) -> bool:
    return bool(call.ask(code_state, limit=1).data["files"])


class CodeState(Arguments):
    after: str = ""
    limit: int = Field(_PAGE, ge=1, le=_PAGE)


@verb(effect="reads", reach="service")
def code_state(call: Call, arguments: CodeState) -> Reply:
    """A page of the indexed paths, each with its fingerprint."""
    call.project.journal.refresh()
    with call.project.journal.reading() as db:
        return Reply({"files": tables.fingerprints(db, arguments.after, arguments.limit)}, "")


class CodeUpdate(Arguments):
    files: list[CodeFile] = Field([], max_length=_BATCH_FILES)
    gone: list[EntityName] = Field([], max_length=_BATCH_FILES)
    finish: bool = False


@verb(effect="writes", reach="service", is_slow=True)
def code_update(call: Call, arguments: CodeUpdate) -> Reply:
    """The service half of `index`."""
    changes = dict.fromkeys(arguments.gone) | {file.path: file for file in arguments.files}

    def append(log: Writer) -> None:
        for path, file in changes.items():
            tables.record(call.project.journal, log, call.agent, path, file)

    if changes:
        call.project.write(append)
    lacks = (
        call.project.finish_indexing(call.progress, wait_for_vectors=False)
        if arguments.finish
        else []
    )
    return Reply({"degraded": lacks}, "")


def _known(call: Call) -> dict[str, str]:
    known: dict[str, str] = {}
    while True:
        page = call.ask(code_state, after=next(reversed(known), "")).data["files"]
        known |= page
        if len(page) < _PAGE:
            return known


def _describe(checkout: Checkout, resolver: Resolver, path: str) -> CodeFile | None:
    """Parse a file. Its imports are resolved anew, since a new file can change what one means."""
    language = language_of(path)
    read = checkout.cache.get(
        ("imports", path), checkout.version_of(path), partial(_read, checkout, path)
    )
    if not (language and read and _can_be_a_name(path)):
        return None
    lines, imports = read
    files, packages = resolver.resolve(path, imports)
    symbols: dict[str, tuple[str, str, int, int]] = {}
    for name, kind, line, end_line, _ in checkout.symbols(path):
        if kind != "impl":
            symbols.setdefault(name, (name, kind, line, end_line))
    return CodeFile(
        path=path,
        language=language.name,
        lines=lines,
        symbols=list(symbols.values())[:MAX_LISTED],
        imports=list(filter(_can_be_a_name, files))[:MAX_LISTED],
        packages=list(filter(_can_be_a_name, packages))[:MAX_LISTED],
    )


def _read(checkout: Checkout, path: str) -> tuple[int, list[str]] | None:
    source = checkout.source(path)
    if source is None or not source.is_whole:
        return None
    # A script may import from a URL, with its password.
    return source.lines, [redact(name) if "://" in name else name for name in imports_in(source)]


def _can_be_a_name(name: str) -> bool:
    try:
        named(name)
    except ValueError:
        return False
    return name == name.strip()
