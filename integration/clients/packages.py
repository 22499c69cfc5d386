"""Installs the agent clients from npm, at pinned versions, into the tests' own cache."""

import os
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

from filelock import FileLock

from integration.neo4j_jars import CACHE

NODE = 20  # the oldest release that runs them all
PACKAGES = {  # the package, its version and its program
    "claude-code": ("@anthropic-ai/claude-code", "2.1.358", "claude"),
    "codex": ("@openai/codex", "0.177.3", "codex"),
    "gemini": ("@google/gemini-cli", "0.72.0", "gemini"),
    "opencode": ("opencode-ai", "1.19.5", "opencode"),
}
_XDG_KINDS = ("CONFIG", "CACHE", "DATA", "STATE")


def why_no_node() -> str | None:
    if not (shutil.which("node") and shutil.which("npm")):
        return "Node.js and npm are not installed"
    version = subprocess.run(["node", "--version"], capture_output=True, text=True).stdout
    is_recent = int(version.lstrip("v").partition(".")[0]) >= NODE
    return None if is_recent else f"Node.js is older than {NODE}"


def install(client: str) -> Path:
    """Return the client's program, downloading it (100 to 400 MB) the first time."""
    package, version, program = PACKAGES[client]
    folder = CACHE / "clients" / f"{client}-{version}"
    folder.parent.mkdir(parents=True, exist_ok=True)
    with FileLock(f"{folder}.lock"):
        if not folder.exists():
            # Renamed into place when whole, so an interrupted download is never taken for one.
            with tempfile.TemporaryDirectory(dir=folder.parent) as staging:
                prefix = Path(staging, "prefix")
                options = ["--prefix", prefix, "--no-package-lock", "--no-audit", "--no-fund"]
                # OpenCode's installer starts it, and it would make its folders in the user's home.
                places = {f"XDG_{kind}_HOME": staging for kind in _XDG_KINDS}
                command = ["npm", "install", *options, f"{package}@{version}"]
                subprocess.run(command, check=True, env=os.environ | places)
                prefix.rename(folder)
    return folder / "node_modules/.bin" / program


if __name__ == "__main__":
    for name in sys.argv[1:]:
        install(name)
