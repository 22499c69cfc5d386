"""The commands by which a client starts this very installation of Graphlore."""

import math
import re
import shlex
import sys
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from graphlore.hooks import clients
from graphlore.hooks.settings import default_home
from graphlore.hooks.tools import ACTIONS
from graphlore.settings import Settings

_CLIENT = "|".join(clients.NAMES)
_OURS = re.compile(rf"""(?:^|[\s/\\'"])graphlore(?:\.exe)?['"]? hook (?:{_CLIENT})\b""")
_SLACK_SECONDS = 6  # a hook keeps its own time, and the client's limit is only a backstop
_END_SECONDS = 3  # the most that Codex allows


@dataclass(frozen=True)
class Launcher:
    program: tuple[str, ...]
    home: Path | None  # unless it is the default; a client may lack the shell's variables
    timeout: int

    @classmethod
    def of(cls, settings: Settings) -> "Launcher":
        # With -P, no file of the repository can stand in for a module.
        program = (sys.executable, "-P", "-m", "graphlore")
        home = None if settings.home == default_home() else settings.home
        return cls(program, home, math.ceil(settings.hook_timeout) + _SLACK_SECONDS)

    def server(self, *options: str) -> dict[str, Any]:
        entry = {"command": self.program[0], "args": [*self.program[1:], "serve", *options]}
        return entry | ({"env": {"GRAPHLORE_HOME": str(self.home)}} if self.home else {})

    def hook(self, client: str) -> str:
        """The hook's command as a shell line, since older clients accept no other form."""
        words = [*self.program, "hook", client, *(("--home", str(self.home)) if self.home else ())]
        if sys.platform == "win32":  # so that both cmd and Git Bash read it
            words = [word.replace("\\", "/") for word in words]
            return " ".join(w if re.fullmatch(r"[\w:./-]+", w) else f'"{w}"' for w in words)
        return shlex.join(words)

    def hooks(self, client: str) -> dict[str, dict[str, Any]]:
        """For each event that the client has, our group of hooks."""
        groups: dict[str, dict[str, Any]] = {}
        protocol = clients.load(client)
        for event, moment in protocol.moments.items():
            seconds = _END_SECONDS if moment == "end" else self.timeout
            handler = {"type": "command", "command": self.hook(client), "timeout": seconds}
            matcher = {"matcher": "|".join(ACTIONS)} if moment == "before_tool" else {}
            if moment not in protocol.unreported:
                groups[event] = matcher | {"hooks": [handler]}
        return groups


def is_our_hook(handler: object) -> bool:
    """Whether any installation of Graphlore wrote it, so that a second `init` replaces it."""
    if not isinstance(handler, dict):
        return False
    arguments = handler.get("args")
    words = [handler.get("command"), *(arguments if isinstance(arguments, list) else ())]
    return bool(_OURS.search(" ".join(map(str, words))))
