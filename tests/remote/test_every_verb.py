"""Every verb that a team server runs, present and future, is held to its key."""

import json
from contextlib import closing
from dataclasses import replace
from typing import get_args

import pytest
from pydantic import ValidationError

import graphlore
from graphlore import Forbidden, GraphloreError
from graphlore.catalog import CATALOG
from graphlore.remote.caller import RIGHTS, Caller
from graphlore.runtime.workspace import Workspace
from graphlore.server import api
from graphlore.settings import load_settings

SERVED = [verb for verb in CATALOG.all_verbs.values() if verb.is_served]
ALICE = Caller("alice", "admin", ("test",), "alice")
SECRET = "zanzibar"  # in another project's memory, and in another user's private one
FILLERS = [1, 100, True, {}, [], "0" * 64, "AAAA", "2030-01-01", {"repository": "shop"}]


class FolderlessWorkspace(Workspace):
    """A server's own folder is not its callers'."""

    @property
    def folder(self):
        pytest.fail("the server looked at its own folder")

    @folder.setter
    def folder(self, _):
        pass


@pytest.fixture
def secrets():
    """The ids of what Alice may not see."""
    with graphlore.open(agent="bob") as bob:
        bob.remember("The launch is public.", about=["launch"])
        said = {"about": ["launch"], "kind": "gotcha", "session": "launch", "pin": True}
        return {
            "test": bob.remember(f"The launch is in {SECRET}.", private=True, **said)["id"],
            "other": bob.remember(f"The launch left {SECRET}.", project="other", **said)["id"],
        }


@pytest.fixture
def server(secrets):
    with closing(FolderlessWorkspace(load_settings(), CATALOG)) as workspace:
        yield workspace


def call(server, caller, verb, arguments):
    return api._call(server, caller, json.dumps({"verb": verb.name, "arguments": arguments}))


def faults(verb, arguments):
    """The fields at fault, with None for a rule about several."""
    try:
        verb.arguments.model_validate(arguments)
    except ValidationError as error:
        return {next(iter(fault["loc"]), None) for fault in error.errors()}
    return set()


def calls_of(verb, word):
    """The required arguments, alone and with each other one. Each is `word` if it can be."""
    fields, given = verb.arguments.model_fields, {}
    for name in sorted(fields.keys() - {"project", "format"}):
        choices = get_args(fields[name].annotation)  # of a Literal
        shapes = [word, [word], {"task": "facts", "sources": [word]}]
        values = [*shapes, *(c for c in choices if isinstance(c, str)), *FILLERS]
        for value in values:
            if name not in faults(verb, {name: value}):
                given[name] = value
                break
    least = {name: value for name, value in given.items() if fields[name].is_required()}
    every = [least, *(least | {name: given[name]} for name in given if name not in least)]
    valid = [arguments for arguments in every if not faults(verb, arguments)]
    assert valid, f"{verb.name} requires an argument that none of FILLERS fits"
    return valid


def events(server, project):
    return server.project(project).journal.events_after(0, 10**6, 10**9)[0]


def test_none_runs_in_another_project_or_above_its_right(server):
    for verb in SERVED:
        least = calls_of(verb, "launch")[0]
        for project in ("other", "absent"):
            with pytest.raises(Forbidden):
                call(server, ALICE, verb, least | {"project": project})
        for right in RIGHTS[: RIGHTS.index(verb.right)]:
            with pytest.raises(Forbidden):
                call(server, replace(ALICE, right=right, projects=None), verb, least)
    assert sorted(server.project_names()) == ["other", "test"]


@pytest.mark.parametrize("right", ["read", "write", pytest.param("admin", marks=pytest.mark.slow)])
def test_none_shows_or_changes_what_the_key_may_not(server, secrets, right):
    before = {project: events(server, project) for project in secrets}
    alice, answered = replace(ALICE, right=right), set()
    for verb in (verb for verb in SERVED if alice.has(verb.right)):
        words = (*secrets.values(), "launch", "other", "bob")
        for arguments in {repr(a): a for word in words for a in calls_of(verb, word)}.values():
            try:
                said = repr(call(server, alice, verb, arguments))
                answered.add(verb.name)
            except GraphloreError as error:
                said = str(error)
            assert SECRET not in said, (verb.name, arguments)
    assert {"recall", "show", "kept", "export_page"} <= answered

    assert events(server, "other") == before["other"]
    added = events(server, "test")[len(before["test"]) :]
    # What `consolidate` proposes has an author of its own, so that its caller may review it.
    writers = {e.agent.partition("/")[0] for e in added if e.agent != "graphlore/consolidation"}
    assert not added if right == "read" else writers == {"alice"}
    with graphlore.open(agent="bob") as bob:
        private = bob.show(secrets["test"])
    assert SECRET in private["text"] and not (private["retraction"] or private["valid_to"])
