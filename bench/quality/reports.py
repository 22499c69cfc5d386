"""Each table of the quality benchmark."""

import json
import multiprocessing
import random
import tempfile
from concurrent.futures import ProcessPoolExecutor
from functools import partial
from itertools import compress
from pathlib import Path

import numpy as np

from bench.common import print_table
from bench.quality import product, scoring, tokens
from bench.quality.baselines import Bm25, Vectors, baseline_rankings
from bench.quality.suites import SUITES
from graphlore.recall.weights import FITTED

SWITCHES = [*FITTED, "traversal", "spread", "event", "compound", "timeline", "outdated"]
LABELS = ("likely", "possible", "unlikely")


def product_rankings(evaluation, home, **settings):
    replies = product.ask_json(evaluation, home, settings, limit=scoring.hits_wanted(evaluation))
    pairs = zip(evaluation.questions, replies, strict=True)
    return [scoring.ranking(evaluation, question, reply["hits"]) for question, reply in pairs]


def ranking(sets, home):
    for evaluation in sets:
        ours = scoring.scores(evaluation, product_rankings(evaluation, home))
        others = [
            scoring.scores(evaluation, baseline_rankings(evaluation, m)) for m in (Bm25, Vectors)
        ]
        types = np.array([question.type for question in evaluation.questions])
        headline, rows = next(iter(ours)), []
        groups = [(measure, measure, types == types) for measure in ours]
        groups += [(f"{headline}, {t}", headline, types == t) for t in sorted(set(types) - {"all"})]
        for label, measure, chosen in groups:
            mine, *theirs = (scores[measure][chosen] for scores in (ours, *others))
            gain = scoring.difference(mine, max(theirs, key=np.mean))
            rows.append([label, len(mine), mine.mean(), *(t.mean() for t in theirs), gain])
        header = ["Measure", "Questions", "Graphlore", "BM25", "Vectors", "Gain on the better"]
        print_table(evaluation.name, header, rows)


def ablations(sets, home, switches):
    with ProcessPoolExecutor(mp_context=multiprocessing.get_context("spawn")) as pool:
        runs = pool.map(partial(_scores_without, sets, home), ["", *switches])
        whole = next(runs)
        rows = (
            [name, *map(scoring.difference, scores, whole)]
            for name, scores in zip(switches, runs, strict=True)
        )
        print_table("With one signal off", ["Off", *(e.name for e in sets)], rows)


def _scores_without(sets, home, signal):
    """Through the Python API, which is the same verb and spares two dozen servers."""
    with product.opened(
        sets[0].corpora[0].name, home, signals_off=signal, receipts=False
    ) as memory:

        def ranking(evaluation, corpus, question):
            limit = scoring.hits_wanted(evaluation)
            reply = memory.recall(project=corpus.name, limit=limit, **question.arguments)
            return scoring.ranking(evaluation, question, reply["hits"])

        return [
            scoring.headline(e, [ranking(e, c, q) for c in e.corpora for q in c.questions])
            for e in sets
        ]


def outcomes(evaluation, home):
    """Each reply, whether its question has evidence, and whether some is in the first ten hits.

    The reply gains `is_shown`: whether the default text reply has such a hit.
    """
    evaluation = evaluation.before_the_questions()
    absent = evaluation.without_evidence()
    product.load(absent, home)
    for each, answerable in ((evaluation, True), (absent, False)):
        replies = product.ask_json(each, home, explain=True)
        texts = product.ask(each, home) if answerable else [""] * len(replies)
        for question, reply, text in zip(each.questions, replies, texts, strict=True):
            right = [hit["id"] for hit in reply["hits"] if hit[each.unit] in question.gold]
            is_shown = any(f"[{id} " in text for id in right)
            yield reply | {"is_shown": is_shown}, answerable, bool(right)


