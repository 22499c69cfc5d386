import pytest

import graphlore
from graphlore.text.tokens import count_tokens


@pytest.fixture
def notes():
    with graphlore.open() as opened:
        yield opened


def episode(notes, day, session, asked, *lines, **meta):
    text = "\n".join([f"Asked: {asked}", *lines])
    notes.remember(text, kind="episode", session=session, at=f"2024-05-{day:02}", meta=meta)


def texts(reply):
    return [hit["text"] for hit in reply["hits"]]


def test_commits_turns_and_captured_fixes_are_left_out(notes):
    for kind in ("commit", "turn", "fix", "gotcha", "rule"):
        notes.remember(f"A {kind}.", kind=kind)
    notes.remember("Hello there.", session="chat", speaker="Ann")
    assert texts(notes.brief()) == ["A rule.", "A gotcha."]


def test_episodes_are_shortened_and_span_sessions(notes):
    commit = "Commit: 4d4d236 Round half up and 1 more"
    episode(notes, 1, "one", "Fix the tax", "Result: Done.", commit, files=["src/tax.py"])
    for day in range(2, 14):
        episode(notes, day, "two", f"Polish {day}", "Result: Polished.", files=["a/b.css", "c.js"])
    assert texts(notes.brief())[:3] == [
        "Polish 13 → Polished. (b.css, c.js)",
        "Fix the tax → Round half up (tax.py)",
        "Polish 12 → Polished. (b.css, c.js)",
    ]


def test_work_is_unfinished_until_a_later_episode_changes_its_files(notes):
    episode(notes, 1, "one", "Add refunds", files=["refunds.py"], open="`pytest` fails")
    episode(notes, 2, "two", "Fix a typo", files=["README.md"])
    assert "Add refunds (refunds.py) Unfinished: `pytest` fails" in texts(notes.brief())
    episode(notes, 3, "three", "Finish refunds", files=["refunds.py"])
    assert "Unfinished" not in notes.brief(format="text")


def test_a_full_card_has_room_for_each_part(notes):
    filler = "It took a long discussion to get there, and the reasons are many. " * 3
    for day in range(1, 9):
        for kind in ("decision", "rule", "gotcha"):
            notes.remember(f"The {kind} of day {day}. {filler}", kind=kind)
        episode(notes, day, f"s{day}", f"Task {day}", "Result: It works.", files=["app.py"])
    kinds = [hit["kind"] for hit in notes.brief()["hits"]]
    assert list(dict.fromkeys(kinds)) == ["rule", "decision", "episode", "gotcha"]
    assert kinds.count("episode") >= 2
    assert count_tokens(notes.brief(format="text")) <= 500
