"""The Python API's signatures. They are read from source, since an adapter needs its framework."""

import ast
from functools import cache
from importlib.util import find_spec
from pathlib import Path

import graphlore
from graphlore import extensions

# What the manual shows.
PUBLIC = {
    "graphlore": graphlore.__all__,
    "graphlore.client": ["Graphlore"],
    "graphlore.adapters.asynchronous": ["AsyncGraphlore"],
    "graphlore.adapters.clients": ["with_memory"],
    "graphlore.adapters.crewai": ["CrewMemory"],
    "graphlore.adapters.langgraph": ["GraphloreStore"],
}

_FUNCTIONS = ast.FunctionDef | ast.AsyncFunctionDef


def read():
    yield from of_names(f"{module}.{name}" for module, names in PUBLIC.items() for name in names)
    yield "module graphlore.extensions", {"names": extensions.__all__}
    for name in graphlore.__all__:
        if ancestors := getattr(getattr(graphlore, name), "__mro__", None):
            yield f"error {name}", {"caught as": sorted(each.__name__ for each in ancestors[:-1])}


def of_names(names):
    for name in names:
        for node in _lineage(*name.rsplit(".", 1)):
            yield from described(f"python {name}", node)


def described(name, node):
    if isinstance(node, _FUNCTIONS):
        yield name, _signature(node)
        return
    yield name, {}
    for member in node.body:
        if isinstance(member, _FUNCTIONS) and (member.name[0] != "_" or member.name[-1] == "_"):
            yield f"{name}.{member.name}", _signature(member)


def _lineage(module, name):
    """A definition, after those of its base classes. It follows imports."""
    for node in _statements(module):
        if isinstance(node, _FUNCTIONS | ast.ClassDef) and node.name == name:
            bases = [each.id for each in getattr(node, "bases", ()) if isinstance(each, ast.Name)]
            return [*(found for base in reversed(bases) for found in _lineage(module, base)), node]
        for alias in node.names if isinstance(node, ast.ImportFrom) else ():
            if (alias.asname or alias.name) == name:
                return _lineage(node.module, alias.name)
    return []


@cache
def _statements(module):
    spec = module.partition(".")[0] == "graphlore" and find_spec(module)
    return ast.parse(Path(spec.origin).read_text("utf-8")).body if spec else []


def _signature(function):
    given = function.args
    positional = [each.arg for each in (*given.posonlyargs, *given.args)]
    keywords = [each.arg for each in (*given.args, *given.kwonlyargs)]
    defaults = dict(zip(reversed(positional), reversed(given.defaults), strict=False))
    defaults |= {
        each.arg: default
        for each, default in zip(given.kwonlyargs, given.kw_defaults, strict=True)
        if default
    }
    is_property = any(ast.unparse(each).endswith("property") for each in function.decorator_list)
    use = "await" if isinstance(function, ast.AsyncFunctionDef) else "call"
    return {
        "use": ["read" if is_property else use],
        "positional": positional,
        "takes": sorted(keywords + ["*"] * bool(given.vararg) + ["**"] * bool(given.kwarg)),
        "requires": sorted({*positional, *keywords} - defaults.keys()),
        "defaults": {
            name: ast.unparse(default)
            for name, default in sorted(defaults.items())
            if isinstance(default, ast.Constant)  # a constant's name is no part of the promise
        },
    }
