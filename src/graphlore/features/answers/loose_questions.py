"""Guess which exact answer would help with a question that says more than any of them covers.

A topic's cues are enough here, whatever else the question says. Such a guess may miss the point,
so its answer only leads the search's hits, and never replaces them.
"""

import re
from collections.abc import Iterator
from datetime import datetime
from itertools import pairwise

from graphlore.features.answers.configuration import is_about_tooling
from graphlore.features.answers.questions import (
    MAX_CHARS,
    Question,
    Topic,
    is_time,
    with_line_numbers,
)
from graphlore.text.names.shapes import kind_of, without_location
from graphlore.text.stopwords import STOP_WORDS
from graphlore.text.times.spans import named_span

_MOST_NAMES = 2
_WHO = r"who|whom|whose"
_ASKS_HISTORY = r"who|when|(?:which|what) (?:commit|pr|year)|how (?:old|long)"
_TOOLCHAINS = r"python|rustc?|node(?:js)?|go(?:lang)?"
_SUPPORTED = r"oldest|minimum|min|lowest|support\w*|requires?|required|needs?|target\w*"

# A topic is meant if each of its patterns is found. The likeliest come first.
_CUES: tuple[tuple[Topic, tuple[str, ...]], ...] = (
    ("toolchain", (rf"msrv|{_TOOLCHAINS}", rf"msrv|{_SUPPORTED}", r"msrv|versions?|oldest|lowest")),
    (
        "since",
        (
            r"(?:last|latest|newest|current|recent) (?:release|tag|version(?! of))"
            r"|last (?:\w+ ){0,3}released?|unreleased|(?:not|n't) (?:yet |been )*released",
        ),
    ),
    ("package", (r"versions?|are we on|pinned|(?:do|did|are) we (?:\w+ )?(?:use|using|depend)",)),
    ("tests", (r"tests?|tested|specs?", r"which|what|where|any|is|are|cover\w*|exercis\w+")),
    (
        "configuration",
        (
            r"^(?!.*\b(?:who|when|why|did|was|were|happened)\b).*?"
            r"(?:how|what|which|where|do|does|is|are|should|can)",
        ),
    ),
    ("removed", (_ASKS_HISTORY, r"removed?|deleted?|drop(?:ped)?|rid|killed|ripped")),
    (
        "added",
        (
            _ASKS_HISTORY,
            r"add(?:ed)?|introduced?|created?|original(?:ly)?|first|appear(?:ed)?|implemented|old"
            r"|(?:come|came|go|went|brought|bring) in|(?:show|showed) up"
            r"|been (?:around|there|here)",
        ),
    ),
    (
        "latest",
        (
            r"lately|recent(?:ly)?|last|latest|going on|happen(?:ed|ing)|history|activity|changed"
            r"|touched|active|alive|maintained",
        ),
    ),
    (
        "authors",
        (
            rf"{_WHO}|maintainers?|contributors?|authors?|owners?|experts?|committers?",
            r"knows?|understands?|familiar|ask|ping|bug|talk|contact|reviews?|reviewer|owns?|wrote"
            r"|did|made|written|built|works?|worked|working|maintains?|behind|responsible|charge"
            r"|looks after"
            r"|main|top|most|maintainers?|contribut\w+|authors?|owners?|experts?|commit\w*",
        ),
    ),
    (
        "busiest",
        (r"files?|parts?|areas?|code", r"churn\w*|hot ?spots?|busiest|chang\w+ (?:the )?most"),
    ),
    (
        "companions",
        (
            r"(?:what|which) (?:other )?(?:else|files)|anything else|where else|together|along",
            r"touch\w*|chang\w+|updat\w+|edit\w*|modif\w+",
        ),
    ),
    (
        "dependencies",
        (
            r"what (?:\w+ )?does (?:\w+ ){1,3}(?:use|import|need|depend|rely|require|pull|call"
            r"|store|run|talk)",
        ),
    ),
    (
        "dependents",
        (
            r"(?:who|what|which|any\w+|where|still)(?: \w+){0,3} (?:uses|using|used|calls|called"
            r"|needs|calling|imports?|imported|depends?|relies|rely|references?|referenced)"
            r"|callers?|usages?|unused|dead code|breaks?|blows? up|affect\w*|fallout"
            r"|(?:safe to|can (?:i|we)(?: just)?) (?:delete|remove|drop|rename|change)",
        ),
    ),
    ("fate", (r"happened to|became of|still (?:use|using|support|have|need)|go(?:ne)? away",)),
    ("connection", (r"related?|relates|connect\w*|interacts?|between|fits? together|talks? to",)),
    (
        "definition",
        (r"where|(?:which|what) (?:file|module|function|class|code|part|bit|piece)s?|point me",),
    ),
    (
        "purpose",
        (
            r"what (?:does|do|is|are) .+ (?:do|for)|what is (?:in|this)|explain|purpose"
            r"|how (?:does|do|is|are)(?! (?:i|we|you)\b)",
        ),
    ),
    (
        "work",
        (
            r"what (?:has|have|did|does|is) .+ "
            r"(?:work\w*|do|done|doing|contribut\w+|commit\w*|up to)"
            r"|who is|(?:commits?|work|contributions?) (?:by|from|of)",
        ),
    ),
)
_PATTERNS = [(topic, [re.compile(rf"\b(?:{cue})\b") for cue in cues]) for topic, cues in _CUES]
# Words that say nothing of which code is meant.
_CHATTY = """code file files module modules function class logic stuff thing things bit bits part
    parts piece place folder directory dir project repo repository codebase crate package library
    person people guy anybody somebody everyone one else still actually exactly really even like
    likely probably usually mostly basically currently now days right please ok so hey hi need needs
    want get gets got go goes going went live lives located implemented implementation defined
    declared type types classes functions methods
    handle handled handles handling happen happens done find look looks best good mess up out new
    whats wheres whos hows im ive dont doesnt isnt support feature work works worked lot
    recently lately"""
