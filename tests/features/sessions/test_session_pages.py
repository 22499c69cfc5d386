"""Listing sessions a page at a time."""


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
