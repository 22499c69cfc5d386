"""An untidy question gets the graph's answer first, and the search's hits after it."""

from datetime import UTC, datetime

import pytest
from hypothesis import given
from hypothesis import strategies as st

import graphlore
from graphlore.features.answers.loose_questions import loose_readings
from graphlore.text.fence import to_json
from graphlore.text.tokens import count_tokens
from tests.remote.team_server import Server

NOW = datetime(2024, 6, 12, 9, tzinfo=UTC)
SECRET = "ghp_" + "k3Jx9QmZ7vTb2LwR8nYc5HdF1sGa6PeU4oXi"
DOORS = f'''"""Opening hours of the shop."""


def bolt():
    """Lock the entrance when an alarm rings. It logs in with {SECRET}."""
'''
WORKFLOW = f"""jobs:
  check:
    runs-on: macos-14
    steps:
      - run: ruff check . --token {SECRET}
"""


@pytest.fixture
def grown(shop):
    shop.git("tag", "v1.1.0", shop.hashes["Start"])
    shop.git("tag", "v1.2.0")
    shop.git("tag", "v1.2.0-rc.1", shop.hashes["Move"])
    shop.git("tag", "tools/v1.2.0")
    shop.git("tag", "nightly")
    files = {
        "tests/test_idle.py": "from idle import close_idle_connections\n",
        "tests/test_other.py": "import idle\n",
        "src/flags.py": 'def get_command_line(): return flag("dry-run")\n',
        "src/doors.py": DOORS,
        "Justfile": 'test *args="-x":\n    uv run pytest {{args}}\n',
        ".editorconfig": "[*.py]\nindent_style = tab\n",
        ".github/workflows/ci.yml": WORKFLOW,
        "compat/pool.py": "from pool import *\n",
        "pyproject.toml": '[project]\r\nrequires-python = ">=3.11"\r\nx = ["redis[ssl]>=5"]\r\n',
    }
    shop.save("Test the idle connections", "Cy Young", "2024-05-01", files)
    return shop


def learn(memory, shop):
    memory.import_(shop.root)
    memory.index()
    return memory


def lead(memory, question, field):
    reply = memory.recall(question)
    found = reply.get("lead") or reply.get("answer")
    assert found, question
    return found["summary"] if field == "summary" else [row[field] for row in found["rows"]]


def check_leads(memory, shop):
    tests = ["tests/test_idle.py", "tests/test_other.py"]
    for question, field, expected in [
        ("if i mess with idle.py what's likely to blow up", "source", tests),
        ("who's calling close_idle_connections atm", "file", ["src/idle.py", tests[0]]),
        ("got any tests for the idle stuff?", "file", tests),
        ("where do we close connections", "symbol", ["close_idle_connections"]),
        ("what does close_idle_connections return", "line", [1]),
        ("who should I ping about the pool", "author", ["Ada", "Bo"]),
        ("who's been working in tests/ mostly", "author", ["Cy Young"]),
        ("who's the main person behind this project", "author", ["Ada", "Cy Young", "Bo"]),
        ("what has young been up to", "commit", [shop.hashes["Test"]]),
        ("anything land since the last release?", "commit", [shop.hashes["Test"]]),
        ("which commit brought in --dry-run?", "commit", [shop.hashes["Test"]]),
        ("what does main.py pull in", "target", ["src/app.py", "src/pool.py"]),
        ("hm, why does pool.py line 6 do that", "commit", [shop.hashes["Wait"]]),
        ("which function locks the entrance on an alarm", "symbol", ["bolt"]),
        ("Young", "commit", [shop.hashes["Test"]]),
        ("how do I run the tests", "text", ['test *args="-x": uv run pytest {{args}}']),
        ("do we indent with tabs or spaces", "file", [".editorconfig"]),
        ("what operating system does CI run on", "text", ["jobs > check > runs-on: macos-14"]),
        ("which linter do we use", "line", [5]),
    ]:
        assert (question, lead(memory, question, field)) == (question, expected)
    text = memory.recall("what does doors.py do?", format="text")
    assert '"Opening hours of the shop."' in text
    assert "src/doors.py:4\n  Lock the entrance when an alarm rings." in text
    assert SECRET not in text + memory.recall("which linter do we use", format="text")
    assert "`just test`" in lead(memory, "how do I run the tests", "summary")
    assert "lead" not in memory.recall("where is the Limit support")  # not the variable LIMIT
    assert "lead" not in memory.recall("how do we test the payment flow")
    assert lead(memory, "which files churn the most", "file")[0] == "src/pool.py"
    assert "4 commits between v1.1.0 and it" in lead(memory, "what went into 1.2", "summary")
    assert "lead" not in memory.recall("do we support Python 1.2")
    assert lead(memory, "where do we get the command line", "file") == ["src/flags.py"]
    assert "lead" not in memory.recall("where are the command line options")
    assert "lead" not in memory.recall("any tests failing in pyproject")
    assert "answer" not in memory.recall("who did the idle code")  # a guess replaces no search
    assert lead(memory, "oldest python we still support?", "summary") == (
        'pyproject.toml:2 has requires-python = ">=3.11"'
    )
    assert 'pyproject.toml:3 has x = ["redis' in lead(memory, "which redis are we on", "summary")
    assert " by Ada in " in memory.recall("who thought replicas wake slowly?", format="text")
    assert " by Ada" not in memory.recall("do replicas wake slowly?", format="text")
    assert " in db.py (gone)" in memory.recall("replicas wake slowly", format="text")
    assert "gone" not in memory.recall("Split the pool")["hits"][0]["commit"]
    memory.remember("Carts moved last week.", facts=[["Checkout", "stores in", "Valkey"]])
    assert lead(memory, "what does checkout store in?", "target") == ["Valkey"]
    text = memory.recall("what happened to old.py", format="text")
    assert text.startswith("<memories>\nold.py no longer exists.")
    assert "\nThe search finds:\n" in text


