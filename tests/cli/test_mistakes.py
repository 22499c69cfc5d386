"""A clumsy user at the command line is told what to try."""

import errno
import os
import signal
import subprocess
import sys
from subprocess import PIPE

import pytest
from click.testing import CliRunner

from graphlore.checkout.identity.choice import project_of
from graphlore.cli import progress
from graphlore.cli.app import app
from graphlore.util.files import replace_file
from tests.processes import GRAPHLORE, git, http_server, process

posix_only = pytest.mark.skipif(sys.platform == "win32", reason="needs signals or a terminal")


def cli(line, **environment):
    return CliRunner().invoke(app, line, env=environment, catch_exceptions=False)


ADVICE = {
    "recal x": "Did you mean 'graphlore recall'?",
    "Search x": "Did you mean 'graphlore recall'?",
    "claim": "Did you mean 'graphlore task claim'?",
    "task clam": "Did you mean 'graphlore task claim'?",
    "key lst": "Did you mean 'graphlore key list'?",
    "help recal": "Did you mean 'graphlore recall'?",
    "xyzzy": "Try 'graphlore --help'",
    "--json status": "Put --json after the command's name",
    "remember jobs use celery": "Put quotes around text with spaces",
    "status now": "It takes only options",
    "remember '-x is bad'": "put -- before it",
    "recall x --as_of 2024": "--as-of",
    "recall x --limit ten": "a whole number\nTry 'graphlore recall --help'",
    "remember x --meta a=b": 'such as {"name": "value"}',
    "import nowhere": "Try 'graphlore import --help'",
    "backup nowhere/a.zip": "there is no folder nowhere; make it",
    "spool": "set GRAPHLORE_SERVER",
}


@pytest.mark.parametrize("line", ADVICE)
def test_a_mistake_gets_advice(line):
    result = cli(line)
    assert result.exit_code and not result.stdout
    assert ADVICE[line] in result.stderr


def test_a_command_may_be_typed_as_replies_spell_it():
    assert cli("task_add Ship").exit_code == 0
    assert "Ship" in cli("task_list").stdout
    assert "re-embed" in cli("re_embed --help").stdout


def test_a_bad_or_misspelt_setting_is_named(home):
    assert "correct or unset GRAPHLORE_RECEIPTS" in cli("status", GRAPHLORE_RECEIPTS="eh").stderr
    assert "write the whole path" in cli("status", GRAPHLORE_HOME="~no-such-user/x").stderr
    result = cli("status", GRAPHLORE_NEO4J_URL="bolt://localhost", GRAPHLORE_OUR_OWN="x")
    assert result.exit_code == 0
    assert result.stderr == (
        "Warning: GRAPHLORE_NEO4J_URL is not a setting. Did you mean GRAPHLORE_NEO4J_URI?\n"
    )
    (home / "config.toml").write_text("embeder = 'none'")
    assert "(did you mean embedder?)" in cli("status").stderr


@pytest.mark.parametrize("line", ["remember x", "pause", "key create ada --all-projects"])
def test_a_home_that_cannot_be_used_suggests_another(line, home):
    home.write_text("a file, not a folder")
    assert "GRAPHLORE_HOME can name another folder" in cli(line).stderr


@posix_only
def test_a_deleted_working_folder_is_no_crash(tmp_path, monkeypatch):
    (tmp_path / "gone").mkdir()
    monkeypatch.chdir(tmp_path / "gone")
    (tmp_path / "gone").rmdir()
    assert "the current folder still exists" in cli("status").stderr


def test_without_git_a_repository_is_not_silently_another_project(tmp_path, monkeypatch, caplog):
    git(tmp_path / "repository", "init")
    name = project_of(tmp_path / "repository")
    monkeypatch.setenv("PATH", str(tmp_path))
    assert not caplog.text
    assert project_of(tmp_path / "repository") != name
    assert "set GRAPHLORE_PROJECT" in caplog.text


def test_a_write_that_fails_leaves_no_draft(tmp_path):
    (tmp_path / "in/the-way").mkdir(parents=True)
    with pytest.raises(OSError) as caught:
        replace_file(tmp_path / "in/the-way", b"private words")
    assert caught.value.errno in (errno.EISDIR, errno.EACCES)
    assert [path.name for path in (tmp_path / "in").iterdir()] == ["the-way"]


@pytest.fixture
def ctrl_c_is_heard():
    """A shell's background job ignores SIGINT, and its children would inherit that."""
    before = signal.signal(signal.SIGINT, signal.default_int_handler)
    yield
    signal.signal(signal.SIGINT, before)


@posix_only
def test_ctrl_c_ends_a_command_without_a_traceback(ctrl_c_is_heard):
    with process([*GRAPHLORE, "remember", "-"], stdin=PIPE, stderr=PIPE) as command:
        command.stdin.write(b"x" * 500_000)  # more than a pipe holds, so it has begun to read
        command.stdin.flush()
        command.send_signal(signal.SIGINT)
        _, complaint = command.communicate()
    assert (command.returncode, complaint.split()[0]) == (130, b"Interrupted.")


@posix_only
@pytest.mark.slow
def test_ctrl_c_is_how_a_server_is_stopped(ctrl_c_is_heard):
    with http_server() as server:
        server.send_signal(signal.SIGINT)
        assert "Traceback" not in server.communicate()[1]
    assert server.returncode in (0, 130)


def test_a_closed_pipe_is_no_error_to_speak_of():
    reader, writer = os.pipe()
    os.close(reader)
    with os.fdopen(writer) as closed:
        assert not subprocess.run([*GRAPHLORE, "status"], stdout=closed, stderr=PIPE).stderr


@posix_only
def test_a_terminal_is_written_to_in_its_own_encoding():
    assert cli("remember 'Año ★'").exit_code == 0
    screen, terminal = os.openpty()
    with os.fdopen(screen, "rb", buffering=0) as shown, os.fdopen(terminal) as output:
        latin = os.environ | {"PYTHONIOENCODING": "latin-1"}
        subprocess.run([*GRAPHLORE, "kept"], stdout=output, env=latin, check=True)
        assert b"A\xf1o \\u2605" in shown.read(4096)


@pytest.mark.parametrize("is_terminal", [True, False])
def test_progress_is_shown_to_a_terminal_alone(is_terminal, monkeypatch, capsys):
    monkeypatch.setattr(progress, "_QUIET_SECONDS", 0)
    monkeypatch.setattr(sys.stderr, "isatty", lambda: is_terminal)
    monkeypatch.setenv("TERM", "xterm")
    with progress.progress_bars() as report:
        report("Reading", 137, None)
    assert ("Reading" in capsys.readouterr().err) == is_terminal
