"""A server answers its checkout's hooks and commands, on a socket that only its user can reach."""

import json
import logging
import os
import shutil
import socket
import sys
import tempfile
import threading
from collections.abc import Callable
from contextlib import suppress
from functools import partial
from pathlib import Path

from graphlore.hooks.event import HookEvent
from graphlore.hooks.socket_client import COMMAND, Printed, nudge
from graphlore.runtime.hook_dispatch import Dispatcher, mailbox_of
from graphlore.runtime.workspace import Workspace
from graphlore.util.files import replace_file
from graphlore.util.threads import in_background

# Given a command's arguments and surroundings. None if the command must run by itself.
RunCommand = Callable[[list[str], list[str]], Printed | None]

_REQUEST_SECONDS = 5

logger = logging.getLogger(__name__)


class HookSocket:
    """Listens for hooks, and captures the inbox in the background, until it is closed."""

    def __init__(self, workspace: Workspace, run_command: RunCommand) -> None:
        self._run_command = run_command
        settings, mailbox = workspace.settings, mailbox_of(workspace)
        self._dispatcher = Dispatcher(workspace, mailbox)
        self._address_file = mailbox.servers / f"{mailbox.settings_digest}-{os.urandom(4).hex()}"
        self._folder: str | None = None
        self._due = threading.Event()
        if settings.hooks and sys.platform != "win32":
            try:
                self._listen()
            except OSError as error:
                logger.warning("hooks cannot borrow this server, and will be slower: %s", error)

    def close(self) -> None:
        with suppress(OSError):
            self._address_file.unlink()
        if self._folder:
            shutil.rmtree(self._folder, ignore_errors=True)

    def _listen(self) -> None:
        nudge(self._dispatcher.mailbox)  # which clears away what killed servers have left
        # Not in the home, whose path may be longer than the hundred bytes of an address.
        self._folder = tempfile.mkdtemp(prefix="graphlore-")
        address = Path(self._folder, "hooks")
        listener = socket.socket(socket.AF_UNIX)
        listener.bind(str(address))
        listener.listen(64)
        replace_file(self._address_file, os.fsencode(address), durably=False, parents=True)
        threading.Thread(target=self._accept, args=(listener,), daemon=True).start()
        threading.Thread(target=self._take_in, daemon=True).start()
        if self._dispatcher.mailbox.waiting():
            self._due.set()

    def _accept(self, listener: socket.socket) -> None:
        with listener, suppress(OSError):
            while True:
                connection, _ = listener.accept()
                in_background(partial(self._answer, connection))

    def _answer(self, connection: socket.socket) -> None:
        """Answer one hook or command. If this fails, it does the work itself."""
        try:
            with connection, connection.makefile("rb") as request:
                connection.settimeout(_REQUEST_SECONDS)
                first = request.readline()
                if first == COMMAND:
                    connection.sendall(b"\n")
                    if printed := self._run_command(*json.loads(request.readline())):
                        connection.sendall(f"{json.dumps(printed)}\n".encode())
                    return
                if first:  # else it is only a nudge
                    event = HookEvent.decode(request.readline())
                    advice = self._dispatcher.answer(event, deadline=float(first))
                    connection.sendall(f"{json.dumps(advice)}\n".encode())
        except Exception as error:  # the server must outlive any hook
            logger.info("a hook or command went unanswered", exc_info=error)
        self._due.set()

    def _take_in(self) -> None:
        while self._due.wait() and self._address_file.exists():
            self._due.clear()
            try:
                self._dispatcher.finish()
            except Exception:  # this thread must outlive any fault
                logger.exception("hook events are not being taken in")