def calibration(sets, home):
    """Each set as it is, and mixed half and half with the same questions made unanswerable."""
    rows = []
    for evaluation in sets:
        replies, answerable, found = zip(*outcomes(evaluation, home), strict=True)
        answerable, found = np.array(answerable), np.array(found, float)
        chance = np.array([reply["explain"]["chance"] for reply in replies])
        label = np.array([reply["confidence"] for reply in replies])
        shown = np.array([reply["is_shown"] for reply in replies], float)
        halves = np.where(answerable, 1 / answerable.sum(), 1 / (~answerable).sum())
        for view, weight in (("as it is", 1.0 * answerable), ("half removed", halves)):
            rows.append(
                [
                    evaluation.name,
                    view,
                    *(_mean(label == name, weight) for name in ("likely", "unlikely")),
                    *(_mean(shown, weight * (label == name)) for name in LABELS),
                    _mean((chance - found) ** 2, weight),
                    np.cov(found, aweights=weight, ddof=0).item(),
                ]
            )
    header = ["Set", "Evidence", "Called likely", "Called unlikely"]
    header += [f"Shown when {name}" for name in LABELS]
    print_table("Confidence", [*header, "Brier", "Base rate's"], rows)


def _mean(values, weights):
    return np.average(values, weights=weights) if weights.any() else "-"


def token_cost(sets, home, tokenizer):
    count, rows = tokens.Counter(tokenizer), []
    for evaluation in compress(sets, (any(q.evidence for q in e.questions) for e in sets)):
        evidence, spent = tokens.our_cost(
            evaluation.questions, product.ask(evaluation, home), count
        )
        held, cost = tokens.chunk_rag_curve(evaluation, count).T
        k = min(int(np.searchsorted(held, evidence)), tokens.MOST_CHUNKS)
        between = np.interp(evidence, held, cost)  # as if it could take part of a chunk
        saved = (f"{1 - spent / theirs:.1%}" for theirs in (cost[k], between))
        rows.append([evaluation.name, evidence, round(spent), k, held[k], round(cost[k]), *saved])
    header = ["Set", "Our evidence", "Our tokens", "Chunks", "Their evidence", "Their tokens"]
    print_table(f"Tokens ({tokenizer})", [*header, "Saved", "Saved, interpolated"], rows)


def exact_suites(home, seeds=3):
    def scored(name, seed):
        with tempfile.TemporaryDirectory(dir=home) as own, product.opened(name, own) as memory:
            return SUITES[name](memory, random.Random(seed), Path(own))

    home.mkdir(parents=True, exist_ok=True)
    results = {name: [ok for seed in range(seeds) for ok in scored(name, seed)] for name in SUITES}
    rows = [[name, len(checks), np.mean(checks)] for name, checks in results.items()]
    print_table("Exact suites", ["Suite", "Questions", "Score"], rows)


def notes(path, home):
    """Twenty notes and three later changes, written with no keys and no dates."""
    written = json.loads(path.read_text(encoding="utf-8"))
    facts, newer = written["facts"], {u["replaces"]: u["text"] for u in written["updates"]}
    with product.opened("notes", home) as memory:
        for number, text in enumerate([*facts, *newer.values()]):
            memory.remember(text, ref=str(number))

        def is_first(query, fact):
            reply = memory.recall(query)
            return reply["hits"][0]["text"] == facts[fact] and reply["confidence"] != "unlikely"

        def is_newer_first(query, fact):
            hits = memory.recall(query)["hits"]
            flagged = [hit["text"] for hit in hits if "outdated" in hit["flags"]]
            return hits[0]["text"] == newer[fact] and facts[fact] in flagged

        def is_unlikely(query, _=None):
            return memory.recall(query)["confidence"] == "unlikely"

        checks = {
            "paraphrases at rank 1": [is_first(*q) for q in written["paraphrase"]],
            "keywords at rank 1": [is_first(*q) for q in written["keyword"]],
            "newer fact first, older flagged": [is_newer_first(*q) for q in written["changed"]],
            "never stored, called unlikely": [is_unlikely(q) for q in written["absent"]],
            "stored, called unlikely": [
                is_unlikely(*q)
                for part in ("paraphrase", "keyword", "changed")
                for q in written[part]
            ],
        }
    print_table(
        "notes", ["Check", "Count"], [[k, f"{sum(v)} of {len(v)}"] for k, v in checks.items()]
    )
