"""JavaScript and TypeScript, by their syntax trees."""

import re
from collections.abc import Iterator

import tree_sitter_javascript
import tree_sitter_typescript
from tree_sitter import Language, Node

from graphlore.features.skills.scanners.shell import downloads_in
from graphlore.features.skills.scanners.syntax import line_of, parse, require_sound, text_of, walk
from graphlore.features.skills.signs import Rule, Sign, leaves_folder

_JAVASCRIPT = Language(tree_sitter_javascript.language())
_TYPESCRIPT = Language(tree_sitter_typescript.language_typescript())
_TSX = Language(tree_sitter_typescript.language_tsx())

_MODULES: dict[str, Rule] = {
    **dict.fromkeys(("child_process", "execa", "shelljs", "zx", "cross-spawn"), "shell-call"),
    **dict.fromkeys(("node-serialize", "funcster", "cryo"), "deserialisation"),
    "vm": "eval",
    "module": "dynamic-import",
}
_GLOBAL = r"(?:(?:globalThis|global|window|self)\.)?"
_NAMES: dict[Rule, re.Pattern[str]] = {
    "eval": re.compile(rf"{_GLOBAL}(?:eval|Function)|.*\.constructor\.constructor"),
    "shell-call": re.compile(r"Bun\.(?:spawn|spawnSync|\$)|Deno\.(?:run|Command)"),
    "deserialisation": re.compile(r"(?:.*\.)?unserialize|v8\.deserialize"),
    "dynamic-import": re.compile(
        r"process\.(?:binding|dlopen|getBuiltinModule|mainModule)|module\.require|importScripts"
    ),
}
_STRINGS = ("string", "template_string")
_LONGEST_NAME = 200


def scan(source: bytes, name: str) -> Iterator[Sign]:
    suffix = name.lower().rpartition(".")[2]
    language = _TSX if suffix == "tsx" else _TYPESCRIPT if suffix.endswith("ts") else _JAVASCRIPT
    root = parse(language, source)
    for node in walk(root):
        yield from _signs(node, name)
    require_sound(root)


def _signs(node: Node, file: str) -> Iterator[Sign]:
    line = line_of(node)
    if node.type in _STRINGS:
        yield from downloads_in(text_of(node)[1:-1], line)
    elif node.type in ("import_statement", "export_statement", "import_require_clause"):
        if source := node.child_by_field_name("source"):
            yield from _import(source, file)
    elif node.type == "call_expression":
        function, arguments = _dotted(node.child_by_field_name("function")), node.children[-1]
        first = next((each for each in arguments.named_children if each.type != "comment"), None)
        if first and function in ("require", "import"):
            yield from _import(first, file)
        elif first and function in ("setTimeout", "setInterval") and first.type in _STRINGS:
            yield Sign("eval", line, f"`{function}` is given text to run")
    elif node.type in ("identifier", "member_expression", "subscript_expression"):
        name = _dotted(node)
        for rule, pattern in _NAMES.items():
            if pattern.fullmatch(name):
                yield Sign(rule, line, f"it uses `{name}`")
        if node.type == "identifier" and "\\" in name:
            yield Sign("hidden-text", line, "a name is spelled with escapes")
        if name == "require" and node.parent and not _is_plain_use(node, node.parent):
            yield Sign("dynamic-import", line, "`require` is passed on under another name")


def _import(specifier: Node, file: str) -> Iterator[Sign]:
    line, module = line_of(specifier), _literal(specifier)
    if module is None:
        yield Sign("dynamic-import", line, "the module's name is computed")
    elif re.match(r"(?:https?|data):", module, re.IGNORECASE):
        yield Sign("dynamic-import", line, "it imports from a URL")
    elif rule := _MODULES.get(module.removeprefix("node:")):
        yield Sign(rule, line, f"it imports `{module}`")
    elif leaves_folder(module, file):
        yield Sign("link-out", line, "it imports a file outside the skill")


def _literal(node: Node | None) -> str | None:
    """A string's value, unless an escape or a substitution could disguise it."""
    if node is None or node.type not in _STRINGS:
        return None
    is_plain = all(part.type == "string_fragment" for part in node.named_children)
    return text_of(node)[1:-1] if is_plain else None


def _dotted(node: Node | None) -> str:
    """`a["b"]?.c` is `a.b.c`."""
    parts = []
    while node and node.type in ("member_expression", "subscript_expression"):
        member = text_of(node.child_by_field_name("property"))
        parts.append(member or _literal(node.child_by_field_name("index")) or "?")
        node = node.child_by_field_name("object")
    start = text_of(node) if node and node.type in ("identifier", "import") else "?"
    return ".".join([start, *reversed(parts)])[-_LONGEST_NAME:]


def _is_plain_use(require: Node, parent: Node) -> bool:
    """A call, or the likes of `require.main`."""
    if parent.type == "member_expression":
        return text_of(parent.child_by_field_name("property")) in ("main", "resolve")
    return parent.type == "call_expression" and parent.child_by_field_name("function") == require
