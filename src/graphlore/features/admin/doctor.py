"""`doctor`: check each part that an answer depends on, and mend what is derived from the log."""

import os
import sqlite3
from collections.abc import Callable
from contextlib import closing
from datetime import UTC, datetime

from graphlore.errors import GraphloreError
from graphlore.features.admin.status import status
from graphlore.log.chain import CLOCK_SLACK
from graphlore.log.dates import Move
from graphlore.log.repair_record import repair_command
from graphlore.log.verify import verify
from graphlore.projection.store_check import store_agrees
from graphlore.remote.protocol import Unreachable
from graphlore.reply import Reply
from graphlore.runtime.call import Call
from graphlore.runtime.verb import Arguments, verb
from graphlore.util.database import retry_after_damage

_MENDED = "differed from the log, and was made anew"
_MINUTE = "%Y-%m-%d %H:%M UTC"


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


def check_index(call: Call) -> str:
    if call.project.journal.agrees_with_log():
        return "agrees with the log"
    call.project.journal.reindex()
    return _MENDED


def check_clock(call: Call) -> str | None:
    journal, now = call.project.journal, datetime.now(UTC)
    progress = journal.refresh()
    advice = f"if it is not {now:{_MINUTE}} now, set the clock"
    if progress.latest > now + CLOCK_SLACK:
        raise GraphloreError(
            f"event {progress.tip.seq} is dated in the future, {progress.latest:{_MINUTE}}; "
            f"{advice}. Dates are corrected once the log is writable and GRAPHLORE_REDATE is on"
        )
    ahead = [_redated(move) for move in journal.indexer.dates.moves if move.last > now]
    return "; ".join([*ahead, advice]) if ahead else None


def _redated(move: Move) -> str:
    first, last = move.first_seq, move.last_seq
    events = f"event {last} is" if first == last else f"events {first} to {last} are"
    return (
        f"{events} dated in the future, {move.last:{_MINUTE}}, "
        f"and taken as written by {move.end:{_MINUTE}}"
    )


def check_log(call: Call) -> str:
    call.project.journal.refresh(wait=True)
    verdict = verify(call.project.journal.chain)
    if verdict.fault:
        raise GraphloreError(
            f"damaged at {verdict.fault}; run `{repair_command(call.project.name)}`"
        )
    return f"{verdict.events} events, intact" + " since its repair" * bool(verdict.repairs)


def check_store(call: Call) -> str:
    project = call.project
    agrees = store_agrees(project.journal, project.projector, call.progress)
    if agrees is None:
        return f"{project.store.name}, too busy to compare with the log"
    if agrees:
        return f"{project.store.name}, up to date"
    project.projector.start_over()
    project.catch_up(progress=call.progress, vectors=False)
    return f"{project.store.name}, {_MENDED}"


def check_vectors(call: Call) -> str | None:
    vectors = call.project.vectors
    if vectors is None:
        return None
    was_unsound = vectors.in_use.discard_cache_if_unsound()
    if vectors.projector(vectors.in_use).drop_if_wrong():
        call.project.catch_up(progress=call.progress)
        return "some were damaged, and were made anew"
    return "their cache was damaged, and was emptied" if was_unsound else None


def check_vector_index(call: Call) -> str | None:
    embedder = call.project.embedder
    if not (embedder and embedder.is_ready()):
        return None
    if call.project.store.mend_vector_index(embedder.tag, len(embedder.question("doctor"))):
        return "did not suit this Neo4j or this model, and was made anew"
    return None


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
    "index": check_index,
    "log": check_log,
    "clock": check_clock,
    "store": check_store,
    "vectors": check_vectors,
    "vector index": check_vector_index,
    "model": check_model,
    "reranker": check_reranker,
}


@verb(effect="reads", reach="local", section="Start here")
def doctor(call: Call, arguments: Arguments) -> Reply:
    """Check the whole way from your agents to the store. It says what to do about each fault."""
    wanted: dict[str, Check] = CHECKS if call.has_log else {"server": check_server}
    wanted = wanted | call.workspace.catalog.checks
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
        return True, retry_after_damage(lambda: check(call))
    except (GraphloreError, OSError) as error:
        return False, str(error)
