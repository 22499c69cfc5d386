"""The events that pin and unpin a memory. Those that record and retract one are the core's."""

from typing import ClassVar

from graphlore.index.journal import Writer
from graphlore.log.event import Event, Json
from graphlore.projection import decisions
from graphlore.projection.provenance import Provenance
from graphlore.remote.caller import Caller
from graphlore.runtime.event_model import EventModel
from graphlore.text.times.moments import stamp


class PinEvent(EventModel):
    IS_PUSHED = True
    IS_PINNED: ClassVar[bool]  # the memory's state after the event

    part_of: str  # the memory
    private: bool = False
    recorded_at: str | None = None  # when it was first written, if that was in another log

    @classmethod
    def record(cls, log: Writer, agent: str, id: str, provenance: Provenance) -> Event:
        is_private = decisions.existing(log.db, id, agent).owner is not None
        earlier = provenance.at if provenance.at and provenance.at < log.next_time() else None
        event = cls(part_of=id, private=is_private, recorded_at=stamp(earlier) if earlier else None)
        return event.append(log, agent, id=provenance.id)

    def merge(self, log: Writer, caller: Caller, body: Json, provenance: Provenance) -> None:
        self.record(log, caller.agent, self.part_of, provenance)


class Pinned(PinEvent):
    TYPE = "memory.pinned"
    IS_PINNED = True


class Unpinned(PinEvent):
    TYPE = "memory.unpinned"
    IS_PINNED = False


def pin_event_of(event: Event) -> PinEvent | None:
    return Pinned.of(event) or Unpinned.of(event)
