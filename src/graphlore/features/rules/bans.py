"""Reads which tools, commands and files a rule forbids, and which tools it asks for instead."""

import re
from collections.abc import Iterator
from typing import Literal, NamedTuple

from graphlore.features.rules.cues import DONT
from graphlore.text.stopwords import STOP_WORDS

IN_REPLY = " (in reply to: “"  # between a captured rule and the agent's words that it refers to

_READ_CHARS = 1000
_NAME_WORDS = 3

Sort = Literal["tools", "actions", "files"]

_NEGATION = re.compile(
    rf"\b(?:never|(?<![^le]s ){DONT}(?! (?:forget|worry|need|have|know|think))"
    r"|(?:must|should)(?:n'?t| not)(?! be)|(?:stop|quit)(?= \S+ing\b)|no longer|not to) "
    r"|(?P<bare>\b(?:avoid|no more|instead of|rather than) |(?:^|[,.] )no (?=\S+(?:[,.]|$| here)))"
    r"|(?P<contrast>\b(?:not|over) )"
)
# "Never use git to discard my changes" does not forbid every use of git.
_CONDITION = re.compile(
    r"[^,;.]*?\b(?:for|when|while|if|unless|until|without|except|to \w+ (?:my|our|your|the|an?))\b"
)
_CHOICE = re.compile(r"\b(?:uses?|prefers?|stick (?:to|with)|go with|switch(?:ed)? to) ")
_PROPOSAL = re.compile(r"\b(?:recommend|suggest|use|using|install(?:ed)?|add(?:ed)?|try|go with) ")
_PASSIVE = re.compile(r"(\S+) (?:is|are) (?:banned|forbidden|not allowed)\b")
_WORD = re.compile(r"`[^`]+`|[^\s,;:()!\"“”]+|[,;:()!]")
_VERBS: dict[Sort, re.Pattern[str]] = {
    "tools": re.compile(r"us(?:e|ing)|(?:install|import|add|suggest|recommend)(?:ing)?|introduce"),
    "actions": re.compile(r"run(?:ning)?|(?:call|do)(?:ing)?"),
    "files": re.compile(
        r"(?:hand-)?edit(?:ing)?|(?:touch|modify)(?:ing)?|(?:chang|updat)(?:e|ing)"
    ),
}
_BEFORE_A_NAME = {
    *(
        "ever",
        "want",
        "like",
        "to",
        "be",
        "the",
        "a",
        "an",
        "any",
        "anything",
        "plain",
        "we",
        "you",
    ),
    *("manually", "directly", "in", "under", "inside", "file", "files"),
}
_AFTER_A_NAME = STOP_WORDS | {
    *("again", "anymore", "anywhere", "directly", "manually", "please", "unless", "use", "instead"),
    *("library", "package", "command", "file", "files", "folder", "directory", "it's", "now"),
}


class Bans(NamedTuple):
    """Each name is in lower case, and may have several words."""

    tools: tuple[str, ...]  # not to be used: "moment", "npm"
    actions: tuple[str, ...]  # not to be done: "git stash", "push main"
    files: tuple[str, ...]  # not to be edited
    preferred: tuple[str, ...]

    @property
    def forbidden(self) -> tuple[str, ...]:
        return self.tools + self.actions + self.files

    def reverses(self, other: "Bans") -> bool:
        """Whether one asks for a tool that the other forbids."""
        return bool({*self.preferred} & {*other.tools} or {*self.tools} & {*other.preferred})


def bans_in(rule: str) -> Bans:
    text, _, quoted = _plain(rule).partition(IN_REPLY)
    found: dict[Sort, list[str]] = {"tools": [], "actions": [], "files": []}
    for negation in _NEGATION.finditer(text):
        if not negation["contrast"] or _CHOICE.search(text, 0, negation.start()):
            sort: Sort = "tools" if negation["bare"] or negation["contrast"] else "actions"
            for its_sort, name in _objects(text[negation.end() :], sort):
                found[its_sort].append(name)
    found["tools"] += [name.strip("`") for name in _PASSIVE.findall(text) if name not in STOP_WORDS]
    if not any(found.values()) and _NEGATION.search(text):  # "never use that here"
        found["tools"] = _objects_of(_PROPOSAL, quoted)[:1]
    preferred = [name for name in _objects_of(_CHOICE, text) if name not in found["tools"]]
    return Bans(*(tuple(dict.fromkeys(names)) for names in (*found.values(), preferred)))


def is_conditional(rule: str) -> bool:
    """Whether it forbids something only for a purpose or on a condition, which no call shows."""
    text = _plain(rule).partition(IN_REPLY)[0]
    return any(_CONDITION.match(text, each.end()) for each in _NEGATION.finditer(text))


def is_named(name: str, text: str) -> bool:
    """Whether the text has the name as a whole. `moment.js` names `moment`; "a moment" does not."""
    whole = re.escape(name.removesuffix(".js"))
    pattern = rf"(?<![\w-])(?<!\ba )(?<!\bat the )(?<!\bfor the ){whole}(?![\w-])"
    return bool(re.search(pattern, text, re.IGNORECASE))


def _plain(rule: str) -> str:
    return " ".join(rule[:_READ_CHARS].replace("’", "'").casefold().split())


def _objects_of(verb: re.Pattern[str], text: str) -> list[str]:
    return [
        name for each in verb.finditer(text) for _, name in _objects(text[each.end() :], "tools")
    ]


def _objects(text: str, sort: Sort) -> Iterator[tuple[Sort, str]]:
    """What the phrase at the start is about. "Use lodash or moment" is about two tools."""
    name: list[str] = []
    for match in _WORD.finditer(text):
        word = match[0].rstrip(".?").strip("'")
        verb = next((each for each, verbs in _VERBS.items() if verbs.fullmatch(word)), None)
        if not name and (verb or word in _BEFORE_A_NAME):
            sort = verb or sort
        elif name and word in ("or", "nor"):
            yield sort, " ".join(name)
            name = []
        elif name and sort == "actions" and word in ("to", "into", "the"):  # "push to main"
            continue
        elif name and word == "with" and _is_option(name[0], text[match.end() :]):
            continue  # "pytest with -n" forbids only the two together
        elif word in _AFTER_A_NAME or not re.search(r"\w", word):
            break
        else:
            name.append(word.strip("` ").removeprefix("@" if sort == "files" else ""))
        if match[0][-1] in ".?" or len(name) == _NAME_WORDS:
            break
    if name:
        yield sort, " ".join(name)


def _is_option(*texts: str) -> bool:
    return any(text.lstrip("` ").startswith("-") for text in texts)
