"""Sends the editions of one import, after working out which files were renamed or deleted."""

import os
from collections.abc import Collection
from functools import cached_property
from pathlib import Path

from graphlore.checkout.ignore_rules import repository_root
from graphlore.errors import InvalidInput
from graphlore.features.importer import moved_files
from graphlore.features.importer.batch_writer import BatchWriter
from graphlore.features.importer.moved_files import FolderMove
from graphlore.features.importer.readers import beads, mcp_memory
from graphlore.features.importer.readers.format import ImportContext, locate
from graphlore.features.importer.records import Problem
from graphlore.features.importer.revise import Edition
from graphlore.features.privacy.masking import is_masked
from graphlore.index.source_location import SHARED, FoundIn


class EditionQueue:
    """Holds back new files until `finish`, since their neighbours may show that a folder moved."""

    def __init__(self, writer: BatchWriter, context: ImportContext, path: Path) -> None:
        """`path` is the file or folder that is being imported."""
        self._writer = writer
        self._context = context
        self._place = locate(path, context.cache)
        self._root = repository_root(path.resolve())
        self._waiting: dict[str, Edition] = {}

    def add(self, edition: Edition) -> None:
        name = edition.file.name
        if name in self._known:
            self._send(edition, self._known[name].formerly or ())
        elif self._missing or self._earlier_moves:
            self._waiting[name] = edition
        else:
            self._send(edition, ())

    def finish(self) -> None:
        if not self._waiting:
            return
        texts = {name: "\n".join(p.text for p in e.passages) for name, e in self._waiting.items()}
        moved = moved_files.by_content(texts, self._missing, self._writer.texts_of)
        seen = moved_files.folder_moves((old, new) for new, old in moved.items())
        whole = list(filter(self._is_whole, seen))
        left = self._missing - set(moved.values())
        for name, edition in self._waiting.items():
            olds = (old for move in whole if (old := move.before(name)) in left)
            if old := moved.get(name) or next(olds, None):
                left.discard(old)
                formerly = (*(self._known.pop(old).formerly or ()), old)
            else:  # it may have moved with no current passage, as when all were forgotten
                formerly = _names_before(name, [*self._earlier_moves, *whole])
            try:
                self._send(edition, formerly, moved_from=old)
            except InvalidInput as error:
                self._writer.tally.refuse(Problem(edition.file.path, str(error)))
        for old in sorted(left):
            if any(self._is_deleted(move.after(old)) for move in whole):
                self._retract(self._known.pop(old))

    def retract_deleted(self, formats: set[str], among: Collection[str] | None = None) -> None:
        """Retract the passages of deleted files, perhaps only of those with these paths.

        Another tool's own file is exempt: users often delete it once they have imported it.
        """
        for name, file in self._known.items():
            is_meant = file.format in formats - {mcp_memory.FORMAT.name, beads.FORMAT.name}
            if is_meant and (among is None or file.path in among) and self._is_deleted(name):
                self._retract(file)

    @cached_property
    def _known(self) -> dict[str, FoundIn]:
        """The imported files that still have a current passage, by name."""
        return {file.name: file for file in self._writer.files() if file.format != SHARED}

    @cached_property
    def _missing(self) -> set[str]:
        """Known files that are gone, or that have another source name now, as after `git init`."""
        return {
            name
            for name in self._known
            if (path := self._path(name))
            and not (os.access(path, os.F_OK) and locate(path, self._context.cache).name == name)
        }

    @cached_property
    def _earlier_moves(self) -> list[FolderMove]:
        histories = ((*(file.formerly or ()), name) for name, file in self._known.items())
        return list(moved_files.folder_moves(histories))

    def _is_whole(self, move: FolderMove) -> bool:
        """Whether the whole folder moved: at least half of its missing files are in the new one."""
        paths = [self._path(new) for old in self._missing if (new := move.after(old))]
        return 2 * sum(bool(path and os.access(path, os.F_OK)) for path in paths) >= len(paths)

    def _is_deleted(self, name: str | None) -> bool:
        """Whether it belongs in the imported folder, and is not there or is ignored now."""
        path, folder = name and self._path(name), self._path(self._place.name)
        if not (path and folder and path.is_relative_to(folder)):
            return False
        return not os.access(path, os.F_OK) or self._context.is_ignored(path)

    def _path(self, name: str) -> Path | None:
        """The file's path. None if it is in another repository, or its name was masked."""
        if is_masked(name):
            return None
        if self._place.repository and name.startswith(prefix := f"{self._place.repository}:"):
            return self._root / name.removeprefix(prefix)
        return Path(name) if Path(name).is_absolute() else None

    def _send(
        self, edition: Edition, formerly: tuple[str, ...], moved_from: str | None = None
    ) -> None:
        file = edition.file.model_copy(update={"formerly": tuple(dict.fromkeys(formerly)) or None})
        copies = [
            name
            for other in (self._known.values() if file.format == mcp_memory.FORMAT.name else ())
            if other.format == file.format and other.name != file.name
            for name in (*(other.formerly or ()), other.name)
        ]
        known = {"file": file, "moved_from": moved_from, "copies": copies}
        self._writer.revise(edition.model_copy(update=known))
        self._known[file.name] = file

    def _retract(self, file: FoundIn) -> None:
        self._writer.revise(Edition(file=file, passages=[]))


def _names_before(name: str, moves: list[FolderMove]) -> tuple[str, ...]:
    """The names that a file had before these folder moves, oldest first."""
    names = [name]
    for move in reversed(moves):
        if old := move.before(names[-1]):
            names.append(old)
    return tuple(names[:0:-1])
