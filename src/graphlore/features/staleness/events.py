"""Anchors in the log: the first is in a memory's own event, and each later one has an event."""

from graphlore.features.staleness.anchor import Anchor
from graphlore.index.memory import RECORDED
from graphlore.log.event import Event
from graphlore.runtime.event_model import EventModel


class Anchored(EventModel):
    """A memory was confirmed. The body has its new `anchor`."""

    TYPE = "memory.anchored"

    part_of: str  # the memory
    private: bool = False


def anchor_in(event: Event | None) -> Anchor | None:
    if event and event.body and event.type in (RECORDED, Anchored.TYPE):
        return Anchor.read(event.body.get("anchor"))
    return None


def memory_of(event: Event) -> str:
    """The id of the memory that the anchor in this event belongs to."""
    return anchored.part_of if (anchored := Anchored.of(event)) else event.id
