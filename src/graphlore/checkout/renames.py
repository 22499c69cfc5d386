"""Find renamed files: in commits, in the index, or moved with a plain `mv`."""

from collections.abc import Iterator

from graphlore.checkout.repository import Repository, Unknown, split_fields
from graphlore.checkout.source import normalised, stamp_of
from graphlore.checkout.working_copy import Checkout

_MOST_COMMITS = 2000
_MOST_COMPARED = 50  # missing files, and new ones of the same type for each
_MOST_FORMER_NAMES = 5
_ALIKE = 0.5  # the share of lines that stay, which is git's own threshold
_RENAMES = ("-z", "--diff-filter=R", "--name-status")
_SIMILAR, _IDENTICAL = "--find-renames", "--find-renames=100%"  # the second reads no contents

Rename = tuple[str, str]


def present_name(checkout: Checkout, path: str, since: str | None) -> str | None:
    """Where the file that had this path at commit `since` is now. May raise Unknown."""
    repository, uncommitted = checkout.repository, dict(_uncommitted(checkout))
    for old, new in _committed(checkout, since):
        path = new if old == path else path
    for _ in range(_MOST_FORMER_NAMES):
        if checkout.digest(now := uncommitted.get(path, path)):
            return now
        if not (renamed := _last_rename(repository, path, since)):
            break
        path = renamed
    return None


def _last_rename(repository: Repository, path: str, since: str | None) -> str | None:
    """The file's new name, from the one commit that removed it.

    A partial clone may have no more.
    """
    if repository.head().commit is None or repository.is_tracked(path):
        return None
    has_start = since is not None and repository.has(since)
    removal = "log", "-1", "--format=%H", "--no-renames", "--diff-filter=D", "--no-patch"
    commit = repository.git_or_raise(
        *removal, f"{since}..HEAD" if has_start else "HEAD", "--", path
    ).strip()
    if not commit:
        if repository.is_shallow and not has_start:
            raise Unknown
        return None
    for likeness in (_IDENTICAL, _SIMILAR):
        shown = repository.git_or_raise(
            "diff-tree", "-r", "--no-commit-id", likeness, *_RENAMES, commit
        )
        if new := dict(_pairs(split_fields(shown))).get(path):
            return new
    return None


def former_names(checkout: Checkout, path: str) -> list[str]:
    """A file's earlier paths, the latest first, except those that another file has taken since."""
    if (folder := checkout.submodule_of(path)) and (inner := checkout.submodule(folder)):
        return [f"{folder}/{name}" for name in former_names(inner, path.removeprefix(f"{folder}/"))]
    names, stamp = [path], checkout.repository.state()

    def trace() -> list[str]:
        for old, new in reversed(_renames(checkout)):
            if new == names[-1]:
                names.append(old)
        return list(dict.fromkeys(names))[1 : 1 + _MOST_FORMER_NAMES]

    found = checkout.cache.get(("former names", path), stamp, trace)
    return [name for name in found if not stamp_of(f"{checkout.root}/{name}")]


def recent_renames(checkout: Checkout) -> list[Rename]:
    """Renames, the oldest first, as of the last change to HEAD or the index."""
    stamp = checkout.repository.state()
    return list(checkout.cache.get(("recent renames",), stamp, lambda: _renames(checkout)))


def _renames(checkout: Checkout) -> list[Rename]:
    return _committed(checkout, None) + _uncommitted(checkout)


def _committed(checkout: Checkout, since: str | None) -> list[Rename]:
    """Renames in commits, the oldest first. When HEAD moves on, only new commits are read."""
    repository, head = checkout.repository, checkout.repository.head().commit
    if head is None:
        return []
    since = since if since and repository.has(since) else None
    key, objects = ("renames", since), str(repository.objects_stamp())

    def read() -> list[Rename]:
        start, earlier = since, list[Rename]()
        if last := checkout.cache.last(key):
            read_to, _, objects_then = last.stamp.partition(" ")
            if objects_then == objects and repository.is_ancestor(read_to, head):
                start, earlier = read_to, last.answer
        log = "log", f"-{_MOST_COMMITS}", "--topo-order", "--reverse", "--format=", *_RENAMES
        span = f"{start}..{head}" if start else head
        found = repository.git(*log, _SIMILAR, span, "--")
        if found is None:  # a partial clone
            found = repository.git(*log, _IDENTICAL, span, "--")
        return earlier + _pairs(split_fields(found or ""))

    return list(checkout.cache.get(key, f"{head} {objects}", read))


def _uncommitted(checkout: Checkout) -> list[Rename]:
    repository = checkout.repository
    staged = repository.fields("diff", "--cached", _SIMILAR, *_RENAMES)
    return _pairs(staged) + list(_unstaged(checkout))


def _unstaged(checkout: Checkout) -> Iterator[Rename]:
    """Pair deleted files with similar untracked ones, which is how git sees a plain `mv`."""
    repository = checkout.repository
    missing = repository.fields("ls-files", "-z", "--deleted")[:_MOST_COMPARED]
    unknown = repository.untracked() if missing else []
    for old in missing if unknown else ():
        name, type = old.rpartition("/")[2], old.rpartition(".")[2]
        likely = [path for path in unknown if path.endswith((name, f".{type}"))]
        likely.sort(key=lambda path: not path.endswith(name))
        before = normalised((repository.git("cat-file", "blob", f":0:{old}") or "").encode())
        sources = filter(None, map(checkout.source, likely[:_MOST_COMPARED]))
        share, new = max(((_shared(before, s.data), s.path) for s in sources), default=(0, ""))
        if share >= _ALIKE:
            yield old, new


def _shared(one: bytes, other: bytes) -> float:
    these, those = ({line.strip() for line in data.splitlines()} - {b""} for data in (one, other))
    return len(these & those) / max(len(these), len(those), 1)


def _pairs(fields: list[str]) -> list[Rename]:
    return list(zip(fields[1::3], fields[2::3], strict=False))
