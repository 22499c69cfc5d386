"""The events that record the repository's files, and the models of their bodies."""

from typing import Annotated

from pydantic import BaseModel, ConfigDict, Field

from graphlore.checkout.source import digest_of
from graphlore.runtime.event_model import EventModel
from graphlore.util.validation import EntityName

MAX_LISTED = 2000  # of one file's symbols, or of its imports

Line = Annotated[int, Field(ge=0, lt=2**31)]
Word = Annotated[str, Field(pattern=r"^[a-z]{1,20}$")]


class Contents(BaseModel):
    model_config = ConfigDict(frozen=True, defer_build=True)

    symbols: list[tuple[EntityName, Word, Line, Line]] = Field([], max_length=MAX_LISTED)
    imports: list[EntityName] = Field([], max_length=MAX_LISTED)
    packages: list[EntityName] = Field([], max_length=MAX_LISTED)


class CodeFile(Contents):
    path: EntityName
    language: Word
    lines: Line

    @property
    def fingerprint(self) -> str:
        return digest_of(self.model_dump_json().encode())


class FileIndexed(EventModel):
    """A file is new or has changed. The body is a `CodeFile`, and the `dropped` contents."""

    TYPE = "code.indexed"


class FileRemoved(EventModel):
    """A file is gone. The body has its `path`, and the `dropped` contents."""

    TYPE = "code.removed"
