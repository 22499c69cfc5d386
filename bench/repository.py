"""Scores the exact answers against git itself, on any repository.

    python -m bench.repository PATH [PATH ...] [--samples 30] [--misses]

Each sampled file, symbol and line is asked about in every wording. Git gives the true answers, and
the definitions come from a search of the text that shares no code with Graphlore's parser.
"""

import argparse
import contextlib
import random
import re
import subprocess
import tempfile
from collections import Counter, defaultdict
from pathlib import Path

import graphlore
from bench.common import print_table

WORDINGS = {
    "latest change": [
        "What was the latest change to {}?",
        "what changed in {} recently",
        "When was {} last modified?",
        "Who touched {} last?",
        "recent commits to {}",
    ],
    "changes with": [
        "Which files change together with {}?",
        "what usually changes along with {}",
        "If I edit {}, what else should I update?",
        "files that are often committed with {}",
    ],
    "who knows": [
        "Who knows {} best?",
        "who should I ask about {}",
        "Who are the main authors of {}?",
        "who has worked on {} the most",
    ],
    "where defined": [
        "Where is {} defined?",
        "which file declares {}",
        "definition of `{}`",
        "Where does {} live?",
    ],
}
DEFINITION = re.compile(
    r"\s*(?:(?:export|default|pub|async) )*(?:def|class|func|type|fn|struct|function|interface) "
    r"(?:\([^)]*\) )?([A-Za-z_]\w{3,})[(:<\[ ]"
)
SOURCES = (".py", ".go", ".rs", ".js", ".ts")


class Git:
    def __init__(self, root):
        self.root = root
        self.files = self("ls-files").splitlines()

    def __call__(self, *arguments):
        command = ["git", "-C", self.root, "-c", "core.quotePath=false", *arguments]
        return subprocess.run(command, capture_output=True, check=True).stdout.decode(
            errors="replace"
        )

    def commits(self, path):
        """Hash and author, the latest first. It follows renames, and stops at a copy."""
        log = self(
            "log", "--follow", "--no-merges", "--name-status", "--format=%x00%H %aN", "--", path
        )
        found = []
        for entry in log.split("\0")[1:]:
            header, *_, status = entry.strip().splitlines()
            found.append(tuple(header.split(" ", 1)))
            if status.startswith("C"):
                break
        return found

    def lines(self, path):
        return (self.root / path).read_text(errors="replace").split("\n")


def leaders(counts):
    return {name for name, count in counts.items() if count == max(counts.values())}


def file_cases(git, chance, samples):
    """Each case is a measure, a name, a field of the first row, and its right values."""
    histories = {
        path: git.commits(path) for path in chance.sample(git.files, min(len(git.files), 200))
    }
    now_called = defaultdict(list)  # by commit, the files that it changed and that still exist
    for path, commits in histories.items():
        for hash, _ in commits:
            now_called[hash].append(path)
    for path in [path for path, commits in histories.items() if len(commits) >= 3][:samples]:
        commits = histories[path]
        yield (
            "latest change",
            path,
            "commit",
            {git("log", "-1", "--no-merges", "--format=%H", "--", path).strip()},
        )
        if people := Counter(author for _, author in commits if not author.endswith("[bot]")):
            yield "who knows", path, "author", leaders(people)
        if len(histories) == len(git.files):
            others = Counter(file for hash, _ in commits for file in now_called[hash])
        else:
            changed = git("show", "--name-only", "--format=", *(hash for hash, _ in commits))
            others = Counter(file for file in changed.splitlines() if file in git.files)
        del others[path]
        if others:
            yield "changes with", path, "file", leaders(others)


def definition_cases(git, chance, samples):
    places = defaultdict(set)
    for path in (path for path in git.files if path.endswith(SOURCES)):
        for line in git.lines(path):
            if (found := DEFINITION.match(line)) and not line[0].isspace():
                places[found[1]].add(path)
    for name in chance.sample(sorted(places), min(samples, len(places))):
        yield "where defined", name, "file", places[name]


def line_cases(git, chance, samples):
    """A line, and the commit that `git blame -w -M -C` gives for it."""
    lines = [
        (path, number)
        for path in git.files
        if path.endswith(SOURCES)
        for number, line in enumerate(git.lines(path), 1)
        if len(line.strip()) > 20
    ]
    for path, number in chance.sample(lines, min(2 * samples, len(lines))):
        blamed = git("blame", "-w", "-M", "-C", "--porcelain", f"-L{number},{number}", "--", path)
        yield f"{path}:{number}", blamed.split()[0]


def score(root, samples, show_misses):
    git, chance, results = Git(root), random.Random(1), defaultdict(list)

    def note(measure, is_right, *details):
        results[measure].append(is_right)
        if show_misses and not is_right:
            print(measure, *details)

    with (
        tempfile.TemporaryDirectory() as home,
        contextlib.chdir(root),
        graphlore.open(home=home, embedder="none") as memory,
    ):
        memory.import_(root)
        memory.index()
        cases = [*file_cases(git, chance, samples), *definition_cases(git, chance, samples)]
        for measure, name, field, right in cases:
            for wording in WORDINGS[measure]:
                rows = memory.recall(wording.format(name)).get("answer", {}).get("rows", [])
                said = next((row.get(field) for row in rows if not row.get("gone")), None)
                note(measure, said in right, wording.format(name), said, right)
        for place, blamed in line_cases(git, chance, samples):
            reply = memory.why(place)
            said = next((row["commit"] for row in reply.get("commits", [])), None)
            is_passed_over = blamed in reply.get("reformatting", [])
            note(
                "why this line",
                said == blamed or (is_passed_over and bool(said)),
                place,
                said,
                blamed,
            )
            if is_passed_over:
                results["of which past reformatting"].append(None)
                if show_misses:
                    print("past reformatting:", place, blamed[:7], "to", said)
    return results


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("repositories", nargs="+", type=Path)
    parser.add_argument(
        "--samples", type=int, default=30, help="files and symbols; twice as many lines"
    )
    parser.add_argument("--misses", action="store_true", help="print each wrong answer")
    options = parser.parse_args()
    for root in options.repositories:
        results = score(root.resolve(), options.samples, options.misses)
        rows = [
            (measure, len(each), "" if None in each else sum(each) / len(each))
            for measure, each in results.items()
        ]
        print_table(root.resolve().name, ["Question", "Asked", "Right"], rows)


if __name__ == "__main__":
    main()
