"""The list of what an erasure removes. It holds ids and no text, so it is safe to save."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass, field

from graphlore.log.event import Json
from graphlore.text.plurals import counted


@dataclass
class Plan:
    events: set[str] = field(default_factory=set)  # of the log
    tool_calls: set[str] = field(default_factory=set)  # of the activity chain
    outputs: set[str] = field(default_factory=set)  # blobs
    files: set[str] = field(default_factory=set)  # in no chain, from the top of the home
    damaged_lines: set[str] = field(default_factory=set)  # by their fragments' names
    copied_lines: set[str] = field(default_factory=set)  # likewise, in stray copies of segments

    @classmethod
    def of(cls, listed: Json) -> "Plan":
        return cls(**{name: set(listed.get(name, ())) for name in vars(cls())})

    def as_json(self) -> Json:
        return {name: sorted(ids) for name, ids in vars(self).items()}

    def add(self, other: "Plan") -> None:
        for name, ids in vars(other).items():
            getattr(self, name).update(ids)

    def __sub__(self, other: "Plan") -> "Plan":
        return Plan(**{name: ids - getattr(other, name) for name, ids in vars(self).items()})

    def __len__(self) -> int:
        return sum(map(len, vars(self).values()))

    def __str__(self) -> str:
        counts = ((len(ids), name[:-1].replace("_", " ")) for name, ids in vars(self).items())
        return ", ".join(counted(number, noun) for number, noun in counts if number)


def reached(start: Iterable[str], neighbours: Callable[[str], set[str]]) -> set[str]:
    """The ids in `start`, their neighbours, the neighbours of those, and so on."""
    found, waiting = set(start), list(start)
    while waiting:
        new = neighbours(waiting.pop()) - found
        found |= new
        waiting += new
    return found
