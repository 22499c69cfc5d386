"""Where a task ends, and what its card says."""

from datetime import UTC, datetime, timedelta

import pytest
from hypothesis import given
from hypothesis import strategies as st

from graphlore.features.sessions.capture.checks import check_in
from graphlore.features.sessions.capture.edits import edit_of
from graphlore.features.sessions.episodes import prose
from graphlore.features.sessions.episodes.card import episode_of
from graphlore.features.sessions.episodes.steps import Step
from graphlore.features.sessions.episodes.tasks import Turn, tasks_of
from graphlore.hooks.event import HookEvent

FIRST = [
    ("user", "The exporter drops rows whose address has an umlaut."),
    {"files": ["export.py"]},
    ("assistant", "The exporter now writes its files as UTF-8."),
]


def tasks(*story):
    turns, steps = [], []
    for number, each in enumerate(story):
        at = datetime(2026, 3, 1, tzinfo=UTC) + timedelta(seconds=number)
        if isinstance(each, dict):
            steps.append(Step(**{"at": at, "outcome": "passed"} | each))
        else:
            turns.append(Turn(str(number), at, *each))
    return tasks_of(turns, steps)


def card(*story):
    (task,) = tasks(*story)
    return dict(line.split(": ", 1) for line in episode_of(task)["text"].splitlines())


@pytest.mark.parametrize(
    ("prompt", "file", "count"),
    [
        ("yes", "other.py", 1),
        ("fix the lint", "other.py", 1),
        ("commit, push and open a draft PR", None, 1),
        ("Quote every field that holds a semicolon or a newline", "export.py", 1),
        ("Why do rows with an umlaut in the address need that?", None, 1),
        ("The login page forgets the chosen language.", "login.py", 2),
        ("How is the staging cluster's certificate renewed?", None, 2),
        ("next one: 212", "export.py", 2),
    ],
)
def test_a_follow_up_continues_the_task_and_a_new_topic_begins_one(prompt, file, count):
    edits = [{"files": [file]}] if file else []
    assert len(tasks(*FIRST, ("user", prompt), *edits, ("assistant", "Done."))) == count


def test_a_result_holds_neither_the_choices_offered_nor_what_is_left_open():
    answer = (
        "The exporter writes its files as UTF-8. I haven't updated the importer yet.\n\n"
        "What would you like to do?\n\n1. Merge back to the main branch locally\n"
        "2. Keep the branch as it is for later"
    )
    said = card(*FIRST[:2], ("assistant", answer))
    assert said["Result"] == "The exporter writes its files as UTF-8."
    assert said["Open"] == "I haven't updated the importer yet."


def test_a_long_task_is_found_by_each_of_its_commits():
    story = list(FIRST)
    for number in range(16):
        story += [
            ("user", f"yes, and the exporter drops rows with umlaut{number} in the address"),
            {"files": ["export.py"]},
            {"command": "git commit", "commit": (f"abcde{number:02}", f"Keep column{number}")},
        ]
    (task,) = tasks(*story)
    assert "Keep column9" in "".join(episode_of(task)["evidence"])


def test_mere_talk_has_no_episode():
    assert episode_of(tasks(FIRST[0], FIRST[2])[0]) is None


@pytest.mark.parametrize(
    "prompt",
    [
        "Please fix the following issue:\n\nSlugs lose their accents\n### Description\nSee below.",
        "Work in /repo.\n<issue>\nSlugs lose their accents\n<!-- hint -->\nSee below.\n</issue>",
        "Work in /repo.\nversion: 3\nproblem_statement: Slugs lose their accents\nSee below.",
        "ok, Slugs lose their accents\nSee below.",
        "# Slugs lose their accents\r\n\r\n**Describe the bug**\r\n```\r\nx\r\n```\r\nSee below.",
    ],
)
def test_a_pasted_report_is_known_by_its_title(prompt):
    assert card(("user", prompt), *FIRST[1:])["Asked"] == "Slugs lose their accents. See below."


def test_a_cause_that_was_told_before_the_work_is_kept():
    told = ("assistant", "I found the issue. The file is opened in the locale's encoding. Fix it?")
    said = card(FIRST[0], told, ("user", "yes"), *FIRST[1:])
    assert said["Cause"] == "The file is opened in the locale's encoding."
    assert said["Result"] == "The exporter now writes its files as UTF-8."


def test_scratch_files_are_left_out_and_a_restored_file_is_dropped():
    said = card(
        FIRST[0],
        {"files": ["reproduce_issue.py", "probe.py", "codec.py"]},
        {"command": "git checkout -- codec.py"},
        {"command": "rm probe.py", "files": ["probe.py"]},
        *FIRST[1:],
    )
    assert (said["Changed"], said["Dropped"]) == ("export.py", "an edit of codec.py")


def test_a_prompt_that_names_no_topic_gets_the_agents():
    plan = ("assistant", "The exporter mangles addresses that contain umlauts.")
    assert card(("user", "go ahead"), plan, *FIRST[1:])["Asked"] == f"go ahead ({plan[1]})"


def test_the_agents_account_of_a_failed_attempt_is_dropped_work():
    tried = "I first tried escaping the umlauts, but the importer rejects escapes."
    assert card(*FIRST[:2], ("assistant", f"{FIRST[2][1]} {tried}"))["Dropped"] == tried


def test_only_a_check_after_the_last_edit_verifies():
    test, lint = {"command": "go test ./..."}, {"command": "make lint"}
    assert "Verified" not in card(FIRST[0], test, *FIRST[1:])
    assert card(*FIRST[:2], test, lint, FIRST[2])["Verified"] == "`go test ./...`"


@pytest.mark.parametrize(
    ("line", "check"),
    [
        ("cd app && uv run python -m pytest -q 2>&1 | tail", "uv run python -m pytest -q"),
        ("./tests/runtests.py forms", "./tests/runtests.py forms"),
        ("pip install pytest", ""),
        ("npm ci", ""),
        ("cat tests/test_a.py", ""),
        ("git checkout test", ""),
    ],
)
def test_a_check_is_told_from_other_commands(line, check):
    assert check_in(line) == check


def test_a_patch_names_the_definition_that_it_changes():
    patch = (
        "*** Begin Patch\n*** Update File: a.py\n@@ def slug(text):\n-    a\n+    b\n*** End Patch"
    )
    event = HookEvent("", 0, "codex", "after_tool", "", "", tool="apply_patch", paths=("a.py",))
    edit = edit_of(event._replace(input={"command": patch}))
    assert (edit.removed, edit.added, edit.symbols) == ("a", "b", ["slug"])


PIECES = [
    "# ",
    "**",
    "```",
    "`",
    "\n",
    "- ",
    ":",
    ". ",
    "<issue>",
    "<!--",
    "The bug is in a b",
    "é",
]


@given(st.lists(st.sampled_from(PIECES) | st.text(max_size=30), max_size=40).map("".join))
def test_any_text_is_summed_up_on_one_short_line(text):
    for line in (prose.request(text, 80), prose.left_open(text, 80), *prose.findings(text, 80)[:2]):
        assert "\n" not in line and len(line) <= 82
