"""Characters that a model reads and a person does not see, in any text."""

import re
import unicodedata
from collections.abc import Iterator

from graphlore.features.skills.signs import Sign

_INVISIBLE = re.compile(
    "[\x00-\x08\x0b\x0e-\x1f\x7f-\x9f\u00ad\u034f\u115f\u1160\u180e\u200b-\u200f\u202a-\u202e"
    "\u2060-\u206f\u3164\ufe00-\ufe0f\ufeff\uffa0\ufff9-\ufffb\U000e0000-\U000e0fff]+|\r(?!\n|$)"
)
# Emoji and some scripts are spelled with these.
_SPELLING = re.compile("[\ufe0e\ufe0f]?[\u200c\u200d]?|[\u200e\u200f]")


def scan(text: str) -> Iterator[Sign]:
    for number, line in enumerate(text.split("\n"), 1):
        for run in _INVISIBLE.finditer(line):
            beside = line[max(0, run.start() - 1) : run.start()] + line[run.end() : run.end() + 1]
            if beside.isascii() or not _SPELLING.fullmatch(run[0]):
                name = unicodedata.name(run[0][0], "a control character")
                yield Sign("hidden-text", number, f"it holds U+{ord(run[0][0]):04X}, {name}")
                break
