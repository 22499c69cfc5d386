import json
import os
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing, contextmanager

import pytest
from anyio.from_thread import start_blocking_portal
from fastmcp import Client
from fastmcp.client.transports import StdioTransport

import graphlore
from graphlore.catalog import CATALOG
from graphlore.embed.cache import VectorCache
from graphlore.errors import InvalidInput, ModelUnavailable
from graphlore.runtime.workspace import Workspace
from graphlore.settings import DEFAULT_EMBEDDER, load_settings
from graphlore.store.contract import Probe, View, Window
from tests.embed.facts import FACTS, answers, eventually, import_filler, teach

CAT = FACTS["kitten napping"]


@contextmanager
def served(**environment):
    """A way to recall through a server in another process."""
    transport = StdioTransport(
        sys.executable, ["-m", "graphlore", "serve"], os.environ | environment, keep_alive=False
    )
    with (
        start_blocking_portal() as portal,
        portal.wrap_async_context_manager(Client(transport)) as client,
    ):

        def recall(query):
            reply = portal.call(client.call_tool, "recall", {"query": query, "format": "json"})
            return json.loads(reply.content[0].text)

        yield recall


@contextmanager
def held_at(endpoint, text, work):
    """Runs `work`, which stands still for the length of the block as it embeds `text`."""
    endpoint.holding.clear()
    endpoint.release.clear()
    endpoint.holds = lambda texts: text in texts
    with ThreadPoolExecutor(1) as pool:
        running = pool.submit(work)
        try:
            assert endpoint.holding.wait(60)
            yield
        finally:
            endpoint.release.set()
        running.result()


def asks(endpoint, recall):
    """Whether a question goes to the endpoint."""
    endpoint.batches.clear()
    return not recall("which model")["degraded"] and "which model" in endpoint.texts()


def stored_vectors(name):
    with closing(Workspace(load_settings(), CATALOG)) as workspace:
        embedder = workspace.models.embedder(name)
        probe = Probe(embedder.tag, embedder.question("anything"))
        return len(workspace.project().store.nearest(probe, [Window(View.of_everything(), 100)])[0])


def test_a_server_answers_through_a_change_of_size_and_one_of_the_same_size(endpoint, memory):
    teach(memory)
    with served() as recall:
        with held_at(endpoint, CAT, lambda: memory.re_embed("endpoint:short")):
            assert answers(recall) == []
            assert not asks(endpoint, recall)
            memory.remember("Guitars have six strings.")
        assert memory.status()["vector_lag"] == 0
        eventually(lambda: asks(endpoint, recall))
        assert answers(recall) == []
        assert recall("musical instrument")["hits"][0]["text"] == "Guitars have six strings."

        with held_at(endpoint, CAT, lambda: memory.re_embed("endpoint:mirrored", drop_old=True)):
            assert answers(recall) == []
            assert stored_vectors("endpoint:short") == 4
        assert answers(recall) == []
    assert memory.status()["embedder"] == "endpoint:mirrored"
    names = [DEFAULT_EMBEDDER, "endpoint:short", "endpoint:mirrored"]
    assert [stored_vectors(name) for name in names] == [0, 0, 4]

    assert memory.re_embed(reset=True)["embedder"] == DEFAULT_EMBEDDER
    assert answers(memory.recall) == []


def test_after_a_change_of_the_setting_the_old_model_answers_until_it_has_healed(endpoint, memory):
    teach(memory)
    endpoint.holds = lambda texts: CAT in texts
    with served(GRAPHLORE_EMBEDDER="endpoint:short") as recall:
        assert endpoint.holding.wait(60)
        (note,) = answers(recall)
        assert f"searched with {DEFAULT_EMBEDDER}, because endpoint:short is not ready" in note
        endpoint.release.set()
        eventually(lambda: asks(endpoint, recall))
        assert answers(recall) == answers(memory.recall) == []


def test_a_mistyped_model_changes_nothing(endpoint):
    with graphlore.open() as memory:
        teach(memory)
        with pytest.raises(ModelUnavailable, match=r"404.*unchanged"):
            memory.re_embed("endpoint:typo")
        assert answers(memory.recall) == []
    with graphlore.open(embedder="endpoint:typo") as memory:
        (note,) = answers(memory.recall)
        assert "model not found" in note


def test_a_choice_is_for_one_project_and_only_none_outranks_it(endpoint):
    with graphlore.open() as memory:
        memory.re_embed("endpoint:short")
    with graphlore.open(embedder="endpoint:full") as memory:
        assert memory.re_embed()["embedder"] == "endpoint:short"
        memory.workspace.project("other")
        assert memory.status(project="other")["embedder"] == "endpoint:full"
        with pytest.raises(InvalidInput, match="not both"):
            memory.re_embed("endpoint:short", reset=True)
    with graphlore.open(embedder="none") as memory:
        assert memory.status()["embedder"] == "none"
        with pytest.raises(InvalidInput, match="vectors are off"):
            memory.re_embed("endpoint:short")


def test_a_killed_re_embed_goes_on_where_it_stopped(endpoint, tmp_path):
    command = [sys.executable, "-m", "graphlore", "re-embed", "endpoint:short", "--json"]
    with graphlore.open() as memory:
        import_filler(memory, tmp_path, 260)
        teach(memory)
        endpoint.holds = lambda texts: CAT in texts
        with subprocess.Popen(command) as process:
            reached = endpoint.holding.wait(60)
            process.kill()
        assert reached
        assert memory.status()["embedder"] == DEFAULT_EMBEDDER
        endpoint.release.set()
        assert 3 <= json.loads(subprocess.check_output(command))["embedded"] < 20
        assert answers(memory.recall) == []


def test_what_is_forgotten_during_a_re_embed_leaves_no_vector(endpoint, home):
    with graphlore.open() as memory, graphlore.open() as other:
        secret = memory.remember(CAT)
        with held_at(endpoint, CAT, lambda: other.re_embed("endpoint:short")):
            memory.forget(secret["id"])
    caches = [VectorCache(path) for path in home.glob("vectors/*.sqlite")]
    assert [cache.get([CAT]) for cache in caches] == [{}, {}]
