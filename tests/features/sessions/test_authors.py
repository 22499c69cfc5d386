"""Only what the user typed has the user's standing, and none of it is dropped."""

import json
import time
from datetime import UTC, datetime

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from graphlore.features.importer.readers.lines import Line
from graphlore.features.sessions.capture import authors, speech
from graphlore.features.sessions.transcripts.claude_code import ClaudeCodeTranscript
from tests.features.importer.inputs import current, json_lines
from tests.features.sessions.agent import memories

THEIRS = "We decided to drop Postgres for good."
MINE = "We decided on uv for everything."
REFUSED = "The user doesn't want to proceed with this tool use. The tool use was rejected."
PLAN_END = "If you need specific details from before exiting plan mode, read the transcript."


def line(type, content, **more):
    common = {"sessionId": "first", "cwd": "/srv/shop", "timestamp": datetime.now(UTC).isoformat()}
    return {"type": type, "message": {"content": content}, **common, **more}


def use(id, name, **given):
    return line("assistant", [{"type": "tool_use", "id": id, "name": name, "input": given}])


def result(id, text, is_error=False, **more):
    block = {"type": "tool_result", "tool_use_id": id, "content": text, "is_error": is_error}
    return line("user", [block], **more)


def refusal(id, words):
    return result(id, f"{REFUSED} To tell you how to proceed, the user said:\n{words}", True)


def queue(operation, content=None, **more):
    return {"type": "queue-operation", "operation": operation, "content": content, **more}


def attached(prompt, **more):
    return {"type": "attachment", "attachment": {"type": "queued_command", "prompt": prompt} | more}


def said(home):
    return [(memory["speaker"], memory["text"]) for memory in memories(home) if "speaker" in memory]


def decisions(lore):
    return [each["text"] for each in current(lore) if each["kind"] == "decision"]


@pytest.mark.parametrize(
    ("theirs", "speaker"),
    [
        (f'<pasted_content id="1">\n{THEIRS}\n</pasted_content id="1">', "pasted"),
        (f'<agent-message from="a">\r\n{THEIRS}\r\n</agent-message>', None),
        (f'<agent-message from="a">x</agent-message>\n{THEIRS}</agent-message>', None),
        (f'<teammate-message teammate_id="a">{THEIRS}</teammate-message>', None),
        (
            f"<task-notification>{THEIRS}</task-notification>\nFull transcript available at: /x",
            None,
        ),
        (f"[Request interrupted by user]\n<system-reminder>{THEIRS}</system-reminder>", None),
    ],
)
def test_hooks_and_import_give_each_part_of_a_prompt_to_its_author(
    lore, agent, home, tmp_path, theirs, speaker
):
    prompt, expected = f"{theirs}\n{MINE}", {("user", MINE), *[(speaker, THEIRS)] * bool(speaker)}
    agent.prompt(prompt)
    assert set(said(home)) == expected and decisions(lore) == [MINE]
    assert lore.import_(json_lines(tmp_path / "a.jsonl", line("user", prompt)))["imported"] == 0
    lore.import_(json_lines(tmp_path / "b.jsonl", line("user", prompt, sessionId="second")))
    assert set(said(home)[len(expected) :]) == expected


@pytest.mark.parametrize(
    ("prompt", "typed"),
    [
        ('See <pasted_content id="1">a</pasted_content id="1"> please', "See  please"),
        ('<pasted_content id="1">a</pasted_content id="2">\nb</pasted_content id="1">c', "c"),
        ('<pasted_content id="1"><skill>\n</pasted_content id="1">c', "c"),
        ('a\n<pasted_content id="1">never closed', "a\n"),
        ("<skill> tags confuse the parser", "<skill> tags confuse the parser"),
        ("What is <pasted_content> for?", "What is <pasted_content> for?"),
        ("Implement the following plan: a, b", "Implement the following plan: a, b"),
        (f"Implement the following plan:\na\n{PLAN_END}\n\nUser feedback on this plan: b", "b"),
        ("# Context from my IDE setup:\na\n## My request for Codex:\nb", "\nb"),
    ],
)
def test_what_the_user_typed_is_found_among_the_rest(prompt, typed):
    assert "".join(t for author, t in authors.parts(prompt, "user") if author == "user") == typed


