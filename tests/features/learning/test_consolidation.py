from graphlore.features.sessions.activity import hook_activity
from graphlore.log.event import new_id
from tests.features.learning.helpers import days_ago, flags, ids


def accept(lore, proposal):
    return lore.finding_review(accept=proposal["id"], promote=True)["promoted"][proposal["id"]]


def test_a_summary_is_cited_reviewed_and_forgotten_with_its_source(lore, home):
    def say(text, session="s", **more):
        return lore.remember(text, **{"kind": "turn", "at": days_ago(1)} | more, session=session)

    goal = say("Please speed up the canary import.")["id"]
    say("Looking.")
    decided = say("Rows are inserted in batches.", kind="decision")["id"]
    say("The import now takes a minute.")
    for n in range(4):
        say(f"We are still at step {n}.", "live", at=None)
        say(f"This is private step {n}.", "own", private=True)

    (summary,) = lore.consolidate(only="summary")["proposals"]
    assert f"[{goal}]" in summary["text"] and f"[{decided}]" in summary["text"]
    assert ids(lore.recall("import", kind="summary")) == []
    assert lore.consolidate(only="summary")["proposals"] == []
    memory = accept(lore, summary)
    assert {memory, goal} <= set(ids(lore.recall("canary import")))

    lore.retract(decided)
    assert "doubtful" in flags(lore, memory)
    lore.forget(goal)
    assert not [p for p in home.rglob("*") if p.is_file() and b"canary" in p.read_bytes()]


def test_a_merge_speaks_for_its_sources_until_it_is_rolled_back(memory):
    texts = [
        "The integration tests need a running Redis server on the host.",
        "The integration tests need a running Redis server on the host machine.",
        "The integration tests need no running Redis server on the host.",
    ]
    short, full, denial = (memory.remember(text, about="redis")["id"] for text in texts)
    (merge,) = memory.consolidate(only="merge")["proposals"]
    assert (merge["text"], set(merge["sources"])) == (texts[1], {short, full})
    merged = accept(memory, merge)
    assert set(ids(memory.recall("Redis"))) == {merged, denial}
    assert memory.show(short)["merged_into"] == merged
    assert memory.show(merged)["about"] == ["redis"]
    memory.finding_rollback(merge["id"])
    assert set(ids(memory.recall("Redis"))) == {short, full, denial}


def test_a_contradiction_is_settled_or_left(lore):
    lore.remember("Tokens expire after 15 minutes.")
    lore.remember("Tokens expire after 60 minutes.")
    lore.remember("The API listens on port 8080.")
    lore.remember("The API listens on port 9090.")
    lore.remember("Refresh tokens expire after 30 days.")
    tokens, port = lore.consolidate(only="contradiction")["proposals"]
    accept(lore, tokens)
    lore.finding_reject(port["id"])
    found = [hit["text"] for hit in lore.recall("tokens")["hits"]]
    assert sorted(found) == [
        "Refresh tokens expire after 30 days.",
        "Tokens expire after 60 minutes.",
    ]
    assert len(ids(lore.recall("API port"))) == 2
    assert lore.consolidate()["proposals"] == []
    lore.finding_rollback(tokens["id"])
    assert len(ids(lore.recall("tokens"))) == 3


def test_only_the_last_of_three_values_is_left(lore):
    *earlier, last = (
        lore.remember(f"Tokens expire after {n} minutes.")["id"] for n in (15, 30, 60)
    )
    (proposal,) = lore.consolidate()["proposals"]
    assert (proposal["sources"], proposal["supersedes"]) == ([last], earlier)
    accept(lore, proposal)
    assert ids(lore.recall("tokens")) == ids(lore.brief()) == [last]


def test_a_verdict_does_not_outlive_the_note_that_it_upheld(lore):
    lore.remember("The API listens on port 8080.")
    later = lore.remember("The API listens on port 9090.", key="port", pin=True)["id"]
    accept(lore, *lore.consolidate()["proposals"])
    assert ids(lore.brief()) == [later]
    newest = lore.remember("We serve the API at 7070.", key="port")["id"]
    assert ids(lore.recall("API port")) == ids(lore.brief()) == [newest]


def test_a_proposal_names_what_it_would_replace(lore):
    old, _ = (lore.remember(f"Tokens expire after {n} minutes.")["id"] for n in (15, 60))
    both = [lore.remember(f"Builds {so}need a warm cache.")["id"] for so in ("often ", "")]
    said = lore.consolidate(format="text")
    assert f"would supersede {old}]" in said and f"merge of {', '.join(both)}]" in said


def test_a_procedure_is_mined_and_keeps_its_record(lore):
    def run(session, *commands):
        common = {"session": session, "client": "codex", "action": "run", "tool": "Bash"}
        calls = [
            common
            | {"id": new_id(), "happened_at": days_ago(0), "command": command.removeprefix("!")}
            | {"outcome": "failed" if command.startswith("!") else "passed"}
            for command in commands
        ]
        hook_activity.call(lore._workspace, {"calls": calls})

    run("a", "make schema", "ls", "make migrate", "make test")
    run("b", "npm ci", "make schema", "make migrate", "make test 2>&1")
    assert lore.consolidate()["proposals"] == []
    run("c", "make schema", "make migrate", "make test")
    (procedure,) = lore.consolidate()["proposals"]
    assert procedure["text"] == "Run `make schema`, then `make migrate`, then `make test`."
    id = accept(lore, procedure)
    assert lore.show(id)["record"] == {"successes": 3, "failures": 0}

    run("d", "make schema", "!make migrate")
    lore.feedback(id, verdict="helpful")
    for _ in range(2):
        assert lore.consolidate()["proposals"] == []
    assert lore.show(id)["record"] == {"successes": 4, "failures": 1}
