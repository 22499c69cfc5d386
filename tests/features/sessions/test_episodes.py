"""Episodes, from hooks and from transcripts."""

import json
from datetime import UTC, datetime, timedelta

import pytest

import graphlore
from tests.features.sessions import transcripts
from tests.features.sessions.agent import Agent, memories
from tests.remote.team_server import Server, files_holding

OLD = "def total(cart):\n    return round(sum(cart), 2)"
TRIED = "def total(cart):\n    return float(sum(cart))"
NEW = "def total(cart):\n    return sum(cart).quantize(CENT)"
ANSWER = (
    "Perfect! All tests pass.\n\n## Root cause\nFloats lose half a cent when they are rounded.\n\n"
    "## Fix\nPrices are now summed as decimals throughout.\n\nWant me to commit this?"
)
CARD = """\
Asked: Invoices are off by one cent for large carts.
Cause: Floats lose half a cent when they are rounded.
Result: Prices are now summed as decimals throughout.
Changed: shop/cart.py (total)
Dropped: `return float(sum(cart))` in shop/cart.py
Verified: `pytest -q`
Commit: 1a2b3c4 Sum prices as decimals"""


def edit(old, new, path="shop/cart.py"):
    return "Edit", {"file_path": f"/work/shop/{path}", "old_string": old, "new_string": new}, "ok"


STORY = [
    ("user", "<!-- Describe the bug -->\nInvoices are off by one cent for large carts."),
    ("assistant", "Now let me peruse the cart."),
    edit(OLD, TRIED),
    ("Bash", {"command": "pytest -q"}, "Exit code 1\nRoundingError: 0.30000004"),
    edit(TRIED, OLD),
    edit(OLD, NEW),
    ("Bash", {"command": "cd /work/shop && pytest -q 2>&1 | tail -3"}, "4 passed in 0.1s"),
    ("assistant", ANSWER),
    ("user", "yes, commit"),
    ("Bash", {"command": "git commit -am x"}, "[main 1a2b3c4] Sum prices as decimals"),
    ("assistant", "Committed."),
    ("user", "The newsletter footer shows a stale copyright year."),
    edit("2019", "{{ year }}", "mail/footer.html"),
    ("assistant", "The footer takes its year from the clock. You still need to deploy it."),
]


def write_transcript(path, story=STORY):
    def messages():
        for number, (who, said, *output) in enumerate(story):
            if not output:
                yield who, said
                continue
            yield (
                "assistant",
                [{"type": "tool_use", "id": f"t{number}", "name": who, "input": said}],
            )
            result = {"tool_use_id": f"t{number}", "content": output[0]}
            yield "user", [{"type": "tool_result", "is_error": "Exit" in output[0]} | result]

    start, common = datetime(2026, 3, 1, tzinfo=UTC), {"sessionId": "first", "cwd": "/work/shop"}
    lines = [
        common
        | {"type": who, "message": {"content": content}}
        | {"timestamp": (start + timedelta(seconds=number)).isoformat()}
        for number, (who, content) in enumerate(messages())
    ]
    path.write_text("".join(f"{json.dumps(line)}\n" for line in lines), "utf-8")
    return path


@pytest.fixture
def transcript(tmp_path):
    return write_transcript(tmp_path / "first.jsonl")


def play(agent, transcript, until=None):
    """Post the hooks' events, which the next call takes in, and date the transcript by them."""
    events = list(transcripts.events(transcript, agent.folder))[:until]
    _, *times = (agent.post(name, **fields).at for name, fields in events)
    times.insert(1, times[1])  # the narration, which no hook reports
    lines = map(json.loads, transcript.read_text("utf-8").splitlines())
    dated = (
        line | {"timestamp": datetime.fromtimestamp(at, UTC).isoformat()}
        for line, at in zip(lines, times, strict=False)
    )
    transcript.write_text("".join(f"{json.dumps(line)}\n" for line in dated), "utf-8")


