"""Run Neo4j in a container, from its official image."""

import os
import secrets
import subprocess
from functools import cache
from pathlib import Path

from integration.neo4j_settings import as_environment


@cache
def docker_answers() -> bool:
    """Tell whether an engine is running that can run Linux images."""
    try:
        return _docker("info", "--format={{.OSType}}", timeout=20).strip() == "linux"
    except (OSError, RuntimeError, subprocess.TimeoutExpired):
        return False


class Container:
    """One run of the server, from launch to removal. Its data stays in `directory`."""

    def __init__(
        self, directory: Path, release: str, port: int, password: str, settings: dict[str, str]
    ) -> None:
        self._name = f"graphlore-test-{secrets.token_hex(6)}"
        (directory / "data").mkdir(exist_ok=True)
        environment = as_environment(
            settings | {"dbms.ssl.policy.bolt.base_directory": "/ssl/bolt"}
        ) | {"NEO4J_AUTH": f"neo4j/{password}"}
        # Files written as the image's own user could not be deleted afterwards.
        user = [f"--user={os.getuid()}:{os.getgid()}"] if os.name == "posix" else []
        _docker(
            "run",
            "--detach",
            f"--name={self._name}",
            f"--publish=127.0.0.1:{port}:7687",
            f"--volume={directory / 'data'}:/data",
            f"--volume={directory / 'certs' / 'bolt'}:/ssl/bolt:ro",
            *user,
            *(f"--env={name}={value}" for name, value in environment.items()),
            f"neo4j:{release}",
        )

    def is_alive(self) -> bool:
        return _docker("inspect", "--format={{.State.Running}}", self._name).strip() == "true"

    def output(self) -> str:
        logs = subprocess.run(["docker", "logs", self._name], capture_output=True, text=True)
        return logs.stdout + logs.stderr

    def stop(self, patience: int) -> None:
        _docker("stop", "-t", str(patience), self._name)
        self.kill()

    def kill(self) -> None:
        _docker("rm", "--force", "--volumes", self._name)  # --force sends SIGKILL

    def freeze(self) -> None:
        _docker("pause", self._name)

    def thaw(self) -> None:
        _docker("unpause", self._name)


def _docker(*arguments: str, timeout: float | None = None) -> str:
    done = subprocess.run(["docker", *arguments], capture_output=True, text=True, timeout=timeout)
    if done.returncode:
        raise RuntimeError(f"docker {arguments[0]} failed:\n{done.stderr}")
    return done.stdout
