"""Find the names in ordinary prose: `Redis`, `Dana Whitfield`, `the payments team`.

A name is a run of capitalised words, or a word or two that tell which service or team is meant.
"""

import re
from collections.abc import Collection, Iterator
from itertools import dropwhile, takewhile
from typing import NamedTuple

from graphlore.text.names.common_words import VAGUE, is_common, is_opener, word_set
from graphlore.text.names.entities import (
    MAX_ENTITIES,
    MAX_NAME_CHARS,
    MAX_WORDS,
    Entity,
    entity_key,
    extract,
)
from graphlore.text.sentences import sentences
from graphlore.text.stopwords import STOP_WORDS

MAX_CHARS_READ = 20_000
_MAX_SUBJECTS = 4
_MAX_SENTENCE_CHARS = 1000  # anything longer is data

_TOKEN = re.compile(
    r"`[^`]++`|\w{1,20}://[^\s)]*[\w/]|[A-Z]\.(?= )|['’]s\b"
    r"|[@.]?\w++(?:(?:[-./@+]|::|['’](?!s\b))\w++)*+(?:\(\)|\+\+|#)?|[^\s*]"
)
_TEAMS = frozenset({"team", "squad", "guild", "department"})
_SERVICES = word_set(
    "service microservice api app backend frontend server gateway proxy worker daemon database db "
    "cluster queue cache bucket pipeline platform dashboard module library package crate"
)
_HEADS = _TEAMS | _SERVICES
_KINDS = ("concept", "service", "team")  # the others are shapes, which `extract` finds
_AFTER_A_SUBJECT = frozenset({"is", "was", "has", "'s", "’s", ":", "(", ","})
_PARTICLES = word_set("of the de del della da di du la le van von der den bin ibn al mac")
_ENDS_A_LABEL = frozenset(":-–—]")
_IMAGE = re.compile(r"!\[[^\]\n]{0,200}+\]")
_OPENS_A_CLAUSE = frozenset(':-–—•|>"“([.!?#')


class Word(NamedTuple):
    """A word or a mark of a sentence. A name is one Word, however many it is written with."""

    text: str
    entity: Entity | None = None
    is_doubtful: bool = False  # its capitals may only be those of a first word, or of a label


def prose_sentences(text: str) -> Iterator[str]:
    """The sentences outside code blocks, headings and tables. Wrapped lines are joined."""
    lines: list[str] = []
    in_code = False
    for line in map(str.strip, _IMAGE.sub("", text[:MAX_CHARS_READ]).splitlines()):
        if line.startswith(("```", "~~~")):
            in_code = not in_code
        elif in_code or line.startswith(("# ", "##", "|", ">", "//")):
            lines.append("")
        elif lines and lines[-1] and _continues(lines[-1], line):
            lines[-1] += f" {line}"
        else:
            lines.append(line)
    for line in filter(None, lines):
        yield from (each for each in sentences(line) if len(each) <= _MAX_SENTENCE_CHARS)


def _continues(before: str, line: str) -> bool:
    if not line or not (line[0].isalpha() or line[0] in "`("):
        return False
    return line[0].islower() or (len(before) > 55 and before[-1] not in ".:!?")


def words_of(sentence: str, known: Collection[str] = ()) -> list[Word]:
    """Split a sentence into words and names. `known` has the keys of names in any letter case."""
    tokens, words, place = _TOKEN.findall(sentence), [], 0
    while place < len(tokens):
        size, word = _name_at(tokens, place, known) or (1, Word(tokens[place]))
        words.append(word)
        place += size
    return words


def names_in(text: str, known: Collection[str] = ()) -> list[Entity]:
    """The first MAX_ENTITIES distinct names, in order of appearance."""
    found: dict[str, Entity] = {}
    for sentence in prose_sentences(text):
        for word in words_of(sentence, known):
            if word.entity and word.entity.kind in _KINDS and not word.is_doubtful:
                found.setdefault(word.entity.key, word.entity)
    return list(found.values())[:MAX_ENTITIES]


def subjects_of(text: str, known: Collection[str] = ()) -> list[Entity]:
    """What a text is chiefly about: the names that open it, before anything is said of them."""
    words = words_of(next(prose_sentences(text[:1000]), ""), known)
    words = list(dropwhile(lambda w: not (w.entity or w.text[0].isalnum() or w.text == "("), words))
    if words and words[0].is_doubtful and not _is_a_subject(words[0].text, words[1:2]):
        return []
    words = list(_outside_brackets(words))
    opening = takewhile(lambda w: w.entity or not w.text.islower() or w.text in _PARTICLES, words)
    names = [word.entity for word in opening if word.entity and word.entity.kind != "url"]
    return list({name.key: name for name in names}.values())[:_MAX_SUBJECTS]


