"""The commands by which a client starts this very installation of Graphlore."""

import math
import re
import shlex
import sys
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from graphlore.hooks import clients
from graphlore.hooks.settings import default_home
from graphlore.settings import Settings

WORKTREES_MODULE = "graphlore.cli.worktrees"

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

    def hook_words(self, client: str) -> list[str]:
        return [*self.program, "hook", client, *(("--home", str(self.home)) if self.home else ())]

    def hook(self, client: str) -> str:
        """The hook's command as a shell line, since older clients accept no other form."""
        words = self.hook_words(client)
        if sys.platform == "win32":  # so that both cmd and Git Bash read it
            words = [word.replace("\\", "/") for word in words]
            return " ".join(w if re.fullmatch(r"[\w:./-]+", w) else f'"{w}"' for w in words)
        return shlex.join(words)

    def hooks(self, client: str) -> dict[str, dict[str, Any]]:
        """For each event that the client has, our entry in its settings."""
        protocol, command = clients.load(client), self.hook(client)
        return {
            event: protocol.entry(
                moment, command, _END_SECONDS if moment == "end" else self.timeout
            )
            for event, moment in protocol.moments.items()
            if moment not in protocol.unreported
        }

    def in_worktrees(self) -> "Launcher":
        """The same commands, which do nothing outside the worktrees that are set up."""
        return replace(self, program=(*self.program[:-1], WORKTREES_MODULE))


def is_our_hook(handler: object) -> bool:
    """Whether any installation of Graphlore wrote it, so that a second `init` replaces it."""
    if not isinstance(handler, dict):
        return False
    arguments = handler.get("args")
    words = [handler.get("command"), *(arguments if isinstance(arguments, list) else ())]
    return bool(_OURS.search(" ".join(map(str, words))))


def is_our_worktree_hook(handler: object) -> bool:
    return isinstance(handler, dict) and f" {WORKTREES_MODULE} hook " in str(handler.get("command"))
