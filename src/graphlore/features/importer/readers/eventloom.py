"""Eventloom logs, as Zaxy writes them. Most of their events are telemetry, and are left out."""

from collections.abc import Iterator
from typing import Any

from graphlore.features.importer.readers.eventloom_chain import Checked, bare_hash, checked
from graphlore.features.importer.readers.format import File, Format
from graphlore.features.importer.readers.lines import as_text, json_objects
from graphlore.features.importer.records import Problem, Record
from graphlore.hooks.fields import as_list, as_object

# By type, or by what it starts with: the memory's kind, its opening, and the fields of its text.
_KNOWLEDGE = {
    "decision.made": ("decision", "", "decision summary rationale alternatives_considered"),
    "issue.diagnosed": ("gotcha", "", "issue root_cause fix evidence"),
    "verification.recorded": ("note", "Verified: ", "command outcome summary"),
    "handoff.created": ("note", "Handoff: ", "summary next_steps risks"),
    "coordination.handoff.created": ("note", "Handoff: ", "summary next_steps risks"),
    "coordination.mission.created": ("note", "Mission: ", "objective"),
    "coordination.finding": ("note", "Finding {step}: ", "summary rationale"),
    "context.policy": ("procedure", "", "instructions"),
    "transcript.turn": ("turn", "", "content"),
    "goal.created": ("note", "Goal: ", "title description"),
    "task": ("note", "Task {step}: ", "summary title description decision goalTitle"),
    "user.preference_changed": ("preference", "", "preference"),
    "note.added": ("note", "", "text"),
    "skill.proposed": ("note", "Proposed skill: ", "name procedure"),
    "memory.corrected": ("note", "", "content reason"),
    "memory.rule.generated": ("note", "Rule: ", "rule trigger"),
}
_LABELS = {"goalTitle": "Goal"}


def _recognises(file: File) -> bool:
    return file.suffix != ".md" and any(
        "payload" in line and line.keys() & {"integrity", "prev_hash"} for line in file.objects
    )


def _read(file: File) -> Iterator[Record | Problem]:
    records: dict[str, Record] = {}  # by hash: a later event may correct or invalidate one
    for event in checked(json_objects(file)):
        if isinstance(event, Problem):
            yield event
            continue
        payload = as_object(event.line.value.get("payload"))
        if event.line.value.get("type") != "memory.reinforcement":
            corrected = records.get(bare_hash(as_object(payload.get("target")).get("hash")))
            if record := _record(event, payload, corrected):
                records[event.hash] = record
        elif payload.get("kind") == "invalidated":
            targets = {
                bare_hash(as_object(each).get("hash")) for each in as_list(payload.get("targets"))
            }
            for hash in targets & records.keys():
                records[hash] = records[hash]._replace(
                    retracted="Its Eventloom log invalidates it."
                )
    yield from records.values()


def _record(event: Checked, payload: dict[str, Any], corrected: Record | None) -> Record | None:
    value = event.line.value
    type = as_text(value.get("type"))
    family, _, step = type.rpartition(".")
    if not (known := _KNOWLEDGE.get(type) or _KNOWLEDGE.get(family)):
        return None
    kind, opening, fields = known
    key = f"eventloom-{event.hash[:16]}"  # which a correction shares, and so supersedes it
    if type == "user.preference_changed":
        subject = " ".join(
            filter(None, (_as_prose(payload.get(name)) for name in ("userId", "key")))
        )
        payload = {"preference": f"Preference of {subject}: {_as_prose(payload.get('value'))}"}
        key = f"eventloom-preference {subject}"
    elif type == "memory.corrected" and corrected:
        kind, key = corrected.arguments["kind"], corrected.arguments["key"]
    texts = [(name, text) for name in fields.split() if (text := _as_prose(payload.get(name)))]
    if not texts:
        return None
    lines = [texts[0][1], *(f"{_label(name)}: {text}" for name, text in texts[1:])]
    arguments = {"text": opening.format(step=step) + "\n".join(lines), "kind": kind, "key": key}
    arguments |= {"ref": f"eventloom:{event.hash[:16]}"}
    if kind == "turn":
        thread = as_text(value.get("threadId", value.get("thread")))
        arguments |= {"speaker": as_text(payload.get("role")) or "unknown"}
        arguments |= {"session": thread} if thread else {}
    return Record(event.line.where, {**arguments, "at": value.get("timestamp")}, event.line.number)


def _label(name: str) -> str:
    return _LABELS.get(name) or name.replace("_", " ").capitalize()


def _as_prose(value: Any, depth: int = 3) -> str:
    if isinstance(value, dict | list):
        parts = value.values() if isinstance(value, dict) else value
        return (
            "; ".join(filter(None, (_as_prose(part, depth - 1) for part in parts))) if depth else ""
        )
    return "" if value is None else str(value).strip()


FORMAT = Format("eventloom", _recognises, _read, (".jsonl",))
