"""Crashes, full disks, editors and other machines."""

import errno
import json
import os
from datetime import datetime, timedelta
from pathlib import Path

import pytest

import graphlore
from graphlore import LogError
from graphlore.log import chain as chains
from graphlore.log import segments
from tests import disk
from tests.disk import texts


def remember_and_close(*notes):
    with graphlore.open(similar=False) as memory:
        return [memory.remember(note)["id"] for note in notes]


def assert_whole(*notes):
    """It holds just these, takes another, and verifies."""
    with graphlore.open() as memory:
        memory.remember("walrus afterwards")
        answer = memory.recall("walrus", limit=100)
        assert sorted(texts(answer)) == sorted([*notes, "walrus afterwards"])
        assert answer["degraded"] == []
        assert memory.verify()["fault"] is None


@pytest.mark.parametrize("kept", [1, 40, -30, -3, -2])
def test_a_torn_last_line_is_set_aside(kept):
    remember_and_close("walrus one")
    head = disk.folder() / "log.head"
    acknowledged = head.read_bytes()
    remember_and_close("walrus torn")
    *whole, last = disk.lines()
    disk.rewrite([*whole, last[:kept]])
    head.write_bytes(acknowledged)
    assert_whole("walrus one")
    assert [path.read_bytes() for path in disk.folder().glob("log.torn/*")] == [last[:kept]]


def test_a_torn_receipt_is_set_aside():
    with graphlore.open() as memory:
        memory.recall("walrus")
    with disk.segment(chain="activity").open("ab") as file:
        file.write(b'{"v":1,"seq":3,"id"')
    with graphlore.open() as memory:
        assert memory.verify()["fault"] is None


def test_a_missing_last_newline_loses_nothing():
    remember_and_close("walrus one")
    disk.segment().write_bytes(disk.segment().read_bytes()[:-1])
    assert_whole("walrus one")


@pytest.mark.parametrize("start", [b"", b"\xef\xbb\xbf"], ids=["plain", "with a BOM"])
def test_crlf_line_ends_are_no_damage(start):
    _, secret = remember_and_close("walrus one", "walrus two")
    disk.segment().write_bytes(start + disk.segment().read_bytes().replace(b"\n", b"\r\n"))
    with graphlore.open() as memory:
        memory.forget(secret)
    assert_whole("walrus one")


def test_segments_roll_over(monkeypatch):
    monkeypatch.setattr(segments, "SEGMENT_BYTES", 1000)
    notes = [f"walrus {number}" for number in range(9)]
    first, *_ = remember_and_close(*notes)
    with graphlore.open() as memory:
        memory.forget(first)
    disk.delete("*.sqlite*")
    assert_whole(*notes[1:])

    second = disk.segment().with_name("00000002.jsonl")
    first_lost = json.loads(disk.lines(second)[0])["seq"]
    second.unlink()
    with graphlore.open() as memory:
        assert memory.verify()["fault"]["seq"] == first_lost


def test_opening_reads_no_more_of_a_long_log_than_of_a_short_one(monkeypatch):
    read = []
    real_open = Path.open

    class Counted:
        def __init__(self, file):
            self.file, self.seek = file, file.seek

        def __enter__(self):
            return self

        def __exit__(self, *_):
            self.file.close()

        def __iter__(self):
            return iter(self.readline, b"")

        def read(self, size):
            read.append(self.file.read(size))
            return read[-1]

        def readline(self):
            read.append(self.file.readline())
            return read[-1]

    def counting_open(path, *arguments, **options):
        file = real_open(path, *arguments, **options)
        return Counted(file) if path.suffix == ".jsonl" else file

    def cost_after_adding(events):
        with disk.open_chain().appending() as batch:
            for number in range(events):
                batch.add("memory.recorded", "ada", {}, {"text": f"n{number}", "kind": "note"})
        remember_and_close("catch up")
        read.clear()
        with monkeypatch.context() as patch:
            patch.setattr(Path, "open", counting_open)
            remember_and_close("one more")
        return sum(map(len, read))

    short = cost_after_adding(50)
    assert 0 < cost_after_adding(1000) < 1.1 * short


