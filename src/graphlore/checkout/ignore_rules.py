"""Read .graphloreignore: the paths that are kept out of memory, written as in a .gitignore."""

import os
import re
from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path

from graphlore.errors import InvalidInput
from graphlore.util.text_encoding import decode_text

IGNORE_FILE = ".graphloreignore"

_WORDS = re.compile(r""""([^"\n]+)"|'([^'\n]+)'|([^\s"'`;|&<>()=,]+)""")


class Ignored:
    """The patterns in a repository's .graphloreignore, and in the home's, which apply to all."""

    def __init__(self, home: str | os.PathLike[str], folder: str | os.PathLike[str]) -> None:
        """`folder` is any folder of the repository. Relative paths start from it."""
        self._folder = Path(folder).resolve()
        self.root = repository_root(self._folder)
        # Matched separately, so that a repository's `!pattern` cannot undo the user's own.
        found = [_patterns(Path(home) / IGNORE_FILE), _patterns(self.root / IGNORE_FILE)]
        self.patterns = [pattern for patterns in found for pattern in patterns]
        self._specs = []
        if self.patterns:
            from pathspec import GitIgnoreSpec

            try:
                self._specs = [GitIgnoreSpec.from_lines(each, backend="simple") for each in found]
            except ValueError as error:
                raise InvalidInput(f"{IGNORE_FILE}: {error}; correct that pattern") from None

    def has(self, path: str | os.PathLike[str]) -> bool:
        """Whether the path is ignored, or is a link to one that is."""
        if not self._specs:
            return False
        given = self._folder / os.path.expanduser(path)  # noqa: PTH111, which raises for ~nobody
        places = {Path(os.path.normpath(given))}
        slash = ""
        with suppress(OSError, ValueError, RuntimeError):  # it need not be a possible path
            places.add(given.resolve())
            slash = "/" if given.is_dir() else ""
        names = [self._relative(place) + slash for place in places]
        return any(spec.match_file(name) for spec in self._specs for name in names)

    def is_named_in(self, command: str) -> bool:
        """Whether some word of a shell command is an ignored path."""
        if not self._specs:
            return False
        return any(map(self.has, {"".join(groups) for groups in _WORDS.findall(command)}))

    def without(self, paths: Iterable[str]) -> list[str]:
        return [path for path in paths if not self.has(path)]

    def _relative(self, path: Path) -> str:
        start = self.root if path.is_relative_to(self.root) else path.anchor
        return path.relative_to(start).as_posix()


def repository_root(folder: Path) -> Path:
    """The top of the checkout or worktree, found without running git; else the folder itself."""
    return next((f for f in (folder, *folder.parents) if os.access(f / ".git", os.F_OK)), folder)


def _patterns(path: Path) -> list[str]:
    try:
        data = path.read_bytes()
    except (FileNotFoundError, NotADirectoryError):
        return []
    lines = decode_text(data, "replace").splitlines()
    return [line for line in lines if line.strip() and not line.startswith("#")]
