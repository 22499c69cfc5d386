"""Run the search lanes in two waves.

In the first, the keyword, exact and vector lanes find ids side by side. In the second, the walk
runs while the most promising passages are fetched, with their neighbours and the store's cursor.
"""

import time
from collections.abc import Callable, Collection, Iterable, Iterator
from concurrent.futures import Future
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field
from functools import partial
from itertools import accumulate
from typing import NamedTuple, TypeVar

from graphlore import metrics
from graphlore.embed.embedder import Embedder
from graphlore.embed.model import Vector
from graphlore.errors import ModelUnavailable, StoreUnavailable
from graphlore.index import lexicon
from graphlore.index.memory import memory_of
from graphlore.recall.question import Question
from graphlore.recall.traversal import Traversal, route_for, traverse
from graphlore.recall.windows import WINDOW_WIDTH, Subset, Windows, windows_for, worth_a_vector_lane
from graphlore.runtime.project import Project
from graphlore.store.contract import Cursor, Probe, Scores, Store, View
from graphlore.store.passage import Passage
from graphlore.text.terms import query_terms
from graphlore.util.threads import in_background

LANE_WIDTH = 100
MOST_READ = 100  # of the passages that the lanes find for a short query
_FEW_HITS, _FEW_EPISODES = 10, 16
_READ_FOR_A_HIT = 6  # passages, when many hits are asked for
_PASSAGES_AN_EPISODE = 8
_LEAST_TERMS = 2
_SPREAD_FROM = 24
_TITLE_TERMS, _TITLE_CHARS = 2, 300

_Result = TypeVar("_Result")


class Effort(NamedTuple):
    """How much one search may find and read, and how it gets its vector."""

    width: int = LANE_WIDTH
    most_read: int | None = None  # of the passages that the lanes find
    most_episodes: int = 32
    most_postings: int = 20_000
    embed: Callable[[Embedder, str], Vector] = Embedder.question

    @classmethod
    def for_hits(cls, question: Question, limit: int) -> "Effort":
        full = cls(width=max(LANE_WIDTH, limit))
        # The files in `about`, or a long text's many terms, can lift a passage from a lane's end.
        if question.about or question.verbosity > 1:
            return full
        episodes = _FEW_EPISODES if limit <= _FEW_HITS else full.most_episodes
        most_read = max(MOST_READ, _READ_FOR_A_HIT * limit)
        return full._replace(most_read=most_read, most_episodes=episodes)


class Lane(NamedTuple):
    """One kind of search, such as `keyword`, over one subset of the memories."""

    name: str
    subset: Subset = Subset.ALL

    def __str__(self) -> str:
        return self.name if self.subset == Subset.ALL else f"{self.name} {self.subset}"


@dataclass
class Gathered:
    lanes: dict[Lane, Scores] = field(default_factory=dict)
    seconds: dict[str, float] = field(default_factory=dict)  # by a lane's name
    passages: list[Passage] = field(default_factory=list)
    lacks: list[str] = field(default_factory=list)
    probe: Probe | None = None
    traversal: Traversal = field(default_factory=Traversal)
    episodes: list[Passage] = field(default_factory=list)  # all the passages of the nearest ones
    title_cosines: Scores = field(default_factory=dict)  # of those, with the query's first line
    unread_cosines: list[float] = field(default_factory=list)  # of the vector lane's other hits
    cursor: Cursor | None = None  # the store's, if passages were fetched


def gather(project: Project, question: Question, effort: Effort, off: Collection[str]) -> Gathered:
    """Run the lanes for a question. A lane that fails is named in `lacks`, and the rest go on."""
    search = _Search(project, question, effort, off)
    search.find_ids()
    search.read_passages()
    return search.found


def mention_counts(project: Project, view: View, entities: Iterable[str]) -> dict[str, int]:
    with project.journal.reading() as db:
        return lexicon.memories_with(db, entities, view.agent)


