import math

import pytest

import graphlore
from graphlore.embed.models import Models
from graphlore.errors import ModelUnavailable
from graphlore.settings import load_settings
from tests.embed.facts import FACTS, answers, eventually, teach


def embedder(name="full", **settings):
    return Models(load_settings(embedder=f"endpoint:{name}", **settings)).configured


def with_vector(vector):
    return lambda items: {"data": [item | {"embedding": vector} for item in items]}


def test_passages_go_in_batches_and_come_back_in_order(endpoint):
    texts = [f"note {n}" for n in range(70)]
    remote = embedder().passages(texts)
    assert [len(batch) for batch in endpoint.batches[1:]] == [32, 32, 6]
    local = Models(load_settings()).configured.passages(texts)
    assert [a @ b for a, b in zip(remote, local, strict=True)] == pytest.approx([1] * 70, abs=1e-5)


@pytest.mark.parametrize(
    ("spoil", "complaint"),
    [
        (lambda items: b"<html>", "holds no embeddings"),
        (lambda items: {"error": "busy"}, "holds no embeddings"),
        (with_vector(["a"]), "holds no embeddings"),
        (lambda items: {"data": items[1:]}, "one vector for each text"),
        (lambda items: {"data": [items[0]] * 2}, "one vector for each text"),
        (with_vector([0.0] * 384), "zero or not a number"),
        (with_vector([math.nan] * 384), "zero or not a number"),
        (with_vector([1e300] * 384), "zero or not a number"),
        (with_vector([1.0, 2.0]), "different sizes"),
    ],
)
def test_a_bad_reply_is_refused(endpoint, spoil, complaint):
    model = embedder()
    model.require()
    endpoint.spoil = spoil
    with pytest.raises(ModelUnavailable, match=complaint):
        model.passages(["one", "two"])
    assert model.computed == 0


def test_the_key_is_sent_and_never_shown(endpoint):
    endpoint.key = "right-key"
    assert len(embedder(embedder_key="right-key").question("hello")) == 384
    with pytest.raises(ModelUnavailable, match="401") as refusal:
        embedder(embedder_key="wrong-key").question("hello")
    assert "wrong-key" not in str(refusal.value)


def test_a_missing_url_model_or_server_is_named(endpoint):
    with pytest.raises(ModelUnavailable, match="GRAPHLORE_EMBEDDER_URL"):
        embedder(embedder_url="").question("hello")
    with pytest.raises(ModelUnavailable, match=r"404.*model not found"):
        embedder("absent").question("hello")
    endpoint.shutdown()
    endpoint.server_close()
    with pytest.raises(ModelUnavailable, match="out of reach"):
        embedder().question("hello")


def test_a_frozen_endpoint_loses_nothing_and_is_caught_up_later(endpoint):
    with graphlore.open(embedder="endpoint:full", embedder_timeout=1) as memory:
        memory.remember("A first note.")
        endpoint.holds = lambda texts: True
        teach(memory)
        reply = memory.recall("sofa")
        assert reply["hits"][0]["text"] == FACTS["kitten napping"]
        assert "did not answer in 1 s" in reply["degraded"][0]
        endpoint.release.set()
        eventually(lambda: not memory.recall("sofa")["degraded"])
        assert answers(memory.recall) == []


def test_other_weights_behind_the_same_name_are_not_mixed_in(endpoint):
    with graphlore.open(embedder="endpoint:short") as memory:
        teach(memory)
    endpoint.models["short"] = endpoint.models["mirrored"]
    with graphlore.open(embedder="endpoint:short") as memory:
        assert 're-embed "endpoint:short#2"' in memory.recall("sofa")["degraded"][0]
        memory.re_embed("endpoint:short#2")
        assert answers(memory.recall) == []


def test_nothing_goes_to_an_endpoint_that_is_no_longer_named(endpoint, tmp_path):
    with graphlore.open(embedder="endpoint:full") as memory:
        teach(memory)
    endpoint.batches.clear()
    with graphlore.open(embedder=str(tmp_path / "absent")) as memory:
        assert "there is no folder" in memory.recall("sofa")["degraded"][0]
    assert endpoint.batches == []
