"""`init` and `doctor`, in a temporary repository and for a temporary user."""

import json
import os
import re
import sys
import tomllib
from pathlib import Path

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import graphlore
from graphlore.features.install import first_import
from graphlore.features.install.clients import CLIENTS
from graphlore.features.install.launcher import Launcher
from graphlore.features.install.parts import Guide, Hooks
from graphlore.features.install.receipts import Receipt
from graphlore.hooks.clients import NAMES
from tests.features.sessions.agent import memories
from tests.processes import git

ROOT = Path(__file__).parents[3]
HOOKS = ".claude/settings.local.json"
THEIRS = {
    "permissions": {"allow": ["Bash(ls)"]},
    "hooks": {
        "Stop": [{"hooks": [{"type": "command", "command": "say terminé"}]}],
        "Notification": [{"hooks": [{"type": "command", "command": "echo graphlore"}]}],
    },
}


def write(path, text):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(text.encode())


def files(*folders):
    found = (path for folder in folders for path in folder.rglob("*"))
    return {
        path: path.read_bytes() for path in found if path.is_file() and ".git" not in path.parts
    }


def test_init_imports_the_repository_and_ends_with_an_answer(lore, repository, home):
    record = "# 1. Use Postgres\n\n## Status\n\nAccepted\n\n## Decision\n\nOrders go in Postgres.\n"
    write(repository / "docs/adr/0001-use-postgres.md", record)
    write(repository / "app/db.py", "")
    git(repository, "add", "app")
    git(repository, "commit", "-m", "Pool connections, since each costs 40 ms")
    text = lore.init(client="claude-code", format="text")
    assert re.search(
        r'\$ graphlore recall ".*app/db.py\?".*\n<memories>\n.*\n\[.*Pool connections', text
    )
    assert {memory["kind"] for memory in memories(home)} == {"commit", "decision"}
    count = len(memories(home))
    assert {file["outcome"] for file in lore.init(client="claude-code")["files"]} == {"unchanged"}
    assert len(memories(home)) == count


@pytest.mark.parametrize("limit", ["_MOST_FILES", "_MOST_MEGABYTES"])
def test_init_indexes_the_code_unless_there_is_too_much(lore, repository, monkeypatch, limit):
    write(repository / "app.py", "def main(): ...")
    with monkeypatch.context() as patch:
        patch.setattr(first_import, limit, 0)
        reply = lore.init(client="codex", format="text")
    assert "run `graphlore index`" in reply
    assert "From the code: Indexed 1 file;" in lore.init(client="codex", format="text")
    assert lore.index()["unchanged"] == 1
    assert "From the code" not in lore.init(client="codex", format="text")


def test_other_tools_settings_survive_two_installs_and_an_uninstall(lore, repository, user):
    theirs = json.dumps(THEIRS, indent=4, ensure_ascii=False).replace("\n", "\r\n")
    write(repository / HOOKS, f"\ufeff{theirs}")
    write(repository / ".mcp.json", '{\n\t"mcpServers": {\n\t\t"x": {}\n\t}\n}\n')
    write(repository / ".codex/config.toml", '# mine\n[mcp_servers.x]\ncommand = "x"  # why\n')
    write(repository / "CLAUDE.md", "# Rules\n\nNo newline here")
    (repository / "AGENTS.md").symlink_to("CLAUDE.md")
    (repository / HOOKS).chmod(0o640)
    before = files(repository, user)

    assert lore.init(client=list(CLIENTS))["ok"]
    installed = files(repository, user)
    assert lore.init(client=list(CLIENTS))["ok"] and files(repository, user) == installed
    hooks = json.loads(installed[repository / HOOKS])["hooks"]
    assert hooks["Stop"][0] == THEIRS["hooks"]["Stop"][0] and len(hooks["Stop"]) == 2
    codex = tomllib.loads(installed[repository / ".codex/config.toml"].decode())["mcp_servers"]
    assert codex.keys() == {"x", "graphlore"}
    assert installed[repository / "CLAUDE.md"].count(b"## Memory") == 1

    assert lore.init(uninstall=True)["ok"] and files(repository, user) == before
    assert (repository / "AGENTS.md").is_symlink()
    assert os.name != "posix" or (repository / HOOKS).stat().st_mode & 0o777 == 0o640


