"""Forked children, and the file rules of Windows and macOS, emulated."""

import errno
import multiprocessing
import os
import re
import sys
import threading
from contextlib import closing, nullcontext, suppress
from pathlib import Path

import pytest

import graphlore
from graphlore.catalog import CATALOG
from graphlore.features.memory.recall import recall
from graphlore.runtime.backup import back_up, restore
from graphlore.runtime.workspace import Workspace
from graphlore.settings import load_settings
from graphlore.util import files
from tests import disk
from tests.disk import texts

fcntl = pytest.importorskip("fcntl")
pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="it forks, and reads /proc")


def in_forked_child(work):
    context = multiprocessing.get_context("fork")
    ours, theirs = context.Pipe()
    child = context.Process(target=lambda: theirs.send(work()))
    child.start()
    try:
        assert ours.poll(60), "the child hangs"
        return ours.recv()
    finally:
        child.kill()
        child.join()


def open_and_recall():
    with graphlore.open() as memory:
        return texts(memory.recall("walrus"))


@pytest.mark.filterwarnings("ignore:.*fork:DeprecationWarning")
def test_a_forked_child_answers_after_its_parent_has(store, model):
    with graphlore.open() as memory:
        memory.remember("walrus one")
        memory.recall("walrus")
    assert in_forked_child(open_and_recall) == ["walrus one"]


@pytest.mark.filterwarnings("ignore:.*fork:DeprecationWarning")
def test_a_forked_child_and_its_parent_share_an_open_memory(memory):
    def write_and_recall():
        memory.remember("walrus two")
        return sorted(texts(memory.recall("walrus")))

    memory.remember("walrus one")
    memory.recall("walrus")
    assert in_forked_child(write_and_recall) == ["walrus one", "walrus two"]
    assert sorted(texts(memory.recall("walrus"))) == ["walrus one", "walrus two"]
    assert memory.verify()["ok"]


def is_open(path):
    """It, or a file in it."""
    for descriptor in Path("/proc/self/fd").iterdir():
        with suppress(OSError):
            if descriptor.readlink().is_relative_to(Path(path).absolute()):
                return True
    return False


@pytest.fixture
def windows_rules(monkeypatch):
    """An open file can be neither deleted, renamed nor replaced."""

    def refusing(call):
        def checked(*paths, **options):
            if not options and any(map(is_open, paths)):
                raise PermissionError(errno.EACCES, "being used by another process", paths[0])
            return call(*paths, **options)

        return checked

    for name in ("unlink", "remove", "replace", "rename"):
        monkeypatch.setattr(os, name, refusing(getattr(os, name)))


@pytest.fixture
def served(store, windows_rules):
    """Asks a server, which keeps its files open."""
    with closing(Workspace(load_settings(), CATALOG, serving=True)) as server:

        def ask():
            server.project().catch_up()
            return sorted(re.findall(r"walrus \w+", recall.call(server, {"query": "walrus"}).text))

        yield ask


def test_rebuild_works_beside_a_server_where_open_files_cannot_be_deleted(served, memory):
    memory.remember("walrus one")
    assert served() == ["walrus one"] and is_open(disk.folder() / "index.sqlite")
    assert memory.rebuild()["memories"] == 1
    memory.remember("walrus two")
    assert served() == ["walrus one", "walrus two"]


def test_restore_works_beside_a_server_where_open_files_cannot_be_deleted(
    served, memory, home, tmp_path
):
    memory.remember("walrus one")
    back_up(home, tmp_path / "backup.zip")
    memory.remember("walrus two")
    assert served() == ["walrus one", "walrus two"]
    reader = disk.segment().open("rb")
    threading.Timer(0.3, reader.close).start()
    restore(tmp_path / "backup.zip", home, replace=True)
    assert texts(memory.recall("walrus")) == served() == ["walrus one"]


@pytest.mark.parametrize("name", ["index.sqlite", "store.sqlite"])
@pytest.mark.parametrize("start", [0, 100, 8192])
def test_a_corrupt_file_comes_back_though_it_cannot_be_deleted(windows_rules, name, start):
    with graphlore.open() as memory:
        memory.remember("walrus one")
    with (disk.folder() / name).open("r+b", buffering=0) as file:
        size = file.seek(0, os.SEEK_END)
        files.write_at(file, start, b"\xf9" * (size - start))
        assert open_and_recall() == ["walrus one"]


@pytest.mark.parametrize("refusal", [errno.ENOTSUP, errno.EINVAL, errno.ENOTTY, errno.EIO])
def test_a_drive_without_full_fsync_gets_fsync_and_a_failing_one_fails(
    tmp_path, monkeypatch, refusal
):
    def refuse(file, command):
        raise OSError(refusal, os.strerror(refusal))

    synced = []
    with (tmp_path / "file").open("wb") as file, monkeypatch.context() as patch:
        patch.setattr(sys, "platform", "darwin")
        patch.setattr(fcntl, "F_FULLFSYNC", 51, raising=False)
        patch.setattr(fcntl, "fcntl", refuse)
        patch.setattr(os, "fsync", synced.append)
        with (
            pytest.raises(OSError, match="Input/output") if refusal == errno.EIO else nullcontext()
        ):
            files.sync(file)
    assert synced == ([] if refusal == errno.EIO else [file])
