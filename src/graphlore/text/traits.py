"""Detect whether a text asks a question, tells a time or has a number."""

import re
from enum import IntFlag

from graphlore.text.times.spans import MONTHS, NUMBERS, WEEKDAYS

_CALENDAR_WORDS = "|".join(word for word in (*MONTHS, *WEEKDAYS) if word != "may")
_TIME = re.compile(
    rf"\b(?:yesterday|today|tonight|tomorrow|ago|recently|{_CALENDAR_WORDS}"
    r"|(?:last|next|this|past) (?:night|week|weekend|month|year|summer|winter|spring|fall|autumn)"
    r"|(?:19|20)\d\d|(?:day|week|month|year)s)\b"
)
_NUMBER = re.compile(rf"\b(?:\d+|{'|'.join(NUMBERS[1:])})\b")


class Trait(IntFlag):
    ASKS = 1
    TELLS_TIME = 2
    HAS_NUMBER = 4


def traits(text: str) -> int:
    text = text.lower()
    return int(
        Trait.ASKS * ("?" in text)
        + Trait.TELLS_TIME * bool(_TIME.search(text))
        + Trait.HAS_NUMBER * bool(_NUMBER.search(text))
    )