def episodes(lore):
    hits = lore.recall("asked changed", kind="episode")["hits"]
    return sorted((lore.show(hit["id"]) for hit in hits), key=lambda episode: episode["at"])


def test_the_edits_of_a_subagent_in_the_sessions_own_transcript_count(lore, transcript):
    lines = list(map(json.loads, transcript.read_text("utf-8").splitlines()))
    for line in lines:
        if isinstance(line["message"]["content"], list):
            nested = {"type": line["type"], "message": line.pop("message")}
            line |= {"type": "progress", "data": {"agentId": "a1", "message": nested}}
    transcript.write_text("".join(f"{json.dumps(line)}\n" for line in lines), "utf-8")
    lore.import_(transcript)
    assert episodes(lore)[0]["text"] == CARD


def test_a_later_session_leaves_an_imported_episode_as_it_is(lore, agent, later, tmp_path):
    story = [("user", "Implement the following plan:\n# Sum prices as decimals"), *STORY[1:11]]
    agent.prompt("yes, commit")  # by the hook's clock, long after the transcript's
    lore.import_(write_transcript(tmp_path / "first.jsonl", story))
    imported = episodes(lore)
    later.start()
    assert episodes(lore) == imported and "Commit: 1a2b3c4" in imported[0]["text"]


def test_each_task_of_a_transcript_becomes_a_card(store, lore, transcript):
    assert lore.import_(transcript)["episodes"] == 2
    cents, footer = episodes(lore)
    assert cents["text"] == CARD
    assert cents["meta"]["files"] == ["shop/cart.py"] and cents["meta"]["commits"] == ["1a2b3c4"]
    assert footer["meta"]["open"] == "You still need to deploy it."
    names = {each["name"] for each in cents["neighbours"] if each["relation"] == "MENTIONS"}
    assert {"shop/cart.py", "total"} <= names
    cited = {each["id"] for each in cents["neighbours"] if each["relation"] == "DERIVED_FROM"}
    assert cited == set(cents["meta"]["turns"]) and len(cited) == 4

    assert [hit["text"] for hit in lore.recall("quantize")["hits"]][:1] == [CARD]
    assert "peruse" not in str(lore.recall("peruse the cart")["hits"])
    assert cents["turns"][1]["text"] == "Now let me peruse the cart."

    assert lore.show(cents["id"], format="text").count("yes, commit") == 1

    again = lore.import_(transcript)
    assert again["imported"] == 0 and "episodes" not in again


def test_hooks_give_the_same_episodes_and_an_import_adds_none(agent, lore, transcript):
    play(agent, transcript)
    captured = episodes(lore)
    assert len(captured) == 2 and captured[0]["text"] == CARD
    assert "episodes" not in lore.import_(transcript)
    assert [each["id"] for each in episodes(lore)] == [each["id"] for each in captured]


def test_prompts_that_a_hook_dated_otherwise_stay_with_their_work(agent, later, lore, transcript):
    for who, said, *_ in STORY:
        if who == "user":
            agent.post("UserPromptSubmit", prompt=said)
    assert lore.import_(transcript)["episodes"] == 2
    later.start()
    assert "episodes" not in lore.import_(transcript)
    cents, footer = episodes(lore)
    assert cents["text"] == CARD and footer["at"].startswith("2026-03-01")


def test_a_killed_session_gets_its_episode_at_the_next_start(agent, later, lore, transcript):
    play(agent, transcript, until=6)
    assert not episodes(lore)
    later.start()
    (episode,) = episodes(lore)
    assert episode["meta"]["open"] == "`pytest -q` fails: RoundingError: 0.30000004"