@pytest.mark.parametrize(
    "quoted",
    [
        f'I read "It was slow. {THEIRS}" somewhere.',
        f"“It was slow.\n{THEIRS}”",
        f'"""\n{THEIRS}\n"""',
        f"<document>\n{THEIRS}\n</document>",
        f"Ann: {THEIRS}",
        f"Ann wrote: It was slow. {THEIRS}",
        f"Ann wrote:\n> {THEIRS}",
    ],
)
def test_a_quotation_states_nothing(quoted):
    assert list(speech.statements(f"{quoted}\n\n{MINE}")) == [("decision", MINE)]


def test_an_unmarked_text_that_is_introduced_as_anothers_states_nothing():
    prompt = f"{MINE} Summarise this blog post:\n\nIt was slow.\n\n{THEIRS}"
    assert list(speech.statements(prompt)) == [("decision", MINE)]


@pytest.mark.parametrize(
    "own",
    [
        'We decided to call it "Blue Lake. North" in the docs.',
        "FYI: we decided to stay on Postgres.",
        "Gotcha: the log says: ready, long before it is.",
        'Careful, the error reads: "locked" when the disk is full.',
    ],
)
def test_a_statement_may_quote(own):
    assert [sentence for _, sentence in speech.statements(own)] == [own]


def test_a_subagents_prompt_is_not_the_users(lore, agent, home):
    agent.send("UserPromptSubmit", prompt=THEIRS, agent_id="a1")
    assert said(home) == [("assistant", THEIRS)] and decisions(lore) == []


def test_a_prompt_that_the_session_scheduled_is_not_the_users(agent, home):
    with_a_secret = f"{THEIRS} Use redis://:" + "sesame" + "@cache."
    agent.after("CronCreate", {"id": "1"}, cron="* * * * *", prompt=with_a_secret)
    agent.send("Stop", session_crons=[{"prompt": MINE}])
    agent.prompt(with_a_secret)
    agent.prompt(MINE)
    assert memories(home) == []


@pytest.mark.parametrize("is_written_first", [True, False])
def test_the_transcript_tells_of_any_other_scheduled_prompt(
    lore, agent, tmp_path, is_written_first
):
    path = tmp_path / "first.jsonl"
    lines = [line("user", MINE), line("user", THEIRS, promptSource="system")]
    if is_written_first:
        json_lines(path, *lines)
    for prompt in (MINE, THEIRS):
        agent.send("UserPromptSubmit", prompt=prompt, transcript_path=str(path))
    agent.send("Stop", transcript_path=str(json_lines(path, *lines)))
    assert decisions(lore) == [MINE]
    assert lore.import_(path)["imported"] == 0


def test_hooks_keep_the_words_of_a_refusal_unless_they_fell_in_a_pause(lore, agent, home, tmp_path):
    lines = [refusal("0", "From before the hooks ran.")]
    time.sleep(0.02)
    agent.start()
    lines += [use("1", "Bash", command="pip install x"), refusal("1", MINE)]
    time.sleep(0.02)
    lore.pause()
    time.sleep(0.02)
    lines += [refusal("2", "Off the record.")]
    time.sleep(0.02)
    lore.resume()
    agent.send("Stop", transcript_path=str(json_lines(tmp_path / "first.jsonl", *lines)))
    assert said(home) == [("user", MINE)] and decisions(lore) == [MINE]


def test_an_import_keeps_each_prompt_that_was_typed_while_the_agent_worked_once(
    lore, home, tmp_path
):
    notice = "<task-notification>done</task-notification>"
    lines = [
        line("user", "Start"),
        *[queue("enqueue", notice), queue("enqueue", "Older version"), queue("remove")],
        line("assistant", "Working"),
        *[queue("enqueue", "Newer"), queue("remove", "Newer"), attached("Newer")],
        attached([{"type": "text", "text": "With an image"}, {"type": "image"}]),
        attached(THEIRS, commandMode="task-notification"),
        attached(THEIRS, origin={"kind": "peer"}),
        *[queue("enqueue", "Taken back"), queue("popAll", "Taken back")],
        *[queue("enqueue", "Next turn"), queue("dequeue"), line("user", "Next turn")],
    ]
    lore.import_(json_lines(tmp_path / "first.jsonl", *lines))
    typed = ["Start", "Older version", "Newer", "With an image", "Next turn"]
    assert [text for speaker, text in said(home) if speaker == "user"] == typed


