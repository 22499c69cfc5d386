"""Decides whether a tool call breaks a rule, or does something that a rule is about."""

import re
from collections.abc import Iterator, Sequence

from graphlore.features.rules.bans import IN_REPLY
from graphlore.features.rules.standing import Rule
from graphlore.hooks import shell
from graphlore.text.names import globs

_INSTALLS = {"install", "i", "add", "get", "require"}
_RUNNERS = ("sudo", "env", "npx", "bunx", "uvx")
_VERSION = re.compile(r"(?<=.)[@=<>~!\[].*")
# "Run the linter before you commit" is about `git commit`.
_OCCASION = re.compile(
    r"\b(?:before|when|whenever|time) (?:you |we |any |each |every |a )?"
    r"(?:(commit|push|deploy|publish)|(merg|rebas|releas)(?:e|ing))",
    re.IGNORECASE,
)


def clues(rule: Rule) -> set[str]:
    """Strings of which one occurs in each call that concerns the rule, for a hook's quick check."""
    names = [*rule.bans.tools, *rule.bans.actions, *_occasions(rule)]
    places = [*rule.bans.files, *_named_files(rule)]
    found = {words[-1] for name in names if (words := _words(name))}
    return (found | {globs.literal_part(p) if globs.is_glob(p) else _place(p) for p in places}) - {
        ""
    }


def is_broken_by(rule: Rule, command: str, edited: Sequence[str]) -> bool:
    bans = rule.bans
    # `python -m pytest` is not pytest, if the rule asks for it in so many words.
    is_as_asked = any(" " in name and name in command.casefold() for name in bans.preferred)
    for words in _commands(command):
        tools = () if is_as_asked or words[0] in bans.preferred else bans.tools  # `uv pip`
        if any(_runs(words, name) for name in (*tools, *bans.actions)):
            return True
        if any(_installs(words, name) for name in bans.tools):
            return True
    return any(_covers(place, path) for place in bans.files for path in edited)


def bears_on(rule: Rule, command: str, edited: Sequence[str]) -> bool:
    return any(_covers(place, path) for place in _named_files(rule) for path in edited) or any(
        _runs(words, name) for words in _commands(command) for name in _occasions(rule)
    )


def _occasions(rule: Rule) -> list[str]:
    found = _OCCASION.findall(rule.memory.text.partition(IN_REPLY)[0])
    return [(whole or f"{stem}e").lower() for whole, stem in found]


def _named_files(rule: Rule) -> list[str]:
    return [entity.key for entity in rule.memory.entities.values() if entity.kind == "file"]


def _commands(line: str) -> Iterator[list[str]]:
    """The words of each command that does something, from the program's name on."""
    for command in shell.commands(line.casefold()):
        words = [command.program, *command.words[1:]]
        if words[0] in _RUNNERS or words[1:2] == ["-m"]:
            words = words[2 if words[1:2] == ["-m"] else 1 :]
        if words and not command.is_plumbing:
            yield words[:1] if command.only_looks else words


def _words(name: str) -> list[str]:
    return [
        word.lstrip("-") for word in name.removesuffix(".js").replace("force-", "force ").split()
    ]


def _runs(words: list[str], name: str) -> bool:
    """Whether the command has all the name's words, one of them as its program or subcommand."""
    wanted, given = set(_words(name)), {word.lstrip("-") for word in words}
    given |= {"force"} if "-f" in words else set()
    is_an_option = name.startswith("-")
    return wanted <= given and (is_an_option or not wanted.isdisjoint(words[:2]))


def _installs(words: list[str], name: str) -> bool:
    packages = {_VERSION.sub("", word) for word in words[2:]}
    is_installing = words[0] != "git" and not _INSTALLS.isdisjoint(words[1:3])
    return is_installing and not packages.isdisjoint([name, name.removesuffix(".js")])


def _place(name: str) -> str:
    return name.casefold().removeprefix("./").strip("/")


def _covers(place: str, path: str) -> bool:
    if globs.is_glob(place):
        return globs.matches(place, path.casefold())
    return f"/{_place(place)}/" in f"/{path.casefold()}/"
