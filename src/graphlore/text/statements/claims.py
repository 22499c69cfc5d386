"""Parse an English clause into a claim: a topic, a relation and a value.

Everything but the value is the topic, so one more word ("refresh", "in production") makes it
another fact. A clause that is not understood gives no claim.
"""

import re
from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import lru_cache

from graphlore.text.statements import vocabulary as en
from graphlore.text.statements.phrases import (
    choice_in,
    first_phrase,
    keys_of,
    quantities,
    without_phrase,
)
from graphlore.text.statements.vocabulary import Word, read_words

_SENTENCE_END = re.compile(r"(?<=[.!?])\s+|\n\s*(?=[-*\nA-Z])")
_CLAUSE_END = re.compile(r";|,? but |, and | [-–—]+ |—")
_REASON = re.compile(
    r"(?:\b(?:because|since|due to|so that|to (?:avoid|save|reduce|prevent|keep|make))"
    r"|, (?:so|as|which|after)) .*"
)
_LABEL = re.compile(r"([^:]{1,40}): (.+)")
_FRONTED = re.compile(r"((?:in|on|for) [^,]+), (.+)", re.IGNORECASE)
_MARKERS = en.NEGATIONS | en.CHANGE_MARKERS
_CHANGE_VERBS = en.CHANGING | en.DROPPING
_SMALL_WORDS = en.PREPOSITIONS | en.FILLER
_BEFORE_A_VERB = en.AUXILIARIES | {"we"}
_AFTER_A_VERB = en.PREPOSITIONS | {"a", "an", "the", "every"}
_PLAINER = [
    (re.compile(pattern, re.IGNORECASE), plain)
    for pattern, plain in (
        (r"’", "'"),
        (r"^(?:(?:we|I)(?:'ve| have)? (?:decided|agreed)|(?:please )?remember)(?: that|:)? ", ""),
        (r"^(?:heads[ -]up|fyi|btw|scratch that)\b[,:]? ", ""),
        (r"^to (?=use )", ""),
        (r" (?:has )?(?:changed|moved)[,:;] it(?:'?s| is) ", " is "),
        (r" \((?:see|agreed|was|as|because|up from|down from) [^)]*\)", ""),
        (r" (?:yesterday|last (?:week|month|year))$", ""),
        (r"\bevery (?=(?:minute|hour|day|week|month|year)\b)", "every 1 "),
        (r"\bworks? (?:at|for) (?=(?-i:[A-Z]))", "is employed by "),
        (r"\b(?:cannot|can't|won't)\b", "can not"),
        (r"n't\b", " not"),
        (r"'m\b", " am"),
        (r"'re\b", " are"),
        (r"'(?:s|ve)\b", ""),
        (r"\b(?:has|have) been\b", "was"),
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


@dataclass(frozen=True, slots=True)
class Claim:
    topic: frozenset[str]
    relation: str
    value: frozenset[str] = frozenset()
    kind: str = ""  # only values of one kind compete
    preposition: str = ""  # to run *on* something is not to run *in* it
    exclusive: bool = False  # the topic has one such value at a time
    denied: bool = False
    former: frozenset[str] = frozenset()  # what the clause says was given up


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
        elif [word.is_quantity for word in read_words(rest)] == [True]:
            clause = f"{label} is {rest}"
        else:
            scope, clause = label, rest
    if fronted := _FRONTED.fullmatch(clause):
        scope, clause = f"{scope} {fronted[1]}", fronted[2]
    assigned = clause.count("=") == 1
    words = read_words(clause.replace("=", " is ") if assigned else clause)
    said = {word.text for word in words}
    if not words or said & en.NO_CLAIM or words[0].text in en.VAGUE_SUBJECTS:
        return
    denied = bool(said & en.NEGATIONS)
    changed = bool(said & en.CHANGE_MARKERS)
    words = [word for word in words if word.text not in _MARKERS]
    if parts := _split_at_verb(words):
        subject, verb, predicate = parts
        if _reports_change(verb, predicate):
            found = () if denied else _change_claims(subject, verb, predicate)
        else:
            found = _state_claims(subject, verb, predicate, denied, changed, assigned)
        for claim in found:
            yield replace(claim, topic=claim.topic | keys_of(read_words(scope)))


def _split_at_verb(words: list[Word]) -> tuple[list[Word], Word, list[Word]] | None:
    """The subject, the main verb and the rest, unless the clause tells of a past event."""
    for at, word in enumerate(words):
        subject, rest = words[:at], words[at + 1 :]
        following = rest[0].text if rest else ""
        if word.kind != "word" or (subject and subject[-1].text in ("the", "a", "an", "our")):
            continue
        if _reports_change(word, rest):
            return [word for word in subject if word.text not in en.PAST], word, rest
        if following in _CHANGE_VERBS and _reports_change(rest[0], rest[1:]):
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
    if word.text in en.COPULAS or not subject or subject[-1].text in _BEFORE_A_VERB:
        return True
    if any(later.text in en.COPULAS for later in rest):  # "the test run is slow"
        return False
    known = (en.RELATIONS, en.SINGLE_VALUED, en.MANY_VALUED, en.MEASURING, en.ROLES)
    if any(word.text in verbs for verbs in known):
        return word.text != "default" or rest[0].text == "to"
    if word.text in _SMALL_WORDS or word.text.endswith("ed"):
        return False
    # An unknown verb shows itself by agreeing with its subject.
    agrees = word.text.endswith("s") != subject[-1].text.endswith("s")
    leads_on = rest[0].is_quantity or rest[0].text in _AFTER_A_VERB
    return subject[-1].text == "i" or (agrees and leads_on and rest[0].text != "of")


def _state_claims(
    subject: list[Word], verb: Word, rest: list[Word], denied: bool, changed: bool, assigned: bool
) -> Iterator[Claim]:
    relation = en.RELATIONS.get(verb.text, "has" if verb.text in en.MEASURING else verb.key)
    state = rest[0] if relation == "is" and rest else verb
    if state.text in en.STATES and not any(word.is_quantity for word in rest):
        relation, opposite = en.STATES[state.text]
        yield Claim(keys_of(subject + rest) - {state.key}, relation, denied=denied != opposite)
        return
    rest, former = without_phrase(rest, "from") if changed else (rest, [])
    former = [] if former and former[0].text in ("a", "an") else former  # no particular one
    said = keys_of(subject + rest)

    def claim(value: list[Word], kind: str, exclusive: bool, preposition: str = "") -> Claim:
        keys = keys_of(value)
        exclusive = exclusive and bool(said - keys) and verb.text not in en.MANY_VALUED
        return Claim(
            said - keys, relation, keys, kind, preposition, exclusive, denied, keys_of(former)
        )

    for quantity in quantities(rest):
        yield claim([quantity], quantity.kind, not _is_occasion(quantity, verb, rest))
    if verb.text in en.ROLES or (relation == "is" and _is_title(rest)):
        yield claim(subject, "holder", changed)
        return
    chosen = choice_in(rest)
    exclusive = assigned or _takes_one(subject, verb, rest, changed and not former)
    preposition = rest[0].text if rest and rest[0].text in en.PREPOSITIONS else ""
    yield claim(chosen, _kind(chosen), exclusive, preposition)


def _takes_one(subject: list[Word], verb: Word, rest: list[Word], changed: bool) -> bool:
    """Whether the choice that opens `rest` rules out every other choice."""
    chosen = choice_in(rest)
    if not chosen or rest[0].text in ("a", "an", "for") or keys_of(chosen) & en.SCOPES:
        return False
    named = chosen[0].kind != "word"
    relation = en.RELATIONS.get(verb.text)
    if relation == "use":
        return changed or any(word.text in ("for", "as") for word in rest)
    if rest[0].text in en.PREPOSITIONS:
        # "on the growth team" is one of a kind; "on save" is only an occasion.
        of_a_kind = len(keys_of(first_phrase(rest[1:]))) > 1
        placed = relation is not None and (named or of_a_kind or changed)
        return placed or verb.text in en.SINGLE_VALUED
    if relation != "is":
        return False
    # A name is many things at once (Chen is Canadian, and CTO), but "the editor" is one.
    described = len(subject) > 1 and any(word.kind == "word" and word.key for word in subject)
    return (named and described) or any(word.text in en.ATTRIBUTES for word in subject)


def _is_occasion(quantity: Word, verb: Word, rest: list[Word]) -> bool:
    """Whether it tells when or where, as in "is slow on Mondays" or "is tested on Python 3"."""
    before = [word.text for word in rest[: rest.index(quantity)]]
    if "on" not in before and "in" not in before:
        return False
    settles = verb.text in en.RELATIONS or verb.text in en.SINGLE_VALUED
    at_once = before[0] in ("on", "in") and en.PREPOSITIONS.isdisjoint(before[1:])
    return quantity.kind in ("weekday", "date", "number") and not (settles and at_once)


def _kind(chosen: list[Word]) -> str:
    return chosen[0].kind if chosen and chosen[0].kind != "word" else "name"


def _change_claims(subject: list[Word], verb: Word, rest: list[Word]) -> Iterator[Claim]:
    if verb.text in en.DROPPING:
        rest, _ = without_phrase(rest, "with")
        rest = rest[rest[0].text == "using" :] if rest else rest
        dropped = first_phrase(rest)
        yield Claim(keys_of(subject + rest[len(dropped) :]), "dropped", former=keys_of(dropped))
        return
    rest, former = without_phrase(rest, "from")
    rest, target = without_phrase(rest, "to")
    chosen = list(quantities(target))[:1] or choice_in(target)
    topic = keys_of(subject + rest + target) - keys_of(chosen)
    yield Claim(
        topic,
        "changed",
        keys_of(chosen),
        _kind(chosen),
        exclusive=bool(topic),
        former=keys_of(former),
    )


def _is_title(words: list[Word]) -> bool:
    return len(words) > 1 and words[0].text == "the" and words[1].kind == "word"
