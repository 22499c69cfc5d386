"""Rules from the prompt that states one to the moment at which it matters."""

import json

import pytest

import graphlore
from tests.features.sessions.agent import Agent, memories
from tests.remote.team_server import Server

ASKED = "Which library should parse the invoice dates?"
ADVICE = "I recommend moment for parsing and formatting the invoice dates."
RULE = "no, never use moment here, we use date-fns"
PROPER = "Use date-fns for dates, never moment."


def correct(agent, words=RULE):
    agent.prompt(ASKED)
    agent.stop(ADVICE)
    return agent.prompt(words)


def rules(lore):
    hits = lore.recall("moment date-fns pnpm npm imports", kind="rule")["hits"]
    return [(hit["text"], "captured" in hit["flags"]) for hit in hits]


def transcript(folder, session, *turns, day=1):
    lines = [
        {"type": speaker, "message": {"content": text}, "sessionId": session, "cwd": "/srv/shop"}
        | {"timestamp": f"2025-03-0{day}T10:0{minute}:00Z"}
        for minute, (speaker, text) in enumerate(turns)
    ]
    path = folder / f"{session}.jsonl"
    path.write_text("\n".join(map(json.dumps, lines)), encoding="utf-8")
    return path


def test_the_agent_is_asked_to_save_a_rule_and_its_version_replaces_the_captured_one(lore, agent):
    assert 'remember(kind="rule")' in correct(agent).context
    assert rules(lore) == [(RULE, True)]
    assert len(lore.remember(PROPER, kind="rule")["superseded"]) == 1
    assert rules(lore) == [(PROPER, False)]
    assert [hit["text"] for hit in lore.recall("invoice parsing formatting")["hits"]][:2] == [
        PROPER,
        ADVICE,
    ]


def test_the_brief_has_two_plain_captured_rules_after_all_that_is_confirmed(lore, agent):
    lore.remember("Money is stored as integer cents.", kind="decision")
    said = ["never push to main", "use pnpm, not npm", "always run the linter before you commit"]
    doubtful = "no, we bill the account for all invoices and not the person who pays"
    for prompt in [*said, doubtful]:
        agent.prompt(prompt)
    assert lore.recall("invoices account", kind="rule")["hits"][0]["text"] == doubtful
    stable, _, rest = lore.brief(format="text").partition("</memories>")
    assert "integer cents" in stable and "rule" not in stable
    assert [each for each in [*said, doubtful] if each in rest] == said[1:]


def test_a_sentence_that_gives_no_instruction_forbids_nothing(lore, agent, later):
    agent.stop("Done.")
    agent.prompt("no, the invoices belong to the account instead of stripe, that is our model")
    assert lore.recall("invoices account", kind="rule")["hits"]
    assert not later.before("Bash", command="npm install stripe").context


def test_a_correction_comes_for_the_subject_of_the_advice_that_it_rejected(model, agent, later):
    agent.prompt("how should we cache the product list")
    agent.stop("Redis would be a good fit for caching the product list, with a short TTL.")
    agent.prompt("ugh no. no redis, ops wont run it. keep it in process")
    assert "no redis" in later.prompt("add caching for the category list").context


def test_a_prompt_that_is_sent_again_with_more_words_leaves_one_rule(lore, agent):
    first = "never sort the imports by hand"
    longer = f"{first}, the formatter owns their order and grouping"
    agent.prompt(first)
    agent.prompt(longer)
    assert rules(lore) == [(longer, True)]


def test_a_common_verb_of_a_captured_rule_does_not_bring_it(model, agent, later):
    agent.prompt("we must not store the transient docs for implementation plans")
    assert not later.prompt("store the session cookie for thirty days").context


def test_the_update_of_a_rule_is_told_once_and_without_it(model, lore, agent, later):
    lore.remember("Releases go to Artifactory.", kind="rule")
    agent.prompt("Artifactory is being shut down, so releases go to GitHub Packages now")
    told = later.prompt("publish the release to artifactory").context
    assert told.count("GitHub Packages") == 1 and "go to Artifactory" not in told


def test_an_interjection_does_not_hide_a_rule(agent, later):
    agent.prompt("nah we dont use axios here, plain fetch is fine")
    assert "plain fetch" in later.before("Bash", command="npm i axios").context


def test_another_rule_replaces_nothing(lore, agent):
    agent.prompt(RULE)
    assert not lore.remember("Never push to main.", kind="rule")["superseded"]