@pytest.mark.parametrize(
    ("name", "text"),
    [
        (HOOKS, '{"hooks": {},}'),
        (HOOKS, '{"hooks": []}'),
        (HOOKS, '{"a": 1, "a": 2}'),
        (".mcp.json", "// a comment\n{}"),
        (".codex/config.toml", "[mcp_servers"),
        ("CLAUDE.md", "<!-- graphlore:begin -->\nMine"),
    ],
)
def test_an_unparsable_file_is_untouched_and_named(lore, repository, name, text):
    write(repository / name, text)
    reply = lore.init(client=["claude-code", "codex"], history=False)
    refused = [file["path"] for file in reply["files"] if file["outcome"] == "refused"]
    assert not reply["ok"] and refused == [str(repository / name)]
    lore.init(uninstall=True)
    assert files(repository) == {repository / name: text.encode()}


def test_the_users_own_entry_for_a_url_survives_an_uninstall(lore, repository):
    write(repository / ".mcp.json", '{"mcpServers": {"graphlore": {"url": "http://localhost"}}}')
    write(repository / ".codex/config.toml", '[mcp_servers.graphlore]\nurl = "http://localhost"\n')
    before = files(repository)
    lore.init(client=["claude-code", "codex"], history=False)
    assert lore.init(uninstall=True)["ok"] and files(repository) == before


def test_an_uninstall_leaves_the_project_and_the_users_folders(tmp_path, user, monkeypatch):
    (folder := tmp_path / "not in git").mkdir()
    monkeypatch.chdir(folder)
    with graphlore.open() as lore:
        for asked in ({"client": list(CLIENTS)}, {"client": "codex", "user": True}):
            assert lore.init(**asked)["ok"] and lore.init(**asked, uninstall=True)["ok"]
    assert list(folder.iterdir()) == [] and list((user / ".codex").iterdir()) == []


def test_a_link_out_of_the_repository_is_not_followed(lore, repository, user):
    write(user / "notes", "Mine")
    (repository / "CLAUDE.md").symlink_to(user / "notes")
    assert "outside the repository" in lore.init(client="claude-code", format="text")
    assert (user / "notes").read_text() == "Mine"


def test_a_dry_run_changes_nothing(lore, repository, user, home):
    text = lore.init(client=list(CLIENTS), dry_run=True, format="text")
    assert ".mcp.json would be created" in text and "Would import the git history" in text
    assert files(repository, user, home) == {}


@pytest.mark.parametrize("dry_run", [True, False])
def test_outside_git_it_says_why_nothing_is_imported(tmp_path, user, monkeypatch, dry_run):
    (tmp_path / "plain").mkdir()
    monkeypatch.chdir(tmp_path / "plain")
    with graphlore.open() as memory:
        text = memory.init(client="cursor", dry_run=dry_run, format="text")
    assert "plain is not in a git repository" in text
    assert "Would import" not in text and ".git/info" not in text


def test_clients_are_found_and_can_be_set_up_for_the_user(lore, repository, user, monkeypatch):
    monkeypatch.setenv("PATH", "")
    assert "name one with --client" in lore.init(format="text")
    (user / ".codex").mkdir()
    (repository / ".cursor").mkdir()
    assert lore.init(dry_run=True)["clients"] == ["codex", "cursor"]
    assert lore.init(user=True)["ok"] and files(repository) == {}
    assert {path.name for path in files(user)} == {"config.toml", "hooks.json", "AGENTS.md"}
    with pytest.raises(graphlore.InvalidInput, match="claude-desktop"):
        lore.init(client="emacs")


