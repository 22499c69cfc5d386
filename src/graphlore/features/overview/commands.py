"""Recognise the commands that build, test and lint a project."""

import re
from collections.abc import Iterable, Iterator

PURPOSES = ("build", "test", "lint")

_LONGEST = 60
_CODE = re.compile(r"`([^`\n]++)`|^[ \t]*+(?:\$ )?([^`\n]++)$", re.MULTILINE)
_AFTERTHOUGHT = re.compile(r" #| 2>&1| \|| >")
_PLAIN = re.compile(r"(?:[\w ./:=@,-]|&&)+")  # no placeholder, quotation or substitution
_RUNNER = re.compile(
    r"(?:cd [\w.][\w./-]* && )?(?:[A-Z_]+=\S+ )*(?:make|just|task|mise|npm|pnpm|yarn|bun|npx|deno"
    r"|cargo|go|uv|poetry|pdm|hatch|pytest|tox|nox|python3?|ruff|mypy|gradle|mvn|sbt|dotnet|bundle"
    r"|rake|rspec|mix|cmake|ctest|meson|ninja|bazel|swift|zig|composer|flutter|dart|cabal|stack"
    r"|golangci-lint|pre-commit|\./[\w./-]+)(?: |$)"
)
_SIGNS = {
    "test": re.compile(r"\b(?:tests?|pytest|unittest|tox|nox|ctest|nextest|rspec|vitest|jest)\b"),
    "lint": re.compile(
        r"\b(?:lint|clippy|ruff check|eslint|typecheck|mypy|tsc|vet|pre-commit run)\b"
    ),
    "build": re.compile(r"\b(?:build|compile|assemble)\b|^make(?: all)?$"),
}
_OTHER_USE = re.compile(r"\b(?:install|add|watch|init|new|create|help|and|the|to|is|sure)\b")


def commands_in(text: str) -> Iterator[str]:
    """The commands in a document's code spans, or on lines of their own."""
    return filter(None, (plain_command(span or line) for span, line in _CODE.findall(text)))


def plain_command(written: str) -> str | None:
    """The command without its comment or pipe, if it builds, tests or lints."""
    command = " ".join(_AFTERTHOUGHT.split(written[:500], maxsplit=1)[0].split())
    is_plain = len(command) <= _LONGEST and _PLAIN.fullmatch(command) and _RUNNER.match(command)
    return command if is_plain and purpose_of(command) and not _OTHER_USE.search(command) else None


def purpose_of(command: str) -> str | None:
    return next((purpose for purpose, sign in _SIGNS.items() if sign.search(command)), None)


def by_purpose(commands: Iterable[str]) -> dict[str, str]:
    """For each purpose, the most general command: the first of those with the fewest words."""
    found: dict[str, str] = {}
    for command in sorted(commands, key=lambda command: len(re.split("[ :/]", command))):
        found.setdefault(purpose_of(command) or "", command)
    return found
