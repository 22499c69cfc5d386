import pytest

from tests.remote.team_server import Server


@pytest.fixture
def server(home, tmp_path):
    with Server(tmp_path) as running:
        yield running
