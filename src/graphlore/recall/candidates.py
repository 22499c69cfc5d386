"""The passages that the lanes found, as NumPy columns for the signals to compute with."""

import math
from collections.abc import Callable, Hashable, Iterable
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import NDArray

from graphlore.index.memory import is_turn
from graphlore.recall.lanes import LANE_WIDTH, Gathered
from graphlore.recall.question import Question, rarity
from graphlore.recall.term_counts import count_terms
from graphlore.store.passage import Passage
from graphlore.text.traits import Trait

Column = NDArray[Any]  # of floats, a row for each candidate
Groups = NDArray[np.intp]

DAY = 86400
_K1, _B = 0.9, 0.3  # BM25's parameters; b is low, since a long memory is seldom a padded one


class Candidates:
    def __init__(
        self, question: Question, found: Gathered, counts: Callable[[Iterable[str]], dict[str, int]]
    ) -> None:
        self.question = question
        self.found = found
        self.passages = found.passages
        self.mention_counts = counts
        self.is_turn = self.column(lambda p: is_turn(p.kind, p.session, p.speaker))
        self.at = self.column(lambda p: p.at)
        self.cosine = self.column(lambda p: p.similarity or 0)
        self.has_vectors = found.probe is not None and bool(self.cosine.any())
        self._traits = np.array([p.traits for p in self.passages])

        # A memory that is not a turn counts as a session by itself.
        places = [
            (p.session, p.position) if turn and p.session else (p.memory, -9)
            for p, turn in zip(self.passages, self.is_turn.tolist(), strict=True)
        ]
        self.session, _ = _numbered(session for session, _ in places)
        self.memory, numbers = _numbered(places)
        self.one_back, self.two_back = (
            np.array([numbers.get((session, position - steps), -1) for session, position in places])
            for steps in (1, 2)
        )

        # A speaker's name counts as a word only outside the conversation.
        names = [term for term in question.counts if term not in question.terms]
        texts = [p.terms for p in self.passages]
        self.frequency, self.length = count_terms(texts, [*question.terms, *names])
        self.frequency[:, len(question.terms) :] *= 1 - self.is_turn[:, None]
        named = (rarity(question.counts[name], question.totals.passages) for name in names)
        self.rarity = np.array([*question.terms.values(), *named])

    def column(self, value: Callable[[Passage], object]) -> Column:
        return np.array([value(passage) for passage in self.passages], float)

    def turns_that(self, trait: Trait) -> Column:
        return self.is_turn * (self._traits & int(trait) > 0)

    def weigh(self, matches: Column, rarities: Column) -> Column:
        """Sum each row's matches, weighted by the terms' rarity.

        The sum is not scaled by the best hit, so that a chance match on one word stays small.
        """
        asked = rarities[: len(self.question.terms)].sum()
        return np.asarray(matches @ rarities / (2.5 * math.sqrt(max(asked, 1e-9))), float)

    @cached_property
    def bm25(self) -> Column:
        totals = self.question.totals
        damping = _K1 * (1 - _B + _B * self.length * totals.passages / max(1, totals.terms))
        saturated = self.frequency * (_K1 + 1) / (self.frequency + damping[:, None])
        return self.weigh(saturated, self.rarity)

    @cached_property
    def best_cosines(self) -> Column:
        """The hundred best, from the best down. Those of passages that were not read count too."""
        return np.sort(np.concatenate([self.cosine, self.found.unread_cosines]))[::-1][:LANE_WIDTH]

    @cached_property
    def closeness(self) -> Column:
        """The cosine, scaled so that the hundredth best is 0 and the ten best average 1."""
        lane = self.best_cosines
        return np.asarray((self.cosine - lane[-1]) / max(lane[:10].mean() - lane[-1], 0.02), float)

    @cached_property
    def on_topic(self) -> Column:
        """How much each candidate is on the topic, from 0 to 1.

        Signals of time and pins are multiplied by it, so that they never lift an unrelated memory.
        """
        likeness = 0.5 * self.bm25 + (self.cosine if self.has_vectors else 0.15)
        return np.clip((likeness - 0.15) / 0.2, 0, 1)


def best_of(values: Column, groups: Groups) -> Column:
    """Each group's greatest value, and at least 0. Group -1 stands for none, and has 0."""
    best = np.zeros((groups.max() + 2, *values.shape[1:]))
    np.maximum.at(best, groups, values)
    return best


def _numbered(keys: Iterable[Hashable]) -> tuple[Groups, dict[Hashable, int]]:
    numbers: dict[Hashable, int] = {}
    return np.array([numbers.setdefault(key, len(numbers)) for key in keys]), numbers
