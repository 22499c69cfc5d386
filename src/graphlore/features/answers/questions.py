"""Recognise the questions that have an exact answer.

Each topic has a vocabulary. A question is read as that topic if it has the topic's cues, in any
order, and all of its other words are filler, a time, or the names that it asks about. Any further
word becomes part of a name, which then matches nothing, so the question is left to the search.
"""

import re
from collections.abc import Collection, Iterator
from datetime import datetime
from itertools import groupby, pairwise
from typing import Literal, NamedTuple

from graphlore.text.times.spans import MONTHS, NUMBERS, WEEKDAYS, Span, named_span

MAX_CHARS = 240

Topic = Literal[
    "definition",
    "importers",
    "imports",
    "dependents",
    "dependencies",
    "connection",
    "latest",
    "period",
    "added",
    "removed",
    "companions",
    "authors",
    "reason",
    "tests",
    "work",
    "person",
    "busiest",
    "release",
    "since",
    "toolchain",
    "package",
    "configuration",
    "purpose",
    "fate",
    "dropped",
]


class Question(NamedTuple):
    topic: Topic
    names: tuple[str, ...] = ()
    span: Span | None = None
    most: int | None = None  # as in "the last three commits"
    means_a_file: bool = False  # it says "module" or "file", so a name may lack its extension
    is_loose: bool = False  # the text says more, so the search must answer too
    is_described: bool = False  # its one name is only some words that may describe code

    @property
    def key(self) -> str:
        """Tells which of a text's readings git was asked about."""
        return " ".join(["loose"] * self.is_loose + [self.topic, *self.names * self.is_loose])


class _Word(NamedTuple):
    text: str
    plain: str  # in lower case; empty if it is written as a name


class _Vocabulary(NamedTuple):
    topic: Topic
    cues: tuple[frozenset[str], ...]  # a word of each must be there
    words: frozenset[str]  # those that may be there


def _set(words: str) -> frozenset[str]:
    """`edit+` stands for edit, edits, edited and editing."""
    found = set()
    for word in words.split():
        found.add(stem := word.removesuffix("+"))
        if stem != word:
            root = stem.removesuffix("e")
            found |= {f"{stem}s", f"{root}es", f"{root}ed", f"{root}ing"}
    return frozenset(found)


def _vocabulary(topic: Topic, *cues: str, also: str = "") -> _Vocabulary:
    sets = tuple(map(_set, cues))
    return _Vocabulary(topic, sets, _FILLER.union(*sets, _set(also)))


_FILLER = _set("""a an the this that these those is are was were be been being do does did has have
    had get gets got can could would will i me my we us our you it its they there here what which
    of in to for on at from with about into inside within all any please show list tell give find
    see look git anyone anybody someone somebody ever exactly actually currently
    repo repository project codebase code source file+ module+
    class function method symbol type struct interface constant variable enum trait package""")
_CHANGE = """change+ commit+ committed edit+ modify modifies modified modifying modification+
    touch+ update+ alter+ revision+"""
_WORK = "happen+ work+ done did made land+ shipped merged new activity history log going went"
_RECENT = "last latest recent recently lately newest most"
_WHO = "who whom whose"
_AUTHORS = "author+ contributor+ committer+ maintainer+ expert+"
_HISTORY = "when commit+ who date year"
_USE = "depend+ dependent rely relies relying use+ need+ require+"
_BREAK = "break+ broke fail+ affect+ impact+ stop+ blast"
_OFTEN = "usually often typically normally commonly frequently most tend+ always generally"

