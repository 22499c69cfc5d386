"""Which steps between a failure and a pass are kept as its fix."""

import pytest

from graphlore.features.sessions.capture.session_state import SessionState
from graphlore.hooks.event import HookEvent

PORT = "Error: listen EADDRINUSE: address already in use :::5432"


def remedy(command, error, *steps, retry=None):
    """Each step is a command, or a list of the files that were edited."""
    state, base = SessionState(), HookEvent("", 0, "", "after_tool", "", "", outcome="passed")
    state.failed(base._replace(command=command, text=error), "failure", None)
    for step in steps:
        if isinstance(step, list):
            state.edited(base._replace(action="edit", paths=tuple(step)), "edit")
        else:
            state.ran(base._replace(command=step), "run")
    fixed = state.passed(base._replace(command=retry or command), "pass")
    return fixed and fixed[1].partition("Fixed by ")[2]


@pytest.mark.parametrize("cure", ["docker stop old-db", "lsof -ti :5432 | xargs kill -9"])
def test_a_command_that_cures_is_the_fix(cure):
    assert remedy("make run", PORT, "docker ps", cure, "git status") == f"running `{cure}`."


def test_a_cure_may_share_a_line_with_the_retry():
    fixed = remedy("make run", PORT, retry="docker stop old-db && make run")
    assert fixed == "running `docker stop old-db`."


def test_looking_around_cures_nothing():
    assert remedy("make run", PORT, "docker ps", "lsof -i :5432", "sleep 5") is None


def test_edits_before_a_linter_passes_are_no_fix():
    assert remedy("make lint", "a.go:3: error: unused", ["a.go", "b.go"]) is None


def test_of_many_edits_only_those_that_the_error_names_are_kept():
    edited = ["src/a.py", "src/b.py", "README.md"]
    assert remedy("pytest", "src/b.py:3: KeyError: 'x'", edited) == "editing src/b.py."
    assert remedy("pytest", "KeyError: 'x'", edited) is None
