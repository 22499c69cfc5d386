"""`forget` reaches every place on its list, and the list knows every file that a home can hold."""

import hashlib
import shutil
from fnmatch import fnmatchcase
from pathlib import Path
from uuid import uuid4

import pytest

import graphlore
from graphlore import Forbidden, NotFound, StoreUnavailable
from graphlore.catalog import CATALOG
from graphlore.features.erasure.places import WITHOUT_CONTENT, all_places
from graphlore.remote.keyring import Keyring
from graphlore.runtime.backup import back_up, restore
from tests import disk
from tests.disk import texts
from tests.features.erasure.test_forget import CANARY
from tests.features.erasure.test_forget_all import traces, work
from tests.features.sessions.agent import Agent

PLACES = all_places(CATALOG)
ONLY_DIGESTS = {"the log's index", "the vector cache"}  # test_forget.py looks for those


def fits(name, pattern):
    """As `Path.full_match` of Python 3.13."""
    if "**" in pattern:
        return fnmatchcase(f"/{name}", f"/{pattern}".replace("/**/", "/*"))
    return name.count("/") == pattern.count("/") and fnmatchcase(name, pattern)


def place_of(name):
    listed = [*WITHOUT_CONTENT.items(), *((place.name, place.patterns) for place in PLACES)]
    return next((place for place, patterns in listed if any(fits(name, p) for p in patterns)), None)


def unlisted(home):
    names = (path.relative_to(home).as_posix() for path in home.rglob("*") if path.is_file())
    return [name for name in names if place_of(name) is None]


def use(server, monkeypatch, token):
    for name, value in server.settings(token).items():
        monkeypatch.setenv(f"GRAPHLORE_{name.upper()}", str(value))


def test_every_place_is_filled_and_then_emptied(home, lore, agent, server, tmp_path):
    work(agent)
    lore.recall(CANARY)
    back_up(home, tmp_path / "backup.zip")
    restore(tmp_path / "backup.zip", home, replace=True)
    shutil.copy(disk.segment(), disk.segment().with_name("00000001 (conflicted copy).jsonl"))
    disk.rewrite([*disk.lines(), f'{{"v":1,"torn":"{CANARY}'.encode()])
    lore.recall(CANARY)
    token = server.key("ann")
    server.kill()
    with server.open(token) as away:
        away.remember(f"The {CANARY} waits in a spool")

    with_files = {place.name for place in PLACES if place.patterns}
    assert set(map(place_of, traces(home))) >= with_files - ONLY_DIGESTS
    assert set(map(place_of, traces(home))) <= with_files
    assert unlisted(home) == unlisted(server.home) == []
    lore.forget(entity=CANARY)
    assert traces(home) == unlisted(home) == [] and lore.verify()["ok"]
    (home / "projects" / "new.cache").touch()
    assert unlisted(home) == ["projects/new.cache"]


def test_the_list_knows_every_file_that_a_release_left():
    homes = list(Path(__file__).parents[2].glob("promises/homes/*/home"))
    assert homes and [name for home in homes for name in unlisted(home)] == []


@pytest.mark.parametrize("into", ["test", "team"])
def test_a_pushed_memory_goes_from_the_local_log_too(home, lore, server, monkeypatch, into):
    pushed, named = (lore.remember(f"The {CANARY} {does}")["id"] for does in ("sings", "sleeps"))
    use(server, monkeypatch, server.key("ann", projects=(into,)))
    with graphlore.open() as ann:
        ann.push(into=into)
        unpushed = lore.remember("The zqlocal stays here")["id"]
        ann.forget(pushed, project=into)
        assert texts(lore.recall(CANARY)) == [f"The {CANARY} sleeps"]
        assert named in ann.forget(entity=CANARY, project=into)["receipt"]["events"]
        assert traces(home) == traces(server.home) == [] and lore.verify()["ok"]
        if into == "test":
            assert ann.forget(unpushed)["receipt"]["events"] == [unpushed]
            with pytest.raises(NotFound):
                ann.forget("nosuchmemory")


def test_a_copy_in_another_project_goes_and_a_mention_there_is_named(home, lore):
    id = lore.remember(f"The {CANARY} sings")["id"]
    lore.push(to=home, into="copy")
    assert "In the project copy it erased 1 event" in lore.forget(id, format="text")
    assert traces(home) == []
    lore.remember(f"Another {CANARY}", project="other")
    said = lore.forget(entity=CANARY, format="text")
    assert "`--project`: other" in said and "Nothing that is kept" not in said


