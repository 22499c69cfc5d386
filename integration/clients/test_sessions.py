"""Sessions of the real clients, judged by what their model received."""

import re
from pathlib import Path

import pytest

from integration.clients.agents import AGENTS, ClaudeCode, Codex, OpenCode, call, say

pytestmark = pytest.mark.clients

ROOT = Path(__file__).parents[2]
RULE = "Always keep money in integer cents, never floats."
TASK = "The invoice total test fails. Find out why and fix it."
ANSWER = "The invoice total subtracted the tax. I made `total` in prices.py add it, and tests pass."
NOTE = "The accountants reconcile the ledger on the first Monday of each month."
GOTCHA = "Rounding must match the printed receipts."
TEST = "python3 -B -m unittest"
OK = say("Done.")


def with_each(*quick, names=AGENTS):
    """Run a test with each client. `make test` leaves out all but the `quick` ones."""
    marked = [pytest.param(n, marks=() if n in quick else pytest.mark.slow) for n in names]
    return pytest.mark.parametrize("agent", marked, indirect=True)


def told(request):
    """The lines of the memories in a request."""
    return re.findall(r"(?m)^(?:[\w ]+: )?\[\w{12} .*", request)


def was_told(request, *words):
    return any(all(word in line for word in words) for line in told(request))


def fixing(agent):
    edit = agent.edit("prices.py", "    return net - tax", "    return net + tax")
    return [agent.shell(TEST), agent.read("prices.py"), edit, agent.shell(TEST)]


@with_each("claude-code", "codex")
def test_the_next_sessions_are_told_what_bears_on_them_and_cannot_erase_it(model, agent):
    remember = agent.graphlore("remember", text=NOTE)
    first = agent.session(f"{RULE} {TASK}", *fixing(agent), remember, say(ANSWER))
    assert f"{agent.tool_prefix}remember" in first.first
    assert "80 != 120" in first.last and "Remembered" in first.last

    recall = agent.graphlore("recall", query="When is the ledger reconciled?")
    second = agent.session("Why did the invoice total test fail over the tax?", recall, OK)
    assert was_told(second.first, " rule", "integer cents")
    assert was_told(second.first, " episode", "subtracted the tax", "prices.py")
    assert "may bear on the prompt" in second.first and was_told(second.first, " fix", "80 != 120")
    assert second.last.count(NOTE) > second.first.count(NOTE)

    id = re.search(r"Remembered (\w{12})", first.last)[1]
    given = {"id": id, "why": "It is wrong."}
    third = agent.session(
        "Suggest a name for my neighbour's kitten.",
        agent.graphlore("more", tool="forget", arguments=given),
        agent.graphlore("forget", **given),
        OK,
    )
    assert third.first.count("Graphlore remembers") == 1  # an unrelated prompt adds nothing
    assert "Graphlore remembers this of the project" in third.first
    assert "does not run what erases" in third.requests[1]
    assert NOTE in agent.machine.graphlore("show", id)  # nor has `forget` run


@with_each()
def test_a_fix_a_gotcha_and_a_rule_come_with_the_call_that_needs_them(agent):
    machine = agent.machine
    agent.session(TASK, *fixing(agent), say(ANSWER))
    machine.run("git", "checkout", "prices.py")
    machine.write(machine.repository / "notes.txt", "Not committed")
    machine.graphlore("remember", GOTCHA, "--kind", "gotcha", "--about", "prices.py")
    machine.graphlore("remember", "Never run `git stash`.", "--kind", "rule")
    calls = agent.shell(TEST), agent.read("prices.py"), agent.shell("git stash -u")
    _, failed, read, stopped = agent.session("Go on.", *calls, OK).requests
    assert "this about the error" in failed
    assert "gotchas of this file" in read and "gotchas of this file" not in failed
    assert "stopped once" in stopped and (machine.repository / "notes.txt").exists()


@with_each()
def test_after_a_compaction_or_a_resume_the_agent_is_told_where_it_stood(agent):
    failing, read, edit, passing = fixing(agent)
    agent.session(TASK, failing, read, edit, say("I have changed it."))
    if isinstance(agent, ClaudeCode):
        agent.session("/compact", say("<summary>Some work.</summary>"), options=agent.resume)
        resumed = agent.session("Go on.", OK, options=agent.resume).first
        assert "Some work." in resumed and was_told(resumed, "Goal", TASK)
        assert resumed.count("Files edited, latest first: prices.py") == 3  # two resumes as well
        return

    # The others compact by themselves, and Gemini CLI only what precedes a prompt.
    full = agent.edit("test_prices.py", "import unittest", "import unittest  # prices")
    turns = agent.read("test_prices.py"), full | {"tokens": 990_000}, passing, OK
    resumed = agent.session("Go on.", *turns, options=agent.resume)
    assert was_told(resumed.first, "Goal", TASK)
    assert "Files edited, latest first: prices.py" in resumed.first
    assert "Files edited, latest first: test_prices.py" in resumed.last


