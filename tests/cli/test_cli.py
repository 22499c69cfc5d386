"""The command line. What depends on the process itself runs in one; the rest runs in this one."""

import json

import pytest
from click.testing import CliRunner

from graphlore.cli.app import app
from tests.processes import run, run_json, texts

MIB = 1024 * 1024


def cli(*arguments, input=None):
    return CliRunner().invoke(app, arguments, input=input, catch_exceptions=False)


def cli_json(*arguments, input=None):
    result = cli(*arguments, "--json", input=input)
    assert result.exit_code == 0, result.output
    return json.loads(result.stdout)


def test_every_verb_gives_its_documented_result(store):
    fact = ("--key", "queue", "--kind", "decision", "--about", "jobs.py", "--about", "worker")
    old = cli_json("remember", "Jobs use Celery.", "--at", "2024-01-01", *fact)
    new = cli_json("remember", "Jobs use Dramatiq.", "--meta", '{"pr": 7}', "--pin", *fact)
    assert new.keys() >= {"id", "seq", "cite", "superseded", "similar"}
    assert new["superseded"] == [old["id"]]

    answer = cli_json("recall", "jobs")
    assert answer.keys() >= {"hits", "confidence", "elided", "degraded"}
    assert texts(answer) == ["Jobs use Dramatiq."]
    assert texts(cli_json("recall", "jobs", "--as-of", "2024-06-01")) == ["Jobs use Celery."]
    assert texts(cli_json("brief")) == ["Jobs use Dramatiq."]
    shown = cli_json("show", new["id"])
    assert (shown["about"], shown["meta"], shown["pin"]) == (["jobs.py", "worker"], {"pr": 7}, True)
    assert cli_json("link", "worker", "depends-on", "Redis").keys() >= {"id", "seq"}
    assert "Redis" in cli("show", "worker").stdout
    assert cli_json("retract", new["id"], "--why", "Never shipped")["id"] == new["id"]
    assert cli_json("forget", old["id"])["id"] == old["id"]
    assert cli_json("rebuild")["store"] == store
    status = cli_json("status")
    assert (status["store"], status["memories"], status["lag"]) == (store, 1, 0)
    assert cli_json("verify")["ok"] and cli_json("verify", new["cite"])["ok"]
    assert cli_json("doctor")["ok"]

    graph = cli("cypher", "MATCH (m:Memory {scope: $scope, key: 'queue'}) RETURN m.text")
    if store == "neo4j":
        assert graph.stdout.splitlines()[2:] == ["Jobs use Dramatiq."]
    else:
        assert graph.exit_code == 1 and "GRAPHLORE_NEO4J_URI" in graph.stderr


@pytest.mark.parametrize("command", app.commands)
def test_every_command_has_help(command):
    assert command in cli("--help").stdout
    assert cli(command, "-h").stdout.startswith("Usage:")


REFUSALS = {
    "text: is empty": ("remember", " "),
    "text: is over the limit of 1 MiB": ("remember", "x" * (MIB + 1)),
    "text: character 2 is a lone surrogate": ("remember", "a\udcff"),
    "query: is over the limit of 64 KiB": ("recall", "é" * 40_000),
    "about: is over the limit of 200": ("remember", "x", *("--about", "a") * 201),
    "meta: is over the limit of 64 KiB": ("remember", "x", "--meta", json.dumps({"a": "b" * MIB})),
    "meta: is over the limit of 32": ("remember", "x", "--meta", '{"a":' * 33 + "1" + "}" * 33),
    "meta: Input should be": ("remember", "x", "--meta", "{oops"),
    "key: is over the limit of 512": ("remember", "x", "--key", "k" * 513),
    "importance:": ("remember", "x", "--importance", "nan"),
    "ttl:": ("remember", "x", "--ttl", "soon"),
    "supersedes: no memory has the id 'nosuchid'": ("remember", "x", "--supersedes", "nosuchid"),
    "as_of:": ("recall", "x", "--as-of", "banana"),
    "limit:": ("recall", "x", "--limit", "201"),
    "max_tokens:": ("recall", "x", "--max-tokens", "many"),
    "project:": ("status", "--project", "x" * 1000),
    "id: no memory": ("forget", "nosuchid"),
    "path: cannot read": ("import", "no-such-file.jsonl"),
}


@pytest.mark.parametrize("complaint", REFUSALS)
def test_bad_input_is_refused_by_name_and_writes_nothing(complaint):
    result = cli(*REFUSALS[complaint], "--json")
    assert (result.exit_code, result.stdout) == (1, "")
    assert result.stderr.startswith(f"Error: {complaint}")
    assert cli_json("status")["memories"] == 0


def test_a_usage_error_exits_with_2_and_a_failed_check_with_1():
    assert cli("remember").exit_code == cli("recall", "x", "--colour").exit_code == 2
    result = cli("verify", "1:0123456789", "--json")
    assert (result.exit_code, json.loads(result.stdout)["ok"]) == (1, False)


def test_a_dash_reads_standard_input():
    cli_json("remember", "-", input="\ufeffFirst line\nsecond line".encode())
    assert texts(cli_json("recall", "-", input="second")) == ["First line\nsecond line"]


@pytest.mark.parametrize("character", ["x", "é", "★", "🙂"])
def test_too_much_standard_input_is_refused_by_its_limit(character):
    result = cli("remember", "-", input=f"a{character * MIB}".encode())
    assert "text: is over the limit of 1 MiB" in result.stderr


def test_text_that_looks_like_an_option_follows_two_dashes():
    assert cli("remember", "--", "--force is never safe").exit_code == 0
    assert "--force is never safe" in cli("recall", "--", "--force").stdout


def test_an_unusable_home_is_named(home):
    home.write_text("a file, not a folder")
    for command in (("remember", "x"), ("status",), ("doctor",)):
        result = cli(*command)
        assert result.exit_code == 1 and str(home) in result.output


def test_text_survives_the_locale_of_a_command():
    locale = {"PYTHONIOENCODING": "cp1252", "LC_ALL": "C"}
    run_json("remember", "Đường → ★", **locale)
    run_json("remember", "-", input="Đường → ★".encode(), **locale)
    assert texts(run_json("recall", "Đường", **locale))[0] == "Đường → ★"
    assert "Đường → ★" in run("recall", "Đường", **locale).stdout


def test_without_its_model_recall_answers_and_says_why(tmp_path, monkeypatch):
    monkeypatch.setenv("GRAPHLORE_EMBEDDER", str(tmp_path))  # a folder with no model in it
    cli_json("remember", "Jobs use Celery.")
    answer = cli_json("recall", "Celery")
    assert texts(answer) == ["Jobs use Celery."]
    assert "holds no model" in answer["degraded"][0]
    doctor = cli("doctor")
    assert doctor.exit_code == 1 and "FAIL  model" in doctor.stdout


def test_a_model_that_cannot_be_downloaded_is_named(model, tmp_path):
    offline = {"HF_HUB_OFFLINE": "1", "HF_HUB_CACHE": str(tmp_path / "empty")}
    run_json("remember", "Jobs use Celery.", **offline)
    answer = run_json("recall", "Celery", **offline)
    assert texts(answer) == ["Jobs use Celery."]
    assert "all-MiniLM-L6-v2 cannot be loaded or downloaded" in answer["degraded"][0]
