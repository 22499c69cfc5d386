"""Every test gets a temporary home, and `store` runs it on each store that can be had."""

import os
import tempfile
from collections import Counter, defaultdict
from pathlib import Path

import pytest
from hypothesis import settings

import graphlore
from graphlore import metrics
from integration.neo4j_server import RELEASES, Neo4jServer, why_unavailable

settings.register_profile("seeded", derandomize=True, deadline=None, database=None)
settings.load_profile("seeded")


def pytest_addoption(parser):
    parser.addoption(
        "--stores",
        default=",".join(["embedded", *RELEASES]),
        help="Any of: embedded, a Neo4j release, or `given` for the one in GRAPHLORE_NEO4J_*",
    )


def pytest_generate_tests(metafunc):
    stores = metafunc.config.getoption("stores").split(",")
    if "neo4j" in metafunc.fixturenames:
        stores = [store for store in stores if store != "embedded"]
    if "store_environment" in metafunc.fixturenames:
        metafunc.parametrize("store_environment", stores, indirect=True, scope="session")


# These test processes, files and entry points more than queries.
BEYOND_THE_STORE = (
    "tests/checkout/",
    "tests/cli/",
    "tests/console/",
    "tests/embed/",
    "tests/features/admin/",
    "tests/features/bundles/",
    "tests/features/history/",
    "tests/features/importer/",
    "tests/features/llm/",
    "tests/features/sync/",
    "tests/log/",
    "tests/projection/test_derived_files",
    "tests/remote/",
    "tests/runtime/",
    "tests/server/",
)
# These cover the product's queries. The named ones run on the older release in test-all.
ON_EVERY_RELEASE = (
    *("tests/store/", "projection/test_recovery.py"),
    *("memory/test_links.py", "memory/test_filters.py", "memory/test_graph.py"),
    *("test_cypher.py", "test_neo4j_tls.py"),
)


def is_left_to_test_all(item, store, stores):
    """`make test` runs a test on a further store only where that store is likely to matter."""
    if store in RELEASES[1:] and RELEASES[0] in stores:
        return not any(place in item.nodeid for place in ON_EVERY_RELEASE)
    runs_embedded = "embedded" in stores and "neo4j" not in item.fixturenames
    is_beyond = item.nodeid.startswith(BEYOND_THE_STORE)
    return store == RELEASES[0] and runs_embedded and is_beyond


@pytest.hookimpl(tryfirst=True)  # before -m selects
def pytest_collection_modifyitems(config, items):
    stores = config.getoption("stores").split(",")
    for item in items:
        store = getattr(item, "callspec", None) and item.callspec.params.get("store_environment")
        if store in RELEASES:  # one worker takes them all, so that one server runs at a time
            item.add_marker(pytest.mark.xdist_group("neo4j"))
        if is_left_to_test_all(item, store, stores):
            item.add_marker(pytest.mark.slow)
    first_neo4j = next((store for store in stores if store != "embedded"), None)

    def is_spared(item):
        if item.get_closest_marker("one_release") and first_neo4j:
            return item.callspec.params["store_environment"] != first_neo4j
        restarts = item.get_closest_marker("restarts_neo4j")
        return restarts and item.callspec.params["store_environment"] != RELEASES[0]

    config.hook.pytest_deselected(items=[item for item in items if is_spared(item)])
    items[:] = [item for item in items if not is_spared(item)]


def pytest_terminal_summary(terminalreporter):
    left_out = defaultdict(Counter)
    for report in terminalreporter.stats.get("skipped", ()):
        reason = report.longrepr[2].removeprefix("Skipped: ")
        if "empty parameter set for (store_environment)" in reason:
            reason = "--stores names no Neo4j"
        left_out[reason][report.nodeid.partition("::")[0]] += 1
    for reason, files in left_out.items():
        terminalreporter.line(f"Left out {files.total()} tests: {reason}", yellow=True)
        for file, count in files.items():
            terminalreporter.line(f"{count:6} in {file}")


def require(missing):
    """Leave a test out, saying why. In CI nothing may be left out."""
    if missing and os.environ.get("CI") == "true":
        pytest.fail(missing)
    if missing:
        pytest.skip(missing)


GIVEN_NEO4J = {name: value for name, value in os.environ.items() if "GRAPHLORE_NEO4J" in name}
# On a busy machine a healthy Neo4j can seem frozen. Tests that freeze one set this back.
PATIENT = {"GRAPHLORE_NEO4J_TIMEOUT": "60"}


@pytest.fixture(scope="session")
def running_neo4j():
    """The servers that this run has started, by release."""
    return {}


@pytest.fixture(scope="session")
def store_environment(request, running_neo4j):
    if request.param in ("embedded", "given"):
        yield GIVEN_NEO4J | PATIENT if request.param == "given" else {}
        return
    require(why_unavailable(request.param))
    with (
        tempfile.TemporaryDirectory(prefix="graphlore-neo4j-") as folder,
        Neo4jServer(Path(folder), request.param) as server,
    ):
        running_neo4j[server.uri] = server
        yield server.environment() | PATIENT


@pytest.fixture(autouse=True)
def home(tmp_path, monkeypatch):
    """Vectors are off unless a test asks for `model`."""
    for name in [name for name in os.environ if name.startswith("GRAPHLORE_")]:
        monkeypatch.delenv(name)
    monkeypatch.setenv("GRAPHLORE_HOME", str(tmp_path / "home"))
    monkeypatch.setenv("GRAPHLORE_PROJECT", "test")
    monkeypatch.setenv("GRAPHLORE_EMBEDDER", "none")
    monkeypatch.setenv("GRAPHLORE_SERVER_TIMEOUT", "60")  # or a busy machine would spool writes
    monkeypatch.setenv("GRAPHLORE_MAX_WAIT", "0")  # or refuse calls
    monkeypatch.setattr(metrics.recorder, "entry_point", "python")  # an in-process hook sets it
    monkeypatch.setenv("CLAUDE_CONFIG_DIR", str(tmp_path / "user/.claude"))
    monkeypatch.setenv("CODEX_HOME", str(tmp_path / "user/.codex"))
    monkeypatch.setenv("GEMINI_CLI_HOME", str(tmp_path / "user"))
    monkeypatch.setenv("XDG_DATA_HOME", str(tmp_path / "user/.local/share"))
    return tmp_path / "home"


@pytest.fixture
def model(home, monkeypatch):
    """The real default model."""
    monkeypatch.delenv("GRAPHLORE_EMBEDDER")


@pytest.fixture
def store(home, store_environment, monkeypatch):
    """Points this process and its children at each store in turn."""
    for name, value in store_environment.items():
        monkeypatch.setenv(name, value)
    return "neo4j" if store_environment else "embedded"


@pytest.fixture
def neo4j(store, store_environment, running_neo4j):
    """Like `store`, for Neo4j alone. It gives the server, if this run started it."""
    return running_neo4j.get(store_environment["GRAPHLORE_NEO4J_URI"])


@pytest.fixture
def memory(request, store):
    if "model" in request.fixturenames:
        request.getfixturevalue("model")
    with graphlore.open() as opened:
        yield opened
