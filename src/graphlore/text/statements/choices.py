"""Find what a text says is in use, and what it says was given up.

`claims` needs a whole clause that it can parse. This looks only for a choice and its purpose, so it
also reads an announcement such as "Artifactory is being shut down" or "use pnpm instead of npm".
"""

import re
from collections.abc import Iterator
from functools import lru_cache
from itertools import pairwise
from typing import NamedTuple

from graphlore.text.sentences import sentences
from graphlore.text.statements import vocabulary as en
from graphlore.text.statements.phrases import keys_of
from graphlore.text.statements.vocabulary import Word, read_words
from graphlore.text.stopwords import STOP_WORDS

_LONGEST_SENTENCE = 400
_MOST_WORDS = 3  # of a choice that has no name


def _pattern(text: str) -> re.Pattern[str]:
    return re.compile(text, re.IGNORECASE)


def _keys(listed: str) -> frozenset[str]:
    return keys_of(read_words(listed))


_USING = _keys("use using prefer choose chose chosen adopt pick standardise standardize")
# Verbs that only tie a purpose to its choice, so that any of them may stand for another.
_PLACING = _USING | _keys(
    """go goes going live run running host deploy store keep kept save serve publish upload push
    send sent ship post write written build built handle manage track put install route report
    file log format lint render generate done happen land move switch migrate change"""
)
_WHOLES = _keys("server service instance cluster account contract library package tool legacy")
_LEADS = frozenset({"to", "on", "in", "into", "at", "with", "via", "through", "by", "from"})
_ARTICLES = frozenset({"a", "an", "the", "this", "that", "these", "those", "my", "your"})
_AFTER_A_PHRASE = STOP_WORDS | en.PREPOSITIONS | en.CHANGE_MARKERS
_ASIDES = STOP_WORDS | en.FILLER | en.ANNOUNCERS | en.CHANGE_MARKERS | en.PREPOSITIONS
_ASIDES |= {
    word.text
    for word in read_words(
        """decided agreed remember let lets ok okay btw heads up never avoid everything everywhere
        fully completely entirely altogether new old project repo repository codebase"""
    )
}

_UNSETTLED = _pattern(
    r"\?|\b(?:if|unless|whether|maybe|perhaps|might|could|would|probably|consider\w*|propos\w+"
    r"|suggest\w*|think\w*|plan(?:s|ned|ning)? to|tried|try|soon|eventually|temporar\w+|for now"
    r"|this (?:time|once|one)|next (?:week|month|quarter|year|sprint)|not yet|used to|todo)\b"
)
_PLAINER = [
    (_pattern(pattern), plain)
    for pattern, plain in (
        (r"[`*\"“”]|\([^()]*\)", ""),
        (r"n['’]t\b|(?<=\bdo)nt\b", " not"),
        (r"['’]re\b", " are"),
        (r"['’]s (?=going away|gone|dead|being|been)", " is "),
        (r"['’](?:s|ve|ll)\b", ""),
        (r"\b(?:decided on|settled on|went with|(?:are|am) going with)\b", "use"),
        (r"\bwe are not (?:on|using) (\S+(?: \S+)?) any ?more\b", r"we stopped using \1"),
        (r"\b(?:from now on|going forward|these days|from today|as of \w+)\b,?", "now"),
        (r"\b(?:yesterday|today|(?:last|this) (?:week|month|year|sprint|quarter))\b,?", ""),
        (r"\bno longer\b|\bany (?:more|longer)\b", "not"),
        (r"\bstopped (?!using )(?=\w+ing\b)", "not "),
        (r"\bswapped(?: out)? for\b", "replaced by"),
        (r",? in favou?r of\b", " and we use"),
        (
            r"^(\S+(?: \S+)?) (?:now replaces|replaces|has replaced|supersedes) ",
            r"use \1 instead of ",
        ),
        (r"^((?:for|in|on|instead of|rather than) [^,]+), (.+)", r"\2 \1"),
    )
]
_CLAUSE_END = _pattern(
    r"[;:] |,? (?:so|but) |, (?:and )?(?!not )| and (?=we |now |are |is )| [-–—]+ |—"
    r"| (?=(?:because|since|which|when|after|until) )"
)
_DEPENDS = _pattern(r"(?:because|since|which|when|after|until) ")
_NEGATION = _pattern(r"\b(?:not|never|avoid|no more)\b")
ADDITION = _pattern(r"\b(?:also|too|as well|additionally|can now)\b")

