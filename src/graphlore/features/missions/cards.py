"""Records with their words, as JSON and as lines. The words come from the log."""

from collections.abc import Callable, Iterable, Sequence

from graphlore.features.missions import events
from graphlore.features.missions.context import Seat
from graphlore.features.missions.records import Finding, Task, Trace
from graphlore.index.memory import RECORDED, recorded_at
from graphlore.log.event import Json
from graphlore.projection.provenance import FORGOTTEN_TEXT
from graphlore.recall.hits import iso
from graphlore.text.fence import as_data, fenced
from graphlore.text.tokens import clip

LINE_TOKENS = 80
_DEEDS = {
    RECORDED: "learned",
    events.FindingReported.TYPE: "reported",
    events.TaskDone.TYPE: "finished",
}


def task_card(seat: Seat, task: Task) -> Json:
    said, is_held = seat.said(task.id), task.state == "held"
    is_mine = is_held and (task.holder, task.user) == seat.actor
    return {
        "id": task.id,
        "title": said.get("title", FORGOTTEN_TEXT),
        "state": task.standing,
        "priority": task.priority,
        "role": task.role or None,
        "files": said.get("files", []),
        "holder": task.holder if task.state in ("held", "done") else None,
        "lease": task.lease if is_mine else None,
        "failures": task.failures,
    }


def task_line(card: Json) -> str:
    tags = [
        f"{card['state']} by {card['holder']}" if card.get("holder") else card.get("state"),
        card.get("lease") and f"lease {card['lease']}",
        card.get("priority") and f"priority {card['priority']}",
        card.get("role") and f"for {card['role']}",
        card.get("failures") and f"failed {card['failures']}×",
    ]
    files = f" ({clip(', '.join(card['files']), 40)})" if card.get("files") else ""
    return line(card["id"], tags, card["title"] + files)


def trace_card(seat: Seat, trace: Trace) -> Json:
    said = seat.said(trace.event)
    did = _DEEDS.get(trace.type) or trace.type.partition(".")[2]
    text = said.get("text") or said.get("note")
    return {"id": trace.event, "agent": trace.agent, "did": did, "text": text, "state": trace.state}


def trace_line(card: Json) -> str:
    if card["did"] == "lapsed":
        return as_data(f"{card['agent']} held it, until the lease lapsed")
    id = f" {card['id']}" if card["did"] in ("learned", "reported") else ""
    state = f" ({card['state']})" if card["state"] else ""
    text = f": {card['text']}" if card["text"] else ""
    return as_data(f"{card['agent']} {card['did']}{id}{state}{text}")


def finding_card(seat: Seat, finding: Finding) -> Json:
    said = seat.said(finding.id)
    return {
        "id": finding.id,
        "state": finding.state,
        "agent": finding.agent,
        "text": said.get("text", FORGOTTEN_TEXT),
        **{name: said.get(name) for name in ("kind", "key", "value")},
        "evidence": said.get("evidence", []),
        "why": seat.said(finding.review).get("why"),
        "memory": finding.memory if finding.state == "promoted" else None,
    }


def finding_line(card: Json) -> str:
    tags = [
        card.get("kind") != "fact" and card.get("kind"),
        f"{card['state']}, from {card['agent']}",
        card.get("memory") and f"as {card['memory']}",
    ]
    claim = f" ({card['key']} = {card['value']})" if card.get("key") else ""
    return line(card["id"], tags, card["text"] + claim)


def message_cards(seat: Seat, ids: Iterable[str]) -> list[Json]:
    return [
        {
            "id": event.id,
            "type": event.links["kind"],
            "from": event.agent,
            "to": event.links["to"][0],
            "task": event.links.get("task"),
            "at": iso(recorded_at(event).replace(microsecond=0)),
            "text": (event.body or {}).get("text", FORGOTTEN_TEXT),
        }
        for event in filter(None, map(seat.project.journal.event, ids))
    ]


def message_line(card: Json) -> str:
    tags = [f"{card['type']} from {card['from']}", card.get("task") and f"task {card['task']}"]
    return line(card["id"], tags, card["text"])


def line(id: str, tags: Iterable[object], text: str) -> str:
    told = ", ".join(str(tag) for tag in tags if tag)
    return as_data(f"[{id} {told}] {text}" if told else f"[{id}] {text}")


def shortened(card: Json, tokens: int = LINE_TOKENS) -> Json:
    """With its prose cut, and its ids whole."""
    prose = card.keys() & {"text", "title", "details", "why", "key", "value"}
    return card | {name: clip(card[name], tokens) for name in prose if card[name]}


def listing(cards: Sequence[Json], as_line: Callable[[Json], str], total: int, noun: str) -> str:
    if not cards:
        return f"There are no {noun}."
    more = f"\n{total - len(cards)} more; raise limit." if total > len(cards) else ""
    return fenced([as_line(shortened(card)) for card in cards]) + more
