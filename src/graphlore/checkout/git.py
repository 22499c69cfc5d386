"""Run git, without the network and with a time limit."""

import os
import subprocess
from pathlib import Path

from graphlore.errors import InvalidInput

TIME_LIMIT_SECONDS = 60

# Inside a git hook these are set, and would override the folder.
_NOT_INHERITED = {"GIT_DIR", "GIT_WORK_TREE", "GIT_INDEX_FILE"}
# A partial clone fetches what it lacks. The second stops a git that is too old to know the first.
_OFFLINE = {"GIT_NO_LAZY_FETCH": "1", "GIT_ALLOW_PROTOCOL": "none"}


class GitTimedOut(InvalidInput):
    """Git did not answer in time. Callers must not take this for "no"."""


def run_git(folder: Path, *arguments: str) -> str:
    """Git's output. Raises InvalidInput with its message if it fails."""
    return _as_text(git_bytes(folder, *arguments))


def git_bytes(folder: Path, *arguments: str, input: bytes = b"") -> bytes:
    environment = {name: v for name, v in os.environ.items() if name not in _NOT_INHERITED}
    try:
        done = subprocess.run(
            ["git", "-C", folder, *arguments],
            input=input,
            capture_output=True,
            env=environment | _OFFLINE,
            timeout=TIME_LIMIT_SECONDS,
        )
    except subprocess.TimeoutExpired:
        raise GitTimedOut(
            f"{folder}: git gave no answer in {TIME_LIMIT_SECONDS} seconds; "
            "see whether `git status` works there, and try again"
        ) from None
    except OSError as error:
        raise InvalidInput(
            f"cannot run git: {error.strerror}; install it, or add it to PATH"
        ) from None
    if done.returncode:
        raise InvalidInput(f"{folder}: git says: {_as_text(done.stderr).strip()}")
    return done.stdout


def ask_git(folder: Path, *arguments: str) -> str | None:
    """Git's one-line answer, or None when it has none."""
    try:
        return run_git(folder, *arguments).strip() or None
    except GitTimedOut:
        raise
    except InvalidInput:
        return None


def _as_text(output: bytes) -> str:
    return output.decode(errors="replace").replace("\r\n", "\n").replace("\r", "\n")
