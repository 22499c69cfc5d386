"""Correcting a memory."""

import pytest

from graphlore.errors import InvalidInput


def texts(memory, **when):
    return [hit["text"] for hit in memory.recall("billing port", **when)["hits"]]


def test_a_correction_holds_from_now_or_for_the_past_too(memory):
    first = memory.remember("Billing is on port 1.", key="port", at="2024-01-01")["id"]
    second = memory.correct(first, "Billing is on port 2.", always_wrong=True)["id"]
    memory.correct(second, "Billing is on port 3.")
    assert texts(memory) == ["Billing is on port 3."]
    assert texts(memory, as_of="2024-06-01") == ["Billing is on port 2."]
    recorded = memory.show(first)["recorded_at"]
    assert texts(memory, known_at=recorded) == ["Billing is on port 1."]
    with pytest.raises(InvalidInput, match="no longer holds"):
        memory.correct(first, "Billing is on port 4.")


def test_a_correction_keeps_all_but_the_words(memory):
    said = {"speaker": "Dana", "session": "s1", "meta": {"ticket": 7}, "private": True}
    old = memory.remember("Billing is slow.", facts=[["billing", "uses", "Redis"]], **said)["id"]
    memory.pin(old)
    with pytest.raises(InvalidInput, match="nothing was changed"):
        memory.correct(old, "Billing is slow. ")
    new = memory.show(memory.correct(old, "Billing is quick.")["id"])
    assert {name: new[name] for name in said} == said and new["pin"]
    assert ("uses", new["id"]) in {
        (e["relation"], e["link"]) for e in memory.graph("billing")["edges"]
    }
    memory.correct(new["id"], "Billing has no cache.", drop_facts=True)
    assert "uses" not in {edge["relation"] for edge in memory.graph("billing")["edges"]}


def test_a_corrected_passage_keeps_its_source_and_outlasts_the_next_import(memory, tmp_path):
    file = tmp_path / "notes.md"
    file.write_text("# Billing\n\nBilling is on port 1.\n")
    memory.import_(file)
    (old,) = memory.recall("billing port")["hits"]
    memory.correct(old["id"], "Billing is on port 2.")
    file.write_text("# Billing\n\nBilling is on port 1.\n\n# Shop\n\nIt opens at nine.\n")
    memory.import_(file)
    new = memory.recall("billing port")["hits"][0]
    assert (new["text"], new["source"]) == ("Billing is on port 2.", old["source"])


def test_a_correction_ends_when_the_version_that_was_planned_begins(memory):
    old = memory.remember("Billing is on port 1.")["id"]
    memory.remember("Billing is on port 9.", supersedes=[old], at="2099-01-01")
    memory.correct(old, "Billing is on port 2.")
    assert texts(memory, as_of="2099-06-01") == ["Billing is on port 9."]
