"""Resolve imports to the repository's files, by each language's conventions."""

import re
from collections import defaultdict
from collections.abc import Callable, Collection, Iterable, Iterator
from functools import cached_property
from itertools import takewhile
from posixpath import basename, dirname, join, normpath, splitext
from typing import NamedTuple

from graphlore.checkout.languages import language_of
from graphlore.checkout.source import Source

_SCRIPT_ENDINGS = (".ts", ".tsx", ".d.ts", ".js", ".jsx", ".mjs", ".cjs", ".mts", ".cts", ".json")
_GO_MODULE = re.compile(rb'^\s*module\s+"?([^\s"]+)', re.MULTILINE)

Target = list[str] | str  # our own files, or the name of a package


class Imported(NamedTuple):
    files: list[str]
    packages: list[str]


class Resolver:
    def __init__(self, paths: Collection[str], read: Callable[[str], Source | None]) -> None:
        self._paths = set(paths)
        self._read = read
        self._in_folder, self._by_name = defaultdict(list), defaultdict(list)
        for path in sorted(paths):
            self._in_folder[dirname(path)].append(path)
            self._by_name[basename(path)].append(path)

    def resolve(self, path: str, imports: Iterable[str]) -> Imported:
        language = language_of(path)
        rules = {"python": self._python, "go": self._go, "rust": self._rust, "java": self._java}
        rule = rules.get(language.name if language else "", self._script)
        targets = [rule(path, name) for name in imports]
        files = {file for target in targets if isinstance(target, list) for file in target}
        packages = {target for target in targets if isinstance(target, str) and target}
        return Imported(sorted(files - {path}), sorted(packages))

    def _python(self, path: str, name: str) -> Target:
        parts, dots = name.lstrip(".").split("."), len(name) - len(name.lstrip("."))
        endings = (".py", "/__init__.py", ".pyi", "/__init__.pyi")
        if dots:
            start = join(dirname(path), *[".."] * (dots - 1))
            own = self._first([join(start, "__init__.py")])
            return self._longest([start], parts, endings) or own
        near = [folder for folder in _folders_above(path) if not self._is_package(folder)]
        return self._longest([*near, *self._python_roots], parts, endings) or parts[0]

    def _script(self, path: str, name: str) -> Target:
        name = name.partition("?")[0]
        if name.startswith("."):
            starts = [join(dirname(path), name)]
        elif name.startswith(("@/", "~/")):  # the usual aliases of a project's own sources
            above = _folders_above(path)
            starts = [join(folder, inner, name[2:]) for folder in above for inner in ("src", "")]
        else:
            return "/".join(name.split("/")[: 2 if name.startswith("@") else 1])
        # TypeScript imports `a.ts` as `a.js`.
        stems = [s for start in starts for s in (start, f"{start}/index", splitext(start)[0])]
        return self._first([*starts, *(stem + end for stem in stems for end in _SCRIPT_ENDINGS)])

    def _go(self, path: str, name: str) -> Target:
        for module, folder in self._go_modules:
            if f"{name}/".startswith(f"{module}/"):
                files = self._in_folder.get(f"{folder}{name[len(module) :]}".strip("/"), [])
                return [f for f in files if f.endswith(".go") and not f.endswith("_test.go")]
        return name

    def _rust(self, path: str, name: str) -> Target:
        first, *rest = parts = name.strip(":").split("::")
        is_a_root = basename(path) in ("mod.rs", "lib.rs", "main.rs")
        module = dirname(path) if is_a_root else splitext(path)[0]
        if first == "crate":
            crates = (folder for folder in _folders_above(path) if self._rust_root(folder))
            module, parts = next(crates, dirname(path)), rest
        elif first not in ("self", "super"):
            starts = [module, dirname(path)] if dirname(path).endswith("tests") else [module]
            return self._longest(starts, parts, (".rs", "/mod.rs")) or first
        while parts[:1] in (["self"], ["super"]):
            module, parts = dirname(module) if parts[0] == "super" else module, parts[1:]
        return (
            self._longest([module], parts, (".rs", "/mod.rs"))
            or self._first([f"{module}.rs", join(module, "mod.rs")])
            or self._rust_root(module)
        )

    def _java(self, path: str, name: str) -> Target:
        parts = name.split(".")
        for end in range(len(parts), 1, -1):  # a member or an inner class is in its class's file
            ending = f"/{'/'.join(parts[:end])}.java"
            named = self._by_name.get(basename(ending), [])
            if files := [file for file in named if f"/{file}".endswith(ending)]:
                return files
        package = list(takewhile(lambda part: part[:1].islower(), parts))
        if parts[-1] == "*":
            ending = "/" + "/".join(package)
            folders = (files for at, files in self._in_folder.items() if f"/{at}".endswith(ending))
            if files := [file for files in folders for file in files if file.endswith(".java")]:
                return files
        return ".".join(package)

    @cached_property
    def _python_roots(self) -> list[str]:
        outside = {dirname(dirname(path)) for path in self._by_name.get("__init__.py", [])}
        return ["src", *sorted(folder for folder in outside if not self._is_package(folder))]

    @cached_property
    def _go_modules(self) -> list[tuple[str, str]]:
        """The Go modules and their folders, the longest name first."""
        sources = filter(None, map(self._read, self._by_name.get("go.mod", [])))
        found = [
            (match[1].decode(errors="replace"), dirname(source.path))
            for source in sources
            if (match := _GO_MODULE.search(source.data))
        ]
        return sorted(found, key=lambda module: -len(module[0]))

    def _is_package(self, folder: str) -> bool:
        return bool(folder) and f"{folder}/__init__.py" in self._paths

    def _rust_root(self, folder: str) -> list[str]:
        return self._first([join(folder, "lib.rs"), join(folder, "main.rs")])

    def _longest(self, starts: list[str], parts: list[str], endings: Iterable[str]) -> list[str]:
        """The file for the longest prefix of `parts`. The remaining parts are names inside it."""
        runs = (parts[:end] for end in range(len(parts), 0, -1))
        return self._first(
            join(start, *run) + ending for run in runs for start in starts for ending in endings
        )

    def _first(self, guesses: Iterable[str]) -> list[str]:
        return next(([path] for path in map(normpath, guesses) if path in self._paths), [])


def _folders_above(path: str) -> Iterator[str]:
    while path:
        yield (path := dirname(path))
