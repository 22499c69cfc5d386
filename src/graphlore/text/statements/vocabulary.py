"""Word lists and units for parsing statements, and the reader that classifies each word."""

import re
from functools import lru_cache
from typing import NamedTuple

from graphlore.text.terms import terms

_TOKEN = re.compile(r"[$€£#~/.]*\w(?:[\w/@+#%~-]|[.:']+(?=[\w/])|,(?=\d{3}))*")
_AMOUNT = re.compile(r"([$€£]?)(\d+(?:\.\d+)?)-?([a-z%]*)")
_CLOCK = re.compile(r"(\d\d?)(?::(\d\d)|(?=[ap]m))([ap]m)?")


def _set(listed: str) -> frozenset[str]:
    return frozenset(listed.split())


# Words that say nothing about what a statement concerns.
FILLER = _set(
    """a an the we our us its their and do does did has have had been be being will must should
    shall can still just always currently actually only all each every about around roughly
    approximately exactly please again back over finally recently officially already any"""
)
PREPOSITIONS = _set(
    "in on at to from for with by of after before per as into via within under through out"
)
ANNOUNCERS = _set("update decision note correction fyi reminder fact important change edit")
COPULAS = _set("is are am be")
AUXILIARIES = _set("do does will must should shall can")
NEGATIONS = _set("not no never")
CHANGE_MARKERS = _set("now anymore nowadays henceforth instead")

# A clause with one of these is a guess, a plan, an addition, or about something it does not name.
NO_CLAIM = _set(
    """if unless whether maybe perhaps might may could would probably possibly sometimes consider
    considering want wants propose proposed suggest suggested suggests think thinks hope said says
    also too another additionally previously formerly originally he she they you your there"""
)
VAGUE_SUBJECTS = _set("it this that these those here what which who how why where when some one")
PAST = _set("was were had did took ran got went made saw found gave came spent sent wrote broke")

# Where a fact holds. Two of these are two cases of a fact, not two values.
SCOPES = _set(
    """development dev staging production prod qa sandbox local locally ci
    linux windows macos mac ios android"""
)

# Verbs whose subject has one object at a time. Those in a line mean the same.
RELATIONS = {
    verb: line.split()[0]
    for line in (
        "is are am be equals defaults default set configured pinned called named scheduled due",
        "located live lives reside resides run runs hosted deployed stored kept based served held",
        "use uses",
    )
    for verb in line.split()
}
SINGLE_VALUED = _set(
    """listen listens report reports point points start starts end ends expire expires
    hashed encrypted signed compressed encoded formatted written built licensed owned led managed
    maintained assigned tracked handled powered backed married employed"""
)
MANY_VALUED = _set(
    """support supports depend depends like likes love loves enjoy enjoys know knows include
    includes contain contains affect affects accept accepts import imports call calls speak speaks
    close closes fix fixes add adds mention mentions offer offers provide provides fail fails"""
)
# Verbs that add little to the number that follows them.
MEASURING = _set(
    """has have take takes last lasts hold holds allow allows need needs require requires
    cost costs get gets"""
)
# Verbs whose object has one subject at a time.
ROLES = _set("owns leads manages maintains heads chairs")

CHANGING = _set(
    """switched moved migrated changed raised lowered increased decreased reduced bumped upgraded
    downgraded updated renamed extended shortened cut rescheduled grown postponed relocated set"""
)
DROPPING = _set("dropped removed replaced retired abandoned ditched stopped quit")

# Nouns that name a choice, so that any word may be their value: "the default branch is main".
ATTRIBUTES = _set(
    """default favourite favorite preferred primary current name level format mode branch theme
    language provider owner lead manager policy strategy algorithm colour color engine region"""
)
QUALITIES = _set(
    """slow fast flaky good bad great fine big small large old new wrong right broken ready hard
    easy stable unstable simple complex important empty safe unsafe busy nice long short clean"""
)

