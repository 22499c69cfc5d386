"""What people and models type is read for its evident meaning, or refused with the reason."""

import json
import time
from datetime import UTC, datetime, timedelta

import pytest
from click.testing import CliRunner

from graphlore import InvalidInput
from graphlore.catalog import CATALOG
from graphlore.cli.app import app
from graphlore.features.memory.recall import Recall
from graphlore.features.memory.remember import Remember
from graphlore.runtime.verb import parse, parse_stored
from tests.remote.team_server import Server

EVENING = "2026-03-10T18:00-07:00"


@pytest.fixture
def machine_in(monkeypatch):
    if not hasattr(time, "tzset"):
        pytest.skip("this system cannot change a process's time zone")

    def move(zone):
        monkeypatch.setenv("TZ", zone)
        time.tzset()

    yield move
    monkeypatch.undo()
    time.tzset()


@pytest.mark.parametrize("placeholder", ["", " ", "null", "None", "undefined", "N/A", "<none>"])
def test_a_placeholder_is_unset_in_every_argument(placeholder):
    optional = Remember.model_fields.keys() - {"text"}
    given = dict.fromkeys(optional, placeholder) | {"text": "null"}
    assert parse(Remember, given) == Remember(text="null")
    listed = {"text": "x", "about": [placeholder, None], "supersedes": [placeholder]}
    assert parse(Remember, listed) == Remember(text="x")


def test_a_placeholder_key_replaces_nothing(memory, tmp_path):
    memory.remember("Jobs go through Celery.", key="null")
    assert memory.remember("Logs are JSON.", key="null", kind="", at="")["superseded"] == []
    typed = CliRunner().invoke(app, ["remember", "Tabs are banned.", "--key", "null", "--ttl", ""])
    assert typed.exit_code == 0
    (path := tmp_path / "notes.jsonl").write_text(
        json.dumps({"text": "CI is slow.", "key": "null"})
    )
    memory.import_(path)
    assert len(memory.brief()["hits"]) == 4


@pytest.mark.parametrize(
    ("verb", "typed", "meant"),
    [
        ("recall", {"query": "x", "cues": {"branch": "", "tool": None}}, {"cues": {}}),
        ("show", {"id": "@src/a.py"}, {"id": "src/a.py"}),
        ("feedback", {"id": "x", "verdict": "Helpful"}, {"verdict": "helpful"}),
        ("finding_review", {"accept": "[abcdefghjkmn]: true"}, {"accept": ("abcdefghjkmn: true",)}),
        ("forget", {"source": "@notes.md"}, {"source": "@notes.md"}),
        ("export_destroy", {"file": "x", "id": "null"}, {"id": ("null",)}),  # not every record
    ],
)
def test_other_verbs_read_arguments_alike(verb, typed, meant):
    assert parse(CATALOG.verbs[verb].arguments, typed).model_dump(include=set(meant)) == meant


def test_none_stays_where_it_is_a_value():
    claim = {"text": "No cache is used.", "key": "cache", "value": "none"}
    assert parse(CATALOG.verbs["finding_report"].arguments, claim).value == "none"
    with pytest.raises(InvalidInput, match="id: is required"):
        parse(CATALOG.verbs["forget"].arguments, {"entity": "null"})


def test_a_stored_memory_is_copied_as_it_is():
    stored = {"text": "x", "key": "null", "about": ["a.py, b.py"], "ttl": 30.0}
    copy = parse_stored(Remember, stored)
    assert (copy.key, copy.about, copy.ttl) == ("null", ("a.py, b.py",), timedelta(seconds=30))


def test_an_id_may_be_typed_as_replies_show_it(memory):
    first, second = (memory.remember(text)["id"] for text in ("Jobs use Celery.", "Redis is up."))
    line = memory.recall("Celery", format="text").splitlines()[1]
    for typed in (f"[{first}]", f"`{first}`", f"id: {first}", f"#{first}", first.upper(), line):
        assert memory.show(typed)["id"] == first
    memory.link(f"[{first}]", "depends-on", f"[{second}]")
    assert second in [each["id"] for each in memory.show(first)["neighbours"]]
    newer = memory.remember("Jobs use SQS.", supersedes=f"[{first}], [{second}]")
    assert newer["superseded"] == [first, second]
    assert memory.retract(f"[{newer['id']}]")["id"] == newer["id"]


