"""A home with logs never gets a new secret unasked, and gets its own back."""

import zipfile

import pytest

import graphlore
from graphlore import LogError
from graphlore.runtime.backup import back_up
from tests import disk
from tests.log.test_repair import NOTES, flipped, remember_notes, served

ACCIDENTS = {
    "deleted": lambda path: path.unlink(),
    "emptied": lambda path: path.write_bytes(b""),
    "another": lambda path: path.write_text("ab" * 32),
    "flipped": lambda path: path.write_bytes(flipped(path.read_bytes(), 7)),
    "newline": lambda path: path.write_bytes(flipped(path.read_bytes(), 64, 6)),
}


@pytest.mark.parametrize("accident", ACCIDENTS)
def test_a_lost_secret_begins_no_project_and_is_put_back_on_request(home, accident):
    remember_notes()
    ours = (home / "secret").read_bytes()
    ACCIDENTS[accident](home / "secret")
    with graphlore.open() as memory:
        for project in ("test", "newer"):
            with pytest.raises(LogError, match=r"secret.*graphlore verify --repair"):
                memory.remember("walrus refused", project=project)
        assert not disk.folder("newer").exists()
        assert memory.verify(repair=True)["repairs"][0]["files"] == ["secret"]
        assert served(memory) == NOTES
    assert (home / "secret").read_bytes() == ours


@pytest.mark.parametrize("accident", ["flipped", "newline"])
def test_a_flipped_bit_is_undone_without_the_spare(home, accident):
    remember_notes()
    (home / "secret.spare").unlink()
    ACCIDENTS[accident](home / "secret")
    with graphlore.open() as memory:
        assert memory.verify(repair=True)["ok"]


def test_with_both_copies_gone_nothing_is_made_and_a_backups_secret_serves(home, tmp_path):
    remember_notes()
    back_up(home, tmp_path / "backup.zip")
    for name in ("secret", "secret.spare"):
        (home / name).unlink()
    with graphlore.open() as memory:
        with pytest.raises(LogError, match=r"is missing.*from a backup"):
            memory.verify(repair=True)
        with pytest.raises(LogError, match="no backup was made"):
            back_up(home, tmp_path / "useless.zip")
        assert not (home / "secret").exists()
        with zipfile.ZipFile(tmp_path / "backup.zip") as packed:
            packed.extract("secret", home)
        assert served(memory) == NOTES


def test_a_damaged_spare_is_written_again(home):
    remember_notes()
    ACCIDENTS["flipped"](home / "secret.spare")
    remember_notes()
    assert (home / "secret.spare").read_bytes() == (home / "secret").read_bytes()


def test_a_backup_warns_of_damage_and_saves_the_right_secret(home, tmp_path):
    remember_notes()
    ours = (home / "secret").read_bytes()
    assert back_up(home, tmp_path / "whole.zip").warnings == []
    disk.replace(b'"seq":3', b'"seq":7')
    ACCIDENTS["flipped"](home / "secret")
    of_secret, of_log = back_up(home, tmp_path / "damaged.zip").warnings
    assert "verify --repair" in of_secret
    assert f"damaged at event 3 ({disk.segment()}, line 3)" in of_log
    assert "verify --repair --project test" in of_log
    with zipfile.ZipFile(tmp_path / "damaged.zip") as packed:
        assert packed.read("secret") == ours
