"""The threads by which an MCP process renews its agent's leases. They die with it."""

import logging
import threading
from collections.abc import Callable, Iterable

from graphlore.errors import GraphloreError, InvalidInput, NotFound

_RENEWALS_A_LEASE = 4  # so that a few may fail

logger = logging.getLogger(__name__)
_ended: dict[str, threading.Event] = {}


def keep(lease: str, seconds: float, renewals: Iterable[Callable[[], object]]) -> None:
    """Each way of renewing gets a thread, so that one that has to wait holds up no other."""
    ended = threading.Event()
    if _ended.setdefault(lease, ended) is not ended:
        return

    def until_ended(renew: Callable[[], object]) -> None:
        while not ended.wait(seconds / _RENEWALS_A_LEASE):
            try:
                renew()
            except (InvalidInput, NotFound):  # the task is no longer ours
                let_go(lease)
            except (GraphloreError, OSError) as error:
                logger.warning("a lease could not be renewed, and is tried again: %s", error)

    for renew in renewals:
        threading.Thread(
            target=until_ended, args=[renew], name="graphlore-lease", daemon=True
        ).start()


def let_go(lease: str) -> None:
    if ended := _ended.pop(lease, None):
        ended.set()
