import pytest

import graphlore


@pytest.fixture
def memory(home):
    """The log is the same whatever the store, so these tests use the embedded one alone."""
    with graphlore.open(similar=False) as opened:
        yield opened
