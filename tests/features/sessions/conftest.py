import pytest
from huggingface_hub.constants import HF_HOME

import graphlore
from tests.features.sessions.agent import Agent
from tests.processes import git


@pytest.fixture(autouse=True)
def user(tmp_path, monkeypatch):
    """A user of our own, so that `init` can never reach the real one's settings."""
    folder = tmp_path / "user"
    folder.mkdir()
    monkeypatch.delenv("CLAUDE_PROJECT_DIR", raising=False)
    for name in ("HOME", "USERPROFILE", "APPDATA", "XDG_CONFIG_HOME"):
        monkeypatch.setenv(name, str(folder))
    monkeypatch.setenv("HF_HOME", HF_HOME)  # the model stays where it is
    monkeypatch.setenv("GRAPHLORE_HOOK_TIMEOUT", "60")
    return folder


@pytest.fixture
def repository(tmp_path, monkeypatch):
    folder = tmp_path / "My Projects" / "Año 1"
    git(folder, "init", "--initial-branch=main")
    monkeypatch.chdir(folder)
    return folder


@pytest.fixture
def agent(repository):
    return Agent(repository)


@pytest.fixture
def later(repository):
    return Agent(repository, "second")


@pytest.fixture
def lore(repository):
    with graphlore.open() as opened:
        yield opened
