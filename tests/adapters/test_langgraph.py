"""The store, held to LangGraph's own."""

import asyncio
import uuid

import pytest

from graphlore import InvalidInput
from tests.adapters.helpers import example, needs
from tests.remote.team_server import Server, files_holding

pytestmark = pytest.mark.slow

ADA, BO = ("users", "ada"), ("users", "bo")


def store_of(memory, **options):
    needs("langgraph")
    from graphlore.adapters.langgraph import GraphloreStore

    return GraphloreStore(memory, **options)


def keys(items):
    return [item.key for item in items]


def test_it_answers_as_the_built_in_store_does(knowing):
    ours = store_of(knowing)
    from langgraph.store.memory import InMemoryStore

    odd = {"a": {"b": [1, "x", None]}, "n": 2**70, "stars": 0.5, "依赖": "Đường → ★"}
    name = str(uuid.uuid4())

    def answers(store):
        store.put(ADA, "1", {"text": "old", "stars": 1})
        store.put(ADA, "1", {"text": "tea", "stars": 5, "who": {"name": "Ada"}})
        store.put((*ADA, "notes"), name, odd)
        store.put(("users", "adam"), " 1", {"stars": 3}, index=False)
        store.put(("other",), "empty", {})
        store.put(ADA, "gone", {"stars": 4})
        store.delete(ADA, "gone")
        store.delete(ADA, "never")
        filters = [None, {"stars": 5}, {"stars": {"$gt": 1, "$ne": 5}}, {"who": {"name": "Ada"}}]
        found = [store.search(prefix, filter=f) for prefix in (ADA, ("users",)) for f in filters]
        got = [
            store.get(ADA, "1"),
            store.get((*ADA, "notes"), name),
            store.get(("other",), "empty"),
        ]
        return [
            [sorted((i.namespace, i.key, i.value) for i in items) for items in [*found, got]],
            store.list_namespaces(),
            store.list_namespaces(prefix=("users", "*"), max_depth=2, offset=1),
            store.list_namespaces(suffix=("*", "notes")),
            len(store.search((), limit=3, offset=2)),
            store.get(ADA, "gone"),
        ]

    assert answers(ours) == answers(InMemoryStore())
    knowing.rebuild()
    item = ours.get(ADA, "1")
    assert item.value["text"] == "tea" and item.created_at < item.updated_at


def test_a_query_searches_its_namespace_by_meaning(memory, model):
    store = store_of(memory)
    for number in range(30):
        store.put(BO, str(number), {"text": f"What do I like to eat? Meal {number}."})
    store.put(ADA, "food", {"text": "Pizza is the best.", "tag": "x"}, index=["text"])
    store.put(ADA, "job", {"text": "Works as a plumber."})
    store.put(ADA, "hidden", {"text": "What do I like to eat?"}, index=False)
    found = asyncio.run(store.asearch(ADA, query="What do I like to eat?"))
    assert keys(found) == ["food", "job", "hidden"]
    assert 1 > found[0].score > found[1].score and found[2].score is None
    assert memory.recall("pizza")["hits"][0]["text"] == "Pizza is the best."


def test_items_expire_and_are_erased_and_bad_input_is_refused(knowing, home):
    store = store_of(knowing, erase=True)
    store.put(ADA, "brief", {"text": "fleeting"}, ttl=1e-7)
    store.put(ADA, "1", {"text": "canary one"}, ttl=60)
    store.put(ADA, "1", {"text": "canary two"})
    assert keys(store.search(ADA)) == ["1"] and store.get(ADA, "brief") is None
    store.delete(ADA, "1")
    assert store.list_namespaces() == [] and not files_holding(home, "canary")
    store.put(ADA, "1", {"text": "back"})
    assert store.get(ADA, "1").value == {"text": "back"}
    with pytest.raises(InvalidInput, match="is not JSON"):
        store.put(ADA, "2", {"set": {1}})
    with pytest.raises(InvalidInput, match="looks like a secret"):
        store.put(("postgres://app:hunter2hunter2@db/x",), "2", {"a": 1})
    with pytest.raises(InvalidInput, match=r"\$like is not one of"):
        store.search(ADA, filter={"text": {"$like": "b%"}})


def test_it_works_through_a_team_server(tmp_path):
    with (
        Server(tmp_path) as server,
        server.open(server.key("ada")) as ada,
        server.open(server.key("bo")) as bo,
    ):
        store_of(ada).put(ADA, "shared", {"text": "tea"})
        store_of(ada, private=True).put(ADA, "own", {"text": "tea"})
        assert keys(store_of(bo).search(ADA, query="tea")) == ["shared"]
        assert keys(store_of(ada, private=True).search(ADA)) == ["own"]
        assert store_of(bo, private=True).get(ADA, "own") is None


def test_the_documented_example_runs():
    needs("langgraph")
    assert example("langgraph_store").strip() == "['My editor is Helix.']"
