"""The daily jobs in Chromium. All share one server and one page, and each has its own project."""

import json
import os
import re
from concurrent.futures import ThreadPoolExecutor
from urllib.parse import urlencode

import pytest
from playwright.sync_api import expect

import graphlore
from tests.console.chromium import watched_page
from tests.console.site import serving
from tests.features.sessions.agent import Agent
from tests.processes import git

pytestmark = pytest.mark.xdist_group("chromium")


@pytest.fixture(scope="module")
def shared_home(tmp_path_factory):
    return tmp_path_factory.mktemp("console") / "home"


@pytest.fixture(scope="module")
def site(shared_home):
    with pytest.MonkeyPatch.context() as patch:
        for name in [name for name in os.environ if name.startswith("GRAPHLORE_")]:
            patch.delenv(name)
        settings = {"home": shared_home, "project": "first", "embedder": "none", "receipts": False}
        with serving(shared_home.parent, **settings) as running:
            yield running


@pytest.fixture(scope="module")
def tab(browser, site):
    with watched_page(browser, site) as watched:
        yield watched


@pytest.fixture
def page(tab):
    page, trouble = tab
    trouble.clear()
    yield page
    assert [each for each in trouble if "status of 40" not in str(each)] == []


@pytest.fixture
def agent(home, shared_home, folder, monkeypatch):
    """In a repository, whose project is not the one that the console was started in."""
    monkeypatch.setenv("GRAPHLORE_HOME", str(shared_home))
    monkeypatch.delenv("GRAPHLORE_PROJECT")
    git(folder, "init")
    with graphlore.open() as opened:
        opened.status()
        yield opened


@pytest.fixture
def go(page, agent):
    def open_page(path, on=page, /, **query):
        on.goto(f"{path}?{urlencode(query | {'project': agent.workspace.default_project})}")
        return on.locator("main")

    return open_page


def press(within, name):
    within.get_by_role("button", name=name, exact=True).first.click()


def follow(within, name):
    within.get_by_role("link", name=name).first.click()


def edit(path, old, new):
    path.write_bytes(path.read_bytes().replace(old, new, 1))


def log_of(agent, chain="log"):
    (segment,) = agent.workspace.project().folder.glob(f"{chain}/*.jsonl")
    return segment


def commit(folder, message, *files):
    for name in files:
        with (folder / name).open("a") as file:
            file.write(f"# {message}\n")
    git(folder, "add", ".")
    git(folder, "commit", "-m", message)


def add_notes(agent, folder, notes):
    file = folder.parent / "notes.jsonl"
    file.write_text("\n".join(map(json.dumps, notes)))
    agent.import_(file)


def test_a_damaged_session_is_flagged_and_linked_from_health(agent, folder, page, go):
    turns = [{"text": f"Turn {n}.", "session": "long", "kind": "turn"} for n in range(105)]
    opened = [{"text": text, "session": "short", "kind": "turn"} for text in ("Why?", "So.")]
    add_notes(agent, folder, opened + turns)
    Agent(folder, "silent").passes("make lint")
    edit(log_of(agent), b"Turn 104.", b"Turn 401.")
    edit(log_of(agent), b"Why?", b"Who?")
    rows = go("/sessions").locator(".rows li")
    expect(rows).to_contain_text(["Only tool calls", "damaged", "damaged"])
    edit(log_of(agent), b"Who?", b"Why?")
    expect(rows.first).to_contain_text("Bash: make lint")

    follow(go("/health").locator("#damaged"), "Turn 0.")
    expect(page.get_by_role("alert")).to_contain_text("1 damaged step on other pages")
    expect(page.locator(".notice.good")).to_have_count(0)
    follow(page, "Go to the first damage")
    expect(page.locator(".steps > li").first).to_have_class("tampered")


