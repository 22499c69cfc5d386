import pytest

import graphlore
from tests.processes import git


@pytest.fixture
def repository(tmp_path, monkeypatch):
    """The working folder."""
    folder = tmp_path / "My Projects"
    git(folder, "init", "--initial-branch=main")
    monkeypatch.chdir(folder)
    return folder


@pytest.fixture
def local(repository):
    with graphlore.open() as opened:
        yield opened
