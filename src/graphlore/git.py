"""Running git."""

import os
import subprocess
from pathlib import Path

from graphlore.errors import InvalidInput


def run_git(folder: Path, *arguments: str) -> str:
    """Git's output, or InvalidInput with its complaint."""
    return _as_text(git_bytes(folder, *arguments))


def git_bytes(folder: Path, *arguments: str, input: bytes = b"") -> bytes:
    # Inside a git hook these are set, and would outrank the folder.
    inherited = {"GIT_DIR", "GIT_WORK_TREE", "GIT_INDEX_FILE"}
    try:
        done = subprocess.run(
            ["git", "-C", folder, *arguments],
            input=input,
            capture_output=True,
            env={name: value for name, value in os.environ.items() if name not in inherited},
        )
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
    except InvalidInput:
        return None


def _as_text(output: bytes) -> str:
    return output.decode(errors="replace").replace("\r\n", "\n").replace("\r", "\n")
