"""Rank memories for one question, with extra searches for its parts or for an event it names."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass, replace
from datetime import UTC, datetime
from functools import partial
from itertools import islice

import numpy as np

from graphlore.index import ledger
from graphlore.recall.candidates import Candidates
from graphlore.recall.chains import with_chains
from graphlore.recall.confidence import Confidence, confidence
from graphlore.recall.lanes import Effort, Gathered, gather, mention_counts
from graphlore.recall.question import Question, read_question
from graphlore.recall.ranking import Ranked, rank
from graphlore.recall.weights import WEIGHTS
from graphlore.recall.wordings import other_wordings
from graphlore.runtime.project import Project
from graphlore.store.contract import View
from graphlore.text.names.entities import entity_key
from graphlore.text.names.globs import is_glob, matches
from graphlore.text.question_shape import Event, bounding_event, parts_of
from graphlore.text.templates import without_template
from graphlore.text.times.spans import Span, bounded_by, named_span
from graphlore.util.threads import in_background

_PLACE_OF_PARTS = 3  # each part's best is at most this far down, after those before it
_LATEST_EPISODES = 5


@dataclass(frozen=True)
class Retrieved:
    question: Question
    gathered: Gathered
    ranked: list[Ranked]
    confidence: Confidence


def retrieve(
    project: Project, query: str, about: Sequence[str], view: View, limit: int
) -> Retrieved:
    query = without_template(query)
    with project.journal.reading() as db:
        others = other_wordings(db, query, about, view)
    searches = [in_background(partial(_as_worded, project, *each, view, limit)) for each in others]
    found = _as_worded(project, query, about, view, limit)
    return _as_one([found, *(search.result() for search in searches)]) if searches else found


def _as_one(wordings: list[Retrieved]) -> Retrieved:
    """Give each memory its best score under any wording, and the reply the best confidence."""
    best: dict[str, Ranked] = {}
    for each in sorted((r for found in wordings for r in found.ranked), key=lambda r: -r.score):
        best.setdefault(each.passage.memory, each)
    surest = max(wordings, key=lambda found: found.confidence.chance)
    return replace(surest, ranked=list(best.values()))


def _as_worded(
    project: Project, query: str, about: Sequence[str], view: View, limit: int
) -> Retrieved:
    off = project.settings.signals_off

    def read(text: str) -> Question:
        with project.journal.reading() as db:
            return read_question(db, text, about, view, off)

    question = read(query)
    if question.shape.about_latest_work and (latest := _latest_episodes(project, question)):
        return Retrieved(question, Gathered(), latest, Confidence("likely", 1.0))
    if files := _files_matching(project, question, about):
        about = [*about, *files]
        question = read(query)
    once = partial(_rank_once, project, limit=limit, off=off)
    # Only the main search's episodes are matched.
    extra = partial(once, off=[*off, "episodes"])
    if not question.shape.is_question:
        return once(question)

    if "compound" not in off and (parts := parts_of(query)):
        searches = [in_background(partial(extra, read(part))) for part in parts]
        whole = once(question)
        return _with_best_of(whole, [search.result() for search in searches])

    event = bounding_event(query) if question.span is None and "event" not in off else None
    if event and (span := _time_of(project, event, dated := extra(read(event.name)))):
        rest = read(event.rest)
        return _with_best_of(once((rest if rest.counts else question).within(span)), [dated])
    return once(question)


def _latest_episodes(project: Project, question: Question) -> list[Ranked]:
    """Newest first. They all score alike, so that a reply leaves none out."""
    view = question.view
    if view.kind not in (None, "episode") or view.known_at:
        return []
    with project.journal.reading() as db:
        then = min(view.as_of, view.now)
        most = -1 if view.is_filtered else _LATEST_EPISODES
        latest = ledger.current(db, then, "episode", False, most, view.agent)
    episodes = filter(None, map(project.memory, latest))
    ids = list(islice((e.id for e in episodes if view.admits(e.at, e.tags)), _LATEST_EPISODES))
    passages = project.store.passages(ids, (), view, None) if ids else []
    passages.sort(key=lambda passage: ids.index(passage.id))
    return [Ranked(passage, 0.0, np.zeros(len(WEIGHTS))) for passage in passages]


def _files_matching(project: Project, question: Question, about: Sequence[str]) -> list[str]:
    """The files that match a pattern in `about`, among those that the candidates mention."""
    if not (patterns := [entity_key(name) for name in about if is_glob(name)]):
        return []
    off = [*project.settings.signals_off, "episodes"]
    passages = gather(project, question, Effort(), off).passages
    named = dict.fromkeys(entity for passage in passages for entity in passage.entities)
    return [name for name in named if any(matches(pattern, name) for pattern in patterns)]


def _rank_once(project: Project, question: Question, limit: int, off: Collection[str]) -> Retrieved:
    gathered = gather(project, question, Effort.for_hits(question, limit), off)
    if not gathered.passages:
        return Retrieved(question, gathered, [], Confidence())
    count = partial(mention_counts, project, question.view)
    candidates = Candidates(question, gathered, count)
    ranked = rank(candidates, off)
    sure = confidence(candidates, ranked)
    if question.shape.is_question:
        ranked = with_chains(ranked, question, gathered.traversal, count)
    return Retrieved(question, gathered, ranked, sure)


def _with_best_of(whole: Retrieved, parts: list[Retrieved]) -> Retrieved:
    """Make sure that each part's best memory is near the top."""
    ranked = list(whole.ranked)
    bests = [part.ranked[0] for part in parts if part.confidence.label != "unlikely"]
    for place, best in enumerate(bests, _PLACE_OF_PARTS - 1):
        memory = best.passage.memory
        if all(r.passage.memory != memory for r in ranked[: place + 1]):
            score = ranked[:place][-1].score if ranked else best.score
            ranked = [r for r in ranked if r.passage.memory != memory]
            ranked.insert(place, replace(best, score=score))
    sure = whole.confidence
    half_known = any(part.confidence.label == "likely" for part in parts)
    if sure.label == "unlikely" and len(parts) > 1 and (half_known or len(bests) == len(parts)):
        sure = sure._replace(label="possible")
    return replace(whole, ranked=ranked, confidence=sure)


def _time_of(project: Project, event: Event, found: Retrieved) -> Span | None:
    """The time before or after an event, if some memory has every word of the event's name."""
    for ranked in found.ranked[:3]:
        passage = ranked.passage
        if found.question.terms.keys() <= set(passage.terms.split()):
            memory, at = project.memory(passage.memory), datetime.fromtimestamp(passage.at, UTC)
            told = named_span(memory.passage_texts()[passage.id], at) if memory else None
            is_a_date = told and (told.end - told.start).days <= 366
            return bounded_by(told if told and is_a_date else Span(at, at), event.bound)
    return None
