"""`doctor`'s count of the recent sessions in this checkout that hooks captured and answered."""

import json
import re
import time
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

from graphlore.features.install.clients import claude_home, codex_home
from graphlore.runtime import hook_notes
from graphlore.runtime.call import Call
from graphlore.runtime.hook_dispatch import mailbox_of

_DAYS = 7


def check_sessions(call: Call) -> str | None:
    """The clients' transcripts show the sessions in which no hook ran at all."""
    mailbox, since = mailbox_of(call.workspace), time.time() - _DAYS * 86_400
    seen = {}
    for path in _recent(mailbox.folder, "sessions/*/work.json", since):
        with suppress(ValueError, KeyError):
            work = json.loads(path.read_bytes())
            seen[work["session"]] = work["captured"]
    missed = {*_of_claude(mailbox.root, since), *_of_codex(mailbox.root, since)} - seen.keys()
    if not (seen or missed):
        return None
    captured = sum(map(bool, seen.values()))
    received = sum(bool(hook_notes.read(mailbox, session, hook_notes.RECEIVED)) for session in seen)
    counts = f"{len(seen) + len(missed)} in the last {_DAYS} days"
    counts += f", {captured} captured, {received} received memory"
    why = f"; no hook ran in {len(missed)} (before `init`, paused, or hooks not trusted)"
    return counts + why * bool(missed)


def _of_claude(root: Path, since: float) -> Iterator[str]:
    folder = claude_home() / "projects" / re.sub(r"[^A-Za-z0-9]", "-", str(root))
    names = (path.stem for path in _recent(folder, "*.jsonl", since))
    return (name for name in names if not name.startswith("agent-"))


def _of_codex(root: Path, since: float) -> Iterator[str]:
    for path in _recent(codex_home(), "sessions/*/*/*/rollout-*.jsonl", since):
        with suppress(OSError, ValueError, LookupError, TypeError), path.open("rb") as file:
            meta = json.loads(file.readline())["payload"]
            is_subagent = isinstance(meta["source"], dict) if "source" in meta else False
            if Path(meta["cwd"]).is_relative_to(root) and not is_subagent:
                yield str(meta["id"])


def _recent(folder: Path, pattern: str, since: float) -> Iterator[Path]:
    for path in folder.glob(pattern):
        with suppress(OSError):
            if path.stat().st_mtime >= since:
                yield path