@pytest.mark.parametrize("blanked_bytes", [0, 20], ids=["before", "half way"])
@pytest.mark.parametrize("index_is_lost", [False, True])
def test_a_crash_between_tombstone_and_blanking_is_finished(home, blanked_bytes, index_is_lost):
    secret, _ = remember_and_close("walrus zqcanary", "walrus one")
    with disk.open_chain().appending() as batch:
        batch.add("memory.forgotten", "ada", {"erases": [secret]}, {"why": None})
    held = disk.lines()
    start = held[1].index(b'"body":') + 7
    held[1] = held[1][:start] + b" " * blanked_bytes + held[1][start + blanked_bytes :]
    disk.rewrite(held)
    if index_is_lost:
        disk.delete("index.sqlite*")
    assert_whole("walrus one")
    assert disk.files_holding(home, b"zqcanary") == []


@pytest.mark.parametrize("failing", ["write_at", "sync"])
def test_a_failed_append_leaves_nothing_half_written(memory, monkeypatch, failing):
    memory.remember("walrus one")
    before = disk.segment().read_bytes()

    def disk_fills(file, offset=None, data=None):
        if data:
            file.seek(offset)
            file.write(data[:100])
        raise OSError(errno.ENOSPC, "No space left on device")

    with monkeypatch.context() as patch:
        patch.setattr(segments, failing, disk_fills)
        with pytest.raises(LogError, match=r"nothing was written.*No space"):
            memory.remember("walrus lost")
    assert disk.segment().read_bytes() == before
    assert_whole("walrus one")


def test_a_durable_write_succeeds_though_the_store_cannot_be_made(memory):
    memory.remember("walrus one")
    disk.delete("store.*")
    (disk.folder() / "store.lock").mkdir()
    assert memory.remember("walrus two")["seq"] == 3
    (disk.folder() / "store.lock").rmdir()
    assert_whole("walrus one", "walrus two")


def test_a_clock_set_back_keeps_versions_in_order(memory, monkeypatch):
    class Yesterday(datetime):
        @classmethod
        def now(cls, tz):
            return datetime.now(tz) - timedelta(days=1)

    old = memory.remember("walrus old", key="walrus")
    monkeypatch.setattr(chains, "datetime", Yesterday)
    monkeypatch.setattr("graphlore.index.journal.datetime", Yesterday)
    assert memory.remember("walrus new", key="walrus")["superseded"] == [old["id"]]
    assert texts(memory.recall("walrus")) == ["walrus new"]


@pytest.mark.parametrize(
    ("secret", "complaint"), [("ab" * 32, "another machine secret"), ("oops", "is damaged")]
)
def test_a_wrong_secret_is_named_and_changes_nothing(home, secret, complaint):
    remember_and_close("walrus one")
    ours, before = (home / "secret").read_bytes(), disk.lines()
    (home / "secret").write_text(secret)
    with pytest.raises(LogError, match=complaint):
        remember_and_close("walrus refused")
    assert disk.lines() == before
    (home / "secret").write_bytes(ours)
    assert_whole("walrus one")


@pytest.mark.parametrize("end", [b"\n", b""])
def test_a_newer_format_is_refused_by_name_and_left_alone(end):
    remember_and_close("walrus one")
    held = [*disk.lines(), b'{"v":2,"anything":"else"}' + end]
    disk.rewrite(held)
    with graphlore.open() as memory:
        for verb in (memory.remember, memory.recall):
            with pytest.raises(LogError, match=r"line 3: .*version 2.*upgrade"):
                verb("walrus")
    assert disk.lines() == held


def test_an_unknown_type_is_kept_and_passed_over_with_a_warning(memory):
    memory.remember("walrus one")
    with disk.open_chain().appending() as batch:
        batch.add("walrus.sighted", "ada", {}, {"text": "walrus unknown"})
    memory.remember("walrus two")
    memory.rebuild()
    answer = memory.recall("walrus")
    assert sorted(texts(answer)) == ["walrus one", "walrus two"]
    assert answer["degraded"] == ["events of unknown type are passed over: walrus.sighted"]
    assert memory.verify()["events"] == 4


@pytest.mark.skipif(os.name != "posix", reason="needs POSIX file modes")
def test_every_file_is_private(home, model):
    umask = os.umask(0)
    try:
        with graphlore.open() as memory:
            memory.remember("walrus one")
            memory.recall("walrus")
            memory.verify()
            assert [p for p in [home, *home.rglob("*")] if p.stat().st_mode & 0o077] == []
    finally:
        os.umask(umask)
