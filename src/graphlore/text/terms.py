"""The one tokeniser: stored text and queries become the same plain terms, for either store.

A term holds only lower-case letters and digits (with the vowel signs of scripts that need them),
so no index splits it again and no query parser can read it as syntax.
"""

import re
import threading
import unicodedata
from collections.abc import Iterator
from functools import lru_cache
from itertools import groupby, pairwise

import Stemmer

from graphlore.text.stopwords import STOP_WORDS
from graphlore.text.unicode import nfkc

MAX_TERM_CHARS = 64

_CJK = (
    "\u1100-\u11ff\u3005-\u3007\u3040-\u30ff\u31f0-\u31ff\u3400-\u4dbf\u4e00-\u9fff"
    "\uac00-\ud7ff\uf900-\ufaff\U00020000-\U0003ffff"
)
# This reads folded text, where whatever is outside ASCII is a letter, a digit or a lone symbol.
_NAME = rf"[^\x00-/:-@\[-^`{{-\x7f{_CJK}]++"
_PIECE = re.compile(
    rf"(?P<cjk>[{_CJK}]+)"
    r"|(?P<language>[CcGg]\+\+|[CcFf]#(?![A-Za-z]))"
    rf"|(?P<compound>{_NAME}(?:['-](?![Cc](?:\+\+|#)){_NAME})*+)"
)
_LANGUAGES = {"c++": "cpp", "g++": "gpp", "c#": "csharp", "f#": "fsharp"}

_CLITIC = re.compile(r"(?:'(?:s|d|m|re|ve|ll)){1,2}\Z", re.IGNORECASE)
_NEGATED = {"ca": "can", "wo": "will", "sha": "shall", "ai": "is"}  # can't, won't, shan't, ain't

_HUMP = re.compile(
    r"_+|(?<=[a-z])(?=[A-Z])"
    r"|(?<=[A-Z0-9])(?=[A-Z][a-z])(?![A-Z]s(?![a-z]))"  # HTTP|Server, but not UR|Ls
)
# python3 and 15min are two words each; E0382 and a commit's hash are one.
_NUMBERED = re.compile(r"([A-Za-z]{2,}+)([0-9]++)|([0-9]++)([A-Za-z]{2,}+)")

# Marks that writers leave out at will: accents, Hebrew and Arabic vowels, variation selectors.
_OPTIONAL_MARKS = re.compile(
    "[\u0300-\u036f\u0591-\u05c7\u0640\u064b-\u065f\u0670\u1ab0-\u1aff\u1dc0-\u1dff"
    "\u20d0-\u20ff\ufe00-\ufe0f\ufe20-\ufe2f\U000e0100-\U000e01ef]"
)
# Characters that Unicode does not decompose, though people type them as plain ones.
_PLAIN = str.maketrans("đĐðÐøØłŁħĦıŧŦ’ʼ‐", "dDdDoOlLhHitT''-") | str.maketrans(
    {"æ": "ae", "Æ": "Ae", "œ": "oe", "Œ": "Oe", "þ": "th", "Þ": "Th", "ß": "ss", "\u200b": " "}
)

_per_thread = threading.local()


def terms(text: str) -> list[str]:
    """The terms of `text` in order, with repeats and stop words. Only blank text has none."""
    found: list[str] = []
    chunks = text.split()
    for chunk in chunks:
        found += _cached_terms(chunk) if len(chunk) <= MAX_TERM_CHARS else _chunk_terms(chunk)
    if found and any(_has_word(chunk) for chunk in chunks):
        return found
    # With no word to find it by, text is found by its punctuation too.
    symbols = "".join(chunks)
    visible = _OPTIONAL_MARKS.sub("", nfkc(symbols)).replace(" ", "")
    return [_symbol_term(char) for char, _ in groupby(visible or symbols)]


def query_terms(text: str) -> list[str]:
    """The distinct terms of `text` in order, without stop terms unless there are no others."""
    distinct = list(dict.fromkeys(terms(text)))
    return [term for term in distinct if term not in STOP_TERMS] or distinct


def _has_word(text: str) -> bool:
    return any(char.isalnum() for char in _fold(text))


def _chunk_terms(chunk: str) -> tuple[str, ...]:
    found: list[str] = []
    for piece in _PIECE.finditer(_fold(chunk)):
        written = piece.group()
        if piece.lastgroup == "cjk":
            found += [a + b for a, b in pairwise(written)] or [written]
        elif piece.lastgroup == "language":
            found.append(_LANGUAGES[written.lower()])
        elif _is_symbol(written[0]):
            if _symbol_term(written) not in found[-1:]:  # a rule of ───── counts once
                found.append(_symbol_term(written))
        else:
            found += [_stem(word) for word in _compound_words(written) if word]
    return tuple(found)


_cached_terms = lru_cache(maxsize=1 << 17)(_chunk_terms)


def _compound_words(compound: str) -> Iterator[str]:
    """The words of names joined by hyphens or apostrophes, then all of them as one."""
    compound = _CLITIC.sub("", compound)
    if compound.lower().endswith("n't") and (verb := compound[:-3].lower()).isalpha():
        yield from (_NEGATED.get(verb, verb), "not")
        return
    names = compound.replace("'", "-").split("-")
    for name in names:
        yield from _name_words(name)
    if len(names) > 1:
        yield "".join(names).replace("_", "")


def _name_words(name: str) -> list[str]:
    """The words of one identifier, then all of them as one."""
    words: list[str] = []
    for hump in filter(None, _HUMP.split(name)):
        numbered = _NUMBERED.fullmatch(hump)
        words += filter(None, numbered.groups()) if numbered else [hump]
    return [*words, "".join(words)] if len(words) > 1 else words


def _stem(word: str) -> str:
    if not hasattr(_per_thread, "stemmer"):  # a stemmer keeps state, so threads cannot share one
        _per_thread.stemmer = Stemmer.Stemmer("english", 0)
    lower = word.casefold().lower()  # casefold alone turns Cherokee to capitals
    stem: str = _per_thread.stemmer.stemWord(lower[:MAX_TERM_CHARS])
    return stem


def _fold(text: str) -> str:
    return text if text.isascii() else "".join(map(_fold_char, nfkc(text)))


@lru_cache(maxsize=1 << 15)
def _fold_char(char: str) -> str:
    """A letter without its accents, a symbol set apart, or a space for other punctuation."""
    if _is_symbol(char):
        return f" {char} "
    bare = _OPTIONAL_MARKS.sub("", unicodedata.normalize("NFD", char)).translate(_PLAIN)
    category = unicodedata.category(char)
    if category[0] in "LMN" or (bare and bare.isascii()):
        return unicodedata.normalize("NFC", bare)
    return "" if category == "Cf" else " "  # joiners and soft hyphens sit inside words


def _is_symbol(char: str) -> bool:
    # The range takes in emoji that are newer than this Python's tables.
    return unicodedata.category(char) == "So" or "\U0001f300" <= char <= "\U0001faff"


def _symbol_term(char: str) -> str:
    return f"u{ord(char):x}"


STOP_TERMS = frozenset(map(_stem, STOP_WORDS))
