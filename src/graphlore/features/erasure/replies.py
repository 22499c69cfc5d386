"""The preview of an erasure, and its receipt."""

from graphlore.features.erasure.places import NEO4J_FILES, OUTSIDE_THE_HOME
from graphlore.features.erasure.plan import Plan
from graphlore.features.erasure.search import Kept, Search
from graphlore.index.memory import Memory
from graphlore.log.event import Event, Json, Tip, cite
from graphlore.log.event_text import words_of
from graphlore.reply import Reply
from graphlore.text.fence import as_data, fenced
from graphlore.text.tokens import clip

_SHOWN = 50
_LINE_TOKENS = 40
_NOTHING = "Nothing that is kept matches."
_NOTHING_VISIBLE = "Nothing that you may see matches. What is private to others was not searched."


def preview(search: Search) -> Reply:
    plan = search.plan
    ids = sorted(plan.events)[:_SHOWN] if search.has_log else []
    events = filter(None, (search.call.project.journal.event(id) for id in ids))
    samples = [_sample(event) for event in sorted(events, key=lambda event: event.seq)]
    listed = plan.as_json() | _remains(search) | {"samples": samples}
    lines = [as_data(f"[{each['id']} {each['kind']}] {each['text']}") for each in samples]
    some = f" {len(lines)} of the events are shown." * (len(plan.events) > _SHOWN)
    closing = f"This would erase {plan}.{some} Nothing was erased."
    text = f"{fenced(lines)}\n{closing}" if lines else closing
    data = {"id": search.asked.id, "seq": None, "preview": listed}
    return Reply(data, _with_remains(search, text, listed))


def receipt(search: Search, last: Tip | None, lacks: list[str]) -> Reply:
    asked, plan = search.asked, search.plan
    listed = plan.as_json() | _remains(search) | {"cite": last and cite(last)}
    data: Json = {"id": asked.id, "seq": last and last.seq, "receipt": listed}
    if asked.id and len(plan) == 1:
        text = f"Erased {asked.id}"
    else:
        text = f"Erased {asked.id}: in all {plan}" if asked.id else f"Erased {plan}"
        text += f"; the log records it at {cite(last)}" if last else ""
    if lacks:
        data["degraded"] = lacks
        text = f"{text if plan else 'Nothing was found to erase'}, but {'; and '.join(lacks)}"
    return Reply(data, _with_remains(search, f"{text}.", listed, is_degraded=bool(lacks)))


def with_copies(reply: Reply, where: str, copies: Reply) -> Reply:
    """Add to a reply what became of the copies in another log or on another machine."""
    name = "preview" if "preview" in copies.data else "receipt"
    theirs, ours = copies.data[name], dict(reply.data.get(name, {}))
    both, found = Plan.of(ours), Plan.of(theirs)
    found.outputs -= both.outputs  # a team server lists them, and has none
    both.add(found)
    kept, lacks = theirs["kept"], copies.data.get("degraded", [])
    if not (found or kept or lacks):
        return reply
    ours |= both.as_json() | {"kept": list(dict.fromkeys([*ours.get("kept", ()), *kept]))}
    data = reply.data | {name: ours}
    if lacks:
        data["degraded"] = [*data.get("degraded", ()), *lacks]
    lines = [] if reply.text in ("", _NOTHING, _NOTHING_VISIBLE) else [reply.text]
    lines += [f"{where} it {'would erase' if name == 'preview' else 'erased'} {found}."] * bool(
        found
    )
    lines += [f"Still kept: {each}." for each in kept if each not in reply.text]
    lines += [f"degraded: {lack}" for lack in lacks]
    return Reply(data, "\n".join(lines), reply.ok)


def _remains(search: Search) -> Json:
    kept = search.still_kept()
    in_neo4j = [NEO4J_FILES] if search.has_log and search.settings.neo4j_uri else []
    return {
        "versions": kept.get(Kept.VERSION, []),
        "kept": [f"{why.value}: {_some(names)}" for why, names in kept.items()],
        "out_of_reach": [OUTSIDE_THE_HOME, *in_neo4j],
    }


def _with_remains(search: Search, text: str, listed: Json, is_degraded: bool = False) -> str:
    lines = [f"Still kept: {each}." for each in listed["kept"]]
    if search.plan or is_degraded:
        return "\n".join([text, *lines, f"Out of reach: {'; '.join(listed['out_of_reach'])}."])
    if lines:
        return "\n".join(["Nothing was erased.", *lines])
    return _NOTHING_VISIBLE if search.is_partial else _NOTHING


def _some(names: list[str]) -> str:
    more = f" and {len(names) - _SHOWN} more" * (len(names) > _SHOWN)
    return ", ".join(map(as_data, names[:_SHOWN])) + more


def _sample(event: Event) -> Json:
    kind = memory.kind if (memory := Memory.of(event)) else event.type
    return {"id": event.id, "kind": kind, "text": clip(words_of(event), _LINE_TOKENS)}
