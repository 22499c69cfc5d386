"""New commits and documents arrive by themselves."""

import threading
import time

import pytest

import graphlore
from graphlore.features.history import extensions, updates
from graphlore.features.importer.project_documents import project_documents
from graphlore.features.install import first_import
from tests.features.history.test_commits import commit
from tests.processes import git
from tests.remote.team_server import Server

MAY, JUNE = ({"GIT_AUTHOR_DATE": f"2024-{month}-08T12:00:00Z"} for month in ("05", "06"))


@pytest.fixture
def lore(repository, monkeypatch):
    monkeypatch.chdir(repository)
    commit(repository, "Open the shop", "shop.py")
    with graphlore.open() as memory:
        yield memory


def commits(lore):
    hits = lore.recall("shop", kind="commit", limit=50)["hits"]
    return sorted(hit["text"] for hit in hits)


def passages(lore, query):
    hits = lore.recall(query, kind="note")["hits"]
    return sorted((h["source"]["path"], h["at"][:7], h["text"].split("\n")[-1]) for h in hits)


def test_commits_arrive_only_once_the_history_was_imported(lore, repository):
    assert commits(lore) == []
    lore.import_(repository)
    commit(repository, "Paint the shop")
    with graphlore.open(follow_history=False) as unfollowing:
        assert commits(unfollowing) == ["Open the shop"]
    lore.pause()
    assert commits(lore) == ["Open the shop"]
    lore.resume()
    assert commits(lore) == ["Open the shop", "Paint the shop"]

    lore.forget(source=str(repository))
    commit(repository, "Sell the shop")
    assert commits(lore) == []


def test_rewritten_and_dropped_commits_leave_and_can_come_back(lore, repository):
    git(repository, "switch", "-c", "side")
    draft = commit(repository, "Pant the shop")
    lore.import_(repository)
    git(repository, "commit", "--amend", "--allow-empty", "-m", "Paint the shop")
    assert commits(lore) == ["Open the shop", "Paint the shop"]
    git(repository, "switch", "main")
    assert commits(lore) == ["Open the shop", "Paint the shop"]
    git(repository, "branch", "-D", "side")
    assert commits(lore) == ["Open the shop"]
    git(repository, "merge", draft)
    assert commits(lore) == ["Open the shop", "Pant the shop"]
    assert lore.import_(repository)["imported"] == 0


def test_a_forgotten_commit_stays_forgotten_after_a_rebase(lore, repository):
    git(repository, "switch", "-c", "side")
    commit(repository, "Sell the shop in secret", "plan.txt")
    lore.import_(repository)
    lore.forget(lore.recall("secret")["hits"][0]["id"])
    git(repository, "switch", "main")
    commit(repository, "Paint the shop", "paint.py")
    git(repository, "rebase", "main", "side")
    assert commits(lore) == ["Open the shop", "Paint the shop"]
    assert lore.import_(repository)["imported"] == 0


def test_init_reads_documents_by_date_and_the_trunk_keeps_them_current(lore, repository):
    readme = repository / "README.md"
    readme.write_text(
        "# Build\n\nThe shop builds with make.\n\n# Test\n\nThe shop tests with tox.\n"
    )
    (repository / "docs").mkdir()
    (repository / "docs/logo.png").write_bytes(b"\x89PNG")
    (repository / "docs/old.md").write_text("The shop closes at six.")
    commit(repository, "Explain", **MAY)
    reply = lore.init(client="claude-code")
    assert reply["ok"] and reply["imports"][0]["refused"] == 0
    assert reply["imports"][0]["imported"] == 3  # and nothing of the guide in CLAUDE.md
    before = passages(lore, "shop")
    assert [at for _, at, _ in before] == ["2024-05"] * 3

    git(repository, "switch", "-c", "side")
    readme.write_text(readme.read_text().replace("tox", "pytest"))
    (repository / "docs/old.md").unlink()
    commit(repository, "Move on", **JUNE)
    assert passages(lore, "shop") == before
    git(repository, "switch", "main")
    git(repository, "merge", "side")
    assert passages(lore, "shop") == [
        ("README.md", "2024-05", "The shop builds with make."),
        ("README.md", "2024-06", "The shop tests with pytest."),
    ]


