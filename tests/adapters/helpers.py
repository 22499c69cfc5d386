"""What the adapters' tests say, and how they look at what was kept."""

import subprocess
import sys
from importlib.util import find_spec
from pathlib import Path

from conftest import require

FACT = "Access tokens expire after 15 minutes."
QUESTION = "When do access tokens expire?"
ASKED = [{"role": "user", "content": QUESTION}]
EXAMPLES = Path(__file__).parents[2] / "examples"


def needs(*libraries):
    for name in libraries:
        require(not find_spec(name) and f"{name} is not installed; `make test-all` has it")


def turns(memory):
    return [kept["text"] for kept in reversed(memory.kept(kind="turn")["memories"])]


def example(name, *arguments):
    command = [sys.executable, EXAMPLES / f"{name}.py", *arguments]
    run = subprocess.run(command, capture_output=True, encoding="utf-8", timeout=280)
    assert run.returncode == 0, run.stderr
    return run.stdout
