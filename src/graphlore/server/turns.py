"""The queue in which a worker's calls wait for their turn. For the event loop's thread alone.

Python runs one thread at a time, so a few calls at once, in order of arrival, finish sooner than
many that share the processor.
"""

import asyncio
import time
from collections import deque
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from math import inf
from typing import NamedTuple

from graphlore.errors import ServerBusy
from graphlore.metrics import recorder

MOST_RUNNING = 36  # of Starlette's 40 threads; the console gets the rest

_LONG_CALL_SECONDS = 0.5
_LATE_TIMER_SECONDS = 0.02  # the sign that this process has no time to spare
_OVERLOAD_SHARE = 0.1  # of the longest wait, which is all that is allowed while refusing
_RETRY_SECONDS = 1


class _Waiter(NamedTuple):
    since: float
    admitted: asyncio.Future[None]


class Turns:
    def __init__(self, at_once: int, max_wait: float) -> None:
        """With a `max_wait` of 0, a call waits for as long as it takes."""
        self.running = 0
        self._free = at_once
        self._max_wait = max_wait
        self._queue: deque[_Waiter] = deque()
        self._refused_at = -inf

    @property
    def waiting(self) -> int:
        return len(self._queue)

    @property
    def is_refusing(self) -> bool:
        return time.monotonic() - self._refused_at < self._max_wait

    @asynccontextmanager
    async def turn(self) -> AsyncIterator[bool]:
        """Wait for a turn, or raise ServerBusy. Yields whether it had to queue."""
        had_to_queue = await self._admission()
        loop, is_passed_on = asyncio.get_running_loop(), False
        timer: asyncio.TimerHandle

        def pass_on(due: float) -> None:
            """A call that waits long, as for a lock, runs on without holding up the others."""
            nonlocal timer, is_passed_on
            if loop.time() - due > _LATE_TIMER_SECONDS:  # more calls would only slow it further
                timer = set_timer()
            else:
                is_passed_on = True
                self._release(turns=1, calls=0)

        def set_timer() -> asyncio.TimerHandle:
            due = loop.time() + _LONG_CALL_SECONDS
            return loop.call_at(due, pass_on, due)

        timer = set_timer()
        try:
            yield had_to_queue
        finally:
            timer.cancel()
            self._release(turns=0 if is_passed_on else 1, calls=1)

    async def _admission(self) -> bool:
        waiter = _Waiter(time.monotonic(), asyncio.get_running_loop().create_future())
        # A burst may wait. Once calls are refused the overload is lasting, and a long queue
        # would only make every answer late.
        longest = waiter.since - self._queue[0].since if self._queue else 0
        if self.is_refusing and longest > _OVERLOAD_SHARE * self._max_wait:
            raise self._refusal(waiter)
        self._queue.append(waiter)
        self._admit()
        if had_to_queue := not waiter.admitted.done():
            try:
                await asyncio.wait([waiter.admitted], timeout=self._max_wait or None)
            except asyncio.CancelledError:
                if waiter.admitted.done():
                    self._release(turns=1, calls=1)
                raise
            finally:
                if not waiter.admitted.done():
                    self._queue.remove(waiter)
            if not waiter.admitted.done():
                raise self._refusal(waiter)
        recorder.add("wait", "admitted", time.monotonic() - waiter.since)
        return had_to_queue

    def _release(self, turns: int, calls: int) -> None:
        self._free += turns
        self.running -= calls
        self._admit()

    def _admit(self) -> None:
        while self._queue and self._free and self.running < MOST_RUNNING:
            self._free -= 1
            self.running += 1
            self._queue.popleft().admitted.set_result(None)

    def _refusal(self, waiter: _Waiter) -> ServerBusy:
        self._refused_at = time.monotonic()
        recorder.add("wait", "refused", self._refused_at - waiter.since)
        return ServerBusy(
            f"the server is busy, and did not run this call; try it again in {_RETRY_SECONDS} s",
            _RETRY_SECONDS,
        )