_CHATTER = STOP_WORDS.union(_CHATTY.split())
_VERB_LIST = """use uses using used call calls called calling import imports imported depend depends
    rely relies require requires pull store talk blow"""  # of the cues that are whole phrases
_VERBS = frozenset(_VERB_LIST.split())
_OF_ANY_TOOL = re.compile(r"runs?|locally|tools?|system|command|cut|source|suite")
_WORD = re.compile(r"`([^`]++)`|([^\s,;?!`\"()]++)")
_CLITIC = re.compile(r"(?:['’](?:s|re|ve|d|m|ll)|n['’]t)$", re.IGNORECASE)
_CONTRACTION = re.compile(r"\b(what|who|where)['’]?s\b")
_VERSION = re.compile(r"v?\d++(?:\.\d++)++")
_BEFORE_OUR_VERSION = _CHATTER | {"since", "version", "release", "released", "tag", "ship"}
_OF_CONTRIBUTORS = re.compile(r"\b(?:contribut\w+|committers?|maintainers?|most of)\b")
_OF_FATE = re.compile(r"became|gone|away|anymore")
_THIS_PROJECT = re.compile(r"\b(?:project|repo|repository|codebase|library|package|crate)\b")
_OF_THE_PROJECT = re.compile(r"\b(?:going on|happening|activity|active|alive|maintained)\b")


