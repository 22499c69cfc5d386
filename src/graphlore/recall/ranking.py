"""From gathered passages to an order. Pure, and the same for both stores."""

from collections import Counter, defaultdict
from collections.abc import Collection
from typing import NamedTuple

from graphlore.recall.lanes import Gathered
from graphlore.recall.question import Question
from graphlore.store.contract import Passage

WEIGHTS = {"keyword": 1.0, "vector": 0.7, "exact": 0.4, "traversal": 0.8, "spread": 0.4}
USER_WEIGHTS = {"pin": 0.2, "importance": 0.3}
_K1, _B = 0.9, 0.3


class Ranked(NamedTuple):
    passage: Passage
    score: float
    signals: dict[str, float]


def rank(question: Question, found: Gathered, off: Collection[str]) -> list[Ranked]:
    """Each memory once, by its best passage, best first."""
    passages = found.passages
    columns = {
        "keyword": _scaled([_bm25(question, p) for p in passages]),
        "vector": _scaled([max(0.0, p.similarity or 0.0) for p in passages], from_least=True),
        "exact": _scaled([sum(question.entities.get(e, 0) for e in p.entities) for p in passages]),
        "traversal": [found.lanes.get("traversal", {}).get(p.memory, 0.0) for p in passages],
    }
    signals = [
        {name: WEIGHTS[name] * column[i] for name, column in columns.items() if name not in off}
        for i in range(len(passages))
    ]
    if "spread" not in off:
        _spread(passages, signals)
    best: dict[str, Ranked] = {}
    for passage, own in zip(passages, signals, strict=True):
        relevance = sum(own.values())
        own["pin"] = USER_WEIGHTS["pin"] * relevance * bool(passage.pinned)
        importance = 0.5 if passage.importance is None else passage.importance
        own["importance"] = USER_WEIGHTS["importance"] * relevance * (importance - 0.5)
        ranked = Ranked(passage, sum(own.values()), own)
        if passage.memory not in best or ranked.score > best[passage.memory].score:
            best[passage.memory] = ranked
    return sorted(best.values(), key=lambda r: (-round(r.score, 6), -r.passage.at, r.passage.id))


def _bm25(question: Question, passage: Passage) -> float:
    terms = passage.terms.split()
    relative_length = len(terms) * question.totals.passages / max(1, question.totals.terms)
    damping = _K1 * (1 - _B + _B * relative_length)
    counts = Counter(term for term in terms if term in question.terms)
    return sum(question.terms[term] * n / (n + damping) for term, n in counts.items())


def _scaled(values: list[float], *, from_least: bool = False) -> list[float]:
    least = min(values) if from_least and len(values) > 1 else 0
    span = max(values, default=0) - least
    return [(value - least) / span if span else 0.0 for value in values]


def _spread(passages: list[Passage], signals: list[dict[str, float]]) -> None:
    own: defaultdict[str | None, float] = defaultdict(float)
    for passage, parts in zip(passages, signals, strict=True):
        own[passage.memory] = max(own[passage.memory], sum(parts.values()))
    after = {passage.follows: passage.memory for passage in passages}
    for passage, parts in zip(passages, signals, strict=True):
        nearby = own[passage.follows] + own[after.get(passage.memory)] / 2
        parts["spread"] = WEIGHTS["spread"] * nearby
