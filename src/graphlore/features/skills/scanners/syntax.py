"""Walking a tree-sitter tree."""

from collections.abc import Iterator

from tree_sitter import Language, Node, Parser

from graphlore.features.skills.signs import Unscannable

_MAX_DEPTH = 150


def parse(language: Language, source: bytes) -> Node:
    return Parser(language).parse(source).root_node


def walk(root: Node) -> Iterator[Node]:
    pending = [(root, 0)]
    while pending:
        node, depth = pending.pop()
        if depth > _MAX_DEPTH:
            raise Unscannable("it is nested too deeply")
        yield node
        pending += [(child, depth + 1) for child in reversed(node.named_children)]


def require_sound(root: Node) -> None:
    """To be asked last, since the rest of a faulty file can still be scanned."""
    if root.has_error:
        where = next((node for node in walk(root) if node.is_error or node.is_missing), root)
        raise Unscannable(f"its syntax is not understood, at line {line_of(where)}")


def text_of(node: Node | None) -> str:
    return (node.text or b"").decode(errors="replace") if node else ""


def line_of(node: Node) -> int:
    return node.start_point[0] + 1
