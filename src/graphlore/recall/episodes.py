"""Rank episodes by all of their evidence together, where other memories rank by one passage."""

from collections import Counter, defaultdict
from collections.abc import Callable
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from graphlore.recall.candidates import Column
from graphlore.recall.confidence import Confidence
from graphlore.recall.question import MAX_TERMS, Question, rarity
from graphlore.recall.ranking import Ranked
from graphlore.recall.retrieval import Retrieved
from graphlore.recall.term_counts import count_terms
from graphlore.recall.weights import WEIGHTS
from graphlore.recall.windows import EPISODE as EPISODE
from graphlore.store.passage import Passage
from graphlore.text.terms import query_terms

_MOST_TERMS = 400
_K1, _B = 1.2, 0.75
_LEAST_BM25_SPREAD, _LEAST_COSINE_SPREAD = 1.5, 0.06  # or a few alike would seem far apart
_BEST_PASSAGE = 0.65  # its share of an episode's cosine; the next best has the rest
_TITLE = 0.5  # the weight of the query's first line
_PER_LEAD, _MOST_LEAD = 0.025, 4  # what each unit of lead on other sessions adds to the cosine
_POSSIBLE, _LIKELY = 0.45, 0.7  # strengths
_ANOTHER_TURN = -2.0  # for each better turn of its session, when the query is a long text
_ASKERS = ("user", "pasted")
_TEXT_SIGNALS = ("keyword", "vector", "context", "session_keyword", "session_vector")
_IS_OF_TEXT = np.isin(list(WEIGHTS), _TEXT_SIGNALS)


class Match(NamedTuple):
    card: Passage
    score: float  # a sum of standard scores among the episodes that were found
    cosine: float | None


def match_episodes(found: Retrieved) -> list[Match]:
    """The episodes that come near the question, best first."""
    question, probe = found.question, found.gathered.probe
    if not (episodes := _by_episode(found.gathered.episodes)):
        return []
    scores = _standard(_bm25(question, episodes), _LEAST_BM25_SPREAD)
    cosines = None
    if probe and all(each[0].similarity is not None for each in episodes):
        cosines = _cosines(episodes, lambda passage: passage.similarity or 0)
        by_title = found.gathered.title_cosines
        of_title = _cosines(episodes, lambda p: by_title.get(p.id, 0)) if by_title else cosines
        scores += _standard(cosines, _LEAST_COSINE_SPREAD)
        scores += _TITLE * _standard(of_title, _LEAST_COSINE_SPREAD)
    matches = [
        Match(each[0], float(scores[row]), None if cosines is None else float(cosines[row]))
        for row, each in enumerate(episodes)
    ]
    return sorted(matches, key=lambda match: (-round(match.score, 4), -match.card.at))


def strength(matches: list[Match]) -> float:
    """How surely the first is on the same matter: its cosine, and a little for its lead."""
    return (matches[0].cosine or 0) + _PER_LEAD * lead(matches)


def lead(matches: list[Match]) -> float:
    """How far the first is ahead of every other session's episodes."""
    best = matches[0]
    rivals = (each.score for each in matches if each.card.session != best.card.session)
    return min(best.score - next(rivals, best.score - _MOST_LEAD / 2), _MOST_LEAD)


def with_episodes(found: Retrieved, matches: list[Match]) -> Retrieved:
    if not matches:
        return found
    ranked, sure = _rescored(found.ranked, matches), found.confidence
    if found.question.verbosity > 1:
        ranked = _with_fewer_turns(ranked, {match.card.session for match in matches})
        if strength(matches) >= _POSSIBLE:
            ranked = _with_requests_below(ranked, matches[0].card.memory)
    ranked.sort(key=lambda each: -round(each.score, 4))
    if ranked[0].passage.memory == matches[0].card.memory:
        sure = _confidence(matches, found.question, sure)
    return replace(found, ranked=ranked, confidence=sure)


