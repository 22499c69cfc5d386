"""Relating things, showing them, and following the relations."""

import pytest

from graphlore import NotFound
from tests.disk import texts


def relations(memory, name):
    links = [n for n in memory.show(name)["neighbours"] if "link" in n]
    return sorted((n["relation"], n["direction"], n.get("name") or n["id"]) for n in links)


def test_any_relation_is_stored_and_traversed_as_text(memory):
    targets = {"depends-on": "walrus", "依赖": "narwhal", "a`]->() DELETE n //": "beluga"}
    for relation, target in targets.items():
        memory.link("billing", relation, target)
        memory.remember(f"Restart {target} slowly", about=[target])
    assert relations(memory, "billing") == sorted((r, "out", t) for r, t in targets.items())
    found = texts(memory.recall("billing", about=["billing"]))
    assert {f"Restart {target} slowly" for target in targets.values()} <= set(found)


def test_a_link_to_an_existing_entity_makes_one_edge(memory):
    memory.remember("Sessions live there", about=["Redis"])
    first = memory.link("api", "uses", "redis")
    assert memory.link("API", "uses", "Redis") == first
    assert relations(memory, "redis") == [("uses", "in", "api")]


def test_an_unknown_id_is_named_and_nothing_is_written(memory):
    for verb in (memory.retract, memory.forget, memory.show):
        with pytest.raises(NotFound, match="'nosuch'"):
            verb("nosuch")
    assert memory.status()["events"] == 1


def test_a_retracted_link_is_not_followed_and_can_be_made_again(memory):
    memory.remember("Restart it slowly", about=["walrus"])
    memory.retract(memory.link("billing", "uses", "walrus")["id"])
    assert texts(memory.recall("billing", about=["billing"])) == []
    memory.link("billing", "uses", "walrus")
    assert relations(memory, "billing") == [("uses", "out", "walrus")]


def test_memories_are_linked_by_id_until_one_is_forgotten(memory):
    cause, effect = (memory.remember(text)["id"] for text in ("Disk full", "Build broke"))
    memory.link(cause, "caused", effect)
    assert relations(memory, effect) == [("caused", "in", cause)]
    memory.forget(cause)
    assert relations(memory, effect) == []
    with pytest.raises(NotFound, match=r"source: .*forgotten"):
        memory.link(cause, "caused", effect)


def test_show_gives_the_whole_record_and_its_neighbours(memory):
    given = {"kind": "fact", "key": "k", "ref": "r", "session": "s", "speaker": "Bo"}
    given |= {"about": ["ice"], "importance": 0.0, "pin": True, "meta": {"a": 1}}
    before = memory.remember("Earlier", session="s")["id"]
    written = memory.remember("  Walrus\r\n", **given)
    shown = memory.show(written["id"])
    assert shown.items() >= (given | {"text": "  Walrus\r\n", "cite": written["cite"]}).items()
    assert {n["id"] for n in shown["neighbours"]} == {before, "ice", "bo"}
    assert [n["id"] for n in memory.show("ICE")["neighbours"]] == [written["id"]]


def test_the_brief_counts_no_link_as_a_memory(memory):
    memory.remember("Jobs use Celery.")
    memory.link("jobs.py", "depends on", "celery")
    assert memory.brief(format="text").endswith("\n1 of 1 memories.")
