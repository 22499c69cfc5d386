"""Find the classes, functions and variables that a file defines, outside function bodies."""

import re
from collections.abc import Iterator
from typing import TYPE_CHECKING, NamedTuple

from graphlore.checkout.languages import Language, language_of, text_of
from graphlore.checkout.source import Source, digest_of

if TYPE_CHECKING:
    from tree_sitter import Node

MAX_SYMBOL_CHARS = 200

_MAX_DEPTH = 40
_NAME = re.compile(r"#?[\w$]+(?:\.[\w$]+)*")
_EXPORTED = re.compile(r"(?:module\.)?exports\.([\w$]+)|([\w$]+)\.prototype(\.[\w$]+)")
_HAVE_MEMBERS = {"class", "interface", "enum", "trait", "impl", "module"}
_FUNCTIONS = {"arrow_function", "function_expression", "generator_function"}
_ATTRIBUTES = {"attribute_item", "decorator"}  # these stand before what they belong to


class Symbol(NamedTuple):
    name: str  # with what it is a member of: Session.refresh
    kind: str
    line: int
    end_line: int
    digest: str  # of its own text, so that it does not change when its neighbours do

    @property
    def short_name(self) -> str:
        return self.name.rpartition(".")[2]

    def is_called(self, name: str) -> bool:
        return self.kind != "impl" and f".{self.name}".endswith(f".{name}")


def symbols_in(source: Source) -> list[Symbol]:
    """The symbols in the file's order. A file with syntax errors gives those that still parse."""
    language = language_of(source.path)
    if language is None:
        return []
    return list(_Reader(language, source).members(language.parse(source), "", False, 0))


class _Reader:
    def __init__(self, language: Language, source: Source) -> None:
        self._language = language
        self._data = source.data
        self._extents: dict[int, tuple[int, int, str]] = {}  # by node

    def members(
        self, node: "Node", owner: str, is_a_type: bool, depth: int, wrapper: "Node | None" = None
    ) -> Iterator[Symbol]:
        language = self._language
        for child in node.named_children if depth < _MAX_DEPTH else ():
            if child.type in language.wrappers:
                yield from self.members(child, owner, is_a_type, depth + 1, wrapper or child)
            elif child.type in language.groups or child.is_error:
                yield from self.members(child, owner, is_a_type, depth + 1)
            elif child.type in language.definitions:
                yield from self._defined(child, wrapper or child, owner, is_a_type, depth)
            elif node.type == "export_statement" and child.type in (*_FUNCTIONS, "class"):
                yield self._symbol(f"{owner}default", _kind_of_value(child), node)

    def _defined(
        self, node: "Node", whole: "Node", owner: str, is_a_type: bool, depth: int
    ) -> Iterator[Symbol]:
        kind = self._language.definitions[node.type]
        value = node.child_by_field_name("value") or node.child_by_field_name("right")
        if kind == "variable" and value:
            if text_of(value.child_by_field_name("function")) == "require":
                return
            kind = _kind_of_value(value)
        body = (value if value and kind == "class" else node).child_by_field_name("body")
        if kind == "module" and body is None:  # only names another file
            return
        for name in _names(node):
            if len(owner + name) <= MAX_SYMBOL_CHARS and name != "_":
                is_a_method = kind == "function" and (is_a_type or "." in name)
                yield self._symbol(owner + name, "method" if is_a_method else kind, whole)
                if body and kind in _HAVE_MEMBERS:
                    yield from self.members(body, f"{owner}{name}.", kind != "module", depth + 1)

    def _symbol(self, name: str, kind: str, node: "Node") -> Symbol:
        """Make a symbol.

        Its extent is cached, since one statement may define thousands of names.
        """
        if node.id not in self._extents:
            self._extents[node.id] = self._extent(node)
        return Symbol(name, kind, *self._extents[node.id])

    def _extent(self, node: "Node") -> tuple[int, int, str]:
        first = node
        while (before := first.prev_named_sibling) and before.type in _ATTRIBUTES:
            first = before
        text = self._data[first.start_byte : node.end_byte].rstrip()
        line = first.start_point[0] + 1
        return line, line + text.count(b"\n"), digest_of(text)


def _names(node: "Node") -> list[str]:
    if node.type == "impl_item":
        names = [_type_name(node.child_by_field_name("type"))]
    elif node.type == "assignment_expression":
        exported = _EXPORTED.fullmatch(text_of(node.child_by_field_name("left")))
        names = ["".join(exported.groups(""))] if exported else []
    elif left := node.child_by_field_name("left") or node.child_by_field_name("property"):
        targets = left.named_children if left.type == "pattern_list" else [left]
        names = [text_of(each).partition("[")[0] for each in targets if _is_a_name(each)]
    else:
        names = [text_of(each) for each in node.children_by_field_name("name")]
    if (receiver := node.child_by_field_name("receiver")) and receiver.named_children:
        owner = _type_name(receiver.named_children[0].child_by_field_name("type"))
        names = [f"{owner}.{name}" for name in names]
    return [name for name in names if _NAME.fullmatch(name)]


def _is_a_name(node: "Node") -> bool:
    return node.type.endswith("identifier") or node.type == "type"


def _type_name(node: "Node | None") -> str:
    """`Cache` for `&mut store::Cache<T>` and for `*Cache[T]`."""
    words = re.findall(r"\w+", re.split(r"[<\[]", text_of(node))[0])
    return words[-1] if words else ""


def _kind_of_value(value: "Node") -> str:
    if value.type in _FUNCTIONS:
        return "function"
    return "class" if value.type == "class" else "variable"