def test_no_page_is_clear_while_what_it_lists_is_damaged(agent, folder, page, go):
    commit(folder, "Begin", "jobs.py")
    agent.remember("Never retry a job.", kind="rule", about=["jobs.py"])
    agent.task_add("Count the retries")
    edit(log_of(agent), b"Never retry", b"Never reTry")
    edit(log_of(agent), b"Count the", b"Count The")
    for path in ("/", "/inbox", "/rules", "/memories"):
        main = go(path)
        expect(main.get_by_role("status")).to_contain_text("is damaged and left out")
        expect(main).not_to_contain_text(re.compile("Nothing (waits|is remembered)|no rule yet"))
    expect(go("/missions").locator(".rows a")).to_have_text("(damaged)")
    assert "is damaged and left out" in agent.stale(format="text")
    assert "is damaged and left out" in agent.recall("retry", format="text")


def test_a_skill_shows_its_code_its_changes_and_its_damaged_record(agent, folder, page, go):
    skill = folder.parent / "tidy"
    skill.mkdir()
    (skill / "run.sh").write_text('set -e\neval "$1" # <b>\n')
    agent.skill_admit(skill)
    main = go("/skills")
    expect(main.locator("pre")).to_have_text('eval "$1" # <b>')
    for why in (" ", "It is ours."):
        main.get_by_text("Allow…").click()
        page.keyboard.type(f"{why}\n")
        expect(main.locator(".outcome")).to_have_text(
            "The skill is admitted." if why.strip() else "The reason is required."
        )
    (skill / "run.sh").write_text("true\n")
    expect(go("/skills")).to_contain_text("changed: run.sh")
    expect(main.locator(".badge")).to_have_text("changed")

    (record,) = agent.workspace.settings.home.glob("projects/graphlore-skills*/log/*.jsonl")
    edit(record, b"It is ours", b"It is OURS")
    try:
        expect(go("/health").get_by_role("alert")).to_contain_text("record of skills is damaged")
        expect(main).not_to_contain_text("Intact")
    finally:
        edit(record, b"It is OURS", b"It is ours")


def test_another_projects_inbox_looks_for_stale_memories_or_says_so(agent, folder, page, go):
    commit(folder, "Begin", "jobs.py")
    agent.remember("Jobs are retried.", about=["jobs.py"])
    (folder / "jobs.py").write_text("RETRIES = 30\n")
    expect(go("/").locator("#waiting")).to_contain_text("1 memory whose code has changed")
    expect(page.locator("#brief pre")).to_contain_text(" changed] Jobs are retried.")
    follow(go("/memories").locator("li", has_text="code changed"), "Jobs are retried.")
    expect(page.locator(".places")).to_contain_text("changed")
    follow(go("/inbox").locator("#stale"), "Correct…")
    page.get_by_label("The corrected text").fill("Jobs are retried 30 times.")
    press(page, "Save as a new version")
    expect(page.get_by_role("status")).to_contain_text("Corrected")
    expect(go("/inbox")).to_contain_text("Nothing waits")
    go("/write").get_by_label("The text").fill("The delays are in jobs.py.")
    press(page, "Save")
    expect(page.locator(".places")).to_contain_text("unchanged")

    (folder / ".git").rename(folder.parent / "moved")
    expect(go("/inbox")).to_contain_text("Stale memories were not looked for")
    expect(page.locator("main")).not_to_contain_text("Nothing waits")


def test_a_mission_marks_its_own_findings_and_says_why_a_task_waits(agent, page, go):
    def promoted(text, **claim):
        id = agent.finding_report(text, **claim)["id"]
        return agent.finding_review(accept=[id], promote=True, agent="lead")["promoted"][id]

    promoted("Of no mission.")
    mission = agent.mission_start("Ship it", phases=["Build: It compiles", "Test: It passes"])["id"]
    agent.retract(promoted("The cache is warm."))
    agent.feedback(promoted("The disk is full."), verdict="wrong")
    promoted("The port.", key="port", value="8")
    agent.finding_report("It moved.", key="port", value="9")
    first = agent.task_add("Compile")["id"]
    agent.task_add("Run the suite", phase=2, depends_on=[first])
    main = go(f"/missions/{mission}")
    expect(main.locator("#findings .badge")).to_have_text(["in conflict", "disputed", "retracted"])
    expect(main.locator("#conflicts")).to_contain_text("port: 8 or 9")
    expect(main).not_to_contain_text("Of no mission")
    follow(main, "Run the suite")
    expect(main).to_contain_text("1 unfinished task. It belongs to phase 2, and phase 1 is still")

    main.get_by_text("Cancel the task…").click()
    agent.task_cancel(re.search(r"/tasks/(\w+)", page.url)[1])
    press(main, "Cancel the task")
    expect(page.get_by_role("alert")).to_have_text(
        "That cannot be done now: this task is cancelled."
    )
    other = agent.mission_start("Document it")["id"]
    expect(go(f"/missions/{other}").locator("#findings, #conflicts")).to_have_count(0)