def test_a_new_installation_takes_the_place_of_an_old_one(lore, repository):
    old = {"type": "command", "command": "/old/bin/graphlore", "args": ["hook", "claude-code"]}
    other = {"type": "command", "command": "true"}
    write(repository / HOOKS, json.dumps({"hooks": {"Stop": [{"hooks": [old, other]}]}}))
    entry = {"command": "/old/bin/graphlore", "env": {"GRAPHLORE_AGENT": "ada"}}
    write(repository / ".mcp.json", json.dumps({"mcpServers": {"graphlore": entry}}))
    assert "is gone; run `graphlore init --client claude-code`" in lore.doctor(format="text")
    lore.init(client="claude-code")
    kept, ours = json.loads((repository / HOOKS).read_bytes())["hooks"]["Stop"]
    assert kept == {"hooks": [other]} and "/old/" not in str(ours)
    entry = json.loads((repository / ".mcp.json").read_bytes())["mcpServers"]["graphlore"]
    assert entry["command"] == sys.executable and entry["env"]["GRAPHLORE_AGENT"] == "ada"


@pytest.mark.slow
@pytest.mark.parametrize("client", NAMES)
def test_doctor_tries_the_whole_way_and_leaves_nothing(lore, agent, client):
    lore.init(client=client)
    assert "was told a memory and was captured" in lore.doctor(format="text")
    assert lore.status()["memories"] == 0


def test_doctor_counts_the_sessions_that_were_captured_and_served(
    lore, agent, later, repository, user
):
    agent.prompt("We decided to keep orders in Postgres.")
    later.start()
    folder = re.sub("[^A-Za-z0-9]", "-", str(repository))
    for session in ("first", "unhooked"):
        write(user / ".claude/projects" / folder / f"{session}.jsonl", "")
    for name, cwd in (("here", repository), ("elsewhere", user)):
        line = json.dumps({"payload": {"id": name, "cwd": str(cwd)}})
        write(user / f".codex/sessions/2026/01/31/rollout-{name}.jsonl", line)
    counts = "4 in the last 7 days, 1 captured, 1 received memory; no hook ran in 2"
    assert counts in lore.doctor(format="text")


def test_the_plugin_registers_what_init_does():
    def read(name):
        return json.loads((ROOT / name).read_bytes())

    (listed,) = read(".claude-plugin/marketplace.json")["plugins"]
    folder, launcher = listed["source"], Launcher(("graphlore",), None, 10)
    assert read(f"{folder}/.claude-plugin/plugin.json")["name"] == listed["name"]
    assert read(f"{folder}/.claude-plugin/plugin.json")["version"] == graphlore.__version__
    entry = launcher.server() | {"alwaysLoad": True}
    assert read(f"{folder}/.mcp.json") == {"mcpServers": {"graphlore": entry}}
    groups = launcher.hooks("claude-code").items()
    assert read(f"{folder}/hooks/hooks.json") == {"hooks": {name: [g] for name, g in groups}}


@settings(max_examples=20)
@given(st.text(min_size=1).filter(str.strip), st.dictionaries(st.text(), st.text(), min_size=1))
def test_removing_undoes_adding(text, members):
    guide, receipt = Guide(Path("CLAUDE.md")), Receipt()
    assert guide.removed(guide.added(guide.added(text, receipt), receipt), receipt) == text
    hooks = Hooks(Path("hooks.json"), Launcher(("graphlore",), None, 10).hooks("codex"))
    assert hooks.removed(hooks.added(json.dumps(members), receipt), receipt) == json.dumps(members)


def test_new_files_with_this_machines_paths_are_kept_out_of_commits(lore, repository):
    excludes = repository / ".git/info/exclude"
    write(excludes, "*.log\n")
    write(repository / ".vscode/mcp.json", "{}")
    lore.init(client="claude-code,vscode", history=False)
    untracked = git(repository, "ls-files", "--others", "--exclude-standard").split()
    assert untracked == [".github/copilot-instructions.md", ".vscode/mcp.json", "CLAUDE.md"]
    lore.init(uninstall=True)
    assert excludes.read_text() == "*.log\n"
