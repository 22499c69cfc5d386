"""`Format`, which describes a reader, and the `File` that a reader is given."""

import json
import os
from collections.abc import Callable, Iterable, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from datetime import UTC, datetime
from functools import cached_property
from pathlib import Path
from typing import Any, NamedTuple

from graphlore.checkout.identity.choice import project_of
from graphlore.checkout.ignore_rules import Ignored, repository_root
from graphlore.errors import InvalidInput
from graphlore.features.importer.records import Problem, Record, Sequel
from graphlore.features.privacy.masking import redact_keeping_lines, redact_name
from graphlore.features.sync.operations import Operation
from graphlore.index.source_location import FoundIn
from graphlore.settings import Settings
from graphlore.text.private import without_private
from graphlore.util.text_encoding import decode_text, is_utf_16
from graphlore.util.validation import KIB

MAX_DOCUMENT_BYTES = 4 * KIB * KIB  # of text, so that an edition fits in one request
_HEAD_BYTES = 64 * KIB
_HEAD_LINES = 20
_FIRST_LINE_BYTES = 8 * KIB * KIB
MAX_WHOLE_BYTES = 128 * KIB * KIB  # of a file that is parsed in one piece
_FENCE = "```"
_NOT_TEXT = "it is of no format that `import` knows; save it as UTF-8 text, PDF or .docx"


class Document(NamedTuple):
    """The content of a file that gets edited. It replaces what the last import stored."""

    passages: list[dict[str, Any]]  # the fields of `revise.Passage`
    replaces: tuple[Path, ...] = ()
    replaced_by: tuple[Path, ...] = ()
    links: Sequence[dict[str, Any]] = ()  # the fields of `revise.Relation`
    is_partial: bool = False  # some of it could not be read
    saved_at: datetime | None = None  # when the file last changed, if releases read it differently


Item = Record | Problem | Document | Operation | Sequel


@dataclass
class ImportContext:
    """The settings, ignore rules and cache that the files of one import share."""

    settings: Settings
    ignored: Ignored
    pauses: list[tuple[datetime, datetime]]
    root: Path = field(default_factory=Path.cwd)  # the working repository
    cache: dict[Any, Any] = field(default_factory=dict)  # what readers compute once per import

    def is_ignored(self, path: Path) -> bool:
        """Whether the working repository's rules, or those of the file's own, exclude it."""
        root = repository_root(path.absolute().parent)
        if (Ignored, root) not in self.cache:
            self.cache[Ignored, root] = Ignored(self.settings.home, root)
        return self.ignored.has(path.absolute()) or self.cache[Ignored, root].has(path.absolute())


@dataclass(frozen=True)
class File:
    path: Path
    context: ImportContext

    @property
    def suffix(self) -> str:
        return self.path.suffix.lower()

    @property
    def saved_at(self) -> datetime:
        return datetime.fromtimestamp(self.path.stat().st_mtime, UTC)

    @cached_property
    def head(self) -> bytes:
        """The first bytes, in whole lines. Empty for a pipe, which cannot be read twice."""
        if not self.path.is_file():
            return b""
        with self.path.open("rb") as file:
            return file.read(_HEAD_BYTES) + file.readline(_FIRST_LINE_BYTES)

    @cached_property
    def opening(self) -> str:
        """The first characters after any leading white space, to tell JSON from prose."""
        return decode_text(self.head, "replace").replace("\0", "").lstrip()[:100]

    @cached_property
    def objects(self) -> list[dict[str, Any]]:
        """The JSON objects among the first lines."""
        found = []
        for line in [line for line in self.head.splitlines() if line.strip()][:_HEAD_LINES]:
            with suppress(ValueError, RecursionError):
                found.append(json.loads(line.decode("utf-8-sig", "replace")))
        return [value for value in found if isinstance(value, dict)]

    def whole(self) -> str:
        """The whole text, unmasked, and without the code fence of a model's answer."""
        with self.path.open("rb") as file:
            data = file.read(MAX_WHOLE_BYTES + 1)
        if len(data) > MAX_WHOLE_BYTES:
            raise InvalidInput(
                "it is over the limit of 128 MiB; split it, or save it as JSON Lines"
            )
        text = decode(data)
        if text.startswith(_FENCE):
            return "\n" + text.partition("\n")[2].rstrip().removesuffix(_FENCE)
        return text

    @cached_property
    def value(self) -> Any:
        """Its content, if it is one JSON value. Else None."""
        is_by_line = self.opening.startswith("{") and len(self.objects) > 1
        if self.opening.startswith(("{", "[", _FENCE)) and (
            self.suffix == ".json" or not is_by_line
        ):
            with suppress(ValueError, RecursionError):
                return json.loads(self.whole())
        return None

    @cached_property
    def text(self) -> str:
        """The whole text, with secrets masked."""
        with self.path.open("rb") as file:
            data = file.read(MAX_DOCUMENT_BYTES + 1)
        if len(data) > MAX_DOCUMENT_BYTES:
            raise InvalidInput("a document is limited to 4 MiB of text; split it")
        return self.masked(decode(data))

    def masked(self, text: str) -> str:
        """Mask secrets and remove private text. Do it before cutting text into passages."""
        if self.context.settings.redact:
            return redact_keeping_lines(text)
        return without_private(text, keep_lines=True)


@dataclass(frozen=True)
class Format:
    name: str
    recognises: Callable[[File], bool]
    read: Callable[[File], Iterable[Item]]  # may raise InvalidInput about the whole file
    suffixes: tuple[str, ...] = ()  # of the files that are looked at in a folder
    is_cited: bool = True  # whether its name is stored with its memories, and counted in the reply


def decode(data: bytes) -> str:
    """Decode a document, or say why it is not text."""
    try:
        text = decode_text(data)
    except UnicodeDecodeError as error:
        if b"\0" in data and not is_utf_16(data):
            raise InvalidInput(_NOT_TEXT) from None
        line = data.count(b"\n", 0, error.start) + 1
        raise InvalidInput(f"line {line} is not UTF-8; save the file as UTF-8") from None
    if "\0" in text:
        raise InvalidInput(_NOT_TEXT)
    return text


def locate(path: Path, known: dict[Any, Any] | None = None) -> FoundIn:
    """The source name under which a file or folder is stored. The path need not exist."""
    known = {} if known is None else known
    path = path.expanduser().resolve()
    root = repository_root(path)
    if not os.access(root / ".git", os.F_OK):
        return FoundIn(path=_storable(path))
    if (project_of, root) not in known:
        known[project_of, root] = project_of(root, keep=False)
    return FoundIn(path=_storable(path.relative_to(root)), repository=known[project_of, root])


def _storable(path: Path) -> str:
    return redact_name(path.as_posix().encode(errors="backslashreplace").decode())