def test_a_files_page_is_its_card_with_its_companions_and_paths(agent, folder, page, go):
    (folder / "cart.py").write_text("import tax\n\n\ndef total():\n    pass\n")
    for number in range(3):
        commit(folder, f"Tax {number}", "cart.py", "tax.py")
    agent.import_(folder)
    agent.index()
    add_notes(
        agent, folder, [{"text": f"N{n}", "about": ["cart.py", f"x{n}.py"]} for n in range(15)]
    )
    agent.remember("Rates are cached.", facts=[["tax.py", "uses", "Redis"]])
    main = go("/graph", id="cart.py")
    expect(main.locator("#companions")).to_contain_text("tax.py3 commits")
    expect(main.locator("#definition")).to_contain_text("total")
    expect(main.locator("#nodes")).to_contain_text("cart.py changes with tax.py (3×)")
    expect(main.locator(".legend li")).to_have_text(["file", "note"])
    edges = "document.getElementById('canvas')._cyreg.cy.edges().map(each => each.style('label'))"
    assert "imports · 3×" in page.evaluate(edges)

    main.get_by_label("The other end of a path").fill("Redis")
    press(main, "Show the path")
    expect(main.locator("#path li")).to_contain_text(
        ["cart.py imports tax.py", "tax.py uses Redis"]
    )
    follow(main.locator("#companions"), "Look for more")
    expect(main.locator("#answer")).to_contain_text("tax.py3 commits")
    follow(go("/graph", id="tax.py").locator("#importers"), "Look for more")
    expect(main.locator("#answer")).to_contain_text("cart.py")
    expect(go("/graph", id="crat.py").locator("#near a")).to_have_text(["cart.py"])
    expect(go("/graph", id="zebra").locator("#near")).to_have_count(0)


def test_two_files_of_one_name_are_told_apart_in_the_drawing(agent, go):
    agent.link("src/billing/converters.py", "replaces", "src/shipping/converters.py")
    expect(go("/graph", id="src/billing/converters.py").locator("#nodes")).to_contain_text(
        "billing/converters.py replaces shipping/converters.py"
    )


def test_on_a_phone_a_memory_is_read_and_opened_and_the_drawing_comes_back(
    agent, browser, site, go
):
    agent.link("api", "uses", "Redis")
    id = agent.remember("Its keys expire after an hour.", about=["Redis"])["id"]
    phone = {"viewport": {"width": 360, "height": 700}, "has_touch": True, "is_mobile": True}
    drawn = """Object.fromEntries(document.getElementById("canvas")._cyreg.cy.nodes()
        .map((node) => [node.id(), [node.renderedPosition(), node.style("label")]]))"""
    with watched_page(browser, site, **phone) as (page, trouble):
        press(go("/graph", page, id="api"), "Expand Redis")
        expect(page.locator("#nodes")).to_contain_text("Its keys expire")
        before = page.evaluate(drawn)
        position, label = before[id]
        assert label == "Its keys expire after an hour."
        page.locator("#canvas").tap(position=position)
        expect(page.locator("#chosen")).to_contain_text(label)
        follow(page.locator("#chosen"), "Open")
        expect(page.get_by_role("heading", level=1)).to_contain_text(id)
        page.go_back()
        expect(page.locator("#canvas")).to_have_attribute("aria-busy", "false")
        assert page.evaluate(drawn) == before and trouble == []
        assert page.evaluate("document.documentElement.scrollWidth") == 360


