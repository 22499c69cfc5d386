"""Authors and renames in the graph, and how an older home gains them."""

import pytest

import graphlore
from graphlore.features.history.commits import LoggedCommit
from graphlore.features.importer.records import Record
from graphlore.store.changes import ENTITY, Ref
from graphlore.store.contract import View
from tests.features.history.test_commits import commit
from tests.processes import git

GRACE = {"GIT_AUTHOR_NAME": "Grace Hopper", "GIT_AUTHOR_EMAIL": "grace@example.com"}
SIGNED = "Check expiry\n\nSigned-off-by: Grace Hopper <grace@example.com>"


def around(memory, name, type):
    store = memory._workspace.project().store
    steps = store.expand([Ref(ENTITY, name)], [type], View.of_everything(), 99)
    return [step.ref.id for step in steps]


def test_a_commit_has_its_author_and_renames_until_it_is_forgotten(memory, repository):
    commit(repository, "Start", "src/password.py")
    commit(repository, "Go on", "src/old.py")
    git(repository, "mv", "src/password.py", "src/api_token.py")
    git(repository, "rm", "src/old.py")
    sha = commit(repository, SIGNED, "src/new.py", **GRACE)
    memory.import_(repository)
    store = memory._workspace.project().store

    hit = memory.recall("expiry")["hits"][0]
    assert hit["id"] in [each["id"] for each in memory.recall("What did Grace Hopper do?")["hits"]]
    assert (hit["text"], hit["commit"]["author"]) == ("Check expiry", "Grace Hopper")
    assert memory._workspace.project().memory(hit["id"]).body["meta"] == {
        "hash": sha,
        "author": "Grace Hopper",
        "renames": {"src/password.py": "src/api_token.py"},
        "added": ["src/new.py"],
        "removed": ["src/old.py"],
    }
    line = f"commit {sha[:7]} in src/api_token.py, src/new.py, src/old.py] Check expiry\n"
    assert line in memory.recall("expiry", format="text")
    assert store.find(Ref(ENTITY, "grace hopper"))["kind"] == "person"
    assert around(memory, "grace hopper", "AUTHORED_BY") == [hit["id"]]
    assert around(memory, "src/password.py", "RENAMED_TO") == ["src/api_token.py"]

    memory.forget(hit["id"])
    assert memory.import_(repository)["imported"] == 0
    assert around(memory, "src/password.py", "RENAMED_TO") == []
    assert not any(store.find(Ref(ENTITY, id)) for id in ("grace hopper", "src/api_token.py"))


def as_the_first_release(self, ignored):
    arguments = {"text": self.message, "kind": "commit", "ref": self.hash, "at": self.at}
    return Record("commit", arguments | {"about": self.paths})


def test_a_commit_forgotten_under_the_first_release_stays_so_after_a_rebase(
    repository, monkeypatch
):
    commit(repository, "Open the shop", "shop.py")
    git(repository, "switch", "-c", "side")
    for message, file in [("Leak the launch date", "plan.txt"), ("Raise the limit", "limit.py")]:
        commit(repository, message, file)
        git(repository, "commit", "--amend", "--no-edit", "--date=2024-05-01T12:00:00Z")
    with graphlore.open() as memory:
        with monkeypatch.context() as patch:
            patch.setattr(LoggedCommit, "record", as_the_first_release)
            memory.import_(repository)
        memory.forget(memory.recall("launch date")["hits"][0]["id"])
        memory.import_(repository)
        git(repository, "switch", "main")
        commit(repository, "Paint the shop", "paint.py")
        git(repository, "rebase", "main", "side")

        assert memory.import_(repository)["imported"] == 2  # also the one of the same second
        assert memory.recall("launch date", history=True)["hits"] == []


@pytest.mark.parametrize("forgotten", ["old", "new"])
def test_commits_of_the_first_release_gain_their_authors_once(repository, monkeypatch, forgotten):
    commit(repository, "Leak the launch date", "plan.txt", **GRACE)
    commit(repository, "Raise the limit", **GRACE)
    commit(repository, SIGNED, "src/jwt.py", **GRACE)
    with graphlore.open() as memory:
        with monkeypatch.context() as patch:
            patch.setattr(LoggedCommit, "record", as_the_first_release)
            memory.import_(repository)
        memory.forget(memory.recall("launch date")["hits"][0]["id"])
        old = memory.recall("expiry")["hits"][0]

        assert [memory.import_(repository)["imported"] for _ in range(2)] == [2, 0]
        hits = memory.recall("Grace Hopper")["hits"]
        assert sorted(hit["text"] for hit in hits) == ["Check expiry", "Raise the limit"]

        new = memory.recall("expiry")["hits"][0]
        memory.forget({"old": old, "new": new}[forgotten]["id"])
        assert memory.import_(repository)["imported"] == 0
        hits = memory.recall("expiry launch", history=True)["hits"]
        assert {hit["text"] for hit in hits} <= {"Raise the limit"}