def test_the_latest_commits_come_first_and_a_server_reads_the_rest(lore, repository, monkeypatch):
    monkeypatch.setattr(first_import, "_MOST_COMMITS", 1)
    monkeypatch.setattr(updates, "_QUICK_COMMITS", 1)
    commit(repository, "Paint the shop")
    assert "1 older commit will be read" in lore.init(client="codex", format="text")
    commit(repository, "Sell the shop")
    assert commits(lore) == ["Paint the shop", "Sell the shop"]
    monkeypatch.setattr(type(lore._workspace), "is_serving", True)
    monkeypatch.setattr(extensions, "_WAIT_SECONDS", 0)
    answered, apply = threading.Event(), updates.Update.apply
    monkeypatch.setattr(updates.Update, "apply", lambda *a, **k: answered.wait() and apply(*a, **k))
    lacks = lore.recall("shop")["degraded"]
    answered.set()
    assert "commits are still being read" in lacks
    deadline = time.monotonic() + 60
    while "Open the shop" not in commits(lore):
        assert time.monotonic() < deadline


def test_which_files_are_the_projects_documents():
    wanted = ["Readme.rst", "AGENTS.md", ".github/CONTRIBUTING.md", "CHANGES", "UPGRADE.md"]
    wanted += ["api/CLAUDE.md", "docs/z.md", "docs/a/deep.rst"]
    others = ["CLAUDE.local.md", "docs/logo.png", "docs/requirements.txt", "history.py", "a/b.md"]
    assert project_documents(sorted(wanted + others)) == wanted


def test_documents_rank_below_notes_and_are_not_shown_unasked(lore, repository):
    (repository / "README.md").write_text("The shop opens at nine.")
    commit(repository, "Explain", **MAY)
    lore.init(client="codex")
    note = lore.remember("On Sundays, since last winter, the shop opens at ten.")["id"]
    hits = lore.recall("When does the shop open?", kind="note", explain=True)["hits"]
    assert [hit["why"].get("document") for hit in hits] == [None, -2]
    assert [hit["id"] for hit in lore.brief()["hits"] if hit["kind"] == "note"][-1] == note


def test_an_old_commit_gives_way_to_the_documents_unless_history_is_asked(lore, repository):
    (repository / "README.md").write_text("The shop opens at nine.")
    commit(repository, "Open the shop at eight", **MAY)
    lore.init(client="codex")
    for question, share in [("How does the shop open?", -2), ("Why did the shop open?", None)]:
        hits = lore.recall(question, explain=True, now="2030-01-01")["hits"]
        assert [hit["why"].get("old_commit") for hit in hits if "eight" in hit["text"]] == [share]


def test_a_passage_that_only_moved_keeps_its_id_and_cites_its_new_line(lore, repository):
    changes = repository / "CHANGES.md"
    changes.write_text("# One\n\nThe shop takes cards.\n")
    commit(repository, "Release", **MAY)
    lore.init(client="codex")
    (before,) = [hit for hit in lore.recall("cards")["hits"] if "cards" in hit["text"]]
    changes.write_text(f"# Two\n\nRefunds.\n\n{changes.read_text()}")
    commit(repository, "Release again", **JUNE)
    hits = lore.recall("How has taking cards changed over time?", kind="note")["hits"]
    found = [(hit["id"], hit["source"]["line"]) for hit in hits if "cards" in hit["text"]]
    assert found == [(before["id"], 7)]
    assert "CHANGES.md:7]" in lore.show(before["id"], format="text")
    assert lore.verify()["ok"]


def test_a_team_server_gets_only_what_was_pushed_to_the_trunk(repository, tmp_path, monkeypatch):
    commit(repository, "Open the shop", "README.md")
    git(tmp_path, "clone", repository, tmp_path / "clone")
    monkeypatch.chdir(clone := tmp_path / "clone")
    with Server(tmp_path) as server, server.open(server.key("ada")) as ada:
        ada.import_(clone)
        commit(repository, "Paint the shop", "README.md", **MAY)
        git(clone, "pull")
        assert passages(ada, "shop") == [("README.md", "2024-05", "Paint the shop")]
        commit(clone, "Sell the shop", "README.md")
        assert commits(ada) == ["Open the shop", "Paint the shop"]
        assert passages(ada, "shop") == [("README.md", "2024-05", "Paint the shop")]
