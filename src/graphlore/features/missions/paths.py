"""Paths relative to the checkout's root, with forward slashes, so that all checkouts agree."""

import os
from collections.abc import Iterable
from fnmatch import fnmatchcase
from pathlib import Path

from graphlore.errors import InvalidInput
from graphlore.hooks.mailbox import find_root


def from_root(folder: Path, given: str) -> str:
    """Resolve `given` against `folder`, or against the root if it exists only there."""
    if not given.isprintable():
        raise InvalidInput(f"{given!r} is not a path")
    root = find_root(folder)
    is_at_root = os.path.lexists(root / given) and not os.path.lexists(folder / given)
    path = Path(os.path.realpath((root if is_at_root else folder) / given))
    return (path.relative_to(root) if path.is_relative_to(root) else path).as_posix()


def is_file(folder: Path, path_from_root: str) -> bool:
    return os.path.isfile(find_root(folder) / path_from_root)  # noqa: PTH113, as it never raises


def covers(places: Iterable[str], path: str) -> bool:
    """Whether any file, folder or pattern covers the path. Case is ignored, as on some systems."""
    path = path.casefold()
    return any(
        place in (".", path) or path.startswith(f"{place.rstrip('/')}/") or _matches(place, path)
        for place in map(str.casefold, places)
    )


def _matches(pattern: str, path: str) -> bool:
    """In fnmatch a star crosses folders. `**/` may also stand for no folder at all."""
    return fnmatchcase(path, pattern) or fnmatchcase(path, pattern.replace("**/", ""))
