"""Find the commits that wrote some lines, past those that only reformatted or moved them."""

import re
from collections import defaultdict
from typing import NamedTuple

from graphlore.checkout.repository import COMMIT, Repository

_MOST_ROUNDS = 5
_MOST_CHECKED = 8  # commits in a round: those with the most lines
_IGNORED_REVISIONS = ".git-blame-ignore-revs"
_HEADER = re.compile(rf"({COMMIT}) (\d+) \d+(?: \d+)?")
_HUNK = re.compile(r"@@ -\S+ \+(\d+)(?:,(\d+))? @@")
_LAYOUT = re.compile(r"\\$|;$|\s", re.MULTILINE)
_LAST_COMMA = re.compile(r",(?=[)\]}]|$)")
_WRAPPING = re.compile(r"\($|^[ \t]*+\)", re.MULTILINE)


class Blame(NamedTuple):
    lines: dict[str, int]  # how many each commit wrote, the most first
    uncommitted: int
    reformatting: list[str]  # the commits that were passed over


class _Origin(NamedTuple):
    commit: str
    path: str
    previous: str  # the file before that commit, as `commit:path`; empty if it is new there


def blame(repository: Repository, path: str, lines: tuple[int, int] | None) -> Blame | None:
    """None if git cannot tell, as for a file that it does not track."""
    listed = repository.git("show", f"HEAD:{_IGNORED_REVISIONS}") or ""
    declared = re.findall(rf"^{COMMIT}", listed, re.MULTILINE)
    known = repository.git("rev-list", "--no-walk", "--ignore-missing", *declared, "--")
    ignored = known.split() if declared and known else []
    skipped: list[str] = []
    checked: set[_Origin] = set()
    for _ in range(_MOST_ROUNDS):
        options = [f"-L{lines[0]},{lines[1]}"] if lines else []
        options += [f"--ignore-rev={commit}" for commit in [*ignored, *skipped]]
        plain = "--line-porcelain", "--no-textconv", "--ignore-revs-file="
        output = repository.git("blame", "-w", "-M", "-C", *plain, *options, "--", path)
        if output is None:
            return None
        origins = _origins(output)
        largest = sorted(origins, key=lambda origin: -len(origins[origin]))[:_MOST_CHECKED]
        cosmetic = [
            origin.commit
            for origin in largest
            if origin not in checked and _only_reformats(repository, origin, origins[origin])
        ]
        checked.update(largest)
        if not cosmetic:
            break
        skipped += cosmetic
    counts: dict[str, int] = defaultdict(int)
    for origin, numbers in origins.items():
        counts[origin.commit] += len(numbers)
    uncommitted = sum(counts.pop(commit) for commit in list(counts) if not commit.strip("0"))
    ranked = dict(sorted(counts.items(), key=lambda item: -item[1]))
    return Blame(ranked, uncommitted, [c for c in dict.fromkeys(skipped) if c not in ranked])


def _origins(output: str) -> dict[_Origin, list[int]]:
    """The numbers that the lines had where they were written. Blank lines count only alone."""
    found: dict[_Origin, list[int]] = defaultdict(list)
    blank: dict[_Origin, list[int]] = defaultdict(list)
    commit, number, path, previous = "", 0, "", ""
    for line in output.split("\n"):
        if line.startswith("\t"):
            (found if line.strip() else blank)[_Origin(commit, path, previous)].append(number)
        elif header := _HEADER.fullmatch(line):
            commit, number, previous = header[1], int(header[2]), ""
        elif line.startswith("previous "):
            previous = line.removeprefix("previous ").replace(" ", ":", 1)
        elif line.startswith("filename "):
            path = line.removeprefix("filename ")
    return found or blank


def _only_reformats(repository: Repository, origin: _Origin, numbers: list[int]) -> bool:
    """Whether the commit changed nothing but the layout of these lines."""
    if not (origin.previous and origin.commit.strip("0")):
        return False
    plain = "-U0", "--inter-hunk-context=0", "--no-ext-diff", "--no-textconv"
    diff = repository.git("diff", *plain, origin.previous, f"{origin.commit}:{origin.path}", "--")
    unexplained = set(numbers)
    for hunk in re.split(r"\n(?=@@ )", diff or "")[1:]:
        header, *body = hunk.split("\n")
        if not (place := _HUNK.match(header)):
            continue
        old, new = ([line[1:] for line in body if line.startswith(sign)] for sign in "-+")
        is_same, before = _is_same_code("\n".join(old), "\n".join(new)), set(map(_squashed, old))
        unexplained -= {
            number
            for number, line in enumerate(new, int(place[1]))
            if is_same or _squashed(line) in before
        }
    return not unexplained


def _is_same_code(old: str, new: str) -> bool:
    """A formatter may also put brackets around what it wraps."""
    unwrapped = (_squashed(_WRAPPING.sub("", text)) for text in (old, new))
    return _squashed(old) == _squashed(new) or len(set(unwrapped)) == 1


def _squashed(code: str) -> str:
    """The code without what formatters change: spaces, the kind of quote, and last commas."""
    return _LAST_COMMA.sub("", _LAYOUT.sub("", code).replace("'", '"'))
