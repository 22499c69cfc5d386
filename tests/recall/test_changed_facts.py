import graphlore


def shown(reply):
    return [(hit["text"], hit["flags"]) for hit in reply["hits"]]


def test_the_newer_value_comes_first_and_the_older_is_flagged(model, memory):
    old, new = "Tokens expire after 15 minutes", "Tokens expire after 60 minutes"
    memory.remember(old)
    memory.remember(new)
    for query in ("When do tokens expire?", "Do tokens expire after 15 minutes?"):
        assert shown(memory.recall(query)) == [(new, []), (old, ["outdated"])]
    lines = memory.recall("When do tokens expire?", format="text").splitlines()
    assert lines[1].endswith(new)
    assert lines[2].endswith(f"outdated] {old}")
    assert shown(memory.recall("tokens expire 15 minutes", limit=1)) == [(new, [])]


def test_later_means_the_time_of_the_fact_not_of_its_arrival(notes):
    for minutes, at in ((30, "2024-06-01"), (60, "2024-09-01"), (15, "2024-01-01")):
        notes.remember(f"Tokens expire after {minutes} minutes", at=at)
    hits = notes.recall("tokens expire")["hits"]
    assert [hit["text"][20:22] for hit in hits] == ["60", "30", "15"]
    assert [hit["flags"] for hit in hits] == [[], ["outdated"], ["outdated"]]
    assert shown(notes.recall("tokens expire", as_of="2024-02-01"))[0][1] == []
    assert "15" in notes.recall("When did tokens expire in January 2024?")["hits"][0]["text"]


def test_facts_that_merely_look_alike_are_left_alone(notes):
    notes.remember("Access tokens expire after 15 minutes.")
    notes.remember("Refresh tokens expire after 30 days.")
    notes.remember("The tokens timeout is 5 seconds.", about=["api"])
    notes.remember("The tokens timeout is 9 seconds.", about=["worker"])
    assert [flags for _, flags in shown(notes.recall("tokens"))] == [[]] * 4


def test_a_retracted_value_outdates_nothing(notes):
    notes.remember("Tokens expire after 15 minutes")
    notes.retract(notes.remember("Tokens expire after 60 minutes")["id"])
    flags = [flags for _, flags in shown(notes.recall("tokens", history=True))]
    assert sorted(flags) == [[], ["retracted"]]


def test_it_can_be_switched_off():
    with graphlore.open(signals_off="outdated") as notes:
        notes.remember("Tokens expire after 15 minutes")
        notes.remember("Tokens expire after 60 minutes")
        assert [flags for _, flags in shown(notes.recall("tokens"))] == [[], []]
