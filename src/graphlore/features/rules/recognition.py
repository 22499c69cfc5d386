"""Finds the lasting instructions in a prompt, as the user worded them."""

import math
import re
from operator import itemgetter
from typing import NamedTuple

from graphlore.features.rules import cues
from graphlore.features.rules.bans import IN_REPLY, Bans, bans_in, is_named
from graphlore.features.rules.classifier import Classifier, Features, context_of, fitted
from graphlore.features.sessions.capture import speech
from graphlore.text.sentences import sentences
from graphlore.text.terms import STOP_TERMS, terms

_ENOUGH = 2  # points for cues
_LIKELY_ENOUGH, _ODDS_A_POINT = -0.5, 0.6  # log odds, for a sentence with fewer points
_PLAINLY = 2.4  # points, plus the score for wording
_MOST_RULES = 2  # of one prompt
_READ_CHARS = 6000
_LONG_CHARS = 2500  # a longer prompt specifies one task, however firmly it is worded
_TALK_CHARS, _OPENING_CHARS = 1500, 500  # of a later prompt, and of a session's first
_RULE_CHARS, _QUOTED_CHARS = 400, 160
_FEW_TERMS = 3

_BULLET = re.compile(r"^(?:[-*•]|\d{1,2}[.)])\s+")
_HEADING = re.compile(r"(?m)^#{1,4} \S")
_NOT_PROSE = re.compile(
    r"^(?://|#|\$|[|+⎿●⏺✖✔])|[{};]$|\w:\d+:\d|\b(?:Error|error|warning|WARN\w*|FAIL\w*):"
)
_LAID_OUT = re.compile(r"\n  +[^\s*-]|\S {3,}\S")  # as a tool writes, and few people type
_PERSONAL = re.compile(r"\A[a-z]+,? |(?i:\b(?:I|we|you|our|my|your|us|me|let'?s|please|don'?t)\b)")
_CONTINUES = re.compile(r"(?i)(?:so|it|they|that|this is|those|these)\b")
_POINTS_BACK = re.compile(
    r"(?i)\b(?:use|do|doing|using|add|touch|run|install|edit|change|save|put|remember)"
    r" (?:it|that|this|them|those)"
    r"(?: (?:here|again|one|library|package|file|command|ever|in|for|to)\b|\W*$|[,;])"
)
_GOES_ON = re.compile(
    r"(?i)(?:because|since|the reason|otherwise|instead|it|it's|they|that's|that (?:is|way)|use"
    r"|we(?:'re| are| use| have| only| do)|there(?:'s| is| are)|should|only)\b"
)


class Exchange(NamedTuple):
    """A prompt, and what the agent said around it."""

    prompt: str
    before: str = ""
    is_taken_back: bool = False  # whether the agent then undid something, or owned a mistake
    opens_session: bool = False


class Found(NamedTuple):
    words: str  # the user's own
    is_correction: bool
    quoted: str = ""  # what the agent had said, if the words are unclear without it

    @property
    def text(self) -> str:
        return f"{self.words}{IN_REPLY}{self.quoted}”)" if self.quoted else self.words


class Reading(NamedTuple):
    """A prompt as the cues and the classifier see it."""

    lines: list[list[str]]  # the sentences of each line of prose
    objects: bool
    context: Features
    is_a_report: bool  # or a task's specification, by its length or its layout
    is_personal: bool  # unlike a reviewer's comment that was pasted

    def is_judged(self, sentence: str) -> bool:
        """Whether the classifier may take it for a rule."""
        has_a_subject = _count_terms(sentence) >= _FEW_TERMS
        is_said = self.is_personal and not self.is_a_report
        return is_said and has_a_subject and _may_be_a_rule(sentence)

    def points(self, sentence: str, support: int, before: str) -> int:
        """A report says what the code should do. Only an order in it is about the agent's work."""
        if self.is_a_report and not cues.ORDER.search(sentence):
            return 0
        return _weight(sentence, support, before)


def read(exchange: Exchange) -> Reading:
    prompt = _plain(exchange.prompt[:_READ_CHARS])
    is_a_document = len(_HEADING.findall(prompt)) > 1  # such as a plan or a skill
    lines = [] if is_a_document else _lines(prompt)
    prose = "\n".join(" ".join(line) for line in lines)
    objects = bool(cues.OBJECTION.search(prose))
    context = context_of(
        prompt,
        prose,
        objects=objects,
        opens_session=exchange.opens_session,
        taken_back=exchange.is_taken_back,
    )
    is_long = len(exchange.prompt) > (_OPENING_CHARS if exchange.opens_session else _TALK_CHARS)
    is_a_report = is_long or bool(_LAID_OUT.search(prompt))
    return Reading(lines, objects, context, is_a_report, objects or bool(_PERSONAL.search(prose)))


