"""A command passed, failed or is not known to have done either. Only a known pass makes a fix."""

import json

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from graphlore.features.sessions.capture import failures
from graphlore.hooks import shell
from graphlore.hooks.event import HookEvent
from graphlore.hooks.outcome import outcome_of
from tests.features.sessions.agent import Agent, chain, memories

ERROR = "E   KeyError: 'DATABASE_URL'\n1 failed in 0.1s"
PASS = "3 passed in 0.1s"


def outcomes(home):
    calls = (event["links"] for event in chain(home, "activity") if event["type"] == "tool.called")
    return [call["outcome"] for call in calls if call["action"] == "run"]


@pytest.mark.parametrize(
    "command",
    [
        "pytest 2>&1 | tail -5",
        "pytest |& tee run.log",
        "cd api && pytest | head -n 50",
        "pytest || true",
        "pytest || echo 'it broke'",
        "pytest; echo done",
        "pytest\necho done",
        "(cd api && pytest) | cat",
        "pytest > run.log 2>&1; tail run.log",
        "bash -c 'pytest | tail'",
        "if pytest; then echo fine; fi",
        "ruff check && CI=1 pytest \\\n  | tail",
    ],
)
def test_a_hidden_exit_code_is_replaced_by_what_the_command_printed(command):
    assert outcome_of(command, ERROR, 0) == "failed"
    assert outcome_of(command, PASS, 0) == "passed"
    assert outcome_of(command, "collecting ...", 0) == outcome_of(command, "", 0) == "unknown"


@pytest.mark.parametrize(
    "command",
    [
        "pytest",
        "pytest -k 'a|b; c' 2>&1  # not | tail",
        "cd api; pytest && echo done;",
        "set -o pipefail; pytest | tail",
        "set -e\npytest\necho done",
        "cat input.txt | ./load",
        "python - <<'EOF'\nprint(1 | 2); print(\"it's\")\nEOF",
    ],
)
def test_an_exit_code_that_is_the_commands_own_is_believed(command):
    assert outcome_of(command, ERROR, 0) == "passed"
    assert outcome_of(command, PASS, 1) == "failed"


@pytest.mark.parametrize(
    ("output", "outcome"),
    [
        ("\x1b[31m1 failed\x1b[0m, 9 passed in 2s\r\n", "failed"),
        ("9 passed, 1 error in 2s", "failed"),
        ("2 failed tests\n9 passed", "failed"),
        ("ok  \tshop/api\t0.4s\nFAIL", "failed"),
        ("# pass 0\n# fail 1\n# duration_ms 166", "failed"),
        ("Tests run: 4, Failures: 1, Errors: 0", "failed"),
        ("5 passing\nError: coverage is below 80%", "failed"),
        ("[lint:go] 2 issues:\n[lint:go] * unused: 2", "failed"),
        ("Error: a line that a test logged\nok  \tshop/api\t0.4s", "passed"),
        ("test result: ok. 4 passed; 0 failed; 0 ignored", "passed"),
        ("Ran 4 tests in 0.1s\n\nOK", "passed"),
        ("  ✓ returns a 500 error\n  ✓ logs 2 errors once\n 2 passing", "passed"),
        ("ok  \tshop/api\t0.4s [no tests to run]", "unknown"),
        ("!!! KeyboardInterrupt !!!\n3 passed in 9s", "unknown"),
    ],
)
def test_the_summaries_of_common_runners_are_read(output, outcome):
    assert outcome_of("make test | tail", output, 0) == outcome


@pytest.mark.parametrize(
    ("command", "output", "code", "outcome"),
    [
        ('make; echo "exit: $?"', "exit: 0", 0, "passed"),
        ("make; echo $?", "built\n2", 0, "failed"),
        ("make | tail; echo $?", "0", 0, "unknown"),
        ("make; echo '3 passed'", "3 passed", 0, "unknown"),
        ("pytest | grep passed", PASS, 0, "unknown"),
        ("pytest | grep FAILED", "", 1, "unknown"),
        ("pytest | head -2", f"a\n{PASS}", 0, "unknown"),
        ("mypy; pytest | tail", PASS, 0, "unknown"),
        ("pytest &", PASS, 0, "unknown"),
        ("! pytest", "", 0, "unknown"),
        ("timeout 5 pytest", "", 124, "unknown"),
        ("gh run view --log | tail", ERROR, 0, "unknown"),
        ("cat old.log | tail", PASS, 0, "unknown"),
    ],
)
def test_output_that_may_mislead_proves_nothing(command, output, code, outcome):
    assert outcome_of(command, output, code) == outcome


def test_a_run_that_is_not_known_to_pass_never_replaces_a_true_fix(agent, later, home):
    agent.fails("pytest", ERROR)
    agent.edit("settings.py")
    agent.passes("pytest")
    later.fails("pytest", ERROR)
    later.edit("README.md")
    later.passes("pytest | tail -1", "see above")
    later.after("Bash", {"backgroundTaskId": "b1", "timedOutAfterMs": 1000}, command="pytest")
    later.after("Bash", {"stdout": PASS, "interrupted": True}, command="pytest")
    later.fails("pytest", "Command timed out after 2m 0s")
    later.passes("pytest", ERROR)  # as from a wrapper that swallows the exit code
    later.after("Bash", {"stdout": "", "hiddenRunFailure": "tests"}, command="pytest | tail")
    later.passes("pytest || true", ERROR)
    assert outcomes(home)[3:] == [*["unknown"] * 4, "passed", "failed", "failed"]
    assert [fix["about"] for fix in memories(home)] == [["settings.py"]]


