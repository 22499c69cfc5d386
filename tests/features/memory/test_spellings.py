"""Keys, kinds, projects and files are known under each of their usual spellings."""

import json

import pytest
from hypothesis import given
from hypothesis import strategies as st

import graphlore
from graphlore import InvalidInput, NotFound
from graphlore.features.memory.remember import Remember
from graphlore.log.projects import project_names
from graphlore.projection import decisions
from graphlore.runtime.verb import parse_stored
from graphlore.text.names import globs, spellings
from tests.processes import git
from tests.remote.team_server import Server, files_holding, texts

typed = st.lists(st.sampled_from([*"aB1*/.,@-_ []{}`'\n", "src/", ".py", "s", "note"])).map("".join)


def as_once_stored(memory, **body):
    """As an earlier release wrote it: no argument respelt, and nothing superseded."""
    project = memory.workspace.project()

    def append(log):
        links = {"key": log.keys.digest("key", body["key"])} if "key" in body else {}
        return log.append(decisions.RECORDED, "agent", links, {"kind": "note"} | body)

    return project.write(append).id


def test_every_spelling_of_a_key_is_one_key(memory):
    ids = []
    for key in ("Job-Queue", "job-queue", "job_queue", "Job Queue", "jobQueue", "`job.queue`"):
        written = memory.remember(f"Jobs go through queue {len(ids)}.", key=key)
        assert written["superseded"] == ids[-1:]
        ids.append(written["id"])
    memory.remember("Jobs go through cron.", key="JOB_QUEUE", at="2020-01-01")
    assert texts(memory, "jobs") == ["Jobs go through queue 5."]
    assert texts(memory, "jobs", as_of="2021-01-01") == ["Jobs go through cron."]


@pytest.mark.parametrize("pair", ["v1.10 v11.0", "c c++", "a/b ab", "_id id", "port-1 port-2"])
def test_different_keys_stay_apart(pair):
    assert len(set(map(spellings.key_form, pair.split()))) == 2


def test_keys_of_an_earlier_release_go_on_working(memory):
    old = [as_once_stored(memory, text=f"Jobs use {key}.", key=key) for key in ("A-Q", "a-q")]
    assert len(texts(memory, "jobs")) == 2
    assert sorted(memory.remember("Jobs use SQS.", key="a_q")["superseded"]) == sorted(old)


def test_a_private_key_meets_no_other_and_a_forgotten_one_leaves_no_trace(memory, home):
    shared = memory.remember("Jobs use Celery.", key="Quokka-Queue")["id"]
    assert memory.remember("Jobs use RQ.", key="quokkaqueue", private=True)["superseded"] == []
    memory.forget(shared)
    assert files_holding(home, "Quokka-Queue") == []
    with memory.workspace.project().journal.reading() as db:
        assert db.execute("SELECT count(key_form) FROM memories").fetchone() == (1,)


def test_a_line_that_an_earlier_release_imported_is_not_imported_again(memory, tmp_path):
    line = {"text": "Jobs use Celery.", "kind": "decisions", "about": "a.py, b.py"}
    draft = parse_stored(Remember, line).draft(occurrence=0)
    memory.workspace.project().write(lambda log: decisions.record(log, "agent", draft))
    (tmp_path / "notes.jsonl").write_text(json.dumps(line))
    assert memory.import_(tmp_path / "notes.jsonl")["imported"] == 0


def test_a_plural_kind_is_the_kind(memory):
    as_once_stored(memory, text="Jobs use Celery.", kind="decisions")
    memory.remember("Jobs are idempotent.", kind="Decisions")
    memory.remember("Jobs are slow.")
    for kind in ("decision", "decisions"):
        assert texts(memory, "jobs", kind=kind) == ["Jobs are idempotent.", "Jobs use Celery."]
    assert len(texts(memory, "jobs", kind="all")) == 3