def rules_in(exchange: Exchange, classifier: Classifier | None = None) -> list[Found]:
    """The sentences that have enough cues. If none has, the best that the classifier accepts."""
    classifier = classifier or fitted()
    reading = read(exchange)
    is_disputed = reading.objects or exchange.is_taken_back
    support = is_disputed - (len(exchange.prompt) > _LONG_CHARS)
    # These are kept already, as another kind.
    stated = [said for _, said in speech.statements(_plain(exchange.prompt[:_READ_CHARS]))]

    def rank(sentence: str, points: int) -> tuple[int, float]:
        if points < _ENOUGH and not reading.is_judged(sentence):
            return 0, -math.inf
        odds = classifier.log_odds(sentence, reading.context) + _ODDS_A_POINT * points
        return points if points >= _ENOUGH else 0, odds

    ranked: list[tuple[tuple[int, float], Found]] = []
    for line in reading.lines:
        weights = [reading.points(each, support, exchange.before) for each in line]
        ranks = list(map(rank, line, weights))
        best = max(range(len(line)), key=ranks.__getitem__)
        if ranks[best] < (0, _LIKELY_ENOUGH) or any(line[best] in said for said in stated):
            continue
        words = _with_neighbours(line, weights, best)
        if found := _found(words, exchange.before, is_disputed):
            ranked.append((ranks[best], found))
    ranked.sort(key=itemgetter(0), reverse=True)
    cued = [found for (points, _), found in ranked if points]
    return cued[:_MOST_RULES] or [found for _, found in ranked[:1]]


def is_plainly_a_rule(words: str) -> bool:
    """Whether the cues and the classifier agree on these words, with nothing around them."""
    scores = ((_weight(each, 0, ""), fitted().wording(each)) for each in sentences(_plain(words)))
    return any(points and points + wording >= _PLAINLY for points, wording in scores)


def bans_of_captured(text: str) -> Bans:
    """Without a word of instruction, "instead of 1" describes something, and forbids nothing."""
    words = _plain(text.partition(IN_REPLY)[0])
    return bans_in(text if any(_weight(each, 0, "") for each in sentences(words)) else "")


def _found(words: str, before: str, is_disputed: bool) -> Found | None:
    rejected = _rejected_sentence(words, before)
    is_correction = bool(before and (is_disputed or rejected))
    is_unclear = _POINTS_BACK.search(words) or _count_terms(words) < _FEW_TERMS
    quoted = (rejected or _advice_in(before)) if is_unclear and is_correction else ""
    if not quoted and _is_empty(words):
        return None
    return Found(words, is_correction, _clipped(quoted, _QUOTED_CHARS))


def looks_like_a_rule(prompt: str, *, opens_session: bool) -> bool:
    """Whether it holds one, judged without knowing what the agent said."""
    return bool(rules_in(Exchange(prompt, before="…", opens_session=opens_session)))


def may_hold_a_rule(prompt: str) -> bool:
    """Whether it would hold one if the agent had named all its words, and then took them back."""
    return bool(rules_in(Exchange(prompt, prompt[:_READ_CHARS], is_taken_back=True)))


def takes_back(answer: str) -> bool:
    return bool(cues.TAKES_BACK.search(_plain(answer[:_RULE_CHARS])))


def _plain(text: str) -> str:
    return text.replace("’", "'").replace("**", "")


def _lines(prompt: str) -> list[list[str]]:
    """The sentences of each line that the user wrote as prose."""
    return [
        [_BULLET.sub("", first), *rest]
        for first, *rest in speech.own_sentences(prompt)
        if first.strip() and not _NOT_PROSE.search(" ".join([first, *rest]))
    ]


def _may_be_a_rule(sentence: str) -> bool:
    return not (cues.QUESTION.search(sentence) or cues.THIS_TIME.search(sentence))


def _weight(sentence: str, support: int, before: str) -> int:
    if not _may_be_a_rule(sentence):
        return 0
    found = [cue for cue in cues.CUES.values() if cue.pattern.search(sentence)]
    if not any(cue.directs for cue in found):
        return 0
    support += bool(_rejected_sentence(sentence, before))
    return sum(cue.weight for cue in found) + support - bool(cues.DOUBT.search(sentence))


def _with_neighbours(line: list[str], weights: list[int], best: int) -> str:
    """The best sentence, with those beside it that it refers to, or that explain or extend it."""
    start, end = best, best + 1

    def fits(first: int, last: int) -> bool:
        return len(" ".join(line[first:last])) <= _RULE_CHARS

    while start and fits(start - 1, end):
        refers_back = _CONTINUES.match(line[start]) or _POINTS_BACK.search(line[start])
        if not (weights[start - 1] >= _ENOUGH or refers_back):
            break
        start -= 1
    while end < len(line) and fits(start, end + 1) and not cues.QUESTION.search(line[end]):
        if not (weights[end] >= _ENOUGH or _GOES_ON.match(line[end])):
            break
        end += 1
    return _clipped(" ".join(line[start:end]), _RULE_CHARS)


def _rejected_sentence(words: str, before: str) -> str:
    """The sentence in which the agent named something that these words forbid."""
    names = bans_in(words).forbidden if before else ()
    said = sentences(_plain(before[-_READ_CHARS:])) if names else []
    return next((each for each in said if any(is_named(name, each) for name in names)), "")


def _advice_in(before: str) -> str:
    """The sentence that "that" most likely means: a proposal, or else the first."""
    said = sentences(_plain(before[:_READ_CHARS]))
    return next((each for each in said if cues.PROPOSES.search(each)), said[0])


def _count_terms(words: str) -> int:
    return len(set(terms(words)) - STOP_TERMS)


def _is_empty(words: str) -> bool:
    """Whether it names nothing, as in "never do that again"."""
    return set(terms(words)) <= STOP_TERMS | cues.WORDING


def _clipped(text: str, chars: int) -> str:
    return text if len(text) <= chars else f"{text[:chars].rsplit(' ', 1)[0]} …"
