"""Recognises the commands that check work: tests, builds and linters."""

import re

from graphlore.hooks import shell
from graphlore.hooks.shell import Command

LINT, BUILD, TEST = 1, 2, 3  # by how much it proves

_NAMES = {
    TEST: r"(?:py|c|vi|uni|run|next)?t?tests?|jest|mocha|[r]?spec|phpunit|tox|nox|playwright|bats"
    r"|ci|verify|repro\w*",
    BUILD: r"build|compile|tsc|typecheck|mypy|pyright|check",
    LINT: r"\w*lint|ruff|flake8|clippy|vet|rubocop|biome|shellcheck",
}
_NEVER = {
    "git",
    "gh",
    "mkdir",
    "rm",
    "cp",
    "mv",
    "touch",
    "which",
    "chmod",
    "curl",
    "kill",
    "pkill",
}
_SETS_UP = {"install", "add", "uninstall", "remove", "list", "--version", "--help", "-c", "-e"}
_NAMING_WORDS = 4  # the program, and the runner's words before it: `uv run python -m pytest`


def check_in(line: str) -> str:
    """The commands of a line that check something, without plumbing. Empty if there are none."""
    checks = [each.text for each in shell.commands(line) if _strength(each)]
    return " && ".join(dict.fromkeys(" ".join(text.split()) for text in checks))


def strength(line: str) -> int:
    """TEST, BUILD or LINT, whichever is the most that the line does, or 0."""
    return max(map(_strength, shell.commands(line)), default=0)


def _strength(command: Command) -> int:
    words = [command.program, *(word for word in command.words[1:] if word != "-m")][:_NAMING_WORDS]
    if command.is_plumbing or command.only_looks or command.program in _NEVER:
        return 0
    if _SETS_UP.intersection(words[:3]) or words[:2] == ["npm", "ci"]:
        return 0
    for word in words:
        parts = re.split(r"[:_.-]", word.rpartition("/")[2].lower())
        for level, names in _NAMES.items():
            if not word.startswith("-") and any(re.fullmatch(names, part) for part in parts):
                return level
    return 0
