"""No secret waits unmasked after a hook, and `doctor` finds those that were kept before."""

import json
import re

import pytest

import graphlore
from graphlore.features.sessions.capture.blobs import Blobs
from graphlore.features.sharing import file_format
from graphlore.hooks import clients
from graphlore.log.activity import TOOL_CALLED
from graphlore.log.chain import Chain
from graphlore.log.keys import load_secret
from graphlore.remote.keyring import Keyring
from graphlore.settings import load_settings
from graphlore.util.lock import Lock
from tests.features.sessions.agent import Agent
from tests.processes import run
from tests.remote.team_server import Server, files_holding

SECRET = "zanzibar"
SAID = f"POSTGRES_PASSWORD: {SECRET}"


def run_hooks(agent):
    """Through the command, with the secret in each field that an event has."""
    command = {"tool_name": "Bash", "tool_input": {"command": f"redis-cli -a {SECRET} ping"}}
    edit = {"tool_name": "Edit", "tool_input": {"file_path": "a.yml", "new_string": SAID}}
    for payload in (
        agent.payload("PostToolUse", **command, tool_response={"stdout": SAID}),
        agent.payload("PostToolUse", **edit),
        agent.payload("Stop", last_assistant_message=f"It has {SAID}"),
    ):
        assert run("hook", "claude-code", input=json.dumps(payload).encode()).returncode == 0


def secrets_check(memory):
    return next(check for check in memory.doctor()["checks"] if check["name"] == "secrets")


def test_events_wait_masked_while_no_server_runs(repository, home):
    agent = Agent(repository)
    agent.start()
    run_hooks(agent)
    assert len(agent.mailbox.waiting()) == 3 and files_holding(home, SECRET) == []


@pytest.mark.parametrize("trouble", ["revoked", "away"])
def test_events_wait_masked_while_a_team_server_takes_none(
    repository, home, tmp_path, monkeypatch, trouble
):
    with Server(tmp_path, server="") as server:
        monkeypatch.setenv("GRAPHLORE_TOKEN", server.key("alice"))
        monkeypatch.setenv("GRAPHLORE_SERVER", server.url)
        agent = Agent(repository)
        agent.start()
        Keyring(server.home).revoke("alice") if trouble == "revoked" else server.kill()
        agent.stop(f"It has {SAID}")
        agent.passes(f"docker login -p {SECRET}", SAID)
    assert files_holding(home, "POSTGRES_PASSWORD") and files_holding(home, SECRET) == []


def test_what_an_ignored_file_holds_never_reaches_the_inbox(repository, home):
    (repository / ".graphloreignore").write_text("customers/\n")
    agent = Agent(repository)
    for command, output in (("cat customers/a.csv", SECRET), ("rg z", f"customers/a.csv:{SECRET}")):
        given = {"tool_name": "Bash", "tool_input": {"command": command}}
        agent.post("PostToolUse", **given, tool_response={"stdout": output})
    assert len(agent.mailbox.waiting()) == 1 and files_holding(home, SECRET) == []


def test_doctor_names_what_to_forget_and_no_secret(repository, home):
    with graphlore.open(redact=False) as memory:
        clean, kept = (memory.remember(text)["id"] for text in ("max_tokens: 500", SAID))
        wrong = memory.remember("Redis needs no password.")["id"]
        memory.retract(wrong, f"It wants redis-cli -a {SECRET}")
        assert secrets_check(memory)["ok"]
    Agent(repository).passes("ls")
    (folder,) = home.glob("projects/*")
    with graphlore.open() as memory:
        project = memory.status()["project"]
        blob = Blobs(load_settings(), project).put(SAID, "first", "cat compose.yml")
        chain = Chain(folder / "activity", load_secret(home), project)
        with chain.lock.held(), chain.appending() as batch:
            call = batch.add(TOOL_CALLED, "default", {"session": "first"}, {"output": SAID}).id
        found = secrets_check(memory)
        assert not found["ok"] and SECRET not in found["detail"] and clean not in found["detail"]
        ids = re.search(r"unmasked in (.*); erase each", found["detail"])[1].split()
        assert {kept, call, blob} < set(ids)
        for id in ids:
            memory.forget(id)
        assert secrets_check(memory)["ok"] and files_holding(home, SECRET) == []


def test_doctor_finds_secrets_in_shared_files_and_in_a_stuck_inbox(repository):
    path = repository / file_format.FOLDER / f"postgres-password-{SECRET}-abc.md"
    path.parent.mkdir(parents=True)
    path.write_text(file_format.render({"id": "abc"}, SAID))
    agent = Agent(repository)
    payload = agent.payload("Stop", last_assistant_message=SAID)
    agent.mailbox.post(clients.load("claude-code").event_of(payload, repository))  # as releases did
    with Lock(agent.mailbox.folder / "inbox.lock").held(), graphlore.open() as memory:
        detail = secrets_check(memory)["detail"]
    assert "shared files of 'abc'" in detail and "1 waiting hook events" in detail
    assert SECRET not in detail
