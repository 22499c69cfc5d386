"""A server keeps only some of its projects open."""

import gc
import os
import subprocess
import sys
from contextlib import closing, contextmanager
from weakref import ref

import pytest

from graphlore.catalog import CATALOG
from graphlore.errors import StoreUnavailable
from graphlore.features.memory.recall import recall
from graphlore.features.memory.remember import remember
from graphlore.runtime.workspace import Workspace
from graphlore.settings import load_settings
from graphlore.store.embedded.store import EmbeddedStore
from tests.processes import eventually, texts


@contextmanager
def serving(**settings):
    with closing(Workspace(load_settings(**settings), CATALOG, serving=True)) as workspace:
        yield workspace


def write(workspace, project):
    remember.call(workspace, {"text": f"The walrus lives in {project}.", "project": project})


def found(workspace, **arguments):
    return texts(recall.call(workspace, {"query": "walrus", "format": "json"} | arguments).data)


def test_the_least_recently_used_project_is_closed_freed_and_opened_again():
    with serving(open_projects=2) as workspace:
        write(workspace, "attic")
        write(workspace, "barn")
        barn = ref(workspace.project("barn"))
        found(workspace, project="attic")
        write(workspace, "cellar")

        @eventually
        def it_is_freed():
            gc.collect()
            assert barn() is None
            assert workspace.open_project_count() == 2

        assert found(workspace, project="barn") == ["The walrus lives in barn."]
        assert len(found(workspace, project="barn", projects="all")) == 3


def test_an_idle_project_is_closed_but_for_the_one_used_last():
    with serving(idle_seconds=0.01) as workspace:
        write(workspace, "attic")
        write(workspace, "barn")

        @eventually
        def only_one_is_open():
            assert workspace.positions().keys() == {"barn"}


def test_a_call_keeps_its_project_although_that_was_closed_meanwhile():
    with serving(open_projects=1) as workspace:
        attic = workspace.project("attic")
        write(workspace, "barn")
        event = attic.write(lambda log: log.append("note", "agent", {}, {}))

        @eventually
        def the_store_follows():
            assert attic.projector.seq == event.seq

        assert workspace.project("attic") is attic


def test_a_project_that_is_closed_while_behind_counts_as_lag_and_catches_up(monkeypatch):
    def unavailable(*arguments):
        raise StoreUnavailable("it is away")

    def lags():
        return {name for name, position in workspace.positions().items() if position.lag}

    with serving(open_projects=1) as workspace:
        with monkeypatch.context() as outage:
            outage.setattr(EmbeddedStore, "apply", unavailable)
            write(workspace, "attic")
            write(workspace, "barn")
            assert lags() == {"attic", "barn"}

        @eventually
        def nothing_lags():
            assert lags() == set()


FEW_DESCRIPTORS = """
import resource
from tests.runtime.test_open_projects import found, serving, write

resource.setrlimit(resource.RLIMIT_NOFILE, (128, 128))
with serving(open_projects=0) as workspace:
    for number in range(30):
        write(workspace, f"room-{number}")
    print(len(found(workspace, projects="all", limit=50, max_tokens=20_000)))
"""


@pytest.mark.skipif(os.name != "posix", reason="limits descriptors")
def test_files_are_closed_before_descriptors_run_out():
    done = subprocess.run([sys.executable, "-c", FEW_DESCRIPTORS], capture_output=True, text=True)
    assert (done.stdout.strip(), done.stderr) == ("30", "")
