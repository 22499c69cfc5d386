"""The graph page costs the same however often its entity is mentioned."""

import json

import pytest

from tests.features.missions.helpers import steps


def database_hits(plan):
    return plan.get("dbHits", 0) + sum(map(database_hits, plan.get("children", ())))


def work_for(memory, look):
    """What the store does for it, in SQLite's steps or Neo4j's database hits."""
    look()  # the store catches up
    store, work = memory.workspace.project().store, []

    def counted(query, values):
        with store._database.reading() as db:
            work.append(steps(db, lambda: db.execute(query, values).fetchall()))
        return type(store)._rows(store, query, values)

    def profiled(query, any_member=False, **values):
        connection = store.connection
        summary = connection.transaction(
            lambda each: each.run(f"PROFILE {query}", values).consume()
        )
        work.append(database_hits(summary.profile))
        return type(connection).row(connection, query, any_member=any_member, **values)

    with pytest.MonkeyPatch.context() as patch:
        if store.name == "embedded":
            patch.setattr(store, "_rows", counted)
        else:
            patch.setattr(store.connection, "row", profiled)
        look()
    return sum(work)


@pytest.mark.parametrize("mentions", [200, pytest.param(5000, marks=pytest.mark.slow)])
def test_a_hub_costs_no_more_as_it_grows(memory, tmp_path, mentions):
    def grow(numbers):
        notes = ({"text": f"Note {n}.", "about": ["hub", f"spoke{n}"]} for n in numbers)
        file = tmp_path / f"{numbers.stop}.jsonl"
        file.write_text("\n".join(map(json.dumps, notes)))
        memory.import_(file)

    def look():
        note = next(node for node in memory.graph("hub")["nodes"] if node["type"] == "memory")
        return memory.graph(note["id"])

    memory.link("hub", "depends on", "Redis")
    grow(range(30))
    small = work_for(memory, look)
    grow(range(30, mentions))
    assert 0 < work_for(memory, look) < 1.2 * small
    nodes = memory.graph("hub", limit=3)["nodes"]
    assert nodes[0]["mentions"] == mentions + 1
    shown = [int(node["name"].strip("Note .")) for node in nodes if node["type"] == "memory"]
    assert sorted(shown) == list(range(mentions - 3, mentions))