def test_a_failure_and_a_pass_that_are_both_behind_a_pipe_make_a_fix(agent, later, home):
    agent.passes("pytest 2>&1 | grep -v WARN", ERROR)
    agent.edit("settings.py")
    agent.passes("pytest 2>&1 | tail -3; echo done", f"{PASS}\ndone")
    assert "editing settings.py" in later.passes("pytest | tail", ERROR).context
    assert memories(home)[0]["text"].startswith("`pytest` failed with: KeyError")


@pytest.mark.parametrize(
    ("failed", "error", "passed"),
    [
        ("cd api && npm test", ERROR, "cd web && npm test"),
        ("cd api && npm test", "bash: cd: api: No such file or directory", "npm test"),
        ("python - <<EOF\nimport a\nEOF", ERROR, "python - <<EOF\nimport b\nEOF"),
        (f"pytest {'x' * 300} a", ERROR, f"pytest {'x' * 300} b"),
        ("psql < a.sql", ERROR, "psql < b.sql"),
    ],
    ids=["folder", "cd", "script", "long", "input"],
)
def test_a_command_that_only_looks_the_same_fixes_nothing(agent, home, failed, error, passed):
    agent.fails(failed, error)
    agent.edit("a.py")
    agent.passes(passed)
    assert memories(home) == []


def test_codex_takes_the_exit_code_from_its_rollout(repository, home, tmp_path):
    codex, rollout = Agent(repository, client="codex"), tmp_path / "rollout.jsonl"

    def run(id, output, code):
        item = {"type": "CommandExecution", "id": id, "exit_code": code, "stdout": "x" * 99_000}
        with rollout.open("a") as file:
            print(json.dumps({"payload": {"type": "item_completed", "item": item}}), file=file)
            print(f'{{"payload": {{"call_id": "{id}", "half writ', file=file)
        call = {"tool_name": "Bash", "tool_input": {"command": "./check"}, "tool_use_id": id}
        codex.send("PostToolUse", **call, tool_response=output, transcript_path=str(rollout))

    def patch(path, response):
        codex.after("apply_patch", response, command=f"*** Update File: {path}\n-a\n+b")

    run("exec-1", "the totals differ", 1)
    patch("tax.py", "Exit code: 0\nOutput:\nSuccess.")
    patch("other.py", "Exit code: 1\nOutput:\nFailed to find the lines")
    run("exec-2", "something else is wrong", None)
    assert memories(home) == []
    run("exec-3", "Error: only a line of its log", 0)
    assert outcomes(home) == ["failed", "unknown", "passed"]
    assert [fix["about"] for fix in memories(home)] == [["tax.py"]]


@pytest.mark.parametrize(
    ("command", "paths"),
    [
        ("sed -i 's/a/b/' a.py b.py", ["a.py", "b.py"]),
        ("sed -i '' -e 's/a/b/' -e 's/c/d/' a.py", ["a.py"]),
        ("perl -pi -e 's/a/b/' a.py", ["a.py"]),
        ("cd api && cat > 'my file.py' <<EOF\nprint(1 > 2)\nEOF", ["api/my file.py"]),
        ("echo x | tee -a a.cfg > /dev/null; cp a.env .env", ["a.cfg", ".env"]),
        ("sed -n 1p a.py; pytest > run.log | tee all.log; echo x >&2; rm *.pyc", []),
    ],
)
def test_the_files_that_a_command_edits_are_seen(command, paths):
    assert shell.written_by(command, "/srv/shop") == paths


def test_an_edit_through_the_shell_is_part_of_a_fix(agent, home):
    agent.fails("pytest", ERROR)
    agent.passes("echo 'MODE=canary' >> .env; echo x > /scratch/notes")
    agent.passes("sed -i s/a/b/ settings.py && pytest")
    (fix,) = memories(home)
    assert fix["text"].endswith("Fixed by editing .env; editing settings.py.")


def test_an_event_that_an_earlier_release_left_in_the_inbox_keeps_its_meaning():
    def decoded(moment, **more):
        common = {"id": "1", "at": 0, "client": "codex", "session": "s", "cwd": "", "paths": ["a"]}
        return HookEvent.decode(json.dumps(common | {"moment": moment} | more).encode())

    assert decoded("prompt").author == "user" and decoded("failure").outcome == "failed"
    assert decoded("after_tool", action="edit").edited == ("a",)
    assert decoded("after_tool", action="run", seems_to_pass=True).outcome == "unknown"


PIECES = [
    *"|&;()<>'\"\\\n #",
    "<<A",
    "A",
    "$(",
    "sh -c ",
    "cd ",
    "echo $?",
    "sed -i ",
    "head ",
    "x=1",
]


@settings(max_examples=200)
@given(st.lists(st.sampled_from(PIECES), max_size=12).map("".join))
def test_any_command_line_is_read_and_none_passes_without_evidence(line):
    assert outcome_of(line, "", None) == "unknown"
    assert outcome_of(line, "", 2) == "failed"
    assert all(shell.written_by(line, "/srv"))
    assert "\0" not in failures.core(line) + failures.folder_of(line)