@pytest.mark.parametrize(
    ("typed", "meant"),
    [
        ("@src/auth/jwt.py", ["src/auth/jwt.py"]),
        ("src/a.py, @src/b.py,", ["src/a.py", "src/b.py"]),
        (
            ["src/a.py,src/b.py", "@README.md", "@src/*"],
            ["src/a.py", "src/b.py", "README.md", "src/*"],
        ),
        *[(two, ["a.py", "b.py"]) for two in ["['a.py', 'b.py']", "a.py; b.py", "@a.py @b.py"]],
        ("docs/old notes.md", ["docs/old notes.md"]),
        ("Redis, job queue", ["Redis", "job queue"]),
        ('["@lib/a.py"]', ["lib/a.py"]),
        *[([one], [one]) for one in ["@types/node", "@cache", "f(a, b)", "Acme, Inc.", "1,000"]],
    ],
)
def test_about_names_each_thing_plainly(typed, meant):
    assert list(parse(Remember, {"text": "x", "about": typed}).about) == meant
    assert list(parse(Remember, {"text": "x", "about": meant}).about) == meant


@pytest.mark.parametrize(
    ("words", "meant"),
    [
        ("yesterday", "2026-03-09T23:59:59.999999-07:00"),
        ("Yesterday at 3pm", "2026-03-09T15:00-07:00"),
        ("last Friday 09:30", "2026-03-06T09:30-07:00"),
        ("today", EVENING),
        ("2 hours ago", "2026-03-10T16:00-07:00"),
        ("a week ago", "2026-03-03T18:00-07:00"),
        ("in 2 days", "2026-03-12T18:00-07:00"),
        ("last month", "2026-02-28T23:59:59.999999-07:00"),
    ],
)
def test_a_time_in_words_is_counted_from_now(words, meant, machine_in):
    machine_in("MST7")
    asked = parse(Recall, {"query": "x", "as_of": words, "now": EVENING})
    assert asked.as_of == datetime.fromisoformat(meant)


def test_a_memory_is_dated_as_it_was_meant(memory):
    def dated(at):
        return memory.show(memory.remember(f"Dated {at}.", at=at)["id"])["at"]

    assert [dated(at)[:10] for at in (2025, 20250304, "202503")] == [
        *("2025-01-01", "2025-03-04", "2025-03-01")
    ]
    age = datetime.now(UTC) - datetime.fromisoformat(dated("yesterday"))
    assert timedelta(hours=23) <= age <= timedelta(hours=49)
    for unclear in ({"ttl": 30}, {"ttl": "6M"}, {"at": 30}, {"at": "6M ago"}):
        with pytest.raises(InvalidInput, match="ambiguous"):
            memory.remember("Unclear.", **unclear)


def test_a_correction_dated_today_replaces_this_mornings_value(memory):
    old = memory.remember("The port is 80.", key="port")["id"]
    assert memory.remember("The port is 81.", key="port", at="today")["superseded"] == [old]


def two_days_of_work(memory):
    memory.remember("Work on the parser is done.", at="2026-03-09T10:00-07:00")
    memory.remember("Work on the cache is done.", at="2026-03-10T10:00-07:00")


def first_line(memory, query, **arguments):
    return memory.recall(query, format="text", **arguments).splitlines()[1]


def test_yesterday_is_the_askers_by_the_offset_of_now(memory):
    two_days_of_work(memory)
    assert "parser" in first_line(memory, "What work was done yesterday?", now=EVENING)
    assert "cache" in first_line(memory, "What work was done today?", now=EVENING)


def test_without_now_days_are_the_machines(memory, machine_in):
    memory.remember("Work on the parser is done.", at="2026-03-09T20:00-07:00")
    memory.remember("Work on the cache is done.", at="2026-03-08T20:00-07:00")
    machine_in("America/Los_Angeles")
    line = first_line(memory, "What work was done on 9 March 2026?")
    assert "2026-03-09" in line and "parser" in line


def test_a_date_with_no_time_is_that_date_in_every_zone(memory):
    memory.remember("Work on the parser is done.", at="2026-03-09")
    memory.remember("Work on the cache is done.", at="2026-03-08T20:00-07:00")
    line = first_line(memory, "What work was done yesterday?", now=EVENING)
    assert "2026-03-09" in line and "parser" in line


def test_a_team_server_counts_its_clients_days(tmp_path, machine_in):
    machine_in("Asia/Tokyo")
    with Server(tmp_path) as server, server.open(server.key("ada")) as memory:
        two_days_of_work(memory)
        assert "parser" in first_line(memory, "What work was done yesterday?", now=EVENING)
        machine_in("America/Los_Angeles")
        assert "cache" in first_line(memory, "What work was done on 10 March 2026?")