def _rescored(ranked: list[Ranked], matches: list[Match]) -> list[Ranked]:
    """Let each episode's match stand for its text's signals. Dates, files and pins still count.

    The best one scores what the best of them did, and no less than its own session's turns.
    """
    scores = {match.card.memory: match.score - matches[0].score for match in matches}
    known = {each.passage.memory for each in ranked}
    missed = (match.card for match in matches if match.card.memory not in known)
    ranked = [*ranked, *(Ranked(card, 0.0, np.zeros(len(WEIGHTS))) for card in missed)]
    by_text = {
        each.passage.memory: float(each.shares @ _IS_OF_TEXT)
        for each in ranked
        if each.passage.memory in scores
    }
    session = matches[0].card.session
    turns = (r.score for r in ranked if r.passage.kind == "turn" and r.passage.session == session)
    level = max([*by_text.values(), next(turns, -np.inf) + 0.1])

    def rescored(each: Ranked) -> Ranked:
        id = each.passage.memory
        return each.plus({EPISODE: level + scores[id] - by_text[id]}) if id in scores else each

    return list(map(rescored, ranked))


def _with_fewer_turns(ranked: list[Ranked], sessions: set[str | None]) -> list[Ranked]:
    """A long text matches many turns of one session, which would crowd out the other sessions."""
    seen: Counter[str | None] = Counter()
    lowered = []
    for each in ranked:
        session = each.passage.session
        is_summed_up = each.passage.kind == "turn" and session in sessions
        lowered.append(
            each.plus({"crowding": _ANOTHER_TURN * seen[session]}) if is_summed_up else each
        )
        seen[session] += is_summed_up
    return lowered


def _with_requests_below(ranked: list[Ranked], episode: str) -> list[Ranked]:
    """A report is most like the prompt in which it was just pasted, and that answers nothing."""
    most = next(each.score for each in ranked if each.passage.memory == episode) + _ANOTHER_TURN
    return [
        each.plus({"request": most - each.score})
        if each.passage.kind == "turn" and each.passage.speaker in _ASKERS and each.score > most
        else each
        for each in ranked
    ]


def _confidence(matches: list[Match], question: Question, usual: Confidence) -> Confidence:
    """The confidence when the best match is the first hit.

    The usual model expects one hit to stand out, and an episode's own turns stand beside it.
    """
    sure = strength(matches)
    if sure >= _LIKELY:
        return Confidence("likely", max(usual.chance, min(sure, 1)), usual.clues)
    is_overrated = usual.label == "likely" and question.verbosity > 1 and matches[0].cosine
    is_underrated = usual.label == "unlikely" and sure >= _POSSIBLE and not usual.unknown_name
    if is_overrated or is_underrated:
        return Confidence("possible", max(sure, 0), usual.clues)
    return usual


def _by_episode(passages: list[Passage]) -> list[list[Passage]]:
    """Each episode's passages, its card first."""
    grouped = defaultdict(list)
    for passage in sorted(passages, key=lambda p: p.id):
        grouped[passage.memory].append(passage)
    return list(grouped.values())


def _bm25(question: Question, episodes: list[list[Passage]]) -> Column:
    held = [" ".join(p.terms for p in each) for each in episodes]
    # The lanes take only the rarest terms of a long text, and many of those are from its logs.
    is_cut = len(question.counts) >= MAX_TERMS
    asked = query_terms(question.topic)[:_MOST_TERMS] if is_cut else list(question.terms)
    frequency, length = count_terms(held, asked)
    damping = _K1 * (1 - _B + _B * length / max(length.mean(), 1))
    rarities = np.array([rarity(count, len(held)) for count in (frequency > 0).sum(axis=0)])
    return np.asarray(frequency * (_K1 + 1) / (frequency + damping[:, None]) @ rarities)


def _cosines(episodes: list[list[Passage]], cosine: Callable[[Passage], float]) -> Column:
    best = (sorted(map(cosine, each), reverse=True)[:2] for each in episodes)
    return np.array([_BEST_PASSAGE * two[0] + (1 - _BEST_PASSAGE) * two[-1] for two in best])


def _standard(values: Column, least_spread: float) -> Column:
    return np.asarray((values - values.mean()) / max(values.std(), least_spread))
