"""Each client's own payloads and replies. Those of Cursor and VS Code follow their documents."""

import json

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from graphlore.hooks import clients
from graphlore.hooks.event import Advice
from tests.features.sessions.agent import Agent, memories
from tests.processes import run

ERROR = "AssertionError: 80 != 120\nFAILED (failures=1)"
EDIT = {"filePath": "prices.py", "oldString": "net - tax", "newString": "net + tax"}
COMMON_EDIT = {"file_path": "prices.py", "old_string": "net - tax", "new_string": "net + tax"}


def gemini_ran(text, code):
    footer = f"Exit Code: {code}\n" * bool(code) + "Process Group PGID: 7"
    content = f"<untrusted_context>\nOutput: {text}\n{footer}\n</untrusted_context>"
    return {"tool_name": "run_shell_command", "tool_response": {"llmContent": content}}


def opencode_ran(text, code):
    return {"tool_name": "bash", "tool_response": {"output": text, "exit_code": code}}


def cursor_ran(text, code):
    return {"tool_name": "Shell", "tool_output": json.dumps({"exitCode": code, "stdout": text})}


def vscode_ran(text, code):
    ending = f"\n\nCommand exited with code {code}" * bool(code)
    return {"tool_name": "run_in_terminal", "tool_response": text + ending}


CALLS = {
    "gemini": (gemini_ran, "replace", COMMON_EDIT),
    "opencode": (opencode_ran, "edit", EDIT),
    "cursor": (cursor_ran, "Write", {"file_path": "prices.py", "content": "net + tax"}),
    "vscode": (vscode_ran, "replace_string_in_file", EDIT),
}


def name_of(client, moment):
    return next(name for name, each in clients.load(client).moments.items() if each == moment)


def event_of(client, **payload):
    protocol = clients.load(client)
    parsed = protocol.parse(json.dumps(payload).encode())
    return protocol.event_of(parsed, protocol.root_of(parsed))


@pytest.mark.parametrize("client", CALLS)
def test_a_failure_an_edit_and_a_pass_make_a_fix(repository, home, client):
    agent, after = Agent(repository, client=client), name_of(client, "after_tool")
    (ran, tool, edit), test = CALLS[client], {"command": "python -m unittest"}
    agent.post(after, tool_input=test, **ran(ERROR, 1))
    agent.post(after, tool_name=tool, tool_input=edit)
    agent.send(after, tool_input=test, **ran("Ran 1 test\n\nOK", 0))
    (fix,) = memories(home)
    assert "80 != 120" in fix["text"] and "prices.py" in fix["text"]
    assert tool == "Write" or "net + tax" in fix["text"]
    assert "PGID" not in fix["text"] and fix["meta"]["captured"] == client


@pytest.mark.parametrize(
    ("client", "fields"),
    [
        ("gemini", gemini_ran("", 0) | {"tool_response": {"llmContent": "Command was cancelled"}}),
        ("opencode", opencode_ran("3 passed", None)),
        ("cursor", cursor_ran("", 0) | {"failure_type": "timeout"}),
    ],
)
def test_a_command_that_was_stopped_has_no_outcome(repository, client, fields):
    agent, after = Agent(repository, client=client), name_of(client, "after_tool")
    assert agent.post(after, tool_input={"command": "make"}, **fields).outcome == "unknown"


@pytest.mark.parametrize("client", ["gemini", "cursor"])
def test_what_cannot_be_said_before_a_call_is_said_after_it(repository, lore, client):
    lore.remember("Rounding must match the receipts.", kind="gotcha", about=["prices.py"])
    lore.remember("Always update the price list after editing prices.py.", kind="rule")
    agent, (_, tool, edit) = Agent(repository, client=client), CALLS[client]
    assert not agent.send(name_of(client, "before_tool"), tool_name=tool, tool_input=edit).deny
    told = agent.send(name_of(client, "after_tool"), tool_name=tool, tool_input=edit).context
    assert "Rounding must match" in told and "update the price list" in told


def test_gemini_is_told_once_where_it_stood_when_its_transcript_shows_a_compaction(repository):
    agent, transcript = Agent(repository, client="gemini"), repository / "chat.jsonl"
    agent.send("BeforeAgent", prompt="<hook_context>Told</hook_context>\n\nMend the invoice total.")
    line = {"timestamp": "2026-01-01T00:00:00.000Z", "type": "gemini"}
    line["content"] = [{"text": "Got it. Thanks for the additional context!"}]
    transcript.write_text(json.dumps(line, separators=(",", ":")) + "\n")
    call = {"tool_name": "glob", "transcript_path": str(transcript)}
    assert "] user: Mend the invoice total." in agent.send("AfterTool", **call).context
    assert not agent.send("AfterTool", **call).context


