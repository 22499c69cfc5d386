"""Long-term memory for coding agents.

with graphlore.open() as memory:
    memory.remember("Access tokens expire after 15 minutes.", key="token-lifetime")
    print(memory.recall("How long does a login last?", format="text"))
"""

from typing import TYPE_CHECKING, Any

from graphlore.errors import (
    Forbidden,
    GraphloreError,
    InvalidInput,
    LogError,
    NotFound,
    StoreUnavailable,
)

if TYPE_CHECKING:
    from graphlore.adapters.asynchronous import AsyncGraphlore
    from graphlore.client import Graphlore

__all__ = [
    "Forbidden",
    "GraphloreError",
    "InvalidInput",
    "LogError",
    "NotFound",
    "StoreUnavailable",
    "open",
    "open_async",
]
__version__ = "0.1.0"


def open(project: str | None = None, **settings: Any) -> "Graphlore":
    """Open a project's memory. A keyword outranks the setting of the same name, such as `home`."""
    from graphlore.client import Graphlore  # late, so that importing the package costs nothing
    from graphlore.settings import load_settings

    return Graphlore(load_settings(project=project, **settings))


def open_async(project: str | None = None, **settings: Any) -> "AsyncGraphlore":
    """Like `open`, for asyncio: `async with graphlore.open_async() as memory`."""
    from graphlore.adapters.asynchronous import AsyncGraphlore

    return AsyncGraphlore(open(project, **settings))
