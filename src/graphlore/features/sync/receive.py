"""Taking in a batch of writes that were read elsewhere: from a file, or from another log."""

from contextlib import suppress
from dataclasses import replace
from functools import partial
from itertools import groupby
from typing import Any, Literal

from pydantic import AwareDatetime, BaseModel, ConfigDict, Field

from graphlore.errors import Forbidden, InvalidInput, NotFound
from graphlore.features.erasure.request import Forget
from graphlore.features.history.versions import commit_provenance
from graphlore.features.memory.link import Link
from graphlore.features.memory.remember import Remember
from graphlore.features.memory.retract import Retract
from graphlore.features.privacy.arguments import A, SelfMasked, masked, masked_value
from graphlore.features.privacy.retries import unmasked_twin
from graphlore.features.sessions.captured_turns import Captured
from graphlore.index import ledger, tables
from graphlore.index.journal import Writer
from graphlore.index.source_location import FoundIn
from graphlore.log.event import Json
from graphlore.projection import decisions
from graphlore.projection.decisions import Written
from graphlore.projection.provenance import HERE, Provenance
from graphlore.remote.protocol import EventId
from graphlore.reply import Reply
from graphlore.runtime.call import Call
from graphlore.runtime.verb import parse, parse_stored, verb
from graphlore.util.validation import Name, Query

MAX_PARCELS = 500
_ENVELOPE = ("event", "links")  # of an event's parcel; the other arguments are its body
_OTHER_MEMORIES = ("replaces", "replaced_by", "repeats", "answers")

Outcome = dict[str, Any]  # `is_new` and perhaps `twin`, or `refusal` and `is_moot`, or `left_out`


class Parcel(BaseModel):
    model_config = ConfigDict(extra="forbid", frozen=True, defer_build=True)

    verb: Literal["remember", "link", "retract", "forget", "event"]
    arguments: dict[str, Any]
    occurrence: int | None = None
    agent: Name | None = None
    id: EventId | None = None
    at: AwareDatetime | None = None
    replaces: tuple[EventId, ...] = ()
    replaced_by: EventId | None = None
    repeats: EventId | None = None
    answers: tuple[EventId, ...] | None = None  # questions
    found_in: FoundIn | None = None
    retracted: Query | None = None  # why, if its source has taken it back

    def provenance(self) -> Provenance:
        return Provenance(self.id, self.at, self.verb == "link", self.replaces, self.replaced_by)

    def renamed(self, twins: dict[str, str]) -> "Parcel":
        """With the ids that the receiving log knows the same memories by."""

        def rename(value: Any) -> Any:
            if isinstance(value, list | tuple):
                return tuple(map(rename, value))
            if isinstance(value, dict):
                return {name: rename(item) for name, item in value.items()}
            return twins.get(value, value) if isinstance(value, str) else value

        ids = self.arguments.keys() & {"id", "source", "target", "supersedes", "links"}
        arguments = self.arguments | {name: rename(self.arguments[name]) for name in ids}
        others = {name: rename(getattr(self, name)) for name in _OTHER_MEMORIES}
        return self.model_copy(update={"arguments": arguments} | others)


class Receive(SelfMasked):
    parcels: list[Parcel] = Field([], max_length=MAX_PARCELS)
    finish: Literal["no", "graph", "vectors"] = "no"


@verb(effect="writes", reach="service", is_slow=True)
def receive(call: Call, arguments: Receive) -> Reply:
    """The service half of `import` and `push`. No door offers it."""
    outcomes: list[Outcome] = []
    twins: dict[str, str] = {}
    for erases, parcels in groupby(arguments.parcels, lambda parcel: parcel.verb == "forget"):
        if erases:  # the verb itself, since it also reaches caches and the store
            outcomes += [_forget(call, parcel.renamed(twins)) for parcel in parcels]
        else:
            write = call.project.write if call.project.is_served else call.project.journal.write
            outcomes += write(partial(_append_all, call, list(parcels), twins))
    lacks = []
    if arguments.finish != "no":
        lacks = call.project.finish_indexing(
            call.progress, wait_for_vectors=arguments.finish == "vectors"
        )
    return Reply({"outcomes": outcomes, "degraded": lacks}, "")


def _append_all(
    call: Call, parcels: list[Parcel], twins: dict[str, str], log: Writer
) -> list[Outcome]:
    outcomes: list[Outcome] = []
    captured = Captured(log)
    for parcel in parcels:
        if parcel.verb == "event":
            outcomes.append(_merge(log, _author(call, parcel), parcel.renamed(twins)))
            continue
        try:
            written = _append(log, _author(call, parcel), parcel.renamed(twins), captured)
        except (InvalidInput, NotFound) as error:
            outcomes.append(_refused(error))
            continue
        outcomes.append({"is_new": written.is_new})
        if parcel.id and parcel.verb == "remember" and written.id != parcel.id:
            twins[parcel.id] = outcomes[-1]["twin"] = written.id
    return outcomes


