"""Gemini CLI's and OpenCode's transcripts, and `init` finding each client's earlier sessions."""

import json
import re
import sqlite3
from contextlib import closing

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import graphlore
from graphlore.checkout.ignore_rules import Ignored
from graphlore.features.importer.readers.format import File, ImportContext, Item
from graphlore.features.sessions.transcripts import gemini, opencode
from graphlore.settings import Settings
from tests.disk import files_holding
from tests.features.sessions.agent import memories
from tests.processes import git
from tests.strategies import json_made_of

PROMPT = "The invoice test fails, please fix it."
ANSWER = "The total subtracted the tax. I fixed it in prices.py, and the test passes."
ERROR = "AssertionError: 80 != 120"
SPOKEN = [("user", PROMPT), ("tool", f"`pytest` failed: {ERROR}"), ("assistant", ANSWER)]


def write(path, *lines):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text("".join(json.dumps(line) + "\n" for line in lines))
    return path


def gemini_messages():
    def call(name, output, **args):
        result = [{"functionResponse": {"response": {"output": output}}}]
        made = {"id": output, "name": name, "args": args, "status": "success", "result": result}
        return {"type": "gemini", "content": "", "model": "m", "toolCalls": [made]}

    messages = [
        {"type": "user", "content": [{"text": "<session_context>Unspoken.</session_context>"}]},
        {
            "type": "user",
            "content": [{"text": f"<hook_context>Unspoken.</hook_context>\n{PROMPT}"}],
        },
        call("run_shell_command", f"Output: {ERROR}\nExit Code: 1", command="pytest"),
        call("replace", "Done", file_path="prices.py", old_string="-", new_string="+"),
        call("run_shell_command", "Output: 1 passed", command="pytest"),
        {"type": "gemini", "content": ANSWER, "model": "m"},
    ]
    return [
        {"id": f"m{n}", "timestamp": f"2024-05-08T10:00:0{n}Z"} | message
        for n, message in enumerate(messages)
    ]


def gemini_chat(path, messages=None):
    return write(path, {"sessionId": "g1", "projectHash": "0"}, *(messages or gemini_messages()))


def opencode_messages():
    def tool(name, output, exit=None, **given):
        state = {
            "status": "completed",
            "input": given,
            "output": output,
            "metadata": {"exit": exit},
        }
        return {"type": "tool", "tool": name, "callID": output, "state": state}

    unspoken = {"type": "text", "text": "Unspoken."}
    messages = [
        ({"role": "user"}, [{"type": "text", "text": PROMPT}, unspoken | {"synthetic": True}]),
        ({}, [unspoken | {"type": "reasoning"}, tool("bash", ERROR, 1, command="pytest")]),
        ({}, [tool("edit", "Done", filePath="prices.py", oldString="-", newString="+")]),
        ({}, [tool("bash", "1 passed", 0, command="pytest"), {"type": "text", "text": ANSWER}]),
        ({"summary": True}, [unspoken]),
    ]
    return [
        {
            "info": {"role": "assistant", "time": {"created": 1715162400000 + 1000 * n}} | info,
            "parts": parts,
        }
        for n, (info, parts) in enumerate(messages)
    ]


def opencode_database(path, folders):
    path.parent.mkdir(parents=True)
    with closing(sqlite3.connect(path)) as db, db:
        db.execute("CREATE TABLE session (id, parent_id, directory, time_created)")
        db.execute("CREATE TABLE message (id, session_id, time_created, data)")
        db.execute("CREATE TABLE part (id, message_id, data)")
        for session, folder in folders.items():
            db.execute("INSERT INTO session VALUES (?, NULL, ?, 0)", (session, str(folder)))
            for n, message in enumerate(opencode_messages()):
                id, info = f"{session}{n}", json.dumps(message["info"])
                db.execute("INSERT INTO message VALUES (?, ?, ?, ?)", (id, session, n, info))
                parts = [(m, id, json.dumps(part)) for m, part in enumerate(message["parts"])]
                db.executemany("INSERT INTO part VALUES (?, ?, ?)", parts)


def compressed_chat(path):
    """As Gemini CLI writes it: each message twice, and then a summary and a copy of the prompt."""
    messages = gemini_messages()
    rewritten = [each for message in messages for each in (message | {"toolCalls": []}, message)]
    summary = {"id": "s1", "type": "user", "content": [{"text": "Unspoken."}]}
    thanks = {"id": "s2", "type": "gemini", "content": "Got it. Thanks for the additional context!"}
    copy = messages[1] | {"id": "s3"}
    return gemini_chat(
        path, [*rewritten[:6], summary, thanks, copy, {"$patch": {}}, *rewritten[6:]]
    )


def older_chat(path):
    chat = {"sessionId": "g1", "projectHash": "0", "messages": gemini_messages()}
    path.write_text(json.dumps(chat, indent=2))
    return path


