"""Detect whether a text asks a question, tells a time or a deed, or has a number or a name."""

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
# A quotation, or a capital after a word in lower case: not "Thanks, Ann" or "Hey Ann".
_NAME = re.compile(r"\b[a-z]++ [\"“']?[A-Z][A-Za-z]|[\"“]\w")
_DEED = re.compile(
    r"\b(?:I|[Ww]e)(?:['’]ve)? (?:\w++ )?(?:\w++(?<=\wed)"
    r"|been|bought|built|did|found|gave|got|had|made|met|ran|saw|took|went|won|wrote)\b"
)


class Trait(IntFlag):
    ASKS = 1
    TELLS_TIME = 2
    HAS_NUMBER = 4
    HAS_NAME = 8
    TELLS_DEED = 16  # something that the speaker did, as in "we moved" or "I just bought"


def traits(text: str) -> int:
    lower = text.lower()
    return int(
        Trait.ASKS * ("?" in text)
        + Trait.TELLS_TIME * bool(_TIME.search(lower))
        + Trait.HAS_NUMBER * bool(_NUMBER.search(lower))
        + Trait.HAS_NAME * bool(_NAME.search(text))
        + Trait.TELLS_DEED * bool(_DEED.search(text))
    )
