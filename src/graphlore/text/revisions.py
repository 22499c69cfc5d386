"""Whether a later memory gives another value for the subject of an earlier one.

Each English clause is read as a claim: a topic, a relation and a value. Whatever is not the value
is the topic, so one word more ("refresh", "in production") makes it another fact. A false alarm
is worse than a miss: a clause that is not understood claims nothing.
"""

import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace
from functools import lru_cache
from itertools import takewhile
from typing import NamedTuple

from graphlore.text import wording as en
from graphlore.text.terms import terms

MAX_CHARS = 600

_SENTENCE_END = re.compile(r"(?<=[.!?])\s+|\n\s*(?=[-*\nA-Z])")
_CLAUSE_END = re.compile(r";|,? but |, and | [-–—]+ |—")
_REASON = re.compile(r"(?:\b(?:because|since|due to|so that|to avoid)|, (?:so|as|which|after)) .*")
_LABEL = re.compile(r"([^:]{1,40}): (.+)")
_FRONTED = re.compile(r"((?:in|on|for) [^,]+), (.+)", re.IGNORECASE)
_TOKEN = re.compile(r"[$€£#~/.]*\w(?:[\w/@+#%~-]|[.:']+(?=[\w/])|,(?=\d{3}))*")
_AMOUNT = re.compile(r"([$€£]?)(\d+(?:\.\d+)?)-?([a-z%]*)")
_CLOCK = re.compile(r"(\d\d?)(?::(\d\d)|(?=[ap]m))([ap]m)?")
_PLAINER = [
    (re.compile(pattern, re.IGNORECASE), plain)
    for pattern, plain in (
        (r"’", "'"),
        (r"\b(?:cannot|can't|won't)\b", "can not"),
        (r"n't\b", " not"),
        (r"'m\b", " am"),
        (r"'re\b", " are"),
        (r"'(?:s|ve)\b", ""),
        (r"\bmy\b", "I"),
        (r"\bno longer\b", "now not"),
        (r"\b(?:as well|used to|going to|plans? to)\b", "also"),
        (r"\b(?:from now on|going forward|these days|as of (?:today|now))\b,?", "now"),
        (r"\b(?:instead of|rather than)\b", "now from"),
        (r"\b(?:went|gone) (?:up|down)\b", "changed"),
        (r"\b(is|are|now) (?:turned )?on(?=$| in | for | by )", r"\1 enabled"),
        (r"\b(is|are|now) (?:turned )?off\b", r"\1 disabled"),
        (r"(?<=\d) (?=[ap]m\b)", ""),
        (r"\bat (least|most)\b", r"\1"),
    )
]


class Word(NamedTuple):
    """`kind` is "word", "name", or what a quantity measures; equal meanings have equal `key`s."""

    text: str
    key: str
    kind: str

    @property
    def is_quantity(self) -> bool:
        return self.kind not in ("word", "name")


@dataclass(frozen=True, slots=True)
class Claim:
    topic: frozenset[str]
    relation: str
    value: frozenset[str] = frozenset()
    kind: str = ""
    exclusive: bool = False  # the topic has one such value at a time
    denied: bool = False
    changed: bool = False  # the clause itself says that something changed
    former: frozenset[str] = frozenset()  # what it says was given up


def revises(newer: str, older: str) -> bool:
    """Whether `newer` gives another value for something that `older` states."""
    if len(newer) > MAX_CHARS or len(older) > MAX_CHARS:
        return False
    before, after = claims(older), claims(newer)
    for old in before:
        for new in after:
            related = not old.topic.isdisjoint(new.topic) or new.former or new.denied
            # Texts that each list several values ("A is 1. A is 2.") do not revise each other.
            if related and old not in after and new not in before and _overrules(new, old):
                return True
    return False


def _overrules(new: Claim, old: Claim) -> bool:
    return _denies(new, old) or _gives_up(new, old) or _replaces(new, old)


