"""Estimate the chance that the answer is among the first ten hits, with a logistic model."""

import math
import re
from collections.abc import Iterable
from typing import NamedTuple

import numpy as np

from graphlore.recall import weights
from graphlore.recall.candidates import Candidates
from graphlore.recall.question import Question
from graphlore.recall.ranking import Ranked
from graphlore.text.names.entities import entity_key, extract
from graphlore.text.terms import STOP_TERMS, terms
from graphlore.text.times.spans import MONTHS, WEEKDAYS

_PROPER_NAME = re.compile(r"(?<=[\w,] )['\"]?([A-Z][a-z]+)")  # capitalised inside a sentence
_UNRELATED_COSINE, _FAR_COSINE, _NEAR_COSINE, _CLOSE_COSINE = 0.1, 0.25, 0.33, 0.45
_SOME_WORDS = 0.25  # of the question's weight
_TRACE_TERMS = 30


class Confidence(NamedTuple):
    label: str = "unlikely"
    chance: float = 0.0
    clues: dict[str, float] | None = None
    unknown_name: str | None = None  # if that is why it is unlikely
    is_in_doubt: bool = False  # it is unlikely, but the first hit is not plainly unrelated


def confidence(candidates: Candidates, ranked: list[Ranked]) -> Confidence:
    unknown = _unknown_names(candidates.question)
    clues = _clues(candidates, ranked, unknown)
    model = weights.CONFIDENCE if candidates.has_vectors else weights.CONFIDENCE_WITHOUT_VECTORS
    chance = 1 / (1 + math.exp(-sum(model[name] * value for name, value in clues.items())))
    if unknown_name := _missing_subject(candidates, clues, unknown):
        chance = min(chance, weights.UNLIKELY / 2)
    if _is_likely(candidates, chance, clues["mass"]):
        return Confidence("likely", chance, clues)
    words = {term for each in ranked[:10] for term in each.passage.terms.split()}
    shares_a_word = clues["coverage"] or not words.isdisjoint(candidates.question.terms)
    least = weights.UNLIKELY if shares_a_word else weights.UNLIKELY_WITH_NO_WORD
    if chance >= least or _is_strong_match(candidates.question, ranked[0], clues):
        return Confidence("possible", chance, clues)
    # A paraphrase can be as far as nonsense: "task queue" has a cosine of 0.13 with "Celery".
    is_near = candidates.cosine.max() >= (_FAR_COSINE if unknown_name else _UNRELATED_COSINE)
    is_in_doubt = is_near or clues["coverage"] > (_SOME_WORDS if unknown_name else 0)
    return Confidence("unlikely", chance, clues, unknown_name, bool(is_in_doubt))


def _is_likely(candidates: Candidates, chance: float, mass: float) -> bool:
    """Whether the few hits that a text reply shows can be relied on to hold the answer."""
    if candidates.question.verbosity > 1 and candidates.cosine.max() >= _CLOSE_COSINE:
        return chance >= weights.LIKELY_FOR_A_TEXT and mass >= weights.LIKELY_MASS_FOR_A_TEXT
    return chance >= weights.LIKELY and mass >= weights.LIKELY_MASS


def _clues(
    candidates: Candidates, ranked: list[Ranked], unknown: Iterable[str]
) -> dict[str, float]:
    """The model's inputs, named as in `weights.CONFIDENCE`."""
    question, first = candidates.question, ranked[0].passage
    odds = np.exp(np.array([r.score for r in ranked]) - ranked[0].score)
    asked = sum(question.terms.values()) or 1
    held = {*first.terms.split(), *terms(" ".join(question.entities.keys() & first.entities))}
    clues = {
        "bias": 1.0,
        "mass": float(odds[:10].sum() / odds.sum()),
        "coverage": sum(question.terms[term] for term in held & question.terms.keys()) / asked,
        "unseen_name": sum(question.terms[term] for term in unknown) / asked,
    }
    if candidates.has_vectors:
        nearest = max(r.passage.similarity or 0 for r in ranked[:10])
        background = float(candidates.best_cosines[-1])
        clues |= {"lead": nearest - background, "far": max(0.0, _FAR_COSINE - nearest)}
    return clues


def _missing_subject(
    candidates: Candidates, clues: dict[str, float], unknown: dict[str, str]
) -> str | None:
    """A name in the question that no memory has, if that makes an answer unlikely.

    It does when the name is much of the question, or when no candidate is near in meaning.
    """
    if clues["unseen_name"] > weights.UNSEEN_NAME:
        return next(iter(unknown.values()))
    if candidates.has_vectors and candidates.cosine.max() < _NEAR_COSINE:
        return next(iter(_unknown_names(candidates.question, doubtful=True).values()), None)
    return None


def _unknown_names(question: Question, *, doubtful: bool = False) -> dict[str, str]:
    """The terms that no memory holds and that are part of a name, each with that name."""
    unseen = question.terms.keys() - question.counts.keys()
    unseen -= set(terms(" ".join(question.entities)))  # known through `about`
    if not unseen or len(question.terms) > _TRACE_TERMS:  # every report has some new names
        return {}
    names = _PROPER_NAME.findall(question.text) + [e.name for e in extract(question.text)]
    if doubtful and question.text[0].isupper() and STOP_TERMS.isdisjoint(terms(question.text)):
        names.append(question.text.split()[0])  # among keywords, a capital starts no sentence
    names = [name for name in names if entity_key(name) not in question.entities]
    # A short name (JS, Mac) is often another word for something known, and a date is no name.
    shortest = 3 if doubtful else 4
    names = [
        name for name in names if len(name) >= shortest and name.lower() not in MONTHS + WEEKDAYS
    ]
    return {term: name for name in names for term in terms(name) if term in unseen}


def _is_strong_match(question: Question, first: Ranked, clues: dict[str, float]) -> bool:
    """Whether the first hit is worth showing even when the model's chance is low.

    It is if it has all of the question's words, one of its files, its date, or a rare word of a
    long stack trace.
    """
    if clues["coverage"] > 0.99 or question.about.intersection(first.passage.entities):
        return True
    if question.shape.has_no_topic and "date" in first.signals():
        return True
    rarest = min((question.counts.get(t, 99) for t in first.passage.terms.split()), default=99)
    return len(question.terms) > _TRACE_TERMS and rarest <= 2