class _Search:
    def __init__(
        self, project: Project, question: Question, effort: Effort, off: Collection[str]
    ) -> None:
        self.found = Gathered()
        self._project, self._store, self._embedder = project, project.store, project.embedder
        self._question, self._effort, self._off = question, effort, off

    def find_ids(self) -> None:
        """The first wave. The vector lane runs in this thread, since it takes the longest."""
        question, off, width = self._question, self._off, self._effort.width
        windows = windows_for(self._project, question, width, off)
        started = {}
        if question.counts and "keyword" not in off:
            started["keyword"] = in_background(partial(self._by_keyword, windows))
        if (question.entities or question.speakers) and "exact" not in off:
            started["exact"] = in_background(self._by_name)
        by_vector = {}
        if self._embedder and "vector" not in off:
            with self._noting_failure("vector"):
                by_vector = self._by_vector(self._embedder, worth_a_vector_lane(windows, question))
        for name, lanes in started.items():
            with self._noting_failure(name):
                self.found.lanes |= lanes.result()
        self.found.lanes |= by_vector

    def read_passages(self) -> None:
        """The second wave."""
        found, view = self.found, self._question.view
        of_episodes = self._take_episodes()
        by_text = [scores for lane, scores in found.lanes.items() if lane.name != "exact"]
        best = _memories_of(_fused(by_text)[:_SPREAD_FROM])
        walk, by_title = self._start_walk(best), self._start_on_title(of_episodes)
        self._fetch([] if "spread" in self._off else best, of_episodes)
        with suppress(ModelUnavailable):  # the whole query then stands for its title
            found.title_cosines = by_title.result() if by_title else {}
        with self._noting_failure("traversal"):
            if walk:
                found.traversal = walk.result()
                found.lanes[Lane("traversal")] = found.traversal.scores
        # The walk goes through every kind.
        walked = [p for p in found.traversal.passages if view.kind in (None, p.kind)]
        read = {p.id: p for p in [*found.passages, *walked]}
        found.passages = list(read.values())
        nearest = found.lanes.get(Lane("vector"), {})
        found.unread_cosines = [cosine for id, cosine in nearest.items() if id not in read]

    def _by_keyword(self, windows: Windows) -> dict[Lane, Scores]:
        terms = _searched_terms(self._question, self._effort.most_postings)
        found = self._timed("keyword", self._store.keyword, terms, list(windows.values()))
        return dict(zip((Lane("keyword", subset) for subset in windows), found, strict=True))

    def _by_vector(self, embedder: Embedder, windows: Windows) -> dict[Lane, Scores]:
        vector = self._effort.embed(embedder, self._question.topic)
        probe = self.found.probe = Probe(embedder.tag, vector)
        found = self._timed("vector", self._store.nearest, probe, list(windows.values()))
        return dict(zip((Lane("vector", subset) for subset in windows), found, strict=True))

    def _by_name(self) -> dict[Lane, Scores]:
        found = self._timed("exact", _exact, self._store, self._question, self._effort.width)
        return {Lane("exact"): found}

    def _take_episodes(self) -> list[str]:
        """Remove the episodes' own lanes, and return every passage id that the best may have."""
        lanes = [lane for lane in self.found.lanes if lane.subset == Subset.EPISODES]
        ids = _memories_of(_fused(map(self.found.lanes.pop, lanes)))[: self._effort.most_episodes]
        return [*ids, *(f"{id}#{n}" for id in ids for n in range(1, _PASSAGES_AN_EPISODE))]

    def _start_walk(self, best: list[str]) -> Future[Traversal] | None:
        question = self._question
        if "traversal" in self._off or not (route := route_for(question, best)):
            return None
        count = partial(mention_counts, self._project, question.view)
        walk = partial(traverse, self._store, question, route, self.found.probe, count)
        return in_background(partial(self._timed, "traversal", walk))

    def _start_on_title(self, ids: list[str]) -> Future[Scores] | None:
        embedder, title = self._embedder, _title(self._question)
        if not (ids and embedder and self.found.probe and title):
            return None
        return in_background(
            lambda: self._store.cosines(ids, Probe(embedder.tag, embedder.question(title)))
        )

    def _fetch(self, around: list[str], of_episodes: list[str]) -> None:
        """In one query, read the lanes' best, the turns near `around`, and the episodes."""
        found, question = self.found, self._question
        best = _fused(found.lanes.values())[: self._effort.most_read]
        if ids := list(dict.fromkeys([*best, *of_episodes])):
            fetch = self._store.passages_and_cursor
            passages, found.cursor = fetch(ids, around, question.view, found.probe)
            whole = set(of_episodes)
            in_no_lane = whole.difference(*found.lanes.values())
            found.passages = [p for p in passages if p.id not in in_no_lane]
            found.episodes = [p for p in passages if p.id in whole]

    def _timed(self, name: str, lane: Callable[..., _Result], *arguments: object) -> _Result:
        started = time.monotonic()
        result = lane(*arguments)
        self.found.seconds[name] = time.monotonic() - started
        metrics.lane(name, self.found.seconds[name])
        return result

    @contextmanager
    def _noting_failure(self, lane: str) -> Iterator[None]:
        try:
            yield
        except (ModelUnavailable, StoreUnavailable) as error:
            self.found.lacks.append(f"no {lane} search: {error}")


def _searched_terms(question: Question, most_postings: int) -> list[str]:
    """The rarest terms, up to a fixed cost. The others still count when candidates are scored."""
    rarest = sorted(question.counts, key=question.counts.__getitem__)
    costs = accumulate(question.counts[term] for term in rarest)
    return rarest[: max(_LEAST_TERMS, sum(cost <= most_postings for cost in costs))]


def _exact(store: Store, question: Question, width: int) -> Scores:
    # A speaker's name matches too many turns to search by, unless it is the whole question.
    only_names = question.speakers if question.topic == question.text else []
    entities = dict.fromkeys(only_names, 1.0) | question.entities
    scores: Scores = {}
    if entities:
        each = min(width, max(WINDOW_WIDTH // 2, 4 * width // len(entities)))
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


def _memories_of(passage_ids: list[str]) -> list[str]:
    return list(dict.fromkeys(map(memory_of, passage_ids)))


def _title(question: Question) -> str | None:
    """A report's first line says what is wrong, and the rest is often logs and versions."""
    title, _, rest = question.topic.strip().partition("\n")
    title = title[:_TITLE_CHARS]
    return title if rest and len(query_terms(title)) >= _TITLE_TERMS else None
