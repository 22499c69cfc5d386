"""Where an imported memory was found. Its body keeps the place, and its links digests of it."""

from typing import Annotated, Any

from pydantic import BaseModel, ConfigDict, Field

from graphlore.log.event import Json
from graphlore.util.validation import Name

SHARED = "shared"  # the format of what a repository says through `share`
SHARED_FOLDER = ".graphlore/memories"  # where a repository keeps those files

Commit = Annotated[str, Field(pattern="^[0-9a-f]{40,64}$")]
Location = Annotated[str, Field(max_length=8192)]


class FoundIn(BaseModel):
    model_config = ConfigDict(extra="forbid", frozen=True, defer_build=True)

    path: str = Field(max_length=4096)  # from the top of its repository, or else absolute
    repository: Name | None = None
    format: Name | None = None  # none for JSON Lines and git history, whose hits cite nothing
    line: int | None = Field(None, ge=1, lt=2**53)
    page: int | None = Field(None, ge=1, lt=2**53)
    commit: Commit | None = None
    edited: bool | None = None  # a later edition of the file replaces it
    formerly: tuple[Location, ...] | None = None  # its earlier source names, the oldest first

    @property
    def name(self) -> str:
        return source_name(self.fields())

    def fields(self) -> Json:
        return self.model_dump(exclude_none=True)


def source_name(found_in: Json) -> str:
    """One name for a file in every clone and worktree. `links.imported_from` is its digest."""
    repository = found_in.get("repository")
    return f"{repository}:{found_in['path']}" if repository else str(found_in["path"])


def is_found_in(value: Any) -> bool:
    return isinstance(value, dict) and isinstance(value.get("path"), str)
