"""Python, by Bandit, and by a pass of our own for what Bandit leaves alone."""

import ast
import re
import tempfile
import warnings
from collections.abc import Iterator
from pathlib import Path

from bandit.core.config import BanditConfig
from bandit.core.manager import BanditManager

from graphlore.features.skills.scanners.shell import downloads_in
from graphlore.features.skills.signs import Rule, Sign, Unscannable

_BANDIT_TESTS: dict[Rule, tuple[str, ...]] = {
    "eval": ("B102", "B307"),
    "shell-call": ("B601", "B602", "B603", "B604", "B605", "B606"),
    "deserialisation": ("B301", "B302", "B506", "B614"),
}
_RULE_OF_TEST = {test: rule for rule, tests in _BANDIT_TESTS.items() for test in tests}

# Bandit looks at calls, and not at imports by name. These count wherever they are mentioned, so
# that `run = eval` is seen too.
_NAMES: dict[Rule, re.Pattern[str]] = {
    "eval": re.compile(
        r"(builtins\.)?(eval|exec|compile)|__builtins__|code\.(interact|Interactive\w+)"
        r"|types\.(CodeType|FunctionType)"
    ),
    "shell-call": re.compile(
        r"(os|posix|nt)\.(system|popen|startfile|exec[lv]p?e?|spawn[lv]p?e?|posix_spawnp?)"
        r"|subprocess\.(run|call|check_call|check_output|Popen|get(status)?output)"
        r"|pty\.spawn|asyncio\.(subprocess\.)?create_subprocess_\w+"
    ),
    "deserialisation": re.compile(
        r"(_?pickle|dill|cloudpickle|joblib|marshal)\.(loads?|Unpickler)"
        r"|yaml\.(unsafe|full)_load(_all)?"
    ),
    "dynamic-import": re.compile(
        r"(builtins\.|importlib\.)?__import__|importlib\.(import_module|machinery\.\w+Loader)"
        r"|importlib\.util\.(spec_from_\w+|module_from_spec)|runpy\.run_\w+|imp\.load_\w+"
        r"|zipimport\.zipimporter|pkgutil\.resolve_name|ctypes\.(CDLL|cdll|PyDLL|WinDLL|windll)"
    ),
}
_POWERFUL = {"builtins", "os", "subprocess", "importlib", "pickle", "marshal"}


def scan(source: bytes, name: str) -> Iterator[Sign]:
    try:
        with warnings.catch_warnings(action="ignore"):  # of a stranger's escape sequences
            tree = ast.parse(source)
            yield from _by_bandit(source)
    except (SyntaxError, ValueError, RecursionError, MemoryError) as error:
        raise Unscannable(f"this Python cannot parse it: {error}") from None
    imported = _imported_names(tree)
    for node in ast.walk(tree):
        yield from _signs(node, imported)


def _by_bandit(source: bytes) -> list[Sign]:
    """On a copy, so that neither `# nosec` nor a settings file of the skill's has any say."""
    manager = BanditManager(
        BanditConfig(), "file", quiet=True, profile={"include": {*_RULE_OF_TEST}}, ignore_nosec=True
    )
    with tempfile.TemporaryDirectory(prefix="graphlore-") as scratch:
        (copy := Path(scratch, "script.py")).write_bytes(source)
        manager.files_list = [str(copy)]
        manager.run_tests()
    if manager.skipped:
        raise Unscannable(f"Bandit passed over it: {manager.skipped[0][1]}")
    return [
        Sign(_RULE_OF_TEST[issue.test_id], issue.linerange[0], f"{said} ({issue.test_id})")
        for issue in manager.results
        if issue.test_id in _RULE_OF_TEST
        # Bandit calls a fixed command safe: from injection, that is, and not from its author.
        for said in re.split(r"(?i):? seems safe", issue.text)[:1]
    ]


def _signs(node: ast.AST, imported: dict[str, str]) -> Iterator[Sign]:
    match node:
        case ast.Name(ctx=ast.Load()) | ast.Attribute():
            name = _dotted(node, imported)
            for rule, pattern in _NAMES.items():
                if pattern.fullmatch(name):
                    yield Sign(rule, node.lineno, f"it uses `{name}`")
        case ast.Call(ast.Name("getattr" | "vars"), [module, *_]):
            if (name := _dotted(module, imported)) in _POWERFUL:
                yield Sign("dynamic-import", node.lineno, f"it looks up a name in `{name}`")
        case ast.ImportFrom(module, [ast.alias("*")]) if module in _POWERFUL:
            yield Sign("dynamic-import", node.lineno, f"it imports all of `{module}`")
        case ast.keyword("allow_pickle", value) if ast.unparse(value) != "False":
            yield Sign("deserialisation", node.lineno, "it allows pickles")
        case ast.Constant(str(text)):
            yield from (sign._replace(line=node.lineno) for sign in downloads_in(text))


def _imported_names(tree: ast.AST) -> dict[str, str]:
    names: dict[str, str] = {}
    for node in ast.walk(tree):
        if isinstance(node, ast.Import):
            names |= {alias.asname: alias.name for alias in node.names if alias.asname}
        elif isinstance(node, ast.ImportFrom):
            names |= {a.asname or a.name: f"{node.module}.{a.name}" for a in node.names}
    return names


def _dotted(node: ast.AST, imported: dict[str, str]) -> str:
    attributes = []
    while isinstance(node, ast.Attribute):
        attributes.append(node.attr)
        node = node.value
    start = imported.get(node.id, node.id) if isinstance(node, ast.Name) else "?"
    return ".".join([start, *reversed(attributes)])
