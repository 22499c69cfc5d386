"""Checking an Eventloom log's hash chain, in both of its record forms."""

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


class _Seal(NamedTuple):
    seq: int | None
    previous: str
    claimed: str
    is_true: bool


def checked(lines: Iterable[Line | Problem]) -> Iterator[Checked | Problem]:
    """Each event waits for the next, which shows whether it was rewritten with a new hash."""
    held: Checked | None = None
    before: _Seal | None = _Seal(0, "", "", True)  # None after a line that could not be read
    for line in lines:
        seal = None if isinstance(line, Problem) else _seal(line.value)
        is_broken = seal and before and seal.is_true and seal.previous != before.claimed
        is_next = seal and before and before.seq is not None and seal.seq == before.seq + 1
        if held and is_broken and is_next:
            yield Problem(held.line.where, "it was rewritten: the next event names another hash")
        else:
            yield from filter(None, [held])
            if is_broken and before and before.is_true:
                yield Problem(
                    line.where, "the chain is broken: events before it are missing or moved"
                )
        held, before = None, seal
        if isinstance(line, Problem):
            yield line
        elif seal and seal.is_true:
            held = Checked(line, seal.claimed)
        else:
            yield Problem(line.where, "it was edited: its hash does not match")
    yield from filter(None, [held])


def _seal(record: dict[str, Any]) -> _Seal:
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
    is_true = hashlib.sha256(spelled.encode()).hexdigest() == bare(claimed)
    return _Seal(seq, bare(previous), bare(claimed), is_true)


def bare(hash: Any) -> str:
    return as_text(hash).removeprefix("sha256:")
