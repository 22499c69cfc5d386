"""Two names that a user merges with "same as"."""

import pytest

import graphlore


def found(memory, question, **more):
    return [hit["id"] for hit in memory.recall(question, **more)["hits"]]


def notes_on(memory, name):
    return {row["id"] for row in memory.show(name).get("card", {}).get("notes", ())}


def test_questions_and_cards_treat_two_names_as_one_until_the_link_is_retracted(memory):
    port = memory.remember("The ledger service listens on port 7040.")["id"]
    memory.remember("The mailer service listens on port 2525.")
    uses = memory.remember("Checkout depends on Abacus.")["id"]
    memory.remember("The ledger service runs on Nomad.")
    link = memory.link("abacus", "same-as", "ledger service")["id"]

    reply = memory.recall("Which port does abacus listen on?")
    assert (reply["hits"][0]["id"], reply["confidence"]) == (port, "likely")
    assert found(memory, "port", about="Abacus")[0] == port
    rows = memory.recall("What depends on Nomad?")["answer"]["rows"]
    assert [row["source"] for row in rows if "source" in row] == ["ledger service", "Checkout"]
    assert notes_on(memory, "Abacus") == notes_on(memory, "ledger service") >= {port, uses}
    stated = [row["relation"] for row in memory.show("ledger service")["card"]["relations"]]
    assert (stated[0], sorted(stated[1:])) == ("same as", ["depends on", "runs on"])
    assert port in {node["id"] for node in memory.graph("Abacus")["nodes"]}

    memory.retract(link)
    assert notes_on(memory, "Abacus") == {uses}
    assert memory.recall("Which port does abacus listen on?")["confidence"] != "likely"
    assert memory.verify()["ok"]


def test_a_chain_goes_on_under_the_other_name(memory):
    memory.remember("Invoices are rendered by Quillon.")
    wanted = memory.remember("Inkwell is maintained in Lisbon.")["id"]
    memory.remember("Tarvos is maintained in Oslo.")
    assert wanted not in found(memory, "What renders invoices?")
    memory.link("Quillon", "same as", "Inkwell")
    assert wanted in found(memory, "What renders invoices?")


def test_an_author_with_several_names_is_counted_once():
    with graphlore.open() as memory:
        for digit, author in enumerate(["dwhit", "Dana W", "Kim", "Kim", "Dana Whitfield"]):
            meta = {"hash": str(digit) * 40, "author": author}
            memory.remember(f"Change {digit}", kind="commit", about="pay.py", meta=meta)
        memory.link("dwhit", "same as", "Dana W")
        memory.link("Dana Whitfield", "same as", "Dana W")

        rows = memory.recall("Who knows pay.py best?")["answer"]["rows"]
        assert [(r["author"], r["commits"]) for r in rows] == [("Dana Whitfield", 3), ("Kim", 2)]
        assert "3 commits by dwhit." in memory.show("dwhit", format="text")


@pytest.mark.parametrize("agent", ["ann", "bob"])
def test_a_private_merge_holds_for_its_owner_alone(agent):
    with graphlore.open(agent="ann") as memory:
        note = memory.remember("Inkwell is slow.")["id"]
        memory.remember("We use Quillon.")
        memory.remember("Renamed.", facts=[["Quillon", "same as", "Inkwell"]], private=True)
    with graphlore.open(agent=agent) as memory:
        assert (note in notes_on(memory, "Quillon")) == (agent == "ann")


def test_forgetting_a_merge_leaves_no_trace_of_its_names(home):
    with graphlore.open() as memory:
        memory.remember("Inkwell is slow.")
        memory.forget(memory.link("Quillon", "same as", "Inkwell")["id"])
        assert memory.verify()["ok"]
    files = (path for path in home.rglob("*") if path.is_file())
    assert not [path for path in files if b"quillon" in path.read_bytes().lower()]
