"""`outline`: a file's symbols and the memories about it, in far fewer tokens than the file."""

from bisect import bisect_right
from collections.abc import Callable
from typing import Any

from pydantic import Field

from graphlore.checkout.languages import language_of
from graphlore.checkout.renames import former_names
from graphlore.checkout.source import Source
from graphlore.checkout.symbols import Symbol
from graphlore.checkout.working_copy import Checkout
from graphlore.errors import InvalidInput, NotFound, StoreUnavailable
from graphlore.index import lexicon
from graphlore.index.memory import entity_id
from graphlore.recall.budget import clipped, pack
from graphlore.recall.hits import Hit, read_hit
from graphlore.recall.lines import hit_line
from graphlore.recall.outdated import with_updates
from graphlore.recall.receipts import leave_receipt
from graphlore.reply import Reply
from graphlore.runtime.call import Call
from graphlore.runtime.checkouts import checkout_of
from graphlore.runtime.verb import Arguments, verb
from graphlore.store.contract import View
from graphlore.text.fence import as_data, fenced, to_json
from graphlore.text.names.entities import entity_key
from graphlore.text.names.globs import usual_patterns
from graphlore.text.names.shapes import kind_of
from graphlore.text.tokens import clip, count_tokens
from graphlore.util.validation import MAX_LIST_ENTRIES, Budget, Name, Names

OUTLINE_TOKENS = 1500

_MEMORY_TOKENS = 300
_LINE_TOKENS = 60
_MOST_MEMORIES = 10


class Outline(Arguments):
    path: Name
    max_tokens: Budget | None = None


@verb("path", effect="reads", reach="more", runs="agent", section="Code")
def outline(call: Call, arguments: Outline) -> Reply:
    """A file's symbols with line numbers, and the memories about it. Call it before reading a long
    file, and then read only the lines that you need."""
    checkout, budget = checkout_of(call), arguments.max_tokens or OUTLINE_TOKENS
    source = _source(checkout, call, arguments.path)
    symbols = checkout.symbols(source.path)
    usual = _MEMORY_TOKENS if arguments.format == "text" else OUTLINE_TOKENS
    room = budget // 3 if arguments.max_tokens else usual
    known = _memories(call, checkout, source.path, symbols, room, arguments.format)
    language = language_of(source.path)

    def as_json(shown: list[Symbol]) -> dict[str, Any]:
        return {
            "path": source.path,
            "language": language and language.name,
            "lines": source.lines,
            "symbols": [dict(zip(Symbol._fields[:4], each, strict=False)) for each in shown],
            "elided": len(symbols) - len(shown),
            "hits": known.data["hits"],
            "degraded": known.data["degraded"],
        }

    def as_text(shown: list[Symbol]) -> str:
        lines = [as_data(f"{source.path}, {source.lines} lines"), *symbol_lines(shown)]
        if language is None:
            lines.append("Symbols are read from Python, JavaScript, TypeScript, Go, Rust and Java.")
        if len(shown) < len(symbols):
            lines.append(f"{len(symbols) - len(shown)} more: raise max_tokens")
        lines += [known.text, *(f"degraded: {as_data(lack)}" for lack in known.data["degraded"])]
        return "\n".join(filter(None, lines))

    if arguments.format == "text":
        shown = _fitting(symbols, budget, as_text)
        return Reply(as_json(shown), clip(as_text(shown), budget))
    if arguments.max_tokens:
        return Reply(as_json(_fitting(symbols, budget, lambda s: to_json(as_json(s)))), "")
    return Reply(as_json(symbols), "")


def symbol_lines(symbols: list[Symbol]) -> list[str]:
    """A line for each type with its members, and one for each run of functions or variables."""
    rows: list[tuple[str, list[str]]] = []
    owner: Symbol | None = None
    for symbol in symbols:
        if owner and symbol.name.startswith(f"{owner.name}.") and symbol.line <= owner.end_line:
            if symbol.kind != "variable":  # a field is seen on reading its type
                rows[-1][1].append(f"{symbol.name.removeprefix(f'{owner.name}.')}:{symbol.line}")
        elif symbol.kind in ("function", "method", "variable", "type"):
            owner, heading = None, f"{symbol.kind}s"
            if not rows or rows[-1][0] != heading:
                rows.append((heading, []))
            rows[-1][1].append(f"{symbol.name}:{symbol.line}")
        else:
            owner = symbol
            rows.append((f"{symbol.kind} {symbol.name} {symbol.line}-{symbol.end_line}", []))
    return [f"{heading}: {' '.join(items)}" if items else heading for heading, items in rows]


