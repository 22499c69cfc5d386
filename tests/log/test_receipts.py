"""Who was shown what goes to the activity chain, and never to the log."""

import json

import graphlore
from tests import disk


def test_a_read_leaves_a_receipt_without_the_question():
    with graphlore.open(agent="ada") as memory:
        id = memory.remember("The walrus sleeps")["id"]
        before = disk.lines()
        memory.recall("walrus zqquestion")
        memory.show(id)
    _, *receipts = map(json.loads, disk.lines(disk.segment(chain="activity")))
    told = [(r["agent"], r["links"]["verb"], r["links"]["shown"]) for r in receipts]
    assert told == [("ada", "recall", [id]), ("ada", "show", [id])]
    assert disk.lines() == before
    assert disk.files_holding(disk.folder(), b"zqquestion") == []


def test_an_edited_receipt_is_named(memory):
    memory.recall("walrus")
    assert memory.verify()["activity_events"] == 2
    path = disk.segment(chain="activity")
    path.write_bytes(path.read_bytes().replace(b'"recall"', b'"brief"'))
    fault = memory.verify()["fault"]
    assert (fault["chain"], fault["seq"]) == ("activity", 2)


def test_receipts_can_be_turned_off():
    with graphlore.open(receipts=False) as memory:
        memory.recall("walrus")
        assert memory.verify()["activity_events"] == 0
