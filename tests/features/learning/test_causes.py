import pytest

from graphlore.errors import NotFound


def steps(reply):
    def name(end):
        return end.get("name") or end["id"]

    return [
        (name(s["cause"]), s["relation"], name(s["effect"]), s["inferred"]) for s in reply["chain"]
    ]


def test_why_gives_a_cited_chain_and_marks_what_it_inferred(memory):
    outage = memory.remember("Checkout was down for an hour.")["id"]
    leak = memory.remember("Connections leaked in db/pool.py.")["id"]
    assert memory.link(leak, "Caused", outage)["causal"] == "caused"
    memory.link("db/pool.py", "regressed-by", "driver upgrade")
    memory.link("driver upgrade", "depends-on", "budget")
    memory.link(outage, "blocked", "driver upgrade")  # a cycle

    chain = memory.why(outage)
    assert steps(chain) == [
        (leak, "caused", outage, False),
        ("driver upgrade", "regressed", leak, True),
        (outage, "blocked", "driver upgrade", False),
    ]
    assert all(memory.verify(step["cite"])["ok"] for step in chain["chain"])
    assert "inferred through db/pool.py" in memory.why(outage, format="text")
    assert steps(memory.why(leak, direction="effects", depth=1)) == steps(chain)[:1]

    memory.retract(chain["chain"][0]["link"])
    assert memory.why(outage)["chain"] == []
    with pytest.raises(NotFound):
        memory.why("nothing")


@pytest.mark.parametrize("key", [None, "outage"])
def test_why_follows_a_link_to_the_same_words_under_another_id(memory, key):
    said = [memory.remember("Checkout was down.", key=key)["id"] for _ in range(2)]
    shown, linked = said[::-1] if key else said
    memory.link("driver upgrade", "caused", linked)
    assert steps(memory.why(shown)) == [("driver upgrade", "caused", shown, False)]
