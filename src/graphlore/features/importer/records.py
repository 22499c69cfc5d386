"""What a reader of some source yields."""

from typing import Any, Literal, NamedTuple


class Record(NamedTuple):
    where: str  # a file and line, or a commit
    arguments: dict[str, Any]  # the verb's
    line: int | None = None  # for its hits to cite
    verb: Literal["remember", "link"] = "remember"
    retracted: str | None = None  # why, if the source has taken it back


class Problem(NamedTuple):
    where: str
    reason: str

    def __str__(self) -> str:
        return f"{self.where}: {self.reason}"
