"""Pick phrases out of a clause's words."""

from collections.abc import Iterable, Iterator
from itertools import takewhile

from graphlore.text.statements import vocabulary as en
from graphlore.text.statements.vocabulary import Word


def quantities(words: list[Word]) -> Iterator[Word]:
    """The quantities that are values, not conditions as in "takes 2 days for 5 items"."""
    for at, word in enumerate(words):
        if word.text in ("when", "per", "from") or (at and word.text in ("for", "with", "of")):
            return
        if word.is_quantity:
            yield word


def choice_in(words: list[Word]) -> list[Word]:
    """The words of the first phrase that could have been others: "the *Amsterdam* region"."""
    if words and words[0].text in en.PREPOSITIONS:
        words = words[1:]
    phrase = [word for word in first_phrase(words) if word.text not in en.FILLER]
    if names := [word for word in phrase if word.kind in ("name", "path")]:
        return names
    if len(phrase) > 2 or any(word.is_quantity or word.text in en.QUALITIES for word in phrase):
        return []
    return phrase[:1]


def first_phrase(words: list[Word]) -> list[Word]:
    return list(takewhile(lambda word: word.text not in en.PREPOSITIONS, words))


def without_phrase(words: list[Word], preposition: str) -> tuple[list[Word], list[Word]]:
    """`words` without the phrase that `preposition` opens, and that phrase."""
    for at, word in enumerate(words):
        if word.text == preposition:
            phrase = first_phrase(words[at + 1 :])
            return words[:at] + words[at + 1 + len(phrase) :], phrase
    return words, []


def keys_of(words: Iterable[Word]) -> frozenset[str]:
    return frozenset(word.key for word in words if word.key)
