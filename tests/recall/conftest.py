import pytest

import graphlore


@pytest.fixture
def notes(request):
    """For what happens after the store has answered, and so is the same on each."""
    if "model" in request.fixturenames:
        request.getfixturevalue("model")
    with graphlore.open() as opened:
        yield opened
