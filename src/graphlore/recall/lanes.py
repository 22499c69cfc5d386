"""Asking the store: the lanes in parallel, then their passages with their neighbours."""

import time
from collections.abc import Callable, Collection
from dataclasses import dataclass, field
from functools import partial

from graphlore import metrics
from graphlore.embed.embedder import Embedder
from graphlore.errors import ModelUnavailable, StoreUnavailable
from graphlore.projection.memory import memory_of
from graphlore.recall.question import Question
from graphlore.recall.traversal import traverse
from graphlore.store.contract import Passage, Probe, Scores, Store
from graphlore.store.graph import ENTITY, Ref
from graphlore.threads import in_background

LANE_WIDTH = 100
_SPREAD_FROM = 15  # of each lane's best


@dataclass
class Gathered:
    lanes: dict[str, Scores] = field(default_factory=dict)
    seconds: dict[str, float] = field(default_factory=dict)
    passages: list[Passage] = field(default_factory=list)
    lacks: list[str] = field(default_factory=list)
    probe: Probe | None = None


def gather(
    store: Store, embedder: Embedder | None, question: Question, width: int, off: Collection[str]
) -> Gathered:
    """A lane that fails is named in `lacks`, and the others answer."""
    found, view, k = Gathered(), question.view, width

    def vector(embedder: Embedder) -> Scores:
        found.probe = Probe(embedder.tag, embedder.question(question.text))
        return store.nearest(found.probe, view, k)

    lanes: dict[str, Callable[[], Scores]] = {}
    if embedder:
        lanes["vector"] = partial(vector, embedder)
    if question.terms:
        lanes["keyword"] = partial(store.keyword, list(question.terms), view, k)
    if question.entities:
        lanes["exact"] = partial(_exact, store, question, k)
    if question.entities and question.totals.links:
        lanes["traversal"] = partial(
            traverse, store, [Ref(ENTITY, e) for e in question.entities], view
        )

    running = {n: in_background(partial(_timed, found, n, lanes[n])) for n in lanes if n not in off}
    for name, lane in running.items():
        try:
            found.lanes[name] = lane.result()
        except (ModelUnavailable, StoreUnavailable) as error:
            found.lacks.append(f"no {name} search: {error}")

    ids = list(dict.fromkeys(id for scores in found.lanes.values() for id in scores))
    best = {memory_of(id) for scores in found.lanes.values() for id in list(scores)[:_SPREAD_FROM]}
    if ids:
        found.passages = store.passages(
            ids, [] if "spread" in off else sorted(best), view, found.probe
        )
    return found


def _exact(store: Store, question: Question, k: int) -> Scores:
    scores: Scores = {}
    for entity, memories in store.mentions(list(question.entities), question.view, k).items():
        for memory in memories:
            scores[memory] = scores.get(memory, 0) + question.entities[entity]
    return dict(sorted(scores.items(), key=lambda item: -item[1])[:k])


def _timed(found: Gathered, name: str, lane: Callable[[], Scores]) -> Scores:
    started = time.monotonic()
    scores = lane()
    found.seconds[name] = time.monotonic() - started
    metrics.lane(name, found.seconds[name])
    return scores