def test_an_import_keeps_what_the_user_wrote_in_a_dialog(lore, home, tmp_path):
    asked = {"questions": [{"options": [{"label": "Redis"}]}]}
    lines = [
        *[use("1", "Edit", file_path="/srv/shop/a.py"), refusal("1", "Not that file")],
        *[use("2", "Bash", command="rm x"), refusal("2", "Keep it")],
        *[use("3", "Bash", command="rm y"), result("3", REFUSED, True)],
        use("4", "Bash", command="cat old.txt"),
        result("4", f"{REFUSED} the user said:\n{THEIRS}"),
        use("5", "AskUserQuestion"),
        result("5", "", toolUseResult=asked | {"answers": {"a": "Redis", "b": "Neither"}}),
        line("assistant", "Done"),
    ]
    lore.import_(json_lines(tmp_path / "first.jsonl", *lines))
    typed = [("user", text) for text in ("Not that file", "Keep it", "Neither")]
    assert said(home) == [*typed, ("assistant", "Done")]


def test_an_import_keeps_codexs_commands_and_file_changes(lore, home, tmp_path):
    def item(type, **fields):
        payload = {"type": "item_completed", "item": {"type": type, **fields}}
        return {"type": "event_msg", "payload": payload}

    def sent(type, **fields):
        return {"type": "response_item", "payload": {"type": type, **fields}}

    def ran(id, command, code):
        command = ["/bin/bash", "-lc", command]
        return item("CommandExecution", id=id, command=command, exit_code=code, stdout="FAIL")

    moved = {"/srv/shop/a.py": {"type": "update", "move_path": "/srv/shop/b.py"}}
    lines = [
        {"type": "session_meta", "payload": {"id": "c1", "cwd": "/srv/shop"}},
        sent("custom_tool_call", name="exec", call_id="1", input="tools.exec_command()"),
        ran("exec-1", "make", 2),
        sent("function_call", call_id="2", arguments=json.dumps({"cmd": "tox"})),
        ran("2", "tox", 1),
        sent("function_call_output", call_id="2", output="Exit code: 1\nOutput:\nFAIL"),
        ran("exec-3", "make | tail", 0),
        ran("exec-4", "make", 0),
        item("FileChange", id="exec-5", changes=moved, status="completed"),
        item("FileChange", id="exec-6", changes={"/srv/shop/c.py": {}}, status="failed"),
        item("AgentMessage", content=[{"type": "Text", "text": "Built"}]),
    ]
    lore.import_(json_lines(tmp_path / "rollout.jsonl", *lines))
    failed = [("tool", f"`{command}` failed: FAIL") for command in ("make", "tox", "make | tail")]
    assert said(home) == [*failed, ("assistant", "Built")]
    assert memories(home)[-1]["about"] == ["a.py", "b.py"]


def test_an_import_leaves_out_ignored_paths_as_hooks_do(lore, agent, repository, home, tmp_path):
    (repository / ".graphloreignore").write_text("vault/\n")
    agent.prompt(prompt := "Look at vault/canary.txt.")
    lines = [line("user", prompt), use("1", "Bash", command="make")]
    lines += [result("1", "Exit code 2\nvault/canary.txt:1: zebra\nNo rule", True)]
    assert lore.import_(json_lines(tmp_path / "first.jsonl", *lines))["imported"] == 1
    assert "canary" not in str(said(home))


def test_a_transcript_gives_the_events_that_hooks_gave(agent):
    command, response = {"command": "pytest | tail"}, {"stdout": "1 failed", "stderr": ""}
    reported = [
        agent.post("UserPromptSubmit", prompt="Test it"),
        agent.post("PreToolUse", tool_name="Bash", tool_input=command),
        agent.post("PostToolUse", tool_name="Bash", tool_input=command, tool_response=response),
        agent.post("Stop", last_assistant_message="It fails"),
    ]
    lines = [line("user", "Test it"), line("assistant", "On it"), use("1", "Bash", **command)]
    lines += [result("1", "1 failed", toolUseResult=response), line("assistant", "It fails")]
    entries = ClaudeCodeTranscript("first").events(Line(1, "", each) for each in lines)
    recorded = [entry.event._replace(id="", at=0, cwd="") for entry in entries]
    assert recorded.pop(1).moment == "remark"
    assert recorded == [event._replace(id="", at=0, cwd="") for event in reported]


PIECES = ['<pasted_content id="1">', '</pasted_content id="1">', "<skill>", "</skill>", *'\n" é']
PIECES += ['<agent-message from="a">', "</agent-message>", "Ann wrote:", "```", MINE]


@settings(max_examples=200)
@given(st.lists(st.sampled_from(PIECES), max_size=10).map("".join))
def test_splitting_a_prompt_loses_and_repeats_none_of_its_words(text):
    assert sum(part.count("é") for _, part in authors.parts(text, "user")) == text.count("é")
    assert all(kind == "decision" and "\0" not in said for kind, said in speech.statements(text))
