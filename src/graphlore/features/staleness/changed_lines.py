"""Recognise a branch's work by hashes of its changed lines, which survive a rebase or a squash."""

import hashlib
from collections.abc import Iterable, Iterator

from graphlore.checkout.repository import Repository
from graphlore.features.staleness.anchor import MAX_MARKS, Marks

_MOST_COMMITS = 2000
_PATCH = (
    *("--patch", "--unified=0", "--no-renames", "--no-ext-diff", "--no-textconv", "--no-color"),
    *("--full-index", "--ignore-space-at-eol", "--src-prefix=a/", "--dst-prefix=b/"),
)

Mark = tuple[str, str]  # a line's digest, and its file


def changed_between(repository: Repository, *commits: str, paths: Iterable[str] = ()) -> set[Mark]:
    """The lines changed between two commits, or one and the working tree. Empty if git fails."""
    return set(marks_in(repository.git("diff", *_PATCH, *commits, "--", *paths) or ""))


def added_whole(path: str, data: bytes) -> set[Mark]:
    lines = data.decode(errors="replace").split("\n")
    return {(mark, path) for line in lines if (mark := _mark(f"+{line}"))}


def sample(marks: Iterable[Mark]) -> Marks:
    chosen: Marks = {}
    for mark, path in sorted(marks)[:MAX_MARKS]:
        chosen.setdefault(path, []).append(mark)
    return chosen


def flattened(marks: Marks) -> set[Mark]:
    return {(mark, path) for path, each in marks.items() for mark in each}


def share_landed(repository: Repository, marks: Marks, base: str, target: str) -> float:
    """The share of these changes that some commit since `base` made, even if later undone.

    Raises Unknown if this clone lacks those commits' contents.
    """
    if not (wanted := flattened(marks)):
        return 0
    log = "log", f"-{_MOST_COMMITS}", "--format=", *_PATCH, f"{base}..{target}", "--", *marks
    return len(wanted.intersection(marks_in(repository.git_or_raise(*log)))) / len(wanted)


def marks_in(patch: str) -> Iterator[Mark]:
    path, blob, is_in_a_hunk = "", "", False
    for line in patch.split("\n"):
        if line.startswith("diff --git "):
            both = line.removeprefix("diff --git ")  # a/PATH b/PATH, unless git had to quote it
            path = both[2 : len(both) // 2] if both.startswith("a/") else ""
            is_in_a_hunk = False
        elif line.startswith("@@"):
            is_in_a_hunk = True
        elif line.startswith("index "):
            blob = line.partition("..")[2][:40]
        elif path and line.startswith("Binary files "):
            yield _mark(f"+{blob}"), path
        elif path and is_in_a_hunk and line.startswith(("+", "-")) and (mark := _mark(line)):
            yield mark, path


def _mark(line: str) -> str:
    """The hash of a changed line. Empty for one with no letter or digit, such as a bracket."""
    if not any(map(str.isalnum, line)):
        return ""
    squeezed = "".join(line.replace("\ufeff", "").split())
    return hashlib.sha256(squeezed.encode(errors="replace")).hexdigest()[:8]
