"""The traversal lane: memories at the far end of links."""

from collections.abc import Iterable

from graphlore.store.contract import Scores, Store, View
from graphlore.store.graph import ENTITY, MEMORY, Ref

_HOPS = 3
_KEPT_PER_HOP = 0.7
_LINKS_PER_NODE = 20
_FRONTIER = 40
_MEMORIES_PER_ENTITY = 10


def traverse(store: Store, starts: Iterable[Ref], view: View) -> Scores:
    """Links, the memories they lead to, and those that mention the entities they lead to."""
    frontier = dict.fromkeys(starts, 1.0)
    visited = set(frontier)
    scores: Scores = {}
    entities: Scores = {}
    for _ in range(_HOPS):
        strengths = {ref.id: strength for ref, strength in frontier.items()}
        steps = store.expand(list(frontier), ["RELATES"], view.of_any_kind(), _LINKS_PER_NODE)
        frontier = {}
        for step in steps:
            if step.ref not in visited and len(frontier) < _FRONTIER:
                visited.add(step.ref)
                frontier[step.ref] = strength = strengths[step.origin] * _KEPT_PER_HOP
                if step.link:
                    scores[step.link] = strength
        scores |= {ref.id: strength for ref, strength in frontier.items() if ref.label == MEMORY}
        entities |= {ref.id: strength for ref, strength in frontier.items() if ref.label == ENTITY}
        if not frontier:
            break
    if entities:
        for entity, memories in store.mentions(list(entities), view, _MEMORIES_PER_ENTITY).items():
            for memory in memories:
                scores[memory] = max(scores.get(memory, 0), entities[entity])
    return scores
