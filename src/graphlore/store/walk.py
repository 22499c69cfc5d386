"""A walk through the graph, which a store makes in one query.

At each hop it goes from a name to the latest memories that are chiefly about it, and to all that
mention it if they are few. A step costs more the more ways there are to go, and each hop keeps
only its cheapest steps, so a walk stays small in a graph of any size.
"""

from collections.abc import Mapping, Sequence
from typing import NamedTuple

from graphlore.store.changes import MEMORY, Ref
from graphlore.store.passage import Passage

STEPS_A_HOP = 32
MEMORIES_A_HOP = 8  # whose names are followed
MEMORIES_A_NAME = 8  # that are chiefly about it
FEW_MENTIONS = 10
LINKS_A_NODE = 20
MENTION_COST = 3  # times that of a step to a memory that is chiefly about the name


class Route(NamedTuple):
    starts: Mapping[Ref, int]  # memories and entities, each with the cost of starting there
    hops: int
    names: bool = False  # also go on from a memory, through the names that it mentions
    links: bool = False  # also follow RELATES edges, either way


class Step(NamedTuple):
    origin: str  # the id of an entity, or of a memory that is linked
    type: str  # ABOUT, MENTIONS or RELATES
    ref: Ref
    link: str | None  # the memory that a RELATES edge is part of


class Walk(NamedTuple):
    steps: Sequence[Step] = ()  # by hop, and then cheapest first
    passages: Sequence[Passage] = ()  # the first of each memory and link that a step reached


def memories_reached(steps: Sequence[Step]) -> list[str]:
    ends = (step.ref.id for step in steps if step.ref.label == MEMORY)
    return list(dict.fromkeys([*ends, *(step.link for step in steps if step.link)]))
