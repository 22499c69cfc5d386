"""What only the working copy can tell. It is gathered beside the agent, and sent with the call."""

import os
import re
from collections.abc import Iterable, Sequence
from contextlib import suppress
from datetime import UTC, datetime
from posixpath import basename
from typing import Annotated

from pydantic import BaseModel, ConfigDict, Field, ValidationError

from graphlore.checkout.comments import Comments
from graphlore.checkout.languages import language_of
from graphlore.checkout.repository import COMMIT
from graphlore.checkout.source import Source
from graphlore.checkout.symbols import Symbol, symbols_in
from graphlore.checkout.working_copy import Checkout
from graphlore.errors import InvalidInput
from graphlore.features.answers.answer import Answer, Row
from graphlore.features.answers.blame import blame
from graphlore.features.answers.configuration import (
    MOST_ENTRIES,
    Entry,
    entries_about,
    shortened,
    usual_command,
)
from graphlore.features.answers.descriptions import described
from graphlore.features.answers.questions import Question
from graphlore.features.answers.versions import Release, dependency_lines, release, requirements
from graphlore.features.history.messages import person
from graphlore.features.privacy.masking import redact
from graphlore.runtime.call import Call
from graphlore.runtime.checkouts import checkout_of
from graphlore.text.fence import as_data
from graphlore.text.plurals import counted

ENCLOSED = "working_copy"
MOST_COMMITS = 5
MOST_PLACES = 20

_MOST_PARSED = 200  # files that hold a symbol's name
_SEARCHED_COMMITS = 500  # for a flag or a removed symbol, since git reads each one's whole diff
_LOCATION = re.compile(r"(.+?)(?::|#L)(\d{1,9})(?:-L?(\d{1,9})|:\d+)?")
_SYMBOL = re.compile(r"[A-Za-z_$][\w$]*+(?:\.[\w$]++)*+")
_FLAG = re.compile(r"--[A-Za-z][\w=-]*+")

Hash = Annotated[str, Field(pattern=f"^{COMMIT}$")]


class GitCommit(BaseModel):
    model_config = ConfigDict(defer_build=True)

    hash: Hash
    author: str
    at: datetime
    subject: str
    lines: int = 0  # that it wrote, of those asked about


class Place(BaseModel):
    """A file, or some lines of one."""

    model_config = ConfigDict(defer_build=True)

    path: str
    lines: tuple[int, int] | None = None
    symbol: str | None = None

    def __str__(self) -> str:
        lines = "-".join(map(str, dict.fromkeys(self.lines or ())))
        where = f"{self.path}:{lines}" if lines else self.path
        return f"{self.symbol} ({where})" if self.symbol else where


class Findings(BaseModel):
    model_config = ConfigDict(defer_build=True)

    files: dict[str, list[str]] = {}  # for each name that was asked about, the files so called
    topic: str = ""  # the key of the question for which the rest was looked up
    places: list[Place] = Field([], max_length=MOST_PLACES)  # that `commits` are about
    commits: list[GitCommit] = Field([], max_length=MOST_COMMITS)
    other_commits: int = 0
    uncommitted: int = 0  # lines
    reformatting: list[Hash] = []
    is_shallow: bool = False
    lines_naming: dict[str, int] = {}  # a symbol, in each source file
    release: Release | None = None
    requirements: list[str] = []
    entries: list[Entry] = Field([], max_length=MOST_ENTRIES)
    command: str | None = None
    files_with_the_words: list[str] | None = Field(None, max_length=MOST_PLACES)

    @property
    def has_results(self) -> bool:
        found = self.places or self.commits or self.release or self.requirements or self.entries
        was_searched = self.files_with_the_words is not None
        return bool(found or self.command) or was_searched or any(self.files.values())

    def about(self, question: Question) -> "Findings":
        """Without what was looked up for another reading."""
        is_its_own = self.topic == question.key
        return self if is_its_own else Findings(files=self.files, is_shallow=self.is_shallow)

    @classmethod
    def sent_with(cls, call: Call) -> "Findings | None":
        with suppress(ValidationError):
            return cls.model_validate(call.enclosed.get(ENCLOSED))
        return None

    def send_with(self, call: Call) -> None:
        call.enclosed[ENCLOSED] = self.model_dump(mode="json", exclude_defaults=True)


