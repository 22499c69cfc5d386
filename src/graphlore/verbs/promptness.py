"""Answering within two seconds, though the store is still getting back on its feet."""

from collections.abc import Callable
from concurrent.futures import wait
from typing import TypeVar

from graphlore.errors import StoreUnavailable
from graphlore.project import Project
from graphlore.threads import in_background

T = TypeVar("T")

_ANSWER_SECONDS = 1.85  # a little more than it takes to tell that a store is frozen


def in_time(project: Project, ask: Callable[[], T]) -> T:
    """A healthy store is waited for, since its connection tells when it freezes."""
    if not (project.is_served and project.store.is_recovering):
        return ask()
    asking = in_background(ask)
    if not wait([asking], _ANSWER_SECONDS).done:
        raise StoreUnavailable("the store is still recovering; writes are still kept")
    return asking.result()
