"""Run the search lanes in two waves.

In the first, the keyword, exact and vector lanes find ids side by side. In the second, the walk
runs while the most promising passages are fetched, with their neighbours and the store's cursor.
"""

import time
from collections.abc import Callable, Collection, Iterable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field, replace
from datetime import timedelta
from functools import partial
from itertools import accumulate
from typing import TypeVar

from graphlore import metrics
from graphlore.embed.embedder import Embedder
from graphlore.embed.model import Vector
from graphlore.errors import ModelUnavailable, StoreUnavailable
from graphlore.index import ledger, lexicon
from graphlore.index.memory import memory_of
from graphlore.recall.question import Question
from graphlore.recall.traversal import Traversal, route_for, traverse
from graphlore.runtime.project import Project
from graphlore.store.contract import Cursor, Probe, Scores, Store, View, Window
from graphlore.store.passage import Passage
from graphlore.text.terms import query_terms
from graphlore.util.threads import in_background

EPISODE = "episode"
LANE_WIDTH = 100
MOST_READ = 100  # of the passages that the lanes find for a short query
_WINDOW_WIDTH, _EPISODE_WIDTH = 40, 80
_MOST_EPISODES, _PASSAGES_AN_EPISODE = 32, 8
_LEAST_TERMS, _MOST_POSTINGS = 2, 20_000
_MOST_NOTES_BY_MEANING = 5000
_SPREAD_FROM = 24
_TITLE_TERMS, _TITLE_CHARS = 2, 300
_RECENT = timedelta(days=14)
_TOLD_WITHIN = timedelta(days=7)  # things are often told in the week after they happen

_Result = TypeVar("_Result")


@dataclass
class Gathered:
    lanes: dict[str, Scores] = field(default_factory=dict)
    seconds: dict[str, float] = field(default_factory=dict)
    passages: list[Passage] = field(default_factory=list)
    lacks: list[str] = field(default_factory=list)
    probe: Probe | None = None
    traversal: Traversal = field(default_factory=Traversal)
    episodes: list[Passage] = field(default_factory=list)  # all the passages of the nearest ones
    title_cosines: Scores = field(default_factory=dict)  # of those, with the query's first line
    unread_cosines: list[float] = field(default_factory=list)  # of the vector lane's other hits
    cursor: Cursor | None = None  # the store's, if passages were fetched


def gather(
    project: Project,
    question: Question,
    width: int,
    off: Collection[str],
    most_postings: int = _MOST_POSTINGS,
    embed: Callable[[Embedder, str], Vector] = Embedder.question,
    most_read: int = MOST_READ,
) -> Gathered:
    """Run the lanes for a question. A lane that fails is named in `lacks`, and the rest go on."""
    found, store, view = Gathered(), project.store, question.view
    windows = {"": Window(view, width)} | _windows(project, question, off)
    timed = partial(_timed, found)
    keyword = exact = walk = by_title = None

    if question.counts and "keyword" not in off:
        terms = _searched_terms(question, most_postings)
        keyword = in_background(timed("keyword", store.keyword, terms, list(windows.values())))
    if (question.entities or question.speakers) and "exact" not in off:
        exact = in_background(timed("exact", _exact, store, question, width))
    by_vector: dict[str, Scores] = {}
    if (embedder := project.embedder) and "vector" not in off:
        with _noting_failure(found, "vector"):
            found.probe = Probe(embedder.tag, embed(embedder, question.topic))
            chosen = _worth_a_vector_lane(windows, question)
            nearest = timed("vector", store.nearest, found.probe, list(chosen.values()))
            by_vector = _named("vector", chosen, nearest())
    with _noting_failure(found, "keyword"):
        found.lanes |= _named("keyword", windows, keyword.result()) if keyword else {}
    with _noting_failure(found, "exact"):
        found.lanes |= {"exact": exact.result()} if exact else {}
    found.lanes |= by_vector

    of_episodes = [found.lanes.pop(f"{lane} episodes", {}) for lane in ("keyword", "vector")]
    by_text = [scores for name, scores in found.lanes.items() if name != "exact"]
    best = _best_memories(by_text, _SPREAD_FROM)
    if "traversal" not in off and (route := route_for(question, best)):
        count = partial(mention_counts, project, view)
        walk = in_background(
            timed("traversal", traverse, store, question, route, found.probe, count)
        )
    episodes = _best_memories(of_episodes, 2 * _EPISODE_WIDTH)[:_MOST_EPISODES]
    whole = [*episodes, *(f"{id}#{n}" for id in episodes for n in range(1, _PASSAGES_AN_EPISODE))]
    if whole and embedder and found.probe and (title := _title(question)):
        by_title = in_background(partial(_cosines_with, title, embedder, store, whole, view))
    # The files in `about`, or a long text's many terms, can lift a passage from a lane's end.
    reads_all = question.about or question.verbosity > 1
    ids = _fused(found.lanes.values())[: None if reads_all else most_read]
    _fetch(found, store, view, ids, [] if "spread" in off else best, whole)
    with suppress(ModelUnavailable):  # the whole query then stands for its title
        found.title_cosines = by_title.result() if by_title else {}
    with _noting_failure(found, "traversal"):
        if walk:
            found.traversal = walk.result()
            found.lanes["traversal"] = found.traversal.scores
    # The walk goes through every kind.
    walked = [p for p in found.traversal.passages if view.kind in (None, p.kind)]
    found.passages = list({p.id: p for p in [*found.passages, *walked]}.values())
    read = {p.id for p in found.passages}
    found.unread_cosines = [c for id, c in by_vector.get("vector", {}).items() if id not in read]
    return found


