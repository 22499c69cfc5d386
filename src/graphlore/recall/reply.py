"""An answer as the text or the JSON that the caller gets."""

from dataclasses import replace
from typing import Any

from graphlore.recall.hits import Hit
from graphlore.recall.lines import as_data, fenced, hit_line, to_json
from graphlore.recall.packing import pack
from graphlore.recall.search import Answer
from graphlore.text.tokens import clip, count_tokens

_NOTHING_KNOWN = "Nothing is known about that."


def text_reply(answer: Answer, budget: int, explain: bool) -> tuple[str, list[Hit]]:
    answer = _with_short_warnings(answer, budget // 2)
    warnings = [f"degraded: {as_data(reason)}" for reason in answer.degraded]
    diagnostics = [clip(to_json(_diagnostics(answer)), budget // 4)] if explain else []
    if not answer.hits or (answer.confidence == "unlikely" and not explain):
        verdict = [_NOTHING_KNOWN] if answer.searched else []
        return clip("\n".join(verdict + warnings + diagnostics), budget), []

    def render(hits: list[Hit]) -> str:
        lines = [
            hit_line(hit) + (f"\n  why: {to_json(_why(hit))}" if explain else "") for hit in hits
        ]
        closing = f"confidence: {answer.confidence}"
        if elided := len(answer.hits) - len(hits):
            closing += f"; {elided} more with a higher max_tokens"
        return "\n".join([fenced(lines), closing, *warnings, *diagnostics])

    shown = pack(answer.hits, budget, render)
    return clip(render(shown), budget), shown


def json_reply(
    answer: Answer, budget: int | None, explain: bool
) -> tuple[dict[str, Any], list[Hit]]:
    def build(hits: list[Hit]) -> dict[str, Any]:
        reply = {
            "hits": [hit.as_json() | ({"why": _why(hit)} if explain else {}) for hit in hits],
            "confidence": answer.confidence,
            "elided": len(answer.hits) - len(hits),
            "degraded": answer.degraded,
        }
        return reply | {"explain": _diagnostics(answer)} if explain else reply

    if budget is None:
        return build(answer.hits), answer.hits
    answer = _with_short_warnings(answer, (budget - 32) // 2)
    explain = explain and count_tokens(to_json(build([]))) <= budget
    shown = pack(answer.hits, budget, lambda hits: to_json(build(hits)))
    return build(shown), shown


def _with_short_warnings(answer: Answer, tokens: int) -> Answer:
    reasons = answer.degraded[: max(1, tokens // 12)]
    return replace(answer, degraded=[clip(reason, tokens // len(reasons)) for reason in reasons])


def _why(hit: Hit) -> dict[str, float]:
    return {name: round(share, 2) for name, share in hit.signals.items() if round(share, 2)}


def _diagnostics(answer: Answer) -> dict[str, Any]:
    found = answer.gathered
    return {
        "lanes": {
            name: {"found": len(scores), "ms": round(1000 * found.seconds[name], 1)}
            for name, scores in found.lanes.items()
        },
        "terms": list(answer.question.terms),
        "entities": list(answer.question.entities),
    }
