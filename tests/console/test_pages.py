"""Each page, as this machine's user."""

import pytest

import graphlore
from graphlore.console.pages import PAGES
from graphlore.features.staleness import verbs
from tests.console.site import MARKUP, words
from tests.features.sessions.agent import Agent
from tests.processes import git


def current(agent, query):
    return [hit["text"] for hit in agent.recall(query)["hits"]]


def test_an_empty_project_says_what_to_do(visitor):
    advice = {
        "/": "graphlore init",
        "/memories": "graphlore init",
        "/rules": "There is no rule yet",
        "/graph": "graphlore link",
        "/inbox": "graphlore finding report",
        "/missions": "graphlore mission start",
        "/sessions": "graphlore init",
        "/skills": "graphlore skill admit",
        "/health": "Intact",
        "/?q=anything": "Nothing is known",
        "/replay?session=absent": "No step was found",
    }
    for path, expected in advice.items():
        assert expected in visitor.read(path), path


def test_search_says_why_and_goes_back_in_time(agent, visitor):
    agent.remember("Jobs go through Celery.", key="queue", at="2024-01-01")
    agent.remember("Jobs go through Dramatiq.", key="queue", at="2024-06-01")
    today = visitor.read("/", q="jobs")
    assert "Dramatiq" in today and "Celery" not in today and "Shares words" in today
    assert "with its session" not in today
    then = visitor.read("/", q="jobs", on="2024-01-01", axis="held")
    assert "Celery" in then and "Dramatiq" not in then
    assert "Celery" not in visitor.read(
        "/", q="jobs", on="2024-01-01", axis="believed"
    )  # nobody knew it yet
    assert "Celery" in visitor.read("/", q="jobs", history="1")
    reply = " ".join(agent.recall("jobs", format="text").split())
    assert reply in visitor.read("/", q="jobs", view="agent")


def test_a_memory_is_pinned_corrected_retracted_and_forgotten(agent, visitor):
    agent.remember("Tokens last 5 minutes.", key="ttl", at="2024-01-01")
    said = {"key": "ttl", "kind": "fact", "about": ["auth"], "ttl": "30d"}
    id = agent.remember("Tokens last 15 minutes.", **said)["id"]
    with graphlore.open(agent="reader") as reader:
        reader.recall("tokens")
    page = f"/memories/{id}"
    shown = visitor.read(page)
    assert "Tokens last 5 minutes." in shown and "Shown to reader" in shown

    assert "Unpin" in words(visitor.submit(f"{page}/pin", page))
    unchanged = visitor.submit(f"{page}/correct", f"{page}/correct", text="Tokens last 15 minutes.")
    assert unchanged.status_code == 400 and "Nothing was changed" in words(unchanged)
    page = visitor.submit(f"{page}/correct", f"{page}/correct", text="Tokens last\r\n1 h.").url.path
    new = agent.show(page.rpartition("/")[2])
    assert (new["text"], new["kind"], new["about"]) == ("Tokens last\n1 h.", "fact", ["auth"])
    assert new["pin"] and new["expires_at"] and current(agent, "tokens") == [new["text"]]
    assert "See the latest version" in visitor.read(f"/memories/{id}")

    assert "console retracted this" in words(visitor.submit(f"{page}/retract", page, why="A guess"))
    assert current(agent, "tokens") == []
    assert "A guess" in visitor.read(f"{page}/forget")  # it goes too
    assert "Erased" in words(visitor.submit(f"{page}/forget", f"{page}/forget"))
    gone = visitor.get(page)
    assert gone.status_code == 404 and "was forgotten" in words(gone)


def test_a_correction_keeps_a_later_start_and_refuses_a_link(agent, visitor):
    def correct(id):
        page = f"/memories/{id}/correct"
        return visitor.submit(page, page, text="Tokens last 3 minutes.")

    agent.remember("Tokens last 5 minutes.", key="ttl")
    old = agent.show(agent.remember("Tokens last 2.", key="ttl", at="2099-01-01", ttl="9d")["id"])
    new = agent.show(correct(old["id"]).url.path.rpartition("/")[2])
    assert new["id"] != old["id"] and new["at"] == old["at"]
    assert new["expires_at"][:10] == old["expires_at"][:10]
    assert current(agent, "tokens") == ["Tokens last 5 minutes."]
    assert "no words to correct" in words(correct(agent.link("auth", "uses", "Redis")["id"]))


