"""One kind of secret. Patterns run on RE2, whose time is linear in the text."""

import math
import re
from collections import Counter
from collections.abc import Iterator, Sequence
from functools import cache
from typing import Any, NamedTuple

from graphlore.features.privacy.detection.values import is_placeholder, is_secret
from graphlore.features.privacy.detection.view import Span

_NAME_CHARS = b"abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_.-"


class Rule(NamedTuple):
    id: str
    keywords: Sequence[str]  # in lower case; a text with none of them is not searched
    pattern: str
    group: int | None = None  # by default the first that matched, or else the whole match
    entropy: float = 0  # bits a character, which a secret exceeds
    harmless_values: Sequence[str] = ()
    harmless_matches: Sequence[str] = ()  # these also see the name before the value
    stopwords: str = ""  # a pattern; a value in which it occurs, in lower case, is harmless
    sureness: int | None = None  # if given, the value is judged like that of so sure a name
    is_command: bool = False  # then it is also found as a list: `["mysql", "-p…"]`
    # A short pattern that occurs in every match. Where the keywords are everyday words, it spares
    # a hook the loading of RE2.
    needs: str = ""

    def secrets_in(self, text: str, ascii: bytes) -> Iterator[Span]:
        """`ascii` has one byte for each character of `text`."""
        if self.needs and not re.search(self.needs.encode(), ascii):
            return
        pattern = _compiled(self.pattern)
        groups = [*range(1, pattern.groups + 1), 0] if self.group is None else [self.group]
        if self.is_command:
            ascii = re.sub(rb"""["'], ?["']""", lambda gap: b" " * len(gap[0]), ascii)
        for match in pattern.finditer(ascii):
            start, end = next(span for span in map(match.span, groups) if span[0] >= 0)
            value = text[start:end]
            before = ascii[max(0, match.start() - 50) : match.start()]
            named = before[len(before.rstrip(_NAME_CHARS)) :] + match.group()
            if not is_placeholder(value) and not self._is_harmless(value, ascii[start:end], named):
                yield start, start + len(value.rstrip("."))  # a full stop is the sentence's

    def _is_harmless(self, value: str, ascii: bytes, match: bytes) -> bool:
        return (
            (self.sureness is not None and not is_secret(value.rstrip("."), self.sureness))
            or (self.entropy > 0 and _entropy(value) <= self.entropy)
            or any(_compiled(pattern).search(ascii) for pattern in self.harmless_values)
            or bool(self.stopwords and _compiled(self.stopwords).search(ascii.lower()))
            or any(_compiled(pattern).search(match) for pattern in self.harmless_matches)
        )


@cache
def _compiled(pattern: str) -> Any:
    import re2  # late: a hook waits for this, and most texts hold no rule's keyword

    options = re2.Options()
    options.log_errors = False  # it would report each change to a slower, still linear, engine
    return re2.compile(pattern.encode(), options)


def _entropy(value: str) -> float:
    shares = [count / len(value) for count in Counter(value).values()]
    return -sum(share * math.log2(share) for share in shares)
