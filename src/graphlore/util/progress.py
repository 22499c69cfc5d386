"""The callback through which long work reports its progress."""

from collections.abc import Callable

Progress = Callable[[str, int, int | None], None]  # the stage, how much is done, and of how much


def silent(stage: str, done: int, total: int | None) -> None:
    pass
