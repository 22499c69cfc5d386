import pytest

from tests.processes import git


@pytest.fixture
def repository(tmp_path):
    git(tmp_path / "My Projects", "init", "--initial-branch=main")
    return tmp_path / "My Projects"
