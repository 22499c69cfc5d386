"""Read a file's imports, as its language spells them."""

import re
from collections.abc import Callable, Iterable, Iterator
from functools import cache
from typing import TYPE_CHECKING

from graphlore.checkout.languages import language_of, load_grammar, text_of
from graphlore.checkout.source import Source

if TYPE_CHECKING:
    from tree_sitter import Node, Query

_MAX_DEPTH = 20  # of Rust's nested lists


def imports_in(source: Source) -> list[str]:
    """The imports anywhere in the file. An imported name is appended to its module's name."""
    from tree_sitter import QueryCursor

    language = language_of(source.path)
    if language is None:
        return []
    captures = QueryCursor(_query(language.grammar, language.imports)).captures(
        language.parse(source)
    )
    found = (
        name for kind, read in _READERS.items() for n in captures.get(kind, ()) for name in read(n)
    )
    return sorted(set(filter(None, found)))


@cache
def _query(grammar: str, text: str) -> "Query":
    from tree_sitter import Query

    return Query(load_grammar(grammar), text)


def _path(node: "Node") -> Iterator[str]:
    yield text_of(node)[1:-1]


def _python(node: "Node") -> Iterable[str]:
    module = _bare(node.child_by_field_name("module_name"))
    names = [_bare(n.child_by_field_name("name") or n) for n in node.children_by_field_name("name")]
    joint = "." if module.strip(".") else ""
    return [f"{module}{joint}{name}" for name in names] or [module]


def _java(node: "Node") -> Iterator[str]:
    parts = (part for part in node.named_children if not part.type.endswith("comment"))
    yield ".".join(map(_bare, parts))


def _rust(node: "Node") -> Iterator[str]:
    """`super` in a module that is written inline is still this file."""
    inline, above = 0, node.parent
    while above := above and above.parent:
        inline += above.type == "mod_item"
    for path in _rust_paths(node, 0):
        yield re.sub(rf"^(?:super(?:::|$)){{1,{inline}}}", "self::", path) if inline else path


def _rust_paths(node: "Node", depth: int) -> Iterator[str]:
    if node.type == "scoped_use_list" and (items := node.child_by_field_name("list")):
        start = _bare(node.child_by_field_name("path"))
        yield from (f"{start}::{rest}" for rest in _rust_paths(items, depth))
    elif node.type == "use_list":
        for item in node.named_children if depth < _MAX_DEPTH else ():
            yield from _rust_paths(item, depth + 1)
    elif node.type == "use_as_clause":
        yield _bare(node.child_by_field_name("path"))
    elif not node.type.endswith("comment"):
        yield _bare(node)


def _bare(node: "Node | None") -> str:
    return "".join(text_of(node).split())


_READERS: dict[str, Callable[["Node"], Iterable[str]]] = {
    "path": _path,
    "python": _python,
    "java": _java,
    "rust": _rust,
}
