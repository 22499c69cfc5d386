"""Finds the memories to inject. This half runs where the log is, which may be a team server."""

import time
from collections.abc import Callable, Iterable
from dataclasses import replace
from datetime import datetime
from functools import partial
from typing import Literal

from pydantic import Field

from graphlore.features.sessions.capture import failures
from graphlore.features.sessions.injection import gotchas
from graphlore.features.sessions.injection.relevance import hits_for_prompt, relevant_hits
from graphlore.index import ledger
from graphlore.projection import decisions
from graphlore.recall.budget import Shorten, clipped, pack
from graphlore.recall.excerpts import within_tokens
from graphlore.recall.hits import Hit, read_hit
from graphlore.recall.lines import hit_line
from graphlore.recall.outdated import with_updates
from graphlore.recall.receipts import leave_receipt
from graphlore.recall.search import search
from graphlore.reply import Reply
from graphlore.runtime.call import Call
from graphlore.runtime.verb import Arguments, verb
from graphlore.store.contract import View
from graphlore.text.fence import fenced
from graphlore.text.times.moments import stamp
from graphlore.util.validation import Budget, Moment, Name, Names, Query

_SEARCHED = 20
_MOST = {"prompt": 4, "file": 5, "failure": 2, "recovery": 8}
_HIT_TOKENS = 350

Occasion = Literal["prompt", "file", "failure", "recovery"]
Found = tuple[list[Hit], Shorten]


class Lookup(Arguments):
    occasion: Occasion
    session: Name
    max_tokens: Budget
    within: float = Field(description="Seconds until nobody is listening")
    shown: list[Name] = Field([], max_length=5000)
    query: Query | None = None  # a prompt, or an error's lines
    paths: list[str] = Field([], max_length=200)
    ids: Names = ()  # to recover
    since: Moment | None = None  # the agent still has what its session said after this

    def is_in_context(self, hit: Hit) -> bool:
        is_own = hit.memory.body.get("session") == self.session
        return is_own and (self.since is None or hit.memory.at >= self.since)


@verb(effect="reads", operation="search", reach="service")
def hook_recall(call: Call, arguments: Lookup) -> Reply:
    """What to tell an agent now, as lines for a fence. Usually nothing."""
    deadline, project = time.monotonic() + arguments.within, call.project
    project.journal.refresh()
    hits, shorten = _FINDERS[arguments.occasion](call, arguments, project.journal.present())
    ids = [hit.memory.id for hit in hits]
    due = {*call.selected(ids), *arguments.ids}.difference(arguments.shown)
    hits = [hit for hit in hits if hit.memory.id in due]
    hits = [shorten(hit, _HIT_TOKENS) for hit in call.flagged(hits[: _MOST[arguments.occasion]])]
    hits = pack(hits, arguments.max_tokens, lambda some: fenced(list(map(hit_line, some))), shorten)
    if time.monotonic() > deadline:
        hits = []
    if hits:
        occasion = f"hook:{arguments.occasion}"
        leave_receipt(project, call.agent, occasion, hits, arguments.query, arguments.session)
    return Reply({"hits": [hit.as_json() for hit in hits]}, "\n".join(map(hit_line, hits)))


@verb(effect="reads", reach="service")
def hook_files(call: Call, arguments: Arguments) -> Reply:
    """The names of the files and folders that have gotchas."""
    found = gotchas.places_of_gotchas(call.project, call.agent).values()
    return Reply({"names": sorted({gotchas.clue(p) for places in found for p in places})}, "")


def _for_prompt(call: Call, arguments: Lookup, now: datetime) -> Found:
    view = View(now, now, agent=call.agent)
    answer = search(call.project, arguments.query or "", (), view, _SEARCHED, rankers=call.rankers)
    if answer.retrieved is None:
        return [], clipped
    hits = hits_for_prompt(answer, arguments.is_in_context)
    return hits, partial(within_tokens, answer.retrieved.question)


def _for_file(call: Call, arguments: Lookup, now: datetime) -> Found:
    found = gotchas.places_of_gotchas(call.project, call.agent)
    ids = [id for id, places in found.items() if gotchas.is_about(places, arguments.paths)]
    return _current(call, ids, now), clipped


def _for_failure(call: Call, arguments: Lookup, now: datetime) -> Found:
    """Look up the fix for this exact error. If there is none, search for notes with its words."""
    project, error = call.project, arguments.query or ""
    keys, key = project.journal.chain.keys, failures.fix_key(error.splitlines())
    with project.journal.reading() as db:
        fix = ledger.version_before(db, decisions.digest(keys, None, "key", key), stamp(now))
    if hits := _current(call, [fix.id] if fix else [], now):
        return hits, clipped
    view = replace(View(now, now, agent=call.agent), notes_only=True)
    answer = search(project, error, (), view, _SEARCHED, rankers=call.rankers)
    hits = relevant_hits(answer, by_words=True)
    return [
        h for h in hits if h.memory.kind != "episode" or not arguments.is_in_context(h)
    ], clipped


def _for_recovery(call: Call, arguments: Lookup, now: datetime) -> Found:
    """The session's own prompts, then the latest decisions."""
    with call.project.journal.reading() as db:
        decided = ledger.current(db, now, "decision", False, _MOST["recovery"], call.agent)
    return _current(call, dict.fromkeys([*arguments.ids, *decided]), now), clipped


def _current(call: Call, ids: Iterable[str], now: datetime) -> list[Hit]:
    with call.project.journal.reading() as db:
        visible = [id for id in ids if ledger.standing_for(db, id, call.agent)]
    hits = (read_hit(call.project, id, now) for id in visible)
    current = [hit for hit in hits if hit and hit.is_current]
    return with_updates(call.project, current, View(now, now, agent=call.agent))


_FINDERS: dict[Occasion, Callable[[Call, Lookup, datetime], Found]] = {
    "prompt": _for_prompt,
    "file": _for_file,
    "failure": _for_failure,
    "recovery": _for_recovery,
}
