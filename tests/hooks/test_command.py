"""`graphlore hook`, as a process that must never be in an agent's way."""

import json
import os
import socket
import subprocess
import sys
import threading
from subprocess import PIPE

import platformdirs
import pytest

from graphlore.catalog import CATALOG
from graphlore.features.privacy.masking import redact
from graphlore.features.sessions.capture import inbox
from graphlore.hooks import interests, settings
from graphlore.hooks.event import Advice, HookEvent
from graphlore.runtime.hook_step import HookStep
from graphlore.util.files import replace_file
from tests.features.sessions.agent import Agent, memories
from tests.processes import GRAPHLORE, process, run

on_posix = pytest.mark.skipif(sys.platform == "win32", reason="it has no such sockets")


def hook(agent, name, *arguments, environment=None, **fields):
    event = json.dumps(agent.payload(name, **fields)).encode()
    done = run("hook", *arguments or ["claude-code"], input=event, **environment or {})
    assert done.returncode == 0
    return done


def use_steps(monkeypatch, *steps):
    monkeypatch.setattr(CATALOG, "hooks", list(steps))


@pytest.mark.parametrize("data", [b"", b"\xff{", b"[]", b'{"session_id": 1}', b"[" * 100_000])
def test_malformed_input_is_complained_of_and_passed_over(repository, home, data):
    done = run("hook", "codex", input=data)
    assert (done.returncode, done.stdout) == (0, "") and "graphlore hook: " in done.stderr
    assert not (home / "hooks").exists()


def test_a_wrong_flag_costs_no_event(lore, agent):
    agent.start()
    done = hook(agent, "Stop", "claud", "--banana", last_assistant_message="Đường → ★ \ud83d")
    assert done.stdout == "" and "'--banana' is passed over" in done.stderr
    assert lore.recall("Đường")["hits"][0]["text"] == "Đường → ★ ?"


def test_input_that_never_ends_is_not_waited_for(repository):
    variables = os.environ | {"GRAPHLORE_HOOK_TIMEOUT": "0.1"}
    with process([*GRAPHLORE, "hook", "codex"], stdin=PIPE, env=variables) as running:
        assert running.wait(60) == 0


def test_a_store_that_never_answers_costs_no_event(lore, agent, home):
    with socket.create_server(("127.0.0.1", 0)) as mute:
        uri = f"bolt://127.0.0.1:{mute.getsockname()[1]}"
        frozen = {"GRAPHLORE_NEO4J_URI": uri, "GRAPHLORE_HOOK_TIMEOUT": "2"}
        done = hook(agent, "UserPromptSubmit", environment=frozen, prompt="Keep these words.")
    assert done.stdout == ""
    assert [hit["text"] for hit in lore.recall("words")["hits"]] == ["Keep these words."]


@on_posix
@pytest.mark.slow
def test_a_server_that_is_frozen_or_dead_costs_no_event(lore, agent, home, tmp_path_factory):
    lore.remember("Background jobs go through the Celery queue.")
    address = tmp_path_factory.mktemp("s") / "s"
    notice = agent.mailbox.servers / f"{agent.mailbox.settings_digest}-1"
    replace_file(notice, bytes(address), durably=False, parents=True)
    with socket.socket(socket.AF_UNIX) as frozen:
        frozen.bind(str(address))
        frozen.listen()
        hasty = {"GRAPHLORE_HOOK_TIMEOUT": "1"}
        assert (
            "out of time" in hook(agent, "UserPromptSubmit", environment=hasty, prompt="Hi").stderr
        )
    assert "Celery" in hook(agent, "UserPromptSubmit", prompt="Queue of background jobs?").stdout
    assert len(memories(home)) == 3 and not notice.exists() and not address.exists()


def test_a_routine_event_loads_only_the_standard_library(lore, agent):
    lore.remember("Mind the gap.", kind="gotcha", about="other.py")
    agent.start()
    edit = {"file_path": "a.py", "new_string": "They ask the user for an API key by default"}
    event = agent.payload("PostToolUse", tool_name="Edit", tool_input=edit)
    command = [sys.executable, "-X", "importtime", "-m", "graphlore", "hook", "claude-code"]
    done = subprocess.run(command, input=json.dumps(event), capture_output=True, text=True)
    names = [line.rpartition("|")[2].strip() for line in done.stderr.splitlines()]
    loaded = {name.partition(".")[0] for name in names[names.index("graphlore") :]}
    assert loaded - sys.stdlib_module_names - {"org"} == {"graphlore"}
    assert len(agent.mailbox.waiting()) == 1