def test_gemini_keeps_a_subagents_other_arguments_when_the_brief_is_added():
    call = {"tool_name": "invoke_agent", "tool_input": {"agent_name": "a", "prompt": "Count."}}
    said = clients.load("gemini").reply(call | {"hook_event_name": "BeforeTool"}, Advice("Hi"))
    given = json.loads(said)["hookSpecificOutput"]["tool_input"]
    assert given == {"agent_name": "a", "prompt": "Count.\n\n<hook_context>\nHi\n</hook_context>"}


def test_to_dos_that_are_changed_one_by_one_are_recovered(agent):
    for id, subject in enumerate(["Mend the total", "Reprint", "Tell the shop"], 1):
        agent.after("TaskCreate", {"task": {"id": str(id), "subject": subject}}, subject=subject)
    agent.after("TaskUpdate", taskId="1", status="completed")
    agent.after("TaskUpdate", taskId="2", status="in_progress", subject="Reprint the receipts")
    lines = [line for line in agent.start("compact").context.split("\n") if "Open task" in line]
    assert lines == ["Open task: Reprint the receipts", "Open task: Tell the shop"]


def test_cursor_names_its_session_and_folder_in_its_own_way(repository):
    payload = {"conversation_id": "c", "workspace_roots": [str(repository)], "cwd": ""}
    event = event_of("cursor", hook_event_name="afterAgentResponse", text="Done.", **payload)
    assert (event.session, event.cwd, event.text) == ("c", str(repository), "Done.")


@pytest.mark.parametrize(
    ("client", "moment", "reply"),
    [
        ("gemini", "before_tool", {"decision": "deny", "reason": "No"}),
        ("cursor", "before_tool", {"permission": "deny", "agent_message": "No"}),
        ("cursor", "prompt", {"continue": True, "additional_context": "Hi"}),
        ("cursor", "start", {"additional_context": "Hi"}),
        ("cursor", "stop", None),
        ("vscode", "stop", None),
    ],
)
def test_a_reply_has_the_form_that_its_client_reads(client, moment, reply):
    said = clients.load(client).reply(
        {"hook_event_name": name_of(client, moment)}, Advice("Hi", "No")
    )
    assert json.loads(said or "null") == reply


@pytest.mark.parametrize(
    "payload",
    [
        {"hookEventName": "UserPromptSubmit", "sessionId": "s", "timestamp": "2026-02-09T10:30Z"},
        {"hook_event_name": "UserPromptSubmit", "session_id": "s", "timestamp": "2026-02-09"},
        {"hook_event_name": "beforeSubmitPrompt", "session_id": "s", "cursor_version": "3.2"},
    ],
)
def test_claude_codes_hook_passes_over_the_events_of_editors_that_load_it(
    repository, home, payload
):
    payload = payload | {"prompt": "Never use tabs.", "cwd": str(repository)}
    done = run("hook", "claude-code", input=json.dumps(payload).encode())
    assert (done.returncode, bool(done.stdout), bool(done.stderr)) == (0, False, False)
    assert not list(home.glob("hooks/*"))
    own = "cursor" if "cursor_version" in payload else "vscode"
    assert event_of(own, **payload).text == "Never use tabs."


def test_claude_codes_own_event_may_gain_a_timestamp(repository):
    payload = {"hook_event_name": "Stop", "session_id": "s", "timestamp": "2026-02-09"}
    assert event_of("claude-code", transcript_path="/a/.claude/projects/b/s.jsonl", **payload)


NAMES = """prompt tool_input tool_response tool_output llmContent command files replacements
filePath workspace_roots exitCode dir_path workdir error todos status transcript_path"""
FIELDS = st.sampled_from(NAMES.split())
VALUES = st.recursive(
    st.none() | st.integers() | st.sampled_from(["", "a\0", "Output: ", "{", "Signal: 9"]),
    lambda inner: st.lists(inner, max_size=2) | st.dictionaries(FIELDS, inner, max_size=3),
    max_leaves=6,
)


@settings(max_examples=100)
@given(st.sampled_from(list(CALLS)), st.dictionaries(FIELDS, VALUES, max_size=4), st.data())
def test_fields_of_any_shape_give_an_event(client, fields, data):
    protocol = clients.load(client)
    name, tool = (
        data.draw(st.sampled_from([*of])) for of in (protocol.moments, protocol.tool_names)
    )
    event = event_of(
        client, hook_event_name=name, session_id="s", cwd=".", tool_name=tool, **fields
    )
    assert event.encode() and event.open_todos in (None, [])
