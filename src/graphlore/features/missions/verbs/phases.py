"""Giving evidence for a phase, and closing it."""

import re
from typing import Annotated, Any, Self

from pydantic import BeforeValidator, Field

from graphlore.errors import InvalidInput
from graphlore.features.missions import cards, events, evidence, rules
from graphlore.features.missions.context import Context
from graphlore.features.missions.evidence import FORMS, Evidence, Proofs, proofs_of
from graphlore.features.missions.queries import missions, tasks
from graphlore.features.missions.records import Phase
from graphlore.features.missions.verbs.groups import PHASE_GROUP
from graphlore.features.missions.verbs.missions import OneMission
from graphlore.index.journal import Writer
from graphlore.log.event import Json
from graphlore.projection import decisions
from graphlore.projection.decisions import Draft
from graphlore.projection.provenance import FORGOTTEN_TEXT
from graphlore.reply import Reply
from graphlore.runtime.call import Call
from graphlore.runtime.verb import verb
from graphlore.text.tokens import clip
from graphlore.util.validation import Names, Query, decode_if_json

_NUMBERED = re.compile(r"(?:(\d{1,3})\s*=\s*)?(.*)", re.DOTALL)


def _numbered_entries(given: Any) -> Any:
    given = decode_if_json(given, dict)
    return [f"{item}={what}" for item, what in given.items()] if isinstance(given, dict) else given


def _split(entry: str) -> tuple[int | None, str]:
    match = _NUMBERED.fullmatch(entry)
    assert match
    return int(match[1]) if match[1] else None, match[2]


class Check(OneMission):
    evidence: Annotated[Names, BeforeValidator(_numbered_entries)] = Field(
        (), description=f"Each as ITEM_NUMBER=EVIDENCE, where that is {FORMS}"
    )
    phase: int | None = Field(None, ge=1, description="Its number, to be sure that it is open")

    def with_local_files(self, call: Call) -> Self:
        located = [
            ("" if item is None else f"{item}=") + evidence.locate(call, text)
            for item, text in map(_split, self.evidence)
        ]
        return self.model_copy(update={"evidence": tuple(located)})


@verb("evidence", effect="writes", reach="more", group=PHASE_GROUP)
def phase_check(call: Call, arguments: Check) -> Reply:
    """Record evidence for items of the open phase's checklist."""
    if not arguments.evidence:
        raise InvalidInput(f"evidence: is required, as ITEM_NUMBER={FORMS}")
    context = Context(call, arguments)
    checked = _checked(context, arguments)

    def check(log: Writer) -> Json:
        phase = _phase(log, arguments)
        missing = rules.unchecked(phase, _record(context, log, phase, checked))
        return {"mission": phase.mission, "phase": phase.number, "missing": missing}

    data = context.write(check)
    missing = ", ".join(map(str, data["missing"]))
    state = f"lacks evidence for item {missing}" if missing else "is ready for phase_close"
    return Reply(data, f"Recorded. Phase {data['phase']} {state}.")


class Close(Check):
    summary: Query | None = Field(None, description="What it achieved, for the checkpoint")


@verb(effect="writes", reach="more", group=PHASE_GROUP)
def phase_close(call: Call, arguments: Close) -> Reply:
    """Close the open phase, which takes evidence for every item. It writes a checkpoint that
    `recall` finds."""
    context = Context(call, arguments)
    checked = _checked(context, arguments)

    def close(log: Writer) -> Json:
        phase = _phase(log, arguments)
        text = _checkpoint(context, phase, _record(context, log, phase, checked), arguments.summary)
        memory = decisions.record(
            log, context.actor.agent, Draft({"text": text, "kind": "checkpoint"})
        )
        closed = events.PhaseClosed(phase=phase.id, memory=memory.id).write(log, context.actor)
        left = [t.id for t in tasks.unfinished_of(log.db, phase.mission) if t.phase == phase.id]
        info = {"mission": phase.mission, "phase": phase.number, "checkpoint": memory.id}
        return info | {"state": closed.links["state"], "unfinished": left}

    data = context.write(close)
    lines = [
        f"Closed phase {data['phase']}, with the checkpoint {data['checkpoint']}.",
        "The mission is done."
        if data["state"] == "done"
        else f"Phase {data['phase'] + 1} is open.",
        data["unfinished"] and f"Still unfinished: {', '.join(data['unfinished'][:20])}.",
    ]
    return Reply(data, " ".join(filter(None, lines)))


def _checked(context: Context, arguments: Check) -> list[tuple[int | None, Evidence]]:
    entries = map(_split, arguments.evidence)
    return [(item, evidence.check(context, text, strictly=True)) for item, text in entries]


def _phase(log: Writer, arguments: Check) -> Phase:
    mission = missions.named_or_only(log.db, arguments.mission)
    rules.check_active(mission)
    phases = missions.phases(log.db, mission.id)
    named = (phase for phase in phases if phase.number == arguments.phase)
    phase = next(named, None) if arguments.phase else rules.open_phase(phases)
    if phase is None:
        raise InvalidInput(f"phase: should be from 1 to {len(phases)}; mission_status shows them")
    rules.check_open(phase, phases)
    return phase


def _record(
    context: Context, log: Writer, phase: Phase, checked: list[tuple[int | None, Evidence]]
) -> Proofs:
    """Append the evidence. Any without an item's number goes to the next item that has none."""
    proofs = proofs_of(context, log.db, phase)
    for item, given in sorted(checked, key=lambda entry: entry[0] is None):
        item = next(iter(rules.unchecked(phase, proofs)), phase.items) if item is None else item
        rules.check_item(phase, item)
        event = events.PhaseChecked(phase=phase.id, item=item, cites=tuple(given.memories))
        event.write(log, context.actor, {"evidence": [str(given)]})
        proofs.setdefault(item, []).append(str(given))
    return proofs


def _checkpoint(context: Context, phase: Phase, proofs: Proofs, summary: str | None) -> str:
    objective = context.body_of(phase.mission).get("objective", FORGOTTEN_TEXT)
    body = context.body_of(phase.id)
    heading = f"Checkpoint: phase {phase.number}, {body.get('title', FORGOTTEN_TEXT)}, is closed."
    items = [
        f"- {item}: {'; '.join(proofs.get(number, ()))}"
        for number, item in enumerate(body.get("checklist", ()), 1)
    ]
    mission = f"Mission: {clip(objective, cards.LINE_TOKENS)}"
    return "\n".join(filter(None, [heading, summary, mission, *items]))
