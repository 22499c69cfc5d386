"""Exact answers through `recall`, `show` and `why`, on a real repository."""

import pytest

import graphlore
from graphlore.errors import InvalidInput, NotFound
from graphlore.features.history import updates
from graphlore.text.fence import to_json
from graphlore.text.tokens import count_tokens
from tests.remote.team_server import Server


def learn(memory, shop):
    memory.import_(shop.root)
    memory.index()
    return memory


@pytest.fixture
def local(shop):
    with graphlore.open() as memory:
        yield learn(memory, shop)


def ask(memory, question, *fields, **arguments):
    rows = memory.recall(question, **arguments)["answer"]["rows"]
    return [
        tuple(row.get(field) for field in fields) if fields[1:] else row[fields[0]] for row in rows
    ]


def check_history(memory, shop):
    start, wait, move, tidy, split = shop.hashes.values()
    assert ask(memory, "what changed in pool.py?", "commit") == [split, tidy, move, wait, start]
    assert ask(memory, "changes to the pool module in February 2024", "commit") == [wait]
    assert ask(memory, "what changed in March 2024", "commit") == [tidy, move]
    assert ask(memory, "yesterday", "commit", now="2024-02-11T12:00Z") == [wait]
    spring = {"since": "2024-02", "until": "2024-03-05"}
    assert ask(memory, "what changed in pool.py?", "commit", **spring) == [move, wait]
    assert ask(memory, "what changed in March 2024", "commit", **spring) == [move]
    assert ask(memory, "who changed pool.py", "commits", **spring) == [1, 1]
    assert ask(memory, "when was pool.py added", "commit") == [start, move]
    assert ask(memory, "when was notes.txt removed", "commit") == [move]
    assert ask(memory, "when was connect added", "commit") == [start]
    assert ask(memory, "when was legacy removed", "commit") == [move]
    assert ask(memory, "who knows pool.py", "author", "commits") == [("Ada", 3), ("Bo", 1)]
    companions = ask(memory, "what changes with pool.py", "file", "commits", "gone")
    assert companions[:2] == [("docs/notes.txt", 3, True), ("old.py", 2, True)]
    text = memory.recall("what changes with pool.py", format="text")
    assert "] 3 with docs/notes.txt (no longer exists)\n" in text
    assert "db.py was renamed to src/pool.py" in memory.recall("who removed db.py", format="text")


def check_code(memory, shop):
    assert ask(memory, "where is connect defined", "file", "line") == [("src/pool.py", 4)]
    assert ask(memory, "what imports `connect`", "source") == ["src/app.py"]
    assert ask(memory, "what breaks without pool.py", "source") == ["src/app.py", "src/main.py"]
    memory.link("src/pool.py", "depends-on", "Postgres")
    assert ask(memory, "how is main.py connected to Postgres?", "target") == [
        *("src/app.py", "src/pool.py", "Postgres")
    ]
    rule = memory.remember("Never raise the limit.", kind="gotcha", about=["src/pool.py"])["id"]
    card = memory.show("pool.py")["card"]
    assert list(card) == [
        *("definition", "relations", "notes", "importers", "latest", "companions", "authors")
    ]
    assert (card["notes"][0]["id"], card["companions"][0]["gone"]) == (rule, True)
    assert memory.show(card["definition"][0]["id"])["name"] == "src/pool.py"
    assert ask(memory, "Why is line 6 of pool.py there?", "id")[1:] == [rule]
    assert ask(memory, "who knows close_idle_connections", "author") == ["Ada"]
    assert ask(memory, "how are idle.py and pool.py related", "commit") == [shop.hashes["Split"]]
    why = memory.why("src/pool.py:6")
    assert [row["commit"] for row in why["commits"]] == [shop.hashes["Wait"]]
    assert (why["reformatting"], why["notes"][0]["id"]) == ([shop.hashes["Format"]], rule)


def test_the_graph_answers_on_each_store(shop, memory):
    check_history(learn(memory, shop), shop)
    check_code(memory, shop)


def test_a_team_server_answers_with_its_clients_working_copy(shop, tmp_path):
    with Server(tmp_path) as server, server.open(server.key("ada")) as ada:
        check_history(learn(ada, shop), shop)
        check_code(ada, shop)


def test_a_reply_is_cited_and_within_its_budget(local):
    question = "what changed in pool.py"
    for hit in local.recall(question)["hits"]:
        assert local.show(hit["id"])["cite"] == hit["cite"]
    for budget in (40, 90, 400):
        assert count_tokens(local.recall(question, max_tokens=budget, format="text")) <= budget
        assert count_tokens(to_json(local.recall(question, max_tokens=budget))) <= budget
    assert local.recall(question, max_tokens=90, format="text").endswith("more: raise max_tokens")


def test_other_questions_are_searched_as_without_the_feature(local):
    local.remember("The billing team knows the pool best.")
    with graphlore.open(exact_answers=False) as plain:
        assert "answer" not in plain.recall("who knows pool.py")
        for question in (
            "who knows the billing team best",
            "why does pool.py wait",
            "where is Nope defined",
        ):
            assert local.recall(question, format="text") == plain.recall(question, format="text")
    assert "answer" not in local.recall("what changed in pool.py", as_of="2024-02-01")


