"""How long a command takes from start to exit, against a bare start of the same Python.

python -m bench.startup [--rounds 20]
"""

import argparse
import os
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path

from bench.common import environment, print_table
from bench.hooks import agents_server

GRAPHLORE = (sys.executable, "-m", "graphlore")
LIMIT = 20  # bare starts, for what only describes the commands
RECALL = (*GRAPHLORE, "recall", "Which task queue do we use?")


def completing(line):
    words = {"COMP_WORDS": line, "COMP_CWORD": str(line.count(" "))}
    return GRAPHLORE, words | {"_GRAPHLORE_COMPLETE": "bash_complete"}, LIMIT


# Each one's command, variables and limit.
BARE = "`python -c pass`"
CASES = {
    BARE: ((sys.executable, "-c", "pass"), {}, None),
    "`--version`": ((*GRAPHLORE, "--version"), {}, LIMIT),
    "`--help`": ((*GRAPHLORE, "--help"), {}, LIMIT),
    "`recall --help`": ((*GRAPHLORE, "recall", "--help"), {}, LIMIT),
    "Completing a command": completing("graphlore rec"),
    "Completing an option": completing("graphlore recall --as"),
    "`status`": ((*GRAPHLORE, "status"), {}, None),
    "`recall`, with the model": (RECALL, {}, None),
    "`serve`, with no client": ((*GRAPHLORE, "serve"), {}, None),
}
BESIDE_A_SERVER = {BARE: CASES[BARE], "`recall`, beside a server": (RECALL, {}, 12)}


def _environment(home):
    """As for most users, git is asked for the project."""
    return environment(home, project="")


def milliseconds(home, command, variables):
    options = {"env": _environment(home) | variables, "cwd": home, "capture_output": True}
    started = time.perf_counter()
    done = subprocess.run(command, input=b"", **options)
    if done.returncode:
        sys.exit(f"{command} failed: {done.stderr.decode()}")
    return 1000 * (time.perf_counter() - started)


def measure(home, cases, rounds):
    times = {title: [] for title in cases}
    for _ in range(rounds + 1):
        for title, (command, variables, _) in cases.items():
            times[title].append(milliseconds(home, command, variables))
    medians = {title: statistics.median(taken[1:]) for title, taken in times.items()}  # once warm
    for title, (_, _, limit) in cases.items():
        starts = medians[title] / medians[BARE]
        verdict = f"{limit}: {'met' if starts <= limit else 'MISSED'}" if limit else ""
        yield title, round(medians[title]), f"{starts:.1f}", verdict


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rounds", type=int, default=20)
    rounds = parser.parse_args().rounds
    os.environ.pop("PYTHONDONTWRITEBYTECODE", None)  # an installed package is compiled
    with tempfile.TemporaryDirectory() as folder:
        home = Path(folder).resolve()
        subprocess.run(["git", "init", "--quiet", "--initial-branch=main", home], check=True)
        milliseconds(home, (*GRAPHLORE, "remember", "Background jobs go through Celery."), {})
        rows = list(measure(home, CASES, rounds))
        with agents_server(home, home, _environment(home)):
            rows += measure(home, BESIDE_A_SERVER, rounds)
    print_table("From start to exit", ["Command", "p50 ms", "Bare starts", "Limit"], rows)


if __name__ == "__main__":
    main()