def test_looking_leaves_an_agent_its_notice_of_a_withdrawal(agent, visitor):
    id = agent.remember("The port is 9100.")["id"]
    with graphlore.open() as earlier:
        earlier.recall("port")
    with graphlore.open(agent="other") as other:
        other.retract(id)
    visitor.read("/", q="port")
    assert [told["id"] for told in agent.recall("port")["withdrawn"]] == [id]


def test_the_inbox_settles_findings_conflicts_and_proposals(agent, visitor):
    def settle(id, verdict):
        return words(visitor.submit(f"/findings/{id}", "/inbox", verdict=verdict))

    right, wrong = (agent.finding_report("The port.", key="port", value=v)["id"] for v in "89")
    assert "Findings disagree on port" in visitor.read("/inbox")
    assert "Findings disagree" not in settle(wrong, "reject")
    assert "Nothing waits" in settle(right, "approve")
    assert current(agent, "port") == ["The port. (port = 8)"]

    rival = agent.finding_report("It moved.", key="port", value="7")["id"]
    assert "is in conflict" in settle(rival, "approve")
    settle(right, "rollback")
    assert "deferred" in settle(rival, "defer")
    settle(rival, "approve")
    assert current(agent, "port") == ["It moved. (port = 7)"]

    agent.remember("Tokens expire after 15 minutes.", at="2024-01-01")
    agent.remember("Tokens expire after 60 minutes.")
    assert "Made 1 proposal" in words(visitor.submit("/inbox/propose", "/inbox"))
    settle(agent.inbox()["proposals"][0]["id"], "approve")
    assert current(agent, "tokens expire") == ["Tokens expire after 60 minutes."]


def test_a_stale_memory_is_confirmed(folder, agent, request, monkeypatch):
    (folder / "jobs.py").write_text("RETRIES = 3\n")
    for command in (["init"], ["add", "."], ["commit", "-m", "Begin"]):
        git(folder, *command)
    id = agent.remember("Jobs are retried.", about=["jobs.py"])["id"]
    (folder / "jobs.py").write_text("RETRIES = 30\n")
    visitor = request.getfixturevalue("visitor")
    assert "jobs.py changed" in visitor.read(f"/memories/{id}")
    assert "Stale memories 1" in visitor.read("/inbox")
    with monkeypatch.context() as patch:  # as with many anchors
        patch.setattr(verbs, "_PAGE", 1)
        unasked = visitor.read("/inbox")
        assert "Look for stale memories" in unasked and "Jobs are retried." not in unasked
        assert "Stale memories 1" in visitor.read("/inbox", stale=1)
    assert "Nothing waits" in words(visitor.submit(f"/memories/{id}/confirm", "/inbox"))
    teammate = request.getfixturevalue("site").by_key("alice")
    assert "jobs.py Anchored at" in teammate.read(f"/memories/{id}")
    page = f"/memories/{id}/correct"  # away from the code, a correction keeps the anchor
    assert "jobs.py Anchored at" in words(teammate.submit(page, page, text="They are tried again."))


def test_a_mission_shows_its_phases_and_holders(agent, visitor):
    mission = agent.mission_start("Ship it", phases=["Build: It compiles", "Test: It passes"])["id"]
    agent.phase_close(evidence=[f"1=memory:{agent.remember('It compiled.')['id']}"])
    task = agent.task_add("Run the suite")["id"]
    agent.task_claim(agent="tester")
    shown = visitor.read(f"/missions/{mission}")
    for expected in ("Build closed It compiles: has", "Test open It passes: lacks", "by tester"):
        assert expected in shown
    assert "0 of 1 task done Phase 2 of 2" in visitor.read("/missions")
    assert "cancelled" in words(visitor.submit(f"/tasks/{task}/cancel", f"/tasks/{task}"))
    assert agent.task_show(task)["state"] == "cancelled"


