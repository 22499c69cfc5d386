"""A command that only reads is answered by the agent's running server, as it would be by itself."""

import subprocess
import sys

import pytest

from tests.processes import eventually, git, run, stdio_server

pytestmark = pytest.mark.skipif(sys.platform == "win32", reason="no Unix sockets")


def is_borrowed(*arguments, cwd=None):
    command = [sys.executable, "-X", "importtime", "-m", "graphlore", *arguments]
    done = subprocess.run(command, capture_output=True, text=True, cwd=cwd)
    return " pydantic\n" not in done.stderr


def test_a_read_is_borrowed_only_where_its_answer_is_the_same(home, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.delenv("GRAPHLORE_PROJECT", raising=False)
    git(tmp_path, "init")
    run("remember", "Jobs go through Celery, größer als früher.")
    alone = run("recall", "jobs").stdout

    def is_listening():
        assert any(home.glob("hooks/*/servers/*"))
        assert is_borrowed("recall", "jobs")

    with stdio_server():
        eventually(is_listening)
        assert is_borrowed("mission", "list")
        assert run("recall", "jobs").stdout == alone
        assert not is_borrowed("remember", "A write runs by itself.")
        assert not is_borrowed("recall", "jobs", cwd=home)
        refused = run("recall", "jobs", "--limit", "many")
        assert refused.returncode and "--help" in refused.stderr
        (home / "config.toml").write_text("receipts = false\n")
        assert not is_borrowed("recall", "jobs")
        (home / "config.toml").unlink()
        git(tmp_path, "config", "graphlore.project", "another")
        assert "Celery" not in run("recall", "jobs").stdout
