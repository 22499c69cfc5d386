"""The verbs that were made for the console."""

import pytest

import graphlore
from graphlore import InvalidInput, NotFound


def test_a_pin_reaches_the_brief_and_the_ranking_and_outlasts_a_rebuild(memory):
    def first():
        return memory.recall("deploys run", explain=True)["hits"][0]

    older = memory.remember("Deploys run on Mondays.")["id"]
    newer = memory.remember("Deploys run in Frankfurt.", pin=True)["id"]
    assert first()["id"] == newer
    memory.unpin(newer)
    assert memory.pin(older)["seq"] == memory.pin(older)["seq"]
    for _ in range(2):
        assert (first()["id"], first()["flags"]) == (older, ["pinned"])
        assert first()["why"]["pin"] > 0
        assert memory.brief()["hits"][0]["id"] == older
        assert not memory.show(newer)["pin"]
        memory.workspace.project().journal.reindex()
        memory.rebuild()
    memory.retract(newer)
    with pytest.raises(InvalidInput, match="no longer holds"):
        memory.pin(newer)


def test_push_carries_pins_and_nobody_pins_anothers_private_memory(agent, tmp_path):
    id, secret = (agent.remember(f"Note {n}.", private=bool(n))["id"] for n in range(2))
    agent.pin(id)
    agent.push(to=tmp_path / "other")
    with graphlore.open(home=tmp_path / "other", agent="bob") as there:
        assert there.show(id)["pin"]
        with pytest.raises(NotFound):
            there.pin(secret)


def test_the_graph_is_bounded_and_holds_only_what_stands(memory):
    ids = [memory.remember(f"Note {n}.", about=["hub", f"spoke{n}"])["id"] for n in range(8)]
    memory.link("hub", "depends on", "Redis")
    memory.retract(ids[-1])
    found = memory.graph("HUB", limit=4)
    nodes = {node["id"]: node for node in found["nodes"]}
    assert found["nodes"][0]["name"] == "hub" and nodes["hub"]["mentions"] == 9
    assert {id for id in ids if id in nodes} == set(ids[4:7])
    assert {"redis", "spoke6"} <= nodes.keys() and "spoke7" not in nodes
    triples = {(edge["source"], edge["relation"], edge["target"]) for edge in found["edges"]}
    assert {("hub", "depends on", "redis"), (ids[6], "mentions", "spoke6")} <= triples
    assert {node["id"] for node in memory.graph(ids[0])["nodes"]} == {ids[0], "hub", "spoke0"}
    assert memory.entities(limit=1)["entities"][0]["name"] == "hub"


def test_sessions_come_in_pages_the_latest_first(agent):
    for number, session in enumerate("abcab"):
        last = agent.remember(f"Turn {number}.", session=session)["id"]
    agent.forget(last)
    page = agent.sessions(limit=2)
    listed = page["sessions"] + agent.sessions(before=page["next"])["sessions"]
    assert [(each["session"], each["memories"], each["opening"]) for each in listed] == [
        ("a", 2, "Turn 0."),
        ("c", 1, "Turn 2."),
        ("b", 1, "Turn 1."),
    ]


def test_usage_counts_tokens_and_objectives(agent):
    agent.remember("The shop opens at nine.")
    reply = agent.recall("shop", format="text")
    usage = agent.usage()
    assert usage["served"] == [{"verb": "recall", "calls": 1, "tokens": len(reply) // 4}]
    assert {each["name"]: each["calls"] for each in usage["objectives"]}["context"] == 1
