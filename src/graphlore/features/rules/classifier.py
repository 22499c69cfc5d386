"""Estimates the odds that a sentence is a rule, for the many rules that have no telling phrase.

There are two logistic regressions. The first scores a sentence's words and pairs of words. The
second weighs that score with the prompt around it. `bench/sessions/rules.py` fits them.
"""

import json
import math
import re
from functools import cache
from itertools import pairwise
from pathlib import Path
from typing import NamedTuple

WEIGHTS_FILE = Path(__file__).with_name("weights.json")
BIAS = "(bias)"

_FEWEST_PHRASES = 6  # or one word would decide a short sentence
_USUAL_CHARS, _MOST_CHARS = 150, 800
_WORD = re.compile(r"[a-z]+|[,:]")
_CODE_LIKE = re.compile(r"[a-z][A-Z]|\w[_(/.=]\w|--\w")
_NEGATION = re.compile(r"(?i)\b(?:don'?t|never|not|no)\b")
_MODAL = re.compile(r"(?i)\b(?:should|must|ha(?:ve|s) to|needs? to)")

Features = dict[str, float]


class Classifier(NamedTuple):
    phrases: Features  # the weights of the first regression
    context: Features  # and of the second

    def wording(self, sentence: str) -> float:
        """Above 0 if it is worded more like a rule than like a request or a report."""
        known = [phrase for phrase in phrases_in(sentence) if phrase in self.phrases]
        return _weighed(scaled(known), self.phrases)

    def log_odds(self, sentence: str, context: Features) -> float:
        return _weighed(context | {"wording": self.wording(sentence)}, self.context)


@cache
def fitted() -> Classifier:
    return Classifier(**json.loads(WEIGHTS_FILE.read_text(encoding="utf-8")))


def phrases_in(sentence: str) -> list[str]:
    """Its words and pairs of words, each once. "^" stands before the first word."""
    words = _WORD.findall(sentence.lower().replace("'", ""))
    return list(dict.fromkeys([*words, *map(" ".join, pairwise(["^", *words]))]))


def scaled(phrases: list[str]) -> Features:
    return dict.fromkeys(phrases, 1 / math.sqrt(max(len(phrases), _FEWEST_PHRASES)))


def context_of(prompt: str, prose: str, **circumstances: bool) -> Features:
    """What a prompt is like. `prose` is the part of it that the user wrote as sentences."""
    words = prompt.split()
    return {
        "length": math.log(min(len(prose) + 20, _MOST_CHARS) / _USUAL_CHARS),
        "code": min(1, 5 * sum(map(bool, map(_CODE_LIKE.search, words))) / max(len(words), 1)),
        "negation": bool(_NEGATION.search(prose)),
        "modal": bool(_MODAL.search(prose)),
        **circumstances,
    }


def _weighed(features: Features, weights: Features) -> float:
    return weights[BIAS] + sum(weights[name] * value for name, value in features.items())
