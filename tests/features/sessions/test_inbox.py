"""What a server's search waits for, when hook events are still in the inbox."""

import os
import threading
import time
from contextlib import closing

import pytest

from graphlore.catalog import CATALOG
from graphlore.features.memory.recall import recall
from graphlore.runtime.workspace import Workspace
from graphlore.settings import load_settings


@pytest.fixture
def server(repository):
    with closing(Workspace(load_settings(), CATALOG, serving=True)) as workspace:
        for _ in range(2):  # the first calls make the log and the checkout's cache
            recall.call(workspace, {"query": "anything"})
        yield workspace


def test_a_search_sees_a_prompt_that_is_still_waiting(server, agent):
    agent.post("UserPromptSubmit", prompt="Why does the walrus importer skip rows?")
    assert "skip rows" in recall.call(server, {"query": "walrus importer"}).text


def test_tool_calls_are_taken_in_behind_a_search(server, agent, monkeypatch):
    agent.post("PostToolUse", tool_name="Bash", tool_input={"command": "ls"}, tool_response="a")
    syncing, fsync = set(), os.fsync
    monkeypatch.setattr(os, "fsync", lambda file: syncing.add(threading.get_ident()) or fsync(file))
    recall.call(server, {"query": "walrus importer"})
    deadline = time.monotonic() + 60
    while agent.mailbox.waiting() and time.monotonic() < deadline:
        time.sleep(0.01)
    assert not agent.mailbox.waiting()
    assert threading.get_ident() not in syncing
