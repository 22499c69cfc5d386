"""`why`: follows links such as `caused` and `fixed` from a memory or an entity."""

from collections.abc import Iterator
from typing import Any, Literal, NamedTuple

from pydantic import Field

from graphlore.errors import NotFound, StoreUnavailable
from graphlore.features.learning.tables import plain_relation, same_words
from graphlore.index import ledger, lexicon
from graphlore.index.memory import entity_id
from graphlore.log.event import Json
from graphlore.projection import decisions
from graphlore.recall.hits import read_hit
from graphlore.recall.receipts import leave_receipt
from graphlore.reply import Reply
from graphlore.runtime.call import Call
from graphlore.runtime.verb import Arguments, verb
from graphlore.store.changes import ENTITY, MEMORY, Ref
from graphlore.store.contract import Neighbour, View
from graphlore.text.fence import as_data, fenced
from graphlore.text.names.entities import named
from graphlore.text.tokens import clip
from graphlore.util.validation import EntityName

_SPELLINGS = {
    "caused": "cause causes",
    "enabled": "enable enables",
    "blocked": "block blocks",
    "prevented": "prevent prevents",
    "regressed": "regress regresses",
    "fixed": "fix fixes",
}
# Each spelling's relation, and whether it runs from the cause to the effect.
_RELATIONS = {
    **{said: (name, True) for name, rest in _SPELLINGS.items() for said in (name, *rest.split())},
    **{f"{name}by": (name, False) for name in _SPELLINGS},
}
_MOST_STEPS, _MOST_NEIGHBOURS = 50, 200
_RARE_MENTIONS = 10  # a name that many memories share says nothing of any one
_LINE_TOKENS = 40


class Why(Arguments):
    id: EntityName = Field(description="A memory's id, an entity's name, or FILE:LINE")
    direction: Literal["causes", "effects"] = Field("causes", description="causes or effects")
    depth: int = Field(5, ge=1, le=20)


class Step(NamedTuple):
    origin: Ref
    relation: str
    reached: Ref
    name: str | None
    cited: str  # the memory that says so
    via: str | None = None  # the memory or entity that was taken for the origin, if inferred


@verb("id", effect="reads", reach="more", section="Read")
def why(call: Call, arguments: Why) -> Reply:
    """Find why a line of code is there, or the causes or effects of a memory or entity. For a
    FILE:LINE, symbol or file it gives the commits, and what was behind them. It also follows links
    named caused, enabled, blocked, prevented, regressed or fixed."""
    project = call.project
    ready = project.prepare_read(call.progress, vectors=False)
    if not ready.store:
        raise StoreUnavailable(ready.lacks[-1])
    now, start = project.journal.present(), _start(call, arguments.id)
    view, forward = View(now, now, agent=call.agent), arguments.direction == "effects"
    names, cards, cited = {start: arguments.id}, list[Json](), set[str]()

    def walk(origin: Ref, depth: int) -> None:
        for step in _steps(call, origin, view, forward):
            is_new = step.reached not in names
            if len(cards) < _MOST_STEPS and step.cited not in cited and (is_new or not step.via):
                cited.add(step.cited)
                names.setdefault(step.reached, step.name or step.reached.id)
                if card := _card(call, step, names, forward):
                    cards.append(card | {"depth": depth})
                    if is_new and depth < arguments.depth:
                        walk(step.reached, depth + 1)

    walk(start, 1)
    ids = [ref.id for ref in names if ref.label == MEMORY]
    leave_receipt(
        project, call.agent, "why", filter(None, (read_hit(project, i, now) for i in ids))
    )
    nothing = f"No {arguments.direction} are known; `link A caused B` records one."
    lines = [fenced(list(map(_line, cards))) if cards else nothing]
    lines += [f"Only the first {_MOST_STEPS} steps are shown."] * (len(cards) == _MOST_STEPS)
    lines += [f"degraded: {as_data(lack)}" for lack in ready.lacks]
    return Reply({"id": start.id, "chain": cards, "degraded": ready.lacks}, "\n".join(lines))


