"""The constants and arithmetic of salience.

A memory's salience is 2 to the power of its strength. Each event adds to the strength, and what it
added halves every 30 days.
"""

from collections.abc import Iterable

HALF_LIFE = 30 * 86400
FLOOR = 0.15
LEAST, MOST = -4.0, 2.0

VERDICTS = {"helpful": 1.0, "irrelevant": -1.0, "wrong": -4.0}
OUTCOME = 0.25  # up for a task that was done, down for one that failed
REPEATS = {"redundant": 0.5, "reinforcing": 0.25}
REPEATS_COUNTED = 8  # the latest; so a loop can neither slow a recall nor outvote feedback

# What is added to a hit's score: for each doubling, and for cues that all match.
PER_DOUBLING = 0.5
PER_VERDICT = 2.0  # in place of that, for a doubling from feedback
DISPUTED_BELOW = 3  # a disputed hit ranks below this many others, however well it matches
MATCHING_CUES = 1.0

FADING_KINDS = ("turn", "output", "tool_output")  # these alone fade when unused


def strength(changes: Iterable[tuple[float, float]], now: float) -> float:
    """The sum of the changes, each a time and a size, after their decay."""
    total = sum(size * _left_after(now - at) for at, size in changes if at <= now)
    return min(max(total, LEAST), MOST)


def salience(doublings: float, unused_for: float = 0) -> float:
    """It is 1 for a memory with no feedback, outcomes or repeats."""
    return float(2**doublings * _left_after(max(unused_for, 0)))


def _left_after(seconds: float) -> float:
    return float(0.5 ** (seconds / HALF_LIFE))