def loose_readings(text: str, now: datetime) -> Iterator[Question]:
    """The exact answers that may bear on the text, the likeliest first."""
    if len(text) > MAX_CHARS or "\n" in text.strip():
        return
    words = [
        (ticked or _CLITIC.sub("", bare.rstrip(".:")).strip("'‘’"), bool(ticked))
        for ticked, bare in _WORD.findall(with_line_numbers(text))
    ]
    code = [word for word, is_ticked in words if word.strip() and (is_ticked or _is_code(word))]
    prose = text
    for name in code:
        prose = prose.replace(name, "x")
    prose = _CONTRACTION.sub(r"\1 is", prose.lower())
    for name in code[:_MOST_NAMES]:
        if without_location(name) != name:
            yield Question("reason", (name,), is_loose=True)
    for (before, _), (word, _) in pairwise(words):  # not "Python 3.9"
        if _VERSION.fullmatch(word) and before.lower() in _BEFORE_OUR_VERSION:
            is_since = re.search(r"\b(?:since|after)\b", prose)
            yield Question("since" if is_since else "release", (word,), is_loose=True)
    capitalised = [word for word, _ in words[1:] if _may_be_a_name(word)]
    for topic, patterns in _PATTERNS:
        if all(pattern.search(prose) for pattern in patterns):
            rest = [word for word, _ in words if _says_something(word.lower(), patterns)]
            for each in _of_topic(topic, code or capitalised, [] if code else rest, prose, now):
                yield each._replace(is_loose=True)
            if topic == "removed" and (subject := [*rest, *_VERSION.findall(prose)]):
                yield Question("dropped", (" ".join(subject),), is_loose=True)
    for name in code[:_MOST_NAMES]:
        if kind_of(name) == "symbol":
            yield Question("definition", (name,), is_loose=True)
            yield Question("purpose", (name,), means_a_file=True, is_loose=True)
    for name in [word for word, _ in words if _may_be_a_name(word)][:_MOST_NAMES]:
        yield Question("person", (name,), is_loose=True)


def _of_topic(
    topic: Topic, names: list[str], rest: list[str], prose: str, now: datetime
) -> Iterator[Question]:
    """`rest` has the words that may describe some code, or name a person."""
    if topic == "toolchain":
        yield Question(topic, tuple(re.findall(rf"\b(?:{_TOOLCHAINS})\b", prose)[:1]))
    elif topic in ("since", "busiest"):
        yield Question(topic)
    elif topic == "connection":
        yield from [Question(topic, tuple(names))] if len(names) == 2 else []
    elif topic == "work":
        person = rest or names  # a login may look like a symbol
        yield from [Question(topic, (" ".join(person),))] if 0 < len(person) <= 2 else []
    elif topic == "configuration":
        words = [word for word in rest if not _OF_ANY_TOOL.fullmatch(word)]
        yield from [Question(topic, tuple(words))] if is_about_tooling(words) else []
    elif topic == "fate":
        subject = [word for word in rest if not _OF_FATE.fullmatch(word)] or names[:1]
        yield from [Question(topic, (" ".join(subject),))] if subject else []
    elif topic == "package":
        yield from [Question(topic, tuple(rest or names))] if rest or names else []
    else:
        span = named_span(prose, now) if topic == "latest" else None
        for name in names[:_MOST_NAMES]:
            yield Question(topic, (name,), span, means_a_file="_" in name)
        if rest and topic in ("dependents", "dependencies"):  # a service's name is plain words
            yield Question(topic, (" ".join(rest),))
        if rest and topic != "removed":
            yield Question(topic, (" ".join(rest),), span, is_described=True)
        is_of_all = not (names or rest)
        if topic == "authors" and (is_of_all or (rest and _OF_CONTRIBUTORS.search(prose))):
            yield Question(topic)
        elif topic == "latest" and is_of_all and _OF_THE_PROJECT.search(prose):
            yield Question("period", (), span)
        elif topic == "purpose" and is_of_all and _THIS_PROJECT.search(prose):
            yield Question("configuration", ("description",))


def _may_be_a_name(word: str) -> bool:
    return word.istitle() and word.isalpha() and word.lower() not in _CHATTER and len(word) > 1


def _is_code(word: str) -> bool:
    word = without_location(word)
    return kind_of(word) in ("file", "symbol", "flag") or ("/" in word and bool(word.strip("/")))


def _says_something(word: str, cues: list[re.Pattern[str]]) -> bool:
    is_a_cue = any(cue.fullmatch(word) for cue in cues) or word in _VERBS
    return any(map(str.isalpha, word)) and not (word in _CHATTER or is_a_cue or is_time(word))