_VOCABULARIES = (
    _vocabulary(
        "companions",
        "together alongside along with if when whenever same coupled accompany accompanies"
        " companion+ co-change+ cochange+",
        "what which file+ else companion+",
        f"{_CHANGE} coupled companion+ co-change+ cochange+ go goes move+ accompany accompanies",
        also=f"{_OFTEN} else other others also test+ time as need+ should must too",
    ),
    _vocabulary(
        "added",
        _HISTORY,
        "add+ introduce+ create+ appear+ first",
        also="written land+ committed originally up",
    ),
    _vocabulary("removed", _HISTORY, "remove+ delete+ drop+ dropped disappear+ away", also="go"),
    _vocabulary(
        "authors",
        f"{_WHO} {_AUTHORS} person people developer+ engineer+",
        f"{_AUTHORS} {_CHANGE} know+ knowledgeable understand+ familiar ask contact talk"
        " wrote written work+ maintain+ contribute+ review+ experience+ expertise",
        also="best most mostly main top primary well should often usually made go-to",
    ),
    _vocabulary(
        "latest",
        f"{_CHANGE} {_WORK}",
        also=f"{_RECENT} when who time few how by",
    ),
    _vocabulary(
        "definition",
        "where define+ definition+ declare+ declaration+ locate+ location contain+ hold+ has"
        " implementation file module",
        also="live+ found go jump line implemented come+",
    ),
    _vocabulary("importers", "import+ importer+", also="who where by other"),
    _vocabulary(
        "dependents",
        f"{_USE} {_BREAK} dependents dependants dependencies consumers",
        also="who where by other else upon if when without goes go went down away out outage radius"
        " work+ remove+ delete+ change+ service+ component+ system+ things",
    ),
    _vocabulary(
        "connection",
        "connected connects connection+ relate+ relation+ relationship+ link+ path tie+ between",
        also="how and each other",
    ),
    _vocabulary("reason", "why", also="like way so written exist+ line+ added introduced needed"),
)
_ANY_CHANGE = _FILLER | _set(f"{_CHANGE} {_WORK} {_RECENT} summarise summarize summary few")
_CHANGES = _set(f"{_CHANGE} {_WORK}")
_COMMITS = _set("commit+ committed change+")
_BREAKS = _set(f"{_BREAK} dependents dependants consumers importer+")
_VERBS = _set(f"{_USE} import+")
_LATELY = _set(_RECENT)
_TIME = _set("""yesterday today night morning ago last past this since before after until during
    between and through over hour+ day+ week+ weekend month+ quarter year+ couple few several
    sept""").union(MONTHS, (month[:3] for month in MONTHS), WEEKDAYS, NUMBERS)
_FILE = _set("file module")
_SORTS = _set("service component system module package project")
_PAST = _set("was were did been got done made went")
_MODALS = _set("do does can could would will")
_RECORDS = _set("changes commits edits updates modifications revisions history log activity new")
_TOGETHER = _set(f"{_OFTEN} together alongside along same coupled else other files")
_DEFINING = _set("define+ definition+ declare+ declaration+ locate+ location implementation")
_SUPPOSING = _set("if when without would will radius")
_CODE = _set("""define+ definition+ declare+ declaration+ class function method symbol type struct
    interface constant variable enum trait""")
_BE = _set("is are was were be been get gets")

_WORD = re.compile(r"`([^`]++)`|\"([^\"]++)\"|([^\s,;?!`\"]++)")
_LINE = re.compile(r":\d+(?:-\d+)?$")
_LINE_OF_FILE = re.compile(r"\blines? (\d++(?:-\d++)?) (?:of|in) `?([^\s`?]++)`?")
_FILE_AND_LINE = re.compile(
    r"(?<=\w)(\.\w++)`?,? (?:(?:at|on|around) )?(?:lines? |L)(\d++(?:-\d++)?)"
)
_CLITIC = re.compile(r"['’](?:s|re|ve|d)$")
_DATE = re.compile(r"q[1-4]|\d[\d/-]*+(?:st|nd|rd|th)?")
_COUNTS = {word: n for n, word in enumerate(NUMBERS, 1)} | {str(n): n for n in range(1, 201)}


def readings(text: str, now: datetime) -> Iterator[Question]:
    """The ways to read the text as a question with an exact answer, the likeliest first."""
    if len(text) > MAX_CHARS or "\n" in text.strip() or not (words := _words(text)):
        return
    span = named_span(" ".join(map(_as_time, words)), now)
    count = None
    if span:
        words = [word for word in words if not is_time(word.text.lower())]
    elif counts := [w for w in words if w.plain in _COUNTS and _has(words, _LATELY)]:
        count, words = _COUNTS[counts[0].plain], [w for w in words if w is not counts[0]]
    is_recent = _has(words, _LATELY - {"most"})
    is_period = (
        (_has(words, _CHANGES) or not words) if span else is_recent and _has(words, _COMMITS)
    )
    if is_period and all(word.plain in _ANY_CHANGE for word in words) and not _is_future(words):
        yield Question("period", (), span, count)
    for topic, cues, known in _VOCABULARIES:
        if not all(_has(words, cue) for cue in cues) or (topic != "latest" and (span or count)):
            continue
        if not _is_meant(topic, words, is_dated=bool(span) or is_recent):
            continue
        names = _names(words, known)
        if topic == "definition" and not names:  # a symbol may be called `update` or `file`
            names = [w.text for w in words[1:] if w.plain not in _DEFINING | _set("is the a")][-1:]
        if topic == "definition" and not (_has(words, _CODE) or _has_a_name(words)):
            continue  # "where is the cache?" may not be about code
        if len(names) == (2 if topic == "connection" else 1):
            if topic in ("importers", "dependents") and _is_the_subject(words, known):
                topic = "imports" if topic == "importers" else "dependencies"
            whole = [_with_its_sort(name, words) for name in names]
            for spelling in dict.fromkeys(map(tuple, (whole, names))):
                yield Question(topic, spelling, span, count, _has(words, _FILE))


