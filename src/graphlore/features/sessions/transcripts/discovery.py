"""Finds a repository's earlier sessions in the agent clients' own folders."""

import hashlib
import json
import os
import re
from collections.abc import Iterator
from contextlib import suppress
from itertools import islice
from pathlib import Path

from graphlore.errors import InvalidInput
from graphlore.features.importer.records import Found, TranscriptFinder
from graphlore.features.sessions.transcripts import gemini, opencode
from graphlore.features.sessions.transcripts.work_folders import WorkFolders
from graphlore.hooks.fields import Json, as_object, string

_FIRST_LINES = 50  # one of which says where the session ran
_FOLDER_NAME_CHARS = 200  # Claude Code shortens a longer one


def find(root: Path) -> list[Found]:
    folders = WorkFolders(root)
    finders = (_claude_code, _claude_memory, _codex, _gemini, _opencode)
    found = []
    for finder in finders:
        with suppress(OSError, InvalidInput):  # a client's folder may be unreadable
            found.append(finder(folders))
    return [each for each in found if each.number]


def _claude_code(folders: WorkFolders) -> Found:
    """Its folder for `shop-api` starts like that for `shop/api`, so each file is asked."""
    candidates = {
        path
        for root in folders.roots
        for path in _claude_projects().glob(f"{_claude_name(root)[:_FOLDER_NAME_CHARS]}*/*.jsonl")
    }
    sessions, files = 0, []
    for path in sorted(candidates, key=lambda path: path.stat().st_mtime):
        first = next((line for line in _first_lines(path) if "cwd" in line), {})
        if folders.has(string(first, "cwd")):
            sessions += not first.get("isSidechain")
            files += [path, *sorted(path.with_suffix("").glob("subagents/*.jsonl"))]
    return Found("Claude Code session", sessions, files)


def _claude_memory(folders: WorkFolders) -> Found:
    memories = (_claude_projects() / _claude_name(root) / "memory" for root in folders.roots)
    files = sorted(path for folder in memories for path in folder.glob("*.md"))
    return Found("Claude Code memory file", len(files), files)


def _codex(folders: WorkFolders) -> Found:
    home, sessions, files = _folder("CODEX_HOME", ".codex"), 0, []
    for path in sorted(home.glob("*sessions/**/rollout-*.jsonl"), key=lambda path: path.name):
        about = as_object(next(_first_lines(path), {}).get("payload"))
        if folders.has(string(about, "cwd")):
            sessions += "subagent" not in as_object(about.get("source"))
            files.append(path)
    return Found("Codex session", sessions, files)


def _gemini(folders: WorkFolders) -> Found:
    """Older versions name a project's folder by the hash of its path."""
    hashes = {hashlib.sha256(os.fsencode(root)).hexdigest() for root in folders.roots}
    chats = [
        each
        for each in (_folder("GEMINI_CLI_HOME", "") / ".gemini").glob("tmp/*/chats")
        if each.parent.name in hashes or folders.has(gemini.folder_of(each))
    ]
    sessions = sorted(path for each in chats for path in each.glob("session-*.json*"))
    subagents = sorted(path for each in chats for path in each.glob("*/*.jsonl"))
    return Found("Gemini CLI session", len({path.stem for path in sessions}), sessions + subagents)


def _opencode(folders: WorkFolders) -> Found:
    sessions, files = 0, []
    for path in sorted(_folder("XDG_DATA_HOME", ".local/share").glob("opencode/opencode*.db")):
        with opencode.opened(path) as db:
            ours = opencode.sessions_in(db, folders)
        sessions += sum(not each["parentID"] for each in ours)
        files += [path] if ours else []
    return Found("OpenCode session", sessions, files)


def _folder(variable: str, usual: str) -> Path:
    return Path(os.environ.get(variable) or Path.home() / usual)


def _claude_projects() -> Path:
    return _folder("CLAUDE_CONFIG_DIR", ".claude") / "projects"


def _claude_name(root: Path) -> str:
    return re.sub(r"[^A-Za-z0-9]", "-", str(root))


def _first_lines(path: Path) -> Iterator[Json]:
    with suppress(OSError), path.open("rb") as file:
        for line in islice(file, _FIRST_LINES):
            with suppress(ValueError, RecursionError):
                yield as_object(json.loads(line))


TRANSCRIPT_FINDER = TranscriptFinder(find)