def test_an_unknown_kind_is_named_with_those_that_exist():
    with graphlore.open() as memory, graphlore.open(agent="other") as other:
        memory.remember("Jobs use Celery.", kind="decision")
        memory.remember("Jobs are short.", kind="preference")
        other.remember("Jobs are dull.", kind="grumble", private=True)
        with pytest.raises(InvalidInput, match="did you mean 'decision'"):
            memory.recall("jobs", kind="decison")
        said = memory.recall("jobs", kind="reference", format="text")
        assert said.endswith("the kinds are decision, preference.")
        assert "'gotcha' is usual" in memory.remember("Jobs hang.", kind="gotha", format="text")


def test_an_id_that_is_cut_short_is_named_in_full():
    with graphlore.open() as memory:
        id = memory.remember("Jobs use Celery.")["id"]
        with pytest.raises(NotFound, match=f"did you mean '{id}'"):
            memory.retract(id[:8])


def test_a_write_to_a_projects_label_begins_no_project(home):
    with graphlore.open("work-3fa9c0de") as memory:
        with pytest.raises(InvalidInput, match="did you mean 'work-3fa9c0de'"):
            memory.remember("Jobs use Celery.", project="work")
        memory.remember("Jobs use Celery.", project="shop")
        with pytest.raises(InvalidInput, match="did you mean 'shop'"):
            memory.remember("Jobs use Celery.", project="Shop")
        assert project_names(home) == ["shop"]
        assert "there is also 'shop'" in memory.remember("Hi.", project="shops", format="text")
    with graphlore.open("work") as memory:
        assert memory.remember("This one is meant.", project="work")["seq"]


def test_a_write_to_a_projects_label_begins_no_project_on_a_team_server(tmp_path):
    with Server(tmp_path) as server:
        with (
            server.open(server.key("ada", projects=None), project="work-3fa9c0de") as memory,
            pytest.raises(InvalidInput, match="did you mean 'work-3fa9c0de'"),
        ):
            memory.remember("Jobs use Celery.", project="work")
        assert "work" not in project_names(server.home)


def test_a_memory_about_a_pattern_is_found_by_its_files(memory):
    memory.remember("Clocks drift by a minute.", about="src/auth/*.py")
    memory.remember("Totals round half up.", about="src/billing/**")
    assert texts(memory, "pitfalls", about="src/auth/jwt.py") == ["Clocks drift by a minute."]
    assert texts(memory, "src/billing/tax/vat.py") == ["Totals round half up."]


def test_a_question_about_a_pattern_favours_its_files(memory):
    for folder in ("billing", "auth", "mail"):
        memory.remember(f"Retries are capped in {folder[0]}.", about=f"src/{folder}/main.py")
    assert memory.recall("retries", about="src/auth/*.py")["hits"][0]["text"].endswith(" a.")


def test_in_git_a_pattern_is_anchored_to_its_files(tmp_path, monkeypatch):
    git(root := tmp_path / "repository", "init")
    for name in ("test_a.py", "main.py"):
        (root / name).write_text("x = 1\n")
    git(root, "add", ".")
    git(root, "commit", "-m", "Begin")
    monkeypatch.chdir(root)
    with graphlore.open() as memory:
        id = memory.remember("They share one database.", about="test_*.py")["id"]
        assert [place["path"] for place in memory.show(id)["anchor"]["places"]] == ["test_a.py"]
        memory.remember("It must start quickly.", about="main.py")
        assert texts(memory, "pitfalls", about="ma*.py") == ["It must start quickly."]


@given(typed, typed)
def test_respelling_twice_changes_nothing(text, path):
    for respell in (spellings.plain_kind, spellings.plain_id):
        assert respell(respell(text)) == respell(text)
    for name in spellings.plain_names(text, is_an_entry=False):
        assert spellings.plain_names(name, is_an_entry=True) == [name]
    if globs.matches(text, path) and "{" not in text:
        assert globs.literal_part(text) in path
