"""This package's events. User text is only ever in a body."""

from typing import Literal

FEEDBACK = "memory.feedback"  # links: part_of, verdict, and perhaps prediction and per_mille
REINFORCED = "memory.reinforced"  # links: memory, twin
CREDITED = "memory.credited"  # links: memories, task, passed
TRIED = "procedure.tried"  # links: finding, passed, failed
TYPES = frozenset({FEEDBACK, REINFORCED, CREDITED, TRIED})

SHOWN, PREDICTED = "memory.shown", "recall.predicted"  # in the activity chain

PROPOSER = "graphlore/consolidation"  # the author of proposals, so that any agent may accept one

Verdict = Literal["helpful", "irrelevant", "wrong"]
