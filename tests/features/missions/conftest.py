import pytest

import graphlore


@pytest.fixture
def checkout(tmp_path, monkeypatch):
    folder = tmp_path / "checkout"
    (folder / ".git").mkdir(parents=True)
    monkeypatch.chdir(folder)
    return folder


@pytest.fixture
def board(checkout):
    """Tests name the acting agent with `agent=`."""
    with graphlore.open() as opened:
        yield opened
