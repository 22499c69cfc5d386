"""Imports a bundle's records as memories marked foreign, which cannot change local ones.

Their ids, keys, refs and sessions move into a namespace of their signer's. So a signer's later
bundle can replace or retract what an earlier one said, and can touch nothing else.
"""

from collections.abc import Iterator, Sequence
from hashlib import sha256
from itertools import chain

from pydantic import Field

from graphlore.features.bundles.encryption import Opened
from graphlore.features.bundles.lossless import checked_operation, lifetime
from graphlore.features.bundles.records import Envelope
from graphlore.features.importer.records import Problem
from graphlore.features.sync.operations import Operation
from graphlore.index import ledger
from graphlore.log.event import Json, new_id
from graphlore.projection import decisions
from graphlore.remote.protocol import EventId
from graphlore.reply import Reply
from graphlore.runtime.call import Call
from graphlore.runtime.verb import Arguments, verb
from graphlore.text.times.moments import stamp
from graphlore.util.strict_json import Hex32, conform
from graphlore.util.validation import MAX_NAME_CHARS

_TAKEN_AS_GIVEN = ("text", "kind", "about", "tags", "facts", "speaker", "meta")
_NAMESPACED = ("key", "ref", "session")
_IDS_AT_ONCE = 10_000


class Ids(Arguments):
    signer: Hex32
    private: bool
    ids: list[EventId] = Field(max_length=_IDS_AT_ONCE)


@verb(effect="writes", reach="service", is_slow=True)
def foreign_ids(call: Call, arguments: Ids) -> Reply:
    """Map a signer's ids to local ones, by a keyed hash, so that no signer can choose one."""
    journal, owner = call.project.journal, call.agent if arguments.private else None
    journal.refresh(wait=True)
    with journal.reading() as db:
        # Skip memories that came from this log, so that a forgotten one does not return.
        ids = [id for id in arguments.ids if not ledger.standing_for(db, id, call.agent)]
    digests = (
        decisions.digest(journal.chain.keys, owner, "foreign", f"{arguments.signer} {id}")
        for id in ids
    )
    here = (new_id(bytes.fromhex(digest)) for digest in digests)
    return Reply({"ids": dict(zip(ids, here, strict=True))}, "")


def foreign_operations(
    call: Call, opened: Sequence[Opened], origin: Json
) -> Iterator[tuple[str, Operation | None] | Problem]:
    """Yield each record's place and operations, or None if the record came from this log."""
    records: list[tuple[int, Envelope]] = []
    for each in opened:
        index = each.entry["leaf"]["index"]
        try:
            records.append((index, conform(Envelope, each.record)))
        except ValueError as error:
            yield Problem(f"record {index}", str(error))
    present = {record.id for _, record in records}
    ids = {
        private: _ids_here(
            call, origin["signer"], private, [r for _, r in records if _is_private(r) == private]
        )
        for private in (False, True)
    }
    for index, record in records:
        where, here = f"record {index}", ids[_is_private(record)]
        if record.id not in here:
            yield where, None
            continue
        arguments = _arguments(record, origin | {"index": index})
        arguments["ttl"] = lifetime(record, present)
        try:
            yield from [
                (where, checked_operation(each)) for each in _operations(record, arguments, here)
            ]
        except ValueError as error:
            yield Problem(where, str(error))


def _operations(record: Envelope, arguments: Json, here: dict[str, str]) -> Iterator[Json]:
    yield {
        "verb": "remember",
        "arguments": arguments,
        "id": here[record.id],
        "replaces": [here[id] for id in record.replaces if id in here],
        "replaced_by": here.get(record.superseded_by or ""),
    }
    if record.retracted_at:
        yield {"verb": "retract", "arguments": {"id": here[record.id], "why": record.retracted_why}}


def _ids_here(call: Call, signer: str, private: bool, records: list[Envelope]) -> dict[str, str]:
    named = chain.from_iterable((r.id, r.superseded_by, *r.replaces) for r in records)
    theirs = sorted(set(filter(None, named)))
    here: dict[str, str] = {}
    for start in range(0, len(theirs), _IDS_AT_ONCE):
        some = theirs[start : start + _IDS_AT_ONCE]
        here |= call.ask(foreign_ids, signer=signer, private=private, ids=some).data["ids"]
    return here


def _arguments(record: Envelope, origin: Json) -> Json:
    said = record.arguments
    arguments = {name: said[name] for name in _TAKEN_AS_GIVEN if name in said}
    arguments |= {
        name: _namespaced(origin["signer"], said[name]) for name in _NAMESPACED if name in said
    }
    if str(said.get("kind")).strip().lower() == "link":  # keep its text, but add no edge
        arguments["kind"] = "fact"
    there: Json = {"id": record.id, "agent": record.agent, "recorded_at": stamp(record.recorded_at)}
    there |= {"relayed": True} if "foreign" in said else {}
    return arguments | {
        "at": stamp(record.valid_from),
        "private": _is_private(record),
        "foreign": origin | there,
    }


def _namespaced(signer: str, name: object) -> str:
    whole = f"{signer[:32]}/{name}"
    if len(whole) <= MAX_NAME_CHARS:
        return whole
    return f"{whole[:400]}…{sha256(whole.encode()).hexdigest()}"


def _is_private(record: Envelope) -> bool:
    return bool(record.arguments.get("private"))
