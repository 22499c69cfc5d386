"""A memory notices when its code has changed, moved or gone."""

import json
import subprocess

import pytest

import graphlore
from graphlore.text.fence import to_json
from graphlore.text.tokens import count_tokens
from tests.features.code.repo import AUTH, Repo, flags, note
from tests.features.sessions.agent import Agent
from tests.remote.team_server import Server, files_holding


def test_a_file_is_flagged_until_it_is_confirmed(repo, local):
    id = note(local, "src/auth.py", kind="gotcha")
    anchor = local.show(id)["anchor"]
    assert (anchor["commit"], anchor["branch"]) == (repo.git("rev-parse", "HEAD"), "main")
    repo.write({"src/auth.py": "\ufeff" + AUTH.replace("\n", "\r\n")})
    assert (flags(local, id), local.stale()["hits"]) == ([], [])

    repo.edit("src/auth.py", "15", "30")
    assert flags(local, id) == local.show(id)["flags"] == ["changed"]
    assert "gotcha changed] " in local.brief(format="text")
    assert "src/auth.py has changed" in local.stale(format="text")
    assert local.confirm(id)["seq"] == local.confirm(id)["seq"]
    local.rebuild()
    assert (flags(local, id), local.stale()["hits"]) == ([], [])

    (repo.root / "src/auth.py").unlink()
    assert [hit["flags"] for hit in local.stale()["hits"]] == [flags(local, id)] == [["gone"]]
    local.retract(id)
    assert local.stale()["hits"] == []


def test_a_symbol_is_flagged_only_when_its_own_code_changes(repo, local):
    spellings = [["verify_token"], ["src/auth.py", "verify_token()"], ["src/auth.py::verify_token"]]
    ids = [note(local, *about) for about in [*spellings, ["auth.verify_token"]]]
    ids.append(local.remember("The quokka: `verify_token` in auth.py is slow.")["id"])
    method = note(local, "Session.refresh")
    assert method in local.recall("src/auth.py", max_tokens=500, format="text")

    def seen():
        hits = {hit["id"]: hit["flags"] for hit in local.recall("quokka")["hits"]}
        return {tuple(hits[id]) for id in ids}, hits[method]

    repo.edit("src/auth.py", "import hashlib", "import hashlib\nimport os")
    repo.edit("src/auth.py", "self.user", "self.owner")
    assert seen() == ({()}, ["changed"])
    body = AUTH[AUTH.index("def verify") : AUTH.index("class")]
    repo.edit("src/auth.py", body, "")
    repo.commit({"src/tokens.py": body})
    assert seen()[0] == {()}
    repo.edit("src/tokens.py", "sha256", "md5")
    assert seen()[0] == {("changed",)}
    repo.write({"src/tokens.py": "pass\n"})
    assert seen()[0] == {("gone",)}


@pytest.mark.parametrize("how", ["mv", "git mv", "commits"])
def test_a_rename_is_followed(repo, local, how):
    id = note(local, "src/auth.py")
    if how == "mv":
        (repo.root / "src/auth.py").rename(repo.root / "src/login.py")
    elif how == "git mv":
        repo.git("mv", "src/auth.py", "src/login.py")
    else:
        for old, new in [("auth", "entry"), ("entry", "login")]:
            repo.git("mv", f"src/{old}.py", f"src/{new}.py")
            repo.commit()
            assert local.recall(f"src/{new}.py")["hits"][0]["id"] == id
    assert id in local.recall("What should I know about src/login.py?", format="text")
    assert how == "mv" or id in local.recall("login.py", format="text")
    assert local.recall("pitfalls", about="src/login.py")["hits"][0]["flags"] == []
    assert [hit["id"] for hit in local.outline("src/login.py")["hits"]] == [id]
    repo.edit("src/login.py", "15", "30")
    (place,) = local.stale()["hits"][0]["anchor"]["places"]
    assert (place["now_at"], place["state"]) == ("src/login.py", "changed")


def test_memories_shown_by_hooks_are_flagged_and_follow_a_rename(repo, local):
    local.remember("Hash a token before the lookup.", kind="gotcha", about="verify_token")
    repo.git("mv", "src/auth.py", "src/login.py")
    repo.edit("src/login.py", "sha256", "md5")
    told = "gotcha changed] Hash a token"
    assert told in Agent(repo.root).start().context
    assert told in Agent(repo.root, "second").edit("src/login.py").context
    assert told in Agent(repo.root, "third").prompt("Do we hash a token for lookup?").context


def test_a_retry_stays_a_no_op_after_a_commit(repo, local):
    id = note(local, "src/auth.py", ref="once")
    repo.commit({"src/auth.py": "pass\n"})
    assert note(local, "src/auth.py", ref="once") == id
    assert flags(local, id) == ["changed"]


def test_what_is_not_anchored(repo, local, tmp_path):
    (tmp_path / "outside.py").write_text("a = 1\n")
    (repo.root / "link.py").symlink_to(tmp_path / "outside.py")
    repo.write({".gitignore": ".env\n", ".env": "A=1\n"})
    outside = ["../../outside.py", str(tmp_path / "outside.py"), "link.py", ".git/config"]
    ids = [note(local, *outside, ".env", "src", "billing", "src/absent.py")]
    with graphlore.open(follow_git=False) as off:
        ids.append(note(off, "src/auth.py"))
    local.import_(repo.root)
    ids += [hit["id"] for hit in local.recall("Work", kind="commit")["hits"]]
    assert ["anchor" in local.show(id) for id in ids] == [False] * 3
    assert local.confirm(ids[1])["anchor"]["places"][0]["path"] == "src/auth.py"
    with pytest.raises(graphlore.InvalidInput, match="give `about`"):
        local.confirm(ids[0])


