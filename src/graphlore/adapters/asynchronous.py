"""The Python client, for asyncio."""

import asyncio
from collections.abc import Awaitable, Callable
from functools import partial
from typing import Any, Self

from graphlore.client import Graphlore


class AsyncGraphlore:
    """Every method of `Graphlore`, to be awaited. Each call runs in a thread.

    Cancelling one stops the wait and not the call, so a write that has begun is still kept.
    """

    def __init__(self, blocking: Graphlore) -> None:
        self.blocking = blocking

    async def remember(self, text: str, **arguments: Any) -> Any:
        return await self.call("remember", text=text, **arguments)

    async def recall(self, query: str, **arguments: Any) -> Any:
        return await self.call("recall", query=query, **arguments)

    async def call(self, verb: str, /, **arguments: Any) -> Any:
        """Any verb, by its name."""
        return await asyncio.to_thread(self.blocking.call, verb, **arguments)

    def __getattr__(self, name: str) -> Callable[..., Awaitable[Any]]:
        if name.startswith("_"):
            raise AttributeError(name)
        return partial(asyncio.to_thread, getattr(self.blocking, name))

    async def close(self) -> None:
        await asyncio.to_thread(self.blocking.close)

    async def __aenter__(self) -> Self:
        return self

    async def __aexit__(self, *exception: object) -> None:
        await self.close()


def blocking(memory: Graphlore | AsyncGraphlore) -> Graphlore:
    """The blocking client behind either kind of client."""
    return memory.blocking if isinstance(memory, AsyncGraphlore) else memory