class WorkingCopy:
    def __init__(self, call: Call, checkout: Checkout) -> None:
        self._call, self._checkout, self._repository = call, checkout, checkout.repository

    @classmethod
    def of(cls, call: Call) -> "WorkingCopy | None":
        """None away from the agent or from git, and for a call about another project."""
        workspace = call.workspace
        if not (call.is_beside_the_agent and workspace.settings.follow_git):
            return None
        checkout = checkout_of(call)
        is_ours = checkout.is_in_git and call.project_name in (None, workspace.default_project)
        return cls(call, checkout) if is_ours else None

    @property
    def repository_name(self) -> str:
        return self._repository.name

    def is_gone(self, path: str) -> bool:
        if os.path.lexists(f"{self._checkout.root}/{path}"):
            return False
        return not (self._repository.is_tracked(path) and self._repository.is_left_out(path))

    def about_names(self, names: Iterable[str]) -> Findings:
        files = {name: self._files_called(name) or self._folders_called(name) for name in names}
        return Findings(files=files, is_shallow=self._repository.is_shallow)

    def about_question(self, question: Question) -> Findings:
        if question.topic == "reason":
            with suppress(InvalidInput):  # there is no such line, but the search may know of one
                return self.about_code(question.names[0])
        if question.topic in ("release", "since", "toolchain", "package", "configuration", "fate"):
            return self._about_the_project(question)
        if question.is_described:
            found = self._about_description(question)
        else:
            found = self.about_names(question.names)
        if len(question.names) != 1 or question.span:
            return found
        name, topic = question.names[0], question.topic
        if paths := found.files[name]:
            if topic == "latest" and len(paths) == 1:  # the memory may be behind git
                found.commits = self._log(f"-{MOST_COMMITS}", "--no-merges", "--", paths[0])
        elif topic == "added" and _FLAG.fullmatch(name):
            found.commits = self._first_with(name)
        elif topic in ("dependents", "tests") and question.is_loose and _SYMBOL.fullmatch(name):
            found.places = self._definitions(name)
            found.lines_naming = self._lines_naming(name) if found.places else {}
        elif topic in ("added", "removed", "latest") and _SYMBOL.fullmatch(name):
            found.places = self._definitions(name)
            if topic == "removed":
                found.commits = [] if found.places else self._removal(name)
            elif topic == "added" and 0 < len(found.places) <= MOST_COMMITS:
                files = sorted({path for each in found.places for path in self._former_files(each)})
                found.commits = self._log(*_naming(name), "--no-merges", "--", *files)[-1:]
            elif len(found.places) == 1:
                found.commits = self._changes(found.places[0])
        return found

    def about_code(self, name: str) -> Findings:
        """Blame a file, `file:line`, `file:first-last` or a symbol."""
        found = self.about_names([])
        found.places = self._places(name)
        if len(found.places) == 1:
            place = found.places[0]
            if blamed := blame(self._repository, place.path, place.lines):
                chosen = list(blamed.lines)[:MOST_COMMITS]
                found.commits = self._log("--no-walk=unsorted", *chosen, "--") if chosen else []
                for commit in found.commits:
                    commit.lines = blamed.lines[commit.hash]
                found.other_commits = len(blamed.lines) - len(chosen)
                found.uncommitted, found.reformatting = blamed.uncommitted, blamed.reformatting
        return found

    def checked(self, answer: Answer) -> Answer:
        """Mark what no longer exists, and give definitions their present lines and comments."""
        answer = answer.with_gone_files(self.is_gone)
        summary, rows = answer.summary, list(map(self._as_it_stands, answer.rows))
        if answer.topic == "purpose" and answer.file and (said := self._comment(answer.file)):
            summary = f'Its opening comment is "{said}". {summary}'
        return answer.model_copy(update={"summary": summary, "rows": rows})

    def _about_the_project(self, question: Question) -> Findings:
        found, name = self.about_names([]), next(iter(question.names), None)
        if question.topic == "toolchain":
            found.requirements = requirements(self._checkout, name)
        elif question.topic == "package":
            lines = dependency_lines(self._checkout, list(question.names))
            found.requirements = list(map(self._masked, lines))  # a URL may hold a password
        elif question.topic == "configuration":
            found.command = usual_command(self._checkout, question.names)
            found.entries = entries_about(self._checkout, question.names)
            for entry in found.entries:  # masked first, since half a secret is not recognised
                entry.text = shortened(self._masked(entry.text))
        elif question.topic == "fate":
            words = [part for word in question.names[0].split() for part in ("-e", word)]
            holding = self._repository.fields("grep", "-lziFI", "--no-color", "--all-match", *words)
            found.files_with_the_words = self._allowed(holding)[:MOST_PLACES]
        elif tagged := release(self._repository, name, question.topic == "release"):
            found.release = tagged
            found.commits = self._log(f"-{MOST_COMMITS}", "--no-merges", tagged.range, "--")
        return found

    def _about_description(self, question: Question) -> Findings:
        """The first place stands for the words."""
        found, words = self.about_names([]), question.names[0]
        matches = described(self._checkout, words, question.topic)[:MOST_COMMITS]
        found.files = {words: [match.path for match in matches[:1]]}
        found.places = [Place(path=path, symbol=symbol and symbol.name) for path, symbol in matches]
        return found

    def _lines_naming(self, symbol: str) -> dict[str, int]:
        counts = self._repository.count_matches(symbol.rpartition(".")[2], "-wF")
        return {path: counts[path] for path in self._allowed(list(filter(language_of, counts)))}

    def _folders_called(self, name: str) -> list[str]:
        """Only a name with a slash is taken for a folder. Its path ends with one."""
        if "/" not in name or not (ending := name.removeprefix("./").strip("/")):
            return []
        inside = [path for path in self._repository.tracked() if f"/{ending}/" in f"/{path}"]
        before = {f"/{path}".partition(f"/{ending}/")[0] for path in self._allowed(inside)}
        starts = [""] if "" in before else sorted(before)
        return [f"{start}/{ending}/".lstrip("/") for start in starts][:MOST_PLACES]

    def _as_it_stands(self, row: Row) -> Row:
        data = row.data
        if "symbol" not in data or data.get("gone") or not self._checkout.digest(data["file"]):
            return row
        now = [s for s in self._checkout.symbols(data["file"]) if s.name == data["symbol"]]
        if not (now := [symbol for symbol in now if symbol.kind != "impl"]):
            return row.model_copy(update={"data": data | {"gone": True}})
        line = row.line.removesuffix(f":{data['line']}") + f":{now[0].line}"
        data = data | {"line": now[0].line, "end_line": now[0].end_line}
        if said := self._comment(data["file"], now[0]):
            line, data = f"{line}\n  {as_data(said)}", data | {"comment": said}
        return Row(line=line, data=data)

    def _comment(self, path: str, symbol: Symbol | None = None) -> str:
        source = None if self._checkout.ignored().has(path) else self._checkout.source(path)
        if source is None:
            return ""
        comments = Comments(source)
        return shortened(self._masked(comments.of(symbol) if symbol else comments.of_the_file()))

    def _files_called(self, name: str) -> list[str]:
        endings = ("", ".md", ".rst", ".txt") if name.isupper() else ("",)  # as in "the README"
        for ending in endings:
            if path := self._checkout.path_of(name + ending, self._call.workspace.folder):
                return self._allowed([path])
        name = name.replace("\\", "/")
        paths = self._repository.tracked_as(basename(name))
        return self._allowed([p for p in paths if p.endswith(f"/{name}")])[:MOST_PLACES]

    def _allowed(self, paths: list[str]) -> list[str]:
        return list(self._checkout.ignored().without(paths)) if paths else []

    def _places(self, name: str) -> list[Place]:
        if paths := self._files_called(name):
            return [Place(path=path) for path in paths]
        if location := _LOCATION.fullmatch(name):
            first, last = sorted([int(location[2]), int(location[3] or location[2])])
            paths = self._files_called(location[1])
            if len(paths) > 1:  # a file that is too short cannot be meant
                sources = filter(None, map(self._checkout.source, paths))
                paths = [each.path for each in sources if each.lines >= first] or paths
            if len(paths) == 1 and (source := self._checkout.source(paths[0])) and source.is_whole:
                if not 1 <= first <= source.lines:
                    has = counted(source.lines, "line")
                    raise InvalidInput(f"id: {paths[0]} has {has}, so there is no line {first}")
                last = min(last, source.lines)
            return [Place(path=path, lines=(first, last)) for path in paths]
        file, _, symbol = name.removesuffix("()").rpartition("::")
        if not _SYMBOL.fullmatch(symbol):
            return []
        return self._definitions(symbol, self._files_called(file) if file else None)

    def _definitions(self, name: str, paths: Sequence[str] | None = None) -> list[Place]:
        if paths is None:
            word = name.rpartition(".")[2]
            holding = self._repository.fields("grep", "-lzwFI", "--no-color", "-e", word, "--")
            paths = self._allowed(list(filter(language_of, holding)))[:_MOST_PARSED]
        found: dict[tuple[str, str], Symbol] = {}
        for path in paths:
            for symbol in self._checkout.symbols(path):
                if symbol.is_called(name):  # of several overloads, the last has the body
                    found[path, symbol.name] = symbol
        exact = {key: symbol for key, symbol in found.items() if symbol.name == name}
        return [
            Place(path=path, lines=(symbol.line, symbol.end_line), symbol=symbol.name)
            for (path, _), symbol in (exact or found).items()
        ][:MOST_PLACES]

    def _changes(self, place: Place) -> list[GitCommit]:
        """The latest commits that changed a symbol."""
        assert place.lines
        if self._repository.git("diff", "--quiet", "HEAD", "--", place.path) is None:
            return []  # the file is edited, so its lines are not those of HEAD
        lines = f"-L{place.lines[0]},{place.lines[1]}:{place.path}"
        return self._log(f"-{MOST_COMMITS}", "--no-merges", lines)

    def _former_files(self, place: Place) -> list[str]:
        """The file, and every other that its lines were ever in."""
        assert place.lines
        lines = f"-L{place.lines[0]},{place.lines[1]}"
        blamed = self._repository.git("blame", "-w", "-C", "--porcelain", lines, "--", place.path)
        moved = re.findall(r"^filename (.+)", blamed or "", re.MULTILINE)
        follow = "log", "-z", "--follow", "--name-only", "--format=", "--"
        former = (self._repository.fields(*follow, path) for path in {place.path, *moved})
        return sorted({place.path, *moved}.union(*former))

    def _removal(self, name: str) -> list[GitCommit]:
        """The latest commit that took a definition of this name out of a file."""
        oldest = self._oldest_searched()
        searched = f"{oldest}..HEAD" if oldest else "HEAD"
        for commit in self._log(*_naming(name), f"-{MOST_COMMITS}", "--no-merges", searched, "--"):
            changed = "diff-tree", "-r", "-z", "--name-only", "--no-commit-id", *_naming(name)
            for path in filter(language_of, self._repository.fields(*changed, commit.hash)):
                if self._defines(f"{commit.hash}^", path, name):
                    return [] if self._defines(commit.hash, path, name) else [commit]
        return []

    def _first_with(self, flag: str) -> list[GitCommit]:
        """The first commits that spell a command's flag, unless it is older than those searched.

        Many parsers declare one by its name alone, in quotes.
        """
        pattern = f"(^|[^A-Za-z0-9_-]){flag}([^A-Za-z0-9_-]|$)|[\"']{flag[2:]}[\"']"
        oldest = self._oldest_searched()
        if oldest and self._repository.git("grep", "-qE", "-e", pattern, oldest, "--") is not None:
            return []
        searched = f"{oldest}..HEAD" if oldest else "HEAD"
        return self._log(f"-G{pattern}", "--no-merges", "--reverse", searched, "--")[:2]

    def _oldest_searched(self) -> str | None:
        return self._repository.line("rev-list", "-1", f"--skip={_SEARCHED_COMMITS}", "HEAD", "--")

    def _defines(self, commit: str, path: str, name: str) -> bool:
        code = (self._repository.git("cat-file", "blob", f"{commit}:{path}") or "").encode()
        return any(symbol.is_called(name) for symbol in symbols_in(Source(path, code, "")))

    def _log(self, *arguments: str) -> list[GitCommit]:
        plain = "--no-patch", "--no-notes", "--encoding=UTF-8", "--format=%x00%H%n%at%n%aN%n%s"
        commits = []
        for entry in self._repository.fields("log", *plain, *arguments):
            hash, seconds, author, subject = entry.split("\n")[:4]
            at = datetime.fromtimestamp(int(seconds or 0), UTC)
            subject = self._masked(subject)
            commits.append(
                GitCommit(hash=hash, author=person(author) or "", at=at, subject=subject[:500])
            )
        return commits

    def _masked(self, text: str) -> str:
        return redact(text) if self._call.workspace.settings.redact else text


def _naming(symbol: str) -> tuple[str, str]:
    """Git's options for the commits that change how often a file has the symbol's name."""
    word = symbol.rpartition(".")[2].replace("$", "[$]")
    return "--pickaxe-regex", f"-S(^|[^A-Za-z0-9_]){word}([^A-Za-z0-9_]|$)"
