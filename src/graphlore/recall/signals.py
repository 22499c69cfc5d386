"""The ranking's signals. Each is a pure function that gives every candidate a number."""

import math
from collections import defaultdict
from collections.abc import Callable
from datetime import timedelta

import numpy as np

from graphlore.recall.candidates import DAY, Candidates, Column, best_of
from graphlore.recall.question import Question, entity_rarity, rarity
from graphlore.text.names.entities import entity_key
from graphlore.text.terms import STOP_TERMS
from graphlore.text.times.zones import asker_zone, in_zone
from graphlore.text.traits import Trait

Signal = Callable[[Candidates], Column | float]
SIGNALS: dict[str, Signal] = {}


def signal(function: Signal) -> Signal:
    SIGNALS[function.__name__] = function
    return function


@signal
def keyword(c: Candidates) -> Column:
    return c.bm25


@signal
def vector(c: Candidates) -> Column:
    return c.closeness


@signal
def exact(c: Candidates) -> Column | float:
    """The share of the question's entities that the passage mentions, weighted by rarity."""
    named = c.question.entities
    if not named:
        return 0
    shared = c.column(lambda p: sum(named[entity] for entity in p.entities if entity in named))
    return shared / max(sum(named.values()), entity_rarity(1, c.question.totals))


@signal
def traversal(c: Candidates) -> Column | float:
    """How strongly links lead to the passage. It counts for less if the keywords match too."""
    reached = c.found.traversal.scores
    if not reached:
        return 0
    unmatched = 1 - np.clip(c.bm25 / max(c.bm25.max(), 1e-9), 0, 1) / 2
    return c.column(lambda p: reached.get(p.memory, 0)) * unmatched


@signal
def context(c: Candidates) -> Column:
    """How much of the question is in the passage and the two turns before it."""
    said = best_of(c.frequency, c.memory)
    return c.weigh(c.frequency + said[c.one_back] + said[c.two_back] > 0, c.rarity)


@signal
def session_keyword(c: Candidates) -> Column:
    """The BM25 score of the passage's session, over those of its turns that were found."""
    frequency = np.zeros((c.session.max() + 1, c.frequency.shape[1]))
    np.add.at(frequency, c.session, c.frequency)
    rarities = np.array([rarity(n, len(frequency)) for n in (frequency > 0).sum(axis=0)])
    return c.weigh(frequency * 2.2 / (frequency + 1.2), rarities)[c.session]


@signal
def session_vector(c: Candidates) -> Column:
    return best_of(c.closeness, c.session)[c.session]


@signal
def reply(c: Candidates) -> Column:
    """How much the turn before this one asks something like the question."""
    return best_of(c.turns_that(Trait.ASKS) * c.closeness, c.memory)[c.one_back]


@signal
def recent(c: Candidates) -> Column | float:
    """Recent work on the files in `about`, or on files that change together with them."""
    if not c.question.about:
        return 0
    age = np.clip((c.question.view.now.timestamp() - c.at) / DAY, 0, 1000)
    freshness = 1 - np.log1p(age) / math.log1p(1000)
    return (1 - c.is_turn) * freshness * c.on_topic * _affinity(c)


def _affinity(c: Candidates) -> Column:
    about, named = c.question.about, c.question.entities
    together: defaultdict[str, float] = defaultdict(float)
    for passage in c.passages:
        if weight := sum(named.get(entity, 0) for entity in about.intersection(passage.entities)):
            for entity in passage.entities:
                together[entity] += weight / len(passage.entities)
    counts = c.mention_counts(together.keys() - about)
    strength = {e: together[e] * entity_rarity(n, c.question.totals) for e, n in counts.items()}
    strongest = max(strength.values(), default=1)
    strength |= dict.fromkeys(about, strongest)
    return np.sqrt(
        c.column(lambda p: max((strength.get(e, 0) for e in p.entities), default=0)) / strongest
    )


