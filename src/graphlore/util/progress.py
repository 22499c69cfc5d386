"""The callback through which long work reports its progress, and the way a call is cancelled."""

import threading
from collections.abc import Callable
from contextvars import ContextVar

Progress = Callable[[str, int, int | None], None]  # the stage, how much is done, and of how much


def silent(stage: str, done: int, total: int | None) -> None:
    pass


cancellation = ContextVar[threading.Event | None]("cancellation", default=None)


class Cancelled(BaseException):
    """Stops a read whose caller has gone. Like KeyboardInterrupt, it passes every `except`."""


def is_cancelled() -> bool:
    event = cancellation.get()
    return event is not None and event.is_set()
