import pytest

from tests.access.team import Server


@pytest.fixture
def server(home, tmp_path):
    with Server(tmp_path) as running:
        yield running
