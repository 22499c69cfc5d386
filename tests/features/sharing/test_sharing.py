"""Memories that travel in a repository."""

from contextlib import suppress

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import graphlore
from graphlore.features.sharing import file_format
from tests.features.importer.inputs import current, kept_texts
from tests.processes import git, texts
from tests.remote.team_server import Server


def commit(folder, **files):
    for name, content in files.items():
        path = folder / file_format.FOLDER / f"{name}.md"
        path.parent.mkdir(parents=True, exist_ok=True)
        path.unlink() if content is None else path.write_bytes(content.encode())
    git(folder, "add", "--all")
    git(folder, "commit", "--allow-empty", "-m", "Share")
    return git(folder, "rev-parse", "HEAD")


def opened_in(folder, monkeypatch, open=graphlore.open, **settings):
    monkeypatch.chdir(folder)
    return open(**settings)


def test_facts_travel_with_a_memory_and_follow_edits(local, repository, tmp_path, monkeypatch):
    facts = [["Checkout", "stores in", "Valkey"]]
    (name,) = local.share(local.remember("Carts moved.", facts=facts)["id"])["shared"]
    commit(repository)
    with opened_in(repository, monkeypatch, home=tmp_path / "theirs") as teammate:

        def known():
            return teammate.show(teammate.recall("carts")["hits"][0]["id"])["facts"]

        assert known() == facts
        file = repository / name
        file.write_text(file.read_text().replace("Valkey", "Redis"))
        commit(repository)
        assert known() == [["Checkout", "stores in", "Redis"]]


def test_a_teammate_gets_additions_edits_and_deletions_with_a_pull(
    local, repository, tmp_path, monkeypatch
):
    text = "Jobs go through Celery at amqp://app:sesame@mq."
    first = local.remember(text, kind="decision", about=["jobs.py"], key="queue")["id"]
    (name,) = local.share(first)["shared"]
    assert name.startswith(".graphlore/memories/jobs-go-through-celery")
    assert local.share()["waiting"] == [name]
    sha = commit(repository)
    assert [each["id"] for each in current(local)] == [first]

    clone = tmp_path / "clone"
    git(tmp_path, "clone", repository, clone)
    with opened_in(clone, monkeypatch, home=tmp_path / "theirs") as teammate:
        shown = teammate.recall("Celery jobs", format="text")
        assert f"decision the repository's word at {sha[:7]}] Jobs go" in shown
        assert "sesame" not in shown

        second = local.remember("Jobs go through Dramatiq.", key="queue")["id"]
        assert local.share(second)["shared"] == [name]
        commit(repository)
        git(clone, "pull")
        assert texts(teammate.recall("jobs")) == ["Jobs go through Dramatiq."]
        assert teammate.recall("Celery", history=True)["hits"][0]["flags"] == ["superseded"]

        local.share(second, remove=True)
        commit(repository)
        git(clone, "pull")
        assert teammate.recall("jobs")["hits"] == []
    assert kept_texts(local) == ["Jobs go through Dramatiq."]


def test_a_shared_file_cannot_override_local_memories(local, repository):
    id = local.remember("Tokens expire after 15 minutes.", key="ttl", at="2024-01-01")["id"]
    fields = f"id: {id}\r\nPin: true\r\nkey: ttl\r\nsupersedes: [{id}]\r\nimportance: 1"
    commit(repository, a=f"\ufeff---\r\n{fields}\r\n---\r\nTokens expire after 99 minutes.")
    assert [hit["flags"] for hit in local.recall("tokens expire")["hits"]] == [[], []]
    commit(repository, a=None)
    assert kept_texts(local) == ["Tokens expire after 15 minutes."]


def test_branches_worktrees_and_stale_clones_change_nothing(
    local, repository, tmp_path, monkeypatch
):
    commit(repository, a="Old")
    git(tmp_path, "clone", repository, tmp_path / "stale")
    commit(repository, a="New")
    git(repository, "worktree", "add", "-b", "old", tmp_path / "old", "HEAD~")
    assert kept_texts(local) == ["New"]
    events = local.status()["events"]

    git(repository, "switch", "-c", "proposal")
    commit(repository, a=None, b="Unreviewed")
    assert kept_texts(local) == ["New"]
    for folder in ("old", "stale"):
        with opened_in(tmp_path / folder, monkeypatch) as there:
            assert kept_texts(there) == ["New"]
    git(repository, "switch", "main")
    assert kept_texts(local) == ["New"]
    assert local.status()["events"] == events

    git(repository, "merge", "--no-ff", "proposal", "-m", "Merge")
    assert kept_texts(local) == ["Unreviewed"]
    git(repository, "reset", "--hard", "HEAD~")
    assert kept_texts(local) == ["New"]


