"""Score the recognition of rules alone, in seconds, with no home and no hook."""

import argparse
import json
from functools import cache
from pathlib import Path

from bench.common import DATA, print_table
from bench.sessions.data import Recording
from graphlore.features.rules.recognition import Exchange, rules_in, takes_back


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
    return Exchange(prompt["text"], "".join(before[-1:]), any(map(takes_back, after[:1])))


def score(recording, *, verbose):
    found = {p["uuid"]: rules_in(exchange_of(recording, p)) for p in recording.prompts}
    kept = {uuid for uuid, rules in found.items() if rules}
    labelled = {uuid for uuid, label in recording.labels.items() if label["label"] == "rule"}
    clear = {uuid for uuid in labelled if not recording.labels[uuid]["borderline"]}
    for uuid, rules in found.items() if verbose else ():
        for rule in rules:
            print("right" if uuid in labelled else "wrong", rule.text)
    shares = (kept & clear, clear), (kept & labelled, kept)
    return [f"{len(part) / max(len(whole), 1):.2f} of {len(whole)}" for part, whole in shares]


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("projects", nargs="*", type=Path, help="Folders; by default, all")
    parser.add_argument("--verbose", action="store_true", help="Print each rule")
    options = parser.parse_args()
    recordings = [Recording(each) for each in options.projects or sorted(DATA.glob("sessions/*"))]
    rows = [[each.name, *score(each, verbose=options.verbose)] for each in recordings]
    print_table("Rules", ["Project", "Rules kept", "Their precision"], rows)


if __name__ == "__main__":
    main()
