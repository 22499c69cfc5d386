"""A question, as the lanes and the ranking need it."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from sqlite3 import Connection

from graphlore.projection import lexicon
from graphlore.projection.memory import entity_id
from graphlore.store.contract import View
from graphlore.text.entities import candidates, named
from graphlore.text.terms import query_terms

MAX_TERMS = 64  # the rarest: Lucene allows 1,024 clauses, and common terms cost the most
MAX_ENTITIES = 24


@dataclass(frozen=True)
class Question:
    text: str
    view: View
    terms: dict[str, float]  # those that the project holds, with their rarity
    unseen_terms: list[str]
    entities: dict[str, float]  # likewise
    totals: lexicon.Totals


def read_question(db: Connection, text: str, about: Sequence[str], view: View) -> Question:
    totals = lexicon.totals(db)
    asked = query_terms(text)
    term_counts = lexicon.passages_with(db, asked, view.agent)
    keys = [named(name).key for name in about] + candidates(text)
    entity_counts = lexicon.memories_with(db, map(entity_id, keys), view.agent)
    return Question(
        text=text,
        view=view,
        terms=_rarest(term_counts, totals.passages, MAX_TERMS),
        unseen_terms=[term for term in asked if term not in term_counts],
        entities=_rarest(entity_counts, totals.memories + totals.links, MAX_ENTITIES),
        totals=totals,
    )


def rarity(count: int, among: int) -> float:
    """BM25's inverse document frequency, in the form that is never negative."""
    return math.log(1 + (max(among, count) - count + 0.5) / (count + 0.5))


def _rarest(counts: dict[str, int], among: int, limit: int) -> dict[str, float]:
    kept = set(sorted(counts, key=counts.__getitem__)[:limit])
    return {word: rarity(count, among) for word, count in counts.items() if word in kept}
