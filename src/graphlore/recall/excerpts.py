"""Choosing what a text reply spends its tokens on: which hits, and which of their sentences."""

import math
import re

from graphlore.recall.hits import Hit
from graphlore.recall.question import Question
from graphlore.text.terms import STOP_TERMS, terms
from graphlore.text.traits import Trait, traits

WORTH_SHOWING = 0.02  # of the odds that all the hits share
TURN_CHARS = (110, 330)  # for a turn that is a long shot, and for a sure one
NOTE_CHARS = (300, 1000)

_SENTENCE = re.compile(
    r"(?<=[.!?])(?<!\b[A-Z]\.)(?<!\d\.)(?<!\b[DM]r\.)(?<!e\.g\.)\s+|(?<=\d\d\.)\s+|\s*\n\s*|(?<=[。！？])"
)
_FIRST_PERSON = re.compile(r"\b(?:I|[Mm]y|[Ww]e|[Oo]ur)\b")
_NAME = re.compile(r"(?<=[a-z,] )[\"']?[A-Z]\w|\"\w")
_ASIDE = re.compile(r"\b(?:can|could) you\b|\bdo you\b", re.IGNORECASE)
_MEANINGLESS = STOP_TERMS - set(terms("no not never nor without before after all only from to"))


def worth_showing(hits: list[Hit]) -> list[tuple[Hit, float]]:
    """Hits with their share of the odds, less those that stand no chance beside the best."""
    best = max(hit.score for hit in hits)
    odds = [math.exp((hit.score - best) / 1.0) for hit in hits]
    shares = [each / sum(odds) for each in odds]
    floor = WORTH_SHOWING * min(1, 10 / len(hits))
    return [
        (hit, share)
        for hit, share in zip(hits, shares, strict=True)
        if share >= floor or "outdated" in hit.flags or hit.signals.get("traversal")
    ]


def without_repeats(hits: list[Hit]) -> list[Hit]:
    """Drop a hit that says what a better one says, in the same order, with small words aside."""
    kept: dict[tuple[object, ...], Hit] = {}
    for hit in hits:
        words = [term for term in terms(hit.text) if term not in _MEANINGLESS]
        teller = hit.memory.body.get("speaker"), hit.project, hit.is_current
        kept.setdefault((*teller, *words) if words else (hit.memory.id,), hit)
    return list(kept.values())


def answering_part(hit: Hit, question: Question, share: float) -> Hit:
    """The sentences that bear on the question, in their order. A likelier hit keeps more."""
    least, most = TURN_CHARS if hit.signals.get("turn") else NOTE_CHARS
    room = least + (most - least) * min(1.0, 2 * share)
    if len(hit.text) <= room:
        return hit
    sentences = [sentence for sentence in _SENTENCE.split(hit.text) if sentence]
    worth = [_worth(sentence, question) for sentence in sentences]
    if not hit.signals.get("turn"):
        worth[0] += 0.5  # a note begins with its point
    chosen: list[int] = []
    for number in sorted(range(len(sentences)), key=lambda n: -worth[n]):
        if not chosen or len(sentences[number]) <= room:
            chosen.append(number)
            room -= len(sentences[number])
    if len(chosen) == len(sentences):
        return hit
    parts = (
        ("… " if number and number - 1 not in chosen else "") + sentences[number]
        for number in sorted(chosen)
    )
    return hit.cut_to(" ".join(parts) + (" …" if len(sentences) - 1 not in chosen else ""))


def _worth(sentence: str, question: Question) -> float:
    words, shape, found = set(terms(sentence)), question.shape, traits(sentence)
    matched = sum(question.terms[term] for term in words & question.terms.keys())
    return (
        2.0 * matched / (sum(question.terms.values()) or 1)
        + 0.04 * min(len(words - STOP_TERMS), 10)
        + 0.2 * bool(_FIRST_PERSON.search(sentence))
        + 0.1 * bool(_NAME.search(sentence))
        + (0.5 if shape.wants_time else 0.2) * bool(found & Trait.TELLS_TIME)
        + (0.5 if shape.wants_amount else 0.2) * bool(found & Trait.HAS_NUMBER)
        - 0.5 * bool(found & Trait.ASKS or _ASIDE.search(sentence))
    )