def test_a_correction_mends_the_past_and_keeps_the_rest(agent, page, go):
    said = {"speaker": "Dana", "session": "s1", "meta": {"ticket": 7}, "key": "cache"}
    old = agent.remember("It is Redis.", at="2024-01-01", facts=["shop, uses, Redis"], **said)["id"]
    later = agent.remember("It is Garnet.", key="cache", at="2099-01-01")["id"]
    main = go(f"/memories/{old}/correct")
    main.get_by_label("The corrected text").fill("It is Valkey.")
    main.get_by_label("The relations").fill("shop, uses, Valkey")
    main.get_by_label("always wrong").check()
    main.get_by_role("button", name="Save").dblclick()
    expect(page.get_by_role("status")).to_contain_text("Corrected")
    expect(main.locator(".timeline li")).to_contain_text(["future", "holds now", "Never held"])
    (hit,) = agent.recall("cache", as_of="2024-06-01")["hits"]
    new = agent.show(hit["id"])
    assert (new["text"], new["agent"]) == ("It is Valkey.", "console")
    assert {name: new[name] for name in said} == said and new["facts"] == [
        ["shop", "uses", "Valkey"]
    ]
    expect(go(f"/memories/{later}")).to_contain_text("This does not hold yet")


def test_a_form_that_is_sent_twice_succeeds_twice(agent, site):
    finding, visitor = agent.finding_report("The cache is cold.")["id"], site.by_link()
    project = {"project": agent.workspace.default_project}
    form = {"csrf": visitor.csrf, "once": "1", "back": "/inbox", "verdict": "approve"}

    def send(_):
        return visitor.post(f"/findings/{finding}", params=project, data=form).text

    with ThreadPoolExecutor(2) as pool:
        pages = list(pool.map(send, range(2)))
    assert "It is a memory now" in "".join(pages) and "notice outcome bad" not in "".join(pages)
    assert len(agent.kept()["memories"]) == 1


def test_a_date_before_an_import_finds_what_held_then(agent, folder, page, go):
    notes = [("Jobs use Celery.", "2024-01-01"), ("Jobs use Huey.", "2024-06-01")]
    add_notes(agent, folder, [{"text": text, "at": at, "key": "queue"} for text, at in notes])
    main = go("/search")
    main.get_by_label("Date", exact=True).fill("2024-03-01")
    press(main, "Search")
    expect(main.locator(".rows li")).to_have_text([re.compile("Celery")])
    expect(go("/search", q="jobs", on="2024-03-01").locator(".hits > li")).to_contain_text(
        ["Celery"]
    )
    expect(go("/search", q="jobs", on="2024-03-01", axis="believed")).to_contain_text(
        "Nothing had been recorded by then"
    )


def test_a_memory_is_written_and_all_are_browsed(agent, folder, page, go):
    add_notes(agent, folder, [{"text": f"Day {n}.", "at": f"2024-01-{n:02}"} for n in range(1, 32)])
    main = go("/memories")
    follow(main, "Write a memory")
    main.get_by_label("The text").fill("Refunds take a week.")
    main.get_by_label("Kind").select_option("fact")
    main.get_by_label("Tags").fill("Payments")
    main.get_by_label("Pin it").check()
    main.get_by_role("button", name="Save").dblclick()
    expect(main).to_contain_text("Written byconsole")

    texts = go("/memories").locator(".rows a.clamped")
    follow(main, "Earlier memories")
    expect(texts).to_have_text(["Day 2.", "Day 1."])
    follow(main, "2 Jan 2024")
    expect(texts).to_have_text(["Day 2."])
    for only in ({"kind": "fact"}, {"origin": "user"}, {"tag": "payments"}, {"pinned": 1}):
        go("/memories", **only)
        expect(texts).to_have_text(["Refunds take a week."])


