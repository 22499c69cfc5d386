"""Repair a chain: keep each genuine event, set the rest aside, and append a record of it.

Nothing is sealed anew, so no edited or forged event becomes genuine.
"""

import re
import sys
from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass, field
from itertools import groupby, pairwise
from typing import NamedTuple

from graphlore.log.bit_repair import mend_body, mend_header
from graphlore.log.chain import SYSTEM_AGENT, Chain
from graphlore.log.event import BODY_MARK, NO_HASH, DamagedLine, Event, Tip, blanked, has_intact_end
from graphlore.log.repair_record import REPAIRED, Gap, Repair
from graphlore.log.segments import Position

_MAX_MENDED = 32  # lines in one repair. Beyond that the cause is not a flipped bit
_ID = re.compile(rb"[a-z][a-z0-9]{11}")


class _Kept(NamedTuple):
    seq: int
    hash: str
    prev: str
    position: Position
    line: bytes | None = None  # the repaired line, if it differs from the stored one
    has_body: bool = True


class _Damage(NamedTuple):
    """One line, or two where a byte has become a newline."""

    position: Position
    line: bytes
    header: bytes | None = None  # if a genuine one was found


@dataclass
class _Survey:
    """What a chain's files hold."""

    found: list[_Kept] = field(default_factory=list)
    damage: list[_Damage] = field(default_factory=list)
    last: Event | None = None
    erased: set[str] = field(default_factory=set)  # by a tombstone
    forgotten: Collection[str] = ()  # by the project's list, whose tombstones may be lost
    blank: dict[int, str] = field(default_factory=dict)  # the ids of events with no body
    earlier: list[Repair] = field(default_factory=list)

    def is_forgotten(self, id: str) -> bool:
        return id in self.erased or id in self.forgotten

    def note(self, event: Event) -> None:
        self.erased.update(event.erases)
        if earlier := Repair.of(event):
            self.earlier.append(earlier)
        if self.last is None or event.seq > self.last.seq:
            self.last = event

    def keep(self, event: Event, position: Position, line: bytes | None = None) -> None:
        hashes = sys.intern(event.hash), sys.intern(event.prev)  # each is held twice
        self.found.append(_Kept(event.seq, *hashes, position, line, event.body is not None))
        if event.body is None:
            self.blank[event.seq] = event.id


def repair(
    chain: Chain, agent: str, forgotten: Collection[str] = (), files: Sequence[str] = ()
) -> Event | None:
    """Returns the record, or None if nothing was wrong. `files` names what the caller has
    repaired beside the chain. The record is written before any segment changes, so a crash
    hides nothing, and a second run finishes the work."""
    with chain.lock.held():
        chain.repair_tail()
        survey = _survey(chain)
        survey.forgotten = forgotten
        _salvage(chain, survey)
        recorded = chain.recorded_tip()
        kept = _one_for_each_seq(survey.found, recorded)
        done = _describe(survey, kept, recorded)._replace(files=[*files])
        if recorded is None:
            done = done._replace(files=[*files, chain.head.path.name])
        if not done.as_links():
            return None

        positions = {each.position for each in kept}
        surplus = [each.position for each in survey.found if each.position not in positions]
        for position, line in _to_set_aside(chain, survey, surplus):
            chain.set_aside(position, line, "damaged")
        with chain.appending(after=survey.last) as batch:
            body = {"project": chain.project, "by": agent}
            record = batch.add(REPAIRED, SYSTEM_AGENT, done.as_links(), body)
        kept += [_Kept(0, "", "", position) for position, _ in batch.placed()]
        spoiled = [*surplus, *(damage.position for damage in survey.damage)]
        _rewrite(chain, kept, {position.segment for position in spoiled})
        return record


def _survey(chain: Chain) -> _Survey:
    survey = _Survey()
    for position, line in chain.segments.lines():
        if not line.strip():
            continue
        try:
            event = chain.unseal(position, line)
        except DamagedLine:
            event = None
        if event and has_intact_end(line) and (event.body is not None or line == blanked(line)):
            survey.note(event)
            survey.keep(event, position)
        else:
            survey.damage.append(_Damage(position, line))
    return survey


def _salvage(chain: Chain, survey: _Survey) -> None:
    """Recover what damaged lines still hold.

    Headers come first, since one may be a tombstone: what it erased must not be put back.
    """
    survey.damage = list(_with_headers(chain, survey.damage))
    events = [(d, chain.unseal(d.position, d.header + b"{}}")) for d in survey.damage if d.header]
    for _, event in events:
        survey.note(event)
    for number, (damage, event) in enumerate(events):
        assert damage.header
        body, rest = None, damage.line[len(damage.header) :]
        if not survey.is_forgotten(event.id) and number < _MAX_MENDED:
            body = mend_body(damage.header, rest)
        line = damage.header + (body or b"{}".ljust(len(rest) - 2)) + b"}\n"
        survey.keep(chain.unseal(damage.position, line), damage.position, line)


