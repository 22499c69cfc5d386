"""Read a checkout's manifests: the project's description, and the commands that they define."""

import json
import re
import tomllib
from collections.abc import Iterator
from contextlib import suppress
from typing import Any

from graphlore.checkout.working_copy import Checkout
from graphlore.features.overview.commands import PURPOSES

_NODE_LOCKS = {"pnpm-lock.yaml": "pnpm", "yarn.lock": "yarn", "bun.lock": "bun", "bun.lockb": "bun"}
_PYTHON_LOCKS = {"uv.lock": "uv run ", "poetry.lock": "poetry run ", "pdm.lock": "pdm run "}
_RECIPES = {"Makefile": "make", "justfile": "just", "Justfile": "just"}
_RECIPE = re.compile(rf"^({'|'.join(PURPOSES)})(?: ++(?![?+!]?=)[^:\n]*+)?:(?!=)", re.MULTILINE)
_USUAL = {
    "Cargo.toml": ("cargo build", "cargo test"),
    "go.mod": ("go build ./...", "go test ./..."),
    "gradlew": ("./gradlew build", "./gradlew test"),
    "pom.xml": ("mvn compile", "mvn test"),
    "mix.exs": ("mix compile", "mix test"),
}


class Manifests:
    """One that is missing, ignored or malformed says nothing."""

    def __init__(self, checkout: Checkout) -> None:
        self._checkout = checkout
        self._ignored = checkout.ignored()

    def description(self) -> str:
        for name, *path in (
            ("package.json",),
            ("pyproject.toml", "project"),
            ("pyproject.toml", "tool", "poetry"),
            ("Cargo.toml", "package"),
        ):
            if isinstance(said := self._table(name, *path).get("description"), str) and said:
                return said
        return ""

    def commands(self) -> Iterator[str]:
        """The project's own tasks first, and then its tools' usual commands."""
        for name, runner in _RECIPES.items():
            yield from (f"{runner} {task}" for task in _RECIPE.findall(self._text(name)))
        tasks = self._table("mise.toml", "tasks")
        yield from (f"mise run {task}" for task in PURPOSES if task in tasks)
        scripts = self._table("package.json", "scripts")
        runner = self._first(_NODE_LOCKS) or "npm"
        for task in PURPOSES:
            if task in scripts and "no test specified" not in str(scripts[task]):
                yield f"{runner} run {task}"
        if "pytest" in self._text("pyproject.toml") or self._has("pytest.ini"):
            yield f"{self._first(_PYTHON_LOCKS)}pytest"
        for name, usual in _USUAL.items():
            yield from usual if self._has(name) else ()

    def _first(self, by_file: dict[str, str]) -> str:
        return next((value for name, value in by_file.items() if self._has(name)), "")

    def _has(self, name: str) -> bool:
        return (self._checkout.root / name).is_file() and not self._ignored.has(name)

    def _text(self, name: str) -> str:
        source = self._checkout.source(name) if self._has(name) else None
        return source.data.decode(errors="replace") if source else ""

    def _table(self, name: str, *path: str) -> dict[str, Any]:
        with suppress(ValueError, RecursionError, KeyError, TypeError):
            found = (json.loads if name.endswith(".json") else tomllib.loads)(self._text(name))
            for key in path:
                found = found[key]
            return found if isinstance(found, dict) else {}
        return {}