def mention_counts(project: Project, view: View, entities: Iterable[str]) -> dict[str, int]:
    with project.journal.reading() as db:
        return lexicon.memories_with(db, entities, view.agent)


def _searched_terms(question: Question, most_postings: int) -> list[str]:
    """The rarest terms, up to a fixed cost. The others still count when candidates are scored."""
    rarest = sorted(question.counts, key=question.counts.__getitem__)
    costs = accumulate(question.counts[term] for term in rarest)
    return rarest[: max(_LEAST_TERMS, sum(cost <= most_postings for cost in costs))]


def _windows(project: Project, question: Question, off: Collection[str]) -> dict[str, Window]:
    """The subsets of memories that are searched apart, so that the rest cannot crowd them out.

    These are notes, memories from the time asked about, recent ones, and episodes.
    """
    view, totals, views = question.view, question.totals, {}
    if 0 < totals.notes < totals.memories - _WINDOW_WIDTH and not view.kind and "notes" not in off:
        views[" notes"] = replace(view, notes_only=True)
    if span := question.span:
        views[" then"] = view.begun_between(span.start - timedelta(days=1), span.end + _TOLD_WITHIN)
    if question.about and "recent" not in off and view.now.year > 1:
        views[" lately"] = view.begun_between(view.now - _RECENT, view.as_of)
    windows = {name: Window(each, _WINDOW_WIDTH) for name, each in views.items()}
    if "episodes" not in off and _may_find_episodes(project, question):
        windows[" episodes"] = Window(replace(view, kind=EPISODE, notes_only=True), _EPISODE_WIDTH)
    return windows


def _may_find_episodes(project: Project, question: Question) -> bool:
    has_a_topic = question.terms and not question.shape.about_latest_work
    if not (has_a_topic and project.settings.episodes and question.view.kind in (None, EPISODE)):
        return False
    with project.journal.reading() as db:
        return ledger.has_kind(db, EPISODE, question.view.agent or "")


def _worth_a_vector_lane(windows: dict[str, Window], question: Question) -> dict[str, Window]:
    """Leave out the notes' own vector search when there are many notes.

    It would be the slowest, and the main one finds them anyway.
    """
    are_few = question.totals.notes <= _MOST_NOTES_BY_MEANING
    return {name: window for name, window in windows.items() if are_few or name != " notes"}


def _named(lane: str, windows: Iterable[str], found: list[Scores]) -> dict[str, Scores]:
    return {lane + name: scores for name, scores in zip(windows, found, strict=True)}


def _exact(store: Store, question: Question, width: int) -> Scores:
    # A speaker's name matches too many turns to search by, unless it is the whole question.
    only_names = question.speakers if question.topic == question.text else []
    entities = dict.fromkeys(only_names, 1.0) | question.entities
    scores: Scores = {}
    if entities:
        each = min(width, max(_WINDOW_WIDTH // 2, 4 * width // len(entities)))
        for entity, memories in store.mentions(list(entities), question.view, each).items():
            for place, memory in enumerate(memories):
                scores[memory] = scores.get(memory, 0) + entities[entity] / (place + 2)
    return dict(sorted(scores.items(), key=lambda item: -item[1])[:width])


def _fused(lanes: Iterable[Scores]) -> list[str]:
    """The passages in order of reciprocal rank fusion.

    It chooses what is fetched, and does not affect scores, which are computed afterwards.
    """
    votes: Scores = {}
    for scores in lanes:
        for place, id in enumerate(scores, 10):
            votes[id] = votes.get(id, 0) + 1 / place
    return sorted(votes, key=votes.__getitem__, reverse=True)


def _best_memories(lanes: Iterable[Scores], passages: int) -> list[str]:
    return list(dict.fromkeys(map(memory_of, _fused(lanes)[:passages])))


def _title(question: Question) -> str | None:
    """A report's first line says what is wrong, and the rest is often logs and versions."""
    title, _, rest = question.topic.strip().partition("\n")
    title = title[:_TITLE_CHARS]
    return title if rest and len(query_terms(title)) >= _TITLE_TERMS else None


def _cosines_with(
    text: str, embedder: Embedder, store: Store, ids: list[str], view: View
) -> Scores:
    probe = Probe(embedder.tag, embedder.question(text))
    return {p.id: p.similarity or 0 for p in store.passages(ids, (), view, probe)}


def _fetch(
    found: Gathered, store: Store, view: View, ids: list[str], around: list[str], whole: list[str]
) -> None:
    """In one query, read `ids`, the turns near `around`, and the passages of `whole` episodes."""
    if wanted := list(dict.fromkeys([*ids, *whole])):
        passages, found.cursor = store.passages_and_cursor(wanted, around, view, found.probe)
        of_episodes = set(whole)
        only_of_episodes = of_episodes.difference(*found.lanes.values())
        found.passages = [p for p in passages if p.id not in only_of_episodes]
        found.episodes = [p for p in passages if p.id in of_episodes]


def _timed(
    found: Gathered, name: str, lane: Callable[..., _Result], *arguments: object
) -> Callable[[], _Result]:
    def run() -> _Result:
        started = time.monotonic()
        result = lane(*arguments)
        found.seconds[name] = time.monotonic() - started
        metrics.lane(name, found.seconds[name])
        return result

    return run


@contextmanager
def _noting_failure(found: Gathered, lane: str) -> Iterator[None]:
    try:
        yield
    except (ModelUnavailable, StoreUnavailable) as error:
        found.lacks.append(f"no {lane} search: {error}")
