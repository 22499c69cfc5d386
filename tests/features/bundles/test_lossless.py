"""The unsigned export of the tour's home, imported into an empty one."""

import json
import shutil
from collections import Counter

import graphlore
from tools.homes import HOMES

# What belongs to one home, or is made again from the checkout.
NOT_CARRIED = ("log.", "code.", "repository.", "llm.", "memory.anchored", "memory.forgotten")
LISTS = [
    ("task_list", {"state": "all"}),
    *((verb, {}) for verb in ("finding_list", "mission_list", "questions", "sessions")),
]
SHOWN = ("text", "kind", "flags", "at", "valid_to", "recorded_at", "retraction", "salience")


def event_types(home):
    (segment,) = home.glob("projects/shop-*/log/*.jsonl")
    events = map(json.loads, segment.read_bytes().splitlines())
    return Counter(event["type"] for event in events if not event["type"].startswith(NOT_CARRIED))


def without_places(value):
    """An event's place in its log differs from one log to the next."""
    placed = ("seq", "cite")
    return json.loads(
        json.dumps(value), object_hook=lambda d: {k: v for k, v in d.items() if k not in placed}
    )


def test_the_tours_home_comes_back_whole(home, store, tmp_path, monkeypatch):
    shutil.copytree(HOMES / "0.1.0/home", home, dirs_exist_ok=True)
    monkeypatch.chdir(tmp_path)
    first, second = tmp_path / "first", tmp_path / "second"
    with (
        graphlore.open("shop", agent="ben") as old,  # who has the private memory
        graphlore.open("shop", agent="ben", home=tmp_path / "new") as new,
    ):
        old.export_create(first, unsigned=True)
        result = new.import_(first)
        assert (result["errors"], result["degraded"]) == ([], [])
        assert new.import_(first)["imported"] == 0
        new.export_create(second, unsigned=True)
        assert second.read_text("utf-8").splitlines() == first.read_text("utf-8").splitlines()

        assert event_types(tmp_path / "new").keys() == event_types(home).keys()
        for verb, arguments in LISTS:
            ours, theirs = (without_places(each.call(verb, **arguments)) for each in (old, new))
            if verb == "sessions":  # an export has no tool calls, and some sessions have only those
                ours["sessions"] = [each for each in ours["sessions"] if each["memories"]]
            assert theirs == ours, verb
        for memory in old.kept(limit=1000)["memories"]:
            ours, theirs = old.show(memory["id"]), new.show(memory["id"])
            assert [theirs.get(name) for name in SHOWN] == [ours.get(name) for name in SHOWN]
        assert new.verify()["ok"]


def test_a_pin_goes_with_its_memory_in_a_filtered_export(memory, tmp_path):
    pinned, other = (memory.remember(text)["id"] for text in ("Never on Fridays.", "Other."))
    unpinned = memory.remember("Once pinned.", pin=True)["id"]
    for verb, id in (("pin", pinned), ("pin", other), ("unpin", unpinned)):
        memory.call(verb, id=id)
    memory.task_add(title="Not asked for")
    written = memory.export_create(tmp_path / "out", unsigned=True, id=[pinned, unpinned])
    assert (written["records"], written["events"]) == (2, 2)
    with graphlore.open(home=tmp_path / "new") as new:
        new.import_(tmp_path / "out")
        assert [new.show(id)["flags"] for id in (pinned, unpinned)] == [["pinned"], []]


def test_a_forgotten_task_keeps_its_state_and_not_its_words(tmp_path):
    with graphlore.open() as old, graphlore.open(home=tmp_path / "new") as new:
        id = old.task_add(title="Canary")["id"]
        old.task_cancel(id=id, note="Needless.")
        old.forget(id)
        old.export_create(tmp_path / "out", unsigned=True)
        assert b"Canary" not in (tmp_path / "out").read_bytes()
        assert new.import_(tmp_path / "out")["degraded"] == []
        assert without_places(new.task_list(state="all")) == without_places(
            old.task_list(state="all")
        )


def test_an_export_of_the_first_release_still_imports(memory):
    file = HOMES / "0.1.0/files/unsigned.jsonl"
    result = memory.import_(file)
    assert (result["imported"], result["refused"]) == (len(file.read_bytes().splitlines()) - 1, 0)
