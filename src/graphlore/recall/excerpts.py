"""Shorten a text reply to the hits and sentences that are most likely to hold the answer."""

import math
import re
from collections import defaultdict
from collections.abc import Collection

from graphlore.recall import weights
from graphlore.recall.budget import clipped
from graphlore.recall.hits import Hit
from graphlore.recall.question import Question
from graphlore.text.names.spellings import key_form
from graphlore.text.sentences import sentences
from graphlore.text.statements import duplicates
from graphlore.text.statements.revisions import revises
from graphlore.text.terms import STOP_TERMS, terms
from graphlore.text.tokens import clip
from graphlore.text.traits import Trait, traits

_WHOLE_NOTE_CHARS = 300  # a note this short is never cut
_TURN_CHARS, _NOTE_CHARS = 440, 700  # the most that is shown of one hit
_LINE_CHARS = 80  # what an id and a date cost, in characters of prose
_CHARS_A_TOKEN = 3
_MOST_EPISODES = 4
_OUTLINE, _FINDINGS = ("Asked: ", "Changed: ", "Open: "), ("Cause: ", "Result: ")  # of an episode

_FIRST_PERSON = re.compile(r"\b(?:I|[Mm]y|[Ww]e|[Oo]ur)\b")
_SECOND_PERSON = re.compile(r"\b[Yy]our?\b")
_NAME = re.compile(r"(?<=[a-z,] )[\"']?[A-Z]\w|[\"`]\w")


def worth_showing(hits: list[Hit]) -> list[Hit]:
    """Drop the hits that are far less likely to hold the answer than the best one."""
    least, required = _LINE_CHARS * _threshold(hits), _always_shown(hits)
    pairs = zip(hits, _hit_chances(hits), strict=True)
    return [hit for hit, chance in pairs if chance >= 2 * least or hit.memory.id in required]


def trimmed(hits: list[Hit], question: Question) -> list[Hit]:
    """Keep the sentences whose chance of holding the answer is high enough for their length.

    The first hit is always kept, and so is the sentence by which a kept hit matched. An episode
    is whole if it is first, and else keeps at least its outline.
    """
    kept: list[Hit] = []
    threshold, required = _threshold(hits), _always_shown(hits)
    for hit, chance in zip(hits, _hit_chances(hits, question.verbosity), strict=True):
        must_stay = hit is hits[0] or hit.memory.id in required
        if chance < threshold * _LINE_CHARS and not must_stay:
            continue
        if outline := _outline(hit):
            if must_stay or sum(each.memory.kind == "episode" for each in kept) < _MOST_EPISODES:
                kept.append(hit if hit is hits[0] else hit.cut_to("\n".join(outline)))
            continue
        is_whole = len(hit.text) <= _WHOLE_NOTE_CHARS and not hit.signals.get("turn")
        parts = [hit.text] if is_whole else sentences(hit.text)
        values = [chance * share for share in _sentence_chances(parts, hit, question)]
        room = _TURN_CHARS if hit.signals.get("turn") else _NOTE_CHARS
        chosen = [
            n for n in _likeliest(parts, values, room) if values[n] >= threshold * len(parts[n])
        ]
        cost = _LINE_CHARS + sum(len(parts[n]) for n in chosen)
        if must_stay or sum(values[n] for n in chosen) >= threshold * cost:
            chosen = chosen or [values.index(max(values))]
            matched = _matched(hit, parts) if len(chosen) < len(parts) else []
            kept.append(_excerpt(hit, parts, {*chosen, *matched}))
    return kept


def within_tokens(question: Question, hit: Hit, tokens: int) -> Hit:
    """Cut a hit to the sentence that matched, and the likeliest others that fit."""
    if clip(hit.text, tokens) == hit.text:
        return hit
    parts = sentences(hit.text)
    chances = _sentence_chances(parts, hit, question)
    if hit.memory.kind == "episode":
        chances = [c + part.startswith(_OUTLINE) for c, part in zip(chances, parts, strict=True)]
    else:
        for number in _matched(hit, parts):
            chances[number] = math.inf
    chosen = _likeliest(parts, chances, _CHARS_A_TOKEN * tokens)
    excerpt = _excerpt(hit, parts, chosen)
    while len(chosen) > 1 and clip(excerpt.text, tokens) != excerpt.text:
        chosen.pop()  # a cut at the end might take the best sentence
        excerpt = _excerpt(hit, parts, chosen)
    return clipped(excerpt, tokens)


def without_repeats(hits: list[Hit]) -> list[Hit]:
    """Drop each hit that repeats a better one, by the same test as is used on writing."""
    kept: list[Hit] = []
    alike: defaultdict[tuple[object, ...], list[str]] = defaultdict(list)
    for hit in hits:
        source = hit.memory.body.get("speaker"), hit.project, hit.is_current
        said = alike[*source, duplicates.gist(hit.text)]
        if not any(duplicates.repeats(hit.text, text) for text in said):
            said.append(hit.text)
            kept.append(hit)
    return kept


