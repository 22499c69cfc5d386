"""A few journeys in real Chromium, which also enforces the Content-Security-Policy."""

import os
import sys
from subprocess import PIPE

import pytest
from playwright.sync_api import expect

from tests.console.chromium import watched_page
from tests.console.site import MARKUP
from tests.processes import GRAPHLORE, process

pytestmark = pytest.mark.xdist_group("chromium")


@pytest.fixture
def page(browser, site):
    with watched_page(browser, site) as (page, trouble):
        yield page
        assert trouble == []


@pytest.mark.skipif(sys.platform != "linux", reason="only there is the link handed over in a file")
def test_the_command_signs_a_browser_in_and_shows_no_other_user_the_link(agent, browser, folder):
    agent.remember("The shop opens at nine.")
    options = {"env": os.environ | {"BROWSER": "echo", "HOME": str(folder)}, "text": True}
    with (
        process([*GRAPHLORE, "console"], stdout=PIPE, stderr=PIPE, **options) as console,
        browser.new_page() as page,
    ):
        link, handed = console.stderr.readline().split()[1], console.stdout.readline().strip()
        (file,) = folder.iterdir()
        assert handed == file.as_uri() and file.stat().st_mode & 0o777 == 0o600
        page.goto(handed, wait_until="commit")
        expect(page.get_by_text("The shop opens at nine.")).to_be_visible()
        assert console.stderr.readline().split()[1] != link and not file.exists()
        assert page.request.get(f"{page.url}?q=shop").ok
        console.terminate()
    assert {step["what"] for step in agent.replay()["steps"]} == {"wrote"}


def test_a_memory_is_found_and_retracted_by_keyboard_alone(agent, page):
    id = agent.remember("Jobs go through Celery.")["id"]
    page.goto("/health")
    page.keyboard.press("Tab")
    expect(page.get_by_role("link", name="Skip to the content")).to_be_focused()
    page.keyboard.press("/")
    expect(page.get_by_role("searchbox")).to_be_focused()
    page.keyboard.type("jobs a/b\n")
    expect(page.get_by_role("searchbox")).to_have_value("jobs a/b")
    page.get_by_role("link", name="Jobs go through Celery.").press("Enter")
    page.get_by_text("Retract…").press("Enter")
    expect(page.get_by_placeholder("Why")).to_be_focused()
    page.keyboard.type("We left Celery.\n")
    expect(page.get_by_role("status")).to_contain_text("Retracted")
    assert agent.show(id)["retraction"]["why"] == "We left Celery."


def test_the_graph_grows_and_shows_markup_as_text(agent, page):
    agent.link("api", "uses", "Redis")
    agent.link("Redis", "runs on", "cache-1")
    agent.remember(MARKUP, about=["Redis"])
    page.goto("/graph?id=api")
    nodes = page.locator("#nodes")
    expect(nodes).not_to_contain_text("cache-1")
    page.get_by_role("button", name="Expand Redis").press("Enter")
    expect(nodes).to_contain_text("Redis runs on cache-1")
    expect(nodes.get_by_role("link", name="<img src=x")).to_have_count(1)
    assert page.locator("#canvas canvas").count() and page.evaluate("window.ran") is None


@pytest.mark.slow
def test_it_fits_a_narrow_screen_and_keeps_the_chosen_theme(agent, page):
    long = "src/" + "a_very_long_name_" * 12 + ".py"
    id = agent.remember(f"See {long}.", session=long, key=long)["id"]
    agent.finding_report(long, key=long, value=long)
    page.set_viewport_size({"width": 360, "height": 700})
    light = page.evaluate("getComputedStyle(document.body).backgroundColor")
    page.get_by_role("button", name="light and dark").click()
    for path in (
        "/?q=see",
        f"/memories/{id}",
        "/inbox",
        "/sessions",
        "/graph",
        "/health",
        "/",
        "/memories",
    ):
        page.goto(path)
        assert page.evaluate("document.documentElement.scrollWidth") == 360, path
    assert page.evaluate("getComputedStyle(document.body).backgroundColor") != light
