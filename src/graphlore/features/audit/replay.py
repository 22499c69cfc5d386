"""`replay`: the log and the activity chain merged in time order, a page at a time."""

import heapq
import json
from collections import Counter
from collections.abc import Iterator
from datetime import UTC, datetime, timedelta
from typing import Self

from pydantic import Field, model_validator

from graphlore.features.audit.chain_check import Checked, Fault, check_lines, start_of
from graphlore.features.audit.span import Span
from graphlore.features.audit.steps import fault_step, step_line, step_of
from graphlore.features.audit.visibility import Visibility, is_by
from graphlore.index import ledger
from graphlore.index.times import BEGINNING, time_of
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
from graphlore.text.tokens import clip
from graphlore.util.validation import Name

MAX_STEPS = 1000
MAX_CHECKED = 100_000  # events in one call, whether or not they are shown

_QUOTED_TOKENS = 80
_POSITION = r"(?:new|end|[0-9]{1,8}\.[0-9]{1,12})"  # in one chain: a segment and an offset
_CURSOR = f"^{_POSITION}-{_POSITION}$"


class Period(Span):
    session: Name | None = None
    agent: Name | None = Field(None, description="Only this agent, or this user's agents")


class Replay(Period):
    first: int | None = Field(None, ge=1, description="From this position in the log")
    last: int | None = Field(None, ge=1, description="Up to this position")
    limit: int = Field(100, ge=1, le=MAX_STEPS)
    after: str | None = Field(None, pattern=_CURSOR, description="The `next` of the page before")
    whole: bool = Field(False, description="Check the other pages too, as a text reply does")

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
    if arguments.format == "json":
        data["texts"] = _texts_of(call, steps)
    if (page.next or arguments.after) and (arguments.whole or arguments.format == "text"):
        data["whole"] = whole = _check_every_page(call, arguments)
        is_sound = is_sound and not whole["faults"]
        if elsewhere := max(0, whole["faults"] - counts["tampered"] - counts["gap"]):
            lines.append(f"Other pages have {counted(elsewhere, 'damaged step')}; run `verify`.")
        elif not whole["is_checked"]:
            lines.append("Not every other page was checked; `verify` checks them all.")
    lines += [f"There is more: ask again with after={page.next}"] if page.next else []
    return Reply(data, "\n".join(lines), ok=is_sound)


def summary(counts: dict[str, int]) -> str:
    gaps = counted(counts["gap"], "gap")
    return f"{counts['verified']:,} verified, {counts['tampered']:,} tampered, {gaps}."


def _texts_of(call: Call, steps: list[Json]) -> dict[str, str]:
    """The opening words of the memories that the steps name, unless they are gone."""
    ids = dict.fromkeys(id for step in steps for id in step["memories"])
    memories = filter(None, map(call.project.memory, ids))
    return {memory.id: clip(memory.text, _QUOTED_TOKENS) for memory in memories}


def _check_every_page(call: Call, asked: Replay) -> Json:
    """Count the damaged steps from the start, within what one call may check.

    `first` is the `after` of the page that begins with the first of them.
    """
    page = _Page(call, asked.model_copy(update={"after": None, "limit": MAX_CHECKED}))
    cursors = [page.next for step in page.steps() if step["state"] != "verified"]
    return {"faults": len(cursors), "first": next(iter(cursors), None), "is_checked": not page.next}


class _Page:
    def __init__(self, call: Call, asked: Replay) -> None:
        project, self._asked = call.project, asked
        journal = project.journal
        journal.refresh(wait=True)
        project.activity.flush()
        self._chains = {"log": journal.chain, "activity": project.activity.chain}
        self._dates = {"log": journal.indexer.dates, "activity": Dates()}
        self._visibility = Visibility(call)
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
        self._positions = dict(
            zip(self._chains, (asked.after or "new-new").split("-"), strict=True)
        )
        self.reached: dict[str, str] = {}  # the citation of the last event checked in each chain

    @property
    def next(self) -> str | None:
        return (
            None if set(self._positions.values()) == {"end"} else "-".join(self._positions.values())
        )

    def steps(self) -> Iterator[Json]:
        lines = heapq.merge(*map(self._checked_lines, self._chains), key=lambda each: each[0])
        shown = 0
        for checked, (at, name, line) in enumerate(lines):
            steps = [fault_step(fault, name, at) for fault in line.before]
            steps += self._steps_of(name, line)
            if checked == MAX_CHECKED or (steps and shown >= self._asked.limit):
                return
            yield from steps
            shown += len(steps)
            self._positions[name] = "{}.{}".format(*line.position) if line.event else "end"
            if line.event:
                self.reached[name] = line.event.cite

    def _checked_lines(self, name: str) -> Iterator[tuple[datetime, str, Checked]]:
        chain, place, at = self._chains[name], self._positions[name], BEGINNING
        if place == "end":
            return
        start, last_segment = self._span(name)
        dates = self._dates[name]
        if place != "new":
            start = Position(*map(int, place.split(".")))
        elif not dates.moves:  # else the lines' own stamps cannot tell where to begin
            start = max(start, start_of(chain, self._since))
        for line in check_lines(chain, dates, start, self._until, is_resumed=place != "new"):
            at = line.event.at if line.event else at if at > BEGINNING else datetime.now(UTC)
            if last_segment and line.position.segment > last_segment:
                yield at, name, Checked(line.before)
                return
            yield at, name, line

    def _span(self, name: str) -> tuple[Position, int | None]:
        """Where to begin, and the last segment to read. A session is seldom in more than one."""
        chain, session = self._chains[name], self._asked.session
        numbers = chain.segments.numbers()
        if session is None or len(numbers) < 2:
            return START, None
        marks = self._digests if name == "log" else [json.dumps(session, ensure_ascii=False)]
        holding = [number for number in numbers if _holds(chain, number, marks)] or numbers[-1:]
        return Position(holding[0], 0), holding[-1]

    def _steps_of(self, name: str, line: Checked) -> list[Json]:
        event = line.event
        if event is None or (self._since and event.at < self._since):
            return []
        if self._visibility.may_see(event, name) and self._is_asked(name, event):
            return [step_of(event, name, line.problem, self._visibility.may_see_id)]
        if line.problem:  # whoever's it is, the reader should know
            return [fault_step(Fault("tampered", event.seq, line.problem), name, event.at)]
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