@pytest.mark.parametrize("source", ["hooks", "import"])
def test_an_older_home_gains_episodes(source, agent, later, transcript, monkeypatch, home):
    monkeypatch.setenv("GRAPHLORE_EPISODES", "false")
    with graphlore.open() as lore:
        play(agent, transcript) if source == "hooks" else lore.import_(transcript)
        assert not episodes(lore)
        for speaker in ("user", "assistant"):
            lore.remember("Plain talk of a cart.", kind="turn", speaker=speaker, session="chat")
    monkeypatch.delenv("GRAPHLORE_EPISODES")
    later.start()
    with graphlore.open() as lore:
        cents, _ = episodes(lore)
        assert "Cause: Floats" in cents["text"] and cents["meta"]["files"] == ["shop/cart.py"]
        assert "peruse" not in str(lore.recall("peruse the cart")["hits"])
    count = len(memories(home))
    Agent(agent.folder, "third").start()
    assert len(memories(home)) == count


@pytest.mark.parametrize("what", ["first turn", "narration", "episode", "session"])
def test_a_forgotten_episode_never_returns(what, later, lore, transcript, home):
    lore.import_(transcript)
    cents, footer = episodes(lore)
    if what == "session":
        lore.forget(session="first")
    else:
        turns = [turn["id"] for turn in cents["turns"]]
        lore.forget({"first turn": turns[0], "narration": turns[1], "episode": cents["id"]}[what])
    lore.import_(transcript)
    later.start()
    assert [each["id"] for each in episodes(lore)] == [footer["id"]] * (what != "session")
    assert "quantize" not in str(memories(home))


def test_forgetting_a_tool_call_erases_every_version_of_its_episode(agent, lore, transcript, home):
    play(agent, transcript)
    (commit,) = [each for each in lore.calls()["calls"] if "commit" in each.get("command", "")]
    lore.forget(commit["id"])
    kept = [body for body in memories(home) if body and body["kind"] == "episode"]
    assert len(kept) == 1 and "footer" in kept[0]["text"]


@pytest.mark.parametrize("is_commit_first", [True, False])
def test_its_commit_and_its_errors_lead_to_an_episode(is_commit_first, store, lore, transcript):
    def commit():
        meta = {"hash": "1a2b3c4".ljust(40, "0")}
        return lore.remember("Use decimals", kind="commit", at="2026-03-01", meta=meta)["id"]

    first = commit() if is_commit_first else None
    lore.import_(transcript)
    commit_id, episode_id = first or commit(), episodes(lore)[0]["id"]
    assert {each["id"] for each in lore.show("1a2b3c4")["neighbours"]} == {commit_id, episode_id}
    assert episode_id in {each["id"] for each in lore.show("RoundingError")["neighbours"]}


def test_the_text_of_a_file_of_secrets_is_no_evidence(agent, lore, tmp_path, home):
    names = ".env", "db_password.txt", "secrets/stripe", "config/master.key", ".vault-token"
    edits = [edit("MODE=a", "MODE=hunter", name) for name in names]
    story = [STORY[0], *edits, edit("a", "lexeme", "secrets/token.py"), STORY[-1]]
    transcript = write_transcript(tmp_path / "env.jsonl", story)
    lore.import_(transcript)
    play(Agent(agent.folder, "other"), transcript)
    assert len(episodes(lore)) == 2 and not files_holding(home / "projects", "hunter")
    assert files_holding(home / "projects", "lexeme")


def test_on_a_team_server_an_episode_is_as_private_as_its_turns(agent, transcript, monkeypatch):
    with Server(transcript.parent, server="") as server:
        monkeypatch.setenv("GRAPHLORE_SERVER", server.url)
        monkeypatch.setenv("GRAPHLORE_TOKEN", server.key("ada"))
        play(Agent(agent.folder), transcript)
        with graphlore.open() as ada:
            ada.import_(transcript)
            own = episodes(ada)
            assert [each["private"] for each in own] == [True, True] and own[0]["text"] == CARD
        monkeypatch.setenv("GRAPHLORE_TOKEN", server.key("bob"))
        with graphlore.open() as bob:
            assert episodes(bob) == []
