"""The threads by which an MCP process renews its agent's leases. They die with it."""

import logging
import threading
from collections.abc import Callable

from graphlore.errors import GraphloreError, InvalidInput, NotFound

_RENEWALS_A_LEASE = 4  # so that a few may fail

logger = logging.getLogger(__name__)
_ended: dict[str, threading.Event] = {}


def keep(lease: str, seconds: float, renew: Callable[[], object]) -> None:
    _ended[lease] = ended = threading.Event()

    def renew_until_ended() -> None:
        while not ended.wait(seconds / _RENEWALS_A_LEASE):
            try:
                renew()
            except (InvalidInput, NotFound):  # the task is no longer ours
                let_go(lease)
            except GraphloreError as error:
                logger.warning("a lease could not be renewed, and is tried again: %s", error)

    threading.Thread(target=renew_until_ended, name="graphlore-lease", daemon=True).start()


def let_go(lease: str) -> None:
    if ended := _ended.pop(lease, None):
        ended.set()
