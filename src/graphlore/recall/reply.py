"""Render an answer as text or as JSON."""

import re
from collections.abc import Collection
from dataclasses import replace
from functools import partial
from typing import Any

from graphlore.recall.budget import clipped, pack
from graphlore.recall.excerpts import trimmed, within_tokens, without_repeats, worth_showing
from graphlore.recall.hits import Hit, iso
from graphlore.recall.lines import hit_lines
from graphlore.recall.path import path_lines
from graphlore.recall.question import Question
from graphlore.recall.retrieval import Retrieved
from graphlore.recall.search import Answer
from graphlore.text.fence import as_data, fenced, to_json
from graphlore.text.tokens import clip, count_tokens

TEXT_TOKENS = 1500
_WEAK_TOKENS = 60
_ASKS_WHO = re.compile(r"\b(?:who|whom|whose|authors?)\b", re.IGNORECASE)


def text_reply(
    answer: Answer, max_tokens: int | None, explain: bool, off: Collection[str]
) -> tuple[str, list[Hit]]:
    """The text, and the hits in it. Weak hits are left out, unless `max_tokens` is given."""
    budget = max_tokens or TEXT_TOKENS
    answer, found = _with_short_warnings(answer, budget // 2), answer.retrieved
    notes = [f"degraded: {as_data(reason)}" for reason in answer.degraded]
    if explain and found:
        notes.append(clip(as_data(to_json(_diagnostics(found))), budget // 4))
    is_unlikely = answer.confidence.label == "unlikely" and not explain
    if found is None or not answer.hits or (is_unlikely and not answer.confidence.is_in_doubt):
        return clip("\n".join([_why_nothing(answer), *notes]), budget), []
    if is_unlikely:
        return _weak_reply(answer, found.question, budget, notes)

    question = found.question
    hits = answer.hits
    if not (question.shape.about_change or "duplicates" in off):  # A, B, A is a history
        hits = without_repeats(hits)
    distinct = len(hits)
    if not (max_tokens or explain or "trim" in off):
        hits = trimmed(hits, question)

    def render(shown: list[Hit]) -> str:
        ordered = _in_order(shown) if question.shape.about_change else shown
        lines = hit_lines(ordered, question.view.now, bool(_ASKS_WHO.search(question.text)))
        if explain:
            lines = [f"{line}\n  why: {_why(h, 1)}" for line, h in zip(lines, ordered, strict=True)]
        lines += [] if "traversal" in off else path_lines(shown, question)
        closing = [f"confidence: {answer.confidence.label}"]
        if repeats := len(answer.hits) - distinct:
            closing.append(f"{repeats} repeated")
        if left_out := distinct - len(shown):
            how = "more: raise max_tokens" if max_tokens else "weaker: set max_tokens"
            closing.append(f"{left_out} {how}")
        heading = ["Timeline, oldest first:"] if question.shape.about_change else []
        return "\n".join([*heading, fenced(lines), "; ".join(closing), *notes])

    shown = pack(hits, budget, render, partial(within_tokens, question))
    return render(shown) if shown else clip(render(shown), budget), shown


def json_reply(
    answer: Answer, budget: int | None, explain: bool
) -> tuple[dict[str, Any], list[Hit]]:
    found = answer.retrieved

    def build(hits: list[Hit]) -> dict[str, Any]:
        reply = {
            "hits": [hit.as_json() | ({"why": _why(hit, 4)} if explain else {}) for hit in hits],
            "confidence": answer.confidence.label,
            "elided": len(answer.hits) - len(hits),
            "degraded": answer.degraded,
        }
        if hits and found and found.question.shape.about_change:
            steps = _in_order(worth_showing(hits))
            reply["timeline"] = [{"id": h.memory.id, "at": iso(h.memory.at)} for h in steps]
        return reply | {"explain": _diagnostics(found)} if explain and found else reply

    if budget is None:
        return build(answer.hits), answer.hits
    answer = _with_short_warnings(answer, (budget - 32) // 2)
    explain = explain and count_tokens(to_json(build([]))) <= budget
    shorten = partial(within_tokens, found.question) if found else clipped
    shown = pack(answer.hits, budget, lambda hits: to_json(build(hits)), shorten)
    return build(shown), shown


def _weak_reply(
    answer: Answer, question: Question, budget: int, notes: list[str]
) -> tuple[str, list[Hit]]:
    """Only the nearest hit, in one line, since saying that nothing is known might be false."""
    name = answer.confidence.unknown_name
    opening = f"No memory mentions {as_data(clip(name, 12))}." if name else "Nothing matches well."

    def render(shown: list[Hit]) -> str:
        nearest = [fenced(hit_lines(shown, question.view.now))] if shown else []
        return "\n".join([opening, *nearest, "confidence: unlikely", *notes])

    shorten = partial(within_tokens, question)
    hit = shorten(answer.hits[0], _WEAK_TOKENS).flagged("weak")
    shown = pack([replace(hit, text=" ".join(hit.text.split()))], budget, render, shorten)
    return clip(render(shown), budget), shown


def _why_nothing(answer: Answer) -> str:
    if answer.degraded:
        return "Nothing was found." if answer.retrieved else "Memory could not be searched."
    return f"Nothing is known about {as_data(clip(answer.confidence.unknown_name or 'that', 12))}."


def _in_order(hits: list[Hit]) -> list[Hit]:
    return sorted(hits, key=lambda hit: (hit.memory.at, hit.memory.event.seq))


def _with_short_warnings(answer: Answer, tokens: int) -> Answer:
    reasons = answer.degraded[: max(1, tokens // 12)]
    return replace(answer, degraded=[clip(reason, tokens // len(reasons)) for reason in reasons])


def _why(hit: Hit, digits: int) -> dict[str, float]:
    return {
        name: round(share, digits) for name, share in hit.signals.items() if round(share, digits)
    }


def _diagnostics(found: Retrieved) -> dict[str, Any]:
    gathered, question = found.gathered, found.question
    return {
        "chance": round(found.confidence.chance, 4),
        "lanes": {
            str(lane): {"found": len(scores), "ms": round(1000 * gathered.seconds[lane.name], 1)}
            for lane, scores in gathered.lanes.items()
        },
        "terms": list(question.counts),
        "entities": [*question.entities, *question.speakers],
        "span": question.span and [iso(moment) for moment in question.span],
        "clues": {name: round(value, 4) for name, value in (found.confidence.clues or {}).items()},
    }
