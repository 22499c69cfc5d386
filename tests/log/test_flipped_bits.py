"""After one flipped bit in any file of a home, the commands lead back to all its memories."""

import random
import re
import shutil

import pytest

import graphlore
from graphlore import GraphloreError, LogError
from graphlore.remote.keyring import Keyring
from graphlore.runtime.backup import back_up, restore
from tests import disk
from tests.log.test_repair import NOTES, flipped, remember_notes, served

SEED = 56
FLIPS = 2  # in each file


def fill(home, tmp_path):
    """Returns the keys."""
    remember_notes()
    with graphlore.open(similar=False) as memory:
        memory.retract(memory.remember("walrus withdrawn")["id"], why="wrong")
        erased = memory.remember("walrus zqcanary")["id"]
        back_up(home, tmp_path / "backup.zip")
        memory.forget(erased)
        memory.recall("walrus")
        memory.signer_show()
    keyring = Keyring(home)
    keyring.create("ana", "read", ("{braces}",))
    keyring.create("bo", "admin", None)
    keyring.revoke("bo")
    return keyring.keys()


def recover(memory):
    """As the messages say: `verify`, then what it names, and `doctor` for what is derived."""
    try:
        said = memory.verify(format="text")
    except GraphloreError as error:
        said = str(error)
    if not said.startswith("Intact"):
        assert "verify --repair" in said
        assert memory.verify(repair=True)["repairs"]
    memory.doctor()


def test_one_flipped_bit_in_any_file_loses_nothing(store, home, tmp_path):
    keys, chance = fill(home, tmp_path), random.Random(SEED)
    shutil.copytree(home, tmp_path / "whole")
    files = sorted(path for path in home.rglob("*") if path.is_file() and path.stat().st_size)
    kinds = {re.sub(r"\d{8}", "", path.name) for path in files}
    assert kinds >= {"secret", "keys.json", "forgotten", ".jsonl", "log.head", "index.sqlite"}
    for path in files * FLIPS:
        shutil.rmtree(home)
        shutil.copytree(tmp_path / "whole", home)
        at, bit = chance.randrange(path.stat().st_size), chance.randrange(8)
        path.write_bytes(flipped(path.read_bytes(), at, bit))
        with graphlore.open(similar=False) as memory:
            recover(memory)
            outcome = memory.verify()["ok"], served(memory), Keyring(home).keys()
            assert outcome == (True, NOTES, keys), (path, at, bit)
            assert memory.recall("walrus")["degraded"] == []


def test_a_flipped_bit_in_the_list_of_forgotten_ids_brings_nothing_back(home, tmp_path):
    fill(home, tmp_path)
    listed = disk.folder() / "forgotten"
    listed.write_bytes(flipped(listed.read_bytes(), 5))
    with graphlore.open() as memory:
        assert memory.verify()["ok"]
    shutil.rmtree(disk.folder() / "log")
    restore(tmp_path / "backup.zip", home, replace=True)
    with graphlore.open() as memory:
        assert "walrus zqcanary" not in served(memory)


def test_no_flipped_bit_changes_what_a_key_may_do(home):
    keyring = Keyring(home)
    keyring.create("bo", "read", ("shop",))
    keys = {key.sha256: key for key in keyring.revoke("bo")}
    whole = keyring.path.read_bytes()
    for at in range(len(whole)):
        keyring.path.write_bytes(flipped(whole, at, at % 8))
        with pytest.raises(LogError, match="verify --repair"):
            keyring.keys()
        if at % 16 == 0:
            assert keyring.repair() and keyring.keys() == keys


def test_a_key_that_is_beyond_mending_stops_working_and_the_others_go_on(home):
    keyring = Keyring(home)
    made = [keyring.create(user, "read", None)[0] for user in ("ana", "bo", "cy")]
    keyring.path.write_bytes(keyring.path.read_bytes().replace(b'"bo"', b'"eve}'))
    assert keyring.repair()
    assert list(keyring.keys().values()) == [made[0], made[2]]
