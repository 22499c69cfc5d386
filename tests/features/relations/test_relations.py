import pytest

import graphlore
from graphlore.errors import InvalidInput, NotFound

BILLING = "The billing service depends on Redis and is owned by the payments team."


def relations(memory, name):
    edges = memory.graph(name)["edges"]
    return {(e["source"], e["relation"], e["target"], e["link"]) for e in edges if e["link"]}


def test_a_statement_gives_entities_and_relations_that_cite_it(memory):
    id = memory.remember(BILLING)["id"]

    kinds = {each["name"]: each["kind"] for each in memory.entities()["entities"]}
    assert kinds == {"billing service": "service", "Redis": "concept", "payments team": "team"}
    assert relations(memory, "Billing Service") == {
        ("billing service", "depends on", "redis", id),
        ("billing service", "owned by", "payments team", id),
    }


def test_relations_end_with_their_memory(memory):
    memory.remember("Checkout uses Redis.", key="carts")
    new = memory.remember("Carts moved.", key="carts", facts=[["Checkout", "uses", "Valkey"]])["id"]
    assert relations(memory, "checkout") == {("checkout", "uses", "valkey", new)}

    memory.retract(new)
    assert relations(memory, "checkout") == set()

    memory.forget(new)
    with pytest.raises(NotFound):
        memory.graph("Valkey")
    assert memory.verify()["ok"]


def test_a_question_follows_relations_as_they_stood_and_shows_its_path(memory):
    memory.remember(BILLING, at="2024-01-01")
    memory.remember("Dana Whitfield leads the payments team.", key="lead", at="2024-01-01")
    memory.remember("Omar Haddad leads the payments team.", key="lead", at="2024-06-01")
    memory.remember("Priya Nair leads the search team.", at="2024-01-01")
    question = "Who leads the team that owns the billing service?"
    path = "path: billing service → owned by → payments team → led by → "

    assert f"{path}Omar Haddad\n" in memory.recall(question, format="text")
    assert f"{path}Dana Whitfield\n" in memory.recall(question, as_of="2024-03-01", format="text")


def test_a_note_about_a_name_in_the_best_hit_is_found_without_a_shared_word():
    with graphlore.open() as memory:
        memory.remember("Invoices are rendered by Quillon.")
        wanted = memory.remember("Quillon is maintained in Lisbon.")["id"]
        memory.remember("Tarvos is maintained in Oslo.")
        hits = memory.recall("What renders invoices?", explain=True)["hits"]
    with graphlore.open(signals_off="traversal") as memory:
        without = memory.recall("What renders invoices?")["hits"]

    assert [hit["id"] for hit in hits[1:]] == [wanted]
    assert hits[1]["why"]["chain"] > 0
    assert len(without) == 1


def test_a_known_name_is_recognised_in_any_letter_case_unless_it_is_private():
    with graphlore.open() as memory:
        memory.remember("Sessions live in Redis, behind Edge Gateway.")
        memory.remember("We are buying Quillon.", private=True)
        id = memory.remember("edge gateway uses redis and quillon")["id"]

        assert relations(memory, "Redis") == {("edge gateway", "uses", "redis", id)}
        assert "quillon" not in {node["id"] for node in memory.graph(id)["nodes"]}


def test_a_private_memorys_relations_are_hidden_from_other_agents(store):
    with graphlore.open(agent="ann") as ann:
        ann.remember("Checkout uses Redis.", private=True)
        ann.remember("Checkout is slow.")
        assert relations(ann, "Checkout")
    with graphlore.open(agent="bob") as bob:
        assert not relations(bob, "Checkout")


@pytest.mark.parametrize(
    "facts",
    [["a", "uses", "b"], "a, uses, b", '[["a","uses","b"]]', ['[["a","uses","b"]]']],
)
def test_facts_are_read_as_clients_and_shells_send_them(facts):
    with graphlore.open() as memory:
        id = memory.remember("Noted.", facts=facts)["id"]
        assert relations(memory, "a") == {("a", "uses", "b", id)}


def test_a_fact_needs_three_parts():
    with graphlore.open() as memory, pytest.raises(InvalidInput, match="three parts"):
        memory.remember("Noted.", facts=[["a", "b"]])


@pytest.mark.parametrize(
    ("fact", "kept"),
    [
        (["staging db", "password is", "hunter2x9"], "[REDACTED]"),
        (["staging db", "has_password", "Tr0ub4dor"], "[REDACTED]"),
        (["DB_PASSWORD", "is set to", "sw0rdfish1"], "[REDACTED]"),
        (["Stripe", "api key", "k8Jd72hsLq0Pz"], "[REDACTED]"),
        (["DB_PASSWORD", "stored in", "Bitwarden"], "Bitwarden"),
        (["Checkout", "gets its token from", "Auth0"], "Auth0"),
        (["token service", "is", "Keycloak"], "Keycloak"),
    ],
)
def test_a_value_is_masked_if_its_fact_calls_it_a_secret(fact, kept):
    with graphlore.open() as memory:
        memory.remember("Noted.", facts=[fact])
        assert {each["name"] for each in memory.entities()["entities"]} == {fact[0], kept}


def test_a_links_target_is_masked_if_its_relation_calls_it_a_secret():
    with graphlore.open() as memory:
        id = memory.link("staging db", "has password", "hunter2x9")["id"]
        assert memory.show(id)["text"].endswith("[REDACTED]")


def test_any_entity_has_a_card(memory):
    memory.remember(BILLING)
    gotcha = memory.remember("Page them only at night.", kind="gotcha", about="payments team")["id"]
    meta = {"hash": "a" * 40, "author": "Dana Whitfield"}
    commit = memory.remember("Round down", kind="commit", about="pay.py", meta=meta)["id"]

    team = memory.show("Payments Team")
    assert (team["name"], team["kind"]) == ("payments team", "team")
    assert [row["source"] for row in team["card"]["relations"]] == ["billing service"]
    assert team["card"]["notes"][0]["id"] == gotcha
    person = memory.show("dana whitfield", format="text")
    assert "1 commit by Dana Whitfield. Most changed: pay.py (1)." in person
    assert f"[{commit} " in person


def test_an_article_makes_no_other_name(memory):
    memory.link("the cache", "runs-on", "Valkey")
    memory.link("Checkout", "uses", "cache")
    rows = memory.recall("What depends on Valkey?")["answer"]["rows"]
    assert [row["source"] for row in rows if "source" in row] == ["the cache", "Checkout"]


def test_whoever_leads_is_a_person(memory):
    memory.remember("The payments team is led by Dana Whitfield.")
    kinds = {each["name"]: each["kind"] for each in memory.entities()["entities"]}
    assert kinds == {"payments team": "team", "Dana Whitfield": "person"}
