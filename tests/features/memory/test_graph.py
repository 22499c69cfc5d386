"""The `graph` and `entities` verbs."""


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


def test_a_path_prefers_relations_and_else_goes_through_memories(memory):
    def relations(start, end):
        return [edge["relation"] for edge in memory.graph(start, to=end)["edges"]]

    memory.link("api", "uses", "queue")
    memory.link("queue", "runs on", "cache")
    memory.remember("Both are slow.", about=["api", "cache", "disk"], speaker="Dana")
    memory.remember("It is new.", about=["island"], speaker="Dana")
    assert relations("api", "cache") == ["uses", "runs on"]
    assert relations("api", "disk") == ["mentions", "mentions"]
    assert relations("api", "island") == []
