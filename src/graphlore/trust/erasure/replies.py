"""The preview of an erasure, and its receipt."""

from graphlore.log.event import Event, Json, Tip, cite
from graphlore.projection.memory import Memory
from graphlore.recall.lines import as_data, fenced
from graphlore.text.tokens import clip
from graphlore.trust.erasure.plan import Plan
from graphlore.trust.words import words_of
from graphlore.verbs.verb import Call, Reply
from graphlore.verbs.withdraw import Forget

_SHOWN = 50
_LINE_TOKENS = 40
_NOTHING = "Nothing that is kept matches."


def preview(call: Call, asked: Forget, plan: Plan) -> Reply:
    events = filter(None, map(call.project.journal.event, sorted(plan.events)[:_SHOWN]))
    samples = [_sample(event) for event in sorted(events, key=lambda event: event.seq)]
    data = {"id": asked.id, "seq": None, "preview": plan.as_json() | {"samples": samples}}
    if not plan:
        return Reply(data, _NOTHING)
    lines = [as_data(f"[{each['id']} {each['kind']}] {each['text']}") for each in samples]
    some = f" {len(lines)} of the events are shown." * (len(plan.events) > _SHOWN)
    closing = f"This would erase {plan}.{some} Nothing was erased."
    return Reply(data, f"{fenced(lines)}\n{closing}" if lines else closing)


def receipt(asked: Forget, plan: Plan, last: Tip | None, lacks: list[str]) -> Reply:
    listed = plan.as_json() | {"cite": last and cite(last)}
    data = {"id": asked.id, "seq": last and last.seq, "receipt": listed}
    if asked.id and len(plan) == 1:
        text = f"Erased {asked.id}"
    else:
        text = f"Erased {asked.id}: in all {plan}" if asked.id else f"Erased {plan}"
        text += f"; the log records it at {cite(last)}" if last else ""
    if lacks:
        return Reply(data | {"degraded": lacks}, f"{text}, but {'; and '.join(lacks)}.")
    return Reply(data, f"{text}." if plan else _NOTHING)


def with_local_part(reply: Reply, there: Plan, whole: Plan) -> Reply:
    """A team server's reply, with what was found on this machine alone."""
    here = Plan(outputs=whole.outputs - there.outputs, files=whole.files)
    if not here:
        return reply
    name, did = ("preview", "would erase") if "preview" in reply.data else ("receipt", "erased")
    data = reply.data | {name: reply.data.get(name, {}) | whole.as_json()}
    said = "" if reply.text == _NOTHING else f"{reply.text}\n"
    return Reply(data, f"{said}On this machine it {did} {here}.", reply.ok)


def _sample(event: Event) -> Json:
    kind = memory.kind if (memory := Memory.of(event)) else event.type
    return {"id": event.id, "kind": kind, "text": clip(words_of(event), _LINE_TOKENS)}