def _is_meant(topic: Topic, words: list[_Word], is_dated: bool) -> bool:
    """Tell a topic from the questions that share its words, such as "how does X work"."""
    is_past = _has(words, _PAST) or (
        any(word.plain.endswith("ed") for word in words) and not _has(words, {"is", "are", "gets"})
    )
    match topic:
        case "dependents" | "importers" if _asks_permission(words):
            return False
        case "latest" if _has(words, {"happened"}) and not is_dated:
            return False  # a changelog may tell its fate better than its latest commits do
        case "latest":
            is_a_list = _has(words, _RECORDS) and _has(words, {"to", "of", "in", "for", "on"})
            is_a_list = is_a_list or words[-1].plain in _RECORDS
            return (is_dated or is_past or is_a_list) and not _is_future(words)
        case "added" | "removed":
            return is_past and not _is_future(words)
        case "companions":  # not "what changed with X", which asks what happened to it
            return not is_past or _has(words, _TOGETHER)
        case "definition":  # not "what does X contain"
            asks_for_a_file = any(
                one.plain in ("which", "what") and next.plain in (*_FILE, "source")
                for one, next in pairwise(words)
            )
            is_named = _has(words, _DEFINING) and not _has(words, {"does"})
            return _has(words, {"where"}) or asks_for_a_file or is_named
        case "reason":  # the search knows more of "why do we need X"
            is_of_a_line = any(_LINE.search(word.text) for word in words)
            return is_of_a_line or (
                _has(words, {"exist", "exists", "like", "way"}) and _has_a_name(words)
            )
        case "dependents":  # not "what broke X", nor "what do we use for X"
            is_supposed = _has(words[1:], _SUPPOSING) or _has(words, {"impact"})
            return not _has(words, {"for"}) and (is_supposed or not _has(words, _set(_BREAK)))
    return True


def _is_future(words: list[_Word]) -> bool:
    """Whether it asks what happens, or could. "Can you" is only polite."""
    return any(word.plain in _MODALS and after.plain != "you" for word, after in pairwise(words))


def _asks_permission(words: list[_Word]) -> bool:
    """A rule or a decision answers "can I use X", and a list of its users would suggest a yes."""
    return any(
        modal.plain in ("can", "could") and who.plain in ("i", "we") and verb.plain in _VERBS
        for modal, who, verb in zip(words, words[1:], words[2:], strict=False)
    )


def _has_a_name(words: list[_Word]) -> bool:
    return any(not word.plain.isalpha() for word in words)


def with_line_numbers(text: str) -> str:
    """Write "line 6 of pool.py" and "pool.py line 6" as `pool.py:6`."""
    return _FILE_AND_LINE.sub(r"\1:\2", _LINE_OF_FILE.sub(r"\2:\1", text))


def _words(text: str) -> list[_Word]:
    words: list[_Word] = []
    for in_ticks, in_quotes, bare in _WORD.findall(with_line_numbers(text)):
        word = in_ticks or in_quotes or _CLITIC.sub("", bare.rstrip(".:")).strip("'‘’")
        is_prose = word.islower() or not word[:1].isalpha() or word == "I"
        is_prose = is_prose or (not words and word.istitle())
        if word.strip():
            words.append(_Word(word, word.lower() if bare and is_prose else ""))
    return words


def is_time(word: str) -> bool:
    return word in _TIME or bool(_DATE.fullmatch(word))


def _as_time(word: _Word) -> str:
    """Months and weekdays are written like names. A date inside a file's name is not a time."""
    return word.text if word.plain.isalpha() or is_time(word.text.lower()) else "_"


def _has(words: list[_Word], any_of: Collection[str]) -> bool:
    return any(word.plain in any_of for word in words)


def _names(words: list[_Word], known: frozenset[str]) -> list[str]:
    runs = groupby(words, key=lambda word: word.plain in known)
    return [" ".join(word.text for word in run) for is_known, run in runs if not is_known]


def _with_its_sort(name: str, words: list[_Word]) -> str:
    """The name with the noun after it, since "billing" may be known as "billing service"."""
    for word, after in pairwise(words):
        if word.text == name.split()[-1] and word.text.isalpha() and after.plain in _SORTS:
            return f"{name} {after.text}"
    return name


def _is_the_subject(words: list[_Word], known: frozenset[str]) -> bool:
    """Whether the named thing is the one that uses others, as in "what does X import"."""
    if _has(words, _BREAKS):
        return False
    if _has(words, {"dependencies"}):
        return True
    name = next(n for n, word in enumerate(words) if word.plain not in known)
    verb = next(n for n, word in enumerate(words) if word.plain in _VERBS)
    if words[verb].plain == "imports" and _has(words[verb + 1 : verb + 2], {"of", "in", "does"}):
        return True
    is_passive = words[verb].plain.endswith("ed") and _has(words[:verb], _BE)
    return (name < verb) != is_passive