class MemoriesAbout(Arguments):
    names: Names
    max_tokens: int = Field(ge=1)


@verb(effect="reads", reach="service")
def memories_about(call: Call, arguments: MemoriesAbout) -> Reply:
    """The service half of `outline`. The first name is the file's."""
    project = call.project
    ready = project.prepare_read(call.progress, vectors=False)
    now, keys = project.journal.present(), [entity_id(entity_key(n)) for n in arguments.names]
    keys += usual_patterns(keys[0]) if keys else []
    with project.journal.reading() as db:
        entities = list(dict.fromkeys([*keys[:1], *lexicon.memories_with(db, keys, call.agent)]))
    view = View(now, now, notes_only=True, agent=call.agent)
    found = project.store.mentions(entities, view, _MOST_MEMORIES) if ready.store else {}
    ids = dict.fromkeys(id for entity in entities for id in found.get(entity, ()))
    hits = [hit for id in ids if (hit := read_hit(project, id, now)) and hit.is_current]
    hits.sort(key=lambda hit: hit.memory.kind not in ("gotcha", "decision"))
    hits = with_updates(project, hits[:_MOST_MEMORIES], view)
    hits = call.flagged([clipped(hit, _LINE_TOKENS) for hit in hits])

    def render(shown: list[Hit]) -> str:
        if arguments.format == "json":
            return to_json([hit.as_json() for hit in shown])
        return fenced([hit_line(hit) for hit in shown]) if shown else ""

    shown = pack(hits, arguments.max_tokens, render)
    leave_receipt(project, call.agent, "outline", shown)
    data = {"hits": [hit.as_json() for hit in shown], "degraded": ready.lacks}
    return Reply(data, render(shown) if arguments.format == "text" else "")


def _source(checkout: Checkout, call: Call, name: str) -> Source:
    path = checkout.path_of(name, call.workspace.folder)
    source = checkout.source(path) if path else None
    if source is None:
        raise NotFound(f"path: {name!r} is not a readable file inside {checkout.root}")
    if checkout.ignored().has(source.path):
        raise InvalidInput(
            f"path: {source.path} is kept out by .graphloreignore; take it out of there"
        )
    if not source.is_whole:
        raise InvalidInput(f"path: {source.path} is over the limit of 2 MiB")
    return source


def _memories(
    call: Call, checkout: Checkout, path: str, symbols: list[Symbol], tokens: int, format: str
) -> Reply:
    names = [path, str(checkout.root / path)]
    names += former_names(checkout, path) if checkout.is_in_git else []
    # A plain word, such as `main`, may mean anything.
    spellings = (name for symbol in symbols for name in (symbol.name, symbol.short_name))
    names += [name for name in dict.fromkeys(spellings) if kind_of(name) and name[:2] != "__"]
    asked = {"names": names[:MAX_LIST_ENTRIES], "max_tokens": tokens, "format": format}
    try:
        return call.ask(memories_about, **asked)
    except StoreUnavailable as error:  # the symbols need no server
        return Reply({"hits": [], "degraded": [f"memories were not searched: {error}"]}, "")


def _fitting(
    symbols: list[Symbol], budget: int, render: Callable[[list[Symbol]], str]
) -> list[Symbol]:
    """The symbols that fit. Variables are dropped first, then members, then the file's end."""
    order = sorted(symbols, key=lambda symbol: (symbol.kind == "variable", "." in symbol.name))

    def first(count: int) -> list[Symbol]:
        chosen = set(order[:count])
        return [symbol for symbol in symbols if symbol in chosen]

    if count_tokens(render(symbols)) <= budget:
        return symbols
    counts = range(1, min(len(symbols), budget))
    return first(bisect_right(counts, budget, key=lambda count: count_tokens(render(first(count)))))
