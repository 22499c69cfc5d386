"""Sends a hook's event, or a command, to a running server, which has everything loaded."""

import json
import os
import socket
import sys
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from graphlore.hooks.event import Advice, HookEvent
from graphlore.hooks.mailbox import Mailbox

COMMAND = b"command\n"  # a request's first line, where a hook's has its deadline

_CONNECT_SECONDS = 0.2  # and for a sign of life: Ctrl-Z stops an agent's server too
_COMMAND_SECONDS = 10


class Printed(NamedTuple):
    """A command's output, and whether it succeeded."""

    text: str
    ok: bool


def ask(mailbox: Mailbox, event: HookEvent, deadline: float) -> Advice | None:
    """The server's advice, or None if no server answers. The caller enforces the deadline."""
    if connection := _connect(mailbox):
        with connection, suppress(OSError, ValueError):
            connection.settimeout(None)
            connection.sendall(b"%f\n%s\n" % (deadline, event.encode()))
            with connection.makefile("rb") as replies:
                return Advice(*json.loads(replies.readline()))
    return None


def run_command(mailbox: Mailbox, arguments: list[str], surroundings: list[str]) -> Printed | None:
    """The command's output, or None if no server answers it."""
    if connection := _connect(mailbox):
        with connection, connection.makefile("rb") as replies, suppress(OSError, ValueError):
            connection.sendall(COMMAND + json.dumps([arguments, surroundings]).encode() + b"\n")
            replies.readline()
            connection.settimeout(_COMMAND_SECONDS)
            return Printed(*json.loads(replies.readline()))
    return None


def nudge(mailbox: Mailbox) -> bool:
    """Have a server take in the inbox, without waiting for it. False if there is none."""
    if connection := _connect(mailbox):
        connection.close()
    return connection is not None


def _connect(mailbox: Mailbox) -> socket.socket | None:
    if sys.platform == "win32":  # there, Python has no such sockets
        return None
    for address_file in mailbox.servers.glob(f"{mailbox.settings_digest}-*"):
        connection = socket.socket(socket.AF_UNIX)
        try:
            address = Path(os.fsdecode(address_file.read_bytes()))
            if address.parent.lstat().st_uid != os.getuid():
                raise FileNotFoundError  # ours was cleared away, and this is someone else's
            connection.settimeout(_CONNECT_SECONDS)
            connection.connect(str(address))
        except OSError as error:
            connection.close()
            if isinstance(error, FileNotFoundError | ConnectionRefusedError):  # it was killed
                _remove_stale(address_file, was_refused=isinstance(error, ConnectionRefusedError))
        else:
            return connection
    return None


def _remove_stale(address_file: Path, was_refused: bool) -> None:
    with suppress(OSError):
        address = Path(os.fsdecode(address_file.read_bytes()))
        address_file.unlink()
        if was_refused and address.is_socket():
            address.unlink()
            address.parent.rmdir()
