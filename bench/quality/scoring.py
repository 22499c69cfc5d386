"""Scores of rankings, and how sure a difference between two is."""

import numpy as np


def hits_wanted(evaluation):
    """Enough hits to hold five sessions, or ten memories besides the question's own."""
    return 100 if evaluation.unit == "session" else 11


def ranking(evaluation, question, hits):
    ranked = (hit[evaluation.unit] for hit in hits if hit["ref"] != question.itself)
    return list(dict.fromkeys(ranked))


def scores(evaluation, rankings):
    """By measure, the score of each question. The first measure is the set's headline."""
    pairs = list(zip(evaluation.questions, rankings, strict=True))
    if evaluation.unit == "session":
        return {
            "all@5": np.array([q.gold <= set(ranked[:5]) for q, ranked in pairs], float),
            "any@5": np.array([bool(q.gold & set(ranked[:5])) for q, ranked in pairs], float),
        }
    if k := evaluation.all_among:
        return {f"all@{k}": np.array([q.gold <= set(ranked[:k]) for q, ranked in pairs], float)}
    return {"recall@10": np.array([len(q.gold & set(r[:10])) / len(q.gold) for q, r in pairs])}


def headline(evaluation, rankings):
    return next(iter(scores(evaluation, rankings).values()))


def difference(these, those, resamples=5000):
    """The mean difference, with its 95% interval by a bootstrap over paired questions."""
    paired = these - those
    picks = np.random.default_rng(0).integers(len(paired), size=(resamples, len(paired)))
    low, high = np.percentile(paired[picks].mean(axis=1), [2.5, 97.5])
    return f"{paired.mean():+.3f} ({low:+.3f} to {high:+.3f})"
