"""An anchor: the commit, branch, files and symbols that a memory is about.

It is validated strictly, since anyone on a team may write one and parts of it are passed to git.
"""

from typing import Annotated, Any

from pydantic import AfterValidator, BaseModel, ConfigDict, Field, ValidationError

from graphlore.checkout.repository import COMMIT
from graphlore.text.names.entities import named

MAX_PLACES = 32
MAX_MARKS = 24


def _within_the_checkout(path: str) -> str:
    named(path)
    if {"", ".", ".."}.intersection(path.replace("\\", "/").split("/")) or path[1:2] == ":":
        raise ValueError("is not a path from the repository's root")
    return path


Commit = Annotated[str, Field(pattern=f"^{COMMIT}$")]
Relative = Annotated[str, AfterValidator(_within_the_checkout)]
Marks = dict[str, list[str]]  # by path, the digests of lines that were added or removed


class Place(BaseModel):
    model_config = ConfigDict(frozen=True, defer_build=True)

    path: Relative
    symbol: Annotated[str, Field(pattern=r"^[\w$#.]{1,200}$")] | None = None
    hash: Annotated[str, Field(pattern=r"^[0-9a-f]{16}$")]

    def __str__(self) -> str:
        return f"{self.path}::{self.symbol}" if self.symbol else self.path


class Anchor(BaseModel):
    model_config = ConfigDict(frozen=True, defer_build=True)

    repository: str = Field(max_length=512)
    commit: Commit | None = None
    branch: Relative | None = None
    places: tuple[Place, ...] = Field((), max_length=MAX_PLACES)
    # Only off the trunk: where the branch left it, and a sample of what it had changed since.
    base: Commit | None = None
    marks: dict[Relative, list[str]] = Field({}, max_length=MAX_MARKS)

    @classmethod
    def read(cls, given: Any) -> "Anchor | None":
        """Parse an anchor. A malformed one counts as none."""
        try:
            return None if given is None else cls.model_validate(given)
        except ValidationError:
            return None

    def as_json(self) -> dict[str, Any]:
        return self.model_dump(mode="json", exclude_defaults=True)