def _outline(hit: Hit) -> list[str]:
    """The lines of an episode that say what it was about, and where. Empty for other kinds."""
    lines = hit.text.splitlines() if hit.memory.kind == "episode" else []
    outline = [line for line in lines if line.startswith(_OUTLINE)]
    found = [line for line in lines if line.startswith(_FINDINGS)]
    return [line for line in lines if line in outline or line in found[:1]] if outline else []


def _matched(hit: Hit, parts: list[str]) -> list[int]:
    if not (hit.matcher and len(parts) > 1):
        return []
    number = hit.matcher.best_of(parts, of_a_note=hit.memory.is_note)
    return [] if number is None else [number]


def _likeliest(parts: list[str], chances: list[float], room: int) -> list[int]:
    """The best sentence, and as many of the next best as fit in `room` characters."""
    chosen: list[int] = []
    for number in sorted(range(len(parts)), key=lambda n: -chances[n]):
        if not chosen or len(parts[number]) <= room:
            chosen.append(number)
            room -= len(parts[number])
    return chosen


def _threshold(hits: list[Hit]) -> float:
    """The least chance per character that is shown. It falls when over ten hits are asked for."""
    return weights.CHANCE_A_CHARACTER * min(1, 10 / len(hits)) ** 2


def _always_shown(hits: list[Hit]) -> set[str]:
    """The ids of hits that are shown whatever their score.

    These were reached by a link, or are an earlier version or a correction of a likely hit.
    """
    least = 2 * _LINE_CHARS * _threshold(hits)
    likely = [hit for hit, chance in zip(hits, _hit_chances(hits), strict=True) if chance >= least]
    return {
        hit.memory.id
        for hit in hits
        if "traversal" in hit.signals
        or any(_is_earlier_version(hit, other) or _may_correct(hit, other) for other in likely)
    }


def _may_correct(hit: Hit, other: Hit) -> bool:
    """Whether `hit` is a later note with the same words, which may differ by a sign or operator."""
    is_later = hit.memory.is_note and hit.is_current and hit.memory.at > other.memory.at
    return is_later and len(hit.text) <= _WHOLE_NOTE_CHARS and terms(hit.text) == terms(other.text)


def _is_earlier_version(hit: Hit, other: Hit) -> bool:
    if "outdated" not in hit.flags and "superseded" not in hit.flags:
        return False
    key, other_key = (key_form(each.memory.body.get("key", "")) for each in (hit, other))
    if key and key == other_key:
        return True
    these, those = (set(terms(each.text)) - STOP_TERMS for each in (hit, other))
    return revises(other.text, hit.text) or 2 * len(these & those) >= len(these)


def _hit_chances(hits: list[Hit], verbosity: float = 1) -> list[float]:
    """For each hit, the chance that it is the one that holds the answer.

    A long query spreads the scores further apart without being any surer.
    """

    def merit(hit: Hit) -> float:
        adjusted = (hit.signals.get(name, 0) * by for name, by in weights.IN_A_REPLY.items())
        return (hit.score + sum(adjusted)) / (weights.TEMPERATURE * verbosity)

    return _softmax([merit(hit) for hit in hits])


def _sentence_chances(parts: list[str], hit: Hit, question: Question) -> list[float]:
    if len(parts) == 1:
        return [1.0]
    scores = [
        sum(
            weights.SENTENCE[name] * value for name, value in sentence_clues(part, question).items()
        )
        for part in parts
    ]
    if not hit.signals.get("turn"):
        scores[0] += weights.SENTENCE["opens_a_note"]
    return _softmax(scores)


def sentence_clues(sentence: str, question: Question) -> dict[str, float]:
    words, shape = set(terms(sentence)), question.shape
    found = traits(sentence) if shape.wants_time or shape.wants_amount else 0
    matched = sum(question.terms[term] for term in words & question.terms.keys())
    return {
        "match": math.sqrt(matched / (sum(question.terms.values()) or 1)),
        "substance": math.log1p(len(words - STOP_TERMS)),
        "first_person": bool(_FIRST_PERSON.search(sentence)),
        "second_person": bool(_SECOND_PERSON.search(sentence)),
        "name": bool(_NAME.search(sentence)),
        "wanted_time": shape.wants_time and bool(found & Trait.TELLS_TIME),
        "wanted_amount": shape.wants_amount and bool(found & Trait.HAS_NUMBER),
    }


def _excerpt(hit: Hit, parts: list[str], chosen: Collection[int]) -> Hit:
    if len(chosen) == len(parts):
        return hit
    shown = ("… " * (n > 0 and n - 1 not in chosen) + parts[n] for n in sorted(chosen))
    return hit.cut_to(" ".join(shown))


def _softmax(scores: list[float]) -> list[float]:
    best = max(scores)
    odds = [math.exp(score - best) for score in scores]
    total = sum(odds)
    return [each / total for each in odds]
