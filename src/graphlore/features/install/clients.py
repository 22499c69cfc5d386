"""Where each client keeps its settings."""

import json
import os
import shutil
import sys
from collections.abc import Callable
from contextlib import suppress
from dataclasses import replace
from importlib.resources import files
from pathlib import Path
from typing import Any, Literal, NamedTuple

import platformdirs

from graphlore.features.importer.readers.prose import GUIDE_BEGIN
from graphlore.features.install import config_files
from graphlore.features.install.launcher import Launcher, is_our_worktree_hook
from graphlore.features.install.parts import (
    WRITTEN_BY,
    Defaults,
    Guide,
    Hooks,
    OwnFile,
    Part,
    Server,
)
from graphlore.hooks import clients as protocols
from graphlore.hooks.mailbox import digest
from graphlore.hooks.settings import environment
from graphlore.runtime.feature import Catalog

ClientName = Literal[
    "claude-code", "claude-desktop", "codex", "cursor", "vscode", "gemini", "opencode"
]
PERMISSIONS = "permissions"


class Tools(NamedTuple):
    """The names of the MCP tools, by whether the user should be asked first."""

    allowed: list[str]  # the listed ones that read or only add
    erasing: list[str]

    @classmethod
    def of(cls, catalog: Catalog) -> "Tools":
        offered = [verb for verb in catalog.verbs.values() if verb.reach in ("listed", "more")]
        erasing = [verb.name for verb in offered if verb.effect == "destroys"]
        listed = [verb.name for verb in offered if verb.reach == "listed"]
        return cls([*(name for name in listed if name not in erasing), "more"], erasing)


class Place(NamedTuple):
    launcher: Launcher
    root: Path  # the checkout
    tools: Tools
    for_user: bool = False  # in the user's own settings, and so in every repository
    has_worktrees: bool = False  # whether any repository wants Codex set up in its worktrees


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


def _gemini_home() -> Path:
    return Path(os.environ.get("GEMINI_CLI_HOME") or Path.home(), ".gemini")


def _opencode_home() -> Path:
    return Path(os.environ.get("XDG_CONFIG_HOME") or Path.home() / ".config", "opencode")


def _desktop_home() -> Path:
    if sys.platform == "darwin":
        return Path.home() / "Library/Application Support/Claude"
    return platformdirs.user_config_path("Claude", False, roaming=True)


def has_plugin(place: Place) -> bool:
    """Whether Claude Code's settings enable Graphlore's plugin. The nearest setting decides."""
    own = [place.root / ".claude" / name for name in ("settings.json", "settings.local.json")]
    plugins: dict[str, Any] = {}
    for path in [claude_home() / "settings.json", *(() if place.for_user else own)]:
        with suppress(OSError, ValueError, TypeError):
            plugins |= config_files.parse(path, config_files.read(path)).get("enabledPlugins", {})
    return any(is_on for name, is_on in plugins.items() if name.startswith("graphlore@"))


def _claude_code(place: Place) -> list[Part]:
    root = place.root
    servers, settings, guides = root / ".mcp.json", root / ".claude/settings.local.json", root
    if place.for_user:
        servers = Path(os.environ.get("CLAUDE_CONFIG_DIR") or Path.home(), ".claude.json")
        settings, guides = claude_home() / "settings.json", claude_home()
    is_plugin = has_plugin(place)  # which brings the server and the hooks
    server = "plugin_graphlore_graphlore" if is_plugin else "graphlore"
    rules = [f"mcp__{server}__{tool}" for tool in place.tools.allowed]
    entry = place.launcher.server() | {"alwaysLoad": True}  # or the model must search for tools
    return [
        Server(servers, "mcpServers", entry, is_wanted=not is_plugin),
        Hooks(settings, place.launcher.hooks("claude-code"), is_wanted=not is_plugin),
        Defaults(settings, what=PERMISSIONS, values={"permissions": {"allow": rules}}),
        Guide(guides / "CLAUDE.md"),
    ]


def _codex(place: Place) -> list[Part]:
    """It needs no permissions, since it goes by the tools' annotations."""
    folder = codex_home() if place.for_user else place.root / ".codex"
    parts = [
        _codex_server(folder, place.launcher, "graphlore"),
        Hooks(folder / "hooks.json", place.launcher.hooks("codex")),
        Guide((folder if place.for_user else place.root) / "AGENTS.md"),
    ]
    # A new worktree lacks the files above, so only the user's own settings can reach it. The
    # server has another name there, or Codex would merge it with each repository's entry.
    launcher, is_wanted = place.launcher.in_worktrees(), place.has_worktrees
    server = _codex_server(codex_home(), launcher, "graphlore-worktree")
    hooks = Hooks(
        codex_home() / "hooks.json", launcher.hooks("codex"), is_ours=is_our_worktree_hook
    )
    shared = [
        replace(part, what=f"{part.what} for worktrees", is_wanted=is_wanted, is_shared=True)
        for part in (server, hooks)
    ]
    return parts if place.for_user else parts + shared


