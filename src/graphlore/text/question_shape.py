"""Classify an English question: what kind of answer it wants, and what parts it has."""

import re
from typing import NamedTuple

from graphlore.text.terms import STOP_TERMS, terms
from graphlore.text.times.spans import WEEKDAYS

MAX_QUESTION_CHARS = 300  # anything longer is a document or a trace, and has no such shape

_WHEN = re.compile(
    r"\b(?:when|how long|(?:what|which) (?:year|month|day|date|time)"
    r"|how many (?:day|week|month|year)s)\b",
    re.IGNORECASE,
)
_HOW_MUCH = re.compile(r"\bhow (?:many|much|long|old|often|far|big)\b|\b(?:total|number)\b", re.I)
_SEVERAL = re.compile(
    r"\b(?:what|which) (?:(?:are|were)\b"
    r"|(?:(?!(?:is|was|do|does|did|has)\b)\w+ ){0,4}?(?!(?:was|does|has|his|this)\b)\w+[^su\W]s\b)"
    r"|\bhow many\b|\b(?:what|which|where|who)\b[^,]{0,60}\b(?:has|have) \w",
    re.IGNORECASE,
)
_ME = re.compile(r"\b(?:i|my|me)\b", re.IGNORECASE)
_YOU = re.compile(r"\byour?\b", re.IGNORECASE)
_CHANGE = re.compile(
    r"\bhow (?:has|have|did|had)\b(?! (?:we|i|you) (?:change|update))[^?.]*\b(?:change|evolve)d?\b"
    r"|\b(?:what|when|why|has|have|did)\b[^?.]*\bchanged\b|\b(?:when|why) did\b[^?.]*\bchange\b"
    r"|\b(?:history|evolution|timeline) of\b|\bover time\b"
    r"|\A(?!\s*(?:where|who|why|how|do|does|is)\b).*\b(?:history|timeline)\W*\Z",
    re.IGNORECASE,
)
_CHANGE_WORDS = re.compile(r"\b(?:changed?|evolved?|evolution|timeline|over time)\b", re.IGNORECASE)
_FORMERLY = re.compile(
    r"\b(?:used? to be|previously|originally|formerly|initially|at first|before\W*\Z"
    r"|(?:was|were) (?:the|our|my) (?:previous|original|former|old|initial))",
    re.IGNORECASE,
)
_OPENS_QUESTION = re.compile(
    r"\s*(?:what|which|who|when|where|why|how|did|do|does|was|were|is|are|has|have)\b", re.I
)
_EVENT = re.compile(
    r"\b(before|after|since|until|prior to) ([^,;?]+?)(?:[,;?]|\.?\s*\Z| did )", re.I
)
_HAPPENINGS = re.compile(
    r"\s*what (?:(?:has )?(?:happened|changed)|did (?:we|i|you) (?:do|work on)"
    r"|(?:were we|was i|were you) (?:doing|working on))"
    r" (?:(?:in|on|since|during) )?(?:the )?(?:(?:last|this|past) )?\w+\W*\Z",
    re.IGNORECASE,
)
_LATEST_WORK = re.compile(
    r"\b(?:(?:what|where) (?:did|have|had|were|was|are) (?:we|i|you)|what (?:we|i|you)"
    r"|what(?:['’]?s| is| was) (?:left|done|the last)|what happened|summari[sz]e|recap|continue"
    r"|pick up|resume"
    r"|where (?:we|i|you))\b|\A\W*(?:the )?(?:last|previous|latest) session",
    re.IGNORECASE,
)
_LATELY = re.compile(
    r"\b(?:(?:last|previous|latest|recent|prior) (?:session|conversation|chat)s?|last time"
    r"|last thing|where (?:we|i|you) (?:stopped|were)|did (?:we|i|you) (?:stop|get to)"
    r"|(?:leave|left) off|recently|lately|(?:working|work|worked) on(?: last)?\W*\Z"
    r"|(?:do|doing|did) last\W*\Z|(?:were we|was i)(?: doing)?\W*\Z)",
    re.IGNORECASE,
)
_CATCHING_UP = re.compile(
    r"\bcatch me up|\bme up to speed|\b(?:what|anything)\b.*\bunfinished", re.IGNORECASE
)
_WORK_WORDS = STOP_TERMS.union(
    terms(
        "work worked do done doing did happened left leave off last previous latest most recent "
        "prior session conversation chat time recently lately summarise summarize recap continue "
        "pick up remind tell please ok hi hey let get got finish change fix accomplish discuss "
        "talk project repo repository unfinished open stop been together remember whats lets pls "
        "thing resume catch bring speed still quick quickly again yo okay"
    )
)
_PRESENT = re.compile(r"\b(?:do|does|is|are|should|must|can|will|needs?|happens)\b", re.I)
_PAST = re.compile(r"\b(?:did|was|were|had|since|[a-z]+[^e\W]ed)\b", re.IGNORECASE)
_ON_A_WEEKDAY = re.compile(rf"\bon (?:{'|'.join(WEEKDAYS)})\b", re.IGNORECASE)
_PAIRS = [
    re.compile(pattern, re.IGNORECASE)
    for pattern in (
        r"\bbetween (.+?) and (.+)",
        r"\b(?:first|earlier|later|last|more|most|less|recently)\b[^,:]*[,:] (.+?),? or (.+)",
        r"\bhow (?:long|many \w+) (?:before|after) (.+?) (?:did|was|were|had) (.+)",
        r"\bhow (?:long|many \w+) (.+?) (?:when|before|after) (.+)",
        r"\A(.+?)(?:\? |,? and )((?:what|which|who|when|where|why|how) .+)",
    )
]


