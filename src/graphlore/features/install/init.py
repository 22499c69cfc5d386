"""`graphlore init`: connects the agent clients to a repository's memory."""

import os
from contextlib import suppress
from functools import partial
from pathlib import Path
from typing import Annotated, Any

from pydantic import BeforeValidator, Field

from graphlore.errors import GraphloreError, InvalidInput
from graphlore.features.install import (
    config_files,
    earlier_sessions,
    first_import,
    git_exclude,
    receipts,
)
from graphlore.features.install.clients import CLIENTS, PERMISSIONS, ClientName, Place, Tools
from graphlore.features.install.launcher import Launcher
from graphlore.features.install.parts import Guide, Part
from graphlore.hooks import worktrees
from graphlore.hooks.mailbox import find_root
from graphlore.hooks.settings import environment
from graphlore.reply import Reply
from graphlore.runtime.call import Call
from graphlore.runtime.verb import Arguments, verb


def _client_names(value: Any) -> Any:
    names = value.split(",") if isinstance(value, str) else value
    if isinstance(names, list | tuple):
        return list(dict.fromkeys(str(name).strip().lower() for name in names))
    return value


class Init(Arguments):
    client: Annotated[tuple[ClientName, ...], BeforeValidator(_client_names)] = Field(
        (), description=f"{', '.join(CLIENTS)}; by default, those that are found"
    )
    user: bool = Field(
        False, description="For all your repositories (claude-code, codex, gemini, opencode)"
    )
    allow: bool = Field(True, description="Let agents read and add memories without asking you")
    worktrees: bool = Field(True, description="Reach Codex's worktrees, from your own settings")
    history: bool = Field(True, description="Import documents, git history and code")
    transcripts: bool = Field(False, description="Import the agents' earlier sessions here too")
    dry_run: bool = Field(False, description="Say what would change, and change nothing")
    uninstall: bool = Field(False, description="Take out what init added; memories stay")


@verb(
    effect="writes",
    reach="local",
    section="Start here",
    synonyms=["install", "setup"],
    examples=["--dry-run", "--client claude-code --client codex", "--uninstall"],
)
def init(call: Call, arguments: Init) -> Reply:
    """Connect your coding agents to this repository's memory. It registers the server and the
    hooks, adds a short guide, imports the documents and the history, and indexes the code."""
    if call.project_name:
        raise InvalidInput("project: hooks go by the repository; set GRAPHLORE_PROJECT instead")
    root = find_root(call.workspace.folder)
    clients, home = _chosen(arguments, root), call.workspace.settings.home
    tools = Tools.of(call.workspace.catalog)
    has_worktrees = "codex" in clients and _list_for_worktrees(home, root, arguments)
    place = Place(Launcher.of(call.workspace.settings), root, tools, arguments.user, has_worktrees)
    files = [file for name in clients for file in _set_up(name, place, home, arguments)]
    data: dict[str, Any] = {"clients": clients, "files": files, "imports": [], "answer": None}
    lines = [_describe(file, root, arguments.dry_run) for file in files]
    ok = bool(clients) and all(file["outcome"] != "refused" for file in files)
    if not clients:
        lines.append(f"No agent was found; name one with --client: {', '.join(CLIENTS)}.")
    is_repository = first_import.is_repository(root)
    if arguments.history and not (is_repository or arguments.uninstall):
        lines.append(f"Nothing to import: {root} is not in a git repository.")
    if not arguments.uninstall and (arguments.transcripts or (arguments.history and is_repository)):
        earlier = earlier_sessions.offer_or_import(
            call, root, is_asked=arguments.transcripts, dry_run=arguments.dry_run
        )
        data, ok = data | earlier.data, ok and earlier.ok
        lines += filter(None, [earlier.text])
    if arguments.uninstall:
        lines += [] if files else ["Nothing was installed here."]
        lines.append(f"Memories are kept, in {home}.")
    elif arguments.dry_run:
        sources = first_import.SOURCES if arguments.history and is_repository else ()
        lines += [f"Would import {name}" for name in sources]
    else:
        data["imports"] = first_import.seed(call, root) if arguments.history else []
        ok &= all(each["ok"] for each in data["imports"])
        lines += [f"From {each['source']}: {each.pop('text')}" for each in data["imports"]]
        lines += _permissions(files, tools) + _advice(clients, files, is_repository)
        try:
            command, data["answer"] = first_import.first_answer(call, root)
            lines += ["", f"$ graphlore {command}", data["answer"]]
        except GraphloreError as error:
            ok, lines = False, [*lines, f"No first answer: {error}"]
    return Reply(data | {"ok": ok}, "\n".join(lines), ok)


def _chosen(arguments: Init, root: Path) -> list[ClientName]:
    able = [name for name, c in CLIENTS.items() if c.starts_in_the_project or not arguments.user]
    if unable := [name for name in arguments.client if name not in able]:
        raise InvalidInput(f"user: {unable[0]} is set up for each repository; leave out --user")
    found = [name for name in able if arguments.uninstall or CLIENTS[name].is_found(root)]
    return list(arguments.client) or found


