"""Measure how much of a text survives in an edited version of it."""

import re
from functools import lru_cache
from itertools import pairwise

COMPARED_CHARS = 10_000


def likeness(one: str, other: str) -> float:
    """From 0 to 1: the share of pairs of neighbouring words that both have."""
    these, those = _pairs(one[:COMPARED_CHARS]), _pairs(other[:COMPARED_CHARS])
    return len(these & those) / max(len(these), len(those), 1)


@lru_cache(maxsize=32)
def _pairs(text: str) -> frozenset[tuple[str, str]]:
    return frozenset(pairwise(["", *re.findall(r"\w+", text.casefold())]))
