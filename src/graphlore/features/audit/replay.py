"""`replay`: both chains as one story, a page at a time."""

import heapq
import json
from collections import Counter
from collections.abc import Iterator
from datetime import UTC, datetime, timedelta
from typing import Self

from pydantic import Field, model_validator

from graphlore.features.audit.audience import Audience, is_by
from graphlore.features.audit.steps import fault_step, step_line, step_of
from graphlore.features.audit.times import BEGINNING, Span, time_of
from graphlore.features.audit.walk import Fault, Stop, start_of, walk
from graphlore.index import ledger
from graphlore.log.chain import CREATED, Chain
from graphlore.log.dates import Dates
from graphlore.log.event import Event, Json
from graphlore.log.segments import START, Position
from graphlore.projection import decisions
from graphlore.reply import Reply
from graphlore.runtime.call import Call
from graphlore.runtime.verb import verb
from graphlore.text.fence import fenced
from graphlore.text.plurals import counted
from graphlore.util.validation import Name

MAX_STEPS = 1000
MAX_CHECKED = 100_000  # events in one call, whether or not they are shown

_PLACE = r"(?:new|end|[0-9]{1,8}\.[0-9]{1,12})"  # in one chain: a segment and an offset
_CURSOR = f"^{_PLACE}-{_PLACE}$"


class Period(Span):
    session: Name | None = None
    agent: Name | None = Field(None, description="Only this agent, or this user's agents")


class Replay(Period):
    first: int | None = Field(None, ge=1, description="From this position in the log")
    last: int | None = Field(None, ge=1, description="Up to this position")
    limit: int = Field(100, ge=1, le=MAX_STEPS)
    after: str | None = Field(None, pattern=_CURSOR, description="The `next` of the page before")

    @model_validator(mode="after")
    def _counts_upwards(self) -> Self:
        if self.first and self.last and self.first > self.last:
            raise ValueError("first: is later than last")
        return self


@verb("session", effect="reads", reach="more", section="Audit", is_slow=True)
def replay(call: Call, arguments: Replay) -> Reply:
    """Replay a session or a range of the log: prompts, tool calls, and memories read and written,
    each marked verified, tampered or gap."""
    page = _Page(call, arguments)
    steps = sorted(page.steps(), key=lambda step: step["at"])
    counts = dict.fromkeys(("verified", "tampered", "gap"), 0) | Counter(s["state"] for s in steps)
    is_sound = counts["verified"] == len(steps)
    data = {"steps": steps, "counts": counts, "reached": page.reached, "next": page.next}
    lines = [fenced(list(map(step_line, steps)))] if steps and arguments.format == "text" else []
    lines.append(summary(counts) if steps else "No step was found.")
    lines += [f"There is more: ask again with after={page.next}"] if page.next else []
    return Reply(data, "\n".join(lines), ok=is_sound)


def summary(counts: dict[str, int]) -> str:
    gaps = counted(counts["gap"], "gap")
    return f"{counts['verified']:,} verified, {counts['tampered']:,} tampered, {gaps}."


class _Page:
    def __init__(self, call: Call, asked: Replay) -> None:
        project, self._asked = call.project, asked
        journal = project.journal
        journal.refresh(wait=True)
        project.activity.flush()
        self._chains = {"log": journal.chain, "activity": project.activity.chain}
        self._dates = {"log": journal.indexer.dates, "activity": Dates()}
        self._audience = Audience(call)
        self._since, self._until = asked.since, asked.until
        if asked.first and asked.first > 1:
            first = time_of(journal, asked.first - 1) + timedelta(microseconds=1)
            self._since = max(first, asked.since or first)
        if asked.last:
            last = time_of(journal, asked.last)
            self._until = min(last, asked.until or last)
        self._digests = [
            decisions.digest(journal.chain.keys, owner, "session", asked.session or "")
            for owner in (None, call.agent)
        ]
        with journal.reading() as db:
            self._memories = {m.id for d in self._digests for m in ledger.in_session(db, d)}
        self._places = dict(zip(self._chains, (asked.after or "new-new").split("-"), strict=True))
        self.reached: dict[str, str] = {}  # the citation of the last event checked in each chain

    @property
    def next(self) -> str | None:
        return None if set(self._places.values()) == {"end"} else "-".join(self._places.values())

    def steps(self) -> Iterator[Json]:
        stops = heapq.merge(*map(self._stops, self._chains), key=lambda each: each[0])
        shown = 0
        for checked, (at, name, stop) in enumerate(stops):
            steps = [fault_step(fault, name, at) for fault in stop.before]
            steps += self._steps_of(name, stop)
            if checked == MAX_CHECKED or (steps and shown >= self._asked.limit):
                return
            yield from steps
            shown += len(steps)
            self._places[name] = "{}.{}".format(*stop.position) if stop.event else "end"
            if stop.event:
                self.reached[name] = stop.event.cite

    def _stops(self, name: str) -> Iterator[tuple[datetime, str, Stop]]:
        chain, place, at = self._chains[name], self._places[name], BEGINNING
        if place == "end":
            return
        start, last_segment = self._span(name)
        dates = self._dates[name]
        if place != "new":
            start = Position(*map(int, place.split(".")))
        elif not dates.moves:  # else the lines' own stamps cannot tell where to begin
            start = max(start, start_of(chain, self._since))
        for stop in walk(chain, dates, start, self._until, is_resumed=place != "new"):
            at = stop.event.at if stop.event else at if at > BEGINNING else datetime.now(UTC)
            if last_segment and stop.position.segment > last_segment:
                yield at, name, Stop(stop.before)
                return
            yield at, name, stop

    def _span(self, name: str) -> tuple[Position, int | None]:
        """Where to begin, and the last segment to read. A session is seldom in more than one."""
        chain, session = self._chains[name], self._asked.session
        numbers = chain.segments.numbers()
        if session is None or len(numbers) < 2:
            return START, None
        marks = self._digests if name == "log" else [json.dumps(session, ensure_ascii=False)]
        holding = [number for number in numbers if _holds(chain, number, marks)] or numbers[-1:]
        return Position(holding[0], 0), holding[-1]

    def _steps_of(self, name: str, stop: Stop) -> list[Json]:
        event = stop.event
        if event is None or (self._since and event.at < self._since):
            return []
        if self._audience.may_see(event, name) and self._is_asked(name, event):
            return [step_of(event, name, stop.problem, self._audience.may_see_id)]
        if stop.problem:  # whoever's it is, the reader should know
            return [fault_step(Fault("tampered", event.seq, stop.problem), name, event.at)]
        return []

    def _is_asked(self, name: str, event: Event) -> bool:
        asked, links = self._asked, event.links
        if event.type == CREATED or not is_by(asked.agent, event):
            return False
        if asked.session is None:
            return True
        if name == "activity":
            return bool(links.get("session") == asked.session)
        concerned = [links.get("target"), *event.erases]
        return links.get("session") in self._digests or not self._memories.isdisjoint(concerned)


def _holds(chain: Chain, segment: int, marks: list[str]) -> bool:
    data = chain.segments.path(segment).read_bytes()
    return any(mark.encode() in data for mark in marks)
