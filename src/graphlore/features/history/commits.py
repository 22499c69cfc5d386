"""Reads a repository's history as one memory for each commit, about the files that it changed."""

from collections.abc import Callable, Iterator
from contextlib import suppress
from functools import cached_property
from pathlib import Path

from graphlore.checkout.git import GitTimedOut, ask_git, run_git
from graphlore.checkout.ignore_rules import Ignored
from graphlore.errors import InvalidInput
from graphlore.features.importer.records import Record
from graphlore.text.names.entities import MAX_NAME_CHARS
from graphlore.text.plurals import counted
from graphlore.util.validation import MAX_LIST_ENTRIES

_COMMITS_AT_ONCE = 500
# Neither a message nor a path can hold a NUL or be empty, so an empty field starts a commit.
_FORMAT = "--format=%x00%H %at%n%B"
_PLAIN_OUTPUT = ("--no-show-signature", "--no-notes", "--no-renames", "--encoding=UTF-8", "--root")
_TREES = ("--format=%H %T %P", "--no-show-signature")


def read_history(folder: Path, ignored: Ignored, note: Callable[[str], None]) -> Iterator[Record]:
    """Yield a record for each commit, leaving out the names of ignored files."""
    history = History(folder)
    for record in history:
        about = ignored.without(record.arguments["about"])
        yield record._replace(arguments=record.arguments | {"about": about})
    if history.without_files:
        note(
            f"This clone cannot show the files of {counted(history.without_files, 'commit')}. "
            "Import again once it has the whole history, or from a full clone."
        )


class History:
    """The commits of HEAD. Those whose files a shallow or partial clone lacks list no files."""

    def __init__(self, repository: Path) -> None:
        self._repository = repository
        self.without_files = 0  # of the commits read so far

    def __iter__(self) -> Iterator[Record]:
        """Yield commits, oldest first. Merges are skipped: the merged commits say the same."""
        self._git("rev-parse", "--git-dir")
        if ask_git(self._repository, "rev-parse", "--verify", "--quiet", "HEAD") is None:
            return
        boundary = self._shallow_boundary()
        listed = self._git("rev-list", "--reverse", "--no-merges", "HEAD", "--").split()
        commits = [commit for commit in listed if boundary.get(commit, 0) < 2]
        for start in range(0, len(commits), _COMMITS_AT_ONCE):
            batch = commits[start : start + _COMMITS_AT_ONCE]
            records = self._with_files([commit for commit in batch if not boundary.get(commit)])
            unknown = self._log([commit for commit in batch if commit not in records])
            self.without_files += len(unknown)
            records |= unknown
            yield from filter(None, map(records.get, batch))

    def _with_files(self, commits: list[str]) -> dict[str, Record]:
        """Read the commits whose files git can list, halving the batch to isolate the rest."""
        try:
            return self._log(commits, "--name-only", "--no-relative")
        except GitTimedOut:
            raise
        except InvalidInput:
            if not self._missing_trees:
                raise
        commits = [commit for commit in commits if commit not in self._treeless]
        if len(commits) < 2:
            with suppress(InvalidInput):
                return self._log(commits, "--name-only", "--no-relative")
            return {}
        half = len(commits) // 2
        return self._with_files(commits[:half]) | self._with_files(commits[half:])

    def _log(self, commits: list[str], *options: str) -> dict[str, Record]:
        if not commits:
            return {}
        log = "log", "--no-walk=unsorted", "-z", _FORMAT, *_PLAIN_OUTPUT, *options
        records = parse_log(self._git(*log, *commits, "--"))
        return {record.arguments["ref"]: record for record in records}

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


def parse_log(output: str) -> Iterator[Record]:
    for commit in output.strip("\0").split("\0\0"):
        header, *files = commit.split("\0")
        first_line, _, message = header.partition("\n")
        sha, _, seconds = first_line.partition(" ")
        paths = [file.removeprefix("\n") for file in files]
        about = [p for p in paths if p.strip() and p.isprintable() and len(p) <= MAX_NAME_CHARS]
        at = int(seconds) if seconds else None  # converted histories may lack a date
        if message.strip():
            arguments = {"text": message.strip(), "kind": "commit", "ref": sha, "at": at}
            yield Record(f"commit {sha[:12]}", arguments | {"about": about[:MAX_LIST_ENTRIES]})
