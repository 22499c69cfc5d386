"""Giving a new memory what its repository knows already, and asking it a first question."""

import re
from collections import Counter
from functools import partial
from pathlib import Path
from typing import Any

from graphlore.capture.code.languages import language_of
from graphlore.capture.ignoring import Ignored
from graphlore.capture.importing import import_, import_decision_records
from graphlore.errors import GraphloreError
from graphlore.git import ask_git
from graphlore.verbs.brief import brief
from graphlore.verbs.recall import recall
from graphlore.verbs.verb import Call

SOURCES = ("the git history", "decision records")

_COMMITS_WAITED_FOR = 2000  # beyond that, a server finishes the vectors
_ANSWER_TOKENS = 400


def seed(call: Call, root: Path) -> list[dict[str, Any]]:
    """How each source fared. One that fails does not keep out the other."""
    if ask_git(root, "rev-parse", "--git-dir") is None:  # it might be the user's whole home
        return []
    wait = int(ask_git(root, "rev-list", "--count", "HEAD") or 0) <= _COMMITS_WAITED_FOR
    imports = (
        partial(import_.call, call.workspace, {"path": root, "wait": wait}, call.progress),
        partial(import_decision_records, call.workspace, root, call.progress, wait),
    )
    outcomes = []
    for name, run in zip(SOURCES, imports, strict=True):
        try:
            reply = run()
        except GraphloreError as error:
            outcomes.append({"source": name, "ok": False, "text": str(error)})
        else:
            if reply.data["imported"] or reply.data["skipped"] or not reply.ok:
                outcomes.append({"source": name, "ok": True, "text": reply.text} | reply.data)
    return outcomes


def first_answer(call: Call, root: Path) -> tuple[str, str]:
    """A command and what it prints: about the busiest file, if there is one."""
    common = {"max_tokens": _ANSWER_TOKENS}
    if path := _busiest_file(call, root):
        question = f"What was done in {path}?"
        asked = common | {"query": question, "kind": "commit", "limit": 3}
        reply = recall.call(call.workspace, asked, call.progress)
        return f'recall "{question}" --kind commit --limit 3', reply.text
    return "brief", brief.call(call.workspace, common).text


def _busiest_file(call: Call, root: Path) -> str | None:
    log = ask_git(root, "log", "-200", "--no-merges", "--name-only", "--format=") or ""
    ignored = Ignored(call.workspace.settings.home, root)
    busiest = [path for path, _ in Counter(log.splitlines()).most_common()]
    for path in sorted(busiest, key=lambda path: language_of(path) is None):  # code first
        is_plain = re.fullmatch(r"[\w/.-]{1,200}\.\w+", path)
        if is_plain and (root / path).is_file() and not ignored.has(path):
            return path
    return None