def test_a_wish_for_this_time_and_pasted_words_are_not_kept(agent, home):
    assert not agent.prompt("From now on just give me the diff for this one").context
    assert not agent.prompt("always show me the diff first, at least until the demo").context
    assert not agent.prompt(f"<pasted_content>\n{RULE}\n</pasted_content>").context
    agent.stop("Always use tabs, not spaces.")
    assert not {memory["kind"] for memory in memories(home)} & {"rule", "decision"}


def test_a_rule_is_kept_once_the_agent_takes_its_change_back(lore, agent):
    agent.stop("Done.")
    agent.prompt("don't reformat the imports of this module")
    assert not rules(lore)
    agent.stop("I reverted that.")
    assert rules(lore) == [("don't reformat the imports of this module", True)]


def test_a_rule_said_twice_is_confirmed_and_its_reverse_replaces_it(lore, agent, later):
    agent.prompt("use pnpm, not npm")
    agent.prompt("use pnpm, not npm!")  # edited and sent again
    assert rules(lore) == [("use pnpm, not npm", True)]
    later.prompt("I told you to use pnpm, not npm")
    assert rules(lore) == [("I told you to use pnpm, not npm", False)]
    later.prompt("from now on use npm, not pnpm")
    assert rules(lore) == [("from now on use npm, not pnpm", True)]


def test_a_captured_rule_does_not_replace_a_pinned_one(lore, agent):
    lore.remember("Use pnpm, not npm.", kind="rule", pin=True)
    agent.prompt("ok use npm, not pnpm")
    assert set(rules(lore)) == {("Use pnpm, not npm.", False), ("ok use npm, not pnpm", True)}


def test_an_import_keeps_the_same_rule_once(store, lore, agent, home, tmp_path):
    turns = ("user", ASKED), ("assistant", ADVICE), ("user", RULE), ("user", f"{RULE}!")
    path = transcript(tmp_path, "old", *turns)
    assert lore.import_(path)["rules"] == 2
    lore.import_(path)
    lore.rebuild()
    assert rules(lore) == [(RULE, True)]
    sessions = [memory["session"] for memory in memories(home) if memory["kind"] == "rule"]
    assert sessions == ["old", "old"]  # the one that was sent again is only history


def test_a_home_from_before_gains_its_rules_at_the_next_start(lore, agent, later, monkeypatch):
    monkeypatch.setenv("GRAPHLORE_RULES", "off")
    assert not correct(agent).context and not rules(lore)
    monkeypatch.delenv("GRAPHLORE_RULES")
    later.start()
    assert rules(lore) == [(RULE, True)]


@pytest.mark.parametrize("forgotten", ["rule", "prompt", "advice"])
def test_forget_reaches_a_rule_and_it_does_not_come_back(lore, agent, home, tmp_path, forgotten):
    said = "no, never use that here"
    path = transcript(tmp_path, "old", ("assistant", ADVICE), ("user", said))
    lore.import_(path)
    hits = lore.recall("never use moment")["hits"]
    ids = {hit["kind"] if hit["kind"] != "turn" else hit["text"]: hit["id"] for hit in hits}
    lore.forget(ids[{"rule": "rule", "prompt": said, "advice": ADVICE}[forgotten]])
    lore.import_(path)
    agent.start()
    left = [memory["text"] for memory in memories(home) if memory]
    assert not any((ADVICE if forgotten == "advice" else said) in text for text in left)


RELATED = [
    "Parse the due dates in the export",
    "Should I install moment?",
    "Format the invoice dates as ISO",
    "which date library do we have",
]
UNRELATED = ["Fix the login redirect", "commit and push", "Bump the Docker image"]


@pytest.mark.parametrize("vectors", [False, True])
def test_corrected_advice_never_comes_without_its_correction(vectors, request, repository):
    if vectors:
        request.getfixturevalue("model")
    with graphlore.open() as lore:
        lore.remember("Use moment to format the dates of invoices.", kind="decision")
        correct(Agent(repository))
        assert "Use moment" not in lore.brief(format="text")
        for number, prompt in enumerate(RELATED):
            told = Agent(repository, f"day {number}").prompt(prompt).context
            assert told.count(RULE) == 1 and ADVICE not in told, prompt
            assert "Use moment" not in told.partition(RULE)[0]
            reply = lore.recall(prompt, format="text", max_tokens=1000)
            assert "moment" not in reply.partition(RULE)[0], prompt
    quiet = Agent(repository, "another day")
    assert not [prompt for prompt in UNRELATED if RULE in quiet.prompt(prompt).context]


