"""A bug in a feature's projection costs only that feature's part of the graph."""

import logging

import pytest

import graphlore
from graphlore.catalog import CATALOG
from graphlore.index.memory import RECORDED
from graphlore.projection.features import FeatureProjection
from graphlore.store.changes import FOREVER, MEMORY, Edge, Node, Ref
from tests.disk import texts

BUGS = {
    "an exception": lambda: 1 / 0,
    "an undeclared label": lambda: Node(Ref("Undeclared", "x"), {}),
    "half of what a view filters on": lambda: Node(Ref("Label", "x"), {"valid_from": FOREVER}),
}


def add_feature(monkeypatch, changes_of):
    feature = FeatureProjection("labeller", ["Label"], changes_of)
    monkeypatch.setattr(CATALOG, "projections", [*CATALOG.projections, feature])


def label(event):
    return Node(Ref("Label", event.id), {"name": event.body["text"]})


@pytest.mark.parametrize("bug", BUGS)
def test_a_bug_is_logged_and_named_in_every_process_until_a_rebuild(
    store, monkeypatch, caplog, bug
):
    def changes_of(event, project):
        if event.type == RECORDED:
            yield label(event)
            if not is_fixed:
                yield BUGS[bug]()

    is_fixed = False
    add_feature(monkeypatch, changes_of)
    with graphlore.open() as memory:
        memory.remember("walrus one")
        memory.remember("walrus two")
    assert [bool(r.exc_info) for r in caplog.records if r.levelno == logging.ERROR] == [True] * 2
    with graphlore.open() as memory:
        answer = memory.recall("walrus")
        assert sorted(texts(answer)) == ["walrus one", "walrus two"]
        assert "projection of labeller left its part of event 2," in answer["degraded"][0]
        assert memory.workspace.project().store.count("Label") == 0
        is_fixed = True
        assert memory.rebuild()["degraded"] == []
        assert memory.workspace.project().store.count("Label") == 2


def test_a_bug_on_a_tombstone_leaves_no_forgotten_text(store, monkeypatch):
    def changes_of(event, project):
        if event.erases:
            raise KeyError
        return [label(event)] if event.type == RECORDED and event.body else []

    add_feature(monkeypatch, changes_of)
    with graphlore.open() as memory:
        memory.remember("walrus one")
        id = memory.remember("walrus secret")["id"]
        assert memory.workspace.project().store.find(Ref("Label", id))
        memory.forget(id)
        assert memory.workspace.project().store.find(Ref("Label", id)) is None
        assert memory.workspace.project().store.count("Label") == 1


def test_a_node_that_only_a_forgotten_memory_pointed_to_goes_with_it(store, monkeypatch):
    def changes_of(event, project):
        if event.type == RECORDED and event.body:
            topic = Ref("Label", event.body["text"].split()[0])
            yield Node(topic, {"name": topic.id})
            yield Edge(Ref(MEMORY, event.id), "LABELLED", topic, properties={"weight": 1})

    add_feature(monkeypatch, changes_of)
    with graphlore.open() as memory:
        first, second = (memory.remember(f"walrus {n}")["id"] for n in ("one", "two"))
        memory.forget(first)
        assert memory.workspace.project().store.count("Label") == 1
        memory.forget(second)
        assert memory.workspace.project().store.count("Label") == 0
