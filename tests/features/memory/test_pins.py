"""Pinning a memory after it was written, and unpinning it."""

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


def test_push_carries_pins_and_nobody_pins_anothers_private_memory(memory, tmp_path):
    id, secret = (memory.remember(f"Note {n}.", private=bool(n))["id"] for n in range(2))
    memory.pin(id)
    memory.push(to=tmp_path / "other")
    with graphlore.open(home=tmp_path / "other", agent="bob") as there:
        assert there.show(id)["pin"]
        with pytest.raises(NotFound):
            there.pin(secret)
