"""Files that have been renamed: in commits, in the index, or with a plain `mv`."""

from collections.abc import Iterator

from graphlore.capture.code.checkout import Checkout
from graphlore.capture.code.source import normalised, stamp_of

_MOST_COMMITS = 2000
_MOST_COMPARED = 50  # missing files, and new ones of the same type for each
_MOST_FORMER_NAMES = 5
_ALIKE = 0.5  # the share of lines that stay, which is git's own bar
_RENAMES = ("-z", "--find-renames", "--diff-filter=R", "--name-status")

Rename = tuple[str, str]


def present_name(checkout: Checkout, path: str, since: str | None) -> str | None:
    """Where the file that had this path at commit `since` is now."""
    for old, new in _renames(checkout, since):
        path = new if old == path else path
    return path if checkout.digest(path) else None


def former_names(checkout: Checkout, path: str) -> list[str]:
    """The latest first. A name that another file has taken since is left out."""
    repository, names = checkout.repository, [path]
    stamp = repository.head().commit, repository.index_stamp()

    def trace() -> list[str]:
        for old, new in reversed(_renames(checkout, None)):
            if new == names[-1]:
                names.append(old)
        return list(dict.fromkeys(names))[1 : 1 + _MOST_FORMER_NAMES]

    found = checkout.memo.answer(("former names", path), stamp, trace)
    return [name for name in found if not stamp_of(f"{checkout.root}/{name}")]


def recent_renames(checkout: Checkout) -> list[Rename]:
    """The oldest first, as of the last change to HEAD or the index."""
    stamp = checkout.repository.head().commit, checkout.repository.index_stamp()
    return list(checkout.memo.answer(("recent renames",), stamp, lambda: _renames(checkout, None)))


def _renames(checkout: Checkout, since: str | None) -> list[Rename]:
    return _committed(checkout, since) + _uncommitted(checkout)


def _committed(checkout: Checkout, since: str | None) -> list[Rename]:
    """The oldest first. When HEAD moves on, only the new commits are read."""
    repository, head = checkout.repository, checkout.repository.head().commit
    if head is None:
        return []
    since = since if since and repository.has(since) else None
    question = "renames", since

    def read() -> list[Rename]:
        start, earlier = since, list[Rename]()
        if (last := checkout.memo.last(question)) and repository.is_ancestor(last.stamp, head):
            start, earlier = last
        log = "log", f"-{_MOST_COMMITS}", "--topo-order", "--reverse", "--format=", *_RENAMES
        return earlier + _pairs(
            repository.fields(*log, f"{start}..{head}" if start else head, "--")
        )

    return list(checkout.memo.answer(question, head, read))


def _uncommitted(checkout: Checkout) -> list[Rename]:
    repository = checkout.repository
    return _pairs(repository.fields("diff", "--cached", *_RENAMES)) + list(_unstaged(checkout))


def _unstaged(checkout: Checkout) -> Iterator[Rename]:
    """To git, a plain `mv` is a deletion and an unknown file."""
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
