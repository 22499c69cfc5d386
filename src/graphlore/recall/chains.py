"""Follow the names in the best hits to the notes that are about them.

A question such as "Who leads the team that owns billing?" shares few words with its last step. A
score is a log of odds, so a hit passes on a share of its odds along each name.
"""

import math
from collections import defaultdict
from collections.abc import Callable, Iterable
from dataclasses import dataclass, field

import numpy as np

from graphlore.index.memory import is_turn
from graphlore.recall import weights
from graphlore.recall.question import Question
from graphlore.recall.ranking import Ranked
from graphlore.store.changes import ENTITY, Ref
from graphlore.store.contract import Probe, Scores, Store
from graphlore.store.passage import Passage

_HOPS = 3
_STARTS = 4  # of the best hits
_NAMES_A_HOP = 24
_MEMORIES_A_NAME = 8
_MEMORIES_A_HOP = 6
_FARTHEST_BEHIND = 8.0  # the best score; what is weaker is not followed


@dataclass
class Chains:
    scores: Scores = field(default_factory=dict)  # that each memory was passed
    passages: list[Passage] = field(default_factory=list)  # the first of each

    def lifted(self, ranked: list[Ranked]) -> list[Ranked]:
        """Add the odds that each memory was passed to its own."""

        def lift(each: Ranked) -> Ranked:
            passed = self.scores.get(each.passage.memory, -math.inf)
            gain = float(np.logaddexp(each.score, passed)) - each.score
            return each.plus({"chain": gain}) if gain > 0.01 else each

        return sorted(map(lift, ranked), key=lambda each: -round(each.score, 4))


def follow_names(
    store: Store,
    question: Question,
    ranked: list[Ranked],
    probe: Probe | None,
    count: Callable[[Iterable[str]], dict[str, int]],
) -> Chains:
    chains, best = Chains(), ranked[0].score
    frontier = {r.passage.memory: (r.passage, r.score) for r in ranked[:_STARTS]}
    frontier = {id: start for id, start in frontier.items() if _is_a_note(start[0])}
    if not frontier:
        return chains
    followed: set[str] = set()
    offers: defaultdict[str, list[tuple[float, str]]] = defaultdict(list)  # by name: score, origin
    for name in question.entities:
        offers[name].append((best, ""))
    for _ in range(_HOPS):
        for id, (passage, score) in frontier.items():
            for name in passage.entities:
                if name not in followed and name not in question.entities:
                    offers[name].append((score, id))
        passed = _pass_on(store, question, offers, count(offers))
        followed.update(offers)
        offers.clear()
        strong = [id for id in passed if passed[id] > best - _FARTHEST_BEHIND]
        strong = [id for id in strong if passed[id] > chains.scores.get(id, -math.inf)]
        strong = sorted(strong, key=lambda id: -passed[id])[:_MEMORIES_A_HOP]
        if not strong:
            break
        reached = store.passages(strong, [], question.view, probe)
        chains.scores |= {id: passed[id] for id in strong}
        chains.passages += reached
        frontier = {passage.memory: (passage, passed[passage.memory]) for passage in reached}
    return chains


def _pass_on(
    store: Store,
    question: Question,
    offers: dict[str, list[tuple[float, str]]],
    mentions: dict[str, int],
) -> Scores:
    """Score the memories about each name. The more memories mention it, the less it passes on."""
    kept = {
        name: math.log(weights.CHAIN_SHARE) - weights.CHAIN_RARITY * math.log(max(count - 1, 1))
        for name, count in mentions.items()
        if count > 1 or name in question.entities
    }
    names = sorted(kept, key=lambda name: -max(offers[name])[0] - kept[name])[:_NAMES_A_HOP]
    refs = [Ref(ENTITY, name) for name in names]
    passed: Scores = {}
    for step in store.expand(refs, ["ABOUT"], question.view, _MEMORIES_A_NAME) if refs else ():
        for score, origin in offers[step.origin]:
            if origin != step.ref.id:
                offered = score + kept[step.origin]
                passed[step.ref.id] = max(offered, passed.get(step.ref.id, offered))
    return passed


def _is_a_note(passage: Passage) -> bool:
    return passage.kind != "commit" and not is_turn(passage.kind, passage.session, passage.speaker)
