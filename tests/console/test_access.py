"""Who gets in, and what they may see and change."""

import re
import ssl

from hypothesis import given
from hypothesis import strategies as st

from certs.make import make_certificates
from graphlore.console.pages import CHANGES, PAGES
from graphlore.console.request import within_console
from graphlore.remote.keyring import Keyring
from tests.console.site import Visitor, serving, words
from tests.processes import git
from tests.remote.team_server import Server


def test_no_page_or_change_is_open_to_a_stranger(agent, site):
    id, stranger = agent.remember("The launch is on Friday.")["id"], site.stranger()
    answers = [stranger.get(path.format(id=id)) for path in PAGES]
    answers += [stranger.post(path.format(id=id)) for path in CHANGES]
    answers += [stranger.get("/enter?code=é"), stranger.post("/sign-in", data={"key": "guess"})]
    assert {answer.status_code for answer in answers} == {401}
    assert agent.status()["events"] == 2


def test_a_link_works_once_and_ends_with_the_first_key(site):
    link, visitor = site.authenticator.link, site.by_link()
    assert "has been used" in words(site.stranger().get(link))
    assert visitor.get(link).status_code == 200  # a reload does no harm
    site.keyring.create("alice", "read", None)
    assert visitor.get("/").status_code == 401
    assert site.stranger().get(site.authenticator.link).status_code == 401


def test_another_site_can_change_and_read_nothing(agent, site, visitor):
    id, token = agent.remember("It stands.")["id"], {"csrf": visitor.csrf}
    for path in CHANGES:
        for form in ({}, {"csrf": site.by_link().csrf}):
            assert visitor.post(path.format(id=id), data=form).status_code == 403
    for origin in ("https://example.org", "http://127.0.0.1:1", "null"):
        sent = visitor.post(f"/memories/{id}/retract", data=token, headers={"Origin": origin})
        assert sent.status_code == 403
    assert visitor.get("/", headers={"Host": "example.org"}).status_code == 421
    assert agent.status()["events"] == 2
    policy = visitor.get("/").headers["Content-Security-Policy"]
    assert "default-src 'none'" in policy and "unsafe" not in policy


@given(st.text("/\\\t\n a.:?", max_size=6))
def test_a_form_leads_back_only_into_the_console(address):
    as_a_browser_reads_it = re.sub("[\t\n]", "", within_console(address)).replace("\\", "/")
    assert re.match("/(?!/)", as_a_browser_reads_it)


def test_a_read_key_has_no_buttons_and_changes_nothing(agent, site):
    ids = {"memories": agent.remember("It stands.")["id"], "tasks": agent.task_add("Work")["id"]}
    ids["findings"], events = agent.finding_report("Seen.")["id"], agent.status()["events"]
    reader = site.by_key("alice", "read")
    for path in (
        "/memories/{memories}",
        "/memories/{memories}/correct",
        "/tasks/{tasks}",
        "/inbox",
    ):
        page = reader.get(path.format_map(ids))
        assert page.status_code == 200
        assert re.findall(r'method="post" action="([^"]*)"', page.text) == ["/sign-out"]
    form = {"csrf": reader.csrf, "back": "/", "text": "It fell.", "verdict": "reject"}
    for path in CHANGES:
        refused = reader.post(path.format(id=ids.get(path.split("/")[1])), data=form)
        assert refused.status_code in (400, 403) or "cannot see" in words(refused), path
    assert agent.status()["events"] == events


def test_a_key_sees_only_its_projects_and_no_private_memory(agent, site):
    said = {"about": ["launch", "zanzibar.py"], "session": "zanzibar", "pin": True}
    hidden = [
        agent.remember("The launch is in Zanzibar.", private=True, **said)["id"],
        agent.remember("The launch left Zanzibar.", project="zanzibar", **said)["id"],
    ]
    agent.remember("The launch is public.", about=["launch"])
    agent.remember("The blog is static.", project="blog")
    alice = site.by_key("alice", "admin", ("test", "blog"))
    assert "The blog is static." in alice.read("/", project="blog")
    assert "The launch is public." in alice.read("/graph", id="launch")
    for path in PAGES:
        for id in hidden:
            for query in ({}, {"q": "launch", "id": "launch", "history": "1"}, {"id": id}):
                page = alice.get(path.format(id=id), params=query)
                assert page.status_code < 500 and "zanzibar" not in page.text.lower(), path
    other, absent = (alice.get("/", params={"project": name}) for name in ("zanzibar", "absent"))
    assert other.status_code == 404
    assert other.text.replace("zanzibar", "absent") == absent.text


def test_a_key_signs_its_changes_and_ends_when_revoked(agent, site):
    id, alice, bob = agent.remember("It stands.")["id"], site.by_key("alice"), site.by_key("bob")
    alice.submit(f"/memories/{id}/retract", f"/memories/{id}")
    assert agent.show(id)["retraction"]["agent"] == "alice"
    site.keyring.revoke("alice")
    assert alice.get("/").status_code == 401
    cookies = dict(bob.cookies)
    bob.submit("/sign-out", "/")
    bob.cookies = cookies
    assert bob.get("/").status_code == 401


def test_a_team_server_serves_it_and_a_local_console_can_use_that_server(tmp_path, folder):
    authority = make_certificates(tmp_path / "certs")
    certificate, key = (authority.parent / "bolt" / name for name in ("public.crt", "private.key"))
    server = Server(tmp_path, "--tls-cert", certificate, "--tls-key", key, ca=authority)
    token = server.key("alice")
    with server, server.open(token, server_ca=authority) as alice:
        own = alice.finding_report("The cache is cold.")["id"]
        visitor = Visitor(server.url, ssl.create_default_context(cafile=authority))
        assert "Your key" in words(visitor.get("/inbox"))
        entered = visitor.post("/sign-in", data={"key": f" {token}\n", "back": "/inbox"})
        cookie = entered.history[0].headers["Set-Cookie"]
        assert all(word in cookie for word in ("HttpOnly", "SameSite=lax", "Secure"))
        assert token not in cookie and "It is your own" in words(entered)
        assert "your own" in words(visitor.submit(f"/findings/{own}", "/inbox", verdict="approve"))
        assert visitor.post("/api", json={"verb": "status"}).status_code == 401  # not by a cookie

        id = alice.remember("The shop opens at nine.", about=["shop"])["id"]
        (folder / "hours.py").write_text("OPENS = 9\n")
        for command in (["init"], ["add", "."], ["commit", "-m", "Begin"]):
            git(folder, *command)
        with serving(folder, server_ca=authority, **server.settings(token)) as local:
            beside = local.by_link()
            for path in ("/", "/?q=shop", "/memories", "/graph?id=shop", f"/memories/{id}"):
                assert "opens at nine" in beside.read(path)
            assert "The cache is cold." in beside.read("/inbox")
            page = f"/memories/{id}/correct"
            corrected = words(beside.submit(page, page, text="hours.py has the hours."))
            assert "hours.py unchanged" in corrected and "Written byalice" in corrected
            assert "Intact" in beside.read("/health")
            Keyring(server.home).revoke("alice")
            refused = words(beside.get("/"))
            assert "Your key no longer works" in refused and "bug" not in refused