@signal
def date(c: Candidates) -> Column | float:
    """How near the passage is to the time that the question names, or whether it held then."""
    if c.question.span is None:
        return 0
    start, end = (moment.timestamp() for moment in c.question.span)
    # A date that was given with no time is kept as midnight UTC, and is that date in every zone.
    offset = in_zone(c.question.span.start, asker_zone()).utcoffset() or timedelta()
    dated = np.where(c.at % DAY == 0, c.at - offset.total_seconds(), c.at)
    if c.question.shape.has_no_topic:
        return np.any([(start <= at) & (at < end) for at in (c.at, dated)], axis=0).astype(float)
    until = c.column(lambda p: p.until or p.at)
    early, late = start - np.maximum(until, dated), np.minimum(c.at, dated) - end
    near = np.exp(-(np.maximum(early, 0) + np.maximum(late, 0)) / (3 * DAY))
    narrowness = max(-math.log(near.mean() + 0.01), 0.6) / 3  # a span that few fall in says more
    return np.asarray(near * narrowness * np.maximum(c.is_turn, c.on_topic), float)


@signal
def speaker(c: Candidates) -> Column | float:
    """Whether it was said by the one person whom the question names."""
    if len(c.question.speakers) != 1:
        return 0
    names = {p.speaker for p in c.passages if p.speaker}
    named = {each for each in names if entity_key(each) == c.question.speakers[0]}
    return c.column(lambda p: p.speaker in named)


@signal
def deed(c: Candidates) -> Column | float:
    """Marks the turns in which the person whom the question names tells what they did."""
    return speaker(c) * c.turns_that(Trait.TELLS_DEED)


@signal
def name(c: Candidates) -> Column | float:
    """Marks the turns that name a place, a title or the like, for a question about a person."""
    return c.turns_that(Trait.HAS_NAME) if c.question.speakers else 0


@signal
def item(c: Candidates) -> Column | float:
    """For a list, adds to `speaker` and `name`: its items share few words with the question."""
    return speaker(c) + name(c) / 2 if _wants_a_persons_list(c.question) else 0


@signal
def novelty(c: Candidates) -> Column | float:
    """For a list, the share of a turn's words that no earlier candidate has, less the mean.

    Each item of a list is news when it is first told. The talk that follows repeats its words.
    """
    if not (_wants_a_persons_list(c.question) and c.is_turn.any()):
        return 0
    turns = np.flatnonzero(c.is_turn)
    new, ignored = np.zeros(len(c.passages)), STOP_TERMS.union(c.question.counts)
    said: set[str] = set()
    for row in sorted(turns.tolist(), key=lambda n: (c.passages[n].at, c.passages[n].position)):
        words = set(c.passages[row].terms.split()) - ignored
        new[row] = len(words - said) / (len(words) + 4)
        said |= words
    return np.asarray(c.is_turn * (new - new[turns].mean()), float)


@signal
def scatter(c: Candidates) -> Column | float:
    """For a list, takes back part of `session_vector`: the items are seldom in one session."""
    return session_vector(c) if _wants_a_persons_list(c.question) else 0


def _wants_a_persons_list(question: Question) -> bool:
    return bool(question.shape.wants_list and question.speakers and not question.span)


@signal
def assistant(c: Candidates) -> Column | float:
    """Marks the assistant's turns when users ask about themselves, so that their own words win."""
    return c.column(lambda p: p.speaker == "assistant") if c.question.shape.about_the_asker else 0


@signal
def turn(c: Candidates) -> Column:
    """Marks turns of a conversation, which rank below notes."""
    return c.is_turn


@signal
def commit(c: Candidates) -> Column:
    """Marks commits. Among thousands, some match by chance and would bury the few notes."""
    return c.column(lambda p: p.kind == "commit")


@signal
def asks(c: Candidates) -> Column:
    return c.turns_that(Trait.ASKS)


@signal
def when(c: Candidates) -> Column:
    return c.turns_that(Trait.TELLS_TIME) * c.question.shape.wants_time


@signal
def number(c: Candidates) -> Column:
    return c.turns_that(Trait.HAS_NUMBER)


@signal
def opening(c: Candidates) -> Column:
    """Marks a session's first exchange, which usually says what it is about."""
    return c.is_turn * c.column(lambda p: p.position < 2)


@signal
def length(c: Candidates) -> Column:
    """Lowers very short turns, which rarely hold a fact."""
    return c.is_turn * np.log((np.minimum(c.length, 60) + 5) / 65)


@signal
def pin(c: Candidates) -> Column:
    return c.column(lambda p: p.pinned) * c.on_topic


@signal
def importance(c: Candidates) -> Column:
    return c.column(lambda p: 0 if p.importance is None else p.importance - 0.5) * c.on_topic
