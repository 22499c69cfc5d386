"""Estimate how many tokens a model will read, without its tokeniser.

The estimate keeps replies within a budget, so it leans high. Text pays for each place where byte
pair encodings tend to cut. No rule looks ahead, so a longer prefix never costs less, and `clip`
can bisect.
"""

import re
from bisect import bisect_right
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
_RARE_PAIR = "[a-z](?<=[a-z]{2})" + "".join(f"(?<!{a}[{b}])" for a, b in _FOLLOWERS.items())
_HAN = re.compile(r"[\u4e00-\u9fff]+")
_PUNCTUATION = r"[!-/:-@\[-`{-~]"

# In hundredths of a token for each match, set by comparing with cl100k_base and o200k_base.
_COSTS = [
    (re.compile(pattern), cost)
    for pattern, cost in [
        (r"[A-Z]+[a-z]*|[a-z]+", 100),  # a word, or one hump of a name
        (r"[A-Z]", 22),
        (r"(?<=[A-Za-z]{7})[a-z]", 15),
        (f"(?i:{_RARE_PAIR})", 90),
        (r"[0-9]{1,3}", 108),
        (r"\s[0-9]", 100),  # a word takes in the space before it, but a number does not
        (f"{_PUNCTUATION}+", 100),
        (f"(?<={_PUNCTUATION}){_PUNCTUATION}", 70),
        (r"\r?\n|\r|\t| {2,16}", 100),
        (r"[\x00-\x08\x0b\x0c\x0e-\x1f\x7f]", 100),
        (r" [^ -~]", 50),
        (r"[\u0400-\u045f]", 75),  # Cyrillic
        (r"[\u0080-\u03ff\u0460-\u07ff]", 150),
        (r"[\u2010-\u2026]", 100),  # dashes, curly quotes and the ellipsis
        (r"[\u3000-\u30ff]", 125),  # kana
        (r"[\u0900-\u0aff\u0e00-\u0e7f\uac00-\ud7af]", 200),  # Indic, Thai, Hangul
        (r"[\u0800-\u08ff\u0b00-\u0dff\u0e80-\u200f\u2027-\u2fff\u3100-\u4dff]", 300),
        (r"[\ua000-\uabff\ud7b0-\uffff\U0001f000-\U0001faff]", 300),
        (r"[\U00010000-\U0001efff\U0001fb00-\U0010ffff]", 400),  # a token for every byte
    ]
]


def count_tokens(text: str) -> int:
    """About as many tokens as `text` takes, and seldom fewer."""
    hundredths = sum(cost * len(pattern.findall(text)) for pattern, cost in _COSTS)
    hundredths += _han_cost(text)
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


def _han_cost(text: str) -> int:
    """Everyday characters, taken to be those of GB 2312, are cheaper than the rest."""
    han = "".join(_HAN.findall(text))
    everyday = len(han.encode("gb2312", "ignore")) // 2 if han else 0
    return 175 * everyday + 285 * (len(han) - everyday)
