"""Analyse a question into the terms, entities and times that the lanes and the ranking use."""

import math
import re
from collections.abc import Collection, Sequence
from dataclasses import dataclass, replace
from datetime import timedelta
from itertools import islice
from sqlite3 import Connection

from graphlore.index import lexicon
from graphlore.index.memory import entity_id
from graphlore.store.contract import View
from graphlore.text.names.entities import candidates, extract, named
from graphlore.text.names.globs import usual_patterns
from graphlore.text.names.shapes import kind_of
from graphlore.text.question_shape import (
    MAX_QUESTION_CHARS,
    Shape,
    shape_of,
    without_change_words,
    without_habits,
)
from graphlore.text.terms import query_terms
from graphlore.text.times.spans import EARLIEST, Span, named_span, without_relative_times
from graphlore.text.times.zones import asker_zone, in_zone

MAX_TERMS = 64  # the rarest: Lucene allows 1,024 clauses, and common terms cost the most
MAX_ENTITIES = 32
_FEW_TERMS = 8
_MOST_FILES = 8  # whose patterns are looked up
_ROLES = {"user", "pasted", "assistant", "agent", "system", "tool"}  # speakers, and also words


@dataclass(frozen=True)
class Question:
    text: str
    topic: str  # the text without the speakers that it names
    view: View
    shape: Shape
    span: Span | None
    terms: dict[str, float]  # the topic's, with their rarity
    counts: dict[str, int]  # how many passages hold each of those, and each speaker's name
    speakers: list[str]
    entities: dict[str, float]  # those that the project knows, with their rarity
    entity_counts: dict[str, int]
    about: frozenset[str]
    totals: lexicon.Totals

    @property
    def verbosity(self) -> float:
        """1 for a question or a few keywords, and up to 2.5 for a report or a commit's message."""
        return 1 if self.shape.is_question else min(max(len(self.terms) / _FEW_TERMS, 1), 2.5)

    def within(self, span: Span) -> "Question":
        """Limit the question to a span of time.

        For a past one, include the versions that held then.
        """
        if span.end > self.view.now:
            return replace(self, span=span)
        # "Before the release" asks what held just before it, not all that ever held.
        then = span.end - timedelta(microseconds=1) if span.start == EARLIEST else span.start
        return replace(self, span=span, view=self.view.reaching_back(then))


def read_question(
    db: Connection, text: str, about: Sequence[str], view: View, off: Collection[str] = ()
) -> Question:
    totals, shape = lexicon.totals(db), shape_of(text)
    if "timeline" in off:
        shape = shape._replace(about_change=False, about_the_past=False)
    is_short = len(text) <= MAX_QUESTION_CHARS and "\n" not in text.strip()
    keys = candidates(text) if is_short else [entity.key for entity in extract(text)]
    speakers = [] if "speaker" in off else lexicon.speakers_among(db, keys, view.agent)
    speakers = [speaker for speaker in speakers if speaker not in _ROLES]
    topic = _topic(without_change_words(text) if shape.about_change else text, speakers) or text

    now = in_zone(view.now, asker_zone())
    span = named_span(without_habits(text), now) if is_short and "date" not in off else None
    asked = query_terms(without_relative_times(topic).strip(" ?.") if span else topic)
    asked = [] if span and shape.has_no_topic else asked
    counts = lexicon.passages_with(db, asked + query_terms(" ".join(speakers)), view.agent)
    unseen = [term for term in asked if term not in counts][:MAX_TERMS]
    counts = _rarest(counts, MAX_TERMS)
    asked = [term for term in asked if term in counts] + unseen
    given = frozenset(entity_id(named(name).key) for name in about)
    given |= _patterns_for(db, [*sorted(given), *keys], view.agent)
    wanted = [*sorted(given), *(entity_id(key) for key in keys if key not in speakers)]
    entity_counts = _rarest(lexicon.memories_with(db, wanted, view.agent), MAX_ENTITIES)
    question = Question(
        text=text,
        topic=topic,
        view=view.reaching_back(EARLIEST) if shape.about_the_past else view,
        shape=shape,
        span=None,
        terms={term: rarity(counts.get(term, 0), totals.passages) for term in asked},
        counts=counts,
        speakers=speakers,
        entities={e: entity_rarity(count, totals) for e, count in entity_counts.items()},
        entity_counts=entity_counts,
        about=given,
        totals=totals,
    )
    return question.within(span) if span else question


def _patterns_for(db: Connection, keys: list[str], agent: str | None) -> frozenset[str]:
    """The glob patterns that cover the files asked about, and that some memory is about."""
    files = islice((key for key in keys if kind_of(key) == "file"), _MOST_FILES)
    patterns = [pattern for file in files for pattern in usual_patterns(file)]
    return frozenset(lexicon.memories_with(db, patterns, agent) if patterns else ())


def rarity(count: float, among: int) -> float:
    """BM25's inverse document frequency, in the form that is never negative."""
    return math.log(1 + (max(among, count) - count + 0.5) / (count + 0.5))


def entity_rarity(count: int, totals: lexicon.Totals) -> float:
    return math.log(1 + totals.passages / max(count, 1))


def _topic(text: str, speakers: list[str]) -> str | None:
    """The text without the speakers' names, or None if nothing else is left.

    A name mostly occurs in the other speaker's turns ("Thanks, Ann"), so it misleads as a keyword.
    """
    for name in speakers:
        text = re.sub(rf"\s*\b{re.escape(name)}\b(?:['’]s)?", "", text, flags=re.IGNORECASE)
    return text if re.search(r"\w", text) else None


def _rarest(counts: dict[str, int], limit: int) -> dict[str, int]:
    kept = set(sorted(counts, key=counts.__getitem__)[:limit])
    return {word: count for word, count in counts.items() if word in kept}
