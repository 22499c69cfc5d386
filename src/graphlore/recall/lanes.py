"""Run the search lanes in parallel, then fetch the passages they found and their neighbours."""

import time
from collections import Counter
from collections.abc import Callable, Collection, Iterable
from dataclasses import dataclass, field, replace
from datetime import timedelta
from functools import partial
from itertools import accumulate
from typing import TypeVar

from graphlore import metrics
from graphlore.embed.embedder import Embedder
from graphlore.embed.model import Vector
from graphlore.errors import ModelUnavailable, StoreUnavailable
from graphlore.index import lexicon
from graphlore.index.memory import memory_of
from graphlore.recall.question import Question
from graphlore.recall.traversal import Traversal, route_for, traverse
from graphlore.runtime.project import Project
from graphlore.store.contract import Probe, Scores, View
from graphlore.store.passage import Passage
from graphlore.util.threads import in_background

LANE_WIDTH = 100
_WINDOW_WIDTH = 40
_LEAST_TERMS, _MOST_POSTINGS = 2, 20_000
_MOST_NOTES_BY_MEANING = 5000
_SPREAD_FROM = 30
_RECENT = timedelta(days=14)
_TOLD_WITHIN = timedelta(days=7)  # things are often told in the week after they happen

Lane = Callable[[], Scores]
_Result = TypeVar("_Result")


@dataclass
class Gathered:
    lanes: dict[str, Scores] = field(default_factory=dict)
    seconds: dict[str, float] = field(default_factory=dict)
    passages: list[Passage] = field(default_factory=list)
    lacks: list[str] = field(default_factory=list)
    probe: Probe | None = None
    traversal: Traversal = field(default_factory=Traversal)


def gather(
    project: Project,
    question: Question,
    width: int,
    off: Collection[str],
    most_postings: int = _MOST_POSTINGS,
    embed: Callable[[Embedder, str], Vector] = Embedder.question,
) -> Gathered:
    """Run the lanes for a question. A lane that fails is named in `lacks`, and the rest go on."""
    found, store, view = Gathered(), project.store, question.view
    windows = {"": view} | _windows(question, off)
    widths = {name: _WINDOW_WIDTH if name else width for name in windows}

    lanes: dict[str, Lane] = {}
    if question.counts and "keyword" not in off:
        terms = _searched_terms(question, most_postings)
        for name, window in windows.items():
            lanes[f"keyword{name}"] = partial(store.keyword, terms, window, widths[name])
    if (question.entities or question.speakers) and "exact" not in off:
        lanes["exact"] = partial(_exact, project, question, width)
    running = {
        name: in_background(partial(_timed, found, name, lane)) for name, lane in lanes.items()
    }

    # The question is embedded while those run.
    if (embedder := project.embedder) and "vector" not in off:
        try:
            found.probe = Probe(embedder.tag, embed(embedder, question.topic))
            for name, window in _worth_a_vector_lane(windows, question).items():
                nearest = partial(store.nearest, found.probe, window, widths[name])
                running[f"vector{name}"] = in_background(
                    partial(_timed, found, f"vector{name}", nearest)
                )
        except ModelUnavailable as error:
            found.lacks.append(f"no vector search: {error}")
    for name, lane in running.items():
        try:
            found.lanes[name] = lane.result()
        except StoreUnavailable as error:
            found.lacks.append(f"no {name.split()[0]} search: {error}")

    best = _best_memories(found.lanes)
    walking = None
    if "traversal" not in off and (route := route_for(question, best)):
        count = partial(mention_counts, project, view)
        walk = partial(traverse, store, question, route, found.probe, count)
        walking = in_background(partial(_timed, found, "traversal", walk))
    ids = list(dict.fromkeys(id for scores in found.lanes.values() for id in scores))
    around = [] if "spread" in off else best[:_SPREAD_FROM]
    passages = store.passages(ids, around, view, found.probe) if ids else []
    if walking:
        try:
            found.traversal = walking.result()
            found.lanes["traversal"] = found.traversal.scores
        except StoreUnavailable as error:
            found.lacks.append(f"no traversal search: {error}")
    # The walk goes through every kind.
    walked = [p for p in found.traversal.passages if view.kind in (None, p.kind)]
    found.passages = list({p.id: p for p in [*passages, *walked]}.values())
    return found


def mention_counts(project: Project, view: View, entities: Iterable[str]) -> dict[str, int]:
    with project.journal.reading() as db:
        return lexicon.memories_with(db, entities, view.agent)


def _searched_terms(question: Question, most_postings: int) -> list[str]:
    """The rarest terms, up to a fixed cost. The others still count when candidates are scored."""
    rarest = sorted(question.counts, key=question.counts.__getitem__)
    costs = accumulate(question.counts[term] for term in rarest)
    return rarest[: max(_LEAST_TERMS, sum(cost <= most_postings for cost in costs))]


def _windows(question: Question, off: Collection[str]) -> dict[str, View]:
    """The subsets of memories that get lanes of their own, so that the rest cannot crowd them out.

    These are notes, memories from the time asked about, and recent ones.
    """
    view, totals, windows = question.view, question.totals, {}
    if 0 < totals.notes < totals.memories - _WINDOW_WIDTH and not view.kind and "notes" not in off:
        windows[" notes"] = replace(view, notes_only=True)
    if span := question.span:
        windows[" then"] = view.begun_between(
            span.start - timedelta(days=1), span.end + _TOLD_WITHIN
        )
    if question.about and "recent" not in off and view.now.year > 1:
        windows[" lately"] = view.begun_between(view.now - _RECENT, view.as_of)
    return windows


def _worth_a_vector_lane(windows: dict[str, View], question: Question) -> dict[str, View]:
    """Leave out the notes' own vector lane when there are many notes.

    It would be the slowest, and the main lane finds them anyway.
    """
    are_few = question.totals.notes <= _MOST_NOTES_BY_MEANING
    return {name: view for name, view in windows.items() if are_few or not view.notes_only}


def _exact(project: Project, question: Question, width: int) -> Scores:
    # A speaker's name matches too many turns to search by, unless it is the whole question.
    only_names = question.speakers if question.topic == question.text else []
    entities = dict.fromkeys(only_names, 1.0) | question.entities
    scores: Scores = {}
    if entities:
        each = min(width, max(_WINDOW_WIDTH // 2, 4 * width // len(entities)))
        for entity, memories in project.store.mentions(list(entities), question.view, each).items():
            for place, memory in enumerate(memories):
                scores[memory] = scores.get(memory, 0) + entities[entity] / (place + 2)
    return dict(sorted(scores.items(), key=lambda item: -item[1])[:width])


def _best_memories(lanes: dict[str, Scores]) -> list[str]:
    """The memories whose neighbours and links are fetched too, by reciprocal rank fusion.

    This does not affect scores, which are computed afterwards.
    """
    votes: Counter[str] = Counter()
    for name, scores in lanes.items():
        if name.startswith(("keyword", "vector")):
            votes.update({id: 1000 // (place + 10) for place, id in enumerate(scores)})
    return list(dict.fromkeys(memory_of(id) for id, _ in votes.most_common(_SPREAD_FROM)))


def _timed(found: Gathered, name: str, lane: Callable[[], _Result]) -> _Result:
    started = time.monotonic()
    scores = lane()
    found.seconds[name] = time.monotonic() - started
    metrics.lane(name.split()[0], found.seconds[name])
    return scores