# A state and its opposite are one word, said and denied.
STATES = {
    word: (said, word == denied)
    for said, denied in (
        pair.split("/")
        for pair in _set(
            """enabled/disabled allowed/forbidden public/private required/optional true/false
            open/closed active/inactive supported/unsupported available/unavailable
            healthy/unhealthy locked/unlocked online/offline visible/hidden"""
        )
    )
    for word in (said, denied)
} | {"mandatory": ("required", False), "permitted": ("allowed", False)}

NUMBERS = {
    word: value
    for value, word in enumerate(
        ["zero", "one", "two", "three", "four", "five", "six", "seven", "eight", "nine", "ten"]
    )
} | {"twice": 2, "eleven": 11, "twelve": 12, "fifteen": 15, "twenty": 20, "thirty": 30}

# Each unit's dimension and size.
UNITS = {
    unit: (dimension, size)
    for units, dimension, size in (
        ("ms millisecond milliseconds", "duration", 0.001),
        ("s sec secs second seconds", "duration", 1),
        ("min mins minute minutes", "duration", 60),
        ("h hr hrs hour hours", "duration", 3600),
        ("d day days", "duration", 86400),
        ("week weeks", "duration", 7 * 86400),
        ("month months", "duration", 30 * 86400),
        ("year years", "duration", 360 * 86400),
        ("byte bytes", "size", 1),
        ("kb kib", "size", 2**10),
        ("mb mib", "size", 2**20),
        ("gb gib", "size", 2**30),
        ("tb tib", "size", 2**40),
        ("% percent", "share", 1),
        ("$ usd dollar dollars", "dollars", 1),
        ("€ eur euro euros", "euros", 1),
        ("£ gbp", "pounds", 1),
        ("k", "number", 1000),
    )
    for unit in units.split()
}
CALENDAR = {
    word: kind
    for kind, listed in {
        "weekday": "monday tuesday wednesday thursday friday saturday sunday",
        "date": "january february march april june july august september october november december",
        "frequency": "hourly daily weekly biweekly monthly quarterly yearly",
    }.items()
    for word in listed.split()
}


class Word(NamedTuple):
    """`kind` is "word", "name", "path" or what a quantity measures; `key` is its meaning."""

    text: str
    key: str
    kind: str

    @property
    def is_quantity(self) -> bool:
        return self.kind not in ("word", "name", "path")


def read_words(clause: str) -> list[Word]:
    words: list[Word] = []
    for written in _TOKEN.findall(clause):
        last = words[-1] if words else Word("", "", "word")
        word = _word(written, first=not words)
        if last.kind == "number" and word.text in UNITS:
            words[-1] = _word(last.key + word.text, first=False)
        elif {last.kind, word.kind} == {"date", "number"}:
            words[-1] = Word(last.text, " ".join(sorted([last.key, word.key])), "date")
        else:
            words.append(word)
    return words


@lru_cache(maxsize=1 << 14)
def _word(written: str, first: bool) -> Word:
    text = written.lower()
    if clock := _CLOCK.fullmatch(text):
        hour = int(clock[1]) % 12 + 12 * (clock[3] == "pm") if clock[3] else int(clock[1])
        return Word(text, f"{hour}:{clock[2] or '00'}", "time")
    if kind := CALENDAR.get(text.removesuffix("s")):
        return Word(text, text.removesuffix("s"), kind)
    digits = str(NUMBERS.get(text, text)).replace(",", "")
    if re.fullmatch(r"v?\d+(?:[.-]\d+)+|v\d+", digits):  # versions 3.1 and 3.10 differ
        return Word(text, digits.removeprefix("v"), "number")
    if amount := _AMOUNT.fullmatch(digits):
        unit = amount[1] or amount[3]
        kind, size = UNITS.get(unit, (unit or "number", 1))
        return Word(text, f"{float(amount[2]) * size:.15g}", kind)
    if text == "my":
        return Word(text, "i", "word")
    if text in FILLER or text in PREPOSITIONS:
        return Word(text, "", "word")
    if not text.replace("-", "").isalpha():
        return Word(text, text, "path" if "/" in text and written == text else "name")
    named = not written[first:].islower() and len(written) > 1
    stem = text if text in SCOPES else terms(text)[-1].removesuffix("i")  # expiry, expire
    return Word(text, stem or text, "name" if named else "word")