def test_another_repository_of_the_project_flags_nothing(repo, local, tmp_path, monkeypatch):
    id, other = note(local, "src/auth.py"), Repo(tmp_path / "other")
    other.write({"a.txt": "a\n"})
    other.git("init", "-q")
    other.commit()
    monkeypatch.chdir(other.root)
    with graphlore.open() as there:
        assert flags(there, id) == []
    repo.edit("src/auth.py", "15", "30")
    local.remember("Another project.", project="b")
    assert local.recall("quokka", project="b", projects="test")["hits"][0]["flags"] == ["changed"]
    assert "anchor" not in local.show(note(local, "src/auth.py", project="b"), project="b")


def test_a_malformed_anchor_is_no_anchor(repo, local, tmp_path):
    good = {"repository": "x", "commit": repo.git("rev-parse", "HEAD")}
    place = {"path": "src/auth.py", "hash": "0" * 16}
    anchors = [
        good | {"places": [place]},
        good | {"places": [place | {"path": "../outside.py"}]},
        good | {"places": [place], "base": "--output=x"},
    ]
    lines = [json.dumps({"text": f"quokka {n}", "anchor": a}) for n, a in enumerate(anchors)]
    (tmp_path / "in.jsonl").write_text("\n".join(lines))
    local.import_(tmp_path / "in.jsonl")
    found = {hit["text"]: hit["flags"] for hit in local.recall("quokka")["hits"]}
    assert found == {"quokka 0": ["changed"], "quokka 1": [], "quokka 2": []}


def test_forgetting_reaches_later_anchors_and_pushing_carries_them(repo, local, home, tmp_path):
    kept, forgotten = note(local, "src/auth.py", ref="kept"), note(local, "README.md", private=True)
    repo.write({"src/auth.py": "pass\n", "canary.txt": "tweet\n"})
    local.confirm(kept)
    local.confirm(forgotten, about="canary.txt")
    with graphlore.open(agent="other") as other, pytest.raises(graphlore.NotFound):
        other.confirm(forgotten)
    local.forget(forgotten)
    assert (files_holding(home, "canary"), local.verify()["ok"]) == ([], True)
    assert local.push(to=tmp_path / "there")["degraded"] == []
    with graphlore.open(home=tmp_path / "there") as there:
        assert there.show(kept)["anchor"] == local.show(kept)["anchor"]
        assert note(there, "src/auth.py", ref="kept") == kept


def test_a_recall_runs_git_only_when_something_has_moved(repo, local, monkeypatch):
    repo.git("checkout", "-qb", "feature/x")
    repo.commit({"new.py": "new = 1\n"})
    note(local, "new.py")
    repo.git("checkout", "-q", "main")
    for about in ("README.md", "verify_token", "src/auth.py"):
        note(local, about)
    repo.edit("src/auth.py", "15", "30")
    repo.git("rm", "-q", "README.md")
    first = local.recall("quokka src/auth.py")["hits"]
    assert sorted(hit["flags"] for hit in first) == [[], ["changed"], ["gone"], ["unmerged"]]
    monkeypatch.setattr(subprocess, "run", lambda command, **_: pytest.fail(f"ran {command}"))
    again = local.recall("quokka src/auth.py")["hits"]
    assert [hit["flags"] for hit in again] == [hit["flags"] for hit in first]


def test_git_runs_beside_the_agent_when_a_server_has_the_log(repo, tmp_path, monkeypatch):
    clone = Repo(tmp_path / "clone")
    repo.git("clone", "-q", ".", str(clone.root))
    with Server(tmp_path) as server:  # in `repo`, which it must not look at
        monkeypatch.chdir(clone.root)
        token = server.key("ada")
        with server.open(token) as ada:
            same, id = note(ada, "README.md"), note(ada, "src/auth.py", ref="once")
            assert ada.index()["indexed"] == ada.index()["unchanged"] == 1
            clone.git("mv", "src/auth.py", "src/login.py")
            clone.edit("src/login.py", "15", "30")
            clone.commit()
            assert note(ada, "src/auth.py", ref="once") == id
            assert (flags(ada, same), flags(ada, id)) == ([], ["changed"])
            text = ada.recall("src/login.py", format="text")
            assert "changed] The quokka" in text and "?" not in text
            assert "changed] The quokka" in ada.outline("src/login.py", format="text")
            assert ada.show(id)["anchor"]["places"][0]["now_at"] == "src/login.py"
            for budget in (40, 55, 130):
                reply = ada.recall("quokka", max_tokens=budget)
                assert count_tokens(to_json(reply)) <= budget
                assert count_tokens(ada.brief(max_tokens=budget, format="text")) <= budget
            assert [hit["id"] for hit in ada.stale()["hits"]] == [id]
            ada.confirm(id)
            assert flags(ada, id) == []

            def bare(verb, **arguments):
                body = {"verb": verb, "arguments": arguments | {"format": "json"}}
                return json.loads(server.request("/api", body, token)[1])

            unanchored = bare("remember", text="quokka", about="README.md")["data"]["id"]
            assert "anchor" not in ada.show(unanchored)
            found = bare("recall", query="quokka")["data"]
            assert "anchors" not in found and not any(hit["flags"] for hit in found["hits"])
            assert bare("outline", path="src/auth.py")["error"] == "InvalidInput"
