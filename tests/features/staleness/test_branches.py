"""A memory made on a branch is `unmerged` elsewhere until the branch lands."""

import pytest
from hypothesis import given
from hypothesis import strategies as st

import graphlore
from graphlore.features.staleness.changed_lines import added_whole, marks_in
from tests.features.code.repo import Repo, flags, note


def land(repo, how):
    if how == "rebase":
        repo.git("rebase", "-q", "main", "feature/ttl")
        repo.git("checkout", "-q", "main")
    repo.git("merge", "-q", "--squash" if how == "squash" else "--no-edit", "feature/ttl")
    if how == "squash":
        repo.commit()
    repo.git("branch", "-qD", "feature/ttl")


def start_a_branch(repo):
    repo.git("checkout", "-qb", "feature/ttl")
    repo.edit("src/auth.py", "15", "30")


@pytest.mark.parametrize("how", ["merge", "rebase", "squash"])
def test_it_is_unmerged_until_its_branch_lands(repo, local, how):
    repo.git("branch", "older")
    start_a_branch(repo)
    uncommitted = note(local, "src/auth.py")
    repo.commit({"src/new.py": "fresh = True\n"})
    ids = [uncommitted, note(local, "src/new.py"), note(local, "README.md")]
    assert [flags(local, id) for id in ids] == [[]] * 3
    repo.git("checkout", "-q", "main")
    repo.commit({"other.txt": "meanwhile\n"})
    assert [flags(local, id) for id in ids] == [["unmerged"]] * 3
    assert (len(local.stale()["hits"]), len(local.stale(unmerged=True)["hits"])) == (0, 3)
    land(repo, how)
    repo.edit("src/auth.py", "30", "60")
    repo.commit()
    assert [flags(local, id) for id in ids] == [["changed"], [], []]
    repo.git("checkout", "-q", "older")
    assert flags(local, ids[2]) == []


def test_a_squash_counts_even_if_the_work_was_redone_first(repo, local):
    start_a_branch(repo)
    repo.commit()
    id = note(local, "src/auth.py")
    repo.edit("src/auth.py", "30", "45")
    repo.commit()
    repo.git("checkout", "-q", "main")
    land(repo, "squash")
    assert flags(local, id) == ["changed"]


def test_an_abandoned_branch_stays_unmerged(repo, local):
    start_a_branch(repo)
    repo.commit()
    id = note(local, "src/auth.py")
    repo.git("checkout", "-q", "main")
    repo.git("branch", "-qD", "feature/ttl")
    repo.edit("src/auth.py", "15", "20")
    repo.commit()
    assert flags(local, id) == ["unmerged"]
    local.confirm(id)
    assert flags(local, id) == []


def test_a_clone_that_never_had_the_branch_sees_it_land(repo, local, tmp_path, monkeypatch):
    clone = Repo(tmp_path / "clone")
    repo.git("clone", "-q", ".", str(clone.root))
    start_a_branch(repo)
    repo.commit()
    id = note(local, "src/auth.py")
    monkeypatch.chdir(clone.root)
    with graphlore.open() as there:
        assert flags(there, id) == ["unmerged"]
        repo.git("checkout", "-q", "main")
        land(repo, "squash")
        clone.git("pull", "-q")
        assert flags(there, id) == []


def test_worktrees_share_a_project(repo, tmp_path, monkeypatch):
    monkeypatch.delenv("GRAPHLORE_PROJECT")
    tree = Repo(tmp_path / "tree")
    repo.git("worktree", "add", "-qb", "feature/ttl", str(tree.root))
    tree.commit({"src/new.py": "fresh = True\n"})
    repo.git("pack-refs", "--all")
    with graphlore.open() as here:
        monkeypatch.chdir(tree.root / "src")
        with graphlore.open() as there:
            id = note(there, "new.py")
            assert (flags(there, id), flags(here, id)) == ([], ["unmerged"])
        repo.git("merge", "-q", "feature/ttl")
        assert flags(here, id) == []


HEADERS = ["++ b/x", "diff --git a/x b/x", "@@", "index 1..2", "Binary files a"]


@given(st.lists(st.sampled_from(HEADERS) | st.text("+-@ aé1}\r\n\f")))
def test_no_line_of_a_file_passes_for_a_patch_header(lines):
    text = "\n".join(lines)
    patch = "diff --git a/a b/c.py b/a b/c.py\n+++ b/a b/c.py\n@@ -0,0 +1 @@\n+"
    found = marks_in(patch + text.replace("\n", "\n+"))
    assert set(found) == added_whole("a b/c.py", text.encode())