_END = r"(?= (?:to|for|with|in|on|as|at|by|and|now|anymore|onto|over|from|here)\b|,|$)"
_FORMER = rf"(?P<former>[^,]{{1,60}}?){_END}"
_MOVED = (
    r"\b(?:mov(?:e|ed|ing)|switch(?:ed|ing)?|migrat(?:e|ed|ing)|chang(?:ed|ing)|ported"
    r"|transition(?:ed|ing)|shift(?:ed|ing)|upgraded|renamed)"
)
_ENDED = (
    r"(?:shut(?:ting)? ?down|retired|deprecated|decommissioned|sunset(?:ted)?|discontinued"
    r"|phased out|going away|gone|out$|dead|obsolete|end.of.life|EOL|banned|abandoned"
    r"|not (?:used|in use|maintained))"
)
_REMOVED = r"(?:removed|dropped|replaced|superseded|turned off|switched off|closed|cancell?ed)"
_DROPPED = (
    r"\b(?:dropped|dropping|ditched|ditching|retired|retiring|abandoned|removed|deprecated"
    r"|decommissioned|shut(?:ting)? down|phas(?:ed|ing) out|got rid of|gave up on"
    r"|(?:ripped|tore) out|deleted|uninstalled|done with|cancell?ed"
    r"|(?:stop|stopped|quit) using)"
)
_HAS_ENDED = (
    rf"(?:(?:is|are|was|were|got|has|have|will)(?: (?:be|been|being|getting|now))* {_ENDED}"
    rf"|(?:was|were|got|will be|(?:is|are) being|(?:has|have) been) {_REMOVED}|shut down$)"
)
_INSTEAD = r"(?:\b(?:instead of|rather than|in place of)|, not)(?: using| to| on| in)?"
# Each names what was given up, with the words that stand for the match in the rest of the clause.
_GIVING_UP = [
    (_pattern(pattern), kept)
    for pattern, kept in (
        (rf"{_INSTEAD} {_FORMER}", ""),
        (rf"^(?P<former>[^,]{{1,60}}?) {_HAS_ENDED}\b", ""),
        (rf"{_MOVED}((?: [^ ,]+){{0,5}}?) (?:away from|off of|off|from) {_FORMER}", r"moved\1"),
        (rf"\b(?:replac(?:e|ed|ing)|swapped(?: out)?) {_FORMER} (?:with|by|for)\b", "use"),
        (rf"{_DROPPED} (?!by |in |for |from |on |at |as ){_FORMER}", ""),
    )
]
_IS_NEW = _pattern(rf"\b(?:now|nowadays|henceforth|instead)\b|{_MOVED}\b")
_SERVES = _pattern(r"^(\S+(?: \S+)?) (?:is (?:now )?our|(?:now )?(?:handles|hosts|powers)) (.+)")
# A quick test for a text that may report a change.
ANNOUNCES = _pattern(
    r"\b(?:now|instead|rather than|in place of|no longer|any ?more|going forward|shut|retir|deprec"
    r"|decommis|sunset|discontin|phas(?:ed|ing) out|going away|obsolete|end.of.life|abandon|ditch"
    r"|dropp|replac|swapped|mov(?:ed|ing)|switch|migrat|chang(?:ed|ing)|stop(?:ped)? \w+ing"
    r"|(?:turned|switched) off|(?:ripped|tore) out|got rid of)"
)


class Choice(NamedTuple):
    """Something that is used, or was, and what for."""

    value: frozenset[str]
    purpose: frozenset[str]
    verb: str = ""  # one of _PLACING, or none
    lead: str = ""  # the word before the value: to run *on* something is not to run *in* it
    kind: str = "word"  # or "name" or "path"
    is_new: bool = False  # it is said to take another's place
    is_denied: bool = False  # it was given up by a plain "not", which may be only an exception


class Choices(NamedTuple):
    made: tuple[Choice, ...]
    given_up: tuple[Choice, ...]


@lru_cache(maxsize=4096)
def choices(text: str) -> Choices:
    made: list[Choice] = []
    given_up: list[Choice] = []
    for sentence in sentences(text):
        if len(sentence) > _LONGEST_SENTENCE or _UNSETTLED.search(sentence):
            continue
        sentence = " ".join(sentence.split()).rstrip(".!")
        for pattern, plain in _PLAINER:
            sentence = pattern.sub(plain, sentence)
        read = [_read_clause(" ".join(part.split())) for part in _CLAUSE_END.split(sentence)]
        ended = [choice for clause in read for choice in clause.given_up]
        has_changed = any(not choice.is_denied for choice in ended)
        for choice in (choice for clause in read for choice in clause.made):
            made.append(choice._replace(is_new=True) if has_changed else choice)
        given_up += ended
    return Choices(tuple(made), tuple(given_up))


