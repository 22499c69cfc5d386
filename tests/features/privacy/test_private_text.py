"""What is marked private reaches no file, by any route and whatever the settings."""

import json
import socket
import subprocess

import pytest

import graphlore
from graphlore.errors import InvalidInput
from tests.disk import files_holding
from tests.features.sessions.agent import Agent, memories

HIDDEN = "<Private>zanzibar\n\n# zanzibar\n\nNever use zanzibar.</PRIVATE>"


@pytest.fixture(params=["1", "0"], ids=["masking", "no masking"])
def folder(request, home, tmp_path, monkeypatch):
    monkeypatch.setenv("GRAPHLORE_REDACT", request.param)
    (folder := tmp_path / "work").mkdir()
    monkeypatch.chdir(folder)
    yield folder
    assert files_holding(home, b"zanzibar") == []


def test_arguments(folder):
    with graphlore.open() as memory:
        given = {"about": [HIDDEN, "tax"], "meta": {"a": [HIDDEN]}, "key": HIDDEN}
        given["tags"] = [HIDDEN, "<private>", "zanzibar", "</private>"]
        written = memory.remember(f"Bill {HIDDEN} monthly.", **given)
        shown = memory.show(written["id"])
        assert (shown["text"], shown["about"]) == ("Bill [private] monthly.", ["tax"])
        assert written["redacted"]
        assert memory.recall(f"monthly {HIDDEN}")["hits"]
        memory.retract(written["id"], why="See <private>zanzibar")
        with pytest.raises(InvalidInput, match="text: all of it is marked private"):
            memory.remember(HIDDEN)


def test_the_spool(folder, home, monkeypatch):
    with socket.socket() as deaf:
        deaf.bind(("127.0.0.1", 0))
        monkeypatch.setenv("GRAPHLORE_SERVER", f"http://127.0.0.1:{deaf.getsockname()[1]}")
        with graphlore.open() as memory:
            memory.remember(f"Bill {HIDDEN} monthly.")
    assert files_holding(home, b"Bill [private] monthly.")


def test_hooks_and_their_inbox(folder, home):
    agent = Agent(folder)
    agent.post("UserPromptSubmit", prompt=f"Please fix the bill of {HIDDEN} today.")
    agent.post("UserPromptSubmit", prompt=HIDDEN)
    long = f"<private>{'zanzibar ' * 9000}</private>\nAssertionError: wrong tax"
    call = {"tool_name": "Bash", "tool_input": {"command": "echo '<private>'; ls > zanzibar.txt"}}
    agent.post("PostToolUseFailure", **call, error=f"Exit code 1\n{long}")
    assert len(agent.mailbox.waiting()) == 3
    assert files_holding(home, b"zanzibar") == []

    agent.stop(f"Fixed it for {HIDDEN}.")

    turns = [each["text"] for each in memories(home) if each["kind"] == "turn"]
    assert turns == ["Please fix the bill of [private] today.", "Fixed it for [private]."]


def test_imports(folder, home):
    mixed = "Mend it <private><pasted_content>zanzibar</pasted_content> zanzibar</private> now."
    said = [{"type": "user", "message": {"content": text}} for text in (mixed, HIDDEN)]
    entity = {"type": "entity", "name": "Jo", "observations": [HIDDEN, "pays late"]}
    notes = [{"text": HIDDEN}, {"text": f"Bill {HIDDEN}"}]
    for name, lines in {"session": said, "graph": [entity], "notes": notes}.items():
        (folder / f"{name}.jsonl").write_text("\n".join(map(json.dumps, lines)))
    (folder / "notes.md").write_text(f"# Billing\n\n{HIDDEN}\n\nInvoices go out on Mondays.")
    git = ["git", "-c", "user.name=A", "-c", "user.email=a@example.com"]
    subprocess.run([*git, "init", "-q"], check=True)
    subprocess.run([*git, "add", "notes.md"], check=True)
    subprocess.run([*git, "commit", "-qm", f"Explain the billing of {HIDDEN} in full"], check=True)

    with graphlore.open() as memory:
        results = [memory.import_(path) for path in [*folder.glob("[!.]*"), folder]]

    assert [result["refused"] for result in results] == [0] * 5
    assert {each["text"] for each in memories(home)} >= {
        "Mend it [private] now.",
        "Jo: pays late",
        "Bill [private]",
        "Billing\nInvoices go out on Mondays.",
        "Explain the billing of [private] in full",
    }


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("a.csv", "text\nOne\n<private>\nzanzibar\n</private>\nTwo <private>zanzibar\nThree"),
        ("a.csv", "a,text,b\n,One,\n<private>1,zanzibar,2</private>\n,Two <private>,\n,Three,"),
        (
            "a.jsonl",
            '{"text": "One"}\n<private>\n{"text": "zanzibar"}\n</private>\n'
            '{"text": "Two <private>"}\n<private>{"text": "zanzibar"}</private>\n{"text": "Three"}',
        ),
        ("a.json", '["One", "<private>", "zanzibar", "</private>", "Two <private>", "Three"]'),
    ],
    ids=["rows", "cells", "lines", "entries"],
)
def test_tags_around_the_records_of_a_file(folder, home, name, content):
    (folder / name).write_text(content)

    with graphlore.open() as memory:
        assert memory.import_(folder / name)["refused"] == 0

    assert [each["text"] for each in memories(home)] == ["One", "Two [private]", "Three"]


def test_a_session_can_start_with_no_injection(home, tmp_path, monkeypatch):
    with graphlore.open() as memory:
        memory.remember(
            "The tax in billing.py is rounded twice.", kind="gotcha", about="billing.py", pin=True
        )
    with monkeypatch.context() as quiet:
        quiet.setenv("GRAPHLORE_INJECT", "0")
        agent = Agent(tmp_path, "quiet")
        assert not agent.start().context
        assert not agent.prompt("Why is the tax in billing.py rounded twice?").context
        assert not agent.before("Read", file_path=str(tmp_path / "billing.py")).context

    assert "rounded twice" in Agent(tmp_path, "usual").start().context
    assert any(each.get("session") == "quiet" for each in memories(home))
