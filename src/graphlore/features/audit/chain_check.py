"""Verify part of a chain line by line, continuing past any fault."""

import re
from collections.abc import Iterator
from dataclasses import replace
from datetime import UTC, datetime
from typing import Literal, NamedTuple
from weakref import WeakKeyDictionary

from graphlore.log.chain import CLOCK_SLACK, HEAD_LOST, Chain
from graphlore.log.dates import Dates
from graphlore.log.erasure import ERASES
from graphlore.log.event import NO_HASH, DamagedLine, Event, NewerFormat, Tip, blanked, unseal
from graphlore.log.segments import START, Position
from graphlore.log.verify import break_between
from graphlore.text.times.moments import stamp

_AT = re.compile(rb'"at":"([^"]*)"')

# For each chain, how far its tombstones have been read, and the ids that they list.
_erased: WeakKeyDictionary[Chain, tuple[Position, set[str]]] = WeakKeyDictionary()


class Fault(NamedTuple):
    state: Literal["tampered", "gap"]
    seq: int
    problem: str


class Checked(NamedTuple):
    """A line whose header is genuine. With no event, it marks the end of the range."""

    before: list[Fault]  # between it and the previous genuine line
    event: Event | None = None
    position: Position = START
    problem: str | None = None  # with the event itself


def check_lines(
    chain: Chain, dates: Dates, start: Position, until: datetime | None, *, is_resumed: bool = False
) -> Iterator[Checked]:
    """With `is_resumed`, the line at `start` was already reported, and only links to the next."""
    recorded, end = chain.settle()
    tip = Tip(0, NO_HASH) if start == START and not is_resumed else None
    damage, damaged = "", 0
    at = now = datetime.now(UTC)
    for position, line in chain.segments.lines(start):
        if position >= end:
            break
        try:
            event = unseal(chain.keys, line)
        except (DamagedLine, NewerFormat) as error:
            if line.strip():
                damage, damaged = damage or str(error), damaged + 1
            continue
        event = dates.applied(event)
        if (
            event.at > now + CLOCK_SLACK
        ):  # activity is not redated, and must not end the check_lines
            event = replace(event, at=min(at, until or at))
        at = event.at
        faults = _between(tip, event.seq, damage, damaged)
        if until and event.at > until:
            yield Checked(faults)
            return
        if event.type == HEAD_LOST:
            faults.append(Fault("gap", event.seq, "the head record was lost, so events may be too"))
        problem = _problem(chain, event, position, recorded)
        if tip and (event.seq <= tip.seq or not faults):
            problem = problem or break_between(tip, event)
        if not (is_resumed and position == start):
            yield Checked(faults, event, position, problem)
        tip = tip if tip and tip.seq >= event.seq else event.tip
        damage, damaged = "", 0
    last = tip.seq if tip else 0
    faults = _between(tip, recorded.seq + 1 if recorded else last, damage, damaged)
    if recorded is None:
        faults.append(Fault("gap", last + 1, "the head record is missing or altered"))
    yield Checked(faults)


def start_of(chain: Chain, since: datetime | None) -> Position:
    """The position just before the first line dated `since` or later. It trusts the lines' dates,
    which `check_lines` then verifies."""
    if since is None:
        return START
    segments, wanted = chain.segments, stamp(since).encode()

    def is_earlier(line: bytes) -> bool:
        return bool((claimed := _AT.search(line)) and claimed[1] < wanted)

    firsts = (Position(number, 0) for number in reversed(segments.numbers()))
    start = next((first for first in firsts if is_earlier(segments.line_at(first))), START)
    for position, line in segments.lines(start):
        if is_earlier(line):
            start = position
        elif line.strip():
            break
    return start


def _between(tip: Tip | None, seq: int, damage: str, damaged: int) -> list[Fault]:
    expected = tip.seq + 1 if tip else max(1, seq - damaged)
    faults = []
    if damaged:
        more = f" ({damaged} lines in a row are damaged)" * (damaged > 1)
        faults.append(Fault("tampered", expected, damage + more))
    if (first := expected + damaged) < seq:
        which = f"event {first} is" if first == seq - 1 else f"events {first} to {seq - 1} are"
        faults.append(Fault("gap", first, f"{which} missing"))
    return faults


def _problem(chain: Chain, event: Event, position: Position, recorded: Tip | None) -> str | None:
    if recorded and event.seq == recorded.seq and event.hash != recorded.hash:
        return "it is not the one in the head record"
    if event.body is not None:
        return None
    if (line := chain.segments.line_at(position)) != blanked(line):
        return "its body was edited"
    return None if _has_tombstone(chain, event.id) else "its body was blanked without a tombstone"


def _has_tombstone(chain: Chain, id: str) -> bool:
    read, ids = _erased.get(chain, (START, set()))
    if id not in ids:
        if not chain.event_on(chain.segments.line_at(read)):  # a repair has moved the lines
            read = START
        for position, line in chain.segments.lines(read):
            if ERASES.search(line) and (tombstone := chain.event_on(line)):
                ids.update(tombstone.erases)
            read = position
        _erased[chain] = read, ids
    return id in ids
