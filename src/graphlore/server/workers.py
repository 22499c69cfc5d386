"""`serve --workers N`: a first process that holds what is shared, and keeps N workers running."""

import logging
import multiprocessing
import os
import signal
import socket
import sys
import threading
import time
from collections.abc import Callable
from contextlib import closing, suppress
from dataclasses import dataclass
from multiprocessing.connection import wait
from multiprocessing.process import BaseProcess
from pathlib import Path

from graphlore.catalog import CATALOG
from graphlore.errors import GraphloreError
from graphlore.runtime.workspace import Workspace
from graphlore.server.http import Tls, serve_http
from graphlore.server.shared import PipeEnd, Shared
from graphlore.server.tools import build_server
from graphlore.settings import Settings
from graphlore.util.diagnostics import start_logging

_RESTART_SECONDS = 1.0  # so that a worker that keeps failing does not take a whole core
_STOP_SECONDS = 15.0

logger = logging.getLogger(__name__)


@dataclass(frozen=True)
class Worker:
    """What each worker process is started with."""

    settings: Settings
    folder: Path
    listener: socket.socket
    tls: Tls | None
    list_all: bool
    count: int

    def run(self, pipes: list[PipeEnd], started: PipeEnd) -> None:
        start_logging(self.settings.log_level)
        signal.signal(signal.SIGTERM, lambda *_: sys.exit(0))  # uvicorn passes it on when done
        threading.Thread(target=_exit_with_parent, daemon=True).start()
        workspace = Workspace(self.settings, CATALOG, serving=True, folder=self.folder)
        with suppress(KeyboardInterrupt), closing(workspace):
            with suppress(GraphloreError):  # a call will report it
                workspace.warm_up()
            server = build_server(workspace, list_all=self.list_all, over_http=True)
            with suppress(OSError), closing(started):  # nobody waits for a replacement
                started.send(True)
            shared = Shared.through(pipes)
            serve_http(server, workspace, self.listener, self.tls, shared, self.count)


def supervise(worker: Worker, shared: Shared, announce: Callable[[], None]) -> None:
    """Run the workers until this process is told to stop. One that ends is replaced."""
    running: list[BaseProcess] = []

    def start() -> PipeEnd:
        # Not forked, since this process has threads, and Windows cannot.
        context = multiprocessing.get_context("spawn")
        pipes, (has_started, started) = shared.open_pipes(), context.Pipe(duplex=False)
        process = context.Process(target=worker.run, args=[pipes, started])
        process.start()
        running.append(process)
        for pipe in (*pipes, started):
            pipe.close()
        return has_started

    try:
        for has_started in [start() for _ in range(worker.count)]:
            try:
                with closing(has_started):
                    has_started.recv()
            except EOFError:
                raise GraphloreError("a worker could not start; the log above says why") from None
        announce()
        while True:
            wait([process.sentinel for process in running])
            time.sleep(_RESTART_SECONDS)
            for process in [process for process in running if not process.is_alive()]:
                logger.error("a worker ended with code %d, and is replaced", process.exitcode)
                running.remove(process)
                shared.exposition.remove_worker(process.pid or 0)
                start().close()
    finally:
        worker.listener.close()
        _stop(running)


def _stop(processes: list[BaseProcess]) -> None:
    for process in processes:
        process.terminate()
    deadline = time.monotonic() + _STOP_SECONDS
    for process in processes:
        process.join(max(0, deadline - time.monotonic()))
        process.kill()


def _exit_with_parent() -> None:
    """A killed server must leave no worker on its port. Every acknowledged write is on disk."""
    if parent := multiprocessing.parent_process():
        parent.join()
        os._exit(1)
