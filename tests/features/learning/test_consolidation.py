import graphlore
from graphlore.features.sessions.capture.activity import hook_activity
from graphlore.log.event import new_id
from tests.features.learning.helpers import days_ago, flags, ids


def accept(ann, proposal):
    return ann.finding_review(accept=proposal["id"], promote=True)["promoted"][proposal["id"]]


def test_a_summary_is_cited_reviewed_and_forgotten_with_its_source(ann, home):
    def say(text, session="s", **more):
        return ann.remember(text, **{"kind": "turn", "at": days_ago(1)} | more, session=session)

    goal = say("Please speed up the canary import.")["id"]
    say("Looking.")
    decided = say("Rows are inserted in batches.", kind="decision")["id"]
    say("The import now takes a minute.")
    for n in range(4):
        say(f"We are still at step {n}.", "live", at=None)
        say(f"This is private step {n}.", "own", private=True)

    (summary,) = ann.consolidate(only="summary")["proposals"]
    assert f"[{goal}]" in summary["text"] and f"[{decided}]" in summary["text"]
    assert ids(ann.recall("import", kind="summary")) == []
    assert ann.consolidate(only="summary")["proposals"] == []
    memory = accept(ann, summary)
    assert {memory, goal} <= set(ids(ann.recall("canary import")))

    ann.retract(decided)
    assert "doubtful" in flags(ann, memory)
    ann.forget(goal)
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


def test_a_contradiction_is_settled_or_left(ann):
    ann.remember("Tokens expire after 15 minutes.")
    ann.remember("Tokens expire after 60 minutes.")
    ann.remember("The API listens on port 8080.")
    ann.remember("The API listens on port 9090.")
    ann.remember("Refresh tokens expire after 30 days.")
    tokens, port = ann.consolidate(only="contradiction")["proposals"]
    accept(ann, tokens)
    ann.finding_reject(port["id"])
    found = [hit["text"] for hit in ann.recall("tokens")["hits"]]
    assert sorted(found) == [
        "Refresh tokens expire after 30 days.",
        "Tokens expire after 60 minutes.",
    ]
    assert len(ids(ann.recall("API port"))) == 2
    assert ann.consolidate()["proposals"] == []
    ann.finding_rollback(tokens["id"])
    assert len(ids(ann.recall("tokens"))) == 3


def test_a_conflict_goes_to_the_inbox_by_itself(ann):
    old = ann.remember("Alerts go to Slack.", kind="decision")["id"]
    ann.remember("Invoices go to Xero.")
    ann.remember("Invoices go to Sage now.", private=True)
    new = ann.remember("Alerts go to PagerDuty.", kind="decision")["id"]
    (proposal,) = ann.inbox()["proposals"]
    assert [each["id"] for each in proposal["supersedes"]] == [old]
    accept(ann, proposal)
    assert ids(ann.recall("alerts")) == [new]
    with graphlore.open(conflicts_to_inbox=False) as quiet:
        quiet.remember("Alerts go to Opsgenie now.")
    assert ann.inbox()["counts"]["pending"] == 0


def test_a_rejected_conflict_leaves_nothing_outdated(ann):
    def outdated():
        return [hit["id"] for hit in ann.recall("API port")["hits"] if "outdated" in hit["flags"]]

    old = ann.remember("The API listens on port 8080.")["id"]
    new = ann.remember("The API listens on port 9090.")["id"]
    assert outdated() == [old]
    ann.finding_reject(ann.inbox()["proposals"][0]["id"])
    assert outdated() == [] and "outdated" not in ann.brief(format="text")
    ann.remember("The API listens on port 7070.")
    assert sorted(outdated()) == sorted([old, new])


def test_an_import_sends_its_conflicts_to_the_inbox_once(ann, tmp_path):
    port = ann.remember("The API listens on port 8080.", at="2024-01-01")["id"]
    tokens = ann.remember("Tokens expire after 60 minutes.")["id"]
    file = tmp_path / "notes.jsonl"
    file.write_text(
        '{"text": "The API listens on port 9090.", "at": "2025-01-01"}\n'
        '{"text": "Tokens expire after 15 minutes.", "at": "2025-01-01"}\n'
    )
    assert ann.import_(file)["conflicts"] == 2
    assert "conflicts" not in ann.import_(file)
    shown = {each["text"]: each for each in ann.inbox()["proposals"]}
    assert shown["The API listens on port 9090."]["supersedes"][0]["id"] == port
    assert shown["Tokens expire after 60 minutes."]["supersedes"][0]["id"] != tokens


def test_consolidate_lists_a_waiting_conflict_once(ann):
    for minutes in (15, 60):
        ann.remember(f"Tokens expire after {minutes} minutes.")
    (waiting,) = ann.inbox()["proposals"]
    assert [each["id"] for each in ann.consolidate()["proposals"]] == [waiting["id"]]
    assert ann.consolidate()["proposals"] == []


def test_only_the_last_of_three_values_is_left(ann):
    *earlier, last = (ann.remember(f"Tokens expire after {n} minutes.")["id"] for n in (15, 30, 60))
    (proposal,) = ann.consolidate()["proposals"]
    assert (proposal["sources"], proposal["supersedes"]) == ([last], earlier)
    accept(ann, proposal)
    assert ids(ann.recall("tokens")) == ids(ann.brief()) == [last]


def test_a_verdict_does_not_outlive_the_note_that_it_upheld(ann):
    ann.remember("The API listens on port 8080.")
    later = ann.remember("The API listens on port 9090.", key="port", pin=True)["id"]
    accept(ann, *ann.consolidate()["proposals"])
    assert ids(ann.brief()) == [later]
    newest = ann.remember("We serve the API at 7070.", key="port")["id"]
    assert ids(ann.recall("API port")) == ids(ann.brief()) == [newest]


def test_a_proposal_names_what_it_would_replace(ann):
    old, _ = (ann.remember(f"Tokens expire after {n} minutes.")["id"] for n in (15, 60))
    both = [ann.remember(f"Builds {so}need a warm cache.")["id"] for so in ("often ", "")]
    said = ann.consolidate(format="text")
    assert f"would supersede {old}]" in said and f"merge of {', '.join(both)}]" in said


def test_a_procedure_is_mined_and_keeps_its_record(ann):
    def run(session, *commands):
        common = {"session": session, "client": "codex", "action": "run", "tool": "Bash"}
        calls = [
            common
            | {"id": new_id(), "happened_at": days_ago(0), "command": command.removeprefix("!")}
            | {"outcome": "failed" if command.startswith("!") else "passed"}
            for command in commands
        ]
        hook_activity.call(ann._workspace, {"calls": calls})

    run("a", "make schema", "ls", "make migrate", "make test")
    run("b", "npm ci", "make schema", "make migrate", "make test 2>&1")
    assert ann.consolidate()["proposals"] == []
    run("c", "make schema", "make migrate", "make test")
    (procedure,) = ann.consolidate()["proposals"]
    assert procedure["text"] == "Run `make schema`, then `make migrate`, then `make test`."
    id = accept(ann, procedure)
    assert ann.show(id)["record"] == {"successes": 3, "failures": 0}

    run("d", "make schema", "!make migrate")
    ann.feedback(id, verdict="helpful")
    for _ in range(2):
        assert ann.consolidate()["proposals"] == []
    assert ann.show(id)["record"] == {"successes": 4, "failures": 1}
