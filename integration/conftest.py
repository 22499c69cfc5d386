import os
from urllib.parse import urlsplit

import pytest

from integration.slow_proxy import SlowProxy


@pytest.fixture
def impatient(neo4j, monkeypatch):
    """Use the product's default time-out for a silent Neo4j, not the tests' longer one."""
    monkeypatch.delenv("GRAPHLORE_NEO4J_TIMEOUT")


@pytest.fixture
def proxy(impatient, monkeypatch):
    """Stands between Neo4j and this test's processes, which it can slow down or leave waiting."""
    address = urlsplit(os.environ["GRAPHLORE_NEO4J_URI"])
    with SlowProxy((address.hostname, address.port)) as proxy:
        monkeypatch.setenv("GRAPHLORE_NEO4J_URI", f"bolt://127.0.0.1:{proxy.port}")
        yield proxy
