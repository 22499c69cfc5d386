"""Backing up and restoring a home that is being served."""

import json
import os
import threading
import zipfile
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing

import pytest

import graphlore
from graphlore import InvalidInput, LogError
from graphlore.catalog import CATALOG
from graphlore.remote.keyring import Keyring
from graphlore.runtime.backup import back_up, restore
from graphlore.runtime.workspace import Workspace
from graphlore.settings import load_settings
from tests.remote.team_server import Server, command, texts


def test_a_backup_taken_under_load_verifies_on_another_machine(server, tmp_path):
    token, done, acknowledged = server.key("alice"), threading.Event(), []

    def work(memory):
        while not done.is_set():
            memory.forget(memory.remember("Soon gone.")["id"])
            acknowledged.append(memory.remember("Here to stay.")["cite"])

    with server.open(token) as memory, ThreadPoolExecutor() as pool:
        acknowledged.append(memory.remember("Here first.")["cite"])
        working = pool.submit(work, memory)
        cite = acknowledged[-1]
        saved = command("backup", tmp_path / "all.zip", "--json", home=server.home)
        done.set()
        working.result()
    assert json.loads(saved.stdout)["projects"] == ["test"]
    assert (tmp_path / "all.zip").stat().st_mode & 0o077 == 0 or os.name != "posix"

    (tmp_path / "new").mkdir()
    with Server(tmp_path / "new") as fresh:  # running already, with a secret of its own
        assert command("restore", tmp_path / "all.zip", home=fresh.home).returncode == 0
        assert fresh.request("/healthz")[0] == 200
        with fresh.open(token) as memory:
            assert memory.remember("Written after the move.")["seq"]
            assert texts(memory, "first move") == ["Here first.", "Written after the move."]
            assert memory.verify()["ok"] and memory.verify(cite)["ok"]
        assert fresh.request("/api", {"verb": "status"})[0] == 401


def test_restoring_over_memories_must_be_meant_and_loses_nothing(store, home, tmp_path):
    archive, keyring = tmp_path / "all.zip", Keyring(home)
    with graphlore.open() as memory:
        memory.remember("Note before.")
        keyring.create("alice", "write", None)
        back_up(home, archive)
        memory.remember("Note after.")
        memory.remember("Note elsewhere.", project="later")
        keyring.revoke("alice")
        with pytest.raises(InvalidInput, match="--replace"):
            restore(archive, home, replace=False)
        assert texts(memory, "note") == ["Note after.", "Note before."]

        set_aside = restore(archive, home, replace=True).set_aside
        memory.remember("Note since.")
        assert texts(memory, "note") == ["Note before.", "Note since."]
        assert texts(memory, "note", project="later") == []
        assert memory.verify()["ok"]
        assert all(key.revoked_at for key in keyring.keys().values())
        with graphlore.open(home=set_aside) as replaced:
            assert replaced.push(to=home)["pushed"] == 1
        assert texts(memory, "note") == ["Note after.", "Note before.", "Note since."]


def test_a_writer_that_missed_the_restore_cannot_damage_the_log(home, tmp_path):
    with graphlore.open(home=tmp_path / "other") as other:
        other.remember("From another home.")
    back_up(tmp_path / "other", tmp_path / "other.zip")
    with closing(Workspace(load_settings(), CATALOG)) as workspace:
        stale = workspace.project()
        restore(tmp_path / "other.zip", home, replace=False)
        with pytest.raises(LogError, match="restored"):
            stale.write(lambda log: log.append("note", "agent", {}, {}))
    with graphlore.open() as memory:
        assert memory.verify()["ok"]


def test_a_bad_archive_changes_nothing(home, tmp_path):
    archive = tmp_path / "all.zip"
    with pytest.raises(InvalidInput, match="nothing to back up"):
        back_up(home, archive)
    with graphlore.open() as memory:
        memory.remember("Still here.")
        back_up(home, archive)
        with pytest.raises(InvalidInput, match="exists"):
            back_up(home, archive)
        (tmp_path / "cut.zip").write_bytes(archive.read_bytes()[:-100])
        with zipfile.ZipFile(archive, "a") as packed:
            packed.writestr("../outside", "x")
        for bad in (tmp_path / "cut.zip", archive):
            with pytest.raises(InvalidInput, match="not a whole"):
                restore(bad, home, replace=True)
        assert texts(memory, "still") == ["Still here."]
