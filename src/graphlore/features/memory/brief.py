"""`brief`: a card of the project, put together from the parts that features provide."""

from collections.abc import Iterable, Sequence
from itertools import chain
from typing import Any

from graphlore.features.memory.brief_parts import LINE_TOKENS, Briefing, BriefPart, Line
from graphlore.index import lexicon
from graphlore.recall.budget import clipped, pack
from graphlore.recall.excerpts import within_tokens, worth_showing
from graphlore.recall.hits import Hit
from graphlore.recall.lines import hit_line
from graphlore.recall.outdated import updates_first
from graphlore.recall.receipts import leave_receipt
from graphlore.recall.search import search
from graphlore.remote.caller import FROM_CONSOLE
from graphlore.reply import Reply
from graphlore.runtime.call import Call
from graphlore.runtime.verb import Arguments, verb
from graphlore.store.contract import View
from graphlore.text.fence import as_data, fenced, to_json
from graphlore.text.tokens import clip, count_tokens
from graphlore.util.validation import MAX_NAME_CHARS, Budget, Query

_TOKENS, _SUBAGENT_TOKENS = 500, 300
_HEADING = "Project card:"
_STABLE_SHARE, _SUBAGENT_STABLE_SHARE = 0.55, 0.8  # of the budget
_LEAST_TOKENS = 24  # of a text that is cut to fit
_FOCUSED = 5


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
    """The project at a glance: how to build it, its rules, recent work. Call it once, first."""
    project, is_subagent = call.project, bool(call.enclosed.get("subagent"))
    budget = arguments.max_tokens or usual_budget(call)
    project.journal.refresh()
    now = project.journal.present()
    with project.journal.reading() as db:
        count = lexicon.totals(db).memories
    briefing = Briefing(call, View(now, now, agent=call.agent), budget)
    parts = sorted(call.workspace.catalog.provided(BriefPart), key=lambda part: part.place)
    parts = [part for part in parts if part.is_for_subagents or not is_subagent]

    offered = _distinct(call, [part.lines(briefing) for part in parts if part.is_stable])
    share = _SUBAGENT_STABLE_SHARE if is_subagent else _STABLE_SHARE
    room = int(budget * share) - count_tokens(f"{_HEADING}\n{fenced([])}")
    stable = _fitted([(lines, len(lines)) for lines in offered], room)

    focused, degraded = _focused(briefing, arguments.focus)
    changing = [BriefPart(0, lambda _: focused, lines_a_turn=_FOCUSED)]
    changing += [part for part in parts if not part.is_stable]
    more = _distinct(call, [part.lines(briefing) for part in changing], besides=stable)

    def as_text(others: list[Line], told: int) -> str:
        closing = f"{told} of {count} memories"
        closing += "; `recall` finds the rest." if told < count else "."
        blocks = [
            f"{_HEADING}\n{fenced(map(_shown, stable))}" if stable else "",
            fenced(map(_shown, others)) if others else "",
            closing if count or told else "Nothing is remembered yet; use `remember`.",
            *(f"degraded: {as_data(reason)}" for reason in degraded),
        ]
        return "\n".join(filter(None, blocks))

    room = budget - count_tokens(as_text([""], told=count - 1))
    others = _fitted([(a, b.lines_a_turn) for a, b in zip(more, changing, strict=True)], room)
    hits = [line for line in stable + others if isinstance(line, Hit)]
    told = sum(hit.memory.kind != "link" for hit in hits)  # as `count` counts
    overview = [line for line in stable + others if isinstance(line, str)]
    listed = _ids(chain(*offered, *more))

    def as_json(shown: list[Hit]) -> dict[str, Any]:
        return {
            "memories": count,
            "hits": [hit.as_json() for hit in shown],
            "elided": len(listed) - len(shown),
            "degraded": degraded,
        } | ({"overview": overview} if overview else {})

    if arguments.format == "json" and arguments.max_tokens:
        if count_tokens(to_json(as_json([]))) > budget // 2:
            overview = []
        hits = pack(hits, budget, lambda some: to_json(as_json(some)))
    session = str(call.enclosed.get("session", ""))[:MAX_NAME_CHARS]  # a hook's
    if FROM_CONSOLE not in call.enclosed:  # no agent was told
        leave_receipt(project, call.agent, "brief", hits, session=session)
    return Reply(as_json(hits), clip(as_text(others, told), budget))


def usual_budget(call: Call) -> int:
    return _SUBAGENT_TOKENS if call.enclosed.get("subagent") else _TOKENS


def _focused(briefing: Briefing, focus: str | None) -> tuple[list[Hit], list[str]]:
    """The hits for the focus, and what the brief lacks."""
    call = briefing.call
    if not focus:
        return [], call.project.warnings()
    answer = search(call.project, focus, (), briefing.view, _FOCUSED, call.progress, call.rankers)
    if not (found := answer.retrieved) or answer.confidence.label == "unlikely":
        return [], answer.degraded
    hits = worth_showing(answer.hits)
    due = call.selected([hit.memory.id for hit in hits])
    hits = updates_first([hit for hit in hits if hit.memory.id in due])
    return [within_tokens(found.question, hit, LINE_TOKENS) for hit in hits], answer.degraded


def _distinct(
    call: Call, parts: list[Sequence[Line]], besides: Sequence[Line] = ()
) -> list[list[Line]]:
    """Flag the hits, and leave each in the first part that has it."""
    seen = _ids(besides)
    kept: list[list[Line]] = []
    for lines in parts:
        hits = [line for line in lines if isinstance(line, Hit) and line.memory.id not in seen]
        flagged = {hit.memory.id: hit for hit in call.flagged(hits)} if hits else {}
        seen.update(flagged)
        own = (flagged.pop(line.memory.id, "") if isinstance(line, Hit) else line for line in lines)
        kept.append(list(filter(None, own)))
    return kept


def _fitted(parts: list[tuple[list[Line], int]], room: int) -> list[Line]:
    """As many lines as fit, part by part. Each part takes its number of lines in a turn.

    A part ends at the first line that does not fit, so an outdated hit never outlasts its update.
    """
    taken: list[list[Line]] = [[] for _ in parts]
    waiting = {number: list(lines) for number, (lines, _) in enumerate(parts)}
    while any(waiting.values()):
        for number, lines in waiting.items():
            for _ in range(min(parts[number][1], len(lines))):
                if (line := _within(lines[0], room, may_cut=not taken[number])) is None:
                    lines.clear()
                    break
                del lines[0]
                taken[number].append(line)
                room -= count_tokens(_shown(line)) + 1
    shown = list(chain(*taken))
    left_out = _ids(chain(*(lines for lines, _ in parts))) - _ids(shown)
    return [line for line in shown if _update_of(line) not in left_out]


def _within(line: Line, room: int, may_cut: bool) -> Line | None:
    if count_tokens(_shown(line)) < room:
        return line
    if isinstance(line, str) or not may_cut:
        return None
    tokens = room - count_tokens(_shown(line.cut_to("…"))) - 1
    cut = clipped(line, tokens) if tokens >= _LEAST_TOKENS else None
    return cut if cut and count_tokens(_shown(cut)) < room else None


def _ids(lines: Iterable[Line]) -> set[str]:
    return {line.memory.id for line in lines if isinstance(line, Hit)}


def _update_of(line: Line) -> str | None:
    return line.update.memory.id if isinstance(line, Hit) and line.update else None


def _shown(line: Line) -> str:
    return hit_line(line) if isinstance(line, Hit) else as_data(line)