def _append(log: Writer, call: Call, parcel: Parcel, captured: Captured) -> Written:
    agent, provenance = call.agent, parcel.provenance()
    found_in = parcel.found_in.fields() if parcel.found_in else None
    if parcel.verb == "link":
        link = _masked(call, parse(Link, parcel.arguments))
        ends = link.source, link.relation, link.target
        return decisions.link(log, agent, *ends, provenance, found_in)
    if parcel.verb == "retract":
        withdrawal = _masked(call, parse(Retract, parcel.arguments))
        return decisions.retract(log, agent, withdrawal.id, withdrawal.why, provenance)
    given = parse_stored(Remember, parcel.arguments)
    arguments = _masked(call, given)
    draft = arguments.draft(parcel.occurrence)
    if parcel.occurrence is not None or arguments.ref:
        unmasked = None if arguments is given else given.draft(parcel.occurrence)
        if twin := unmasked_twin(call.project.journal, log.db, agent, draft, unmasked):
            provenance = Provenance(twin)
    if found_in and not parcel.id and (twin := captured.twin_of(agent, draft)):
        provenance = Provenance(twin)
    if found_in and provenance == HERE:
        provenance = commit_provenance(call.project.journal, log, draft)
    if found_in:
        draft = replace(draft, body=draft.body | {"found_in": found_in})
    if parcel.id:  # it stands even if what it replaced has been forgotten here
        older = (ledger.standing_for(log.db, id, agent) for id in draft.supersedes)
        draft = replace(draft, supersedes=tuple(m.id for m in older if m and not m.tombstone))
    written = decisions.record(log, agent, draft, provenance, [partial(_as_judged, parcel)])
    if parcel.retracted:
        with suppress(NotFound):  # it was forgotten
            decisions.retract(log, agent, written.id, masked_value("why", parcel.retracted))
    return written


def _as_judged(parcel: Parcel, log: Writer, agent: str, links: Json, body: Json) -> Json:
    """What it repeated and answered where it was written, of the memories that are here."""

    def is_here(id: str | None) -> bool:
        memory = ledger.standing(log.db, id) if id else None
        owner = agent if links.get("private") else None
        return memory is not None and not memory.tombstone and memory.owner == owner

    answers = list(filter(is_here, parcel.answers or ()))
    twin = {"twin": parcel.repeats} if is_here(parcel.repeats) else {}
    return twin | ({"answers": answers} if answers else {})


def _merge(log: Writer, call: Call, parcel: Parcel) -> Outcome:
    """A feature's own event. Two histories may well disagree, so a refusal is no fault."""
    if parcel.id and tables.entry(log.db, parcel.id):
        return {"is_new": False}
    body = {name: value for name, value in parcel.arguments.items() if name not in _ENVELOPE}
    type, links = (parcel.arguments.get(name) for name in _ENVELOPE)
    if not (
        isinstance(type, str)
        and isinstance(links, dict)
        and (merge := call.workspace.catalog.merge_for(type))
    ):
        return _refused(InvalidInput("event: this release cannot merge it"))
    body = masked_value("arguments", body) if call.workspace.settings.redact else body
    try:
        merge(log, call.caller, type, links, body, parcel.provenance())
    except (InvalidInput, NotFound) as error:
        return {"left_out": str(error)}
    return {"is_new": True}


def _masked(call: Call, arguments: A) -> A:
    return masked(arguments) if call.workspace.settings.redact else arguments


def _forget(call: Call, parcel: Parcel) -> Outcome:
    call = _author(call, parcel)
    try:
        withdrawal = _masked(call, parse(Retract, parcel.arguments))
        with call.project.journal.reading() as db:
            memory = ledger.standing_for(db, withdrawal.id, call.agent)
            entry = tables.entry(db, withdrawal.id)
            is_team_event = ledger.standing(db, withdrawal.id) is None
        if (memory or is_team_event) and entry and entry.erased:
            return {"is_new": False}
        call.workspace.catalog.verbs["forget"].run(
            replace(call, provenance=parcel.provenance()), Forget(**dict(withdrawal))
        )
    except (Forbidden, InvalidInput, NotFound) as error:
        return _refused(error)
    return {"is_new": True}


def _author(call: Call, parcel: Parcel) -> Call:
    return replace(call, caller=call.caller.acting_as(parcel.agent))


def _refused(error: Forbidden | InvalidInput | NotFound) -> Outcome:
    return {"refusal": str(error), "is_moot": isinstance(error, NotFound)}