def test_a_replay_marks_what_was_tampered_with(home, folder, visitor):
    client = Agent(folder, "a/b?c")
    client.prompt("Please mend the failing build of the shop.")
    client.fails("make", "error: no rule")
    client.stop("The rule was missing, and now it is there.")
    assert "/replay?session=a%2Fb%3Fc" in visitor.get("/sessions").text
    sound = visitor.read("/replay", session="a/b?c")
    assert "each verified" in sound and "Bash: make" in sound and "failed" in sound

    (segment,) = home.glob("projects/test-*/log/*.jsonl")
    segment.write_bytes(segment.read_bytes().replace(b"failing", b"passing"))
    altered = visitor.read("/replay", session="a/b?c")
    assert "2 tampered" in altered and "passing" not in altered  # the prompt, and its episode
    assert "The log is damaged at event 2" in visitor.read("/health")


def test_a_quarantined_skill_is_allowed(folder, agent, visitor):
    (folder / "SKILL.md").write_text("# Shop\n")
    (folder / "run.sh").write_text('eval "$1"\n')
    assert not agent.skill_admit(folder)["ok"]
    assert "eval:run.sh:1" in visitor.read("/skills")
    assert "Admitted 1" in words(visitor.submit("/skills/allow", "/skills", why="It is ours."))
    assert agent.skill_check(folder)["ok"]


def test_stored_text_is_never_markup(agent, visitor):
    said = dict.fromkeys(("kind", "key", "ref", "session", "speaker", "about"), MARKUP)
    with graphlore.open(agent=MARKUP) as hostile:
        ids = {"memories": hostile.remember(MARKUP, meta={MARKUP: MARKUP}, **said)["id"]}
        hostile.link(MARKUP, MARKUP, ids["memories"])
        ids["missions"] = hostile.mission_start(MARKUP)["id"]
        ids["tasks"] = hostile.task_add(MARKUP, details=MARKUP, role=MARKUP)["id"]
        hostile.finding_report(MARKUP, key=MARKUP, value=MARKUP, evidence=[MARKUP])
        hostile.remember("Elsewhere.", project=MARKUP)
    for path in PAGES.keys() - {"/graph/around"}:
        address = path.format(id=ids.get(path.split("/")[1]))
        for query in ({}, dict.fromkeys(("q", "id", "session", "kind"), MARKUP)):
            page = visitor.get(address, params=query)
            assert page.status_code == 200, (path, words(page))
            assert "<img" not in page.text and "<script>" not in page.text, path
    for name in ("<img>", "`<img>`"):  # an error quotes it
        assert "&lt;img&gt;" in visitor.get("/", params={"project": name}).text


@pytest.mark.parametrize(
    ("path", "status", "expected"),
    [
        ("/nowhere", 404, "There is nothing here"),
        ("/missions/absent", 404, "No mission has the id"),
        ("/?project=typo", 404, "There is no project 'typo'"),
        ("/?q=jobs&on=banana", 400, "like 2024-05-08"),
        ("/sessions?before=banana", 400, "The page should be a whole number."),
        ("/replay?after=banana", 400, "The page is not valid."),
        ("/graph?id=%00", 400, "control character"),
        ("/inbox/propose", 405, "for a form"),
    ],
)
def test_a_bad_address_gets_a_page_that_says_why(home, visitor, path, status, expected):
    page = visitor.get(path)
    assert page.status_code == status and expected in words(page)
    assert len(list(home.glob("projects/*"))) == 1


def test_forgetting_takes_every_version_unless_told_otherwise(agent, visitor):
    def forget_the_latest(key, **form):
        ids = [agent.remember(f"The {key} PIN is {pin}", key=key)["id"] for pin in (7781, 7782)]
        page = f"/memories/{ids[1]}/forget"
        assert "7781" in visitor.read(page) and "Keep its other versions" in visitor.read(page)
        visitor.submit(page, page, **form)
        return [hit["text"] for hit in agent.recall(f"{key} PIN", history=True)["hits"]]

    assert not any("PIN" in text for text in forget_the_latest("door"))
    assert "The safe PIN is 7781" in forget_the_latest("safe", only_this_version="1")
