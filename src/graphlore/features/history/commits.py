"""Reads a repository's history as one memory for each commit, about the files that it changed."""

import json
from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from functools import cached_property
from itertools import islice
from pathlib import Path
from typing import Any, NamedTuple

from graphlore.checkout.git import GitTimedOut, ask_git, run_git
from graphlore.checkout.ignore_rules import Ignored
from graphlore.errors import InvalidInput
from graphlore.features.history.messages import person, without_boilerplate
from graphlore.features.importer.records import Record
from graphlore.text.names.entities import MAX_NAME_CHARS
from graphlore.text.plurals import counted
from graphlore.util.progress import Progress
from graphlore.util.validation import KIB, MAX_LIST_ENTRIES

_COMMITS_AT_ONCE = 500
_PATH_BYTES = 48 * KIB  # of one commit, so that its `meta` stays within the limit
# Neither a message nor a path can hold a NUL or be empty, so an empty field starts a commit.
_FORMAT = "--format=%x00%H %at %aN%n%B"
_PLAIN_OUTPUT = ("--no-show-signature", "--no-notes", "--encoding=UTF-8", "--root")
_FILES = ("--name-status", "--no-relative")
# Finding a file that was renamed and edited needs its contents, which a partial clone may lack.
_RENAMES, _EXACT_RENAMES = ("-M", "-l400"), ("-M100%",)
_TREES = ("--format=%H %T %P", "--no-show-signature")


class FileChange(NamedTuple):
    status: str  # git's letter: A for added, D for deleted, R for renamed, and so on
    paths: tuple[str, ...]  # a renamed file's old name comes first


class LoggedCommit(NamedTuple):
    """A commit as git gives it."""

    hash: str
    at: int | None  # converted histories may lack a date
    author: str
    message: str
    changes: list[FileChange]

    @property
    def paths(self) -> list[str]:
        return list(dict.fromkeys(path for change in self.changes for path in change.paths))

    def record(self, ignored: Ignored, supersedes: Sequence[str] = ()) -> Record:
        """The commit as a memory, without the names of ignored files."""
        about = ignored.without(self.paths)
        kept = set(about)
        changes = [change for change in self.changes if kept.issuperset(change.paths)]
        details: dict[str, Any] = {
            "hash": self.hash,
            "author": person(self.author),
            "renames": {paths[0]: paths[1] for status, paths in changes if status == "R"},
            "added": [paths[0] for status, paths in changes if status == "A"],
            "removed": [paths[0] for status, paths in changes if status == "D"],
        }
        arguments = {
            "text": without_boilerplate(self.message, self.author),
            "kind": "commit",
            "ref": self.hash,
            "at": self.at,
            "about": about,
            "supersedes": supersedes,
            "meta": {name: value for name, value in details.items() if value},
        }
        return Record(f"commit {self.hash[:12]}", arguments)


def read_history(
    folder: Path,
    ignored: Ignored,
    note: Callable[[str], None],
    progress: Progress,
    most: int | None,
) -> Iterator[Record]:
    """Yield a record for each commit, or for only the latest ones."""
    history = History(folder)
    hashes = history.hashes(most=most)
    for done, commit in enumerate(history.read(newest_batch_first(hashes))):
        progress("Reading commits", done, len(hashes))
        yield commit.record(ignored)
    if history.without_files:
        note(
            f"This clone cannot show the files of {counted(history.without_files, 'commit')}. "
            "Import again once it has the whole history, or from a full clone."
        )


def newest_batch_first(hashes: list[str]) -> list[str]:
    """Reorder a history, so that its recent part is searchable while the rest is read.

    Within a batch the oldest stays first, since the log's order breaks ties between equal dates.
    """
    ends = range(len(hashes), 0, -_COMMITS_AT_ONCE)
    return [hash for end in ends for hash in hashes[max(0, end - _COMMITS_AT_ONCE) : end]]


