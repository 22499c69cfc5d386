"""Moving a history onto a server, and merging two."""

import json

import pytest

import graphlore
from graphlore import Forbidden, InvalidInput, NotFound
from graphlore.checkout.identity.choice import project_of
from tests.remote.team_server import command, files_holding, texts

KEPT = ("text", "at", "recorded_at", "valid_to", "expires_at", "flags", "key", "meta", "private")


def write_lines(path, *records):
    path.write_text("".join(json.dumps(record) + "\n" for record in records))
    return path


def story(shown):
    kin = [sorted(other["id"] for other in shown[name]) for name in ("history", "neighbours")]
    return [shown[name] for name in KEPT], kin, (shown["retraction"] or {}).get("at")


def test_a_history_moves_whole_and_can_be_pushed_again(server, tmp_path):
    lines = write_lines(tmp_path / "in.jsonl", *[{"text": "Pool imported."}] * 2)
    token = server.key("alice")
    with graphlore.open() as local, server.open(token) as team:
        local.import_(lines)
        ids = [
            local.remember("Pool is 5.", key="pool", at="2024-01-01", session="s")["id"],
            local.remember("Pool is zanzibar.", key="pool", at="2024-03-01")["id"],
            local.remember("Pool is 7.", key="pool", at="2024-02-01", session="s")["id"],
            local.remember("Pool doubt.", ttl="900d", meta={"n": [2**70]}, private=True)["id"],
            local.remember("Pool is shut.", key="state")["id"],
            local.remember("Pool is open.", key="state", ref="r1")["id"],
            local.remember("Pool is haunted.")["id"],
        ]
        ids.append(local.link(ids[5], "affects", "src/pool.py")["id"])
        local.retract(ids[6], "It was the wind.")
        local.forget(forgotten := ids.pop(1))

        assert "Pushed 12 events" in command("push", **server.settings(token)).stdout
        assert [story(team.show(id)) for id in ids] == [story(local.show(id)) for id in ids]
        for view in ({}, {"as_of": "2024-02-02"}, {"known_at": local.show(ids[3])["recorded_at"]}):
            assert texts(team, "pool", **view) == texts(local, "pool", **view)
        assert team.show(ids[0])["agent"] == "alice"
        with pytest.raises(NotFound, match="forgotten"):
            team.show(forgotten)

        assert team.push()["pushed"] == 0
        assert team.import_(lines)["imported"] == 0
        assert team.remember("Pool is open.", key="state", ref="r1")["id"] == ids[4]
        local.forget(ids[5])
        assert team.push()["pushed"] == 1
        assert files_holding(server.home, "haunted") == files_holding(server.home, "the wind") == []
        assert team.verify()["ok"]
    with server.open(server.key("rita", "read")) as reader, pytest.raises(Forbidden):
        reader.push()


def test_an_import_is_read_here_and_sent_in_batches(server, tmp_path):
    records = [{"text": f"Line {n}.", "meta": {"padding": "x" * 17_000}} for n in range(520)]
    bad = [{"txt": "typo"}, {"text": "x", "supersedes": "nosuchmemory"}]
    lines = write_lines(tmp_path / "in.jsonl", *records, *bad)
    with server.open(server.key("alice")) as team:
        done = team.import_(lines)
        assert (done["imported"], done["refused"], team.status()["memories"]) == (520, 2, 520)
        assert "522" in done["errors"][1]


def test_a_push_under_the_teams_name_says_what_the_history_is_called_here(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    own, there = project_of(tmp_path), tmp_path / "there"
    with graphlore.open(project="shop") as memory:
        memory.remember("Written before there was a team.", project=own)
        with pytest.raises(NotFound, match=f"push --project {own} --into shop"):
            memory.push(to=there)
        assert memory.push(to=there, project=own, into="shop")["pushed"] == 1


def test_two_machines_merge_by_pushing_both_ways(store, home, tmp_path):
    lines = write_lines(tmp_path / "in.jsonl", {"text": "Queue commit.", "ref": "abc123"})
    with graphlore.open() as desk, graphlore.open(home=tmp_path / "laptop") as laptop:
        for machine in (desk, laptop):
            machine.import_(lines)
            machine.link("queue", "needs", "redis")
        laptop.retract(laptop.recall("commit")["hits"][0]["id"])
        for machine, name in [(desk, "Celery"), (laptop, "RQ"), (desk, "Dramatiq")]:
            last = machine.remember(f"Queue is {name}.", key="queue")["id"]

        def merge():
            return desk.push(to=tmp_path / "laptop")["pushed"] + laptop.push(to=home)["pushed"]

        assert merge() and not merge()
        for machine in (desk, laptop):
            assert texts(machine, "queue") == ["Queue is Dramatiq.", "queue needs redis"]
            versions = [version["text"][9:-1] for version in machine.show(last)["history"]]
            assert versions == ["Celery", "RQ", "Dramatiq"]
        for nowhere in ({}, {"to": home}):
            with pytest.raises(InvalidInput):
                desk.push(**nowhere)
