"""The project at a glance."""

from datetime import datetime
from itertools import zip_longest
from typing import Any

from graphlore.projection import ledger, lexicon
from graphlore.recall.hits import Hit, read_hit
from graphlore.recall.lines import as_data, fenced, hit_line, to_json
from graphlore.recall.packing import pack
from graphlore.recall.search import search
from graphlore.store.contract import View
from graphlore.text.tokens import clip
from graphlore.validation import Budget, Query
from graphlore.verbs.recall import leave_receipt
from graphlore.verbs.verb import Arguments, Call, Reply, verb

_MOST = 20  # of each sort
_LINE_TOKENS = 80


class Brief(Arguments):
    focus: Query | None = None
    max_tokens: Budget | None = None


@verb("focus", effect="reads")
def brief(call: Call, arguments: Brief) -> Reply:
    """The project at a glance: pins, decisions, gotchas, recent notes. Call it once, first."""
    project = call.project
    project.journal.refresh()
    now = project.journal.present()
    with project.journal.reading() as db:
        count = lexicon.totals(db).memories
    focused, degraded = [], project.warnings()
    if arguments.focus:
        view = View(now, now, agent=call.agent)
        answer = search(project, arguments.focus, (), view, 5, call.progress)
        focused, degraded = answer.hits * (answer.confidence != "unlikely"), answer.degraded
    sorts = [_latest(call, now, kind) for kind in ("decision", "gotcha", "preference", None)]
    in_turn = [hit for row in zip_longest(*sorts) for hit in row if hit]
    ordered = [*_latest(call, now, pinned=True), *focused, *in_turn]
    hits = [
        h.cut_to(clip(h.text, _LINE_TOKENS)) for h in {h.memory.id: h for h in ordered}.values()
    ]

    def as_json(shown: list[Hit]) -> dict[str, Any]:
        listed = [hit.as_json() for hit in shown]
        elided = len(hits) - len(shown)
        return {"memories": count, "hits": listed, "elided": elided, "degraded": degraded}

    def as_text(shown: list[Hit]) -> str:
        closing = f"{len(shown)} of {count} memories; `recall` finds the rest."
        warnings = [f"degraded: {as_data(reason)}" for reason in degraded]
        if not count:
            return "\n".join(["Nothing is remembered yet; use `remember`.", *warnings])
        return "\n".join([fenced([hit_line(hit) for hit in shown]), closing, *warnings])

    budget = arguments.max_tokens or 500
    if arguments.format == "text":
        shown = pack(hits, budget, as_text)
    else:
        shown = pack(hits, arguments.max_tokens or 2000, lambda shown: to_json(as_json(shown)))
    leave_receipt(call, "brief", shown)
    return Reply(as_json(shown), clip(as_text(shown), budget))


def _latest(call: Call, now: datetime, kind: str | None = None, pinned: bool = False) -> list[Hit]:
    project = call.project
    with project.journal.reading() as db:
        ids = ledger.current(db, now, kind, pinned, _MOST, call.agent)
    return [hit for id in ids if (hit := read_hit(project, id, now))]
