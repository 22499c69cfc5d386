"""Recognises an error, and the command that caused it, when they occur again."""

import hashlib
import re
from pathlib import PurePosixPath

from graphlore.hooks import shell
from graphlore.hooks.outcome import COLOUR
from graphlore.text.names.commands import INSTALL

_MOST_LINES = 3
_LINE_CHARS = 200
_ESCAPES = re.compile(COLOUR)
_FRAMING = re.compile(
    r"(?i)(?:Error: )?Exit code:? -?\d+|Process exited with .*|Wall time: .*|Chunk ID: .*"
    r"|(?:Final )?Output:"
    r"|Original token count: .*|Total output lines: .*|Traceback \(most recent call last\):|\W*"
)
_SUMMARY = re.compile(r"(?i)^(?:[=_-]{3}|\d+ (?:failed|errors?|passed)\b|raise |except\b|assert )")
# From the surest sign that a line names the fault, to the weakest.
_SIGNS = [
    re.compile(r"\w(?:Error|Exception)\b|(?i:\b(?:error|fatal|panic)(?:\[\w+\]| \w+)?:)|^E  "),
    re.compile(r"(?i)\b(?:error|err!|fail(?:ed|ure)?|not found|no such|denied|cannot|refused)\b"),
]
_WHERE = re.compile(r"^(?:FAILED|--- FAIL:|FAIL:?) +\S+")
# What differs from run to run. Other numbers, such as an error's code, tell errors apart.
_INCIDENTAL = re.compile(
    r"0x[0-9a-f]+|\b[0-9a-f]{12,}\b|(?<![\w.])(?:[a-z]:)?[/\\](?:[^\s/\\'\"]+[/\\])+"
    r"|:\d+|\bline \d+|\(\d+,\d+\)|\b\d+\.\d+ ?m?s\b|\b\d{4}-\d\d-\d\d\S*|\bpid[ =]\d+"
)
_PLUMBING = re.compile(r"^\s*(?:cd \S+ *(?:&&|;) *)+| *2>&1| *\| *(?:tail|head)\b[^|;&]*$")
_FILE_NAME = re.compile(r"(?<![\w.-])[\w-]++(?:\.[\w-]++)++")
_MOST_FILES, _READ_CHARS = 50, 20_000
# Programs, and verbs of programs, that change the machine or the checkout.
_CURING_PROGRAMS = re.compile(
    r"p?kill(?:all)?|taskkill|Stop-Process|fuser|rm|chmod|chown|mkdir|ln|createdb|dropdb|ssh-add"
)
_CURING_VERBS = re.compile(
    r"(?:\w+:)?(?:(?:re|un)?install|(?:re)?start|stop|kill|rm|prune|clean|up|down|sync|update"
    r"|upgrade|tidy|download|migrate|generate|rebuild|login|trust|allow|pull|fetch|rebase)"
)
_RUNNERS = {"uv", "uvx", "poetry", "pipenv", "npx", "pnpm", "bundle", "python", "python3", "env"}


def error_lines(output: str) -> list[str]:
    """The few lines that say what went wrong. Empty if the command printed nothing."""
    stripped = (line.strip()[:_LINE_CHARS] for line in _ESCAPES.sub("", output).splitlines())
    lines = [line for line in stripped if not _FRAMING.fullmatch(line)]
    specific = [line for line in lines if not _SUMMARY.match(line)]
    found = next(filter(None, (list(filter(sign.search, specific)) for sign in _SIGNS)), lines[-2:])
    where = next(filter(_WHERE.match, lines), None)  # a bare assertion is known by its test
    return list(dict.fromkeys([*found[: _MOST_LINES - bool(where)], *filter(None, [where])]))


def summary(error: list[str]) -> str:
    """The error on one line and without repeats, so that an excerpt still has room for the fix."""
    lines = list(dict.fromkeys(" ".join(line.removeprefix("E  ").split()) for line in error))
    return " | ".join(line for line in lines if sum(line in other for other in lines) == 1)


def fix_key(error: list[str]) -> str:
    """A key that is the same for the same error, even in another checkout or on another line."""
    plain = " ".join(_INCIDENTAL.sub("", " ".join(error).lower()).split())
    return f"fix-{hashlib.sha256(plain.encode()).hexdigest()[:12]}"


def plain_command(command: str) -> str:
    """The command without a leading `cd`, or a `head` or `tail` of its output."""
    return " ".join(_PLUMBING.sub("", " ".join(command.split())).split())


def core(line: str) -> str:
    """The commands that do a line's work, without setup before them or filters after them."""
    commands = shell.commands(line)
    while len(commands) > 1 and (commands[0].is_setup or commands[0].written):
        del commands[0]
    while len(commands) > 1 and (commands[-1].is_plumbing or commands[-1].only_looks):
        if commands[-2].then == "&&" and not commands[-1].is_plumbing:  # it may be what failed
            break
        del commands[-1]
    text = " ".join(f"{command.text} {command.then}" for command in commands[:-1])
    return f"{text.replace(' ;', ';')} {commands[-1].text}".strip() if commands else ""


def folder_of(line: str) -> str:
    """The name of the folder that a command line first changes to, if it does."""
    targets = (each.words[-1] for each in shell.commands(line) if each.program == "cd")
    return PurePosixPath(next(targets, "")).name


def files_in(output: str) -> list[str]:
    """The file names in an output, without their folders."""
    return list(dict.fromkeys(_FILE_NAME.findall(output[:_READ_CHARS])))[:_MOST_FILES]


def cure_in(line: str) -> str:
    """The line, if it may cure a failure, as installing a package or stopping a container does."""
    for command in shell.commands(line):
        words = [word for word in command.words if word not in ("sudo", "xargs")] or [""]
        if command.only_looks or command.is_plumbing or command.words[:2] == ["git", "commit"]:
            continue
        if (
            _CURING_PROGRAMS.fullmatch(words[0])
            or any(map(_CURING_VERBS.fullmatch, words[1:4]))
            or INSTALL.search(f"{command.text} ")
        ):
            return line.rstrip("&; ")
    return ""


def only_looks(line: str) -> bool:
    """Whether the line only reads. If it fails, a file or a match is missing, and nothing broke."""
    return all(each.only_looks or each.is_plumbing for each in shell.commands(line))


def is_variant(failed: str, passed: str) -> bool:
    """Whether both do the same work, as `python3 x` and `python x` do, or `uv run x` and `x`."""
    (program, *arguments), (other, *others) = failed.split() or [""], passed.split() or [""]
    if arguments == others:
        return program != other and (program in other or other in program)
    is_wrapped = other in _RUNNERS or "=" in other
    return is_wrapped and passed.endswith(f" {failed}")
