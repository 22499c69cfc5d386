"""/readyz: whether this server can take a write and answer a recall just now.

It needs no key, so its words are fixed and name no project or file. The log has the details.
"""

import asyncio
import logging
import os
import time
from collections.abc import Callable
from math import inf
from tempfile import TemporaryFile
from typing import NamedTuple

from graphlore.errors import GraphloreError, ModelUnavailable
from graphlore.log.keys import load_secret
from graphlore.remote.keyring import Keyring
from graphlore.runtime.workspace import Workspace
from graphlore.util import descriptors
from graphlore.util.files import make_private_folder

_FRESH_SECONDS = 1.0  # so that anyone who asks often costs no more than that
_MOST_DESCRIPTORS = 0.9
_PROBE_BYTES = 4096

logger = logging.getLogger(__name__)


class Verdict(NamedTuple):
    problems: list[str]  # calls fail, or are not searched
    degraded: list[str]  # calls are answered, but less well


class Readiness:
    def __init__(self, workspace: Workspace) -> None:
        self._workspace = workspace
        self._home = workspace.settings.home
        self._lock = asyncio.Lock()
        self._verdict, self._checked_at = Verdict([], []), -inf

    async def check(self) -> Verdict:
        async with self._lock:
            if time.monotonic() - self._checked_at > _FRESH_SECONDS:
                self._verdict = await asyncio.to_thread(self._check)
                self._checked_at = time.monotonic()
            return self._verdict

    def _check(self) -> Verdict:
        verdict = Verdict([], [])
        if descriptors.share_in_use() > _MOST_DESCRIPTORS:
            verdict.problems.append("the server is running out of file descriptors")
        checks: dict[str, Callable[[], object]] = {
            "the home cannot be written to": self._write_to_home,
            "the home's secret cannot be read": lambda: load_secret(self._home),
            "the keys cannot be read": Keyring(self._home).keys,
            "the store does not answer": self._workspace.ask_store,
        }
        for problem, check in checks.items():
            try:
                check()
            except (GraphloreError, OSError) as error:
                verdict.problems.append(problem)
                if problem not in self._verdict.problems:
                    logger.warning("the server is not ready: %s", error)
        if model := self._workspace.models.configured:
            try:
                if model.is_ready(wait_seconds=0):
                    return verdict
                model.raise_if_failed()
                verdict.problems.append("the model is still being loaded")
            except ModelUnavailable:
                verdict.degraded.append("the model cannot be used, so there is no vector search")
        return verdict

    def _write_to_home(self) -> None:
        projects = self._home / "projects"
        make_private_folder(self._home)
        with TemporaryFile(dir=projects if projects.is_dir() else self._home, buffering=0) as probe:
            probe.write(bytes(_PROBE_BYTES))
            os.fsync(probe.fileno())
