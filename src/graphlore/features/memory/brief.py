"""`brief`: the project at a glance."""

from datetime import datetime
from itertools import zip_longest
from typing import Any

from graphlore.index import ledger, lexicon
from graphlore.recall.budget import clipped, pack
from graphlore.recall.excerpts import within_tokens, worth_showing
from graphlore.recall.hits import Hit, read_hit
from graphlore.recall.lines import hit_line
from graphlore.recall.outdated import with_updates
from graphlore.recall.receipts import leave_receipt
from graphlore.recall.search import search
from graphlore.reply import Reply
from graphlore.runtime.call import Call
from graphlore.runtime.verb import Arguments, verb
from graphlore.store.contract import View
from graphlore.text.fence import as_data, fenced, to_json
from graphlore.text.tokens import clip
from graphlore.util.validation import MAX_NAME_CHARS, Budget, Query

BRIEF_TOKENS = 500
_SETTLED_SHARE = 0.6  # of the budget
_MOST = 20  # of each sort
_LOOKED_AT = 200  # since some may have faded
_LINE_TOKENS = 80


class Brief(Arguments):
    focus: Query | None = None
    max_tokens: Budget | None = None


@verb(
    "focus",
    effect="reads",
    operation="search",
    section="Read",
    spool_report="problems",
    examples=["", '"the billing migration" --max-tokens 300'],
)
def brief(call: Call, arguments: Brief) -> Reply:
    """The project at a glance: pins, decisions, gotchas, recent notes. Call it once, first."""
    project, budget = call.project, arguments.max_tokens or BRIEF_TOKENS
    project.journal.refresh()
    now = project.journal.present()
    with project.journal.reading() as db:
        count = lexicon.totals(db).memories

    # This part depends only on pins and decisions, so it stays in a model's prompt cache.
    candidates = _lines(call, _latest(call, now, pinned=True) + _latest(call, now, "decision"))
    settled = pack(candidates, int(budget * _SETTLED_SHARE), _settled_text)

    focused, degraded = [], project.warnings()
    if arguments.focus:
        view = View(now, now, agent=call.agent)
        answer = search(project, arguments.focus, (), view, 5, call.progress, call.rankers)
        if (found := answer.retrieved) and answer.confidence.label != "unlikely":
            focused = [
                within_tokens(found.question, h, _LINE_TOKENS) for h in worth_showing(answer.hits)
            ]
        degraded = answer.degraded
    sorts = [_latest(call, now, kind) for kind in ("gotcha", "preference", "question", None)]
    in_turn = [hit for row in zip_longest(*sorts) for hit in row if hit]
    in_turn += _latest(call, now, "commit")  # by date, since a history is read newest first
    listed = {hit.memory.id for hit in settled}
    due = set(call.selected([hit.memory.id for hit in settled + focused + in_turn])) - listed
    rest = [hit for hit in _lines(call, focused + in_turn) if hit.memory.id in due]

    def as_text(shown: list[Hit]) -> str:
        told = sum(hit.memory.kind != "link" for hit in settled + shown)  # as `count` counts
        closing = f"{told} of {count} memories"
        closing += "; `recall` finds the rest." if told < count else "."
        parts = [
            _settled_text(settled),
            fenced([hit_line(hit) for hit in shown]) if shown else "",
            closing if count or settled or shown else "Nothing is remembered yet; use `remember`.",
            *(f"degraded: {as_data(reason)}" for reason in degraded),
        ]
        return "\n".join(filter(None, parts))

    def as_json(hits: list[Hit]) -> dict[str, Any]:
        return {
            "memories": count,
            "hits": [hit.as_json() for hit in hits],
            "elided": len(settled) + len(rest) - len(hits),
            "degraded": degraded,
        }

    others = pack(rest, budget, as_text)
    shown = settled + others
    if arguments.format == "json" and arguments.max_tokens:
        shown = pack(shown, budget, lambda hits: to_json(as_json(hits)))
    session = str(call.enclosed.get("session", ""))[:MAX_NAME_CHARS]  # a hook's
    leave_receipt(call.project, call.agent, "brief", shown, session=session)
    return Reply(as_json(shown), clip(as_text(others), budget))


def _settled_text(hits: list[Hit]) -> str:
    return f"Pinned and decided:\n{fenced([hit_line(hit) for hit in hits])}" if hits else ""


def _lines(call: Call, hits: list[Hit]) -> list[Hit]:
    distinct: dict[str, Hit] = {}
    for hit in hits:
        distinct.setdefault(hit.memory.id, hit)  # the first may be cut to fit a question
    return call.flagged([clipped(hit, _LINE_TOKENS) for hit in distinct.values()])


def _latest(call: Call, now: datetime, kind: str | None = None, pinned: bool = False) -> list[Hit]:
    project = call.project
    with project.journal.reading() as db:
        ids = ledger.current(db, now, kind, pinned, _LOOKED_AT, call.agent)
    kept = call.selected(list(ids))[:_MOST]
    hits = [hit for id in kept if (hit := read_hit(project, id, now))]
    return with_updates(project, hits, View(now, now, agent=call.agent))
