"""Checking each part that an answer depends on."""

import os
import sqlite3
from collections.abc import Callable
from contextlib import closing
from pkgutil import resolve_name

from graphlore.database import healing
from graphlore.errors import GraphloreError
from graphlore.log.verify import verify
from graphlore.remote.wire import Unreachable
from graphlore.verbs.status import status
from graphlore.verbs.verb import Arguments, Call, Reply, verb


def check_home(call: Call) -> str:
    secret = call.project.settings.home / "secret"
    if os.name == "posix" and secret.stat().st_mode & 0o077:
        raise GraphloreError(f"other users can read {secret}; run chmod 600 on it")
    return f"{call.project.settings.home}, project {call.project.name}"


def check_sqlite(call: Call) -> str:
    with closing(sqlite3.connect(":memory:")) as db:
        try:
            db.execute("CREATE VIRTUAL TABLE probe USING fts5 (text)")
        except sqlite3.Error:
            raise GraphloreError("this Python's SQLite lacks FTS5; use another Python") from None
    return sqlite3.sqlite_version


def check_log(call: Call) -> str:
    call.project.journal.refresh(wait=True)
    verdict = verify(call.project.journal.chain)
    if verdict.fault:
        raise GraphloreError(
            f"damaged at {verdict.fault}; `graphlore restore --replace` brings a backup back"
        )
    return f"{verdict.events} events, intact"


def check_store(call: Call) -> str:
    project = call.project
    project.catch_up(progress=call.progress, vectors=False)
    if project.graph.start_over_if_incomplete():
        project.catch_up(progress=call.progress, vectors=False)
    return f"{project.store.name}, up to date"


def check_model(call: Call) -> str:
    if call.project.vectors is None:
        return "off, so paraphrases are not found"
    embedder = call.project.vectors.wanted
    return f"{embedder.name}, {len(embedder.question('doctor'))} dimensions"


def check_reranker(call: Call) -> str:
    reranker = call.project.reranker
    if reranker is None:
        return "off"
    reranker.scores("doctor", ["doctor"])
    return reranker.name


def check_server(call: Call) -> str:
    try:
        state = status.call(call.workspace, {"project": call.project_name}).data
    except Unreachable as error:
        raise GraphloreError(f"{error}; start it, or correct GRAPHLORE_SERVER") from None
    if state["spooled"] or state["refused"]:
        raise GraphloreError("some writes are not delivered; run `graphlore spool`")
    return f"{state['server']}, project {state['project']}"


Check = Callable[[Call], str | None]  # None if it has nothing to say

CHECKS: dict[str, Check] = {
    "home": check_home,
    "sqlite": check_sqlite,
    "log": check_log,
    "store": check_store,
    "model": check_model,
    "reranker": check_reranker,
}


@verb(effect="reads", reach="local")
def doctor(call: Call, arguments: Arguments) -> Reply:
    """Check the whole way from your agents to the store. It says what to do about each fault."""
    wanted: dict[str, Check] = {"server": check_server} if call.workspace.server else CHECKS
    wanted = wanted | resolve_name("graphlore.catalog:CHECKS")
    outcomes = [(name, *_outcome(check, call)) for name, check in wanted.items()]
    results = [(name, passed, detail) for name, passed, detail in outcomes if detail is not None]
    ok = all(passed for _, passed, _ in results)
    checks = [{"name": name, "ok": passed, "detail": detail} for name, passed, detail in results]
    lines = [
        f"{'ok  ' if passed else 'FAIL'}  {name}: {detail}" for name, passed, detail in results
    ]
    return Reply({"ok": ok, "checks": checks}, "\n".join(lines), ok)


def _outcome(check: Check, call: Call) -> tuple[bool, str | None]:
    try:
        return True, healing(lambda: check(call))
    except (GraphloreError, OSError) as error:
        return False, str(error)
