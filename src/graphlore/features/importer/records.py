"""The records and problems that readers yield, and the reader of a repository's history."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Literal, NamedTuple

from graphlore.checkout.ignore_rules import Ignored
from graphlore.runtime.verb import Verb
from graphlore.util.progress import Progress


class Record(NamedTuple):
    """One memory or link to write."""

    where: str  # a file and line, or a commit
    arguments: dict[str, Any]  # the verb's
    line: int | None = None  # for its hits to cite
    verb: Literal["remember", "link"] = "remember"
    retracted: str | None = None  # why, if the source has taken it back


class Sequel(NamedTuple):
    """A service to call once every record is written. Its reply counts what it has `written`."""

    name: str  # of several with one name, only one is called
    noun: str  # for what it writes
    verb: Verb[Any]
    arguments: Callable[[], dict[str, Any]]


class Problem(NamedTuple):
    """A part of the input that was refused, and why."""

    where: str
    reason: str

    def __str__(self) -> str:
        return f"{self.where}: {self.reason}"


@dataclass(frozen=True)
class HistoryReader:
    """Reads the repository that a folder is in. A feature lists one in `provides`."""

    # Given the folder, what to ignore, a function that adds a line to the reply, one that reports
    # progress, and how many of the latest commits to read, if not all.
    read: Callable[[Path, Ignored, Callable[[str], None], Progress, int | None], Iterable[Record]]


class Found(NamedTuple):
    """What an agent client has kept of its earlier work in a repository."""

    noun: str  # such as "Codex session"
    number: int
    files: list[Path]


@dataclass(frozen=True)
class TranscriptFinder:
    """Looks in the agent clients' own folders. A feature lists one in `provides`."""

    find: Callable[[Path], list[Found]]  # given the repository
