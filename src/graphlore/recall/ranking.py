"""Rank candidates by a weighted sum of signals, in the same way for both stores."""

from collections.abc import Collection
from dataclasses import dataclass, replace

import numpy as np

from graphlore.errors import InvalidInput
from graphlore.recall.candidates import Candidates, Column
from graphlore.recall.signals import SIGNALS
from graphlore.recall.weights import STEPS, WEIGHTS
from graphlore.store.passage import Passage


@dataclass(slots=True)  # not frozen, which would make each of hundreds slower to build
class Ranked:
    passage: Passage
    score: float
    shares: Column  # of the score, in the order of WEIGHTS
    on_topic: float = 1.0  # from 0 to 1
    added: tuple[tuple[str, float], ...] = ()  # the shares that features gave it

    def signals(self) -> dict[str, float]:
        shares = (*zip(WEIGHTS, self.shares.tolist(), strict=True), *self.added)
        return {name: share for name, share in shares if share}

    def plus(self, shares: dict[str, float]) -> "Ranked":
        score = self.score + sum(shares.values())
        return replace(self, score=score, added=(*self.added, *shares.items()))


def rank(candidates: Candidates, off: Collection[str]) -> list[Ranked]:
    """Rank each memory by its best passage. Of two with the same score, the later comes first."""
    passages = candidates.passages
    shares = np.zeros((len(passages), len(WEIGHTS)))
    for number, (name, weight) in enumerate(WEIGHTS.items()):
        if name not in off:
            shares[:, number] = weight * SIGNALS[name](candidates)
    scores, on_topic = shares.sum(axis=1), candidates.on_topic.tolist()
    best: dict[str, Ranked] = {}
    for row in np.lexsort((-candidates.at, -scores.round(4))).tolist():
        if passages[row].memory not in best:
            ranked = Ranked(passages[row], float(scores[row]), shares[row], on_topic[row])
            best[passages[row].memory] = ranked
    return list(best.values())


def check_signal_names(names: Collection[str]) -> None:
    if unknown := [name for name in names if name not in WEIGHTS and name not in STEPS]:
        raise InvalidInput(
            f"GRAPHLORE_SIGNALS_OFF: there is no signal {unknown[0]!r}; "
            f"there are {', '.join([*WEIGHTS, *STEPS])}"
        )