def _read_clause(clause: str) -> Choices:
    depends = _DEPENDS.match(clause)
    clause = clause[depends.end() :] if depends else clause
    for pattern, kept in _GIVING_UP:
        found = pattern.search(clause)
        if found and not _NEGATION.search(f"{clause[: found.start()]} {found['former']}"):
            rest = f"{clause[: found.start()]} {found.expand(kept)} {clause[found.end() :]}"
            words = read_words(rest)
            successors = [c for c in _choices_in(words) if c.verb or c.lead in ("by", "with")]
            made = _the_main(successors)
            purpose = made[0].purpose if made else _purpose(_without_dates(words))
            if not (made or words[1:]) and found[0].lower().startswith(("instead", "rather")):
                purpose = frozenset()  # in "pnpm instead of npm", the one word is the successor
            return Choices(made, _former(found["former"], purpose))
    if depends:
        return Choices((), ())
    words = read_words(_SERVES.sub(r"\2 use \1", clause))
    found_in = list(_choices_in(words))
    if _NEGATION.search(clause):
        return Choices(
            (), tuple(map(_denied, _the_main([c for c in found_in if c.verb or c.kind == "name"])))
        )
    is_new = bool(_IS_NEW.search(clause)) and not ADDITION.search(clause)
    return Choices(tuple(choice._replace(is_new=is_new) for choice in found_in), ())


def _former(written: str, purpose: frozenset[str]) -> tuple[Choice, ...]:
    """To drop "the Postgres index" is not to drop Postgres, but "the Jenkins server" is Jenkins."""
    phrase = read_words(f"of {written}")[1:]  # so that a capital marks its first word as a name
    if (choice := _choice(phrase, purpose)) is None:
        return ()
    return (choice._replace(purpose=purpose | (_purpose(phrase) - choice.value - _WHOLES)),)


def _choices_in(words: list[Word]) -> Iterator[Choice]:
    """Each phrase that follows a word such as "use", "to" or "with"."""
    verb = ""
    for at, word in enumerate(words):
        is_verb = word.key in _PLACING and word.kind == "word"
        following = words[at + 1].text if at + 1 < len(words) else ""
        if is_verb and following not in en.COPULAS:
            verb = "use" if word.key in _USING else word.key
        takes_object = word.key in _USING or word.text == "run"
        if not (takes_object or word.text in _LEADS or word.text in en.COPULAS):
            continue
        end = at + 1
        while end < len(words) and not _ends_phrase(words[end], is_first=end == at + 1):
            end += 1
        lead = "use" if takes_object else word.text
        if choice := _choice(words[at + 1 : end], _purpose(words[:at] + words[end:])):
            yield choice._replace(verb=verb, lead="is" if lead in en.COPULAS else lead)


def _ends_phrase(word: Word, is_first: bool) -> bool:
    if word.text in _ARTICLES or word.text == "our":
        return not is_first
    is_verb = is_first and word.key in _PLACING and word.kind == "word"
    return is_verb or word.text in _AFTER_A_PHRASE


def _choice(phrase: list[Word], purpose: frozenset[str]) -> Choice | None:
    """The phrase's names, with their versions; or all of it, if it is short."""
    words = [word for word in phrase if word.key and word.text not in _ASIDES]
    if names := [word for word in words if word.kind in ("name", "path")]:
        versions = [word for word in words if word.kind == "number"]
        return Choice(keys_of(names + versions), purpose, kind=names[0].kind)
    if not words or len(words) > _MOST_WORDS or words[0].is_quantity:
        return None
    is_common_noun = len(words) == 1 and phrase[0].text in _ARTICLES  # "a list" could be any list
    if (is_common_noun and not purpose) or any(word.text in en.QUALITIES for word in words):
        return None
    return Choice(keys_of(words), purpose)


def _purpose(words: list[Word]) -> frozenset[str]:
    """What a choice is for. A word such as "builds" is a noun if another verb follows it."""
    verbs = [word for word in words if word.key in _PLACING]
    nouns = [word for word in verbs[:-1] if word.text.endswith("s") and word.key not in _USING]
    for before, word in pairwise(words):
        if before.text in ("for", "the", "our") or (before in verbs and word.text.endswith("s")):
            nouns.append(word)
    kept = (word for word in words if word not in verbs or word in nouns)
    return keys_of(word for word in kept if word.text not in _ASIDES)


def _without_dates(words: list[Word]) -> list[Word]:
    return [word for word in words if word.kind not in ("weekday", "date")]


def _the_main(found: list[Choice]) -> tuple[Choice, ...]:
    """Of a clause's choices, the one that it is about: the first with a name, or else the first."""
    return tuple(sorted(found, key=lambda choice: choice.kind == "word")[:1])


def _denied(choice: Choice) -> Choice:
    """To forbid pushing to main is not to give up main."""
    purpose = choice.purpose or frozenset({choice.verb} - {"use"})
    return choice._replace(purpose=purpose, is_denied=True)
