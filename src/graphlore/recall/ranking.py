"""From candidates to an order: a weighted sum of signals, the same for both stores."""

from collections.abc import Collection
from dataclasses import dataclass

import numpy as np

from graphlore.errors import InvalidInput
from graphlore.recall.candidates import Candidates, Column
from graphlore.recall.signals import SIGNALS
from graphlore.recall.weights import STEPS, WEIGHTS
from graphlore.store.passage import Passage


@dataclass(frozen=True, slots=True)
class Ranked:
    passage: Passage
    score: float
    shares: Column  # of the score, in the order of WEIGHTS

    def signals(self) -> dict[str, float]:
        return {
            name: share for name, share in zip(WEIGHTS, self.shares.tolist(), strict=True) if share
        }


def rank(candidates: Candidates, off: Collection[str]) -> list[Ranked]:
    """Each memory once, by its best passage. Of two that score alike, the later comes first."""
    passages = candidates.passages
    shares = np.zeros((len(passages), len(WEIGHTS)))
    for number, (name, weight) in enumerate(WEIGHTS.items()):
        if name not in off:
            shares[:, number] = weight * SIGNALS[name](candidates)
    scores = shares.sum(axis=1)
    best: dict[str, Ranked] = {}
    for row in np.lexsort((-candidates.at, -scores.round(4))).tolist():
        if passages[row].memory not in best:
            best[passages[row].memory] = Ranked(passages[row], float(scores[row]), shares[row])
    return list(best.values())


def check_signal_names(names: Collection[str]) -> None:
    if unknown := [name for name in names if name not in WEIGHTS and name not in STEPS]:
        raise InvalidInput(
            f"GRAPHLORE_SIGNALS_OFF: there is no signal {unknown[0]!r}; "
            f"there are {', '.join([*WEIGHTS, *STEPS])}"
        )
