"""Find which sentence of a hit matched the question, so that no excerpt leaves it out."""

from contextlib import suppress

from graphlore.embed.embedder import Embedder
from graphlore.errors import ModelUnavailable
from graphlore.recall.question import Question
from graphlore.store.contract import Probe
from graphlore.text.terms import terms

# The share of the question's weight with which words alone choose a sentence.
_DECISIVE_IN_A_NOTE, _DECISIVE_ELSEWHERE = 0.6, 0.15
_MOST_EMBEDDED = 32  # sentences for one answer, since each takes a few milliseconds


class SentenceMatcher:
    """Made for one question. It embeds sentences only when needed, and stores no vectors."""

    def __init__(self, question: Question, embedder: Embedder | None, probe: Probe | None) -> None:
        self._question = question
        self._embedder = embedder
        self._probe = probe
        self._cosines: dict[str, float] = {}

    def best_of(self, sentences: list[str], *, of_a_note: bool) -> int | None:
        """The index of the sentence with most of the question's words, or else the nearest in
        meaning. Embedding can cost more than the search, so a long query goes by its words."""
        weights = self._question.terms
        held = [sum(weights.get(term, 0) for term in set(terms(each))) for each in sentences]
        by_words = held.index(max(held)) if max(held) else None
        share = _DECISIVE_IN_A_NOTE if of_a_note else _DECISIVE_ELSEWHERE
        is_decisive = by_words is not None and held[by_words] >= share * sum(weights.values())
        if is_decisive or self._question.verbosity > 1:
            return by_words
        nearest = self._nearest(sentences)
        return by_words if nearest is None else sentences.index(nearest)

    def _nearest(self, sentences: list[str]) -> str | None:
        longest = sorted(dict.fromkeys(sentences), key=len, reverse=True)[:_MOST_EMBEDDED]
        new = [each for each in longest if each not in self._cosines]
        if new and self._embedder and self._probe and len(self._cosines) < _MOST_EMBEDDED:
            with suppress(ModelUnavailable):  # the words then decide
                for sentence, vector in zip(new, self._embedder.uncached(new), strict=True):
                    self._cosines[sentence] = float(vector @ self._probe.vector)
        is_measured = all(each in self._cosines for each in longest)
        return max(longest, key=self._cosines.__getitem__) if is_measured else None