def _denies(new: Claim, old: Claim) -> bool:
    return (
        new.denied != old.denied
        and new.relation == old.relation
        and new.topic | new.value == old.topic | old.value
    )


def _gives_up(new: Claim, old: Claim) -> bool:
    return (
        bool(old.value)
        and not old.denied
        and old.value <= new.former
        and old.value != new.value
        and new.topic | (new.former - old.value) <= old.topic | {old.relation}
        and old.topic & en.SCOPES <= new.topic
    )


def _replaces(new: Claim, old: Claim) -> bool:
    if new.denied or old.denied or new.kind != old.kind or _alike(new.value, old.value):
        return False
    if new.kind not in ("word", "name", "holder"):
        return _about(new) == _about(old) and new.exclusive
    if new.topic != old.topic or not new.topic:
        return False
    if new.relation == "changed":
        return old.exclusive and old.relation in ("is", "located", "use", "changed")
    return new.relation == old.relation and new.exclusive


def _about(claim: Claim) -> frozenset[str]:
    """The topic with its verb, so that "tokens expire after" is "token expiry is"."""
    light = claim.relation in ("is", "located", "use", "has", "changed")
    return claim.topic if light else claim.topic | {claim.relation}


def _alike(one: frozenset[str], other: frozenset[str]) -> bool:
    """Whether one value only says more than the other, as PostgreSQL 16 does of Postgres."""

    def within(short: frozenset[str], long: frozenset[str]) -> bool:
        return all(
            any(b == a or b.startswith(f"{a}.") or (a.isalpha() and b.startswith(a)) for b in long)
            for a in short
        )

    return within(one, other) or within(other, one)


@lru_cache(maxsize=4096)
def claims(text: str) -> tuple[Claim, ...]:
    """What `text` states to be so at present."""
    found: list[Claim] = []
    for sentence in _SENTENCE_END.split(text):
        if "?" in sentence:
            continue
        sentence = " ".join(sentence.split()).rstrip(".!")
        for pattern, plain in _PLAINER:
            sentence = pattern.sub(plain, sentence)
        for clause in _CLAUSE_END.split(_REASON.sub("", sentence)):
            found += _clause_claims(clause.strip())
    return tuple(found)


def _clause_claims(clause: str) -> Iterator[Claim]:
    scope = ""
    if labelled := _LABEL.fullmatch(clause):
        label, rest = labelled.groups()
        if label.lower() in en.ANNOUNCERS:
            clause = rest
        elif [word.is_quantity for word in _words(rest)] == [True]:
            clause = f"{label} is {rest}"
        else:
            scope, clause = label, rest
    if fronted := _FRONTED.fullmatch(clause):
        scope, clause = f"{scope} {fronted[1]}", fronted[2]
    assigned = clause.count("=") == 1
    words = _words(clause.replace("=", " is ") if assigned else clause)
    said = {word.text for word in words}
    if not words or said & en.NO_CLAIM or words[0].text in en.VAGUE_SUBJECTS:
        return
    denied = bool(said & en.NEGATIONS)
    changed = bool(said & en.CHANGE_MARKERS)
    words = [word for word in words if word.text not in en.NEGATIONS | en.CHANGE_MARKERS]
    if parts := _split_at_verb(words):
        subject, verb, predicate = parts
        if _reports_change(verb, predicate):
            found = () if denied else _change_claims(subject, verb, predicate)
        else:
            found = _state_claims(subject, verb, predicate, denied, changed, assigned)
        for claim in found:
            yield replace(claim, topic=claim.topic | _keys(_words(scope)))


