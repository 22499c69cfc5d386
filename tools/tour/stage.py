"""The tour's environment: a home, a user and a git repository, all in one folder."""

import json
import os
import subprocess
from collections import defaultdict
from contextlib import ExitStack, chdir, contextmanager
from unittest.mock import patch

from click.testing import CliRunner
from huggingface_hub.constants import HF_HOME

import graphlore
from graphlore.cli.app import app

PROJECT = "shop"


class Stage:
    def __init__(self, folder, closing):
        self.folder, self.home, self.repository = folder, folder / "home", folder / PROJECT
        self.results = defaultdict(list)  # by verb or command
        self.questions = []
        self._closing, self._memories = closing, {}

    def memory(self, agent="ada"):
        if agent not in self._memories:
            self._memories[agent] = self._closing.enter_context(graphlore.open(agent=agent))
        return self._memories[agent]

    def call(self, verb, /, by="ada", **arguments):
        self.results[verb].append(self.memory(by).call(verb, **arguments))
        return self.results[verb][-1]

    def call_with(self, settings, verb, /, **arguments):
        with graphlore.open(agent="ada", **settings) as memory:
            self.results[verb].append(memory.call(verb, **arguments))
        return self.results[verb][-1]

    def command(self, words, *arguments, home=None):
        given = [*words.split(), *map(str, arguments), "--json"]
        run = CliRunner(env={"GRAPHLORE_HOME": str(home or self.home)}).invoke(
            app, given, catch_exceptions=False
        )
        assert run.exit_code == 0, run.output
        self.results[words].append(json.loads(run.stdout))
        return self.results[words][-1]

    def ask_later(self, verb, /, by="ada", **arguments):
        """A question that the finished home must answer in the same way for ever."""
        self.questions.append({"verb": verb, "by": by, "arguments": arguments})

    def show(self, id, **arguments):
        self.call("show", id=id, **arguments)
        self.ask_later("show", id=id, **arguments)

    def write(self, files):
        for path, text in files.items():
            (self.repository / path).parent.mkdir(parents=True, exist_ok=True)
            (self.repository / path).write_text(text, "utf-8", newline="\n")

    def commit(self, message, files):
        self.write(files)
        self.git("add", "--all")
        self.git("commit", "--quiet", "--message", message)

    def git(self, *arguments):
        who = ["-c", "user.name=ada", "-c", "user.email=ada@example.com"]
        subprocess.run(["git", *who, *arguments], cwd=self.repository, check=True)

    def close(self):
        """Until then, receipts may be waiting in memory."""
        self._closing.close()
        self._memories.clear()

    def events(self):
        segments = sorted(self.home.glob("projects/*/*/*.jsonl"))
        return [json.loads(line) for path in segments for line in path.read_bytes().splitlines()]


@contextmanager
def set_up(folder, **settings):
    """None of the real user's settings or files is in reach, except the model's cache."""
    theirs = ("GRAPHLORE_", "CLAUDE_", "CODEX_", "GIT_")
    kept = {name: value for name, value in os.environ.items() if not name.startswith(theirs)}
    user = dict.fromkeys(
        ("HOME", "USERPROFILE", "APPDATA", "XDG_CONFIG_HOME"), str(folder / "user")
    )
    settings = {"home": folder / "home", "project": PROJECT, "hook_timeout": 60} | settings
    ours = {f"GRAPHLORE_{name.upper()}": str(value) for name, value in settings.items()}
    for name in ("user", PROJECT):
        (folder / name).mkdir(parents=True)
    with (
        patch.dict(os.environ, kept | user | ours | {"HF_HOME": HF_HOME}, clear=True),
        chdir(folder / PROJECT),
        ExitStack() as closing,
    ):
        stage = Stage(folder, closing)
        stage.git("init", "--quiet", "--initial-branch=main")
        stage.git("remote", "add", "origin", "https://example.com/shop.git")
        yield stage
