"""The hook: before a shell command, check each skill that it names or runs in."""

import glob
import os
import re
import shlex
from collections.abc import Collection, Iterator
from contextlib import suppress
from itertools import islice, pairwise
from pathlib import Path

from graphlore.features.skills.check import check
from graphlore.features.skills.decisions import Decisions, name_of
from graphlore.features.skills.events import SkillRefused
from graphlore.hooks.event import Advice
from graphlore.hooks.settings import SKILL_CHECK
from graphlore.hooks.tools import MAX_COMMAND_CHARS
from graphlore.runtime.hook_step import Hook, HookStep
from graphlore.text.fence import as_data

_SEPARATORS = re.compile(r"""[\s"';|&<>=,]+""")
_BRACKETS = re.compile(r"[()`]")
_COMPUTED = re.compile(r"\$(?!\()|[)`]/|/`|\{|%\w+%")
_MENTIONS_SKILLS = re.compile(r"skills?[/\\]|skill_dir|plugin_root", re.IGNORECASE)
_MOST_MATCHES = 1000
_PROBLEMS_SHOWN = 5


def _gate(hook: Hook) -> Advice | None:
    decisions = Decisions(hook.call.workspace.settings.home, hook.call.agent)
    command = hook.event.command
    words = _words(command)
    if reason := _why_unclear(command, words):
        decisions.record(SkillRefused, "", {"problems": [reason]})
        return Advice(deny=f"Graphlore cannot tell which skill this runs: {reason}.")
    known = decisions.skills().keys()
    paths = _paths(words, Path(hook.event.cwd or hook.root))
    for folder in sorted({folder for path in paths for folder in _skills_around(path, known)}):
        if problems := check(decisions, folder):
            said = as_data("; ".join(problems[:_PROBLEMS_SHOWN]))
            return Advice(
                deny=f"Graphlore refuses the skill {name_of(folder)}: {said}. "
                "The user can review it, and run `graphlore skill admit` in their own terminal."
            )
    return None


SKILL_GATE = HookStep(
    SKILL_CHECK,
    ["before_tool"],
    _gate,
    actions=["run"],
    watches=lambda call: call.workspace.settings.skill_gate,
    guards=True,
)


def _words(command: str, depth: int = 3) -> list[str]:
    """Split both as a shell would and ignoring quotes, since a missed word is a missed skill."""
    command = command.replace("\0", "")  # as a shell does
    words = [word for word in _SEPARATORS.split(command) if word]
    words += [part for word in words if _BRACKETS.search(word) for part in _BRACKETS.split(word)]
    lexer = shlex.shlex(command, posix=os.name != "nt", punctuation_chars=True)
    lexer.whitespace_split, lexer.commenters = True, ""
    with suppress(ValueError):  # an open quote; the words before it count
        for word in lexer:
            words.append(word.strip("\"'"))
            if depth and word != command and re.search(r"""\s.*["'\\]""", word):  # as in `sh -c`
                words += _words(word, depth - 1)
    return [_expanded(word) for word in words if word]


def _expanded(word: str) -> str:
    return os.path.expanduser(os.path.expandvars(word))  # noqa: PTH111, which raises for ~nobody


def _why_unclear(command: str, words: list[str]) -> str | None:
    if len(command) >= MAX_COMMAND_CHARS:
        return "the command is too long to read whole; put it in a file"
    paths = (word for word in words if not re.search(r"\s", word))
    if any(_COMPUTED.search(path) and _MENTIONS_SKILLS.search(path) for path in paths):
        return "a path to a skill is computed; write it out"
    return None


def _paths(words: list[str], cwd: Path) -> Iterator[Path]:
    """Each word, from every folder that the command may be in by then."""
    folders = [cwd]
    for before, word in pairwise(words):
        if before.lstrip("(") in ("cd", "pushd", "-C", "--directory", "--cwd"):
            entered = {Path(os.path.normpath(folder / word)) for folder in folders}
            folders += filter(os.path.isdir, entered - {*folders})
    yield from folders
    for folder in folders:
        for word in set(words):
            if re.search(r"[*?[]", word):
                matches = islice(glob.iglob(word, root_dir=folder), _MOST_MATCHES)  # noqa: PTH207
                yield from (folder / match for match in matches)
            if os.path.lexists(folder / word):
                yield folder / word


def _skills_around(path: Path, known: Collection[str]) -> Iterator[Path]:
    """The skills that contain a path, both as written and with links resolved."""
    for start in {Path(os.path.normpath(path)), Path(os.path.realpath(path))}:
        around = [Path(os.path.realpath(each)) for each in (start, *start.parents)]
        recorded = [folder for folder in around if name_of(folder) in known]
        unknown = (folder for folder in around if os.path.lexists(folder / "SKILL.md"))
        yield from recorded or islice(unknown, 1)
