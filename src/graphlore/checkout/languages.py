"""For each language, its tree-sitter grammar and the node types of definitions and imports."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from functools import cache
from pkgutil import resolve_name
from posixpath import splitext
from typing import TYPE_CHECKING

from graphlore.checkout.source import Source

if TYPE_CHECKING:
    from tree_sitter import Language as Grammar
    from tree_sitter import Node


@dataclass(frozen=True)
class Language:
    name: str
    grammar: str  # the function, in its maker's wheel, that gives it
    definitions: Mapping[str, str]  # the types of node that define a name, each with its kind
    groups: frozenset[str]  # those that hold definitions at their own level
    wrappers: frozenset[str]  # groups whose own text is part of the definition in them
    imports: str  # a query whose captures `imports.py` reads

    def parse(self, source: Source) -> "Node":
        from tree_sitter import Parser

        return Parser(load_grammar(self.grammar)).parse(source.data).root_node


def _types(names: str) -> frozenset[str]:
    return frozenset(names.split())


def _kinds(**types: str) -> dict[str, str]:
    return {type: kind for kind, names in types.items() for type in names.split()}


PYTHON = Language(
    "python",
    "tree_sitter_python:language",
    _kinds(
        function="function_definition",
        type="type_alias_statement",
        variable="assignment",
        **{"class": "class_definition"},
    ),
    _types("""block expression_statement if_statement elif_clause else_clause try_statement
        except_clause finally_clause"""),
    _types("decorated_definition"),
    "[(import_statement) (import_from_statement)] @python",
)
JAVASCRIPT = Language(
    "javascript",
    "tree_sitter_javascript:language",
    _kinds(
        function="""function_declaration generator_function_declaration function_signature
            method_definition method_signature abstract_method_signature""",
        variable="""variable_declarator field_definition public_field_definition
            assignment_expression""",
        interface="interface_declaration",
        type="type_alias_declaration",
        enum="enum_declaration",
        module="internal_module module",
        **{"class": "class_declaration abstract_class_declaration"},
    ),
    _types("expression_statement statement_block"),
    _types("export_statement ambient_declaration lexical_declaration variable_declaration"),
    """(_ source: (string) @path)
    (call_expression function: (import) arguments: (arguments . (string) @path))
    (call_expression function: (identifier) @_called arguments: (arguments . (string) @path)
        (#eq? @_called "require"))""",
)
TYPESCRIPT = replace(
    JAVASCRIPT, name="typescript", grammar="tree_sitter_typescript:language_typescript"
)
TSX = replace(TYPESCRIPT, grammar="tree_sitter_typescript:language_tsx")
GO = Language(
    "go",
    "tree_sitter_go:language",
    _kinds(
        function="function_declaration method_declaration",
        type="type_spec type_alias",
        variable="const_spec var_spec",
    ),
    _types("type_declaration const_declaration var_declaration var_spec_list"),
    _types(""),
    "(import_spec path: (_) @path)",
)
RUST = Language(
    "rust",
    "tree_sitter_rust:language",
    _kinds(
        function="function_item function_signature_item",
        struct="struct_item union_item",
        enum="enum_item",
        trait="trait_item",
        impl="impl_item",
        type="type_item",
        module="mod_item",
        macro="macro_definition",
        variable="const_item static_item",
    ),
    _types("foreign_mod_item declaration_list"),
    _types(""),
    """(use_declaration argument: (_) @rust) (extern_crate_declaration name: (_) @rust)
    (mod_item name: (_) @rust !body)""",
)
JAVA = Language(
    "java",
    "tree_sitter_java:language",
    _kinds(
        function="method_declaration constructor_declaration compact_constructor_declaration",
        interface="interface_declaration annotation_type_declaration",
        enum="enum_declaration",
        variable="variable_declarator",
        **{"class": "class_declaration record_declaration"},
    ),
    _types("enum_body_declarations"),
    _types("field_declaration constant_declaration"),
    "(import_declaration) @java",
)

BY_EXTENSION = {
    **dict.fromkeys((".py", ".pyi"), PYTHON),
    **dict.fromkeys((".js", ".jsx", ".mjs", ".cjs"), JAVASCRIPT),
    **dict.fromkeys((".ts", ".mts", ".cts"), TYPESCRIPT),
    ".tsx": TSX,
    ".go": GO,
    ".rs": RUST,
    ".java": JAVA,
}


def language_of(path: str) -> Language | None:
    return BY_EXTENSION.get(splitext(path)[1].lower())


@cache
def load_grammar(name: str) -> "Grammar":
    from tree_sitter import Language as Grammar

    return Grammar(resolve_name(name)())


def text_of(node: "Node | None") -> str:
    return ((node and node.text) or b"").decode(errors="replace")
