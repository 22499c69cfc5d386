"""A real Neo4j Community server over TLS, for tests and benchmarks.

It runs in Docker where an engine answers, and otherwise from the Maven jars. To run one command
against a temporary server:

    python -m integration.neo4j_server [--release R] -- graphlore status
"""

import argparse
import atexit
import os
import secrets
import shutil
import signal
import socket
import subprocess
import sys
import tempfile
import time
from pathlib import Path
from typing import Self

from neo4j import GraphDatabase, TrustCustomCAs
from neo4j.exceptions import DriverError, Neo4jError

from certs.make import make_certificates
from integration.neo4j_docker import Container, docker_answers
from integration.neo4j_jars import TEST_HEAP, JarProcess, why_no_jars
from integration.neo4j_settings import hardened_settings, stock_settings

RELEASES = ("2026.08.1", "5.26.30")
START_SECONDS = 300
STOP_SECONDS = 60


def why_unavailable(release: str = RELEASES[0]) -> str | None:
    """Say what this machine lacks to run `release`, or return None if it lacks nothing."""
    if docker_answers():
        return None
    reason = why_no_jars(release)
    return reason and f"cannot run Neo4j {release}: no Docker engine answers, and {reason}"


class Neo4jServer:
    """A server on a free loopback port. Its port, password and data outlast a restart."""

    def __init__(
        self,
        directory: Path,
        release: str = RELEASES[0],
        *,
        heap: str = TEST_HEAP,
        page_cache: str = "512m",
    ) -> None:
        self.directory = directory.resolve()
        self.release = release
        self.port = _free_port()
        self.uri = f"bolt://127.0.0.1:{self.port}"
        self.ca = make_certificates(self.directory / "certs")
        self.password = _stored_password(self.ca.with_name("password"))
        self._settings = {
            **stock_settings(release),
            **hardened_settings(release),
            "server.bolt.advertised_address": f"127.0.0.1:{self.port}",
            "server.http.enabled": "false",
            "server.memory.heap.max_size": heap,
            "server.memory.pagecache.size": page_cache,
        }
        self._process: Container | JarProcess | None = None
        self._frozen = False

    def __enter__(self) -> Self:
        self.start()
        return self

    def __exit__(self, *_: object) -> None:
        self.stop()

    def environment(self) -> dict[str, str]:
        """The variables that point Graphlore at this server."""
        return {
            "GRAPHLORE_NEO4J_URI": self.uri,
            "GRAPHLORE_NEO4J_PASSWORD": self.password,
            "GRAPHLORE_NEO4J_CA": str(self.ca),
        }

    def start(self) -> None:
        """Start the server unless it is running, and return once it answers a query."""
        if self._process:
            return
        if reason := why_unavailable(self.release):
            raise RuntimeError(reason)
        launch = Container if docker_answers() else JarProcess
        self._process = launch(
            self.directory, self.release, self.port, self.password, self._settings
        )
        atexit.register(self.kill)
        try:
            self._await_answer()
        except BaseException:
            self.kill()
            raise

    def stop(self) -> None:
        """Shut down cleanly."""
        if self._process:
            self.thaw()
            self._process.stop(STOP_SECONDS)
            self._forget_process()

    def kill(self) -> None:
        """End the server as a crash would."""
        if self._process:
            self._process.kill()
            self._forget_process()

    def freeze(self) -> None:
        """Leave connections open but answer nothing, as a hung server would."""
        if not self._frozen:
            self._running().freeze()
            self._frozen = True

    def thaw(self) -> None:
        if self._frozen:
            self._running().thaw()
            self._frozen = False

    def wipe(self) -> None:
        """Delete all data, so that the next start finds an empty database."""
        if self._process:
            raise RuntimeError("stop Neo4j before wiping it")
        if (self.directory / "data").exists():
            shutil.rmtree(self.directory / "data")

    def _running(self) -> Container | JarProcess:
        if not self._process:
            raise RuntimeError("Neo4j is not running")
        return self._process

    def _forget_process(self) -> None:
        self._process, self._frozen = None, False
        atexit.unregister(self.kill)

    def _await_answer(self) -> None:
        process = self._running()
        deadline = time.monotonic() + START_SECONDS
        while error := self._try_query():
            if not process.is_alive() or time.monotonic() > deadline:
                raise RuntimeError(f"Neo4j did not start:\n{process.output()}") from error
            time.sleep(0.25)

    def _try_query(self) -> Exception | None:
        driver = GraphDatabase.driver(
            self.uri,
            auth=("neo4j", self.password),
            encrypted=True,
            trusted_certificates=TrustCustomCAs(str(self.ca)),
            telemetry_disabled=True,
        )
        try:
            with driver, driver.session(database="neo4j") as session:
                session.run("RETURN 1").consume()
        except (DriverError, Neo4jError, OSError) as error:
            return error
        return None


def _free_port() -> int:
    with socket.create_server(("127.0.0.1", 0)) as probe:
        return probe.getsockname()[1]


def _stored_password(path: Path) -> str:
    # The data remembers its first password, so a reused directory must too.
    if not path.exists():
        path.write_text(secrets.token_hex(16))
    return path.read_text()


def main() -> int:
    parser = argparse.ArgumentParser(description="Run a command against a temporary Neo4j.")
    parser.add_argument("--release", choices=RELEASES, default=RELEASES[0])
    parser.add_argument("--memory", help="heap and page cache, each; give 4g for benchmarks")
    parser.add_argument("command", nargs="+", metavar="COMMAND", help="put it after --")
    arguments = parser.parse_args()
    if shutil.which(arguments.command[0]) is None:
        parser.error(f"command not found: {arguments.command[0]}")
    if reason := why_unavailable(arguments.release):
        sys.exit(reason)

    sizes = dict.fromkeys(("heap", "page_cache"), arguments.memory) if arguments.memory else {}
    # Unwind on SIGTERM too, or the server would outlive us.
    signal.signal(signal.SIGTERM, lambda number, _: sys.exit(128 + number))
    with (
        tempfile.TemporaryDirectory(prefix="graphlore-neo4j-") as directory,
        Neo4jServer(Path(directory), arguments.release, **sizes) as server,
    ):
        code = subprocess.call(arguments.command, env=os.environ | server.environment())
    return code if code >= 0 else 128 - code  # death by a signal, as a shell reports it


if __name__ == "__main__":
    sys.exit(main())
