"""What the real clients write to their own folders, and a session that is told nothing."""

import json

import pytest

from integration.clients.agents import AGENTS, say
from integration.clients.test_sessions import ANSWER, OK, RULE, TASK, fixing, told, with_each

pytestmark = pytest.mark.clients


@pytest.mark.slow
@pytest.mark.parametrize("name", AGENTS)
def test_init_imports_a_session_from_before_it(machine, name):
    agent = AGENTS[name](machine)
    agent.session(f"{RULE} {TASK} <private>Zanzibar</private>", *fixing(agent), say(ANSWER))
    assert "Found 1 " in machine.graphlore("init", "--client", name)
    assert "cents" not in machine.graphlore("kept")

    done = json.loads(machine.graphlore("init", "--client", name, "--transcripts", "--json"))

    assert done["transcripts_imported"]["episodes"] == 1
    assert "integer cents" in machine.graphlore("rule", "list")
    kept = machine.graphlore("kept")
    assert "Changed: prices.py" in kept and "` failed: " in kept and "Zanzibar" not in kept


@with_each()
def test_a_session_with_no_injection_is_still_captured(agent):
    agent.machine.graphlore("remember", RULE, "--kind", "rule")
    usual = agent.variables
    agent.variables = usual | {"GRAPHLORE_INJECT": "0"}
    assert not told(agent.session("We decided to keep money in a new ledger.", OK).last)
    agent.variables = usual
    assert any("a new ledger" in line for line in told(agent.session("Hello.", OK).first))
