"""Decide whether two texts say the same.

Similarity is not a safe test: "3.1" is very like "3.10". So two texts are duplicates only if they
are equal after removing differences that never matter.
"""

import re
import unicodedata
from collections.abc import Iterable
from functools import lru_cache

from graphlore.text.statements import vocabulary as en
from graphlore.text.statements.revisions import revises
from graphlore.text.terms import terms

MAX_CHARS = 4000  # of a longer text, only the spacing is taken out

_LEAD_IN = re.compile(
    r"(?i)\A(?:(?:please )?(?:remember|note)(?: that |: )|(?:fyi|reminder)[:,] |please )"
)
_SPELLED_OUT = [
    (re.compile(short, re.IGNORECASE), whole)
    for short, whole in (
        (r"\b(can)(?:'t|not)\b", r"\1 not"),
        (r"\bwon't\b", "will not"),
        (r"(?<=\w)n't\b", " not"),
        (r"\b(we|you|they)'re\b", r"\1 are"),
    )
]
_BOLD = re.compile(r"(?<!\S)\*\*(\w[^*]*)(?<! )\*\*(?![\w/])")
# Any other comma may count: "retry never, fail" is not "retry, never fail".
_IDLE_COMMA = re.compile(r"(?i)\A([io]n [a-z]{2,}),(?= )|,(?= (?:but|so|because) )")
_JOINING_COMMA = re.compile(r",(?= (?:and|or) )")
_QUOTED = re.compile(r"""`([^`]+)`|"([^"]*)"|“([^“”]*)”|(?<!\w)'([^']*)'(?!\w)""")
_UNIT = re.compile(r"(?i)[a-z]{1,3}|[kmgt]i?b(?:ps|its?)")  # if it follows a number
_NUMERALS = {word: str(value) for word, value in en.NUMBERS.items() if word != "twice"}

# Words that can turn a statement around.
_DENIAL = re.compile(
    r"(?:not?|never|none|nor|neither|nobody|nothing|without|unless|except|against|avoid\w*|hardly"
    r"|rarely|seldom|few|fail\w*|stop\w*|false|wrong|instead|only|off|half|formerly|previously"
    r"|nicht|kein\w*|nie\w*|ne|pas|jamais|non|nunca|niet|geen|inte|ikke"
    r"|may|might|maybe|perhaps|was|were|by)"
)
_SMALL_WORDS = (en.FILLER | en.COPULAS | {"you", "really"}) - {"all", "any", "only", "can"}
_LEAST_SHARED = 0.5


def gist(text: str) -> str:
    """A key for grouping texts. It is equal for any two of which one `repeats` the other."""
    return " ".join(_words(text)).replace("`", "").lower()


def repeats(one: str, other: str) -> bool:
    if gist(one) != gist(other):
        return False
    if _is_laid_out(one) or _is_laid_out(other):
        return _lines(one) == _lines(other)
    return _quote_alike(one, other) and _name_alike(one, other)


def agrees(one: str, other: str) -> bool:
    """Whether one has the other's words in their order, and adds no denial, number or name."""
    if max(len(one), len(other)) > MAX_CHARS or one.count("?") != other.count("?"):
        return False
    short, long = sorted((_substance(one), _substance(other)), key=len)
    if not short or len(short) < _LEAST_SHARED * len(long):
        return False
    added, rest = [], list(short)
    for word in long:
        if rest and word == rest[0]:
            del rest[0]
        else:
            added.append(word)
    if rest or not _are_harmless(added) or not _quote_alike(one, other):
        return False
    if "or" in added and _words(one).count("and") != _words(other).count("and"):
        return False
    if _indents(one) != _indents(other) or (not added and _is_laid_out(one) != _is_laid_out(other)):
        return False
    return not (revises(one, other) or revises(other, one))


@lru_cache(maxsize=8)  # one write asks for the same text's several times
def _words(text: str) -> tuple[str, ...]:
    """What is left to compare, in its own letter case."""
    if len(text) > MAX_CHARS:
        return tuple(text.split())
    text = " ".join(unicodedata.normalize("NFC", text).replace("’", "'").split())
    text = _without_last_stop(_LEAD_IN.sub("", text))
    if "**" in text:
        text = _BOLD.sub(r"\1", text)
    if "," in text:
        text = _IDLE_COMMA.sub(r"\1", text)
    if "'" in text or "annot" in text:
        text = " ".join(map(_spelled_out, text.split()))
    said = text.split()
    kept = [word for word in said[:-1] if word.lower() != "the"] + said[-1:]
    return tuple(
        word if n and word.istitle() else _NUMERALS.get(word.lower(), word)  # "Capital One"
        for n, word in enumerate(kept)
    )