def _split_at_verb(words: list[Word]) -> tuple[list[Word], Word, list[Word]] | None:
    """The subject, the main verb and the rest, unless the clause tells of a past event."""
    for at, word in enumerate(words):
        subject, rest = words[:at], words[at + 1 :]
        following = rest[0].text if rest else ""
        if word.kind != "word" or (subject and subject[-1].text in ("the", "a", "an", "our")):
            continue
        if _reports_change(word, rest):
            return [word for word in subject if word.text not in ("was", "were")], word, rest
        if following in en.CHANGING | en.DROPPING and _reports_change(rest[0], rest[1:]):
            continue
        if word.text in en.PAST or (word.text.endswith("ed") and not subject):
            return None
        if not rest or not (subject or word.text == "use") or following in en.COPULAS:
            continue
        if word.text in en.COPULAS and _is_participle(rest[0]):
            return subject, rest[0], rest[1:]
        if word.text not in en.AUXILIARIES and _is_verb(subject, word, rest):
            return subject, word, rest
    return None


def _reports_change(verb: Word, rest: list[Word]) -> bool:
    if verb.text in en.CHANGING:
        return any(word.text == "to" for word in rest)
    return verb.text in en.DROPPING and bool(rest)


def _is_participle(word: Word) -> bool:
    listed = word.text in en.RELATIONS or word.text in en.SINGLE_VALUED
    return word.kind == "word" and (listed or word.text.endswith("ed"))


def _is_verb(subject: list[Word], word: Word, rest: list[Word]) -> bool:
    if word.text in en.COPULAS or not subject or subject[-1].text in en.AUXILIARIES | {"we"}:
        return True
    if any(later.text in en.COPULAS for later in rest):  # "the test run is slow"
        return False
    known = (en.RELATIONS, en.SINGLE_VALUED, en.MANY_VALUED, en.MEASURING, en.ROLES)
    if any(word.text in verbs for verbs in known):
        return word.text != "default" or rest[0].text == "to"
    if word.text in en.PREPOSITIONS | en.FILLER or word.text.endswith("ed"):
        return False
    # An unknown verb shows itself by agreeing with its subject.
    agrees = word.text.endswith("s") != subject[-1].text.endswith("s")
    leads_on = rest[0].is_quantity or rest[0].text in en.PREPOSITIONS | {"a", "an", "the"}
    return subject[-1].text == "i" or (agrees and leads_on and rest[0].text != "of")


def _state_claims(
    subject: list[Word], verb: Word, rest: list[Word], denied: bool, changed: bool, assigned: bool
) -> Iterator[Claim]:
    relation = en.RELATIONS.get(verb.text, "has" if verb.text in en.MEASURING else verb.key)
    state = rest[0] if relation == "is" and rest else verb
    if state.text in en.STATES and not any(word.is_quantity for word in rest):
        relation, opposite = en.STATES[state.text]
        yield Claim(_keys(subject + rest) - {state.key}, relation, denied=denied != opposite)
        return
    rest, former = _without(rest, "from") if changed else (rest, [])
    everything = _keys(subject + rest)
    claim = Claim(everything, relation, denied=denied, changed=changed, former=_keys(former))
    many = verb.text in en.MANY_VALUED
    quantities = list(_quantities(rest))
    for quantity in quantities:
        value = frozenset([quantity.key])
        exclusive = not many and bool(everything - value)
        yield replace(
            claim, topic=everything - value, value=value, kind=quantity.kind, exclusive=exclusive
        )
    if verb.text in en.ROLES or (relation == "is" and _is_title(rest)):
        holder = _keys(subject)
        yield replace(
            claim, topic=everything - holder, value=holder, kind="holder", exclusive=changed
        )
        return
    chosen = _choice(rest)
    value = _keys(chosen)
    topic = everything - value
    kind = "name" if any(word.kind == "name" for word in chosen) else "word"
    preposition = rest[0].text if rest and rest[0].text in en.PREPOSITIONS else ""
    if verb.text in en.COPULAS and preposition:
        relation = "located" if preposition in ("in", "at") else f"is {preposition}"
    if relation == "is":
        free = assigned or any(word.text in en.ATTRIBUTES for word in subject)
        exclusive = (free or kind == "name") and not any(w.text in ("a", "an") for w in rest[:1])
    elif relation == "use":
        exclusive = any(word.text in ("for", "as") for word in rest) or changed
    else:
        exclusive = relation in ("located", "work") or verb.text in en.SINGLE_VALUED
    if relation != "use" and verb.text not in en.COPULAS and not preposition:
        exclusive = exclusive and relation == "is"
    exclusive = exclusive and (changed or not value & en.SCOPES)
    yield replace(
        claim, topic=topic, relation=relation, value=value, kind="name", exclusive=exclusive
    )


