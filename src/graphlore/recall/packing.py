"""Fitting hits into a budget that the whole reply obeys."""

from collections.abc import Callable

from graphlore.recall.hits import Hit
from graphlore.text.tokens import clip, count_tokens

_LEAST_TOKENS = 40  # of a hit's text: less is rarely worth its id and date


def pack(hits: list[Hit], budget: int, render: Callable[[list[Hit]], str]) -> list[Hit]:
    """The most of `hits` that `render` fits in `budget`: first shorter hits, then fewer."""

    def fits(count: int, tokens_each: int) -> bool:
        return count_tokens(render(_shortened(hits[:count], tokens_each))) <= budget

    if fits(len(hits), budget):
        return _shortened(hits, budget)
    count = max(1, _greatest(len(hits), lambda count: fits(count, _LEAST_TOKENS)))
    tokens_each = _greatest(budget, lambda tokens: fits(count, tokens))
    return _shortened(hits[:count], tokens_each) if tokens_each > 1 else []


def _shortened(hits: list[Hit], tokens_each: int) -> list[Hit]:
    return [hit.cut_to(clip(hit.text, tokens_each)) for hit in hits]


def _greatest(most: int, holds: Callable[[int], bool]) -> int:
    """The greatest number up to `most` that was seen to hold, or 0."""
    low, high = 0, most
    while low < high:
        middle = (low + high + 1) // 2
        low, high = (middle, high) if holds(middle) else (low, middle - 1)
    return low
