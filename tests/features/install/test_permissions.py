"""What `init` allows, what it writes outside the repository, and how it takes that back."""

import json
import subprocess
import sys
import tomllib

import pytest

import graphlore
from graphlore.features.install import jsonc
from tests.features.install.test_init import HOOKS, files, write
from tests.processes import git

ALLOWED = {"recall", "brief", "show", "remember", "link", "retract", "more"}


def rules(repository):
    return json.loads((repository / HOOKS).read_bytes()).get("permissions", {}).get("allow", [])


def test_init_allows_all_but_erasing_and_says_so(lore, repository, user):
    text = lore.init(client="claude-code,gemini,opencode", history=False, format="text")
    assert "Allowed in claude-code and gemini" in text and "Erasing still asks" in text
    assert set(rules(repository)) == {f"mcp__graphlore__{tool}" for tool in ALLOWED}
    (policy,) = (user / ".gemini/policies").iterdir()
    assert set(tomllib.loads(policy.read_text())["rule"][0]["toolName"]) == ALLOWED
    opencode = json.loads((repository / ".opencode/opencode.json").read_bytes())
    assert opencode["permission"]["graphlore_forget"] == "ask"

    text = lore.init(client="claude-code,gemini", history=False, allow=False, format="text")
    assert not (rules(repository) or policy.exists() or "Allowed" in text)
    assert "graphlore hook" in (repository / HOOKS).read_text()


@pytest.mark.parametrize(
    ("name", "text"),
    [
        (HOOKS, '{"permissions": {"allow": ["mcp__graphlore__recall", "Bash(ls)"], "deny": []}}'),
        (HOOKS, '{\n  "permissions": {\n    "allow": []\n  },\n  "hooks": {}\n}\n'),
        (HOOKS, "{}\n"),
        (".vscode/mcp.json", '{\n\t// Ours\n\t"servers": {\n\t\t// None yet\n\t},\n}\n'),
        (".vscode/mcp.json", '/* a */ {\r\n  "servers": {\r\n    "x": {} // b\r\n  }\r\n}'),
        (".gemini/settings.json", '{\n  // Mine\n  "tools": {"allowed": ["ls"]}\n}\n'),
        (".opencode/opencode.json", '{\n  "permission": "allow"\n}\n'),
        (".opencode/opencode.jsonc", '{\n  "permission": {"graphlore_forget": "deny"}, // b\n}\n'),
        (".cursor/hooks.json", '{"version": 1, "hooks": {"sessionEnd": [{"command": "true"}]}}'),
        (".codex/config.toml", 'mcp_optional_startup_grace_ms = 0\n\n[a]\nb = "c"\n'),
        (".codex/config.toml", 'model = "x"\n\n# Mine\n[a]\nb = "c"\n'),
        (".codex/config.toml", 'model = "x"\n[a]\nb = "c"\n'),
    ],
)
def test_an_uninstall_leaves_a_file_as_it_was(lore, repository, user, name, text):
    write(repository / name, text)
    client = {".claude": "claude-code"}.get(folder := name.partition("/")[0], folder[1:])
    assert lore.init(client=client, history=False)["ok"]
    installed = (repository / name).read_text()
    assert "-m" in installed and all(mark in installed for mark in ("//", "/*") if mark in text)
    if ".json" in name:
        assert jsonc.loads(installed)
    assert lore.init(uninstall=True)["ok"]
    assert files(repository, user) == {repository / name: text.encode()}


def test_a_rule_that_the_user_adds_later_stays(lore, repository):
    lore.init(client="claude-code", history=False)
    settings = json.loads((repository / HOOKS).read_bytes())
    settings["permissions"]["allow"][1] = "mcp__graphlore__forget"
    write(repository / HOOKS, json.dumps(settings))
    lore.init(uninstall=True)
    assert rules(repository) == ["mcp__graphlore__forget"]


def test_the_plugin_takes_the_place_of_the_server_and_the_hooks(lore, repository, user):
    lore.init(client="claude-code", history=False)
    write(user / ".claude/settings.json", '{"enabledPlugins": {"graphlore@graphlore": true}}')
    assert "plugin" in lore.doctor(format="text")
    assert "hooks taken out" in lore.init(client="claude-code", history=False, format="text")
    assert not (repository / ".mcp.json").exists()
    assert json.loads((repository / HOOKS).read_bytes()).keys() == {"permissions"}
    assert set(rules(repository)) == {f"mcp__plugin_graphlore_graphlore__{t}" for t in ALLOWED}


def test_opencode_is_not_given_a_second_guide_or_an_agents_file(lore, repository):
    lore.init(client="opencode", history=False)
    assert (repository / ".opencode/graphlore.md").exists()
    lore.init(client="claude-code,opencode", history=False)
    assert [path.name for path in files(repository) if path.suffix == ".md"] == ["CLAUDE.md"]


def test_the_entries_for_worktrees_go_with_the_last_repository(lore, user, tmp_path, monkeypatch):
    lore.init(client="codex", history=False, worktrees=False)
    assert files(user) == {}
    lore.init(client="codex", history=False)
    shared = files(user)
    git(tmp_path / "other", "init")
    monkeypatch.chdir(tmp_path / "other")
    with graphlore.open() as other:
        other.init(client="codex", history=False)
        other.init(client="codex", history=False, user=True)
        other.init(uninstall=True, user=True)
        other.init(uninstall=True)
    assert files(user) == shared != {}
    lore.init(uninstall=True)
    assert files(user) == {}


def test_outside_a_listed_worktree_the_server_has_no_tools(repository):
    hello = {"id": 1, "method": "initialize", "params": {"protocolVersion": "2025-11-25"}}
    requests = [hello, {"method": "notifications/initialized"}, {"id": 2, "method": "tools/list"}]
    command = [sys.executable, "-m", "graphlore.cli.worktrees", "serve"]
    given = "\n".join(map(json.dumps, requests))
    said = subprocess.run(command, input=given, capture_output=True, text=True, check=True).stdout
    greeting, listing = map(json.loads, said.splitlines())
    assert greeting["result"]["serverInfo"] and listing["result"] == {"tools": []}
