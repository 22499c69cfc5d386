"""Imports what a repository already holds into a new memory, and asks it a first question."""

import re
from collections import Counter
from contextlib import suppress
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path
from typing import Any

from graphlore.checkout.git import ask_git
from graphlore.checkout.ignore_rules import Ignored
from graphlore.checkout.languages import language_of
from graphlore.errors import GraphloreError
from graphlore.features.code.index import index, is_indexed
from graphlore.features.history.follower import Follower
from graphlore.features.importer.verbs import import_decision_records
from graphlore.features.memory.brief import brief
from graphlore.features.memory.recall import recall
from graphlore.reply import Reply
from graphlore.runtime.call import Call
from graphlore.runtime.checkouts import repository_of
from graphlore.text.plurals import counted

SOURCES = ("the documents", "the git history", "decision records", "the code")

# What the user waits for. A server reads the rest in the background, and finishes the vectors.
_DOCUMENT_SECONDS, _VECTOR_SECONDS = 15, 20
_MOST_COMMITS = 5000
_MOST_DOCUMENTS = 500  # more are mostly generated or translated, and are not read unasked
_MOST_FILES, _MOST_MEGABYTES = 1000, 10  # of code; more would keep the user waiting
_ANSWER_TOKENS = 400


def is_repository(root: Path) -> bool:
    return ask_git(root, "rev-parse", "--git-dir") is not None


def seed(call: Call, root: Path) -> list[dict[str, Any]]:
    """Import each source and return its outcome. One that fails does not stop the others."""
    if not is_repository(root):  # it might be the user's whole home
        return []
    left = _Left()
    imports = (
        partial(_import_documents, call, root, left),
        partial(_import_commits, call, root, left),
        partial(import_decision_records, call.workspace, root, call.progress, wait=False),
        partial(_index_code, call),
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
    if follower := Follower.of(call):
        follower.start(left.documents, is_whole=not left.has_commits)
    if call.has_log:
        with suppress(GraphloreError):  # the first answer names what it lacks
            call.project.catch_up(_VECTOR_SECONDS, call.progress)
    return outcomes


@dataclass
class _Left:
    """What there was no time for."""

    documents: list[str] = field(default_factory=list)
    has_commits: bool = True


def _import_documents(call: Call, root: Path, left: _Left) -> Reply:
    from graphlore.features.importer.project_documents import project_documents
    from graphlore.features.importer.run import ImportRun  # late: the readers load slowly

    run, paths = ImportRun(call, None), project_documents(repository_of(call).repository.files())
    left.documents = run.read_documents(root, paths[:_MOST_DOCUMENTS], _DOCUMENT_SECONDS)
    reply = run.reply(wait_for_vectors=False)
    if left.documents:
        reply = reply.plus(
            {}, _later(call, counted(len(left.documents), "more document"), "--files")
        )
    if len(paths) > _MOST_DOCUMENTS:
        more = counted(len(paths) - _MOST_DOCUMENTS, "document")
        reply = reply.plus({}, f"Left out {more}; `graphlore import . --files` reads all.")
    return reply


def _import_commits(call: Call, root: Path, left: _Left) -> Reply:
    from graphlore.features.importer.run import ImportRun

    run = ImportRun(call, None)
    run.read_history(root, _MOST_COMMITS)
    reply = run.reply(wait_for_vectors=False)
    older = int(ask_git(root, "rev-list", "--count", "--no-merges", "HEAD") or 0) - _MOST_COMMITS
    left.has_commits = older > 0
    return reply.plus({}, _later(call, counted(older, "older commit"))) if older > 0 else reply


def _later(call: Call, what: str, option: str = "") -> str:
    command = f"`graphlore import . {option}".strip() + "`"
    if call.workspace.settings.follow_history:
        return f"{what} will be read in the background while an agent works, or now by {command}."
    return f"{what} can be read by {command}."


def _index_code(call: Call) -> Reply:
    """Index the code, unless it is indexed already, perhaps from a teammate's checkout."""
    checkout = repository_of(call)
    paths = checkout.ignored().without(filter(language_of, checkout.repository.files()))
    if not paths or is_indexed(call):
        return Reply({"imported": 0, "skipped": 0}, "")
    sizes = ((checkout.root / path).stat().st_size for path in paths)
    if len(paths) > _MOST_FILES or sum(sizes) > _MOST_MEGABYTES * 1_000_000:
        return Reply(
            {"imported": 0, "skipped": len(paths)},
            f"Not indexed, as it is over {_MOST_FILES:,} files or {_MOST_MEGABYTES} MB; "
            "run `graphlore index` when you can wait for it.",
        )
    reply = index.call(call.workspace, {}, call.progress)
    return Reply({"imported": reply.data["indexed"], "skipped": 0}, reply.text)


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
