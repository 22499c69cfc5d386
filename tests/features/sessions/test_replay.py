"""Transcripts, replayed through the commands that `init` wrote."""

import json
import os
import subprocess
import sys
from contextlib import contextmanager
from pathlib import Path
from subprocess import PIPE

import pytest

import graphlore
from bench.common import DATA
from tests.features.sessions.agent import Agent, memories
from tests.features.sessions.transcripts import events
from tests.processes import Wire, eventually, git, process

SAMPLES = DATA / "samples"
OWN = Path(__file__).with_name("session.jsonl")
HOOK_FILES = {"claude-code": ".claude/settings.local.json", "codex": ".codex/hooks.json"}
ERROR = "E   TypeError: unsupported operand type(s) for +: 'Decimal' and 'float'"

needs_samples = pytest.mark.skipif(not SAMPLES.is_dir(), reason="the sample data is not here")


class Installed(Agent):
    """Runs what the client's file says, in a shell, and returns what the model would read."""

    def send(self, name, **fields):
        hooks = json.loads((self.folder / HOOK_FILES[self.client]).read_text("utf-8"))["hooks"]
        ((handler,),) = (group["hooks"] for group in hooks[name])
        event = json.dumps(self.payload(name, **fields), ensure_ascii=False).encode()
        bare = {name: value for name, value in os.environ.items() if name != "GRAPHLORE_HOME"}
        done = subprocess.run(
            handler["command"], shell=True, input=event, capture_output=True, env=bare
        )
        assert (done.returncode, done.stderr) == (0, b"")
        if not done.stdout:
            return ""
        said = json.loads(done.stdout)["hookSpecificOutput"]
        assert said.keys() == {"hookEventName", "additionalContext"}
        assert said["hookEventName"] == name
        return said["additionalContext"]


def replay(agent, transcript):
    for name, fields in events(transcript, agent.folder):
        agent.send(name, **fields)


@contextmanager
def registered_server(repository, home):
    entry = json.loads((repository / ".mcp.json").read_text("utf-8"))["mcpServers"]["graphlore"]
    command, variables = [entry["command"], *entry["args"]], os.environ | entry["env"]
    with process(command, stdin=PIPE, stdout=PIPE, env=variables) as server:
        yield Wire(server)
        server.stdin.close()
        server.wait(60)
    assert not list(home.glob("hooks/*/servers/*"))


@pytest.fixture
def installed(request, repository, model, monkeypatch):
    if "store" in request.fixturenames:
        request.getfixturevalue("store")
    if os.name == "posix":
        prefix = repository.with_name("Año 1's $ENV")
        prefix.symlink_to(sys.prefix)
        python = prefix / Path(sys.executable).relative_to(sys.prefix)
        monkeypatch.setattr(sys, "executable", str(python))
    (repository / "billing").mkdir()
    (repository / "billing/invoice.py").write_text("def total(net):\n    return net + 0.2 * net\n")
    (repository / "json.py").write_text("raise SystemExit('this is not the json module')\n")
    git(repository, "add", ".")
    git(repository, "commit", "-m", "Add invoices")
    with graphlore.open() as memory:
        assert memory.init(client=list(HOOK_FILES))["ok"]
    return repository


def assert_is_told_of_the_first_session(second):
    told = second.prompt("Add a discount field to orders. How should money amounts be stored?")
    assert "decision captured] user: We decided to store money as integer cents" in told
    assert second.prompt("Write a haiku about autumn in the mountains.") == ""
    assert "nightly export" in second.before("Read", file_path="billing/invoice.py")
    assert "`return net + net // 5`" in second.fails(
        "pytest -x", f"invoice.py:40: in total\n{ERROR}"
    )


@pytest.mark.one_release
def test_a_second_session_is_told_what_the_first_learned(installed, home, store):
    with registered_server(installed, home) as server:
        replay(Installed(installed), OWN)
        eventually(lambda: _is_indexed(server))
        assert_is_told_of_the_first_session(Installed(installed, "second"))
        started = Installed(installed, "third", "codex").start()
        assert all(words in started for words in ("integer cents", "nightly export"))
    kinds = sorted(memory["kind"] for memory in memories(home))
    assert kinds == ["commit", "decision", "episode", "fix", "gotcha", *["turn"] * 4]


@pytest.mark.slow
def test_the_same_with_no_server(installed):
    replay(Installed(installed), OWN)
    assert_is_told_of_the_first_session(Installed(installed, "second"))


@needs_samples
def test_real_sessions_of_both_clients(installed, home):
    claude = SAMPLES / "claude-code/lanegrid+agtrace/claude_session.jsonl"
    codex = SAMPLES / "codex/lanegrid+agtrace/codex_session.jsonl"
    with registered_server(installed, home) as server:
        replay(Installed(installed, "claude"), claude)
        replay(Installed(installed, "codex", "codex"), codex)
        replay(Installed(installed), OWN)
        eventually(lambda: _is_indexed(server))
        second = Installed(installed, "second")
        assert_is_told_of_the_first_session(second)
        told = second.fails("python other.py", "error: target shim binary not found")
        assert "Fixed by running `python3 hoge.py` instead" in told
    fixes = {memory["session"] for memory in memories(home) if memory["kind"] == "fix"}
    assert fixes == {"claude", "codex", "first"}


@needs_samples
def test_every_sample_is_captured_without_the_clients_own_notices(repository, home, caplog):
    for client in HOOK_FILES:
        for transcript in SAMPLES.glob(f"{client}/*/*.jsonl"):
            agent = Agent(repository, transcript.stem, client)
            for name, fields in events(transcript, repository):
                agent.post(name, **fields)
    assert agent.start().context
    kept = [memory["text"] for memory in memories(home)]
    assert "Create a hello world function" in kept and "Hello Codex" in kept
    assert not [text for text in kept if "<local-command" in text or text.startswith("Caveat:")]
    assert not caplog.records and not agent.mailbox.waiting()


def _is_indexed(server):
    assert not server.call("recall", query="money")["degraded"]
