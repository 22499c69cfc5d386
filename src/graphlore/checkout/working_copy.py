"""The agent's working copy. Every file is read through it, and none outside it."""

import os
import time
from collections.abc import Iterator
from contextlib import suppress
from functools import lru_cache
from pathlib import Path

from graphlore.checkout.cache import Cache
from graphlore.checkout.ignore_rules import Ignored, repository_root
from graphlore.checkout.repository import Repository
from graphlore.checkout.source import Source, Stamp, digest_of, read_source, stamp_of
from graphlore.checkout.symbols import Symbol, symbols_in

# A file written again within one tick of its clock may keep its stamp, and FAT's tick is this long.
_TICK_NS = 2_000_000_000
_PARSER_VERSION = 1  # raise it when a file would parse differently


class Checkout:
    def __init__(self, home: Path, root: Path, is_in_git: bool) -> None:
        self.root = root
        self.cache = Cache(home / "checkouts" / f"{digest_of(os.fsencode(root))}.sqlite")
        self.repository = Repository(root, self.cache)
        self.is_in_git = is_in_git
        self._home = home
        self._digests: dict[str, tuple[Stamp, str]] = {}
        self._submodules: dict[str, Checkout] = {}

    def ignored(self) -> Ignored:
        return Ignored(self._home, self.root)

    def submodule(self, folder: str) -> "Checkout | None":
        """The checkout of the submodule in this folder, or None if it is not checked out."""
        root = self.root / folder
        if not stamp_of(f"{root}/.git") or root.resolve() != root:
            return None
        if folder not in self._submodules:
            self._submodules[folder] = Checkout(self._home, root, is_in_git=True)
        return self._submodules[folder]

    def submodule_of(self, path: str) -> str | None:
        """The folder of the submodule that a path is in."""
        return next((f for f in self.repository.submodules() if path.startswith(f"{f}/")), None)

    def repositories(self) -> Iterator[tuple[str, Repository]]:
        """This repository and its submodules, each with the prefix of its paths."""
        yield "", self.repository
        for folder in self.repository.submodules():
            if inner := self.submodule(folder):
                yield from ((f"{folder}/{prefix}", each) for prefix, each in inner.repositories())

    def git_ignores(self, path: str) -> bool:
        if (folder := self.submodule_of(path)) and (inner := self.submodule(folder)):
            return inner.git_ignores(path.removeprefix(f"{folder}/"))
        return self.repository.ignores(path)

    def path_of(self, name: str, folder: Path) -> str | None:
        """The path from the root for a name that is relative to `folder` or to the root.

        None if it names no file inside the checkout.
        """
        starts = dict.fromkeys([str(folder), str(self.root)])
        for spelling in dict.fromkeys([name, name.replace("\\", "/")]):
            is_absolute = os.path.isabs(spelling)  # noqa: PTH117, for speed: most are no paths
            for start in starts:
                is_there = is_absolute or stamp_of(f"{start}/{spelling}")
                if is_there and (file := self._inside(Path(start, spelling))):
                    return file.relative_to(self.root).as_posix()
        return None

    def source(self, path: str) -> Source | None:
        with suppress(OSError):
            if file := self._inside(self.root / path):
                return read_source(file, path)
        return None

    def digest(self, path: str) -> str | None:
        """The hash of a file, or None if there is none. An unchanged file is not read again."""
        stamp = stamp_of(f"{self.root}/{path}")
        if stamp is None:
            return None
        if (known := self._digests.get(path)) and known[0] == stamp:
            return known[1]
        source = self.source(path)
        if source and time.time_ns() - stamp[0] > _TICK_NS:
            self._digests[path] = stamp, source.digest
        return source and source.digest

    def symbols(self, path: str) -> list[Symbol]:
        def parse() -> list[Symbol]:
            source = self.source(path)
            return symbols_in(source) if source else []

        rows = self.cache.get(("symbols", path), self.version_of(path), parse)
        return [Symbol(*row) for row in rows]

    def version_of(self, path: str) -> str:
        """The cache stamp for anything that is parsed from a file."""
        return f"{_PARSER_VERSION} {self.digest(path)}"

    def _inside(self, place: Path) -> Path | None:
        """The real path, with links followed, if it is a file inside the checkout and not in
        .git."""
        with suppress(OSError, ValueError, RuntimeError):
            if place.anchor.startswith("\\\\") and place.anchor != self.root.anchor:
                return None  # on Windows, resolving it would contact another machine
            file = place.resolve()
            parts = file.relative_to(self.root).parts
            if file.is_file() and ".git" not in map(str.lower, parts):
                return file
        return None


def open_checkout(home: Path, folder: Path) -> Checkout:
    """The working copy that holds `folder`. The same object is reused, with what it has cached."""
    checkout = _checkout(home, folder, True)
    return checkout if stamp_of(f"{checkout.root}/.git") else _checkout(home, folder, False)


@lru_cache(maxsize=8)
def _checkout(home: Path, folder: Path, is_in_git: bool) -> Checkout:
    return Checkout(home, repository_root(folder.resolve()), is_in_git)
