"""Fit and score the recognition of rules alone, in seconds, with no home and no hook."""

import argparse
import json
from collections import Counter
from functools import cache
from itertools import chain
from pathlib import Path
from unittest.mock import patch

import numpy as np

from bench.common import DATA, print_table
from bench.sessions.data import Recording
from graphlore.features.rules import cues
from graphlore.features.rules.classifier import (
    BIAS,
    WEIGHTS_FILE,
    Classifier,
    fitted,
    phrases_in,
    scaled,
)
from graphlore.features.rules.recognition import Exchange, read, rules_in, takes_back

SENTENCES = Path(__file__).with_name("sentences")  # model-written and model-labelled
_LEAST_USES = 3  # of a word or a pair of words


@cache
def answers_in(transcript):
    """What the agent said, by line number."""
    answers = {}
    with transcript.open(encoding="utf-8") as lines:
        for number, line in enumerate(map(json.loads, lines), 1):
            blocks = line["message"]["content"] if line.get("type") == "assistant" else []
            if text := " ".join(block.get("text", "") for block in blocks).strip():
                answers[number] = text
    return answers


def exchange_of(recording, prompt):
    answers = answers_in(recording.transcript(prompt["session"]))
    before = [text for number, text in answers.items() if number < prompt["line"]]
    after = [text for number, text in answers.items() if number > prompt["line"]]
    is_taken_back = any(map(takes_back, after[:1]))
    return Exchange(prompt["text"], "".join(before[-1:]), is_taken_back, opens_session=not before)


def regression(rows, labels, penalty):
    """The weights of a logistic regression with an L2 penalty, by Newton's method."""
    names = [*sorted({name for row in rows for name in row}), BIAS]
    x = np.array([[row.get(name, name == BIAS) for name in names] for row in rows], float)
    penalties, weights = np.array([penalty] * (len(names) - 1) + [1e-6]), np.zeros(len(names))
    for _ in range(12):
        chance = 1 / (1 + np.exp(-x @ weights))
        slope = x.T @ (chance - labels) + penalties * weights
        weights -= np.linalg.solve((x.T * chance * (1 - chance)) @ x + np.diag(penalties), slope)
    return dict(zip(names, weights.round(2).tolist(), strict=True))


@cache
def fit_phrases():
    """From model-written sentences on many subjects, so that no project's topics are learnt."""
    rules, others = (
        list(map(phrases_in, (SENTENCES / name).read_text(encoding="utf-8").splitlines()))
        for name in ("rules.txt", "others.txt")
    )
    counts = Counter(chain(*rules, *others))
    rows = [scaled([p for p in each if counts[p] >= _LEAST_USES]) for each in rules + others]
    return regression(rows, np.arange(len(rows)) < len(rules), penalty=0.3)


def fit(recordings):
    """Labels are for whole prompts, so each stands for its best-worded sentence."""
    wording, rows, labels = Classifier(fit_phrases(), {}).wording, [], []
    for recording in recordings:
        for prompt in recording.prompts:
            reading = read(exchange_of(recording, prompt))
            if judged := list(filter(reading.is_judged, chain(*reading.lines))):
                rows.append(reading.context | {"wording": max(map(wording, judged))})
                labels.append(recording.labels[prompt["uuid"]]["label"] == "rule")
    return Classifier(fit_phrases(), regression(rows, np.array(labels), penalty=2))


def score(recording, classifier, *, verbose=False):
    found = {p["uuid"]: rules_in(exchange_of(recording, p), classifier) for p in recording.prompts}
    kept = {uuid for uuid, rules in found.items() if rules}
    labelled = {uuid for uuid, label in recording.labels.items() if label["label"] == "rule"}
    clear = {uuid for uuid in labelled if not recording.labels[uuid]["borderline"]}
    for uuid, rules in found.items() if verbose else ():
        for rule in rules:
            print("right" if uuid in labelled else "wrong", rule.text)
    return f"{len(kept & clear)} of {len(clear)}, {len(kept & labelled)} of {len(kept)}"


def report(recordings, *, verbose):
    held_out = [(each, fit([r for r in recordings if r is not each])) for each in recordings]
    never = Classifier(fit_phrases(), fitted().context | {BIAS: -100})
    with patch.dict(cues.CUES, clear=True):
        alone = [score(*each) for each in held_out]
    rows = [
        ["The classifier alone, fitted on the other project", *alone],
        ["The cues alone", *(score(each, never) for each in recordings)],
        ["Both, fitted on the other project", *(score(*each) for each in held_out)],
        ["Both, as released", *(score(each, fitted(), verbose=verbose) for each in recordings)],
    ]
    print_table("Rules kept, and their precision", ["", *(r.name for r in recordings)], rows)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("projects", nargs="*", type=Path, help="Two folders or more; default: all")
    parser.add_argument("--fit", action="store_true", help="First write the package's weights anew")
    parser.add_argument("--verbose", action="store_true", help="Print each rule")
    options = parser.parse_args()
    recordings = [Recording(each) for each in options.projects or sorted(DATA.glob("sessions/*"))]
    if len(recordings) < 2:
        parser.error("it needs one project to fit on, and another to check on")
    if options.fit:
        weights = json.dumps(fit(recordings)._asdict(), indent=0)
        WEIGHTS_FILE.write_text(f"{weights}\n", encoding="utf-8")
    report(recordings, verbose=options.verbose)


if __name__ == "__main__":
    main()