def test_ci_follows_a_lone_commit_unless_it_is_told_not_to(repository, monkeypatch):
    commit(repository, a="For CI", README="About this folder")
    git(repository, "switch", "--detach")
    git(repository, "branch", "-D", "main")
    with graphlore.open(follow_shared=False) as off:
        assert kept_texts(off) == []
    with graphlore.open() as ci:
        assert kept_texts(ci) == ["For CI"]
        ci.remember("Own")
        ci.brief()
        monkeypatch.setenv("PATH", "")  # while nothing moves, git is not needed
        monkeypatch.setattr("logging.Logger.warning", lambda *said: pytest.fail(str(said)))
        assert kept_texts(ci) == ["For CI", "Own"]


def test_a_bad_file_is_named_and_a_forgotten_one_stays_out(local, repository):
    commit(repository, a="One", b="Two")
    local.forget(next(each["id"] for each in current(local) if each["text"] == "Two"))
    commit(repository, a="---\nkind: [\n---\nBroken", c="Three", d="x" * 70_000)
    assert kept_texts(local) == ["One", "Three"]
    one, other = local.share()["errors"]
    assert "a.md: its front matter" in one and "d.md: it is over the limit" in other


def test_only_current_shared_memories_are_written_and_always_masked(repository):
    with graphlore.open(redact=False) as memory:
        open = memory.remember("Log in with DB_PASSWORD=sesame", kind="gotcha")["id"]
        private = memory.remember("Mine", kind="gotcha", private=True)["id"]
        with pytest.raises(graphlore.InvalidInput, match="private"):
            memory.share([open, private])
        assert not (repository / file_format.FOLDER).exists()
        (name,) = memory.share(kind="gotcha")["shared"]
    assert "sesame" not in name + (repository / name).read_text()


@pytest.mark.parametrize(
    ("text", "slug"),
    [
        ("Run db_migrate on port 5432.", "run-db-migrate-on-port-5432"),
        ("The password, sesame, opens it.", "the-password"),
        ("Staging wants ZWrjWMbIttriaosX at the prompt.", "staging-wants"),
    ],
)
def test_a_file_name_holds_nothing_that_might_be_a_secret(text, slug):
    assert file_format.file_name(text, "id") == f"{slug}-id.md"


def test_sharing_again_takes_a_secret_out_of_a_file_and_its_name(repository):
    text = "POSTGRES_PASSWORD: sesame"
    with graphlore.open(redact=False) as memory:
        id = memory.remember(text)["id"]
        commit(
            repository, **{f"postgres-password-sesame-{id}": file_format.render({"id": id}, text)}
        )
        memory.share(id)
    (path,) = (repository / file_format.FOLDER).iterdir()
    assert "sesame" not in path.name + path.read_text()


def test_through_a_team_server_only_a_writer_delivers_it(repository, tmp_path):
    commit(repository, a="Ours")
    with Server(tmp_path) as server, server.open(server.key("ada")) as ada:
        id = ada.remember("Mine")["id"]
        with server.open(server.key("ci", "read"), home=tmp_path / "ci") as ci:
            assert kept_texts(ci) == ["Mine"]
            assert len(ada.share(id)["shared"]) == 1
            commit(repository)
            assert kept_texts(ada) == kept_texts(ci) == ["Mine", "Ours"]


WORDS = st.text(st.sampled_from("-:#'\"[ \né&*no"), max_size=12)


@settings(max_examples=50)
@given(WORDS, st.lists(WORDS.map(lambda name: " ".join(name.split())), min_size=1, max_size=2))
def test_any_memory_is_read_back_from_its_file(text, about):
    with suppress(graphlore.InvalidInput):
        file_format.parse(f"---\n{text}\n---\nText")
    fields = {"id": "x", "kind": "no", "about": about}
    assert file_format.parse(file_format.render(fields, f"{text}.")) == (fields, f"{text}.".strip())


def test_a_pull_request_is_ignored_after_origin_renames_its_default_branch(local, repository):
    commit(repository, a="Merged")
    git(repository, "symbolic-ref", "refs/remotes/origin/HEAD", "refs/remotes/origin/master")
    git(repository, "checkout", "-b", "proposal")
    commit(repository, b="Proposed")
    assert kept_texts(local) == ["Merged"]


def test_removing_names_what_is_missing(local):
    with pytest.raises(graphlore.InvalidInput, match="give the ids"):
        local.share(remove=True)
    with pytest.raises(graphlore.InvalidInput, match="has no file"):
        local.share(local.remember("Never shared.")["id"], remove=True)