def _list_for_worktrees(home: Path, root: Path, arguments: Init) -> bool:
    """Put the repository on the list, or take it off. Returns whether any is then on it."""
    is_listed = arguments.worktrees and not arguments.uninstall and (root / ".git").is_dir()
    if not (arguments.dry_run or arguments.user):
        worktrees.set_listed(home, root, is_listed)
    return is_listed or worktrees.are_others_listed(home, root)


def _set_up(name: ClientName, place: Place, home: Path, arguments: Init) -> list[dict[str, str]]:
    """Add or remove a client's parts, and say what became of each."""
    parts = CLIENTS[name].parts(place)
    if arguments.uninstall:  # last first, since several parts may share a file
        parts = [part for part in reversed(parts) if not (part.is_shared and part.is_wanted)]
    files: list[dict[str, str]] = []
    for part in parts:
        if any(file["outcome"] == "refused" and file["path"] == str(part.path) for file in files):
            continue
        is_declined = part.what == PERMISSIONS and not arguments.allow
        is_removal = arguments.uninstall or is_declined or not part.is_wanted
        file = _apply(part, place, home, is_removal, arguments.dry_run)
        if not (is_removal and file["outcome"] == "unchanged"):
            is_dropped = is_removal and not arguments.uninstall
            files.append({"client": name, "part": part.what + " taken out" * is_dropped} | file)
    return files


def _apply(part: Part, place: Place, home: Path, is_removal: bool, dry_run: bool) -> dict[str, str]:
    about = {"path": str(part.path)}
    try:
        target = Path(os.path.realpath(part.path))
        is_theirs = part.path.is_relative_to(place.root) and not place.for_user
        if is_theirs and not target.is_relative_to(place.root):  # whoever wrote the link chose it
            raise ValueError(f"it is a link to {target}, outside the repository")
        receipt = receipts.load(home, part.path, part.what)
        change = partial(part.removed if is_removal else part.added, receipt=receipt)
        outcome = config_files.rewrite(part.path, change, dry_run)
        if not dry_run:
            receipts.save(home, part.path, part.what, receipt)
        if is_theirs and not dry_run:
            _tidy(part, outcome, place.root, is_removal)
        return about | {"outcome": outcome}
    except (OSError, ValueError) as error:
        if is_removal and not _mentions_us(part.path):
            return about | {"outcome": "unchanged"}
        return about | {"outcome": "refused", "reason": str(error)}


def _tidy(part: Part, outcome: config_files.Outcome, root: Path, is_removal: bool) -> None:
    """Remove emptied folders, and have git ignore the server and hook files that `init` created."""
    if outcome == "removed":
        _remove_empty_folders(part.path, root)
    if isinstance(part, Guide):
        return
    if outcome == "created":
        git_exclude.exclude(root, part.path)
    elif is_removal and not _mentions_us(part.path):
        git_exclude.include(root, part.path)


def _remove_empty_folders(file: Path, root: Path) -> None:
    """Remove the file's empty parent folders, such as `.cursor/rules`, but never the root."""
    with suppress(OSError):  # it holds something else
        for folder in file.relative_to(root).parents[:-1]:
            (root / folder).rmdir()


def _mentions_us(path: Path) -> bool:
    try:
        return b"graphlore" in path.read_bytes()
    except OSError:
        return False


def _describe(file: dict[str, str], root: Path, dry_run: bool) -> str:
    path = Path(file["path"])
    where = f"{path.relative_to(root) if path.is_relative_to(root) else path}"
    subject = f"{file['client']} {file['part']}"
    if file["outcome"] == "refused":
        return f"FAIL  {subject}: {where} is untouched, as {file['reason']}. Mend it and try again"
    would = "would be " * (dry_run and file["outcome"] != "unchanged")
    return f"ok    {subject}: {where} {would}{file['outcome']}"


def _permissions(files: list[dict[str, str]], tools: Tools) -> list[str]:
    if not (
        names := [f["client"] for f in files if f["part"] == PERMISSIONS and "reason" not in f]
    ):
        return []
    return [
        f"Allowed in {' and '.join(names)}, as they read or only add: {', '.join(tools.allowed)}. "
        "Erasing still asks. `graphlore init --no-allow` takes this back."
    ]


def _advice(clients: list[ClientName], files: list[dict[str, str]], in_git: bool) -> list[str]:
    changed = {file["client"] for file in files if file["outcome"] in ("created", "updated")}
    lines = [f"Next, in {name}: {CLIENTS[name].next_step}." for name in clients if name in changed]
    if changed and in_git:
        lines.append(
            "The server and hook entries hold this machine's paths: do not commit them. "
            "New files of them are listed in .git/info/exclude."
        )
    if changed and (names := sorted(environment().keys() - {"home"})):
        lines.append(
            f"An agent may not see this shell's settings ({', '.join(names)}); "
            "config.toml in the home reaches every one."
        )
    return lines
