"""Runs each real client headless against the stand-in, and words a turn as its model would."""

import html
import json
import sys
from abc import ABC, abstractmethod
from pathlib import Path
from typing import ClassVar

from integration.clients import packages, stand_in
from integration.clients.machine import Machine

URL = f"http://127.0.0.1:{stand_in.PORT}"


def say(text):
    return {"text": text}


def call(name, **given):
    return {"name": name, "input": given}


class Session:
    """What the model received in one run of a client: the text of each request."""

    def __init__(self, requests: list[dict], output: str) -> None:
        self.output = output
        self.requests, self.subagent_requests = (
            [_text_of(request["body"]) for request in requests if request["agent"] == agent]
            for agent in ("main", "subagent")
        )
        assert self.requests, output
        self.first, self.last = self.requests[0], self.requests[-1]


def _text_of(value) -> str:
    if isinstance(value, dict | list):
        return "\n".join(map(_text_of, value.values() if isinstance(value, dict) else value))
    return html.unescape(str(value))  # Gemini CLI escapes what a hook says


class Agent(ABC):
    """Its options let it run commands and edit files. None of them mentions Graphlore."""

    name: ClassVar[str]
    variables: ClassVar[dict[str, str]]
    settings: ClassVar[dict[str, str | dict]] = {}  # files in the user's folder
    tool_prefix: ClassVar[str]
    resume: ClassVar[list[str]]  # the options that go on with the latest session

    def __init__(self, machine: Machine) -> None:
        self.machine, self.program = machine, packages.install(self.name)
        for name, content in self.settings.items():
            machine.write(machine.home / name, content)

    def session(self, prompt, *turns, options=(), cwd=None, **script) -> Session:
        folder = self.machine.folder
        self.machine.write(folder / "script.json", {"turns": turns, **script})
        self.machine.write(requests := folder / "requests.jsonl", "")
        model = [sys.executable, "-I", stand_in.__file__, folder / "script.json", requests]
        command = [self.program, *self.arguments(prompt, options)]
        output = self.machine.run(*model, *command, cwd=cwd, **self.variables)
        return Session([json.loads(line) for line in requests.read_text().splitlines()], output)

    def graphlore(self, name, **given):
        return call(f"{self.tool_prefix}{name}", **given)

    def path(self, name) -> str:
        return str(Path(self.machine.repository, name))

    @abstractmethod
    def arguments(self, prompt, options): ...

    @abstractmethod
    def shell(self, command): ...

    @abstractmethod
    def read(self, name): ...

    @abstractmethod
    def edit(self, name, old, new): ...

    @abstractmethod
    def delegate(self, task):
        """The turns that start a subagent and wait for it."""


class ClaudeCode(Agent):
    name = "claude-code"
    variables: ClassVar = {
        "ANTHROPIC_BASE_URL": URL,
        "ANTHROPIC_API_KEY": "dummy",
        "CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC": "1",
        "DISABLE_AUTOUPDATER": "1",
        "MCP_CONNECT_TIMEOUT_MS": "90000",  # a busy machine starts the server slowly
        "MCP_TIMEOUT": "90000",
    }
    tool_prefix = "mcp__graphlore__"
    resume: ClassVar = ["--continue"]

    def arguments(self, prompt, options):
        return ["-p", prompt, "--allowedTools", "Bash Read Edit Agent", *options]

    def shell(self, command):
        return call("Bash", command=command)

    def read(self, name):
        return call("Read", file_path=self.path(name))

    def edit(self, name, old, new):
        return call("Edit", file_path=self.path(name), old_string=old, new_string=new)

    def delegate(self, task):
        return [call("Agent", description="Look", prompt=task, subagent_type="general-purpose")]


