"""What a reader of some source yields."""

from typing import Any, NamedTuple


class Record(NamedTuple):
    where: str  # a file and line, or a commit
    arguments: dict[str, Any]  # `remember`'s


class Problem(NamedTuple):
    where: str
    reason: str

    def __str__(self) -> str:
        return f"{self.where}: {self.reason}"
