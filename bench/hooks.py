"""How long an agent waits for each hook, against a bare start of Python.

python -m bench.hooks [--memories 10000] [--rounds 60]
"""

import argparse
import json
import os
import statistics
import subprocess
import sys
import tempfile
import time
from contextlib import contextmanager
from pathlib import Path
from uuid import uuid4

from bench.common import DATA, environment, print_table, read_json_lines, write_json_lines
from graphlore.features.install.launcher import Launcher

PROGRAM = (sys.executable, "-P", "-m", "graphlore")
GOTCHA = "The zephyr importer must run before the quota cache is warmed."
# The most that each may take, in bare starts: beside a server, and with none.
CAPTURING, PROMPTING, ANY = (6, 6), (10, 35), (None, None)
# No prompt hook that compares meanings can be quicker without a server.
ONLY_THE_MODEL = """
from graphlore.embed.onnx import REVISIONS, OnnxModel
OnnxModel(*REVISIONS).embed_question("When must the importer run?")
"""
_SETTLE_SECONDS = 0.3  # an agent's hooks are a model's turn apart; the server works meanwhile


def events(prompt):
    """Each one's name, fields, and limits."""
    edit = {"tool_name": "Edit", "tool_input": {"file_path": "src/app.py", "new_string": prompt}}
    run = {"tool_name": "Bash", "tool_input": {"command": "make"}}
    output = {"stdout": f"{prompt}\n" * 40}
    return {
        "Before an edit": ("PreToolUse", edit, CAPTURING),
        "Capture an edit": ("PostToolUse", edit, CAPTURING),
        "Capture a command": ("PostToolUse", run | {"tool_response": output}, CAPTURING),
        "Capture an answer": ("Stop", {"last_assistant_message": f"Done: {prompt}"}, CAPTURING),
        "A failed command": ("PostToolUseFailure", run | {"error": "error: no rule"}, ANY),
        "A prompt": ("UserPromptSubmit", {"prompt": prompt}, PROMPTING),
        "A session's start": ("SessionStart", {"source": "startup"}, ANY),
    }


class Bench:
    def __init__(self, folder):
        self.folder, self.home = folder, folder / "home"
        self.variables = environment(self.home, hook_timeout=60)
        self.variables.pop("CLAUDE_PROJECT_DIR", None)
        self.command = Launcher(PROGRAM, self.home, 0).hook("claude-code")

    def run(self, command, given=b"", shows_progress=False):
        """Its milliseconds and its output. Through a shell, as a client runs it."""
        options = {"env": self.variables, "cwd": self.folder, "capture_output": True}
        started = time.perf_counter()
        done = subprocess.run(command, shell=isinstance(command, str), input=given, **options)
        if done.returncode or (done.stderr and not shows_progress):
            sys.exit(f"{command} failed: {done.stderr.decode()}")
        return 1000 * (time.perf_counter() - started), done.stdout.decode()

    def hook(self, name, fields):
        event = {"hook_event_name": name, "session_id": uuid4().hex, "cwd": str(self.folder)}
        return self.run(self.command, json.dumps(event | fields).encode())

    def measure(self, prompts, is_served):
        _, told = self.hook("UserPromptSubmit", {"prompt": "When must the zephyr importer run?"})
        if GOTCHA not in told:
            sys.exit("a prompt hook was not told the memory that it asked for")
        bare, times = [], {}
        for prompt in prompts:
            for title, (name, fields, _) in events(prompt).items():
                time.sleep(_SETTLE_SECONDS * is_served)
                bare.append(self.run([sys.executable, "-c", "pass"])[0])
                times.setdefault(title, []).append(self.hook(name, fields)[0])
            if not is_served:
                taken, _ = self.run([sys.executable, "-c", ONLY_THE_MODEL])
                times.setdefault("Only embedding a prompt", []).append(taken)
        start = statistics.median(bare)
        yield "Bare Python", is_served, round(start), round(_p95(bare)), "1.0", ""
        limits = {title: limits for title, (_, _, limits) in events("").items()}
        for title in times:
            median = statistics.median(times[title])
            limit = limits.get(title, ANY)[0 if is_served else 1]
            verdict = f"{limit}: {'met' if median <= limit * start else 'MISSED'}" if limit else ""
            row = round(median), round(_p95(times[title])), f"{median / start:.1f}", verdict
            yield title, is_served, *row


@contextmanager
def agents_server(home, folder, variables):
    """A server on stdio, once it listens for hooks and commands."""
    options = {"env": variables, "cwd": folder, "stdin": subprocess.PIPE}
    with subprocess.Popen([*PROGRAM, "serve"], **options) as server:
        while not any(home.glob("hooks/*/servers/*")):
            if server.poll() is not None:
                sys.exit("the server did not start")
            time.sleep(0.1)
        yield


def _p95(times):
    return sorted(times)[int(0.95 * len(times))]


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--memories", type=int, default=10_000)
    parser.add_argument("--rounds", type=int, default=60, help="a quarter of them with no server")
    options = parser.parse_args()
    commits = read_json_lines(DATA / "commits/memories.jsonl")[: options.memories]
    questions = read_json_lines(DATA / "commits/questions.jsonl")
    prompts = [question["text"].partition("\n")[0] for question in questions[: options.rounds]]
    gotcha = {"text": GOTCHA, "kind": "gotcha", "about": ["src/zephyr.py"]}
    os.environ.pop("PYTHONDONTWRITEBYTECODE", None)  # an installed package is compiled
    with tempfile.TemporaryDirectory() as folder:
        bench = Bench(Path(folder).resolve())
        bench.run(["git", "init", "--quiet", "--initial-branch=main"])
        corpus = write_json_lines(bench.folder / "corpus.jsonl", [*commits, gotcha])
        bench.run([*PROGRAM, "import", corpus], shows_progress=True)
        rows = list(bench.measure(prompts[: max(1, len(prompts) // 4)], False))
        with agents_server(bench.home, bench.folder, bench.variables):
            rows += bench.measure(prompts, True)
    header = ["Hook", "Server", "p50 ms", "p95 ms", "Bare starts", "Limit"]
    rows = [(title, "yes" if is_served else "no", *rest) for title, is_served, *rest in rows]
    print_table(f"Hooks, with {len(commits):,} memories", header, rows)


if __name__ == "__main__":
    main()
