import pytest

import graphlore
from tests.features.sessions.agent import Agent
from tests.processes import git

OLD = "Releases go to Artifactory."
NEW = "Artifactory is being shut down, so we publish to GitHub Packages now."
LAST = "We moved from GitHub Packages to Nexus."


def shown(reply):
    return [(hit["text"], hit["flags"]) for hit in reply["hits"]]


def test_the_newer_value_comes_first_and_the_older_is_flagged(model, memory):
    old, new = "Tokens expire after 15 minutes", "Tokens expire after 60 minutes"
    memory.remember(old)
    memory.remember(new)
    for query in ("When do tokens expire?", "Do tokens expire after 15 minutes?"):
        assert shown(memory.recall(query)) == [(new, []), (old, ["outdated"])]
    lines = memory.recall("When do tokens expire?", format="text").splitlines()
    assert lines[1].endswith(new)
    assert lines[2].endswith(f"outdated] {old}")
    assert shown(memory.recall("tokens expire 15 minutes", limit=1)) == [(new, [])]


def test_later_means_the_time_of_the_fact_not_of_its_arrival(notes):
    for minutes, at in ((30, "2024-06-01"), (60, "2024-09-01"), (15, "2024-01-01")):
        notes.remember(f"Tokens expire after {minutes} minutes", at=at)
    hits = notes.recall("tokens expire")["hits"]
    assert [hit["text"][20:22] for hit in hits] == ["60", "30", "15"]
    assert [hit["flags"] for hit in hits] == [[], ["outdated"], ["outdated"]]
    assert shown(notes.recall("tokens expire", as_of="2024-02-01"))[0][1] == []
    assert "15" in notes.recall("When did tokens expire in January 2024?")["hits"][0]["text"]


def test_facts_that_merely_look_alike_are_left_alone(notes):
    notes.remember("Access tokens expire after 15 minutes.")
    notes.remember("Refresh tokens expire after 30 days.")
    notes.remember("The tokens timeout is 5 seconds.", about=["api"])
    notes.remember("The tokens timeout is 9 seconds.", about=["worker"])
    assert [flags for _, flags in shown(notes.recall("tokens"))] == [[]] * 4


def test_a_retracted_value_outdates_nothing(notes):
    notes.remember("Tokens expire after 15 minutes")
    notes.retract(notes.remember("Tokens expire after 60 minutes")["id"])
    flags = [flags for _, flags in shown(notes.recall("tokens", history=True))]
    assert sorted(flags) == [[], ["retracted"]]


def test_it_can_be_switched_off():
    with graphlore.open(signals_off="outdated") as notes:
        notes.remember("Tokens expire after 15 minutes")
        notes.remember("Tokens expire after 60 minutes")
        assert [flags for _, flags in shown(notes.recall("tokens"))] == [[], []]


def test_the_newer_fact_comes_first_though_only_the_older_matches(notes):
    notes.remember(OLD, kind="decision")
    notes.remember("Release notes go to the wiki.", kind="decision")
    notes.remember(NEW)
    found = shown(notes.recall("releases", kind="decision"))
    assert found[found.index((NEW, [])) + 1] == (OLD, ["outdated"])
    assert ("Release notes go to the wiki.", []) in found
    for budget in range(40, 140, 10):
        asked = {"max_tokens": budget, "format": "text"}
        for text in (notes.recall("Where do releases go?", **asked), notes.brief(**asked)):
            assert "Artifactory is being" in text.partition("Releases go")[0] or OLD not in text


def test_an_update_that_was_itself_updated_comes_after_the_last(notes):
    for text in (OLD, NEW, LAST):
        notes.remember(text)
    assert shown(notes.recall("releases")) == [(LAST, []), (NEW, ["outdated"]), (OLD, ["outdated"])]


def test_an_update_is_not_shown_to_others_if_private_nor_once_forgotten(notes):
    notes.remember(OLD)
    id = notes.remember(NEW, private=True)["id"]
    assert shown(notes.recall("releases"))[0] == (NEW, [])
    with graphlore.open(agent="another") as other:
        assert shown(other.recall("releases")) == [(OLD, [])]
    notes.forget(id)
    assert shown(notes.recall("releases")) == [(OLD, [])]
    assert notes.doctor()["ok"]


@pytest.mark.parametrize("said", [NEW, f"We decided that {NEW}"])
def test_hooks_give_what_the_user_said_since_a_captured_decision(said, tmp_path, monkeypatch):
    git(tmp_path / "shop", "init", "--initial-branch=main")
    monkeypatch.chdir(tmp_path / "shop")
    Agent(tmp_path / "shop", "one").prompt("We decided that nightly releases go to Artifactory.")
    Agent(tmp_path / "shop", "two").prompt(said)
    started = Agent(tmp_path / "shop", "three").start().context
    prompted = Agent(tmp_path / "shop", "four").prompt("Where do nightly releases go?").context
    for context in (started, prompted):
        assert "GitHub Packages" in context.partition("nightly releases go")[0]


def test_a_hook_gives_the_last_of_several_updates_that_no_search_found(tmp_path, monkeypatch):
    git(tmp_path / "shop", "init", "--initial-branch=main")
    monkeypatch.chdir(tmp_path / "shop")
    with graphlore.open() as notes:
        for text in ("Nightly releases go to Artifactory.", NEW, LAST):
            notes.remember(text)
    monkeypatch.setenv("GRAPHLORE_SIGNALS_OFF", "traversal")
    assert LAST in Agent(tmp_path / "shop", "one").prompt("Where do nightly releases go?").context


def test_advice_that_a_rule_quotes_outdates_nothing(notes):
    notes.remember(OLD)
    advice = "That is slow. We moved from Artifactory to Nexus. Done."
    notes.remember(f"No, never do that (in reply to: “{advice}”)", kind="rule")
    assert shown(notes.recall("releases")) == [(OLD, [])]


def test_an_outdated_rule_comes_after_its_update_and_stops_nothing(tmp_path, monkeypatch):
    git(tmp_path / "shop", "init", "--initial-branch=main")
    monkeypatch.chdir(tmp_path / "shop")
    with graphlore.open() as notes:
        rule = notes.remember("Use yarn for installs. Never use pnpm.", kind="rule")["id"]
        assert Agent(tmp_path / "shop", "one").before("Bash", command="pnpm install").deny
        Agent(tmp_path / "shop", "two").prompt("we moved from yarn to pnpm. Is the build green?")
        advice = Agent(tmp_path / "shop", "three").before("Bash", command="pnpm install")
        assert not advice.deny
        for text in (advice.context, notes.show(rule, format="text")):
            assert text.index("we moved from yarn") < text.index("outdated] Use yarn")


def test_an_earlier_turn_is_outdated_too(notes):
    notes.remember(OLD, kind="turn", session="one", speaker="assistant")
    notes.remember(NEW, kind="turn", session="two", speaker="user")
    assert shown(notes.recall("releases")) == [(NEW, []), (OLD, ["outdated"])]


def test_what_is_known_of_a_file_is_the_update(notes):
    notes.remember(OLD, kind="decision", about="release.py")
    notes.remember(NEW)
    assert NEW in notes.show("release.py", format="text").partition(OLD)[0]
    notes.remember("Add the release script", kind="commit", about="release.py")  # it has a card now
    assert NEW in notes.show("release.py", format="text").partition(OLD)[0]