def _with_headers(chain: Chain, damage: list[_Damage]) -> Iterator[_Damage]:
    for number, (position, line, _) in enumerate(_rejoined(damage)):
        header = None
        if chain.event_on(line):
            header = line[: line.index(BODY_MARK) + len(BODY_MARK)]
        elif number < _MAX_MENDED:
            header = mend_header(chain.keys, line)
        yield _Damage(position, line, header)


def _rejoined(damage: list[_Damage]) -> Iterator[_Damage]:
    """Join the two halves of a line in which a byte has become a newline."""
    waiting = None
    for each in damage:
        if waiting and _continues(waiting, each):
            yield waiting._replace(line=waiting.line + each.line)
            waiting = None
        else:
            yield from filter(None, [waiting])
            waiting = each
    if waiting:
        yield waiting


def _continues(first: _Damage, second: _Damage) -> bool:
    starts_anew = second.line.startswith(b'{"v":') or b'"seq":' in second.line[:16]
    return first.position.after(first.line) == second.position and not starts_anew


def _one_for_each_seq(found: list[_Kept], recorded: Tip | None) -> list[_Kept]:
    """One event for each number, in order.

    Of several with one number, it prefers the one that the next event follows, then a whole one.
    """
    kept: list[_Kept] = []
    wanted = recorded.hash if recorded else NO_HASH
    for _, candidates in groupby(sorted(found, key=lambda each: -each.seq), lambda each: each.seq):
        best = max(candidates, key=lambda each: (each.hash == wanted, each.has_body, not each.line))
        kept.append(best)
        wanted = best.prev
    return kept[::-1]


def _describe(survey: _Survey, kept: list[_Kept], recorded: Tip | None) -> Repair:
    """The record of this repair, without what an earlier repair has recorded."""
    gaps, tip = [], Tip(0, NO_HASH)
    for each in kept:
        if (each.seq - 1, each.prev) != tip:
            gaps.append(Gap.between(tip, each.seq))
        tip = Tip(each.seq, each.hash)
    if recorded and recorded.seq >= tip.seq and recorded != tip:  # the record will follow from it
        gaps.append(Gap.between(tip, recorded.seq + 1))
    known_gaps = {gap for earlier in survey.earlier for gap in earlier.gaps}
    known_blank = {seq for earlier in survey.earlier for seq in earlier.blanked}
    bodiless = [each.seq for each in kept if not each.has_body and each.seq not in known_blank]
    lost = {seq for seq in bodiless if survey.blank[seq] not in survey.erased}
    without_header = sum(damage.header is None for damage in survey.damage)
    return Repair(
        gaps=[gap for gap in gaps if gap not in known_gaps],
        blanked=sorted(lost),
        mended=[each.seq for each in kept if each.line and each.seq not in lost],
        moved=sum(one.position > other.position for one, other in pairwise(kept)),
        removed=without_header + len(survey.found) - len(kept),
    )


def _to_set_aside(
    chain: Chain, survey: _Survey, surplus: list[Position]
) -> Iterator[tuple[Position, bytes]]:
    """The lines that the repair changes or removes, except those of forgotten events."""
    lines = {position: chain.segments.line_at(position) for position in surplus}
    headers = {damage.position: damage.header for damage in survey.damage}
    lines |= {damage.position: damage.line for damage in survey.damage}
    for position, line in lines.items():
        claimed = _ID.search((headers.get(position) or line)[:48])
        if not (claimed and survey.is_forgotten(claimed[0].decode())):
            yield position, line


def _rewrite(chain: Chain, kept: list[_Kept], spoiled: set[int]) -> None:
    """Rewrite the damaged segments from the kept lines.

    A line only ever moves to a later segment. Those are written first, so a crash loses none.
    """
    segments = chain.segments
    layout: dict[int, list[_Kept]] = {}
    furthest = Position(0, 0)
    for each in kept:
        if each.position < furthest:
            spoiled |= {each.position.segment, furthest.segment}
        furthest = max(furthest, each.position)
        layout.setdefault(furthest.segment, []).append(each)
    for segment in sorted(spoiled, reverse=True):
        own = layout.get(segment, [])
        lines = segments.lines_at(each.position for each in own)
        segments.replace(segment, b"".join(e.line or s for e, s in zip(own, lines, strict=True)))