class Shape(NamedTuple):
    is_question: bool = False
    wants_time: bool = False
    wants_amount: bool = False
    wants_list: bool = False  # as in "Which tools ...?" or "Where has Ann worked?"
    about_the_asker: bool = False
    about_change: bool = False  # so the answer is a timeline
    about_the_past: bool = False  # so the latest version is not the one wanted
    has_no_topic: bool = False  # as in "What happened last week?"
    about_latest_work: bool = False  # as in "Where did we leave off?"


class Event(NamedTuple):
    """An event that bounds a question's time, as in "before the 2.0 release"."""

    bound: str
    name: str
    rest: str  # of the question


def shape_of(text: str) -> Shape:
    if len(text) > MAX_QUESTION_CHARS or "\n" in text.strip():
        return Shape()
    about_change = bool(_CHANGE.search(text))
    return Shape(
        is_question=text.rstrip().endswith("?") or bool(_OPENS_QUESTION.match(text)),
        wants_time=bool(_WHEN.search(text)),
        wants_amount=bool(_HOW_MUCH.search(text)),
        wants_list=bool(_SEVERAL.search(text)) and not _WHEN.search(text),
        about_the_asker=bool(_ME.search(text)) and not _YOU.search(text),
        about_change=about_change,
        about_the_past=about_change or bool(_FORMERLY.search(text)),
        has_no_topic=bool(_HAPPENINGS.match(text)),
        about_latest_work=_asks_for_latest_work(text),
    )


def _asks_for_latest_work(text: str) -> bool:
    """It must name no topic: "What did we decide about retries last time?" is a search."""
    is_so_worded = (_LATEST_WORK.search(text) and _LATELY.search(text)) or _CATCHING_UP.search(text)
    return bool(is_so_worded) and _WORK_WORDS.issuperset(terms(text))


def without_change_words(text: str) -> str:
    """Remove words such as "changed", which the versions of a fact do not contain."""
    return _CHANGE_WORDS.sub("", text)


def without_habits(text: str) -> str:
    """A question such as "Do backups run on Sunday?" is about every Sunday, not the last."""
    return _ON_A_WEEKDAY.sub("", text) if _asks_for_a_rule(text) else text


def _asks_for_a_rule(text: str) -> bool:
    """As in "What should I do before a deploy?", which is about no deploy in particular."""
    return bool(_PRESENT.search(text)) and not _PAST.search(text)


def parts_of(question: str) -> list[str]:
    """The two things that a compound question needs, or none."""
    for pair in _PAIRS:
        if match := pair.search(question):
            return [part.strip(" ?.") for part in match.groups()]
    return []


def bounding_event(question: str) -> Event | None:
    match = _EVENT.search(question)
    if match is None or _asks_for_a_rule(question):
        return None
    rest = question[: match.start()] + question[match.end(2) :]
    return Event(match[1].lower(), match[2], rest)