@pytest.mark.parametrize("trouble", [StoreUnavailable, Forbidden], ids=["away", "revoked"])
def test_this_machine_is_cleaned_whatever_the_server_says(
    home, lore, server, repository, monkeypatch, trouble
):
    lore.remember(f"The {CANARY} is in the local log")
    key, token = Keyring(server.home).create("ann", "write", ("test",))
    server.kill()
    with server.open(token) as ann:
        ann.remember(f"The {CANARY} waits in the spool")
        if trouble is Forbidden:
            Keyring(server.home).revoke(key.id)
            server.start()
        use(server, monkeypatch, token)
        Agent(repository).post("UserPromptSubmit", prompt=f"{CANARY} waits in the inbox")
    with graphlore.open() as ann, pytest.raises(trouble, match=r"this machine it erased .* again"):
        ann.forget(entity=CANARY)
    assert traces(home) == []


def test_a_restore_into_a_new_home_leaves_no_scope_with_the_words(home, neo4j, tmp_path):
    word, later = f"zq{uuid4().hex}", f"zq{uuid4().hex}"  # the database is shared
    anywhere = "MATCH (n) WHERE n.text CONTAINS '{}' RETURN count(n) AS n"
    with graphlore.open() as first:
        id = first.remember(f"The {word} sings")["id"]
        first.remember("The walrus stays")
        back_up(home, tmp_path / "backup.zip")
        first.remember(f"The {later} came after the backup")
    for name in ("second", "third"):
        restore(tmp_path / "backup.zip", tmp_path / name, replace=False)
        with graphlore.open(home=tmp_path / name) as restored:
            restored.remember(f"Only in the {name}")
    with graphlore.open(home=tmp_path / "third") as third:
        assert third.cypher(anywhere.format(word))["rows"] == [{"n": 3}]
        assert "Neo4j's own files" in third.forget(id, format="text")
        for gone in (word, later):
            assert third.cypher(anywhere.format(gone))["rows"] == [{"n": 0}]
        assert texts(third.recall("walrus")) == ["The walrus stays"]
    with graphlore.open(home=tmp_path / "second") as second:  # it fills its scope again
        assert texts(second.recall("walrus")) == ["The walrus stays"]


@pytest.mark.parametrize("what", ["log*", "log/*", "*"])
@pytest.mark.parametrize("while_open", [True, False])
def test_an_older_log_that_is_put_back_is_erased_again(home, store, tmp_path, what, while_open):
    with graphlore.open() as memory:
        id = memory.remember(f"The {CANARY} sings")["id"]
        memory.remember("The walrus sings")
    older = shutil.copytree(disk.folder(), tmp_path / "older")
    with graphlore.open() as memory:
        memory.forget(id)
        if not while_open or what == "*":
            memory._workspace.close()
        for path in older.glob(what):
            copy = disk.folder() / path.relative_to(older)
            shutil.copytree(path, copy, dirs_exist_ok=True) if path.is_dir() else shutil.copy(
                path, copy
            )
        assert traces(home)
        with graphlore.open() as other:
            reader = memory if while_open and what != "*" else other
            assert texts(reader.recall("sings", history=True)) == ["The walrus sings"]
            assert traces(home) == []
            assert what == "log/*" or reader.verify()["ok"]  # else the head shows what was cut off


def test_no_vector_outlasts_an_older_log_that_a_server_has_read(home, model):
    with graphlore.open() as memory:
        id = memory.remember(text := f"The {CANARY} sings")["id"]
        older, digest = disk.lines(), hashlib.sha256(text.encode()).digest()[:16]
        memory.forget(id)
        project = memory._workspace.project()
        disk.rewrite(older)
        project.catch_up()  # as a server's follower does, between calls
        assert disk.files_holding(home, digest)
        assert texts(memory.recall("sings")) == []
        assert disk.files_holding(home, digest) == traces(home) == []


def test_an_older_segment_that_is_put_back_is_erased_again(home, monkeypatch):
    monkeypatch.setattr("graphlore.log.segments.SEGMENT_BYTES", 1000)
    with graphlore.open() as memory:
        id = memory.remember(f"The {CANARY} sings")["id"]
        memory.remember("The walrus sings")
        older = disk.lines()
        memory.forget(id)
        disk.rewrite(older)
        assert traces(home) and memory.verify()["ok"] and traces(home) == []
