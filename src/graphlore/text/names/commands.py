"""Recognise shell commands, and the packages that they install."""

import re

from graphlore.text.stopwords import STOP_WORDS

_PROGRAMS = """
    apt apt-get aws brew bun bundle cargo cat cd chmod cmake composer conda cp curl deno docker
    dotnet gcc gcloud gem gh git go gradle grep helm java jq kubectl ls make mkdir mv mvn mypy node
    npm npx pip pip3 pnpm poetry psql pytest python python3 rake rg rm ruff rustup sed ssh sudo
    systemctl tar terraform tox tsc uv uvx wget yarn
"""
_KNOWN = frozenset(_PROGRAMS.split())
_PROGRAM = re.compile(r"(?:\./)?[a-z][\w./-]*")
_OPTION = re.compile(r"--?[A-Za-z]")
_SUBCOMMAND = re.compile(r"[a-z][a-z-]*")

INSTALL = re.compile(
    r"\b(?:(?:pip[3x]?|gem|brew|conda|apt|apt-get) install|(?:uv|poetry|yarn) add"
    r"|(?:npm|pnpm|bun|cargo) (?:install|add|i)|go get)(?= )"
)
_REQUIREMENT = re.compile(
    r"""["']?(?P<name>@?[A-Za-z][\w./-]*?)(?:\[[\w,-]+\])?(?:[=<>~!@][\w=<>~^*.,-]*?)?["']?"""
    r"(?P<stop>[.,;:!?)]*)"
)
_TAKES_VALUE = re.compile(
    r"-[rceiftF]|--(?:requirement|editable|(?:extra-)?index-url|target|python|group|features|path"
    r"|git|version|registry|prefix|filter)"
)
# In prose, what follows "npm install" is as often a verb as a package.
_OUTCOME = re.compile(
    r"(?:fail|work|hang|break|take|run|crash|error|succeed|need|use|time|step|command)(?:e?s|ed)?"
    r"|broke|took|ran|hung|first|again|instead|now|once|still|never|always"
)
_OBJECT = frozenset({"a", "an", "the", "my", "our", "your", "its", "all", "every"})
_MAX_ARGUMENT_CHARS = 256


def is_command(line: str, *, in_code: bool) -> bool:
    """Whether `line` is a program with arguments. Marked as code, plain words will do."""
    program, *arguments = line.split()
    if not arguments or not _PROGRAM.fullmatch(program):
        return False
    if program in _KNOWN or program.startswith("./") or any(map(_OPTION.match, arguments)):
        return True
    return in_code and bool(_SUBCOMMAND.fullmatch(arguments[0])) and arguments[0] not in STOP_WORDS


def installed(text: str, start: int) -> list[str]:
    """The packages named from `start`, where a match of INSTALL ends."""
    tail = text[start : start + _MAX_ARGUMENT_CHARS]
    words = tail.partition("\n")[0].partition("`")[0].split()
    packages: list[str] = []
    for previous, word in zip(["", *words], words, strict=False):
        if word.startswith("-") or _TAKES_VALUE.fullmatch(previous):
            continue
        if word in _OBJECT:  # "npm install corrupts the lockfile"
            return packages[:-1]
        match = _REQUIREMENT.fullmatch(word)
        if not match or match["name"].lower() in STOP_WORDS or _OUTCOME.fullmatch(match["name"]):
            break
        packages.append(match["name"])
        if match["stop"]:
            break
    return packages
