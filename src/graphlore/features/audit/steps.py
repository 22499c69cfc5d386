"""An event or a fault as one step of a replay."""

from collections.abc import Callable
from datetime import datetime

from graphlore.features.audit.chain_check import Fault
from graphlore.index.memory import FORGOTTEN, LINKED, RECORDED, RETRACTED, recorded_at
from graphlore.log.activity import TOOL_CALLED
from graphlore.log.event import Event, Json
from graphlore.log.event_text import words_of
from graphlore.text.fence import as_data
from graphlore.text.times.moments import stamp
from graphlore.text.tokens import clip

FIELDS = (
    *("at", "state", "what", "agent", "session", "text", "outcome", "output", "memories"),
    *("erased", "problem", "chain", "seq", "cite", "id", "type", "concerns"),
)
MAX_TEXT_CHARS = 4000

_LINE_TOKENS = 60
_SHOWN_IDS = 10
_WHAT = {
    RECORDED: "wrote",
    LINKED: "linked",
    RETRACTED: "retracted",
    FORGOTTEN: "forgot",
    TOOL_CALLED: "tool call",
    "memory.shown": "read",
}
_CONCERNS = ("task", "finding", "message", "phase", "mission")  # the first link that an event has
_SPEECH = {"user": "prompt", "assistant": "answer"}


def step_of(event: Event, chain: str, problem: str | None, may_see: Callable[[str], bool]) -> Json:
    links, body = event.links, event.body or {}
    what, text = _WHAT.get(event.type, event.type), words_of(event)
    if event.type == RECORDED and body.get("kind") == "turn":
        what = _SPEECH.get(str(body.get("speaker")).lower(), what)
    elif event.type == TOOL_CALLED and body:
        text = f"{body.get('tool')}: {body.get('command') or ', '.join(body.get('paths', ()))}"
    elif what == "read":
        text = str(links.get("verb", ""))
    named = [*links.get("shown", ()), *event.erases, *links.get("supersedes", ())]
    named += [links.get("target"), links.get("fix"), links.get("memory"), links.get("part_of")]
    exit_code = f" (exit {links['exit_code']})" if links.get("exit_code") else ""
    return dict.fromkeys(FIELDS) | {
        "at": links.get("happened_at") or body.get("happened_at") or stamp(recorded_at(event)),
        "state": "tampered" if problem else "verified",
        "what": what,
        "agent": event.agent,
        "session": links.get("session") if chain == "activity" else body.get("session"),
        "text": text if len(text) <= MAX_TEXT_CHARS else f"{text[: MAX_TEXT_CHARS - 1]}…",
        "outcome": f"{links['outcome']}{exit_code}" if "outcome" in links else links.get("verdict"),
        "output": body.get("output") if event.type == TOOL_CALLED else None,
        "memories": [id for id in named if isinstance(id, str) and may_see(id)],
        "erased": event.body is None and not problem,
        "problem": problem,
        "chain": chain,
        "seq": event.seq,
        "cite": event.cite,
        "id": event.id,
        "type": event.type,
        "concerns": next((links[name] for name in _CONCERNS if name in links), None),
    }


def fault_step(fault: Fault, chain: str, at: datetime) -> Json:
    """Nothing that a damaged line claims is repeated. `at` is that of the event nearest to it."""
    known = {"at": stamp(at), "chain": chain, "what": "unknown", "memories": [], "erased": False}
    return dict.fromkeys(FIELDS) | known | fault._asdict()


def step_line(step: Json) -> str:
    when = step["at"][:19].replace("T", " ")
    state = step["state"] if step["state"] == "verified" else step["state"].upper()
    if step["id"] is None:
        return as_data(f"[{step['chain']} {step['seq']} {when} {state}] {step['problem']}")
    ids, more = step["memories"][:_SHOWN_IDS], len(step["memories"]) - _SHOWN_IDS
    concerns = f" ({step['concerns']})" if step["concerns"] else ""
    parts = [
        f"{step['agent']} {step['what']}{concerns}:",
        "(erased)" if step["erased"] else clip(" ".join(step["text"].split()), _LINE_TOKENS),
        step["outcome"] and f"-> {step['outcome']}",
        ids and f"({'replaces ' * (step['type'] == RECORDED)}{' '.join(ids)})",
        f"and {more} more" if more > 0 else None,
        step["problem"] and f"({step['problem']}: {step['chain']} event {step['seq']})",
    ]
    return as_data(f"[{step['id']} {when} {state}] {' '.join(filter(None, parts))}")