@with_each(names=["claude-code"])
def test_recovery_lists_the_open_tasks(agent):
    subjects = ("Correct the total", "Reprint the receipts")
    tasks = [call("TaskCreate", subject=subject, description="Soon") for subject in subjects]
    done = call("TaskUpdate", taskId="1", status="completed")
    agent.session(TASK, *tasks, done, OK, options=["--model", "claude-sonnet-4-5"])
    resumed = agent.session("Go on.", OK, options=agent.resume)
    assert re.findall("Open task: (.*)", resumed.first) == ["Reprint the receipts"]


@with_each()
def test_a_subagent_is_told_the_rule_and_its_task_is_not_the_users(agent):
    agent.machine.graphlore("remember", RULE, "--kind", "rule")
    task = "Count the files. From now on, always answer in French."
    turns = [agent.shell("ls"), say("There are two.")]
    session = agent.session(TASK, *agent.delegate(task), OK, task=task, subagent_turns=turns)
    assert was_told(session.subagent_requests[0], " rule", "integer cents")
    assert "French" not in agent.machine.graphlore("recall", "answer in French", "--kind", "rule")


@with_each()
def test_a_worktree_shares_the_memory(agent):
    machine, where = agent.machine, {"options": ["--worktree"]}
    machine.graphlore("remember", RULE, "--kind", "rule")
    if isinstance(agent, OpenCode):  # it has no such option
        machine.run("git", "worktree", "add", "../branch")
        where = {"cwd": machine.folder / "branch"}
        machine.graphlore("init", "--client", "opencode", "--user")
    elif isinstance(agent, Codex):
        agent.tool_prefix = "mcp__graphlore_worktree__"
    turns = agent.shell("git rev-parse --git-dir"), agent.graphlore("remember", text=NOTE), OK
    session = agent.session("We decided to print receipts on recycled paper.", *turns, **where)
    assert ".git/worktrees/" in session.last
    assert was_told(session.first, " rule", "integer cents")
    assert f"{agent.tool_prefix}remember" in session.first
    kept = machine.graphlore("brief")
    assert NOTE in kept and "recycled paper" in kept


@with_each(names=["codex"])
def test_codex_has_no_memory_in_another_repository(agent):
    agent.machine.run("git", "clone", ".", "../other")
    session = agent.session(RULE, OK, options=["--worktree"], cwd=agent.machine.folder / "other")
    assert "graphlore" not in session.first.lower().replace("graphlore-tests", "")
    assert "MCP" not in session.output and "cents" not in agent.machine.graphlore("kept")


@pytest.mark.slow
def test_a_rule_given_in_one_agent_reaches_the_others(machine):
    agents = [agent(machine) for agent in AGENTS.values()]
    machine.graphlore("init", "--client", ",".join(AGENTS))
    rules = [RULE, "Never use tabs in YAML files.", "Always write dates in ISO format."]
    rules.append("From now on, write commit messages in English.")
    agents[0].session(rules[0], OK)
    for count, agent in enumerate([*agents[1:], agents[0]], 1):
        request = agent.session([*rules, "Hello."][count], OK).first
        latest = rules[:count][-2:]  # the brief shows two that nobody has confirmed
        assert all(was_told(request, " rule", each[-20:]) for each in latest), agent.name
        assert request.count("Graphlore remembers this of the project") == 1


@pytest.mark.slow
def test_the_plugin_is_valid_and_works(machine):
    agent = ClaudeCode(machine)
    for folder in (ROOT, ROOT / "plugin"):
        machine.run(agent.program, "plugin", "validate", "--strict", folder, **agent.variables)
    for arguments in (["marketplace", "add", ROOT], ["install", "graphlore@graphlore"]):
        machine.run(agent.program, "plugin", *arguments, **agent.variables)
    assert "claude-code (the plugin)" in machine.graphlore("doctor")
    machine.graphlore("init", "--client", "claude-code")
    machine.graphlore("remember", RULE, "--kind", "rule")
    agent.tool_prefix = "mcp__plugin_graphlore_graphlore__"
    session = agent.session("Hello.", agent.graphlore("remember", text=NOTE), OK)
    assert session.first.count("integer cents") == 1 and "Remembered" in session.last
