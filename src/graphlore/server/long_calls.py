"""Runs a tool in a thread, sends its progress to the client, and passes on a cancellation."""

import threading
import time
from collections.abc import Callable
from contextlib import suppress
from contextvars import ContextVar
from typing import TypeVar

import anyio
import anyio.lowlevel
import anyio.to_thread
from fastmcp.server.dependencies import get_context

from graphlore.runtime.verb import Effect
from graphlore.util.progress import Cancelled, Progress, cancellation, is_cancelled

T = TypeVar("T")

_INTERVAL_SECONDS = 1.0  # so a quick call sends nothing


class _Status:
    """How far a call has got. The stages are added up, since MCP's progress may only rise."""

    def __init__(self) -> None:
        self.stage: tuple[str, int, int | None] = ("Working", 0, None)
        self._earlier = 0  # what the stages before this one did
        self._sent = 0.0
        self._started = time.monotonic()

    def update(self, name: str, done: int, total: int | None) -> None:
        if name != self.stage[0] or done < self.stage[1]:
            self._earlier += self.stage[1]
        self.stage = name, done, total

    async def send(self) -> None:
        """It is sent even if nothing has changed, since a client may time out on silence."""
        name, done, total = self.stage
        self._sent = max(self._earlier + done, self._sent + 0.01)
        count = f"{done:,} of {total:,}" if total else f"{done:,}"
        seconds = f"{time.monotonic() - self._started:.0f} s"
        end = max(self._earlier + total, self._sent) if total else None
        message = f"{name}: {count if done or total else seconds}"
        await get_context().report_progress(self._sent, end, message)


_status = ContextVar[_Status]("status")


def progress_for(effect: Effect) -> Progress:
    """The callback for a verb that `run_watched` runs.

    A cancelled read stops when it next reports. A write runs to its end, so none is half done.
    """
    status = _status.get()

    def report(stage: str, done: int, total: int | None) -> None:
        status.update(stage, done, total)
        if effect == "reads" and is_cancelled():
            raise Cancelled

    return report


async def run_watched(work: Callable[[], T]) -> T:
    """Run `work` in a thread. If the call is cancelled while it waits for one, it never starts."""
    status, cancelled, finished = _Status(), threading.Event(), False

    def run() -> T | Exception | None:
        _status.set(status)  # the thread has a copy of the context
        cancellation.set(cancelled)
        try:
            return work()
        except Cancelled:
            return None
        except Exception as error:  # noqa: BLE001 - raised below, or the group would wrap it
            return error

    async def watch() -> None:
        try:
            while True:
                await anyio.sleep(_INTERVAL_SECONDS)
                with suppress(anyio.ClosedResourceError, anyio.BrokenResourceError):
                    await status.send()
        finally:
            if not finished:
                cancelled.set()

    async with anyio.create_task_group() as group:
        group.start_soon(watch)
        result = await anyio.to_thread.run_sync(run)
        finished = True
        group.cancel_scope.cancel()
    await anyio.lowlevel.checkpoint_if_cancelled()
    if isinstance(result, Exception):
        raise result
    assert result is not None
    return result