def _change_claims(subject: list[Word], verb: Word, rest: list[Word]) -> Iterator[Claim]:
    if verb.text in en.DROPPING:
        rest, _ = _without(rest, "with")
        rest = rest[rest[0].text == "using" :] if rest else rest
        dropped = _phrase(rest)
        yield Claim(_keys(subject + rest[len(dropped) :]), "dropped", former=_keys(dropped))
        return
    rest, former = _without(rest, "from")
    rest, target = _without(rest, "to")
    chosen = list(_quantities(target))[:1] or _choice(target)
    kind = chosen[0].kind if chosen and chosen[0].is_quantity else "name"
    topic = _keys(subject + rest + target) - _keys(chosen)
    yield Claim(topic, "changed", _keys(chosen), kind, bool(topic), former=_keys(former))


def _is_title(words: list[Word]) -> bool:
    return len(words) > 1 and words[0].text == "the" and words[1].kind == "word"


def _quantities(words: list[Word]) -> Iterator[Word]:
    """The quantities that are values, not conditions as in "takes 2 days for 5 items"."""
    for at, word in enumerate(words):
        if word.text in ("when", "per") or (at and word.text in ("for", "with", "of")):
            return
        if word.is_quantity:
            yield word


def _choice(words: list[Word]) -> list[Word]:
    """The words of the first phrase that could have been others: "the *Amsterdam* region"."""
    if words and words[0].text in en.PREPOSITIONS:
        words = words[1:]
    phrase = [word for word in _phrase(words) if word.text not in en.FILLER]
    if names := [word for word in phrase if word.kind == "name"]:
        return names
    if len(phrase) > 2 or any(word.is_quantity or word.text in en.QUALITIES for word in phrase):
        return []
    return phrase[:1]


def _phrase(words: list[Word]) -> list[Word]:
    return list(takewhile(lambda word: word.text not in en.PREPOSITIONS, words))


def _without(words: list[Word], preposition: str) -> tuple[list[Word], list[Word]]:
    """`words` without the phrase that `preposition` opens, and that phrase."""
    for at, word in enumerate(words):
        if word.text == preposition:
            phrase = _phrase(words[at + 1 :])
            return words[:at] + words[at + 1 + len(phrase) :], phrase
    return words, []


def _keys(words: Iterable[Word]) -> frozenset[str]:
    return frozenset(word.key for word in words if word.key)


def _words(clause: str) -> list[Word]:
    words: list[Word] = []
    for written in _TOKEN.findall(clause):
        last = words[-1] if words else Word("", "", "word")
        word = _word(written, first=not words)
        if last.kind == "number" and word.text in en.UNITS:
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
    if kind := en.CALENDAR.get(text.removesuffix("s")):
        return Word(text, text.removesuffix("s"), kind)
    digits = str(en.NUMBERS.get(text, text)).replace(",", "")
    if re.fullmatch(r"v?\d+(?:[.-]\d+)+|v\d+", digits):  # versions 3.1 and 3.10 differ
        return Word(text, digits.removeprefix("v"), "number")
    if amount := _AMOUNT.fullmatch(digits):
        unit = amount[1] or amount[3]
        kind, size = en.UNITS.get(unit, (unit or "number", 1))
        return Word(text, f"{float(amount[2]) * size:.15g}", kind)
    if text in en.FILLER or text in en.PREPOSITIONS:
        return Word(text, "", "word")
    if not text.replace("-", "").isalpha():
        return Word(text, text, "name")
    named = not written[first:].islower() and len(written) > 1
    stem = text if text in en.SCOPES else terms(text)[-1].removesuffix("i")  # expiry, expire
    return Word(text, stem or text, "name" if named else "word")
