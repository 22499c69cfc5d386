"""Recognises imported files after they or their folder were renamed.

Files are identified by source name. Only a file that is missing from its place can have moved.
"""

import re
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from itertools import pairwise, takewhile
from typing import NamedTuple

from graphlore.text.edit_similarity import likeness

_ALIKE, _ALIKE_NAMESAKES = 1 / 2, 1 / 3
_MOST_COMPARED = 20  # for each new file
_AFTER_A_SEPARATOR = re.compile(r"(?<=[/:])")


class FolderMove(NamedTuple):
    old: str  # each ends with its separator
    new: str

    @classmethod
    def between(cls, old_file: str, new_file: str) -> "FolderMove | None":
        old, new = _AFTER_A_SEPARATOR.split(old_file), _AFTER_A_SEPARATOR.split(new_file)
        same = _shared_ending(old[1:], new[1:])
        return cls("".join(old[:-same]), "".join(new[:-same])) if same else None

    def before(self, name: str) -> str | None:
        return self.old + name.removeprefix(self.new) if name.startswith(self.new) else None

    def after(self, name: str) -> str | None:
        return self.new + name.removeprefix(self.old) if name.startswith(self.old) else None


def by_content(
    new: Mapping[str, str], missing: Iterable[str], texts_of: Callable[[list[str]], dict[str, str]]
) -> dict[str, str]:
    """Map new files to old names: of a similar missing file with the same name or folder."""
    near = defaultdict(list)
    for old in missing:
        for part in _folder_and_name(old):
            near[part].append(old)
    candidates = {
        name: [old for part in _folder_and_name(name) for old in _nearest(name, near[part])]
        for name in new
    }
    texts = texts_of(sorted({old for olds in candidates.values() for old in olds}))
    pairs = [
        (share, _shared_ending(old, name), name, old)
        for name, olds in candidates.items()
        for old in olds
        if (share := likeness(texts.get(old, ""), new[name]))
        >= (_ALIKE_NAMESAKES if FolderMove.between(old, name) else _ALIKE)
    ]
    moved: dict[str, str] = {}
    taken = set()
    for *_, name, old in sorted(pairs, reverse=True):
        if name not in moved and old not in taken:
            moved[name] = old
            taken.add(old)
    return moved


def folder_moves(histories: Iterable[Iterable[str]]) -> Iterator[FolderMove]:
    """The distinct folder moves that the successive names of some files imply."""
    steps = (pair for names in histories for pair in pairwise(names))
    return filter(None, dict.fromkeys(FolderMove.between(*step) for step in steps))


def _folder_and_name(name: str) -> tuple[str, str]:
    file_name = _AFTER_A_SEPARATOR.split(name)[-1]
    return name.removesuffix(file_name), file_name


def _nearest(name: str, others: list[str]) -> list[str]:
    return sorted(others, key=lambda other: -_shared_ending(name, other))[:_MOST_COMPARED]


def _shared_ending(one: Sequence[str], other: Sequence[str]) -> int:
    pairs = zip(reversed(one), reversed(other), strict=False)
    return len(list(takewhile(lambda pair: pair[0] == pair[1], pairs)))