def test_leads_on_each_store(grown, memory):
    check_leads(learn(memory, grown), grown)


def test_leads_through_a_team_server(grown, tmp_path):
    with Server(tmp_path) as server, server.open(server.key("ada")) as ada:
        check_leads(learn(ada, grown), grown)


def test_a_lead_leaves_the_hits_alone_and_keeps_to_the_budget(grown):
    question = "is anybody still using idle.py or can i delete it"
    with graphlore.open() as memory, graphlore.open(exact_answers=False) as plain:
        note = learn(memory, grown).remember("Keep idle.py: the nightly job is using it.")["id"]
        ids = [[hit["id"] for hit in each.recall(question)["hits"]] for each in (memory, plain)]
        assert ids[0] == ids[1]
        for budget in (60, 400, 450):
            text = memory.recall(question, max_tokens=budget, format="text")
            assert count_tokens(text) <= budget
            assert (note in text, "imports src/idle.py" in text) == (True, budget >= 400)
            assert count_tokens(to_json(memory.recall(question, max_tokens=budget))) <= budget
        assert "lead" not in memory.recall(question, tags=["ops"])


def test_indexed_code_is_never_said_to_be_unknown(grown):
    with graphlore.open() as memory:
        memory.index()
        text = memory.recall("explain close_idle_connections", format="text")
        assert "src/idle.py:1" in text
        assert "Nothing" not in text


def test_of_namesakes_only_one_that_dwarfs_the_others_is_chosen(grown):
    with graphlore.open() as memory:
        answer = learn(memory, grown).recall("who knows pool.py")["answer"]
        assert answer["file"] == "src/pool.py"
        assert answer["summary"].startswith("pool.py could be compat/pool.py, src/pool.py.")


def test_the_latest_word_on_a_subject_comes_first(shop):
    for day, subject in enumerate(["Adopt nose on 3.9", "Drop 3.4 and 2.9", "Remove 3.9"], 1):
        shop.save(subject, "Ada", f"2024-05-0{day}", {"tox.ini": subject})
    shop.save("Replace nose with pytest", "Ada", "2024-05-09", {"tests/test_browser.py": "x = 1"})
    with graphlore.open() as memory:
        learn(memory, shop)
        assert lead(memory, "when did we drop 3.9", "text") == ["Remove 3.9"]
        expected = [shop.hashes["Replace"], shop.hashes["Adopt"]]
        assert lead(memory, "do we still use nose?", "commit") == expected
        assert "the text of no file." in lead(memory, "do we still use nose?", "summary")
        assert lead(memory, "where are the browser tests", "file") == ["tests/test_browser.py"]


def test_the_files_of_another_repository_are_not_called_gone(shop, tmp_path):
    other = type(shop)(tmp_path / "other")
    other.write({"till.py": "x = 1"})
    other.git("init", "-q")
    other.save("Count the coins", "Bo", "2024-05-01")
    with graphlore.open() as memory:
        learn(memory, shop).import_(other.root)
        assert " in till.py]" in memory.recall("count the coins", format="text")


def test_ignored_files_give_no_lead(grown):
    grown.write({".graphloreignore": "pyproject.toml\nsrc/idle.py\n.editorconfig\n"})
    with graphlore.open() as memory:
        learn(memory, grown)
        for question in (
            "oldest python we support",
            "where do we close idle connections",
            "do we indent with tabs",
        ):
            assert "lead" not in memory.recall(question)


@pytest.mark.parametrize(
    "text", ["how do i pay", "what is our retry policy", "should we use redis"]
)
def test_a_question_with_no_cue_has_no_loose_reading(text):
    assert not list(loose_readings(text, NOW))


WORDS = "who where tests a.py a.py:3 a/b/ `x` ` ` Ada 1.2 since last release python what has done"


@given(st.lists(st.sampled_from([*WORDS.split(), "n't", "between"]) | st.text(max_size=4)))
def test_any_words_can_be_read(words):
    found = loose_readings(" ".join(words), NOW)
    assert all(each.is_loose and all(name.strip() for name in each.names) for each in found)
