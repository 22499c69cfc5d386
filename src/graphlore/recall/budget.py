"""Fitting hits into a budget that the whole reply obeys."""

from collections.abc import Callable

from graphlore.recall.hits import Hit
from graphlore.text.tokens import clip, count_tokens

_LEAST_TOKENS = 40  # of a hit's text: less is rarely worth its id and date

Shorten = Callable[[Hit, int], Hit]


def clipped(hit: Hit, tokens: int) -> Hit:
    return hit.cut_to(clip(hit.text, tokens))


def pack(
    hits: list[Hit], budget: int, render: Callable[[list[Hit]], str], shorten: Shorten = clipped
) -> list[Hit]:
    """The most of `hits` that `render` fits in `budget`: first shorter hits, then fewer."""

    def first(count: int, tokens_each: int) -> list[Hit]:
        return [shorten(hit, tokens_each) for hit in hits[:count]]

    def fits(shown: list[Hit]) -> bool:
        text = render(shown)
        return (text.isascii() and len(text) <= budget) or count_tokens(text) <= budget

    if sum(len(hit.text) for hit in hits) <= 4 * budget and fits(hits):
        return hits
    most = min(len(hits), budget // 8)
    count = max(1, _greatest(most, lambda count: fits(first(count, _LEAST_TOKENS))))
    tokens_each = _greatest(budget, lambda tokens: fits(first(count, tokens)))
    return first(count, tokens_each) if tokens_each > 1 else []


def _greatest(most: int, holds: Callable[[int], bool]) -> int:
    """The greatest number up to `most` that was seen to hold, or 0."""
    low, high = 0, most
    while low < high:
        middle = (low + high + 1) // 2
        low, high = (middle, high) if holds(middle) else (low, middle - 1)
    return low
