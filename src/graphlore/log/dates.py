"""Corrected dates for the events that a wrong clock stamped.

A line never changes. When the clock and the log disagree, a `log.redated` event lists the runs of
events whose dates cannot be right and where each run is moved to. The latest list is applied to
every event as it is read, so dates rise with the log's sequence in all that is derived.
"""

import json
import zlib
from bisect import bisect_right
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from datetime import UTC, datetime, timedelta
from functools import cached_property, lru_cache
from itertools import groupby, pairwise
from typing import NamedTuple

from graphlore.log.chain import CLOCK_SLACK, REDATED, Chain
from graphlore.log.event import Event, Json
from graphlore.log.segments import START, Position
from graphlore.text.times.moments import stamp

_MARK = f'"type":"{REDATED}"'.encode()
_NEVER = datetime.min.replace(tzinfo=UTC)
_TICK = timedelta(microseconds=1)
_SAME_CLOCK = timedelta(minutes=10)  # a time this close before a run came from the run's clock
_OVERRULINGS_IGNORED = 2
_SETTLED = timedelta(days=1)  # a clock that was kept for this long was probably right


class Dated(NamedTuple):
    seq: int
    at: datetime


class Move(NamedTuple):
    """Events stamped from `first` to `last` count as written from `start` to `end`."""

    first_seq: int
    last_seq: int
    first: datetime
    last: datetime
    start: datetime
    end: datetime

    def scaled(self, moment: datetime) -> datetime:
        span = self.last - self.first
        return self.start + (moment - self.first) * ((self.end - self.start) / span if span else 1)

    def applied(self, event: Event) -> Event:
        at, links = self.scaled(event.at), dict(event.links)
        with suppress(TypeError, ValueError, OverflowError):  # a malformed event is named elsewhere
            began = [event.at, at]  # from which its time to live runs
            for name in ("valid_to", "recorded_at", "valid_from"):
                if name in links:
                    written = datetime.fromisoformat(links[name])
                    links[name] = stamp(moved := self._linked(written, event.at, at))
                    began = began if name == "valid_to" else [written, moved]
            if "expires_at" in links:
                lifetime = datetime.fromisoformat(links["expires_at"]) - began[0]
                links["expires_at"] = stamp(began[1] + lifetime)
        return replace(event, at=at, links=links)

    def _linked(self, moment: datetime, stamped: datetime, at: datetime) -> datetime:
        """Correct a time in an event's links, unless the user gave it.

        A time that lay in the past when the event was written stays in its past.
        """
        if self.first - _SAME_CLOCK <= moment <= stamped and not moment <= at < stamped:
            return self.scaled(moment)
        return self.start if at < moment <= stamped else moment


@dataclass(frozen=True)
class Dates:
    """What the latest `log.redated` event says."""

    decided_at: datetime = _NEVER
    moves: tuple[Move, ...] = ()

    @staticmethod
    @lru_cache(maxsize=64)
    def unpacked(text: str) -> "Dates":
        at, moves = json.loads(text)
        return Dates(datetime.fromisoformat(at), tuple(map(_move_from, moves)))

    def packed(self) -> str:
        return json.dumps([stamp(self.decided_at), self.links["moves"]])

    @property
    def links(self) -> Json:
        return {"moves": [[*move[:2], *map(stamp, move[2:])] for move in self.moves]}

    @cached_property
    def number(self) -> int:
        """A checksum of the moves, or 0 if there are none."""
        return zlib.crc32(json.dumps(self.links).encode()) + 1 if self.moves else 0

    def applied(self, event: Event) -> Event:
        place = bisect_right(self.moves, event.seq, key=lambda move: move.first_seq)
        if place and event.seq <= (move := self.moves[place - 1]).last_seq:
            return move.applied(event)
        return event

    def need_review(self, latest: datetime, now: datetime) -> bool:
        """Whether the log ends in the future, or the clock has reached a date that was moved."""
        has_reached = any(self.decided_at < move.last <= now for move in self.moves)
        return has_reached or latest > now + CLOCK_SLACK


