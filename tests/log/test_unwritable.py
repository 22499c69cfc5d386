"""On a read-only home or a full disk, reads work and writes are refused by name."""

import ctypes
import json
import os
import subprocess
import sys

import pytest

import graphlore
from graphlore.runtime.backup import restore
from tests import disk
from tests.log.test_repair import NOTES, remember_notes, served

resource = pytest.importorskip("resource", reason="needs POSIX limits and file modes")

# A real process, with a step between its calls at which the disk may come back.
SCRIPT = """
import json, os, resource, subprocess, sys
from pathlib import Path
import graphlore
from graphlore.runtime.backup import back_up

home, archive = map(Path, sys.argv[1:])
with graphlore.open(similar=False) as memory:
    seen = {"recall": memory.recall("walrus", limit=100), "verify": memory.verify()}
    seen["brief"] = memory.brief(format="text")
    try:
        memory.remember("walrus refused")
    except graphlore.LogError as error:
        seen["refusal"] = str(error)
    resource.setrlimit(resource.RLIMIT_FSIZE, (resource.getrlimit(resource.RLIMIT_FSIZE)[1],) * 2)
    seen["warnings"] = back_up(home, archive).warnings
    subprocess.run(["chmod", "-R", "u+w", home], check=True)
    memory.forget(entity="alpha")
print(json.dumps(seen))
"""


def obey_file_modes():
    """Root ignores them, unless it gives up that capability."""
    drop_from_bounding_set, override_modes = 24, 1
    if os.geteuid() == 0:
        assert ctypes.CDLL(None).prctl(drop_from_bounding_set, override_modes, 0, 0, 0) == 0


def allow_no_bytes():
    resource.setrlimit(resource.RLIMIT_FSIZE, (0, resource.getrlimit(resource.RLIMIT_FSIZE)[1]))


def lose_derived_files():
    disk.delete("*.sqlite*")
    for lock in disk.folder().parents[1].rglob("*.lock"):
        lock.unlink()


def crash_in_a_write():
    with disk.open_chain().appending() as batch:
        batch.add("memory.recorded", "ada", {}, {"text": "walrus echo", "kind": "note"})
    with disk.segment().open("ab") as file:
        file.write(b'{"v":1,"seq":7,"id"')


@pytest.mark.parametrize("before", [None, lose_derived_files, crash_in_a_write])
@pytest.mark.parametrize("limit", [obey_file_modes, allow_no_bytes])
def test_recall_verify_and_backup_need_no_write(store, home, tmp_path, limit, before):
    remember_notes()
    if before:
        before()
    if limit is obey_file_modes:
        subprocess.run(["chmod", "-R", "a-w", home], check=True)
    command = [sys.executable, "-B", "-c", SCRIPT, home, tmp_path / "backup.zip"]
    done = subprocess.run(command, preexec_fn=limit, capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
    seen, notes = json.loads(done.stdout), NOTES + ["walrus echo"] * (before is crash_in_a_write)

    assert (sorted(disk.texts(seen["recall"])), seen["recall"]["degraded"]) == (notes, [])
    assert seen["verify"]["ok"] and "walrus delta" in seen["brief"]
    assert "nothing was written" in seen["refusal"]
    assert seen["warnings"] == []
    assert disk.files_holding(home, b"walrus alpha") == []  # with room again, it used the files
    restore(tmp_path / "backup.zip", tmp_path / "restored", replace=False)
    with graphlore.open(home=tmp_path / "restored", neo4j_uri=None) as memory:
        assert served(memory) == notes
