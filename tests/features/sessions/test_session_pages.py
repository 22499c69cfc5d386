"""Listing sessions a page at a time."""

import pytest

import graphlore
from tests.features.sessions.agent import Agent


def test_sessions_come_in_pages_the_latest_first(memory):
    for number, session in enumerate("abcab"):
        last = memory.remember(f"Turn {number}.", session=session)["id"]
    memory.forget(last)
    page = memory.sessions(limit=2)
    listed = page["sessions"] + memory.sessions(before=page["next"])["sessions"]
    assert [(each["session"], each["memories"], each["opening"]) for each in listed] == [
        ("a", 2, "Turn 0."),
        ("c", 1, "Turn 2."),
        ("b", 1, "Turn 1."),
    ]


def test_sessions_of_only_tool_calls_have_their_place_on_the_pages(tmp_path):
    with graphlore.open() as memory:
        for name in ("calls 1", "words 1", "calls 2", "calls 3", "words 2"):
            if name.startswith("words"):
                memory.remember("Hello.", session=name)
            Agent(tmp_path, name).passes("make")
        listed, page = [], {"next": None}
        while page["next"] or not listed:
            page = memory.sessions(limit=1, before=page["next"])
            listed += [each["session"] for each in page["sessions"]]
    assert listed == ["words 2", "calls 3", "calls 2", "words 1", "calls 1"]


@pytest.mark.parametrize("is_indexed_anew", [False, True])
@pytest.mark.parametrize("byte", [b"Turn 0", b"Turn 1", b"Turn 2", b'"position":1'])
def test_a_damaged_session_is_listed_and_flagged(home, byte, is_indexed_anew):
    with graphlore.open() as memory:
        for number in range(3):
            memory.remember(f"Turn {number}.", session="edited")
        memory.remember("Hello.", session="whole")
    (segment,) = home.glob("projects/*/log/*.jsonl")
    segment.write_bytes(segment.read_bytes().replace(byte, byte[:-1] + b"7"))
    for index in home.glob("projects/*/index.sqlite*") if is_indexed_anew else ():
        index.unlink()
    with graphlore.open() as memory:
        listed = [(each["session"], each["damaged"]) for each in memory.sessions()["sessions"]]
        assert listed == [("whole", False), ("edited", True)]
        assert "DAMAGED" in memory.sessions(damaged=True, format="text")
