"""Whether two texts say the same.

Meaning cannot be judged safely from likeness: "3.1" is very like "3.10". So a text repeats another
only if they are equal once what never matters is taken out, and whatever else differs counts.
"""

import re
import unicodedata
from collections.abc import Iterable

from graphlore.text import wording as en
from graphlore.text.revisions import revises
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
_LAST_STOP = re.compile(r"(?:(?<=[^\s.])\.|(?<=[^\W\d])!|。)\Z")
_BOLD = re.compile(r"(?<!\S)\*\*(\w[^*]*)\*\*")
_PLAIN_COMMA = re.compile(r"(?i)(?<=[a-z])(?<!\bno)(?<!\bnot),(?= )")
_INDENT = re.compile(r"\n([ \t]*)(?=\S)")
_NUMERALS = {word: str(value) for word, value in en.NUMBERS.items() if word != "twice"}

# Words that can turn a statement around.
_DENIAL = re.compile(
    r"(?:not?|never|none|nor|neither|nobody|nothing|without|unless|except|against|avoid\w*|hardly"
    r"|rarely|seldom|few|fail\w*|stop\w*|false|wrong|instead|only|off|half|formerly|previously"
    r"|nicht|kein\w*|pas|non|may|might|maybe|perhaps|was|were|by)"
)
_SMALL_WORDS = (en.FILLER | en.COPULAS | {"you", "really"}) - {"all", "any", "only", "can"}
_LEAST_SHARED = 0.5


def words(text: str) -> list[str]:
    """What is left to compare, in its own letter case."""
    if len(text) > MAX_CHARS:
        return text.split()
    text = " ".join(unicodedata.normalize("NFC", text).replace("’", "'").split())
    text = _BOLD.sub(r"\1", _LAST_STOP.sub("", _LEAD_IN.sub("", text)))
    if "'" in text or "annot" in text:
        for short, whole in _SPELLED_OUT:
            text = short.sub(whole, text)
    kept = (word for word in _PLAIN_COMMA.sub("", text).split() if word.lower() != "the")
    return [_NUMERALS.get(word.lower(), word) for word in kept] or text.split()


def gist(text: str) -> str:
    """Equal for any two texts of which one `repeats` the other."""
    return " ".join(words(text)).replace("`", "").lower()


def repeats(one: str, other: str) -> bool:
    if gist(one) != gist(other) or _indents(one) != _indents(other):
        return False
    is_retyped = any(text.islower() or text.isupper() for text in (one, other))
    pairs = enumerate(zip(words(one), words(other), strict=False))
    return all(_is_one_word(a, b, is_retyped, is_first=not n) for n, (a, b) in pairs)


def agrees(one: str, other: str) -> bool:
    """Whether one has the other's words in their order, and adds no denial, number or name."""
    if max(len(one), len(other)) > MAX_CHARS or _indents(one) != _indents(other):
        return False
    short, long = sorted((_substance(one), _substance(other)), key=len)
    if not short or len(short) < _LEAST_SHARED * len(long) or one.count("?") != other.count("?"):
        return False
    added, rest = [], list(short)
    for word in long:
        if rest and word == rest[0]:
            del rest[0]
        else:
            added.append(word)
    return not rest and _are_harmless(added) and not (revises(one, other) or revises(other, one))


def _is_one_word(one: str, other: str, is_retyped: bool, is_first: bool) -> bool:
    """Letter case tells names apart, unless a whole text was typed in one case."""
    if one.replace("`", "") == other.replace("`", ""):
        return True
    if is_first and one[1:] == other[1:]:
        return one.isalpha()
    return (
        is_retyped and one.rstrip(".,:;").isalpha() and (len(one) > 2 or is_first or _is_small(one))
    )


def _is_small(word: str) -> bool:
    """A short word that is no unit, as Mb and MB are."""
    return word.lower() not in en.UNITS


def _indents(text: str) -> list[str]:
    """In code they carry meaning."""
    found = _INDENT.findall(text.strip())
    return found if any(found) else []


def _substance(text: str) -> list[str]:
    """Stems of plain words, and everything else as it is written."""
    found = []
    for number, written in enumerate(words(text)):
        word = written.rstrip(".;:") or written
        word = word.lower() if word.istitle() and word.isalpha() and not number else word
        if word not in _SMALL_WORDS:
            is_plain = word.isalpha() and word.islower() and not _DENIAL.fullmatch(word)
            found.append(terms(word)[-1] if is_plain and word.isascii() else word)
    return found


def _are_harmless(added: Iterable[str]) -> bool:
    return all(word.isalpha() and word.islower() and not _DENIAL.fullmatch(word) for word in added)