class ClockConflict:
    """Stops two processes whose clocks disagree from correcting each other's dates for ever.

    The one whose clock is behind soon gives way, each time for twice as long.
    """

    def __init__(self) -> None:
        self.ours: Dates | None = None  # what this process last decided
        self._times_overruled = 0

    def pause_after(self, latest: Dates, now: datetime) -> float:
        """For how many seconds this process should leave the dates alone."""
        ours, self.ours = self.ours, None
        if ours is None or latest == ours or latest.decided_at <= now + CLOCK_SLACK:
            return 0
        self._times_overruled += 1
        doublings = self._times_overruled - _OVERRULINGS_IGNORED - 1
        return CLOCK_SLACK.total_seconds() * (1 << doublings) if doublings >= 0 else 0


def recorded(chain: Chain, start: Position = START) -> Dates | None:
    """What the last `log.redated` event from `start` on says, if there is one."""
    dates = None
    for _, line in chain.segments.lines(start):
        if _MARK in line and (event := chain.event_on(line)) and event.type == REDATED:
            with suppress(LookupError, TypeError, ValueError):
                dates = Dates(event.at, tuple(map(_move_from, event.links["moves"])))
    return dates


def review(chain: Chain, now: datetime) -> Dates:
    """Work out the corrections anew from the events' own times, trusting the present clock."""
    stamps: list[Dated] = []
    for _, line in chain.segments.lines():
        if (event := chain.event_on(line)) and (not stamps or event.seq > stamps[-1].seq):
            stamps.append(Dated(event.seq, event.at))
    return Dates(now, tuple(plan(stamps, now)))


def plan(stamps: Sequence[Dated], now: datetime) -> Iterator[Move]:
    """The moves after which no date is later than `now`, or earlier than the one before it."""
    trusted = {each.seq for each in _trusted([each for each in stamps if each.at <= now])}
    groups = [list(group) for _, group in groupby(stamps, lambda each: each.seq in trusted)]
    for place, group in enumerate(groups):
        if group[0].seq not in trusted:
            after = groups[place - 1][-1].at if place else None
            before = groups[place + 1][0].at if place + 1 < len(groups) else now
            yield from _placed(group, after, before)


def _trusted(stamps: Sequence[Dated]) -> list[Dated]:
    """The events whose dates are believed.

    Where the dates step back, the clock was either ahead before or behind after. It counts as
    behind, unless the later events went on for clearly longer than those that they overlap.
    """
    kept: list[Dated] = []
    place = 0
    while place < len(stamps):
        low = stamps[place].at
        if kept and low < (high := kept[-1].at):
            overlapped = bisect_right(kept, low, key=lambda each: each.at)
            end = place + 1
            while end < len(stamps) and stamps[end - 1].at <= stamps[end].at < high:
                end += 1
            longer_by = (stamps[end - 1].at - low) - (high - kept[overlapped].at)
            if longer_by <= min(_SETTLED, (high - low) / 2):
                place = end
                continue
            del kept[overlapped:]
        kept.append(stamps[place])
        place += 1
    return kept


def _placed(group: Sequence[Dated], after: datetime | None, before: datetime) -> Iterator[Move]:
    """Move a group of events to just before the next trusted one, closer together if need be."""
    cuts = [n for n in range(1, len(group)) if group[n].at < group[n - 1].at]
    runs = [(group[a], group[b - 1]) for a, b in pairwise([0, *cuts, len(group)])]
    needed = sum((last.at - first.at + _TICK for first, last in runs), timedelta())
    start = before - CLOCK_SLACK - needed
    if after:
        if all(last.at < after for _, last in runs):  # the step back says about how far behind
            start = min(start, after + (after - group[0].at))
        start = min(max(start, after + _TICK), before)
    scale = min(1, (before - start) / needed)
    for first, last in runs:
        end = min(start + (last.at - first.at) * scale, before)
        yield Move(first.seq, last.seq, first.at, last.at, start, end)
        start = min(end + _TICK, before)


def _move_from(row: Sequence[object]) -> Move:
    first_seq, last_seq, *times = map(str, row)
    return Move(int(first_seq), int(last_seq), *map(datetime.fromisoformat, times))
