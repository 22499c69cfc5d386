"""The activity chain: receipts of who was shown what.

They are written in batches, so that a read never waits for the disk.
"""

import logging
import threading
from functools import partial
from pathlib import Path
from typing import NamedTuple

from graphlore.errors import LogError
from graphlore.log.chain import Chain
from graphlore.log.event import Json
from graphlore.log.restores import RestoreMark

TOOL_CALLED = "tool.called"
SHOWN = "memory.shown"  # a receipt

_BATCH_SECONDS = 1.0
_MAX_WAITING = 100_000

logger = logging.getLogger(__name__)


class _Record(NamedTuple):
    type: str
    agent: str
    links: Json
    body: Json


class Activity:
    def __init__(self, folder: Path, secret: bytes, project: str) -> None:
        self._open_chain = partial(Chain, folder, secret, project)
        self._restores = RestoreMark(folder.parent)
        self._chain: Chain | None = None
        self._opening = threading.Lock()
        self._waiting: list[_Record] = []
        self._timer: threading.Timer | None = None

    @property
    def chain(self) -> Chain:
        with self._opening:  # two chains in one thread would wait for each other's lock
            if self._chain is None:
                self._chain = self._open_chain()
            return self._chain

    def record(self, type: str, agent: str, links: Json, body: Json) -> None:
        if len(self._waiting) < _MAX_WAITING:
            self._waiting.append(_Record(type, agent, links, body))
        if not (self._timer and self._timer.is_alive()):
            self._timer = threading.Timer(_BATCH_SECONDS, self.flush)
            self._timer.daemon = True
            self._timer.start()

    def flush(self) -> None:
        """Write the waiting records. It never raises: after an error they go on waiting."""
        try:
            if self._restores.has_changed():  # the records are about the log before the restore
                self._waiting.clear()
            while self._waiting:
                with self.chain.lock.held():
                    records = self._waiting[:]
                    with self.chain.appending() as batch:
                        for record in records:
                            batch.add(*record)
                    del self._waiting[: len(records)]
        except (LogError, OSError) as error:
            logger.warning("receipts are not being written: %s", error)
