"""Check a whole chain, trusting nothing but the machine secret."""

from collections.abc import Callable
from dataclasses import dataclass, field

from graphlore.log.chain import HEAD_LOST, Chain
from graphlore.log.event import (
    NO_HASH,
    DamagedLine,
    Event,
    NewerFormat,
    Tip,
    blanked,
    has_intact_end,
    unseal,
)
from graphlore.log.repair_record import Gap, Repair
from graphlore.log.segments import Position


@dataclass(frozen=True)
class Fault:
    seq: int  # of the first event that cannot be vouched for
    where: str
    problem: str

    def __str__(self) -> str:
        return f"event {self.seq} ({self.where}): {self.problem}"


@dataclass
class Verdict:
    events: int = 0
    fault: Fault | None = None
    warnings: list[str] = field(default_factory=list)
    repairs: list[tuple[Event, Repair]] = field(default_factory=list)
    erased: set[str] = field(default_factory=set)  # the ids that its tombstones list


def break_between(tip: Tip, event: Event) -> str | None:
    """What is wrong with `event` as the one after `tip`, if anything."""
    if event.seq > tip.seq + 1:
        return f"it was removed or moved: event {event.seq} stands in its place"
    if event.seq <= tip.seq:
        return f"event {event.seq} is repeated or out of order here"
    if event.prev != tip.hash:
        return "it does not follow from the event before it"
    return None


def verify(chain: Chain, on_event: Callable[[], None] = lambda: None) -> Verdict:
    """Find the first fault in a chain. Writers may go on meanwhile."""
    recorded, end = chain.settle()
    verdict = Verdict()
    tip = Tip(0, NO_HASH)
    faults: list[tuple[int, Position, str]] = []  # only the first is kept
    bodiless: dict[str, tuple[int, Position]] = {}
    breaks: list[tuple[Gap, Position, str]] = []  # faults, unless a repair has recorded them
    for position, line in chain.segments.lines():
        if not line.strip():
            continue
        try:
            event = unseal(chain.keys, line)
        except (DamagedLine, NewerFormat) as damage:
            if position < end:
                faults = faults or [(tip.seq + 1, position, str(damage))]
            continue
        verdict.erased.update(event.erases)
        if position >= end:  # written since we began: only its tombstones matter
            continue
        if problem := break_between(tip, event):
            if event.seq <= tip.seq:
                faults = faults or [(tip.seq + 1, position, problem)]
                continue
            breaks.append((Gap.between(tip, event.seq), position, problem))
        if not has_intact_end(line + b"\n" * (position.after(line) == end)):  # the last may lack it
            faults = faults or [(event.seq, position, "the end of its line was edited")]
        if recorded and event.seq == recorded.seq and event.hash != recorded.hash:
            faults = faults or [(event.seq, position, "it is not the one in the head record")]
        if event.body is None:
            bodiless[event.id] = event.seq, position
        if event.type == HEAD_LOST:
            verdict.warnings.append(
                f"the head record was made anew at event {event.seq}, so events cut off just "
                "before it would not show"
            )
        if repair := Repair.of(event):
            verdict.repairs.append((event, repair))
            verdict.warnings.append(
                f"the repair at event {event.seq}, on {event.at:%Y-%m-%d}: {repair}"
            )
        tip = event.tip
        verdict.events += 1
        on_event()

    gaps = {gap for _, repair in verdict.repairs for gap in repair.gaps}
    faults += [(gap.after + 1, at, problem) for gap, at, problem in breaks if gap not in gaps]
    lost = {seq for _, repair in verdict.repairs for seq in repair.blanked}
    for event_id, (seq, position) in bodiless.items():
        line = chain.segments.line_at(position)
        if line != blanked(line):
            faults.append((seq, position, "its body was edited"))
        elif event_id not in verdict.erased and seq not in lost:
            faults.append((seq, position, "its body was blanked without a tombstone"))

    if faults:
        seq, position, problem = min(faults, key=lambda fault: fault[:2])
        verdict.fault = Fault(seq, chain.segments.describe(position), problem)
    elif recorded is None:
        problem = "the head record is missing or altered, so the tail may have been cut off"
        verdict.fault = Fault(tip.seq + 1, str(chain.head.path), problem)
    elif recorded.seq > tip.seq:
        problem = f"the tail was cut off: the log ends at event {tip.seq}, not {recorded.seq}"
        verdict.fault = Fault(tip.seq + 1, str(chain.segments.path(end.segment)), problem)
    return verdict
