"""A repository's history: a memory for each commit, about the files that it touched."""

from collections.abc import Iterator
from pathlib import Path

from graphlore.capture.source import Record
from graphlore.git import ask_git, run_git
from graphlore.text.entities import MAX_NAME_CHARS
from graphlore.validation import MAX_LIST_ENTRIES

_COMMITS_AT_ONCE = 500
# Neither a message nor a path can hold a NUL or be empty, so an empty field starts a commit.
_FORMAT = "--format=%x00%H %at%n%B"
_PLAINLY = ("--no-show-signature", "--no-notes", "--no-renames", "--encoding=UTF-8", "--root")


def read_git_history(repository: Path) -> Iterator[Record]:
    """Oldest first. Merges are left out: their files and reasons are in the commits they join."""
    run_git(repository, "rev-parse", "--git-dir")
    if ask_git(repository, "rev-parse", "--verify", "--quiet", "HEAD") is None:
        return
    commits = run_git(repository, "rev-list", "--reverse", "--no-merges", "HEAD", "--").split()
    for start in range(0, len(commits), _COMMITS_AT_ONCE):
        batch = commits[start : start + _COMMITS_AT_ONCE]
        options = ("--no-walk=unsorted", "--name-only", "--no-relative", "-z", _FORMAT, *_PLAINLY)
        yield from parse_log(run_git(repository, "log", *options, *batch, "--"))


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
