import pytest

import graphlore
from conftest import require
from integration.clients import packages
from integration.clients.agents import AGENTS
from integration.clients.machine import Machine, isolation


@pytest.fixture
def machine(request, tmp_path):
    require(packages.why_no_node())
    require(not isolation() and "this system allows no network namespace (`unshare --net`)")
    if has_vectors := "model" in request.fixturenames:
        request.getfixturevalue("model")
        with graphlore.open() as memory:  # the clients have no network to download it from
            memory.remember("The model is at hand.")
            memory.recall("Is it?")
    return Machine(tmp_path, has_vectors)


@pytest.fixture
def agent(request, machine):
    """The client that the test's parameter names, after `init` and nothing else."""
    agent = AGENTS[request.param](machine)
    machine.graphlore("init", "--client", agent.name)
    return agent
