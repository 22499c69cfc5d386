"""Finding the secrets in a text: one pass for every rule's keywords, then the rules that remain."""

import json
from functools import cache
from pathlib import Path
from typing import Any

import re2

from graphlore.capture.redaction import common
from graphlore.capture.redaction.rule import Rule, Span, compiled, is_placeholder

_SECRET_FIELD = rf"(?i)(?:{common.SECRET_NAME}|^pass|^pwd|authorization|cookie)$"


def secrets_in(text: bytes) -> list[Span]:
    """In order, with those that overlap joined."""
    rules, keywords = _rules()
    found = [span for index in keywords.Match(text) or () for span in rules[index].secrets_in(text)]
    spans: list[Span] = []
    for start, end in sorted(found):
        if spans and start <= spans[-1][1]:
            spans[-1] = spans[-1][0], max(end, spans[-1][1])
        else:
            spans.append((start, end))
    return spans


def is_secret_field(name: bytes, value: bytes) -> bool:
    if not compiled(_SECRET_FIELD).search(name):
        return False
    return not (is_placeholder(value) or compiled(common.SETTING).search(value))


@cache
def _rules() -> tuple[list[Rule], Any]:
    gitleaks = json.loads(Path(__file__).with_name("gitleaks.json").read_bytes())
    rules = [*common.RULES, *(Rule(**fields) for fields in gitleaks["rules"])]
    options = re2.Options()
    options.case_sensitive = False
    keywords = re2.Set.SearchSet(options)
    for rule in rules:
        keywords.Add("|".join(map(re2.escape, rule.keywords)))
    keywords.Compile()
    return rules, keywords
