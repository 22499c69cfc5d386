import shutil

import graphlore
from graphlore.recall import activity_search
from tests.features.learning.helpers import flags
from tests.features.sessions.agent import Agent
from tests.processes import git
from tests.remote.team_server import Server


def test_impact_names_who_and_what_relied_on_a_memory(ann, other):
    id = ann.remember("Invoices are numbered by the ledger service.")["id"]
    task = ann.task_add("Paint the shed")["id"]
    other.task_claim()
    other.recall("invoices")
    later = other.remember("So the shop must not number anything itself.")["id"]
    secret = other.remember("I doubt it.", private=True)["id"]
    finding = other.finding_report("Numbers have no gaps.", evidence=f"memory:{id}")["id"]
    promoted = ann.finding_review(accept=finding, promote=True)["promoted"][finding]

    assert secret in other.impact(id, format="text")  # which also writes out its receipts
    found = ann.impact(id)
    assert "bo" in [session["agent"] for session in found["sessions"]]
    assert [each["id"] for each in found["tasks"]] == [task]
    assert [each["id"] for each in found["findings"]] == [finding]
    assert {m["id"]: m["inferred"] for m in found["memories"]} == {promoted: False, later: True}

    assert promoted in ann.retract(id, format="text")
    assert "doubtful" in flags(ann, promoted)
    assert "doubtful" not in flags(ann, later)


def test_doubt_follows_derivation_but_spares_the_correction(ann):
    a, b, c = (ann.remember(text)["id"] for text in ("Alpha holds.", "So beta.", "So gamma."))
    ann.link(b, "derived-from", a)
    ann.link(c, "based on", b)
    newer = ann.remember("Alpha is over.", supersedes=a)
    assert {m["id"] for m in newer["impact"][0]["memories"]} == {b, c}
    assert ["doubtful" in flags(ann, id) for id in (b, c, newer["id"])] == [True, True, False]


def test_doubt_reaches_a_late_derivation_and_ends_with_its_link(ann):
    a, b, c = (ann.remember(text)["id"] for text in ("Alpha holds.", "So beta.", "So gamma."))
    link = ann.link(b, "derived-from", a)["id"]
    ann.retract(a)
    ann.link(c, "derived-from", b)
    assert ["doubtful" in flags(ann, id) for id in (b, c)] == [True, True]
    ann.retract(link)
    assert ["doubtful" in flags(ann, id) for id in (b, c)] == [False, False]


def test_reliance_outlasts_a_renewal_in_the_same_words(ann, other):
    def renew():
        return ann.remember("The queue is Celery.", key="queue")["id"]

    derived = ann.remember("So install Redis.")["id"]
    ann.link(derived, "derived-from", renew())
    seen = [renew() for _ in range(7)][-1]
    other.recall("Celery")
    other.impact(seen)  # which writes out its receipts
    renew()
    assert "withdrawn" not in other.recall("lunch") and "doubtful" not in flags(ann, derived)
    (found,) = ann.remember("The queue is RQ.", key="queue")["impact"]
    assert [session["agent"] for session in found["sessions"]] == ["bo"]
    assert [memory["id"] for memory in found["memories"]] == [derived]
    assert "doubtful" in flags(ann, derived)
    assert [notice["id"] for notice in other.recall("lunch")["withdrawn"]] == [seen]


def test_withdrawing_a_repeat_says_that_its_twin_stands(ann):
    twin, one, two = (ann.remember("Jobs go through Celery.")["id"] for _ in range(3))
    assert f"still stand as {twin}" in ann.retract(one, format="text")
    assert ann.remember("We dropped it.", supersedes=two)["still_standing"] == [twin]
    assert "still_standing" not in ann.retract(twin)
    old, new = (ann.remember("The queue is RQ.", key="queue") for _ in range(2))
    assert "still_standing" not in new
    assert ann.retract(old["id"])["still_standing"] == [new["id"]]


def test_a_private_memory_shows_in_no_impact_and_casts_no_doubt(ann, other):
    a, c = (ann.remember(text)["id"] for text in ("Alpha holds.", "So gamma."))
    secret = other.remember("So beta.", private=True)["id"]
    other.link(secret, "derived-from", a)
    other.link(c, "derived-from", secret)
    assert secret in other.impact(a, format="text")
    assert secret not in ann.impact(a, format="text")
    other.retract(secret)
    assert secret not in ann.show(c, format="text") and "doubtful" not in flags(ann, c)


def test_many_notices_come_in_turn_and_then_cost_nothing(ann, other, home):
    known = [ann.remember(f"Job {n} goes through Celery.")["id"] for n in range(7)]
    other.recall("Celery")
    other.impact(known[0])  # which writes out its receipts
    for id in known:
        ann.retract(id)
    assert [len(other.recall("lunch").get("withdrawn", ())) for _ in range(3)] == [5, 2, 0]
    shutil.rmtree(told := next(home.rglob("told")))
    assert "withdrawn" not in other.remember("Lunch is at noon.") and not told.exists()


def test_an_agent_at_work_is_told_once_in_its_next_reply(ann, other):
    id = ann.remember("Jobs go through Celery.", key="queue")["id"]
    other.recall("jobs")
    new = ann.remember("Jobs go through Dramatiq.", key="queue")["id"]
    assert "withdrawn" not in other.recall("lunch", max_tokens=40)
    assert "withdrawn" not in other.remember("As a proxy records it.", kind="turn")
    (notice,) = other.recall("lunch")["withdrawn"]
    assert (notice["id"], notice["superseded_by"]) == (id, new)
    assert "withdrawn" not in other.recall("lunch")
    with graphlore.open(agent="cy") as bystander:
        bystander.recall("jobs", history=True)
        assert "withdrawn" not in bystander.recall("lunch")


def test_a_session_is_told_once_in_its_next_hook(tmp_path, monkeypatch, ann):
    git(tmp_path / "shop", "init", "--initial-branch=main")
    monkeypatch.chdir(tmp_path / "shop")
    id = ann.remember("Jobs go through Celery.", kind="decision")["id"]
    agent = Agent(tmp_path / "shop")
    assert id in agent.start().context
    assert ann.retract(id)["impact"][0]["sessions"][0]["session"] == "first"
    assert f"[{id} withdrawn]" in agent.prompt("Carry on").context
    assert id not in agent.edit("a.py").context


def test_receipts_are_found_across_blocks(ann, monkeypatch):
    monkeypatch.setattr(activity_search, "_BLOCK", 300)  # less than a line
    id = ann.remember("Jobs go through Celery.")["id"]
    for _ in range(7):
        ann.show(id)
    assert ann.impact(id)["shown"] == 7
    assert ann.retract(id)["impact"][0]["shown"] == 7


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
