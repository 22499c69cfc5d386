import os

import pytest

import graphlore
from tests.features.code.repo import AUTH, Repo


@pytest.fixture
def repo(home, tmp_path, monkeypatch):
    monkeypatch.setenv("GIT_CONFIG_GLOBAL", os.devnull)
    monkeypatch.setenv("GIT_CONFIG_NOSYSTEM", "1")
    monkeypatch.setenv("GRAPHLORE_SIMILAR", "false")
    repo = Repo(tmp_path / "My Projects" / "año 1")
    repo.write({"src/auth.py": AUTH, "README.md": "# Shop\n"})
    repo.git("init", "-qb", "main")
    repo.commit()
    monkeypatch.chdir(repo.root)
    return repo


@pytest.fixture
def local(repo):
    """Memory in the repository, on the embedded store."""
    with graphlore.open() as opened:
        yield opened
