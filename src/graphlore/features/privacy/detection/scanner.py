"""Finds the secrets in a text by their names, their context and their providers' formats."""

import json
from collections.abc import Iterator
from functools import cache
from pathlib import Path
from typing import Any

from graphlore.features.privacy.detection import assignments, commands, lists, names, places
from graphlore.features.privacy.detection.rule import Rule
from graphlore.features.privacy.detection.view import INNER_QUOTE, INNERMOST_QUOTE, Span, View

_LONG_TEXT_CHARS = 10_000


def secrets_in(text: str) -> list[Span]:
    """The spans of the secrets, in order. Those that overlap are joined."""
    view = View(text)
    spans: list[Span] = []
    for start, end in sorted(view.in_original(s) for s in _found(view.text) if s[0] < s[1]):
        if spans and start <= spans[-1][1]:
            spans[-1] = spans[-1][0], max(end, spans[-1][1])
        else:
            spans.append((start, end))
    return spans


def _found(text: str) -> Iterator[Span]:
    plain = text.replace(INNER_QUOTE, '"').replace(INNERMOST_QUOTE, '"')
    ascii = plain.encode("ascii", "replace")  # a byte for each character, so positions agree
    lowered = ascii.lower().decode()
    yield from assignments.secrets_in(text, lowered)
    yield from lists.secrets_in(plain, lowered)
    rules = (rule for keyword in _keywords_in(lowered) for rule in _rules()[keyword])
    for rule in {id(rule): rule for rule in rules}.values():
        yield from rule.secrets_in(plain, ascii)


def _keywords_in(lowered: str) -> list[str]:
    """A long text is read once for all keywords. For a short one, that is not worth preparing."""
    keywords = list(_rules())
    if len(lowered) < _LONG_TEXT_CHARS:
        return [keyword for keyword in keywords if keyword in lowered]
    return [keywords[index] for index in _keyword_set().Match(lowered.encode()) or ()]


@cache
def _keyword_set() -> Any:
    import re2  # late, as in rule.py

    keywords = re2.Set.SearchSet()
    for keyword in _rules():
        keywords.Add(re2.escape(keyword.encode()))
    keywords.Compile()
    return keywords


@cache
def _rules() -> dict[str, list[Rule]]:
    """By keyword."""
    gitleaks = json.loads(Path(__file__).with_name("gitleaks.json").read_bytes())
    rules: dict[str, list[Rule]] = {}
    for fields in gitleaks["rules"]:
        if fields["id"] == "generic-api-key":  # it goes by randomness, whatever the name
            fields["harmless_matches"].append(names.no_secrets_name())
    for rule in [*places.RULES, *commands.RULES, *(Rule(**each) for each in gitleaks["rules"])]:
        for keyword in rule.keywords:
            rules.setdefault(keyword, []).append(rule)
    return rules