def test_an_episode_with_corrected_advice_goes_beneath_the_correction(lore, agent):
    agent.prompt(RULE)
    lore.remember("Asked: fix the billing export. Added moment for it.", kind="episode")
    first, second, *_ = lore.recall("billing export")["hits"]
    assert (first["text"], second["flags"]) == (RULE, ["corrected"])
    assert "corrected" in lore.show(second["id"])["flags"]


def test_a_question_about_an_earlier_time_gets_no_later_rule(lore, agent):
    lore.remember("Use moment for dates.", at="2020-01-01")
    agent.prompt(RULE)
    (hit,) = lore.recall("dates", as_of="2021-01-01")["hits"]
    assert not hit["flags"]


def test_a_rule_is_shown_once_for_prompts_and_once_more_before_breaking_it(agent, later):
    agent.prompt(RULE)
    assert RULE not in later.prompt("wait a moment").context
    assert RULE in later.prompt("add date-fns").context
    assert RULE not in later.prompt("upgrade date-fns").context
    advice = later.before("Bash", command="cd web && npm install moment@2")
    assert RULE in advice.context and not advice.deny  # nobody has confirmed it
    assert not later.before("Bash", command="npm install moment").context


@pytest.mark.parametrize(
    ("rule", "breaking", "harmless"),
    [
        ("Use pnpm, not npm.", "npm test", ["pnpm install", "grep npm README.md"]),
        ("Never use moment.js.", "yarn add -D moment", ["npm uninstall moment", "git add moment"]),
        ("Use uv instead of pip.", "python -m pip install x", ["uv pip install x"]),
        ("Never force-push.", "git push -f origin x", ["git push", "echo force push"]),
        ("Don't push to main.", "git push origin main", ["git push origin fix"]),
        ("Use `python -m pytest`, not `pytest`.", "pytest -q", ["python -m pytest -q"]),
        ("Never run pytest with `-n`.", "pytest -n 2", ["pytest -q"]),
        ("Never use --force with git push.", "git push --force", ["rm -f x", "git push"]),
    ],
)
def test_a_confirmed_rule_stops_a_command_once(lore, agent, rule, breaking, harmless):
    lore.remember(rule, kind="rule")
    assert not any(any(agent.before("Bash", command=command)) for command in harmless)
    assert rule in agent.before("Bash", command=breaking).deny
    assert not any(agent.before("Bash", command=breaking))


@pytest.mark.parametrize(
    ("rule", "command"),
    [
        ("Do not add tests for private helpers.", "pytest tests"),
        ("Don't use git to discard my changes.", "git status"),
        ("Never run terraform unless I ask.", "terraform plan"),
    ],
)
def test_a_rule_with_a_condition_is_shown_and_stops_nothing(lore, agent, rule, command):
    lore.remember(rule, kind="rule")
    advice = agent.before("Bash", command=command)
    assert rule in advice.context and not advice.deny


def test_rules_about_files_and_occasions_come_before_the_call(lore, agent, repository):
    lore.remember("Never edit the files in generated/.", kind="rule")
    lore.remember("Bump the version with each change to api.py.", kind="rule")
    lore.remember("Always run the linter before committing.", kind="rule")
    path = str(repository / "src/generated/a.ts")
    assert not any(agent.before("Read", file_path=path))
    assert "Never edit" in agent.before("Edit", file_path=path).deny
    assert "Bump" in agent.before("Edit", file_path=str(repository / "src/api.py")).context
    assert "linter" in agent.before("Bash", command="git commit -m x").context


@pytest.mark.slow
def test_on_a_team_server_a_rule_is_private_until_it_is_saved(repository, tmp_path, monkeypatch):
    with Server(tmp_path, server="") as server:
        keys = {name: server.key(name) for name in ("ada", "bob")}

        def check(name, session):
            monkeypatch.setenv("GRAPHLORE_TOKEN", keys[name])
            agent = Agent(repository, session)
            agent.start()
            return agent.before("Bash", command="npm i moment")

        monkeypatch.setenv("GRAPHLORE_SERVER", server.url)
        monkeypatch.setenv("GRAPHLORE_TOKEN", keys["ada"])
        correct(Agent(repository))
        assert not any(check("bob", "second")) and RULE in check("ada", "third").context
        with graphlore.open() as lore:
            lore.remember(PROPER, kind="rule")
            assert rules(lore) == [(PROPER, False)]
            lore.import_(transcript(tmp_path, "old", ("user", "use pnpm, not npm")))
            assert ("use pnpm, not npm", True) in rules(lore)
