"""The traversal lane: memories a few links away from what the question names."""

from collections.abc import Callable, Iterable

from graphlore.store.changes import ENTITY, MEMORY, Ref
from graphlore.store.contract import Scores, Store, View

RARE_MENTIONS = 4  # an entity that so few memories mention joins them as a link would

_HOPS = 3
_KEPT_PER_HOP = 0.85
_LINKS_PER_NODE = 20
_FRONTIER = 40
_MEMORIES_PER_ENTITY = 10

CountMentions = Callable[[Iterable[str]], dict[str, int]]


def follow_links(store: Store, starts: Iterable[Ref], view: View) -> Scores:
    """Score links, the memories they lead to, and those that mention the entities they lead to.

    Strength fades with each hop and is shared out at each fork, as in personalised PageRank.
    """
    frontier = dict.fromkeys(starts, 1.0)
    visited = set(frontier)
    scores: Scores = {}
    entities: Scores = {}
    for _ in range(_HOPS):
        strengths = {ref.id: strength for ref, strength in frontier.items()}
        steps = store.expand(list(frontier), ["RELATES"], view.of_any_kind(), _LINKS_PER_NODE)
        steps = [step for step in steps if step.ref not in visited]
        frontier = {}
        for step in steps[:_FRONTIER]:
            forks = sum(other.origin == step.origin for other in steps)
            strength = strengths[step.origin] * _KEPT_PER_HOP / forks**0.25
            frontier[step.ref] = max(strength, frontier.get(step.ref, 0))
            if step.link:
                scores[step.link] = strength * _KEPT_PER_HOP
        visited.update(frontier)
        scores |= {ref.id: strength for ref, strength in frontier.items() if ref.label == MEMORY}
        entities |= {ref.id: strength for ref, strength in frontier.items() if ref.label == ENTITY}
        if not frontier:
            break
    return _mentioning(store, entities, view) | scores


def follow_mentions(
    store: Store, starts: Iterable[str], view: View, count: CountMentions
) -> Scores:
    """Follow chains with no links: one memory names A and B, another B and C, and B is rare."""
    entities = dict.fromkeys(starts, 1.0)
    visited = set(entities)
    scores: Scores = {}
    for _ in range(_HOPS + 1):
        reached = {
            id: s for id, s in _mentioning(store, entities, view).items() if id not in scores
        }
        scores |= reached
        steps = store.expand(
            [Ref(MEMORY, id) for id in reached], ["MENTIONS"], view, _LINKS_PER_NODE
        )
        mentions = count({step.ref.id for step in steps} - visited)
        entities = {
            step.ref.id: reached[step.origin] * _KEPT_PER_HOP
            for step in steps
            if 1 < mentions.get(step.ref.id, 0) <= RARE_MENTIONS
        }
        visited.update(entities)
        if not entities or len(scores) > _FRONTIER:
            break
    return {id: strength for id, strength in scores.items() if strength < 1}


def _mentioning(store: Store, entities: Scores, view: View) -> Scores:
    scores: Scores = {}
    mentions = store.mentions(list(entities), view, _MEMORIES_PER_ENTITY) if entities else {}
    for entity, memories in mentions.items():
        for memory in memories:
            scores[memory] = max(scores.get(memory, 0), entities[entity] / len(memories) ** 0.15)
    return scores
