"""A rename, a merge or a deletion that is killed halfway, or that runs beside a server."""

import itertools
import os
import shutil
import signal
import sys

import pytest

import graphlore
from tests.disk import files_holding, texts
from tests.features.sessions.agent import Agent
from tests.remote.team_server import Server

JOBS = {
    "rename": {"name": "test", "to": "store"},
    "merge": {"name": "test", "into": "shop"},
    "delete": {"name": "test", "yes": True},
}
CHANGES = ("os.rename", "os.remove", "os.rmdir", "os.truncate")


def is_killed_at(step, action):
    """Run the job in a child that dies just before that change to a file, if it gets so far."""
    if pid := os.fork():
        code = os.waitstatus_to_exitcode(os.waitpid(pid, 0)[1])
        assert code in (0, -signal.SIGKILL)
        return code != 0
    steps = itertools.count()

    def count(event, arguments):
        is_append = event == "open" and str(arguments[0]).endswith(".jsonl") and arguments[2] & 3
        if (event in CHANGES or is_append) and next(steps) == step:
            os.kill(os.getpid(), signal.SIGKILL)

    try:
        with graphlore.open() as memory:
            sys.addaudithook(count)
            memory.call(f"project_{action}", **JOBS[action])
        os._exit(0)
    finally:
        os._exit(1)


@pytest.mark.slow
@pytest.mark.skipif(not hasattr(os, "fork"), reason="it forks")
@pytest.mark.parametrize("action", JOBS)
def test_a_kill_at_any_step_loses_nothing(home, tmp_path, action):
    with graphlore.open() as memory:
        memory.remember("Something.", project="shop")
        memory.pin(memory.remember("Zanzibar is an island.")["id"])
        memory.forget(memory.remember("Timbuktu is a secret.")["id"])
    Agent(tmp_path).fails("pytest zanzibar", "AssertionError: wrong tax\n" * 2000)
    before = shutil.copytree(home, tmp_path / "before")

    for step in itertools.count():
        shutil.rmtree(home)
        shutil.copytree(before, home)
        if not is_killed_at(step, action):
            break
        with graphlore.open() as memory:
            names = {each["name"] for each in memory.project_list()["projects"]}
            ended = {"rename": {"shop", "store"}}.get(action, {"shop"})
            assert names == (ended if step else {"shop", "test"}), step  # 0: the job was not saved
            if step and action == "delete":
                assert files_holding(home, b"zanzibar") == [], step
            else:
                assert texts(memory.recall("island")) == ["Zanzibar is an island."], step
                assert len(memory.calls()["calls"]) == len(memory.output()["outputs"]) == 1, step
            memory.remember("It takes writes again.")
            assert memory.verify()["ok"], step
    assert step > 8


def test_a_running_server_follows_each_change(store, home, tmp_path):
    with Server(tmp_path) as server, server.open(server.first_token()) as client:
        client.remember("Zanzibar is an island.")
        client.remember("Something.", project="all")
        assert client.recall("island")["hits"]
        with graphlore.open(home=server.home) as beside:
            beside.project_rename("test", "shop")
            client.remember("Timbuktu is no island.")
            assert len(client.recall("island")["hits"]) == 2

            beside.project_merge("shop", "all")
            found = client.recall("island")
            assert (len(found["hits"]), found["degraded"]) == (2, [])

            beside.project_delete("all", yes=True)
            client.remember("A new island.")
            assert texts(client.recall("island")) == ["A new island."]
            assert files_holding(server.home, b"zanzibar") == []
            assert client.verify()["ok"]
