"""Cards: the JSON form of a task, a finding or a message, and its line of text.

The board holds only ids, so a card's text is read from the log.
"""

from collections.abc import Callable, Iterable, Sequence

from graphlore.features.missions import events
from graphlore.features.missions.context import Context
from graphlore.features.missions.queries import findings
from graphlore.features.missions.records import Finding, HistoryEntry, Task
from graphlore.index.memory import RECORDED, recorded_at
from graphlore.log.event import Json
from graphlore.projection.provenance import FORGOTTEN_TEXT
from graphlore.recall.hits import iso, read_hit
from graphlore.text.fence import as_data, fenced
from graphlore.text.tokens import clip

LINE_TOKENS = 80
_DOUBTS = ("retracted", "superseded", "expired", "disputed", "doubtful")
_ACTIONS = {
    RECORDED: "learned",
    events.FindingReported.TYPE: "reported",
    events.TaskDone.TYPE: "finished",
}


def task_card(context: Context, task: Task) -> Json:
    body, is_held = context.body_of(task.id), task.state == "held"
    is_mine = is_held and (task.holder, task.user) == context.actor
    return {
        "id": task.id,
        "title": body.get("title", FORGOTTEN_TEXT),
        "state": task.standing,
        "priority": task.priority,
        "role": task.role or None,
        "files": body.get("files", []),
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


def history_card(context: Context, entry: HistoryEntry) -> Json:
    body = context.body_of(entry.event)
    did = _ACTIONS.get(entry.type) or entry.type.partition(".")[2]
    text = body.get("text") or body.get("note")
    return {"id": entry.event, "agent": entry.agent, "did": did, "text": text, "state": entry.state}


def history_line(card: Json) -> str:
    if card["did"] == "lapsed":
        return as_data(f"{card['agent']} held it, until the lease lapsed")
    id = f" {card['id']}" if card["did"] in ("learned", "reported") else ""
    state = f" ({card['state']})" if card["state"] else ""
    text = f": {card['text']}" if card["text"] else ""
    return as_data(f"{card['agent']} {card['did']}{id}{state}{text}")


def finding_card(context: Context, finding: Finding) -> Json:
    body = context.body_of(finding.id)
    return {
        "id": finding.id,
        "state": finding.state,
        "agent": finding.agent,
        "text": body.get("text", FORGOTTEN_TEXT),
        **{name: body.get(name) for name in ("kind", "key", "value")},
        "evidence": body.get("evidence", []),
        "why": context.body_of(finding.review).get("why"),
        "memory": finding.memory if finding.state == "promoted" else None,
    }


def judged_card(context: Context, finding: Finding) -> Json:
    """A finding's card, with flags for what has cast doubt on it since it was accepted."""
    project = context.project
    hit = read_hit(project, finding.memory, project.journal.present()) if finding.memory else None
    flags = context.call.flagged([hit])[0].flags if hit and finding.state == "promoted" else ()
    doubts = [flag for flag in flags if flag in _DOUBTS]
    with context.reading() as db:
        claims = finding.state == "accepted" or (
            finding.state == "promoted" and hit and hit.is_current
        )
        doubts += ["in conflict"] if claims and findings.rivals(db, finding) else []
    return finding_card(context, finding) | {"flags": doubts}


def finding_line(card: Json) -> str:
    tags = [
        card.get("kind") != "fact" and card.get("kind"),
        f"{card['state']}, from {card['agent']}",
        card.get("memory") and f"as {card['memory']}",
        *card.get("flags", ()),
    ]
    claim = f" ({card['key']} = {card['value']})" if card.get("key") else ""
    return line(card["id"], tags, card["text"] + claim)


def message_cards(context: Context, ids: Iterable[str]) -> list[Json]:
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
        for event in filter(None, map(context.project.journal.event, ids))
    ]


def message_line(card: Json) -> str:
    tags = [f"{card['type']} from {card['from']}", card.get("task") and f"task {card['task']}"]
    return line(card["id"], tags, card["text"])


def line(id: str, tags: Iterable[object], text: str) -> str:
    label = ", ".join(str(tag) for tag in tags if tag)
    return as_data(f"[{id} {label}] {text}" if label else f"[{id}] {text}")


def shortened(card: Json, tokens: int = LINE_TOKENS) -> Json:
    """The card with its text fields clipped. Ids stay whole."""
    prose = card.keys() & {"text", "title", "details", "why", "key", "value"}
    return card | {name: clip(card[name], tokens) for name in prose if card[name]}


def listing(cards: Sequence[Json], as_line: Callable[[Json], str], total: int, noun: str) -> str:
    if not cards:
        return f"There are no {noun}."
    more = f"\n{total - len(cards)} more; raise limit." if total > len(cards) else ""
    return fenced([as_line(shortened(card)) for card in cards]) + more
