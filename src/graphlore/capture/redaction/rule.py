"""One kind of secret. Patterns run on RE2, whose time is linear in the text."""

import math
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cache
from typing import Any

import re2

Span = tuple[int, int]

_NAME_CHARS = b"abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_.-"
# What stands in for a secret: a variable, a template's slot, dots or stars, or our own mask.
_PLACEHOLDER = (
    r"^(?:\$[A-Za-z_]+\d?|\$\d|\$[({].*|\{.*\}|\{\{.*|%\w+%|%\(?\w*\)?s|<.*>|<[\w-]+|[*.xX…•]+)$"
    r"|^\[REDACTED"
)


@dataclass(frozen=True)
class Rule:
    id: str
    keywords: Sequence[str]  # in lower case; a text with none of them is not searched
    pattern: str
    group: int | None = None  # by default the first that matched, or else the whole match
    entropy: float = 0  # bits a character, which a secret exceeds
    harmless_values: Sequence[str] = ()
    harmless_matches: Sequence[str] = ()  # these also see the name before the value
    stopwords: Sequence[str] = ()

    def secrets_in(self, text: bytes) -> Iterator[Span]:
        pattern = compiled(self.pattern)
        groups = [*range(1, pattern.groups + 1), 0] if self.group is None else [self.group]
        for match in pattern.finditer(text):
            start, end = next(span for span in map(match.span, groups) if span[0] >= 0)
            value = text[start:end]
            before = text[max(0, match.start() - 50) : match.start()]
            named = before[len(before.rstrip(_NAME_CHARS)) :] + match.group()
            if not self._is_harmless(value, named):
                yield start, start + len(value.rstrip(b"."))  # a full stop is the sentence's

    def _is_harmless(self, value: bytes, match: bytes) -> bool:
        lowered = value.decode("latin-1").lower()
        return (
            is_placeholder(value)
            or (self.entropy > 0 and _entropy(value) <= self.entropy)
            or any(compiled(pattern).search(value) for pattern in self.harmless_values)
            or any(compiled(pattern).search(match) for pattern in self.harmless_matches)
            or any(word in lowered for word in self.stopwords)
        )


def is_placeholder(value: bytes) -> bool:
    return not value or compiled(_PLACEHOLDER).search(value) is not None


@cache
def compiled(pattern: str) -> Any:
    options = re2.Options()
    options.log_errors = False  # it would report each change to a slower, still linear, engine
    return re2.compile(pattern.encode(), options)


def _entropy(value: bytes) -> float:
    shares = [count / len(value) for count in Counter(value).values()]
    return -sum(share * math.log2(share) for share in shares)
