import pytest

import graphlore
from graphlore.errors import InvalidInput, NotFound
from graphlore.features.learning.marks import MemoryMarks
from tests.features.learning.helpers import back_then, days_ago, flags, ids
from tests.features.sessions.agent import Agent
from tests.processes import git


def test_feedback_reorders_what_is_alike_and_lifts_nothing_else():
    with graphlore.open() as ann:
        older, newer = (ann.remember(f"Deploys need the {n} script.")["id"] for n in ("red", "tan"))
        aside = ann.remember("Lunch is at noon, and a script orders it.")["id"]
        before = ann.recall("Which script do deploys need?")
        assert ids(before)[:2] == [newer, older]
        for _ in range(5):
            ann.feedback(aside, verdict="helpful")
        ann.feedback(older, verdict="helpful")
        after = ann.recall("Which script do deploys need?", explain=True)
        assert ids(after)[:2] == [older, newer]
        assert after["hits"][0]["why"]["salience"] > 0
        assert after["hits"][1]["score"] == before["hits"][0]["score"]


def test_three_verdicts_of_irrelevant_move_even_a_far_better_match_down(ann):
    best = ann.remember("Refund webhooks arrive twice from the bank.")["id"]
    other = ann.remember("The bank is closed on Sundays.")["id"]
    question = "Why do refund webhooks arrive twice from the bank?"
    assert ids(ann.recall(question)) == [best, other]
    for _ in range(3):
        ann.feedback(best, verdict="irrelevant")
    assert ids(ann.recall(question)) == [other, best]
    with graphlore.open(rank_by="cues") as unmoved:
        assert ids(unmoved.recall(question)) == [best, other]


def test_a_wrong_memory_leaves_the_brief_and_hooks_but_not_recall(tmp_path, monkeypatch):
    git(tmp_path / "shop", "init", "--initial-branch=main")
    monkeypatch.chdir(tmp_path / "shop")
    with graphlore.open() as ann:
        id = ann.remember("Refund webhooks arrive twice from the bank.", kind="gotcha")["id"]
        prompt = "Why do refund webhooks arrive twice?"
        assert id in Agent(tmp_path / "shop", "one").prompt(prompt).context
        assert ann.feedback(id, verdict="wrong")["salience"] < 0.15
        assert id not in Agent(tmp_path / "shop", "two").prompt(prompt).context
        assert id not in ids(ann.brief())
        assert id in ids(ann.recall("refund webhooks"))
        assert "disputed" in flags(ann, id)
    with graphlore.open(fade=False) as ann:
        assert id in ids(ann.brief())


def test_an_adjustment_halves_in_thirty_days_and_age_alone_fades_only_talk(ann):
    decision = back_then(ann, 900, "remember", text="We chose Postgres.", kind="decision")["id"]
    turn = back_then(ann, 90, "remember", text="Let us look at the logs.", kind="turn")["id"]
    assert ann.show(decision)["salience"] == 1
    assert ann.show(turn)["salience"] == pytest.approx(0.125, abs=0.001)
    back_then(ann, 30, "feedback", id=decision, verdict="wrong")
    assert ann.show(decision)["salience"] == pytest.approx(0.25, abs=0.001)
    assert decision in ids(ann.brief())
    assert turn in ids(ann.recall("logs"))
    assert turn not in ids(ann.brief("look at the logs"))
    assert ann.feedback(turn, verdict="helpful")["salience"] == pytest.approx(2)


def test_pins_and_promoted_findings_never_fade(ann, other):
    pinned = ann.remember("Never push to main.", pin=True)["id"]
    finding = ann.finding_report("The cache is cold on Mondays.")["id"]
    promoted = other.finding_review(accept=finding, promote=True)["promoted"][finding]
    for id in (pinned, promoted):
        assert ann.feedback(id, verdict="wrong")["salience"] == 1
    assert set(ids(ann.brief())) == {pinned, promoted}


