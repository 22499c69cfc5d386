"""Lift the notes that are about a name in the question or in its best hits.

A question such as "Who leads the team that owns billing?" shares few words with its last step. A
score is a log of odds, so a hit passes on a share of its odds along each name.
"""

import math
from collections import defaultdict

import numpy as np

from graphlore.index.memory import is_turn
from graphlore.recall import weights
from graphlore.recall.question import Question
from graphlore.recall.ranking import Ranked
from graphlore.recall.traversal import HOPS, CountMentions, Traversal
from graphlore.store.contract import Scores
from graphlore.store.passage import Passage

_STARTS = 4  # of the best hits
_MEMORIES_A_HOP = 6
_FARTHEST_BEHIND = 8.0  # the best score; what is weaker is not followed


def with_chains(
    ranked: list[Ranked], question: Question, traversal: Traversal, count: CountMentions
) -> list[Ranked]:
    """Add the odds that each memory was passed to its own. It asks the store nothing."""
    if not (passed := _passed_on(ranked, question, traversal, count)):
        return ranked

    def lifted(each: Ranked) -> Ranked:
        gain = np.logaddexp(each.score, passed.get(each.passage.memory, -math.inf)) - each.score
        return each.plus({"chain": float(gain)}) if gain > 0.01 else each

    return sorted(map(lifted, ranked), key=lambda each: -round(each.score, 4))


def _passed_on(
    ranked: list[Ranked], question: Question, traversal: Traversal, count: CountMentions
) -> Scores:
    about = defaultdict(list)
    for step in traversal.steps:
        if step.type == "ABOUT":
            about[step.origin].append(step.ref.id)
    frontier = [(r.passage, r.score) for r in ranked[:_STARTS] if _is_a_note(r.passage)]
    if not (about and frontier):
        return {}
    passages = {passage.memory: passage for passage in traversal.passages}
    kept = {name: _kept_through(mentions) for name, mentions in count(about).items()}
    best, followed = ranked[0].score, set(question.entities)
    offers = [(name, best, "") for name in question.entities]  # with a score, and whose it is
    scores: Scores = {}
    for _ in range(HOPS):
        offers += [
            (name, score, passage.memory)
            for passage, score in frontier
            for name in passage.entities
            if name not in followed
        ]
        passed: Scores = {}
        for name, score, origin in offers:
            for id in about[name] if name in kept else ():
                least = max(passed.get(id, -math.inf), scores.get(id, best - _FARTHEST_BEHIND))
                if id != origin and id in passages and score + kept[name] > least:
                    passed[id] = score + kept[name]
        strongest = sorted(passed, key=lambda id: -passed[id])[:_MEMORIES_A_HOP]
        scores |= {id: passed[id] for id in strongest}
        followed.update(name for name, _, _ in offers)
        frontier, offers = [(passages[id], passed[id]) for id in strongest], []
    return scores


def _kept_through(mentions: int) -> float:
    """The log of the share that a name passes on. The more memories mention it, the less."""
    return math.log(weights.CHAIN_SHARE) - weights.CHAIN_RARITY * math.log(max(mentions - 1, 1))


def _is_a_note(passage: Passage) -> bool:
    return passage.kind != "commit" and not is_turn(passage.kind, passage.session, passage.speaker)