def test_the_inbox_has_pages_and_keeps_ones_place(agent, page, go):
    for number in range(62):
        agent.finding_report(f"Finding {number}.")
    main = go("/inbox")
    follow(main, "Next page")
    main.locator("li", has_text="Finding 3.").get_by_text("Accept and promote").dblclick()
    expect(page.get_by_role("status")).to_have_text("Accepted. It is a memory now.")
    expect(page.get_by_role("status")).to_be_in_viewport()
    expect(main.get_by_text("Finding 2.")).to_be_in_viewport()
    expect(main.get_by_text("Finding 11.")).not_to_be_in_viewport()


def test_a_merge_is_seen_before_it_is_accepted_and_rolled_back_after(agent, page, go):
    notes = ["Invoices are rounded per line item.", "All invoices are rounded per line item now."]
    with graphlore.open(novelty=False) as writer:
        ids = [writer.remember(note)["id"] for note in notes]
    main = go("/inbox")
    press(main, "Look for proposals")
    expect(main.locator(".grounds")).to_contain_text("Replaces")
    expect(main.locator(".grounds a")).to_have_text(notes[::-1])
    press(main, "Accept and promote")
    follow(main, "Promoted")
    assert agent.show(ids[0])["merged_into"]
    follow(main, "Its memory")
    main.get_by_text("Roll back…").click()
    press(main, "Roll back")
    expect(page.get_by_role("status")).to_contain_text("Rolled back")
    assert not agent.show(ids[0]).get("merged_into")


def test_the_inbox_tells_what_changed_behind_a_finding(agent, page, go):
    cited = agent.remember("The cache is never warmed.")["id"]
    agent.finding_report("The cache is cold.", evidence=[f"memory:{cited}"])
    agent.retract(cited)
    main = go("/inbox")
    expect(main.locator(".grounds .badge")).to_have_text("retracted")
    press(main, "Accept and promote")
    follow(main, "Promoted")
    agent.correct(agent.kept()["memories"][0]["id"], "The cache is cold at night.")
    main.get_by_text("Roll back…").click()
    press(main, "Roll back")
    expect(page.get_by_role("status")).to_contain_text("later version of its memory is left")
    expect(main.locator("article")).to_contain_text("cold at night")


def test_rules_are_confirmed_reworded_and_dismissed(agent, folder, page, go):
    client = Agent(folder)
    for rule in ("Never push to main.", "Never use tabs.", "Never edit generated files."):
        client.prompt(f"From now on: {rule}")
    main = go("/rules")
    row = main.locator("#captured li").filter
    press(row(has_text="tabs"), "Dismiss")
    press(row(has_text="push"), "Confirm")
    row(has_text="generated").get_by_text("Reword…").click()
    main.locator(".reason[open] textarea").fill("Never edit files in gen/.")
    press(main.locator(".reason[open]"), "Save")
    expect(main.locator("#confirmed li")).to_contain_text(["gen/", "No record that it was told"])
    expect(main.locator("#captured")).to_have_count(0)

    follow(main, "Write a rule")
    main.get_by_label("The text").fill("Never deploy on Fridays.")
    press(main, "Save")
    expect(main.locator("article .kind")).to_have_text("rule")

    Agent(folder, "second").start()
    expect(go("/rules").locator("#confirmed li").first).to_contain_text(
        "Last told to agent just now"
    )
    quotes = go("/replay", session="second").locator(".quotes")
    expect(quotes.get_by_role("link", name="Never edit files in gen/.")).to_be_visible()


def test_the_first_page_is_the_projects_card(agent, folder, go):
    agent.remember("Never deploy on Fridays.", kind="rule")
    agent.remember("Asked: Mend the totals.", kind="episode")
    agent.finding_report("The cache is cold.")
    main = go("/")
    expect(main.locator("#brief pre")).to_have_text(agent.brief(format="text"))
    expect(main.locator("#episodes")).to_contain_text("Mend the totals")
    expect(main.locator("#waiting li")).to_have_text(["1 finding to review"])