class Codex(Agent):
    name = "codex"
    variables: ClassVar = {"STAND_IN_KEY": "dummy"}
    settings: ClassVar = {
        ".codex/config.toml": f"""\
model_provider = "stand-in"
sandbox_mode = "workspace-write"
check_for_update_on_startup = false
analytics.enabled = false
features = {{ daemon_auto_start = false, daemon_updates = false }}

[model_providers.stand-in]
name = "stand-in"
base_url = "{URL}/v1"
env_key = "STAND_IN_KEY"
wire_api = "responses"
"""
    }
    tool_prefix = "mcp__graphlore__"
    resume: ClassVar = ["resume", "--last"]

    def arguments(self, prompt, options):
        """The two options stand for the user's answers to Codex's questions about trust."""
        trust = ["--trust"] * (options != self.resume)
        return ["exec", *trust, "--dangerously-bypass-hook-trust", *options, prompt]

    def script(self, tool, given):
        """Its model calls tools from JavaScript."""
        return {"name": "exec", "input": f"text(await tools.{tool}({json.dumps(given)}))"}

    def graphlore(self, name, **given):
        return self.script(f"{self.tool_prefix}{name}", given)

    def shell(self, command):
        return self.script("exec_command", {"cmd": command, "login": False})

    def read(self, name):
        return self.shell(f"cat {name}")

    def edit(self, name, old, new):
        patch = f"*** Begin Patch\n*** Update File: {name}\n@@\n-{old}\n+{new}\n*** End Patch"
        return self.script("apply_patch", patch)

    def delegate(self, task):
        spawn = call("collaboration.spawn_agent", task_name="look", message=task, fork_turns="none")
        return [spawn, call("collaboration.wait_agent", timeout_ms=120_000)]


class Gemini(Agent):
    name = "gemini"
    variables: ClassVar = {
        "GEMINI_API_KEY": "dummy",
        "GOOGLE_GEMINI_BASE_URL": URL,
        "GEMINI_CLI_TRUST_WORKSPACE": "true",
        "GEMINI_CLI_NO_RELAUNCH": "true",
    }
    settings: ClassVar = {
        ".gemini/settings.json": {
            "security": {"auth": {"selectedType": "gemini-api-key"}},
            "privacy": {"usageStatisticsEnabled": False},
            "general": {"enableAutoUpdate": False, "enableAutoUpdateNotification": False},
            "experimental": {"worktrees": True},
            "tools": {"allowed": ["run_shell_command", "replace", "invoke_agent"]},
        }
    }
    tool_prefix = "mcp_graphlore_"
    resume: ClassVar = ["--resume", "latest"]

    def arguments(self, prompt, options):
        return ["--model", "gemini-2.5-flash", "-p", prompt, *options]

    def shell(self, command):
        return call("run_shell_command", command=command)

    def read(self, name):
        return call("read_file", file_path=name)

    def edit(self, name, old, new):
        return call("replace", file_path=name, old_string=old, new_string=new, instruction="Fix")

    def delegate(self, task):
        return [call("invoke_agent", agent_name="generalist", prompt=task)]


class OpenCode(Agent):
    name = "opencode"
    variables: ClassVar = {
        "OPENCODE_DISABLE_AUTOUPDATE": "1",
        "OPENCODE_DISABLE_MODELS_FETCH": "1",
        "OPENCODE_DISABLE_DEFAULT_PLUGINS": "1",
        "OPENCODE_DISABLE_LSP_DOWNLOAD": "1",
        "npm_config_offline": "true",
    }
    settings: ClassVar = {
        ".config/opencode/opencode.json": {
            "share": "disabled",
            "model": "anthropic/claude-sonnet-4-5",
            "provider": {"anthropic": {"options": {"baseURL": f"{URL}/v1", "apiKey": "dummy"}}},
        }
    }
    tool_prefix = "graphlore_"
    resume: ClassVar = ["--continue"]

    def arguments(self, prompt, options):
        return ["run", *options, *prompt.split()]  # it puts quotes around a word with a space

    def shell(self, command):
        return call("bash", command=command, description="Run")

    def read(self, name):
        return call("read", filePath=self.path(name))

    def edit(self, name, old, new):
        return call("edit", filePath=self.path(name), oldString=old, newString=new)

    def delegate(self, task):
        return [call("task", description="Look", prompt=task, subagent_type="general")]


AGENTS = {agent.name: agent for agent in (ClaudeCode, Codex, Gemini, OpenCode)}
