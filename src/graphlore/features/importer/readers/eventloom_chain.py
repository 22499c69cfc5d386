"""Checks an Eventloom log's hash chain, in both of its record forms."""

import hashlib
import json
import re
from collections.abc import Iterable, Iterator
from typing import Any, NamedTuple

from graphlore.features.importer.readers.lines import Line, as_text
from graphlore.features.importer.records import Problem
from graphlore.hooks.fields import as_object

_LEGACY_FIELDS = ("seq", "timestamp", "type", "actor", "thread", "payload", "prev_hash")
_SEQ_IN_ID = re.compile(r"evt_zaxy_(\d{12})_")


class Checked(NamedTuple):
    line: Line
    hash: str


class _ChainLink(NamedTuple):
    seq: int | None
    previous: str
    claimed: str
    is_valid: bool


def checked(lines: Iterable[Line | Problem]) -> Iterator[Checked | Problem]:
    """Yield the events whose hashes hold, and a problem for each of the others.

    An event is held back until the next is read, which shows whether it was rewritten.
    """
    held: Checked | None = None
    before: _ChainLink | None = _ChainLink(
        0, "", "", True
    )  # None after a line that could not be read
    for line in lines:
        link = None if isinstance(line, Problem) else _chain_link(line.value)
        is_broken = link and before and link.is_valid and link.previous != before.claimed
        is_next = link and before and before.seq is not None and link.seq == before.seq + 1
        if held and is_broken and is_next:
            yield Problem(held.line.where, "it was rewritten: the next event names another hash")
        else:
            yield from filter(None, [held])
            if is_broken and before and before.is_valid:
                yield Problem(
                    line.where, "the chain is broken: events before it are missing or moved"
                )
        held, before = None, link
        if isinstance(line, Problem):
            yield line
        elif link and link.is_valid:
            held = Checked(line, link.claimed)
        else:
            yield Problem(line.where, "it was edited: its hash does not match")
    yield from filter(None, [held])


def _chain_link(record: dict[str, Any]) -> _ChainLink:
    if "integrity" in record:
        integrity = as_object(record["integrity"])
        previous, claimed = integrity.get("previousHash"), integrity.get("hash")
        event = {name: value for name, value in record.items() if name != "integrity"}
        hashed = {"event": event, "previousHash": previous}
        seq = int(found[1]) if (found := _SEQ_IN_ID.match(as_text(record.get("id")))) else None
    else:
        previous, claimed = record.get("prev_hash"), record.get("hash")
        hashed = {name: record.get(name) for name in _LEGACY_FIELDS}
        hashed |= {"security": record["security"]} if record.get("security") is not None else {}
        seq = record["seq"] if isinstance(record.get("seq"), int) else None
    spelled = json.dumps(hashed, sort_keys=True, separators=(",", ":"))
    is_valid = hashlib.sha256(spelled.encode()).hexdigest() == bare_hash(claimed)
    return _ChainLink(seq, bare_hash(previous), bare_hash(claimed), is_valid)


def bare_hash(hash: Any) -> str:
    return as_text(hash).removeprefix("sha256:")