class History:
    """The commits of HEAD. Those whose files a shallow or partial clone lacks list no files."""

    def __init__(self, repository: Path) -> None:
        self._repository = repository
        self.without_files = 0  # of the commits read so far

    def __iter__(self) -> Iterator[LoggedCommit]:
        return self.read(self.hashes())

    def hashes(
        self, tip: str = "HEAD", since: str | None = None, most: int | None = None
    ) -> list[str]:
        """The latest hashes that `tip` has and `since` lacks, oldest first.

        Merges are skipped: the merged commits say the same.
        """
        self._git("rev-parse", "--git-dir")
        if ask_git(self._repository, "rev-parse", "--verify", "--quiet", tip) is None:
            return []
        listing = "rev-list", "--reverse", "--no-merges", "--ignore-missing", f"-n{most or -1}"
        listed = self._git(*listing, tip, *([f"^{since}"] if since else []), "--").split()
        return [commit for commit in listed if self._shallow_boundary.get(commit, 0) < 2]

    def read(self, hashes: list[str]) -> Iterator[LoggedCommit]:
        """Yield those of these commits that have a message."""
        for start in range(0, len(hashes), _COMMITS_AT_ONCE):
            batch = hashes[start : start + _COMMITS_AT_ONCE]
            found = self._with_files([c for c in batch if not self._shallow_boundary.get(c)])
            unknown = self._log([commit for commit in batch if commit not in found])
            self.without_files += sum(bool(commit.message) for commit in unknown.values())
            found |= unknown
            yield from (found[commit] for commit in batch if found[commit].message)

    def _with_files(self, commits: list[str]) -> dict[str, LoggedCommit]:
        """Read the commits whose files git can list, halving the batch to isolate the rest."""
        for renames in (_RENAMES, _EXACT_RENAMES):
            try:
                return self._log(commits, *_FILES, *renames)
            except GitTimedOut:
                if renames is _EXACT_RENAMES:
                    raise
            except InvalidInput:
                if renames is _EXACT_RENAMES and not self._missing_trees:
                    raise
        commits = [commit for commit in commits if commit not in self._treeless]
        if len(commits) < 2:
            with suppress(InvalidInput):
                return self._log(commits, *_FILES, *_EXACT_RENAMES)
            return {}
        half = len(commits) // 2
        return self._with_files(commits[:half]) | self._with_files(commits[half:])

    def _log(self, commits: list[str], *options: str) -> dict[str, LoggedCommit]:
        if not commits:
            return {}
        log = "log", "--no-walk=unsorted", "-z", _FORMAT, *_PLAIN_OUTPUT, *options
        return {commit.hash: commit for commit in parse_log(self._git(*log, *commits, "--"))}

    @cached_property
    def _shallow_boundary(self) -> dict[str, int]:
        """The commits at a shallow clone's boundary, with how many parents each really has."""
        listing = self._repository / self._git("rev-parse", "--git-path", "shallow").strip()
        parents = {}
        for commit in listing.read_text("ascii", "replace").split() if listing.exists() else ():
            whole = ask_git(self._repository, "cat-file", "commit", commit) or ""
            parents[commit] = whole.partition("\n\n")[0].count("\nparent ")
        return parents

    @cached_property
    def _missing_trees(self) -> set[str]:
        missing = "--objects", "--filter=blob:none", "--missing=print", "--quiet"
        return {line[1:] for line in self._git("rev-list", *missing, "HEAD", "--").split()}

    @cached_property
    def _treeless(self) -> set[str]:
        """The commits that lack their top tree, or whose parent does."""
        rows = [row.split() for row in self._git("log", *_TREES, "HEAD", "--").splitlines()]
        lacking = {commit for commit, tree, *_ in rows if tree in self._missing_trees}
        return lacking | {commit for commit, _, *parents in rows if lacking.intersection(parents)}

    def _git(self, *arguments: str) -> str:
        return run_git(self._repository, *arguments)


def parse_log(output: str) -> Iterator[LoggedCommit]:
    for commit in output.strip("\0").split("\0\0"):
        header, *fields = commit.split("\0")
        first_line, _, message = header.partition("\n")
        hash, seconds, author = first_line.split(" ", 2)
        at = int(seconds) if seconds else None
        yield LoggedCommit(hash, at, author, message.strip(), list(_changes(fields)))


def _changes(fields: list[str]) -> Iterator[FileChange]:
    """As many changes as a memory has room for. Paths that cannot be names are left out."""
    rest, count, size = iter(fields), 0, 0
    for field in rest:
        status = field.strip()[:1]
        paths = tuple(islice(rest, 2 if status in ("R", "C") else 1))
        if all(p.strip() and p.isprintable() and len(p) <= MAX_NAME_CHARS for p in paths):
            count, size = count + len(paths), size + len(json.dumps(paths))
            if count > MAX_LIST_ENTRIES or size > _PATH_BYTES:
                return
            yield FileChange(status, paths)
