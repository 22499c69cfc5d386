"""Help and completion, which come from a sketch of the commands."""

import json
import os
import shlex
import shutil
import subprocess
import sys

import click
import pytest
from click.shell_completion import ShellComplete
from click.testing import CliRunner

from conftest import require
from graphlore.catalog import CATALOG
from graphlore.cli import menu, sketch, sketch_cache
from graphlore.cli.app import app
from graphlore.cli.commands import VerbCommand
from graphlore.runtime.verb import parse
from tests.processes import GRAPHLORE, run

EXAMPLES = {
    " ".join(path): [line.strip().removeprefix("graphlore ") for line in lines.splitlines()]
    for path, command in menu.walk(app)
    if (lines := (command.help or "").partition("\nExamples:\n")[2])
}


@pytest.fixture(autouse=True)
def cache_folder(tmp_path, monkeypatch):
    """Where each system keeps a user's caches."""
    for name in ("XDG_CACHE_HOME", "HOME", "WIN_PD_OVERRIDE_LOCAL_APPDATA"):
        monkeypatch.setenv(name, str(tmp_path / "user"))
    return tmp_path / "user"


@pytest.fixture(scope="module")
def sketched():
    return sketch.load(json.loads(json.dumps(sketch.draw())))


def said(top, *arguments):
    result = CliRunner().invoke(top, arguments, catch_exceptions=False)
    assert result.exit_code == 0, result.output
    return result.stdout


def offered(top, *words):
    completer = ShellComplete(top, {}, "graphlore", "")
    offers = completer.get_completions(list(words[:-1]), words[-1])
    return [(offer.type, offer.value) for offer in offers]


def test_the_sketch_helps_and_completes_as_the_commands_do(sketched):
    assert said(sketched, "help") == said(app, "help")
    for path, _ in menu.walk(app):
        if path != ("hook",):  # which answers for itself
            assert said(sketched, *path, "-h") == said(app, *path, "-h")
        for word in ("", "--"):
            assert offered(sketched, *path, word) == offered(app, *path, word)


def test_the_help_fits_a_screen_and_begins_with_what_matters():
    lines = said(app, "--help").splitlines()
    assert len(lines) <= 40
    first = lines[lines.index("Start here:") + 1 :][:3]
    assert [line.split()[0] for line in first] == ["init", "remember", "recall"]
    assert app.sections()["Other"] == ["completion", "help"], "give the verb a `section`"
    assert said(app, "help", "task", "claim") == said(app, "task", "claim", "--help")


@pytest.mark.parametrize("path", EXAMPLES)
def test_each_example_is_shown_and_can_be_typed(path, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "memory.zip").touch()
    for example in EXAMPLES[path]:
        assert f"graphlore {example}" in said(app, *path.split(), "--help")
        command, words = app, shlex.split(example.partition(" < ")[0])
        while isinstance(command, click.Group):
            command = command.commands[words.pop(0)]
        given = command.make_context(command.name, words).params
        if isinstance(command, VerbCommand):
            arguments = {name: value for name, value in given.items() if value and name != "json"}
            parse(CATALOG.verbs[path.replace(" ", "_") or command.name].arguments, arguments)


@pytest.mark.parametrize("arguments", ["--help", "--version", "task claim -h", "completion bash"])
def test_asking_about_commands_again_imports_nothing_heavy(arguments):
    assert sketch.menu_for(["help"])
    command = [sys.executable, "-X", "importtime", *GRAPHLORE[1:], *arguments.split()]
    done = subprocess.run(command, capture_output=True, text=True, check=True)
    imported = {line.rpartition("|")[2].strip() for line in done.stderr.splitlines()}
    assert "graphlore" in done.stdout and "click" in imported
    assert not imported & {"graphlore.catalog", "numpy", "pydantic"}


@pytest.mark.parametrize("arguments", ["recall x", "remember -- --help", "newcomer --help"])
def test_the_sketch_is_never_run(arguments):
    assert not sketch.menu_for(arguments.split())


@pytest.mark.parametrize("content", [b"", b'{"key": "0.0.1", "drawings": {}}', b"[1]", b"\xff{"])
def test_a_damaged_or_outdated_cache_is_redrawn(content):
    assert sketch_cache.cached(lambda: {"": "first"}) == {"": "first"}
    assert sketch_cache.cached(lambda: {"": "second"}) == {"": "first"}
    sketch_cache.path().write_bytes(content)
    assert sketch_cache.cached(lambda: {"": "third"}) == {"": "third"}


def test_help_works_where_no_cache_can_be_written(cache_folder):
    cache_folder.write_text("a file, where the folder belongs")
    done = run("task", "claim", "--help")
    assert (done.returncode, done.stderr) == (0, "")
    assert "graphlore task claim" in done.stdout


def test_paths_and_choices_are_completed(sketched):
    assert offered(sketched, "import", "") == [("file", "")]
    assert offered(sketched, "export", "verify", "") == [("file", "")]
    assert offered(sketched, "serve", "--folder", "") == [("dir", "")]
    assert offered(sketched, "feedback", "x", "--verdict", "w") == [("plain", "wrong")]


# Each loads the script as `completion --help` says, and prints what it offers for $LINE.
ASKING = {
    "bash": """
        eval "$(graphlore completion bash)"
        read -ra COMP_WORDS <<< "$LINE"; COMP_CWORD=$((${#COMP_WORDS[@]} - 1))
        read -ra registered <<< "$(complete -p graphlore)"
        "${registered[-2]}" graphlore; printf '%s\\n' "${COMPREPLY[@]}"
    """,
    "fish": "graphlore completion fish | source; complete -C $LINE | cut -f1",
}


@pytest.mark.parametrize("shell", ["bash", pytest.param("fish", marks=pytest.mark.slow)])
@pytest.mark.parametrize(
    ("line", "expected"),
    [
        ("graphlore rem", ["remember"]),
        ("graphlore task cl", ["claim"]),
        ("graphlore recall x --as", ["--as-of"]),
        ("graphlore init --client cu", ["cursor"]),
    ],
)
def test_a_real_shell_completes(shell, line, expected, tmp_path):
    require(not shutil.which(shell) and f"{shell} is not installed")
    (tmp_path / "graphlore").write_text(f'#!/bin/sh\nexec {shlex.join(GRAPHLORE)} "$@"\n')
    (tmp_path / "graphlore").chmod(0o755)
    path = f"{tmp_path}{os.pathsep}{os.environ['PATH']}"
    environment = os.environ | {"PATH": path, "LINE": line}
    assert sketch.menu_for(["help"])  # drawn here, which is quicker than in a new process
    done = subprocess.run([shell, "-c", ASKING[shell]], env=environment, capture_output=True)
    assert done.stdout.decode().split() == expected, done.stderr
