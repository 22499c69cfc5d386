"""Shallow, blobless, treeless and sparse clones, and submodules."""

import os
import shutil

import pytest

import graphlore
from graphlore.checkout import git
from tests.features.code.repo import AUTH, Repo, flags, note
from tests.features.importer.inputs import current

CLONES = {"shallow": "--depth=1", "blobless": "--filter=blob:none", "treeless": "--filter=tree:0"}
LOCAL = "-c", "protocol.file.allow=always"


@pytest.fixture
def clone(repo, tmp_path, monkeypatch):
    """Clones the repository and goes there. All clones share one project."""
    monkeypatch.setenv("GRAPHLORE_PROJECT", "shop")
    monkeypatch.delenv("GIT_NO_LAZY_FETCH", raising=False)
    repo.git("config", "uploadpack.allowFilter", "true")
    repo.git("config", "uploadpack.allowAnySHA1InWant", "true")
    repo.git("remote", "add", "origin", "https://example.com/shop.git")

    def make(*options):
        copy = Repo(tmp_path / "clone")
        repo.git("clone", "-q", *options, repo.root.as_uri(), copy.root)
        copy.git("config", "protocol.file.allow", "always")
        monkeypatch.chdir(copy.root)
        return copy

    return make


def packs(copy):
    return sorted((copy.root / ".git/objects/pack").iterdir())


def complete(copy):
    if (copy.root / ".git/shallow").exists():
        copy.git("fetch", "-q", "--unshallow")
    else:
        copy.git("log", "--patch")  # the user's own git fetches what it lacks


def commits_about(memory, path):
    return [each["id"] for each in memory.show(path)["neighbours"] if each.get("kind") == "commit"]


@pytest.mark.parametrize("kind", ["shallow", "treeless"])
def test_files_that_git_cannot_show_are_filled_in_once_it_can(repo, clone, store, kind):
    repo.commit({"src/pay.py": "def pay(): ...\n"})
    copy = clone(CLONES[kind])
    before = packs(copy)
    with graphlore.open() as memory:
        assert "cannot show the files of" in memory.import_(".", format="text")
        assert packs(copy) == before
        with pytest.raises(graphlore.NotFound):
            memory.show("README.md")
        complete(copy)
        memory.import_(".")
        assert memory.import_(".")["imported"] == 0
        assert [len(commits_about(memory, p)) for p in ("README.md", "src/pay.py")] == [1, 1]
        assert len(current(memory)) == 2


def test_a_shallow_clone_takes_nothing_from_what_a_full_one_gave(repo, clone):
    repo.commit({"src/pay.py": "def pay(): ...\n"})
    with graphlore.open() as memory:
        memory.import_(".")
        assert memory.import_(clone("--depth=1").root)["imported"] == 0


def test_a_merge_at_the_boundary_is_left_out(repo, clone):
    repo.git("switch", "-qc", "side")
    repo.commit({"side.py": "x = 1\n"})
    repo.git("switch", "-q", "main")
    repo.git("merge", "-q", "--no-ff", "side")
    clone("--depth=1")
    with graphlore.open() as memory:
        assert memory.import_(".")["imported"] == 0


@pytest.mark.parametrize("kind", CLONES)
def test_a_renamed_file_is_never_gone(repo, clone, kind):
    repo.commit({"old.txt": "Old\n", "same.txt": "The same\n"})
    with graphlore.open() as memory:
        same, edited, deleted = (note(memory, p) for p in ("same.txt", "src/auth.py", "old.txt"))
        symbol = note(memory, "src/auth.py::Session")
    repo.git("mv", "same.txt", "moved.txt")
    repo.git("mv", "src/auth.py", "src/tokens.py")
    repo.commit({"src/tokens.py": AUTH.replace("15", "30")})
    repo.git("rm", "-q", "old.txt")
    repo.commit()
    copy = clone(CLONES[kind])
    before = packs(copy)

    def place(id):
        (found,) = memory.show(id)["anchor"]["places"]
        return found["now_at"], found["state"]

    with graphlore.open() as memory:
        if kind == "shallow":  # it is the same repository, though its remote is a folder
            copy.git("remote", "set-url", "origin", "https://example.com/shop.git")
        assert (place(same), place(symbol)) == (("moved.txt", "same"), ("src/tokens.py", "same"))
        assert place(edited) == (None, "unknown")
        assert place(deleted) == (None, "gone" if kind == "blobless" else "unknown")
        assert packs(copy) == before
        copy.git("remote", "set-url", "origin", repo.root.as_uri())
        complete(copy)
        assert (place(edited), place(deleted)) == (("src/tokens.py", "changed"), (None, "gone"))


