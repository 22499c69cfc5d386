import pytest

import graphlore


@pytest.fixture
def ann():
    with graphlore.open(agent="ann") as opened:
        yield opened


@pytest.fixture
def other():
    with graphlore.open(agent="bo") as opened:
        yield opened
