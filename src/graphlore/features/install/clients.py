"""Where each client keeps its settings."""

import os
import shutil
import sys
from collections.abc import Callable
from pathlib import Path
from typing import Literal, NamedTuple

import platformdirs

from graphlore.features.install.launcher import Launcher
from graphlore.features.install.parts import Guide, Hooks, Part, Server
from graphlore.hooks.mailbox import digest
from graphlore.hooks.settings import environment

ClientName = Literal["claude-code", "claude-desktop", "codex", "cursor", "vscode", "gemini"]


class Place(NamedTuple):
    launcher: Launcher
    root: Path  # the checkout
    for_user: bool = False  # in the user's own settings, and so in every repository


class Client(NamedTuple):
    parts: Callable[[Place], list[Part]]
    program: str | None
    folders: Callable[[Path], list[Path]]  # that show it to be in use, given the checkout
    next_step: str
    starts_in_the_project: bool = False  # so one entry can serve every repository

    def is_found(self, root: Path) -> bool:
        on_path = self.program and shutil.which(self.program)
        return bool(on_path) or any(folder.is_dir() for folder in self.folders(root))


def claude_home() -> Path:
    return Path(os.environ.get("CLAUDE_CONFIG_DIR") or Path.home() / ".claude")


def codex_home() -> Path:
    return Path(os.environ.get("CODEX_HOME") or Path.home() / ".codex")


def _desktop_home() -> Path:
    if sys.platform == "darwin":
        return Path.home() / "Library/Application Support/Claude"
    return platformdirs.user_config_path("Claude", False, roaming=True)


def _claude_code(place: Place) -> list[Part]:
    root = place.root
    servers, hooks, guides = root / ".mcp.json", root / ".claude/settings.local.json", root
    if place.for_user:
        servers = Path(os.environ.get("CLAUDE_CONFIG_DIR") or Path.home(), ".claude.json")
        hooks, guides = claude_home() / "settings.json", claude_home()
    return [
        Server(servers, "mcpServers", place.launcher.server()),
        Hooks(hooks, place.launcher.hooks("claude-code")),
        Guide(guides / "CLAUDE.md"),
    ]


def _codex(place: Place) -> list[Part]:
    folder = codex_home() if place.for_user else place.root / ".codex"
    # Codex hands a server only the variables that are named, and its hooks all of them.
    names = sorted(f"GRAPHLORE_{name.upper()}" for name in environment() if name != "home")
    entry = place.launcher.server() | ({"env_vars": names} if names else {})
    return [
        Server(folder / "config.toml", "mcp_servers", entry),
        Hooks(folder / "hooks.json", place.launcher.hooks("codex")),
        Guide((folder if place.for_user else place.root) / "AGENTS.md"),
    ]


def _gemini(place: Place) -> list[Part]:
    folder = (Path.home() if place.for_user else place.root) / ".gemini"
    return [
        Server(folder / "settings.json", "mcpServers", place.launcher.server()),
        Guide((folder if place.for_user else place.root) / "GEMINI.md"),
    ]


def _cursor(place: Place) -> list[Part]:
    entry = place.launcher.server("--folder", str(place.root))
    return [
        Server(place.root / ".cursor/mcp.json", "mcpServers", entry),
        Guide(place.root / ".cursor/rules/graphlore.mdc", "---\nalwaysApply: true\n---\n"),
    ]


def _vscode(place: Place) -> list[Part]:
    entry = {"type": "stdio"} | place.launcher.server("--folder", str(place.root))
    return [
        Server(place.root / ".vscode/mcp.json", "servers", entry),
        Guide(place.root / ".github/copilot-instructions.md"),
    ]


def _claude_desktop(place: Place) -> list[Part]:
    """It has no current project, so each repository is a server of its own."""
    label = "".join(filter(str.isalnum, place.root.name.encode("ascii", "ignore").decode()))
    name = f"graphlore-{label[:16].lower()}-{digest(str(place.root))[:4]}"
    entry = place.launcher.server("--folder", str(place.root))
    return [Server(_desktop_home() / "claude_desktop_config.json", "mcpServers", entry, name)]


CLIENTS: dict[ClientName, Client] = {
    "claude-code": Client(
        _claude_code,
        "claude",
        lambda root: [claude_home(), root / ".claude"],
        "start a new session, and approve the graphlore server if you are asked",
        starts_in_the_project=True,
    ),
    "claude-desktop": Client(
        _claude_desktop, None, lambda root: [_desktop_home()], "quit it, and start it again"
    ),
    "codex": Client(
        _codex,
        "codex",
        lambda root: [codex_home(), root / ".codex"],
        "trust this project, then trust the new hooks in /hooks, or they are skipped",
        starts_in_the_project=True,
    ),
    "cursor": Client(
        _cursor,
        "cursor",
        lambda root: [Path.home() / ".cursor", root / ".cursor"],
        "enable the graphlore server in its MCP settings",
    ),
    "vscode": Client(
        _vscode,
        "code",
        lambda root: [Path.home() / ".vscode", root / ".vscode"],
        "start and trust the graphlore server, under MCP: List Servers",
    ),
    "gemini": Client(
        _gemini,
        "gemini",
        lambda root: [Path.home() / ".gemini", root / ".gemini"],
        "start a new session; /mcp lists the server",
        starts_in_the_project=True,
    ),
}
