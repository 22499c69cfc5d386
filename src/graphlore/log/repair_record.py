"""The `log.repaired` event, which lists the damage that `verify` should no longer report."""

import shlex
from collections.abc import Sequence
from itertools import groupby
from typing import NamedTuple

from graphlore.log.event import Event, Json, Tip

REPAIRED = "log.repaired"


class Gap(NamedTuple):
    """A break in a chain. It names both sides, so that its record covers no other break."""

    after: int
    hash: str  # of the event `after`
    before: int

    @classmethod
    def between(cls, tip: Tip, seq: int) -> "Gap":
        return cls(tip.seq, tip.hash, seq)

    def __str__(self) -> str:
        first, last = self.after + 1, self.before - 1
        if first > last:
            return f"event {self.before} does not follow from event {self.after}"
        return f"event {first} is lost" if first == last else f"events {first} to {last} are lost"


class Repair(NamedTuple):
    gaps: Sequence[Gap] = ()
    blanked: Sequence[int] = ()  # the events whose header was kept, and whose body is lost
    mended: Sequence[int] = ()  # the events that were put back as they were written
    moved: int = 0  # lines that were out of order
    removed: int = 0  # lines that held no genuine event, or repeated one
    files: Sequence[str] = ()  # those beside the chain that were repaired

    @classmethod
    def of(cls, event: Event) -> "Repair | None":
        if event.type != REPAIRED:
            return None
        fields = {name: event.links[name] for name in cls._fields if name in event.links}
        return cls(**fields)._replace(gaps=[Gap(*gap) for gap in fields.get("gaps", ())])

    def as_links(self) -> Json:
        fields = self._asdict() | {"gaps": [list(gap) for gap in self.gaps]}
        return {name: value for name, value in fields.items() if value}

    @property
    def first_loss(self) -> int | None:
        """The first event that was lost, wholly or in part."""
        losses = [min(gap.after + 1, gap.before - 1) for gap in self.gaps]
        return min([*losses, *self.blanked], default=None)

    def __str__(self) -> str:
        parts = list(map(str, self.gaps))
        if self.blanked:
            parts.append(f"lost the text of {_events(self.blanked)}")
        if self.mended:
            parts.append(f"put back {_events(self.mended)} as written")
        if self.moved:
            parts.append("put lines back in order")
        if self.removed:
            parts.append(f"set aside {self.removed} damaged line{'s' * (self.removed > 1)}")
        return "; ".join([*parts, *(f"repaired {name}" for name in self.files)])


def repair_command(project: str) -> str:
    return f"graphlore verify --repair --project {shlex.quote(project)}"


def _events(seqs: Sequence[int]) -> str:
    runs = ([seq for _, seq in run] for _, run in groupby(enumerate(seqs), lambda s: s[1] - s[0]))
    listed = ", ".join(f"{run[0]} to {run[-1]}" if run[1:] else str(run[0]) for run in runs)
    return f"event{'s' * (len(seqs) > 1)} {listed}"
