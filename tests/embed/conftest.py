import threading
from importlib.util import find_spec

import pytest

from conftest import require
from tests.embed.endpoint_server import Endpoint


@pytest.fixture
def endpoint(model, monkeypatch):
    with Endpoint() as server:
        threading.Thread(target=server.serve_forever, args=(0.02,), daemon=True).start()
        monkeypatch.setenv("GRAPHLORE_EMBEDDER_URL", server.url)
        yield server
        server.release.set()
        server.shutdown()


@pytest.fixture
def pytorch(model):
    require(not find_spec("sentence_transformers") and "no `models` extra; run `make test-all`")