def test_the_working_copy_corrects_what_the_memory_has_not_seen(local, shop):
    shop.edit("src/pool.py", "LIMIT = 5\n", "import os\n")
    shop.edit("src/pool.py", "def connect", "\ndef connect")
    assert ask(local, "where is connect defined", "line") == [5]
    assert ask(local, "where is LIMIT defined", "gone") == [True]
    shop.save("Drop the limit", "Cy", "2024-05-01", {"lib/app.py": ""})
    assert ask(local, "last change to pool.py", "commit")[0] == shop.hashes["Drop"]
    assert "could be lib/app.py, src/app.py" in local.recall("who knows app.py", format="text")


def test_the_code_of_new_commits_on_the_trunk_is_indexed(local, shop, monkeypatch):
    monkeypatch.setattr(updates, "_QUICK_FILES", 2)
    local.status()
    (shop.root / "src/app.py").unlink()
    shop.save("Add tax", "Cy", "2024-05-01", {"src/tax.py": "import pool\n", "src/vat.py": "A=1"})
    assert ask(local, "what imports pool.py", "source") == ["src/tax.py"]
    shop.save("Note it", "Cy", "2024-05-02", {"notes.txt": ""})
    assert ask(local, "where is `A` defined", "file") == ["src/vat.py"]  # it was left for later

    shop.git("switch", "-qc", "trial")
    shop.save("Try a fee", "Cy", "2024-05-03", {"src/fee.py": "import pool\n"})
    assert ask(local, "what imports pool.py", "source") == ["src/tax.py"]
    shop.git("switch", "-q", "main")
    shop.git("merge", "-q", "trial")
    assert ask(local, "what imports pool.py", "source") == ["src/fee.py", "src/tax.py"]


def test_what_is_forgotten_or_private_stays_out(local, shop):
    local.forget(local.why("src/pool.py:6")["commits"][0]["id"])
    with graphlore.open(agent="other") as other:
        other.remember("Secret doubts.", kind="gotcha", about=["src/pool.py"], private=True)
        other.remember("Secret plan.", kind="decision", at="2024-03-10", private=True)
    replies = [
        local.why("src/pool.py:6", format="text"),
        local.show("src/pool.py", format="text"),
        *(local.recall(f"what changed in {x}", format="text") for x in ("pool.py", "2024")),
    ]
    assert not [text for text in replies if "Wait longer" in text or "Secret" in text]
    assert ask(local, "who knows pool.py", "commits") == [2, 1]


def test_why_goes_past_a_move_and_on_to_the_episode_and_the_issue(local, shop):
    assert local.why("close_idle_connections")["commits"][0]["commit"] == shop.hashes["Start"]
    meta = {"commits": [shop.hashes["Wait"][:8]]}
    made = local.remember("Timed the replicas.", kind="episode", about=["db.py"], meta=meta)["id"]
    local.remember("Tidied up.", kind="episode", about=["db.py"])
    issue = local.remember("For #12 we chose waiting over a proxy.", kind="decision")["id"]
    why = local.why("pool.py:6")
    assert [row["id"] for row in why["reasons"]] == [made, issue]
    assert why["commits"][0]["issues"] == ["#12"]
    assert "Replicas wake slowly" in local.why("pool.py:6", format="text")
    assert local.why("pool.py")["added"][0]["commit"] == shop.hashes["Start"]


def test_why_keeps_causes_and_says_what_it_cannot_tell(local, shop):
    local.link("the outage", "caused", "src/pool.py")
    why = local.why("src/pool.py")
    assert (why["chain"][0]["cause"]["name"], bool(why["commits"])) == ("the outage", True)
    shop.edit("src/pool.py", "LIMIT = 5", "MAXIMUM = 6")
    assert "src/pool.py:1 is not committed yet" in local.why("pool.py:1", format="text")
    with pytest.raises(InvalidInput, match="has 10 lines, so there is no line 99"):
        local.why("pool.py:99")
    with pytest.raises(NotFound):
        local.why("--output=nothing")


def test_a_relation_that_a_later_note_revises_is_marked_and_connects_nothing():
    with graphlore.open() as memory:
        old = memory.remember("Checkout uses Redis.", at="2024-01-05")["id"]
        new = memory.remember("Checkout no longer uses Redis.", at="2024-03-05")["id"]

        assert ask(memory, "What depends on Redis?", "id", "outdated") == [(new, None), (old, True)]
        text = memory.recall("What does Checkout use?", format="text")
        assert f"[{old} 2024-01-05 outdated]" in text
        assert "answer" not in memory.recall("How is Checkout connected to Redis?")


def test_an_author_whose_name_is_in_mixed_case_is_not_said_to_be_unknown(local, shop):
    shop.save("Tidy the linter", "deVries", "2024-05-01", {"lint.txt": ""})
    text = local.recall("How is deVries getting on?", format="text")
    assert "Tidy the linter" in text
    assert "deVries." not in text