def report_causal_link(call: Call, arguments: Any, reply: Reply) -> Reply:
    """Add to the reply of `link` that `why` will follow the relation."""
    if (known := _RELATIONS.get(plain_relation(arguments.relation))) is None:
        return reply
    return reply.plus({"causal": known[0]}, "`why` follows it.")


def _start(call: Call, name: str) -> Ref:
    entity = entity_id(named(name).key)
    with call.project.journal.reading() as db:
        if ledger.standing_for(db, name, call.agent):
            return Ref(MEMORY, decisions.existing(db, name, call.agent).id)
        if lexicon.memories_with(db, [entity], call.agent):
            return Ref(ENTITY, entity)
    raise NotFound(f"id: no memory or entity is called {name!r}; try `recall`")


def _steps(call: Call, origin: Ref, view: View, forward: bool) -> Iterator[Step]:
    """The causal links of `origin`, then those inferred through a rarely mentioned entity."""
    store = call.project.store
    with call.project.journal.reading() as db:
        ids = same_words(db, origin.id) if origin.label == MEMORY else [origin.id]
    stated = store.expand(
        [Ref(origin.label, id) for id in ids], ["RELATES"], view, _MOST_NEIGHBOURS
    )
    yield from _stated(stated, origin, forward)
    near = store.expand([origin], ["MENTIONS"], view, _MOST_NEIGHBOURS)
    with call.project.journal.reading() as db:
        entities = [each.ref.id for each in near] if origin.label == MEMORY else [origin.id]
        counts = lexicon.memories_with(db, entities, call.agent)
    for each in near:
        if counts.get(each.ref.id if origin.label == MEMORY else origin.id, 0) > _RARE_MENTIONS:
            continue
        via = each.name or each.ref.id
        linked = store.expand([each.ref], ["RELATES"], view, _MOST_NEIGHBOURS)
        yield from (step._replace(via=via) for step in _stated(linked, origin, forward))
        memory = call.project.memory(each.ref.id) if each.ref.label == MEMORY else None
        if memory and memory.kind == "fix" and not forward:
            yield Step(origin, "fixed", each.ref, None, memory.id, via)


def _stated(neighbours: list[Neighbour], origin: Ref, forward: bool) -> Iterator[Step]:
    for each in sorted(neighbours, key=lambda each: each.link or ""):
        relation, from_cause = _RELATIONS.get(plain_relation(each.relation or ""), ("", False))
        if relation and each.link and (each.outgoing == from_cause) == forward:
            yield Step(origin, relation, each.ref, each.name, each.link)


def _card(call: Call, step: Step, names: dict[Ref, str], forward: bool) -> Json | None:
    def end(ref: Ref) -> Json | None:
        if ref.label != MEMORY:
            return {"id": ref.id, "name": names[ref]}
        memory = call.project.memory(ref.id)
        return {"id": ref.id, "text": clip(memory.text, _LINE_TOKENS)} if memory else None

    near, far, source = end(step.origin), end(step.reached), call.project.memory(step.cited)
    if not (near and far and source):
        return None
    cause, effect = (near, far) if forward else (far, near)
    said = {"cause": cause, "relation": step.relation, "effect": effect}
    cites = {"link": source.id, "cite": source.event.cite}
    return said | cites | {"inferred": step.via is not None, "via": step.via}


def _line(card: Json) -> str:
    cause, effect = (
        end.get("name") or f"{end['id']} ({end['text']})" for end in (card["cause"], card["effect"])
    )
    inferred = f", inferred through {card['via']}" if card["inferred"] else ""
    tags = f"[step {card['depth']}, cite {card['cite']}{inferred}]"
    return as_data(f"{tags} {cause} {card['relation']} {effect}")