def exported_session(path):
    path.write_text(
        json.dumps({"info": {"id": "ses_1"}, "messages": opencode_messages()}, indent=2)
    )
    return path


def export_with_other_numbers(path):
    text = exported_session(path).read_text()
    path.write_text(text.replace('"exit": 1', '"exit": "1"').replace('"exit": 0', '"exit": 0.0'))
    return path


@pytest.mark.parametrize(
    ("make", "name"),
    [
        (compressed_chat, "a.jsonl"),
        (older_chat, "a.json"),
        (exported_session, "a.json"),
        (export_with_other_numbers, "a.json"),
    ],
)
def test_a_transcript_gives_its_turns_and_an_episode(home, tmp_path, make, name):
    with graphlore.open() as memory:
        assert memory.import_(make(tmp_path / name))["episodes"] == 1
        assert memory.import_(tmp_path / name)["imported"] == 0

    turns = [each for each in memories(home) if each["kind"] == "turn"]
    assert [(turn["speaker"], turn["text"]) for turn in turns] == SPOKEN
    assert turns[-1]["about"] == ["prices.py"]
    assert files_holding(home, b"unspoken") == []


def test_init_counts_this_repositorys_sessions_and_imports_them_when_asked(
    home, tmp_path, monkeypatch
):
    user, shop = tmp_path / "user", tmp_path / "my shop"
    for name in ("HOME", "USERPROFILE", "GEMINI_CLI_HOME"):
        monkeypatch.setenv(name, str(user))
    monkeypatch.setenv("XDG_DATA_HOME", str(user / "data"))
    folders = {"ours": shop / "api", "beside": tmp_path / "my shop-api", "inside": shop / "lib"}
    for repository in (shop, folders["beside"], folders["inside"]):
        git(repository, "init")
    monkeypatch.chdir(shop)

    def claude_folder(folder):
        return user / ".claude/projects" / re.sub(r"[^A-Za-z0-9]", "-", str(folder))

    for name, folder in folders.items():
        said = {"type": "user", "cwd": str(folder), "message": {"content": PROMPT}}
        write(claude_folder(folder) / f"claude-{name}.jsonl", said)
        about = {"type": "session_meta", "payload": {"id": f"codex-{name}", "cwd": str(folder)}}
        said = {"type": "event_msg", "payload": {"type": "user_message", "message": PROMPT}}
        write(user / f".codex/sessions/2024/05/08/rollout-{name}.jsonl", about, said)
        header = {"sessionId": f"gemini-{name}", "projectHash": "0"}
        write(user / f".gemini/tmp/{name}/chats/session-1.jsonl", header, *gemini_messages())
        (user / f".gemini/tmp/{name}/.project_root").write_text(str(folder))
    opencode_database(
        user / "data/opencode/opencode.db", {f"ses-{n}": f for n, f in folders.items()}
    )
    (notes := claude_folder(shop) / "memory").mkdir(parents=True)
    (notes / "MEMORY.md").write_text("Money is in cents.")

    with graphlore.open() as memory:
        offer = memory.init(client="codex", format="text")
        assert "1 Codex session, 1 Gemini CLI session, 1 OpenCode session" in offer
        assert "`graphlore init --transcripts` imports them." in offer
        memory.init(client="codex", transcripts=True, dry_run=True)
        assert files_holding(home, b"invoice") == []

        assert set(memory.init(client="codex", transcripts=True)["transcripts"].values()) == {1}
        assert (
            memory.init(client="codex", transcripts=True)["transcripts_imported"]["imported"] == 0
        )
        assert memory.recall("cents")["hits"]

    sessions = {each["session"] for each in memories(home) if "session" in each}
    assert sessions == {"claude-ours", "codex-ours", "gemini-ours", "ses-ours"}


NAMES = "type id content text toolCalls name args result status timestamp $patch model"
NAMES += " info role parts state input output metadata exit time created tool functionResponse"
WORDS = "user gemini text tool success completed error bash run_shell_command replace"
ANYTHING = json_made_of(NAMES, WORDS, max_leaves=6)


@settings(max_examples=100)
@given(st.data(), ANYTHING)
def test_no_value_in_any_field_stops_a_reader(tmp_path_factory, data, odd):
    def spoilt(value):
        if not (isinstance(value, dict | list) and value and data.draw(st.integers(0, 5))):
            return odd
        place = data.draw(
            st.sampled_from(list(value if isinstance(value, dict) else range(len(value))))
        )
        value[place] = spoilt(value[place])
        return value

    folder = tmp_path_factory.getbasetemp()
    context = ImportContext(Settings(redact=False), Ignored(folder, folder), [])
    for format, messages in (
        (gemini.FORMAT, gemini_messages()),
        (opencode.FORMAT, opencode_messages()),
    ):
        whole = {"sessionId": "g", "projectHash": "0", "messages": spoilt(messages)}
        file = File(write(folder / "any.json", whole), context)
        assert all(isinstance(item, Item) for item in format.read(file))
