"""Estimate how many tokens a model will read, without its tokeniser.

The estimate keeps replies within a budget, so it leans high. Text pays for each place where byte
pair encodings tend to cut. No rule looks ahead, so a longer prefix never costs less, and `clip`
can bisect.
"""

import re
from bisect import bisect_right
from functools import lru_cache
from math import ceil

_CHARS_PER_TOKEN = 4  # the usual rule of thumb, and so our floor
_ELLIPSIS = "…"

# The letters that often follow each letter in English. Other pairs suggest an id or a cipher.
_FOLLOWERS = {
    "a": "bcdfgiklmnprstuvwy", "b": "aeiloruy", "c": "acehiklortu", "d": "adeiorsuy",
    "e": "acdefgilmnprstvwxy", "f": "aefilortu", "g": "aeghilnorsu", "h": "aeiot",
    "i": "abcdefgklmnoprstvz", "j": "eou", "k": "eins", "l": "adeilopstuy", "m": "abeimopuy",
    "n": "acdefgiknostuvy", "o": "abcdfgiklmnoprstuvw", "p": "aehiloprstu", "q": "u",
    "r": "acdegiklmnorstuvy", "s": "acehikopstu", "t": "aehilorstuy", "u": "abcdegilmnprst",
    "v": "aeio", "w": "aehino", "x": "pt", "y": "eios", "z": "ae",
}  # fmt: skip
_RARE_PAIR = re.compile("|".join(f"{a}(?=[a-z])(?![{b}])" for a, b in _FOLLOWERS.items()))
_RARE_PAIR_COST = 90
_OUTSIDE_ASCII = re.compile(r"[^\x00-\x7f]")
_PUNCTUATION = r"[!-/:-@\[-`{-~]"

# In hundredths of a token for each match, set by comparing with cl100k_base and o200k_base.
_COSTS = {
    re.compile(r"[A-Z]+[a-z]*|[a-z]+"): 100,  # a word, or one hump of a name
    re.compile(r"[A-Z]"): 22,
    re.compile(r"[a-z](?<=[A-Za-z]{8})"): 15,
    re.compile(r"[0-9][0-9]{0,2}"): 108,
    re.compile(r"[0-9](?<=\s.)"): 100,  # a word takes in the space before it, but a number does not
    re.compile(f"{_PUNCTUATION}{_PUNCTUATION}*"): 100,
    re.compile(f"{_PUNCTUATION}(?={_PUNCTUATION})"): 70,
    re.compile(r"\r\n|\r|\n|\t|  {1,15}"): 100,
    re.compile(r"[\x00-\x08\x0b\x0c\x0e-\x1f\x7f]"): 100,
    re.compile(r" [^ -~]"): 50,
}
_COSTS_OUTSIDE_ASCII = {
    r"[\u0400-\u045f]": 75,  # Cyrillic
    r"[\u0080-\u03ff\u0460-\u07ff]": 150,
    r"[\u2010-\u2026]": 100,  # dashes, curly quotes and the ellipsis
    r"[\u3000-\u30ff]": 125,  # kana
    r"[\u0900-\u0aff\u0e00-\u0e7f\uac00-\ud7af]": 200,  # Indic, Thai, Hangul
    r"[\u0800-\u08ff\u0b00-\u0dff\u0e80-\u200f\u2027-\u2fff\u3100-\u4dff]": 300,
    r"[\ua000-\uabff\ud7b0-\uffff\U0001f000-\U0001faff]": 300,
    r"[\U00010000-\U0001efff\U0001fb00-\U0010ffff]": 400,  # a token for every byte
}


def count_tokens(text: str) -> int:
    """About as many tokens as `text` takes, and seldom fewer."""
    hundredths = sum(cost * len(pattern.findall(text)) for pattern, cost in _COSTS.items())
    hundredths += _RARE_PAIR_COST * len(_RARE_PAIR.findall(text.lower()))
    hundredths += sum(map(_cost_outside_ascii, _OUTSIDE_ASCII.findall(text)))
    return ceil(max(hundredths / 100, len(text) / _CHARS_PER_TOKEN))


def clip(text: str, max_tokens: int) -> str:
    """`text` if it fits in `max_tokens`; else the longest prefix that does, with an ellipsis."""
    if max_tokens < 0:
        raise ValueError(f"max_tokens cannot be negative, but is {max_tokens}")
    most_chars = max_tokens * _CHARS_PER_TOKEN
    if len(text) <= most_chars and count_tokens(text) <= max_tokens:
        return text
    lengths = range(min(len(text), most_chars))
    fitting = bisect_right(lengths, max_tokens, key=lambda n: count_tokens(text[:n] + _ELLIPSIS))
    return text[: fitting - 1] + _ELLIPSIS if fitting else ""


@lru_cache(maxsize=1 << 15)
def _cost_outside_ascii(char: str) -> int:
    if "\u4e00" <= char <= "\u9fff":  # everyday Han, taken to be that of GB 2312, is cheaper
        return 175 if char.encode("gb2312", "ignore") else 285
    return next((cost for chars, cost in _COSTS_OUTSIDE_ASCII.items() if re.match(chars, char)), 0)