def test_a_squashed_branch_is_not_unmerged_in_a_blobless_clone(repo, clone):
    repo.git("switch", "-qc", "longer")
    repo.commit({"src/auth.py": AUTH.replace("15", "30")})
    with graphlore.open() as memory:
        id = note(memory, "src/auth.py")
    repo.git("switch", "-q", "main")
    repo.commit({"src/auth.py": AUTH.replace("15", "30"), "other.txt": "Other\n"})
    clone("--filter=blob:none")
    with graphlore.open() as memory:
        assert flags(memory, id) == []


def test_a_file_outside_a_sparse_checkout_is_not_gone(repo, local):
    id = note(local, "src/auth.py")
    repo.git("sparse-checkout", "set", "docs")
    assert flags(local, id) == []
    assert local.confirm(id)["anchor"]["places"][0]["state"] == "unknown"


def test_files_in_a_submodule_are_anchored_and_followed(repo, local, tmp_path):
    library = Repo(tmp_path / "library")
    library.write({"money.py": "def round_cents(x):\n    return x\n\n\nRATE = 1\n", "tax.py": "T"})
    library.git("init", "-qb", "main")
    library.commit()
    repo.git(*LOCAL, "submodule", "add", "-q", library.root.as_uri(), "lib")
    repo.commit()
    inner = Repo(repo.root / "lib")
    ids = [
        local.remember(f"The quokka minds {name}.", about=[name])["id"]
        for name in ("lib/money.py", "round_cents", "tax.py")
    ]
    inner.git("mv", "money.py", "cash.py")
    inner.edit("cash.py", "RATE = 1", "RATE = 2")
    inner.git("rm", "-q", "tax.py")
    inner.commit()
    assert [flags(local, id) for id in ids] == [["changed"], [], ["gone"]]
    repo.git("submodule", "deinit", "--force", "lib")
    assert [flags(local, id) for id in ids] == [[], [], []]


@pytest.mark.skipif(os.name != "posix", reason="it needs a shell script called git")
def test_a_git_that_hangs_is_given_up_on(tmp_path, monkeypatch):
    (tmp_path / "git").write_text(f"#!/bin/sh\nexec {shutil.which('sleep')} 600\n")
    (tmp_path / "git").chmod(0o755)
    monkeypatch.setenv("PATH", str(tmp_path))
    monkeypatch.setattr(git, "TIME_LIMIT_SECONDS", 0.1)
    with pytest.raises(graphlore.InvalidInput, match="git gave no answer"):
        git.ask_git(tmp_path, "status")


@pytest.mark.parametrize("kind", ["blobless", "treeless"])
def test_shared_memories_are_read_without_fetching(repo, clone, kind):
    repo.commit({".graphlore/memories/vat.md": "VAT is rounded per line.\n"})
    repo.commit({"later.txt": "Later\n"})
    copy = clone(CLONES[kind])

    def said():
        before = packs(copy)
        with graphlore.open() as memory:
            hits = memory.recall("VAT rounded")["hits"]
        assert packs(copy) == before
        return [hit["text"] for hit in hits]

    assert said() == ["VAT is rounded per line."]
    repo.commit({".graphlore/memories/vat.md": "VAT is rounded per order.\n"})
    copy.git("fetch", "-q")
    assert said() == ["VAT is rounded per line."]
    copy.git("merge", "-q", "--ff-only")
    assert said() == ["VAT is rounded per order."]
