import pytest

import graphlore
from tests.adapters.helpers import FACT
from tests.adapters.model_server import ModelServer


@pytest.fixture(autouse=True)
def upstream(monkeypatch, tmp_path):
    """Every library is pointed at it, and has its own telemetry off."""
    with ModelServer() as server:
        environment = {
            "OPENAI_BASE_URL": f"{server.url}/v1",
            "ANTHROPIC_BASE_URL": server.url,
            **dict.fromkeys(("OPENAI_API_KEY", "ANTHROPIC_API_KEY"), "opensesame"),
            **dict.fromkeys(("LANGSMITH_TRACING", "LANGSMITH_TRACING_V2"), "false"),
            **dict.fromkeys(("CREWAI_DISABLE_TELEMETRY", "CREWAI_TESTING"), "true"),
            "CREWAI_DISABLE_VERSION_CHECK": "true",
            **dict.fromkeys(("CREWAI_TRACING_ENABLED", "ANONYMIZED_TELEMETRY"), "false"),
            "CREWAI_STORAGE_DIR": str(tmp_path / "crewai"),
            "XDG_DATA_HOME": str(tmp_path / "data"),
            "NO_PROXY": "127.0.0.1",
            "PYTHONUTF8": "1",
        }
        for name, value in environment.items():
            monkeypatch.setenv(name, value)
        yield server


@pytest.fixture
def knowing(home):
    """A memory on the embedded store that holds one fact."""
    with graphlore.open() as memory:
        memory.remember(FACT)
        yield memory