def _spelled_out(word: str) -> str:
    if "'" in word or "annot" in word.lower():
        for short, whole in _SPELLED_OUT:
            word = short.sub(whole, word)
    return word


def _without_last_stop(text: str) -> str:
    """Remove the closing punctuation, except where it is code, as in `pip install .` or `save!`."""
    before, last = text[-2:-1], text[-1:]
    is_shouted = last == "!" and before.isalpha() and text.isupper()
    return text[:-1] if is_shouted or (last in ".。" and before not in " .") else text


def _is_laid_out(text: str) -> bool:
    """Whether it is code, a list or a table, in which line breaks and indents carry meaning."""
    lines = _lines(text)
    return len(lines) > 2 or any(line[0].isspace() or "\t" in line for line in lines)


def _lines(text: str) -> list[str]:
    return list(filter(None, map(str.rstrip, text.strip().splitlines())))


def _indents(text: str) -> list[int]:
    found = [len(line) - len(line.lstrip()) for line in _lines(text)]
    return found if any(found) else []


def _quote_alike(one: str, other: str) -> bool:
    """Whether everything that either text quotes is in the other, exactly."""
    return all(
        "".join(quoted) in there
        for here, there in ((one, other), (other, one))
        for quoted in _QUOTED.findall(here)
    )


def _name_alike(one: str, other: str) -> bool:
    """Letter case tells names apart, unless it opens a text or a whole text was retyped."""
    cases = {_case_of(one), _case_of(other)}
    is_retyped, before = len(cases) == 2 and None not in cases, ""
    for a, b in zip(_words(one), _words(other), strict=False):
        if a.replace("`", "") != b.replace("`", ""):
            is_unit = before[-1:].isdigit() and _UNIT.fullmatch(a.rstrip(".,:;"))
            opens = not before and a[1:] == b[1:] and (_opens(one, a) or _opens(other, b))
            if is_unit or not ((opens or is_retyped) and _is_plain(a) and _is_plain(b)):
                return False
        before = a
    return True


def _case_of(text: str) -> str | None:
    """How it was typed, if its opening shows that."""
    opening = text.lstrip()[:2]
    if not opening[:1].isalpha() or opening.lower() == opening.upper():
        return None
    if text.islower() or text.isupper():
        return "lower" if text.islower() else "upper"
    return "sentence" if opening.istitle() else None


def _opens(text: str, word: str) -> bool:
    return word[0].isupper() and text.lstrip().lstrip("*").startswith(word)


def _is_plain(written: str) -> bool:
    """Whether it is an ordinary word, unlike `getUser`, `-D` or `N`."""
    word = written.rstrip(".,:;")
    is_humped = word[:1].islower() and not word.islower()
    return word.isalpha() and not is_humped and (len(word) > 1 or word in "aAiI")


@lru_cache(maxsize=8)
def _substance(text: str) -> tuple[str, ...]:
    """Stems of plain words, and everything else as it is written."""
    found: list[str] = []
    for number, written in enumerate(_words(_JOINING_COMMA.sub("", text))):
        word = written.rstrip(".;:!" if written[:-1].isalpha() else ".;:") or written
        word = word.lower() if word.istitle() and word.isalpha() and not number else word
        if word == "am" and found and found[-1][-1].isdigit():
            found[-1] += word
        elif word not in _SMALL_WORDS:
            is_plain = word.isalpha() and word.islower() and not _DENIAL.fullmatch(word)
            found.append(terms(word)[-1] if is_plain and word.isascii() else word)
    return tuple(found)


def _are_harmless(added: Iterable[str]) -> bool:
    """Whether adding these words cannot change a meaning. Words in another script might."""
    return all(
        word.isascii() and word.isalpha() and word.islower() and not _DENIAL.fullmatch(word)
        for word in added
    )
