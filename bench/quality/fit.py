"""Fit the weights of recall/weights.py, and check each fit on a set that it never saw."""

import numpy as np

from bench.common import print_table
from bench.quality import product, reports, scoring, tokens
from bench.quality.options import loaded, parser_for
from graphlore.features.memory.recall import Recall
from graphlore.recall import excerpts, weights
from graphlore.recall.retrieval import retrieve
from graphlore.text.sentences import sentences

SCALE = np.array(list(weights.WEIGHTS.values()))
IS_FITTED = np.array([name in weights.FITTED for name in weights.WEIGHTS])
_RIVALS = 100
SENTENCE_CLUES = [name for name in weights.SENTENCE if name != "opens_a_note"]


class Examples:
    """One set's candidates with their signals, and the sentences of its evidence with theirs."""

    def __init__(self, evaluation, home):
        self.evaluation = evaluation
        self.hits, self.signals, self.choices, self.sentence_choices = [], [], [], []
        with product.opened(evaluation.corpora[0].name, home) as memory:
            for corpus in evaluation.corpora:
                for question in corpus.questions:
                    self._add(memory._workspace.project(corpus.name), question)

    def _add(self, project, question):
        asked = Recall(**question.arguments)
        found = retrieve(project, asked.query, asked.about, asked.view(project, "agent"), 10)
        bodies = [project.memory(ranked.passage.memory).body for ranked in found.ranked]
        signals = np.array([ranked.shares for ranked in found.ranked]) / SCALE
        self.hits.append(bodies)
        self.signals.append(signals[:, IS_FITTED])
        others = np.array([body["ref"] != question.itself for body in bodies])
        right = np.array(
            [b["ref"] in question.gold or b["text"] in question.evidence for b in bodies]
        )
        for row in np.flatnonzero(right):
            rivals = self.signals[-1][others & ~right][:_RIVALS]
            self.choices.append((np.vstack([self.signals[-1][row], rivals]), 1 / right.sum()))
        for turn in question.evidence:
            answer, parts = (
                tokens.answering_text(asked.query, question.answer, turn),
                sentences(turn),
            )
            if answer in parts and len(parts) > 1:
                parts.sort(key=lambda part: part != answer)
                clues = [excerpts.sentence_clues(part, found.question) for part in parts]
                rows = [[each[name] for name in SENTENCE_CLUES] for each in clues]
                self.sentence_choices.append((np.array(rows, float), 1))

    def score(self, fitted):
        rankings = [
            scoring.ranking(
                self.evaluation, question, [hits[i] for i in np.argsort(-rows @ fitted)]
            )
            for question, hits, rows in zip(
                self.evaluation.questions, self.hits, self.signals, strict=True
            )
        ]
        return scoring.headline(self.evaluation, rankings).mean()


def fit_choices(sets, tolerance=0.0, rivalry=1.0, steps=400):
    """Softmax regression, where each choice's first row is the right one and sets count equally.

    `tolerance` bounds the loss, so that hopeless questions stop pulling. A `rivalry` under 1 aims
    for the first few places and not for the first.
    """
    choices = [rows for each in sets for rows, _ in each]
    share = np.concatenate([np.array([s for _, s in c]) / sum(s for _, s in c) for c in sets])
    sizes = [len(rows) for rows in choices]
    starts, rows = np.cumsum([0, *sizes[:-1]]), np.vstack([rows - rows[0] for rows in choices])
    spread = rows.std(axis=0) + 1e-3
    rows = (rows / spread).astype(np.float32)
    fitted, momentum, energy = np.zeros((3, rows.shape[1]), np.float32)
    for step in range(1, steps + 1):  # Adam
        odds = rivalry * np.exp(np.minimum(rows @ fitted, 50))
        odds[starts] = 1
        slope = share * np.add.reduceat(odds, starts) ** (-1 - tolerance)
        gradient = (odds * np.repeat(slope, sizes)).astype(np.float32) @ rows + 0.004 * fitted
        momentum, energy = 0.9 * momentum + 0.1 * gradient, 0.99 * energy + 0.01 * gradient**2
        fitted -= 0.05 * momentum / (np.sqrt(energy / (1 - 0.99**step)) + 1e-8)
    return fitted / spread


def fit_ranking(examples):
    return fit_choices([each.choices for each in examples], tolerance=0.25, rivalry=1 / 3)


def report_ranking(examples):
    together, shipped = fit_ranking(examples), SCALE[IS_FITTED]
    rows = [
        [
            e.evaluation.name,
            *map(e.score, (shipped, together, fit_ranking([o for o in examples if o is not e]))),
        ]
        for e in examples
    ]
    print_table(
        "Ranking", ["Set", "Shipped weights", "Fitted on all", "Fitted on the others"], rows
    )
    _print_weights("FITTED", weights.FITTED, together)


def report_sentences(examples):
    sets = {e.evaluation.name: e.sentence_choices for e in examples if e.sentence_choices}

    def first_is_right(choices, fitted):
        return np.mean([np.argmax((rows @ fitted)[::-1]) == len(rows) - 1 for rows, _ in choices])

    shipped = np.array([weights.SENTENCE[name] for name in SENTENCE_CLUES])
    rows = [
        [
            name,
            first_is_right(own, shipped),
            first_is_right(own, fit_choices([c for c in sets.values() if c is not own])),
        ]
        for name, own in sets.items()
    ]
    print_table("The answering sentence first", ["Set", "Shipped", "Fitted on the others"], rows)
    _print_weights("SENTENCE", SENTENCE_CLUES, fit_choices(list(sets.values())))


def report_confidence(evaluations, home):
    """Logistic regression is a choice between the clues and nothing."""
    names, sets = list(weights.CONFIDENCE), {}
    for evaluation in evaluations:
        outcomes = [
            (r["explain"]["clues"], found) for r, _, found in reports.outcomes(evaluation, home)
        ]
        sets[evaluation.name] = (
            np.array([[clues[name] for name in names] for clues, _ in outcomes if clues]),
            np.array([found for clues, found in outcomes if clues]),
        )

    def fit(chosen):
        def choice(clues, found):
            return np.array([clues, 0 * clues] if found else [0 * clues, clues]), 1

        return fit_choices([list(map(choice, *sets[name])) for name in chosen], steps=2000)

    def brier(name, fitted):
        clues, found = sets[name]
        return np.mean((1 / (1 + np.exp(-clues @ fitted)) - found) ** 2)

    shipped = np.array(list(weights.CONFIDENCE.values()))
    rows = [
        [n, sets[n][1].var(), brier(n, shipped), brier(n, fit(sets.keys() - {n}))] for n in sets
    ]
    print_table("Brier score", ["Set", "Base rate", "Shipped", "Fitted on the others"], rows)
    _print_weights("CONFIDENCE", names, fit(sets))


def _print_weights(title, names, values):
    print(f"\n{title} = {dict(zip(names, values.round(2).tolist(), strict=True))}")


def main():
    parser = parser_for(__doc__)
    parser.add_argument("--confidence", action="store_true", help="Fit that too; it loads more")
    options = parser.parse_args()
    with loaded(options) as (sets, home):
        examples = [Examples(evaluation, home) for evaluation in sets]
        report_ranking(examples)
        report_sentences(examples)
        if options.confidence:
            report_confidence(sets, home)


if __name__ == "__main__":
    main()
