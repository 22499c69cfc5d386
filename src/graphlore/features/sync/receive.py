"""The `receive` service, which applies a batch of operations from a file or from another log."""

from contextlib import suppress
from dataclasses import replace
from functools import partial
from itertools import groupby
from typing import Any, Literal

from pydantic import Field

from graphlore.errors import Forbidden, InvalidInput, NotFound
from graphlore.features.erasure.request import Forget
from graphlore.features.erasure.verbs import forget
from graphlore.features.memory.link import Link
from graphlore.features.memory.remember import Remember
from graphlore.features.memory.retract import Retract
from graphlore.features.privacy.arguments import A, SelfMasked, masked, masked_value
from graphlore.features.privacy.retries import unmasked_twin
from graphlore.features.sync.matching import Match, matching_links, start_matching
from graphlore.features.sync.operations import Operation
from graphlore.index import ledger, tables
from graphlore.index.journal import Writer
from graphlore.log.event import Json
from graphlore.projection import decisions
from graphlore.projection.decisions import Written
from graphlore.projection.provenance import HERE, Provenance
from graphlore.reply import Reply
from graphlore.runtime.call import Call
from graphlore.runtime.verb import parse, parse_stored, verb

MAX_OPERATIONS = 500
_ENVELOPE = ("event", "links")  # of an event's operation; the other arguments are its body

Outcome = dict[str, Any]  # `is_new` and perhaps `twin`, or `refusal` and `is_moot`, or `left_out`


class Receive(SelfMasked):
    parcels: list[Operation] = Field([], max_length=MAX_OPERATIONS)  # their name on the wire
    finish: Literal["no", "graph", "vectors"] = "no"


@verb(effect="writes", reach="service", is_slow=True)
def receive(call: Call, arguments: Receive) -> Reply:
    """Apply the operations that `import` or `push` sends, and return the outcome of each."""
    outcomes: list[Outcome] = []
    twins: dict[str, str] = {}
    for erases, operations in groupby(
        arguments.parcels, lambda operation: operation.verb == "forget"
    ):
        if erases:  # through the verb, which also cleans the caches and the store
            outcomes += [_forget(call, operation.renamed(twins)) for operation in operations]
        else:
            write = call.project.write if call.project.is_served else call.project.journal.write
            outcomes += write(partial(_append_all, call, list(operations), twins))
    lacks = []
    if arguments.finish != "no":
        lacks = call.project.finish_indexing(
            call.progress, wait_for_vectors=arguments.finish == "vectors"
        )
    return Reply({"outcomes": outcomes, "degraded": lacks}, "")


def _append_all(
    call: Call, operations: list[Operation], twins: dict[str, str], log: Writer
) -> list[Outcome]:
    outcomes: list[Outcome] = []
    match = start_matching(call, log)
    for operation in operations:
        if operation.verb == "event":
            outcomes.append(_merge(log, _author(call, operation), operation.renamed(twins)))
            continue
        try:
            written = _append(log, _author(call, operation), operation.renamed(twins), match)
        except (InvalidInput, NotFound) as error:
            outcomes.append(_refused(error))
            continue
        outcomes.append({"is_new": written.is_new})
        if operation.id and operation.verb == "remember" and written.id != operation.id:
            twins[operation.id] = outcomes[-1]["twin"] = written.id
    return outcomes


def _append(log: Writer, call: Call, operation: Operation, match: Match) -> Written:
    agent, provenance = call.agent, operation.provenance()
    found_in = operation.found_in.fields() if operation.found_in else None
    if operation.verb == "link":
        link = _masked(call, parse(Link, operation.arguments))
        ends = link.source, link.relation, link.target
        return decisions.link(log, agent, *ends, provenance, found_in)
    if operation.verb == "retract":
        withdrawal = _masked(call, parse(Retract, operation.arguments))
        return decisions.retract(log, agent, withdrawal.id, withdrawal.why, provenance)
    given = parse_stored(Remember, operation.arguments)
    arguments = _masked(call, given)
    draft = arguments.draft(operation.occurrence)
    if operation.occurrence is not None or arguments.ref:
        unmasked = None if arguments is given else given.draft(operation.occurrence)
        if twin := unmasked_twin(call.project.journal, log.db, agent, draft, unmasked):
            provenance = Provenance(twin)
    if found_in:
        draft = replace(draft, body=draft.body | {"found_in": found_in})
        provenance = match(agent, draft) if provenance == HERE else provenance
    if operation.id:  # keep it even if what it replaced has been forgotten here
        older = (ledger.standing_for(log.db, id, agent) for id in draft.supersedes)
        draft = replace(draft, supersedes=tuple(m.id for m in older if m and not m.tombstone))
    annotators: list[decisions.Annotator] = [
        partial(_judgement_links, operation),
        *matching_links(call),
        *call.annotators,
    ]
    written = decisions.record(log, agent, draft, provenance, annotators)
    if operation.retracted:
        with suppress(NotFound):  # it was forgotten
            decisions.retract(log, agent, written.id, masked_value("why", operation.retracted))
    return written


def _judgement_links(
    operation: Operation, log: Writer, agent: str, links: Json, body: Json
) -> Json:
    """Links to what the memory repeated and answered in its first log, if those are here too."""

    def is_here(id: str | None) -> bool:
        memory = ledger.standing(log.db, id) if id else None
        owner = agent if links.get("private") else None
        return memory is not None and not memory.tombstone and memory.owner == owner

    answers = list(filter(is_here, operation.answers or ()))
    twin = {"twin": operation.repeats} if is_here(operation.repeats) else {}
    return twin | ({"answers": answers} if answers else {})


def _merge(log: Writer, call: Call, operation: Operation) -> Outcome:
    """Append a feature's own event. Two histories may disagree, so a conflict is not an error."""
    if operation.id and tables.entry(log.db, operation.id):
        return {"is_new": False}
    body = {name: value for name, value in operation.arguments.items() if name not in _ENVELOPE}
    type, links = (operation.arguments.get(name) for name in _ENVELOPE)
    if not (
        isinstance(type, str)
        and isinstance(links, dict)
        and (model := call.workspace.catalog.pushed_events.get(type))
    ):
        return _refused(InvalidInput("event: this release cannot merge it"))
    body = masked_value("arguments", body) if call.workspace.settings.redact else body
    try:
        model.checked(links).merge(log, call.caller, body, operation.provenance())
    except (InvalidInput, NotFound) as error:
        return {"left_out": str(error)}
    return {"is_new": True}


def _masked(call: Call, arguments: A) -> A:
    return masked(arguments) if call.workspace.settings.redact else arguments


def _forget(call: Call, operation: Operation) -> Outcome:
    call = _author(call, operation)
    try:
        withdrawal = _masked(call, parse(Retract, operation.arguments))
        with call.project.journal.reading() as db:
            memory = ledger.standing_for(db, withdrawal.id, call.agent)
            entry = tables.entry(db, withdrawal.id)
            is_team_event = ledger.standing(db, withdrawal.id) is None
        if (memory or is_team_event) and entry and entry.erased:
            return {"is_new": False}
        forget.run(replace(call, provenance=operation.provenance()), Forget(**dict(withdrawal)))
    except (Forbidden, InvalidInput, NotFound) as error:
        return _refused(error)
    return {"is_new": True}


def _author(call: Call, operation: Operation) -> Call:
    return replace(call, caller=call.caller.acting_as(operation.agent))


def _refused(error: Forbidden | InvalidInput | NotFound) -> Outcome:
    return {"refusal": str(error), "is_moot": isinstance(error, NotFound)}
