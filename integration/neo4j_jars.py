"""Run Neo4j as a child process, from its jars on Maven Central."""

import os
import shutil
import signal
import subprocess
import tempfile
from pathlib import Path

from filelock import FileLock
from platformdirs import user_cache_path

from integration.java import find_java

POM = """\
<project>
  <modelVersion>4.0.0</modelVersion>
  <groupId>graphlore</groupId>
  <artifactId>neo4j-jars</artifactId>
  <version>0</version>
  <dependencies>
    <dependency>
      <groupId>org.neo4j</groupId>
      <artifactId>neo4j</artifactId>
      <version>{release}</version>
    </dependency>
  </dependencies>
</project>
"""
# Resolved once, because tests go on to point HOME at a temporary directory.
CACHE = user_cache_path("graphlore-tests", appauthor=False)
TEST_HEAP = "1g"
OPENED_PACKAGES = ("java.nio", "java.io", "sun.nio.ch", "java.util.concurrent")


def why_no_jars(release: str) -> str | None:
    versions = _java_versions(release)
    if find_java(versions) is None:
        return f"Java {' or '.join(map(str, versions))} is not installed"
    if not _jar_directory(release).exists() and shutil.which("mvn") is None:
        return "Maven is not installed"
    return None


def fetch_jars(release: str) -> Path:
    """Return the directory of a release's jars, downloading them (150 MB) the first time."""
    jars = _jar_directory(release)
    CACHE.mkdir(parents=True, exist_ok=True)
    with FileLock(f"{jars}.lock"):
        if not jars.exists():
            # Renamed into place when whole, so an interrupted download is never taken for one.
            with tempfile.TemporaryDirectory(dir=CACHE) as staging:
                Path(staging, "pom.xml").write_text(POM.format(release=release))
                maven = [shutil.which("mvn") or "mvn", "--batch-mode", "--quiet"]
                options = ["-DoutputDirectory=lib", "-DincludeScope=runtime"]
                _run([*maven, "dependency:copy-dependencies", *options], cwd=Path(staging))
                Path(staging, "lib").rename(jars)
    return jars


class JarProcess:
    """One run of the server, from launch to exit. Its home is `directory`."""

    def __init__(
        self, directory: Path, release: str, port: int, password: str, settings: dict[str, str]
    ) -> None:
        conf = directory / "conf"
        conf.mkdir(exist_ok=True)
        settings = settings | {
            "server.bolt.listen_address": f"127.0.0.1:{port}",
            "dbms.ssl.policy.bolt.base_directory": "certs/bolt",
        }
        (conf / "neo4j.conf").write_text("".join(f"{k}={v}\n" for k, v in settings.items()))

        java = _java_command(release, heap=settings["server.memory.heap.max_size"])
        environment = os.environ | {"NEO4J_HOME": str(directory), "NEO4J_CONF": str(conf)}
        if not (directory / "data" / "dbms" / "auth.ini").exists():
            admin = [*java, "org.neo4j.server.startup.Neo4jAdminCommand"]
            _run([*admin, "dbms", "set-initial-password", password], directory, environment)

        main = "CommunityEntryPoint" if release.startswith("5.") else "Neo4jCommunity"
        options = [f"--home-dir={directory}", f"--config-dir={conf}", "--console-mode"]
        self._console = directory / "console.log"
        with self._console.open("wb") as console:
            self._process = subprocess.Popen(
                [*java, f"org.neo4j.server.{main}", *options],
                cwd=directory,
                env=environment,
                stdin=subprocess.DEVNULL,
                stdout=console,
                stderr=subprocess.STDOUT,
            )

    def is_alive(self) -> bool:
        return self._process.poll() is None

    def output(self) -> str:
        return self._console.read_text(errors="replace")

    def stop(self, patience: int) -> None:
        self._process.terminate()
        try:
            self._process.wait(patience)
        except subprocess.TimeoutExpired:
            self.kill()

    def kill(self) -> None:
        self._process.kill()
        self._process.wait()

    def freeze(self) -> None:
        if os.name != "posix":
            raise NotImplementedError("freezing Neo4j on Windows needs Docker")
        self._process.send_signal(signal.SIGSTOP)

    def thaw(self) -> None:
        self._process.send_signal(signal.SIGCONT)


def _jar_directory(release: str) -> Path:
    return CACHE / f"neo4j-{release}"


def _java_versions(release: str) -> tuple[int, ...]:
    return (17, 21) if release.startswith("5.") else (21, 25)


def _java_command(release: str, heap: str) -> list[str]:
    command = [find_java(_java_versions(release)) or "java", f"-Xmx{heap}"]
    command += [f"--add-opens=java.base/{package}=ALL-UNNAMED" for package in OPENED_PACKAGES]
    is_small = heap == TEST_HEAP
    if is_small:  # it lives for minutes, in which the optimising compiler does not pay
        command += ["-XX:TieredStopAtLevel=1", "-XX:+UseSerialGC", "-XX:ReservedCodeCacheSize=240m"]
    if not release.startswith("5."):
        command += ["--enable-native-access=ALL-UNNAMED"]
        command += [] if is_small else ["--add-modules=jdk.incubator.vector"]  # needs that compiler
    return [*command, "-cp", str(fetch_jars(release) / "*")]


def _run(command: list[str], cwd: Path, environment: dict[str, str] | None = None) -> None:
    done = subprocess.run(command, cwd=cwd, env=environment, capture_output=True, text=True)
    if done.returncode:
        raise RuntimeError(f"{command[0]} failed:\n{done.stdout}{done.stderr}")
