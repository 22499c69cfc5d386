"""A private memory reaches no other agent, through any verb."""

import json

import pytest

import graphlore
from graphlore import InvalidInput, NotFound

SECRET = "The zanzibar workaround for src/hidden.py and src/pool.py doubles the pool size."
SHARED = "The pool size is set in src/pool.py."


@pytest.fixture
def ann(model, store):
    with graphlore.open(agent="ann") as memory:
        yield memory


@pytest.fixture
def other(ann):
    with graphlore.open(agent="shared") as memory:  # a name that must open no door
        yield memory


def test_no_read_shows_it_to_another_agent(ann, other):
    before = ann.remember(SHARED, session="s")["id"]
    hidden = ann.remember(SECRET, private=True, session="s", pin=True, kind="gotcha")["id"]
    link = ann.link(hidden, "explains", before)["id"]
    ann.link("src/pool.py", "needs", hidden)
    reads = [
        lambda m: m.recall("workaround doubles the pool", about="src/pool.py")["hits"],
        lambda m: m.recall("doubles", history=True, known_at="2100-01-01")["hits"],
        lambda m: m.brief("pool size workaround"),
        lambda m: m.show(before),
        lambda m: m.show("src/pool.py"),
        lambda m: m.remember("The workaround doubles the pool size.")["similar"],
    ]
    for read in reads:
        theirs = json.dumps(read(other))
        assert not any(trace in theirs for trace in (hidden, link, "zanzibar", "hidden.py"))
        assert hidden in json.dumps(read(ann))
    assert other.recall("workaround")["degraded"] == []


def test_it_is_refused_like_something_that_never_was(ann, other):
    written = ann.remember(SECRET, private=True)
    attempts = [other.show, other.retract, other.forget]
    attempts.append(lambda id: other.remember("x", supersedes=id, private=True))

    def refusal(attempt, name):
        with pytest.raises(NotFound) as caught:
            attempt(name)
        return str(caught.value).replace(name, "")

    for attempt in attempts:
        assert refusal(attempt, written["id"]) == refusal(attempt, "nosuchmemory")
    assert refusal(other.show, "src/hidden.py") == refusal(other.show, "src/never.py")
    assert other.verify(written["cite"])["id"] is None
    other.link(written["id"], "is", "guessed")
    assert "zanzibar" not in json.dumps([other.show("guessed"), other.recall("guessed")])
    assert ann.show(written["id"])["private"]
    assert ann.verify(written["cite"])["ok"]
    ann.forget(written["id"])
    assert refusal(other.forget, written["id"]) == refusal(other.forget, "nosuchmemory")


def test_keys_refs_and_words_are_kept_apart():
    with graphlore.open(agent="ann") as ann, graphlore.open(agent="bob") as bob:
        same = {"text": "Quokka mode is on.", "key": "mode", "ref": "r1"}
        first = ann.remember(**same, private=True)
        explained = [bob.recall(word, explain=True, format="text") for word in ("quokka", "wombat")]
        assert explained[0].count("quokka") == explained[1].count("wombat")
        written = [first, bob.remember(**same, private=True), bob.remember(**same)]
        assert len({each["id"] for each in written}) == 3
        assert not any(each["superseded"] for each in written)
        assert ann.remember("Off.", key="mode", private=True)["superseded"] == [first["id"]]
        assert len(bob.show(written[2]["id"])["history"]) == 1
        ann.remember("Wombat mode.", private=True, project="other")
        assert [len(m.recall("wombat", projects="all")["hits"]) for m in (ann, bob)] == [1, 0]
        with pytest.raises(InvalidInput, match="cannot replace each other"):
            ann.remember("Mine now.", supersedes=written[2]["id"], private=True)
