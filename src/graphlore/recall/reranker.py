"""Optionally rescore the best hits with a cross-encoder."""

from dataclasses import replace

from graphlore.embed.reranker import Reranker
from graphlore.recall.hits import Hit
from graphlore.recall.weights import RERANKER

RERANKED = 30


def reranked(reranker: Reranker, query: str, hits: list[Hit]) -> list[Hit]:
    """Add the model's score to each hit's own, since the model knows nothing of time or
    neighbours."""
    logits = reranker.scores(query, [hit.text for hit in hits[:RERANKED]])
    least = min(logits, default=0)  # so that none falls below a hit that was not reranked
    gains = [RERANKER * (logit - least) for logit in logits]
    rescored = [
        replace(hit, score=hit.score + gain, signals=hit.signals | {"reranker": gain})
        for hit, gain in zip(hits, gains, strict=False)
    ]
    return sorted(rescored, key=lambda hit: -hit.score) + hits[RERANKED:]