def _codex_server(folder: Path, launcher: Launcher, name: str) -> Server:
    # Codex hands a server only the variables that are named, and its hooks all of them.
    names = sorted(f"GRAPHLORE_{name.upper()}" for name in environment() if name != "home")
    entry = launcher.server() | {"startup_timeout_sec": 60} | ({"env_vars": names} if names else {})
    entry["omit_tools_from"] = ["deferred"]  # or the model must search for tools
    # With no grace period Codex waits for its servers, so the first request has the tools. It
    # would for a `required` one too, but then refuses to run at all if Graphlore cannot start.
    values = {"mcp_optional_startup_grace_ms": 0}
    return Server(folder / "config.toml", "mcp_servers", entry, name, values=values)


def _gemini(place: Place) -> list[Part]:
    folder = _gemini_home() if place.for_user else place.root / ".gemini"
    # Gemini CLI reads no policy from a repository, and a repository's `tools.allowed` would hide
    # the user's own. So each repository has a policy among the user's, below any of theirs.
    name = "graphlore" if place.for_user else f"graphlore-{digest(str(place.root))}"
    policy = (
        f"# {WRITTEN_BY}. These tools read or only add.\n[[rule]]\n"
        f'mcpName = "graphlore"\ntoolName = {json.dumps(place.tools.allowed)}\n'
        'decision = "allow"\npriority = 0\nmodes = ["default", "autoEdit", "yolo"]\n'
    )
    return [
        Server(folder / "settings.json", "mcpServers", place.launcher.server()),
        Hooks(folder / "settings.json", place.launcher.hooks("gemini")),
        OwnFile(_gemini_home() / "policies" / f"{name}.toml", policy, what=PERMISSIONS),
        Guide((folder if place.for_user else place.root) / "GEMINI.md"),
    ]


def _opencode(place: Place) -> list[Part]:
    """It allows every tool unless it is told otherwise."""
    folder, launcher = (
        _opencode_home() if place.for_user else place.root / ".opencode",
        place.launcher,
    )
    commented, guide = folder / "opencode.jsonc", folder / "graphlore.md"
    server = launcher.server()
    entry = {"type": "local", "command": [server["command"], *server["args"]]}
    entry |= {"environment": server["env"]} if "env" in server else {}
    values = {
        "$schema": "https://opencode.ai/config.json",  # or OpenCode adds it
        "instructions": [str(guide)],
        "permission": {f"graphlore_{tool}": "ask" for tool in place.tools.erasing},
    }
    plugin = (
        files(__package__)
        .joinpath("opencode_plugin.js")
        .read_text("utf-8")
        .replace("__MILLISECONDS__", str(launcher.timeout * 1000))
        .replace("__CHECKED_TOOLS__", json.dumps(protocols.load("opencode").checked_tools))
        .replace("__COMMAND__", json.dumps(launcher.hook_words("opencode")))
    )
    # It reads the first of these, so a new AGENTS.md would hide the user's CLAUDE.md.
    read = [path for name in ("AGENTS.md", "CLAUDE.md") if (path := place.root / name).is_file()]
    has_guide = not place.for_user and read and GUIDE_BEGIN.encode() in read[0].read_bytes()
    settings = commented if commented.exists() else folder / "opencode.json"
    return [
        Server(settings, "mcp", entry, values=values, shorthands=["permission"]),
        OwnFile(folder / "plugins/graphlore.js", plugin, what="hooks"),
        Guide(guide, is_wanted=not has_guide),
    ]


def _cursor(place: Place) -> list[Part]:
    folder, entry = place.root / ".cursor", place.launcher.server("--folder", str(place.root))
    return [
        Server(folder / "mcp.json", "mcpServers", entry),
        Hooks(folder / "hooks.json", place.launcher.hooks("cursor"), values={"version": 1}),
        Guide(folder / "rules/graphlore.mdc", "---\nalwaysApply: true\n---\n"),
    ]


def _vscode(place: Place) -> list[Part]:
    entry = {"type": "stdio"} | place.launcher.server("--folder", str(place.root))
    return [
        Server(place.root / ".vscode/mcp.json", "servers", entry),
        Hooks(place.root / ".github/hooks/graphlore.json", place.launcher.hooks("vscode")),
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
        lambda root: [_gemini_home(), root / ".gemini"],
        "start a new session, and trust this folder if you are asked",
        starts_in_the_project=True,
    ),
    "opencode": Client(
        _opencode,
        "opencode",
        lambda root: [_opencode_home(), root / ".opencode"],
        "start it again",
        starts_in_the_project=True,
    ),
}
