"""A scratch user with one repository, whose programs see no variable and no network of ours."""

import json
import shutil
import subprocess
import sys
import tempfile
from functools import cache
from pathlib import Path

from huggingface_hub.constants import HF_HUB_CACHE

from integration.clients import stand_in

PRICES = "def total(net, tax):\n    return net - tax\n"
TEST = """\
import unittest

from prices import total


class Prices(unittest.TestCase):
    def test_total_includes_tax(self):
        self.assertEqual(total(100, 20), 120)
"""


@cache
def isolation() -> list[str] | None:
    """The command that gives a program a network with only loopback, if the system allows one."""
    if unshare := shutil.which("unshare"):
        for command in ([unshare, "--net"], [unshare, "--net", "--map-root-user"]):
            trial = [*command, sys.executable, "-I", stand_in.__file__]
            if subprocess.run(trial, capture_output=True).returncode == 0:
                return command
    return None


class Machine:
    def __init__(self, folder: Path, has_vectors: bool = False) -> None:
        self.folder, self.home, self.repository = folder, folder / "user", folder / "my shop"
        programs = folder / "bin"
        for each in (programs, folder / "tmp", self.home / ".cache/huggingface"):
            each.mkdir(parents=True)
        (self.home / ".cache/huggingface/hub").symlink_to(HF_HUB_CACHE)
        for name in ("node", "git"):
            (programs / name).symlink_to(shutil.which(name))
        (programs / "python3").symlink_to(Path(sys.executable).resolve())
        (programs / "graphlore").symlink_to(Path(sys.executable).with_name("graphlore"))
        self.environment = {
            "HOME": str(self.home),
            "TMPDIR": str(folder / "tmp"),
            "PATH": f"{programs}:/usr/bin:/bin",
            "SHELL": "/bin/bash",
            "LANG": "C.UTF-8",
        }
        # On a busy machine a hook would run out of its usual time.
        settings = "hook_timeout = 60\n" + 'embedder = "none"\n' * (not has_vectors)
        self.write(self.home / ".local/share/graphlore/config.toml", settings)
        self.write(self.home / ".gitconfig", "[user]\nname = Test\nemail = test@example.com\n")
        self.write(self.repository / "prices.py", PRICES)
        self.write(self.repository / "test_prices.py", TEST)
        for arguments in (["init", "-b", "main"], ["add", "."], ["commit", "-m", "Start the shop"]):
            self.run("git", *arguments)

    def write(self, path: Path, content: str | dict) -> None:
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(content if isinstance(content, str) else json.dumps(content))

    def run(self, *command, cwd: Path | None = None, **variables: str) -> str:
        """Run a program to its end. Its output goes to a file, which a child may keep open."""
        with tempfile.TemporaryFile("w+") as output:
            done = subprocess.run(
                [*isolation(), *command],
                cwd=cwd or self.repository,
                env=self.environment | variables,
                stdin=subprocess.DEVNULL,
                stdout=output,
                stderr=subprocess.STDOUT,
            )
            output.seek(0)
            said = output.read()
        assert done.returncode == 0, said
        return said

    def graphlore(self, *arguments: str) -> str:
        return self.run(sys.executable, "-m", "graphlore", *arguments)
