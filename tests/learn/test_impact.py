import graphlore
from graphlore.learn import receipts
from tests.access.team import Server
from tests.doors.processes import git
from tests.hooks.agent import Agent
from tests.learn.asking import flags


def test_impact_names_who_and_what_relied_on_a_memory(lore, other):
    id = lore.remember("Invoices are numbered by the ledger service.")["id"]
    task = lore.task_add("Paint the shed")["id"]
    other.task_claim()
    other.recall("invoices")
    later = other.remember("So the shop must not number anything itself.")["id"]
    secret = other.remember("I doubt it.", private=True)["id"]
    finding = other.finding_report("Numbers have no gaps.", evidence=f"memory:{id}")["id"]
    promoted = lore.finding_review(accept=finding, promote=True)["promoted"][finding]

    assert secret in other.impact(id, format="text")  # which also writes out its receipts
    found = lore.impact(id)
    assert "bo" in [session["agent"] for session in found["sessions"]]
    assert [each["id"] for each in found["tasks"]] == [task]
    assert [each["id"] for each in found["findings"]] == [finding]
    assert {m["id"]: m["inferred"] for m in found["memories"]} == {promoted: False, later: True}

    assert promoted in lore.retract(id, format="text")
    assert "doubtful" in flags(lore, promoted)
    assert "doubtful" not in flags(lore, later)


def test_doubt_follows_derivation_but_spares_the_correction(lore):
    a, b, c = (lore.remember(text)["id"] for text in ("Alpha holds.", "So beta.", "So gamma."))
    lore.link(b, "derived-from", a)
    lore.link(c, "based on", b)
    newer = lore.remember("Alpha is over.", supersedes=a)
    assert {m["id"] for m in newer["impact"][0]["memories"]} == {b, c}
    assert ["doubtful" in flags(lore, id) for id in (b, c, newer["id"])] == [True, True, False]


def test_an_agent_at_work_is_told_once_in_its_next_reply(lore, other):
    id = lore.remember("Jobs go through Celery.", key="queue")["id"]
    other.recall("jobs")
    new = lore.remember("Jobs go through Dramatiq.", key="queue")["id"]
    assert "withdrawn" not in other.recall("lunch", max_tokens=40)
    (notice,) = other.recall("lunch")["withdrawn"]
    assert (notice["id"], notice["superseded_by"]) == (id, new)
    assert "withdrawn" not in other.recall("lunch")
    with graphlore.open(agent="cy") as bystander:
        bystander.recall("jobs", history=True)
        assert "withdrawn" not in bystander.recall("lunch")


def test_a_session_is_told_once_in_its_next_hook(tmp_path, monkeypatch, lore):
    git(tmp_path / "shop", "init", "--initial-branch=main")
    monkeypatch.chdir(tmp_path / "shop")
    id = lore.remember("Jobs go through Celery.", kind="decision")["id"]
    agent = Agent(tmp_path / "shop")
    assert id in agent.start().context
    assert lore.retract(id)["impact"][0]["sessions"][0]["session"] == "first"
    assert f"[{id} withdrawn]" in agent.prompt("Carry on").context
    assert id not in agent.edit("a.py").context


def test_receipts_are_found_across_blocks(lore, monkeypatch):
    monkeypatch.setattr(receipts, "_BLOCK", 300)  # less than a line
    id = lore.remember("Jobs go through Celery.")["id"]
    for _ in range(7):
        lore.show(id)
    assert lore.impact(id)["shown"] == 7


def test_it_all_works_through_a_team_server(tmp_path):
    with (
        Server(tmp_path) as server,
        server.open(server.key("ann")) as ann,
        server.open(server.key("bo")) as bo,
    ):
        id = ann.remember("Jobs go through Celery.", cues={"tool": "celery"})["id"]
        assert bo.remember("Jobs go through Celery.")["novelty"] == "redundant"
        assert bo.knows("jobs")["chance"] > 0
        bo.recall("jobs")
        assert bo.feedback(id, verdict="helpful")["salience"] > 2
        assert bo.status()["calibration"]["scored"] == 1
        assert ann.consolidate(idle="1h")["proposals"] == []
        assert ann.retract(id)["impact"][0]["sessions"][0]["agent"] == "bo"
        assert bo.recall("lunch")["withdrawn"][0]["id"] == id