@pytest.mark.parametrize(("end", "salience"), [("task_done", 2**0.25), ("task_fail", 2**-0.25)])
def test_a_task_reflects_on_what_its_holder_was_shown(ann, end, salience):
    used = ann.remember("Invoices are numbered by the ledger service.")["id"]
    unused = ann.remember("Lunch is at noon.")["id"]
    ann.recall("lunch")
    ann.task_add("Paint the shed")
    claim = ann.task_claim()
    ann.recall("invoices")
    ann.call(end, id=claim["id"], lease=claim["lease"])
    assert ann.show(used)["salience"] == pytest.approx(salience, abs=0.001)
    assert ann.show(unused)["salience"] == 1


def test_cues_favour_a_like_setting(ann):
    red = ann.remember("Deploys need the red script.", cues={"branch": "Red"})["id"]
    tan = ann.remember("Deploys need the tan script.", cues={"branch": "tan"})["id"]
    assert ids(ann.recall("deploys script")) == [tan, red]
    assert ids(ann.recall("deploys script", cues='{"branch": "red"}')) == [red, tan]
    with pytest.raises(InvalidInput, match="cues"):
        ann.recall("deploys", cues={"mood": "good"})


def test_the_branch_can_be_a_cue_by_itself(tmp_path, monkeypatch):
    git(tmp_path / "shop", "init", "--initial-branch=red")
    monkeypatch.chdir(tmp_path / "shop")
    git(tmp_path / "shop", "commit", "--allow-empty", "-m", "Start")
    git(tmp_path / "shop", "branch", "main")
    with graphlore.open(auto_cues=True) as ann:
        red = ann.remember("Deploys need the red script.")["id"]
        ann.remember("Deploys need the tan script.", cues={"branch": "tan"})
        assert ids(ann.recall("deploys script"))[0] == red


def test_a_rebuild_gives_identical_salience(ann, other):
    known = [ann.remember(f"Service {n % 4} is owned by team {n % 4}.")["id"] for n in range(8)]
    known += [ann.remember("The queue is Celery.", key="queue")["id"] for _ in range(10)][-1:]
    known += [ann.remember(f"Builds {so}need a cache.")["id"] for so in ("", "often ")]
    known.append(back_then(ann, 40, "remember", text="Let us look.", kind="turn")["id"])
    for n, verdict in enumerate(["helpful", "wrong", "irrelevant"] * 4):
        back_then(other, 7 * n % 40, "feedback", id=known[n % 5], verdict=verdict, why="Seen so.")
    ann.task_add("Paint the shed")
    claim = ann.task_claim()
    ann.recall("queue")
    ann.task_done(claim["id"], lease=claim["lease"])
    ann.finding_review(accept=ann.consolidate()["proposals"][0]["id"], promote=True)
    links = [ann.link(known[n], "derived-from", known[2])["id"] for n in (0, 3)]
    ann.retract(known[2])
    ann.forget(links[0])
    ann.forget(known[1])
    known = [id for n, id in enumerate(known) if n not in (1, 5)]
    project = ann._workspace.project()

    def learned(now=days_ago(-3)):  # noqa: B008 - one moment for both
        with project.journal.reading() as db:
            marks = db.execute("SELECT * FROM marks ORDER BY 1, 2, 3, 5").fetchall()
        return MemoryMarks(project, known, now).saliences(known), marks

    before = learned()
    assert len(set(before[0].values())) > 6
    project.journal.reindex()
    ann.rebuild()
    assert learned() == before


def test_feedback_respects_privacy_and_is_forgotten_with_its_memory(ann, other, home):
    id = ann.remember("My own note.", private=True)["id"]
    with pytest.raises(NotFound):
        other.feedback(id, verdict="wrong")
    ann.feedback(id, verdict="wrong", why="It says canary.")
    ann.forget(id)
    assert not [p for p in home.rglob("*") if p.is_file() and b"canary" in p.read_bytes()]


def test_push_carries_feedback(ann, tmp_path):
    id = ann.remember("Jobs go through Celery.")["id"]
    ann.feedback(id, verdict="helpful")
    for _ in range(2):
        assert ann.push(to=tmp_path / "there")["refused"] == 0
    with graphlore.open(home=tmp_path / "there") as there:
        assert there.show(id)["feedback"]["helpful"] == 1