def test_a_new_gotcha_ends_the_shortcut(lore, agent):
    agent.start()
    event = agent.post("PreToolUse", tool_name="Read", tool_input={"file_path": "a.py"})
    assert not interests.load(agent.mailbox).may_want(agent.mailbox, event)
    lore.remember("Mind the gap.", kind="gotcha", about="a.py")
    assert interests.load(agent.mailbox).may_want(agent.mailbox, event)


def test_hooks_can_be_switched_off(agent, home):
    home.mkdir()
    (home / "config.toml").write_bytes(b"\xef\xbb\xbfHooks = false\r\n")
    assert hook(agent, "UserPromptSubmit", prompt="Hi").stdout == ""
    assert not (home / "hooks").exists()


def test_a_step_may_deny_and_keeps_notes_until_a_compaction(agent, monkeypatch):
    def deny_once(hook):
        is_first, hook.notes["denied"] = "denied" not in hook.notes, True
        return Advice(deny="Not yet.") if is_first else None

    use_steps(
        monkeypatch,
        HookStep("broken", ["before_tool"], lambda hook: 1 / 0),
        HookStep("once", ["before_tool"], deny_once, ["edit"], watches=lambda call: ["UV.lock"]),
    )
    assert not any(agent.before("Read", file_path="uv.lock") + agent.before("Edit", file_path="a"))
    assert [agent.before("Edit", file_path="uv.lock").deny for _ in range(2)] == ["Not yet.", ""]
    agent.start("compact")
    assert agent.before("Edit", file_path="uv.lock").deny == "Not yet."


def test_a_guard_denies_when_in_doubt(repository, monkeypatch):
    guard = HookStep("check", ["before_tool"], lambda hook: 1 / 0, ["run"], guards=True)
    use_steps(monkeypatch, guard)
    monkeypatch.setenv("GRAPHLORE_RATE_LIMIT", "banana")  # so that no hook gets as far as a step
    agent = Agent(repository)
    monkeypatch.delenv("GRAPHLORE_RATE_LIMIT")
    assert "check failed" in agent.before("Bash", command="ls").deny
    call = {"tool_name": "Bash", "tool_input": {"command": "ls"}}
    done = hook(agent, "PreToolUse", environment={"GRAPHLORE_RATE_LIMIT": "banana"}, **call)
    assert json.loads(done.stdout)["hookSpecificOutput"]["permissionDecision"] == "deny"


def test_the_skill_gate_denies_from_the_moment_that_it_is_on(agent, home):
    def decision():
        done = hook(agent, "PreToolUse", tool_name="Bash", tool_input={"command": "ls"})
        return done.stdout and json.loads(done.stdout)["hookSpecificOutput"]["permissionDecision"]

    agent.start()  # which leaves a watch from before the gate
    (home / "config.toml").write_text("skill_gate = true\nrate_limit = 'banana'")
    assert decision() == "deny"
    settings.in_file.cache_clear()
    assert Agent(agent.folder).mailbox.settings_digest != agent.mailbox.settings_digest
    (home / "config.toml").write_text("skill_gate = true")
    assert decision() == ""


@pytest.mark.parametrize("folder", ["", "relative", "/some/where"])
def test_a_hook_finds_the_home_that_the_settings_do(monkeypatch, folder):
    monkeypatch.setenv("XDG_DATA_HOME", folder)
    assert settings.default_home() == platformdirs.user_data_path("graphlore", False)


def test_a_text_too_slow_to_mask_loses_only_its_middle(agent, monkeypatch):
    key = (
        "-----BEGIN RSA PRIVATE KEY-----\n"
        + f"{'Ab3x' * 16}\n" * 50
        + "-----END RSA PRIVATE KEY-----"
    )
    filler = "Some words.\n" * 1900  # so that each cut falls inside a key
    text = f"First: PASSWORD=hunter22\n{filler}{key}\n{filler}{key}\n{filler}Last."
    event = HookEvent("id", 0, "codex", "stop", "session", str(agent.folder), text=text)
    may_finish = threading.Event()

    def slow_for_the_whole(part):
        if part == text:
            may_finish.wait()
        return redact(part)

    monkeypatch.setattr(inbox, "redact", slow_for_the_whole)
    inbox.post(agent.mailbox, event, seconds=0)
    may_finish.set()
    inbox.post(agent.mailbox, event._replace(id="later"), seconds=600)
    cut, whole = (HookEvent.decode(path.read_bytes()).text for path in agent.mailbox.waiting())
    assert cut.startswith("First: PASSWORD=[REDACTED]") and cut.endswith("Last.")
    assert "the middle is left out" in cut and "Ab3x" not in cut
    assert whole == redact(text)
