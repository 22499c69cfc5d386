"""Importing the history of real repositories."""

import os

import pytest
from hypothesis import given
from hypothesis import strategies as st

import graphlore
from graphlore.features.history.commits import History, parse_log
from tests.processes import git


def commit(repository, message, *paths, **environment):
    for path in paths:
        (repository / path).parent.mkdir(exist_ok=True)
        (repository / path).write_text(message, encoding="utf-8")
    git(repository, "add", "--all")
    git(
        repository, "commit", "--allow-empty", "--allow-empty-message", "-m", message, **environment
    )
    return git(repository, "rev-parse", "HEAD")


def history(repository):
    return [(commit.message, commit.paths) for commit in History(repository)]


def test_a_commit_becomes_a_memory_linked_to_its_files(repository):
    message = "Check expiry\n\nClocks drift → allow 30 s."
    sha = commit(repository, message, "src/jwt.py", GIT_AUTHOR_DATE="2024-05-08T15:00:00+02:00")
    with graphlore.open() as memory:
        assert memory.import_(repository)["imported"] == 1
        (hit,) = memory.recall("src/jwt.py")["hits"]
        assert (hit["text"], hit["ref"], hit["at"]) == (message, sha, "2024-05-08T13:00:00Z")
        assert hit["id"] in [node["id"] for node in memory.show("src/jwt.py")["neighbours"]]
        commit(repository, "Later")
        again = memory.import_(repository / "src")
        assert (again["imported"], again["skipped"]) == (1, 1)


@pytest.mark.skipif(os.name != "posix", reason="Windows forbids these names")
def test_no_odd_path_costs_a_commit(repository):
    kept = ["--force", "...", "Año 1/连接.py", "HEAD", "`", 'a "b".txt']
    commit(repository, "Odd", *kept, "new\nline", "tab\tbed", " ")
    commit(repository, "Many", *(f"many/{number}.py" for number in range(250)))
    odd, many = history(repository)
    assert odd == ("Odd", kept)
    assert len(many[1]) == 200
    with graphlore.open() as memory:
        assert memory.import_(repository)["imported"] == 2


def test_merges_and_commits_without_a_message_are_left_out(repository):
    commit(repository, "Empty root")
    commit(repository, "Empty too")
    git(repository, "switch", "-c", "side")
    commit(repository, "On the side", "side.py")
    git(repository, "switch", "main")
    commit(repository, "", "silent.py")
    git(repository, "merge", "--no-ff", "side", "-m", "Merge side")
    commit(repository, "Empty tip")
    expected = [("Empty root", []), ("Empty too", []), ("On the side", ["side.py"])]
    assert history(repository) == [*expected, ("Empty tip", [])]


def test_a_repository_with_no_commits_is_empty_and_a_plain_folder_is_refused(repository, tmp_path):
    with graphlore.open() as memory:
        assert memory.import_(repository)["imported"] == 0
        with pytest.raises(graphlore.InvalidInput, match="git says"):
            memory.import_(tmp_path)


def test_a_commit_whose_date_git_cannot_read_is_kept(repository):
    tree = git(repository, "write-tree")
    draft = repository / "draft"
    draft.write_bytes(f"tree {tree}\nauthor Ada\ncommitter Ada\n\nFrom CVS\n".encode())
    sha = git(repository, "hash-object", "-t", "commit", "-w", "--literally", draft)
    git(repository, "update-ref", "HEAD", sha)
    with graphlore.open() as memory:
        assert memory.import_(repository)["imported"] == 1


MESSAGES = st.text(st.characters(exclude_characters="\0"), min_size=1).filter(str.strip)
PATHS = st.lists(st.text(st.characters(categories=["L", "N", "P"]), min_size=1), max_size=3)


@given(st.lists(st.tuples(MESSAGES, PATHS), min_size=1, max_size=4))
def test_any_message_and_paths_are_parsed_back(commits):
    output = "".join(
        f"\0{'a' * 40} 1 Ada L\n{message}\0"
        + "\n" * bool(paths)
        + "".join(f"M\0{p}\0" for p in paths)
        for message, paths in commits
    )
    parsed = [(c.message, [change.paths[0] for change in c.changes]) for c in parse_log(output)]
    assert parsed == [(message.strip(), paths) for message, paths in commits]