def _is_a_subject(opening: str, following: list[Word]) -> bool:
    """Not so in "Access tokens expire" or "Normally, they do"."""
    if " " in opening:
        return True
    after = following[0].text if following else ""
    return after in _AFTER_A_SUBJECT and not (after == "," and opening.endswith(("ly", "ed")))


def _outside_brackets(words: list[Word]) -> Iterator[Word]:
    depth = 0
    for word in words:
        depth = max(0, depth + (word.text == "(") - (word.text == ")"))
        if not depth:
            yield word


def _name_at(tokens: list[str], place: int, known: Collection[str]) -> tuple[int, Word] | None:
    """The longest name that starts here, with its number of tokens."""
    token, before = tokens[place], tokens[place - 1] if place else "."
    opens = before in _OPENS_A_CLAUSE or not (before.isascii() or before[0].isalpha())
    may_describe = before.lower() in ("the", "our") or (
        opens and token[0].isupper() and not is_opener(token)
    )
    recognised = _recognised(tokens, place, known) if known else 0
    described = _described(tokens, place) if may_describe else 0
    size = max(described, recognised, _capitalised(tokens, place, opens))
    if size < 2 and (shaped := _shaped(token)):
        return 1, Word(token, shaped)
    name = " ".join(tokens[place : place + size])
    if not 1 < len(name) <= MAX_NAME_CHARS or not name.isprintable():
        return None
    head = tokens[place + size - 1].lower() if size > 1 else ""
    kind = "team" if head in _TEAMS else "service" if head in _SERVICES else "concept"
    after = tokens[place + size] if place + size < len(tokens) else ":"
    is_a_label = kind == "concept" and after in _ENDS_A_LABEL and any(map(is_common, name.split()))
    is_doubtful = opens and (size == 1 or is_a_label) and not recognised
    return size, Word(name, Entity(name, kind, entity_key(name)), is_doubtful)


def _shaped(token: str) -> Entity | None:
    """The file, symbol or acronym that the whole token is."""
    if len(token) < 2 or (token.isalpha() and token.islower()):
        return None
    key = entity_key(token)
    return next((each for each in extract(token) if key in (each.key, f"{each.key}s")), None)


def _recognised(tokens: list[str], place: int, known: Collection[str]) -> int:
    sizes = range(min(MAX_WORDS, len(tokens) - place), 0, -1)
    return next((n for n in sizes if " ".join(tokens[place : place + n]).casefold() in known), 0)


def _described(tokens: list[str], place: int) -> int:
    """The size of a name such as `billing service` or `data platform team`, or else 0."""
    size = 0
    for count, token in enumerate(tokens[place : place + 3]):
        word = token.lower()
        if count and word in _HEADS:
            size = count + 1
        elif size or not _can_describe(word) or (count and word.endswith("s")):
            break
    if not size:
        return 0
    # "The Redis cache" is Redis, but "the Billing service" is the billing service.
    is_a_product = not tokens[place + size - 2].islower()
    return 0 if is_a_product and tokens[place + size - 1] not in (*_TEAMS, "service") else size


def _can_describe(word: str) -> bool:
    is_a_word = len(word) > 1 and word[0].isalpha() and word.replace("-", "").isalnum()
    return is_a_word and word not in STOP_WORDS and word not in VAGUE and not word.endswith("ed")


def _capitalised(tokens: list[str], place: int, opens: bool) -> int:
    """The size of the run of capitalised words that starts here, or 0 if it is no name."""
    first = tokens[place]
    if not _is_capitalised(first) or first.lower() in STOP_WORDS or (opens and is_opener(first)):
        return 0
    size = 1
    for count, token in enumerate(tokens[place + 1 : place + MAX_WORDS], 2):
        if _is_capitalised(token) and (token == "I" or token.lower() not in STOP_WORDS):
            size = count if token != "I" or not _is_a_verb(tokens[place + count :][:1]) else size
        elif token.lower() not in _PARTICLES or (size == 1 and is_common(first)):
            break
    run = [token for token in tokens[place : place + size] if token.lower() not in _PARTICLES]
    is_shouted = all(token.isupper() for token in run)
    return 0 if is_shouted or all(map(is_common, run)) else size


def _is_a_verb(following: list[str]) -> bool:
    """Whether the word after `I` makes that a pronoun, and not a number."""
    return any(word.islower() and word not in ("of", "and", "was", "is") for word in following)


def _is_capitalised(token: str) -> bool:
    if not token[0].isupper():
        return False
    if "-" in token:  # Jean-Paul, but not Redis-backed
        return all(part.isalpha() and part[0].isupper() for part in token.split("-"))
    return token.replace("'", "").replace("’", "").removesuffix(".").isalnum()
