"""Whether the best hits are likely to hold the answer."""

from graphlore.recall.question import Question, rarity
from graphlore.recall.ranking import Ranked


def confidence(question: Question, ranked: list[Ranked]) -> str:
    asked = sum(question.terms.values())
    asked += len(question.unseen_terms) * rarity(0, question.totals.passages)
    evidence = 0.0
    for passage, _, signals in ranked[:3]:
        held = set(passage.terms.split())
        coverage = sum(weight for term, weight in question.terms.items() if term in held) / asked
        named = 0.5 if signals.get("exact") else 0.0
        evidence = max(evidence, coverage + (passage.similarity or coverage) + named)
    return "likely" if evidence > 1 else "possible" if evidence > 0.2 else "unlikely"
