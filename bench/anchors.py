"""What checking memories against git adds to a recall, and what an outline saves.

    python -m bench.anchors [--repository FOLDER] [--memories 1000] [--recalls 300]

It works in a temporary clone. Each memory is about a real file or symbol, so every hit is checked.
"""

import argparse
import os
import random
import subprocess
import tempfile
import time
from collections import Counter, defaultdict
from contextlib import chdir
from pathlib import Path
from statistics import median, quantiles

import graphlore
from bench.common import VECTORS, print_table
from bench.quality import tokens
from graphlore.checkout.languages import language_of
from graphlore.text.tokens import count_tokens

LONG = 100  # lines; a shorter file is as well read whole


def git(*arguments):
    who = ["-c", "user.name=Bench", "-c", "user.email=bench@example.com"]
    return subprocess.run(
        ["git", *who, *arguments], check=True, capture_output=True, encoding="utf-8"
    ).stdout


def measure_outlines(memory, paths):
    """GPT-2 pays for every space of an indent, which flatters an outline. Our estimate does not."""
    counters = {"Our estimate": count_tokens, "GPT-2": tokens.Counter("openai-community/gpt2")}
    groups = defaultdict(list)
    for path in paths:
        pair = Path(path).read_text("utf-8", "replace"), memory.outline(path, format="text")
        groups[language_of(path).name].append(pair)
        if pair[0].count("\n") >= LONG:
            groups[f"{language_of(path).name}, {LONG} lines or more"].append(pair)

    def share(count, pairs):
        whole, outlined = (sum(map(count, texts)) for texts in zip(*pairs, strict=True))
        return f"1/{whole / outlined:.1f}"

    rows = [
        [name, len(pairs), *(share(count, pairs) for count in counters.values())]
        for name, pairs in sorted(groups.items())
    ]
    print_table("Outlines' share of their files' tokens", ["Files", "Count", *counters], rows)


def fill(memory, paths, count, chance):
    """The last tenth are made on a branch. Returns questions about them all."""
    symbols = [(p, s["name"]) for p in paths for s in memory.outline(p)["symbols"]]
    questions = []
    for number, (path, name) in enumerate(chance.choices(symbols, k=count)):
        if number == count - count // 10:
            git("checkout", "-qb", "unlanded")
            Path("unlanded.txt").write_text("Work in progress\n")
            git("add", ".")
            git("commit", "-qm", "Begin")
        words = name.replace("_", " ").replace(".", " ")
        about = path if number % 2 else f"{path}::{name}"
        memory.remember(f"Mind the order of calls around {words} (case {number}).", about=about)
        questions.append(f"What should I know about {words if number % 4 else path}?")
    git("checkout", "-q", "main")
    return questions


def disturb(paths, chance):
    """Edit a tenth of the files, rename a twentieth, and delete a twentieth."""
    for number, path in enumerate(chance.sample(paths, len(paths) // 5)):
        if number % 2:
            Path(path).write_bytes(Path(path).read_bytes().replace(b"return ", b"return  "))
        elif number % 4:
            git("mv", path, str(Path(path).with_stem(f"moved_{number}")))
        else:
            git("rm", "-q", path)
    git("commit", "-qam", "Move on")
    time.sleep(2)  # a file that was written just now is read again every time


def measure_recalls(checking, plain, questions):
    def timed(memory, question):
        started = time.perf_counter()
        memory.recall(question, format="text")
        return 1000 * (time.perf_counter() - started)

    for question in questions:
        timed(plain, question)
    first = [timed(checking, question) for question in questions]
    times = {checking: [], plain: []}
    for number, question in enumerate(questions * 2):  # in turn, so that drift falls on both
        for memory in (checking, plain)[:: 1 if number % 2 else -1]:
            times[memory].append(timed(memory, question))
    rows = [
        [name, median(each), quantiles(each, n=20)[-1], median(each) / median(times[plain])]
        for name, each in [
            ("Without the check", times[plain]),
            ("With the check", times[checking]),
            ("First asking after the code moved", first),
        ]
    ]
    print_table("Recall", ["", "Median ms", "p95 ms", "Ratio of medians"], rows)
    hits = [hit for question in questions for hit in checking.recall(question)["hits"]]
    flags = Counter(flag for hit in hits for flag in hit["flags"])
    print(f"\n{len(hits) / len(questions):.1f} hits a recall; of {len(hits)}: {dict(flags)}")


def main():
    parser = argparse.ArgumentParser(description=__doc__.partition("\n")[0])
    parser.add_argument("--repository", type=Path, default=Path(__file__).parents[1])
    parser.add_argument("--files", type=int, default=500, help="The most to use")
    parser.add_argument("--memories", type=int, default=1000)
    parser.add_argument("--recalls", type=int, default=300)
    options, chance = parser.parse_args(), random.Random(0)
    with tempfile.TemporaryDirectory(prefix="graphlore-bench-") as folder:
        clone = Path(folder, "clone")
        git("clone", "-q", os.fspath(options.repository.resolve()), os.fspath(clone))
        settings = {"home": Path(folder, "home"), "vector_cache": VECTORS, "similar": False}
        with chdir(clone):
            git("checkout", "-qB", "main")
            git("remote", "remove", "origin")
            paths = list(filter(language_of, git("ls-files", "-z").split("\0")))
            paths = chance.sample(paths, min(len(paths), options.files))
            with (
                graphlore.open("bench", **settings) as checking,
                graphlore.open("bench", follow_git=False, **settings) as plain,
            ):
                measure_outlines(checking, paths)
                questions = fill(checking, paths, options.memories, chance)
                disturb(paths, chance)
                measure_recalls(checking, plain, chance.choices(questions, k=options.recalls))


if __name__ == "__main__":
    main()
