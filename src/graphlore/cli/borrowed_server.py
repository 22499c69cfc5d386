"""Has the agent's running server answer a command, which spares loading Graphlore and its model.

This side imports only the standard library. The server's is `commands.run_borrowed_command`.
"""

import os
from pathlib import Path

import graphlore
from graphlore.hooks import settings, socket_client
from graphlore.hooks.mailbox import Mailbox, find_root
from graphlore.hooks.socket_client import Printed


def ask(arguments: list[str]) -> Printed | None:
    """What the command prints, or None if no server will answer it."""
    if not arguments or "-" in arguments:  # the server cannot read our stdin
        return None
    try:
        home, folder = settings.find_home(), Path.cwd()
        if not settings.is_on(home, "borrow_server"):
            return None
        mailbox = Mailbox(home, find_root(folder), settings.environment())
        return socket_client.run_command(mailbox, arguments, surroundings(folder))
    except (OSError, RuntimeError):  # no such folder or home: the command itself will say so
        return None


def surroundings(folder: Path) -> list[str]:
    """What an answer depends on, besides the settings. The server's must be the same."""
    return [graphlore.__version__, os.path.realpath(folder), os.environ.get("TZ", "")]
