"""The traversal lane: memories a few steps from what the question names, or from its best hits.

The store makes the walk. This file chooses where it starts, and scores the steps that it took.
"""

from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, field

from graphlore.recall.question import Question
from graphlore.store.changes import ENTITY, MEMORY, Ref
from graphlore.store.contract import Probe, Scores, Store
from graphlore.store.passage import Passage
from graphlore.store.walk import Route, Step, Walk

HOPS = 3
_STARTS = 6  # of the best hits
_LINKED_FROM = 2
_KEPT_PER_HOP = 0.85
_RARE_MENTIONS = 4  # an entity that so few memories mention joins them as a link would

CountMentions = Callable[[Iterable[str]], dict[str, int]]


@dataclass(frozen=True)
class Traversal:
    scores: Scores = field(default_factory=dict)  # by memory, from 0 to 1
    passages: Sequence[Passage] = ()  # the first of each memory reached, of any kind
    steps: Sequence[Step] = ()


def route_for(question: Question, best: Sequence[str]) -> Route | None:
    """The walk from a question's entities and its best memories. None if it can find nothing."""
    links = question.totals.links > 0
    names = question.shape.is_question and bool(question.totals.notes or question.entities)
    starts = {Ref(ENTITY, name): 0 for name in question.entities}
    hits = best[: _STARTS if names else _LINKED_FROM]
    starts |= {Ref(MEMORY, id): place for place, id in enumerate(hits)}
    # The last link may lead to an entity, whose memories are one more hop away.
    return Route(starts, HOPS + links, names, links) if starts and (names or links) else None


def traverse(
    store: Store, question: Question, route: Route, probe: Probe | None, count: CountMentions
) -> Traversal:
    walk = store.walk(route, question.view.of_any_kind(), probe)
    hits = [ref.id for ref in route.starts if ref.label == MEMORY][:_LINKED_FROM]
    rare = _by_rare_names(walk, question, count) if route.names else {}
    scores: Scores = {}
    for share, reached in (
        (1.0, _by_links(walk, question.entities)),
        (0.7, rare),  # less sure than a link
        (0.5, _by_links(walk, hits)),  # a hit may be off the topic
    ):
        scores |= {id: max(share * s, scores.get(id, 0)) for id, s in reached.items()}
    return Traversal(scores, walk.passages, walk.steps)


def _by_links(walk: Walk, starts: Iterable[str]) -> Scores:
    """Score links, the memories they lead to, and those that mention the entities they lead to.

    Strength fades with each hop and is shared out at each fork, as in personalised PageRank.
    """
    links = [step for step in walk.steps if step.link]
    ends = [(s.origin, s.ref.id, s.link) for s in links]
    ends += [(s.ref.id, s.origin, s.link) for s in links]  # the walk takes each link one way only
    frontier = dict.fromkeys(starts, 1.0)
    visited = set(frontier)
    reached: Scores = {}
    for _ in range(HOPS):
        onward = [end for end in ends if end[0] in frontier and end[1] not in visited]
        forks = Counter(origin for origin, _, _ in onward)
        for origin, other, link in onward:
            strength = frontier[origin] * _KEPT_PER_HOP / forks[origin] ** 0.25
            reached[other] = max(strength, reached.get(other, 0))
            reached[str(link)] = strength * _KEPT_PER_HOP
        frontier = {other: reached[other] for _, other, _ in onward}
        visited.update(frontier)
    memories = {passage.memory for passage in walk.passages}
    return _mentioning(walk, reached) | {id: s for id, s in reached.items() if id in memories}


def _by_rare_names(walk: Walk, question: Question, count: CountMentions) -> Scores:
    """Follow chains with no links: one memory names A and B, another B and C, and B is rare."""
    mentions = count({step.origin for step in walk.steps if not step.link})
    entities = {e: 1.0 for e, n in question.entity_counts.items() if n <= _RARE_MENTIONS}
    visited = set(entities)
    scores: Scores = {}
    for _ in range(HOPS + 1):
        reached = {id: s for id, s in _mentioning(walk, entities).items() if id not in scores}
        scores |= reached
        entities = {
            name: reached[passage.memory] * _KEPT_PER_HOP
            for passage in walk.passages
            if passage.memory in reached
            for name in passage.entities
            if name not in visited and 1 < mentions.get(name, 0) <= _RARE_MENTIONS
        }
        visited.update(entities)
    return {id: strength for id, strength in scores.items() if strength < 1}


def _mentioning(walk: Walk, entities: Scores) -> Scores:
    memories = defaultdict(list)
    for passage in walk.passages:
        for name in entities.keys() & passage.entities:
            memories[name].append(passage.memory)
    scores: Scores = {}
    for name, ids in memories.items():
        for id in ids:
            scores[id] = max(scores.get(id, 0), entities[name] / len(ids) ** 0.15)
    return scores
