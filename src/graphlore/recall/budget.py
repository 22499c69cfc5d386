"""Fit hits into a reply's token budget."""

from collections.abc import Callable

from graphlore.recall.hits import Hit
from graphlore.recall.outdated import updates_first
from graphlore.text.tokens import clip, count_tokens

_LEAST_TOKENS = 40  # a shorter text is rarely worth the tokens of its id and date

Shorten = Callable[[Hit, int], Hit]


def clipped(hit: Hit, tokens: int) -> Hit:
    return hit.cut_to(clip(hit.text, tokens))


def pack(
    hits: list[Hit], budget: int, render: Callable[[list[Hit]], str], shorten: Shorten = clipped
) -> list[Hit]:
    """As many of `hits` as `render` can fit in `budget`.

    Hits are shortened before any is dropped, and none is given without its update.
    """
    hits = updates_first(hits)

    def first(count: int, tokens_each: int) -> list[Hit]:
        return [shorten(hit, tokens_each) for hit in hits[:count]]

    def fits(shown: list[Hit]) -> bool:
        text = render(shown)
        return len(text.encode(errors="replace")) <= budget or count_tokens(text) <= budget

    if sum(len(hit.text) for hit in hits) <= 4 * budget and fits(hits):
        return hits
    most = min(len(hits), budget // 8)
    count = max(1, _greatest(most, lambda count: fits(first(count, _LEAST_TOKENS))))
    tokens_each = _greatest(budget, lambda tokens: fits(first(count, tokens)))
    return first(count, tokens_each) if tokens_each > 1 else []


def _greatest(most: int, holds: Callable[[int], bool]) -> int:
    """Binary search for the greatest number up to `most` for which `holds` is true, or 0."""
    low, high = 0, most
    while low < high:
        middle = (low + high + 1) // 2
        low, high = (middle, high) if holds(middle) else (low, middle - 1)
    return low
