from contextlib import ExitStack

import pytest

import graphlore
from tests.features.timestamps.authority import Authority


@pytest.fixture
def person(tmp_path):
    """Opens the memory of someone who has a home of their own."""
    with ExitStack() as stack:

        def open_(name, **settings):
            opened = graphlore.open(**{"home": tmp_path / name, "agent": name} | settings)
            return stack.enter_context(opened)

        yield open_


@pytest.fixture
def authority(tmp_path_factory):
    with Authority(tmp_path_factory.mktemp("authority")).serving() as running:
        yield running
