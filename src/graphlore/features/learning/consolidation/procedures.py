"""Sequences of commands that succeeded in several sessions."""

from collections import defaultdict
from collections.abc import Iterable, Iterator
from typing import NamedTuple

from graphlore.features.learning.proposals import Proposal
from graphlore.features.sessions.capture.failures import plain_command
from graphlore.log.event import Event

LEAST_SESSIONS = 3
_LONGEST = 6
_COMMAND_CHARS = 300
_MOST_CITED = 10
_READ_ONLY = (
    *("ls", "cat", "cd", "pwd", "echo", "grep", "rg", "find", "head", "tail", "wc", "which"),
    *("sed -n", "git status", "git diff", "git log", "git show"),
)

Steps = tuple[str, ...]


class Run(NamedTuple):
    session: str
    id: str  # of its last tool call
    passed: bool


class Procedure(NamedTuple):
    steps: Steps
    runs: list[Run]

    def proposal(self) -> Proposal:
        listed = ", then ".join(f"`{step}`" for step in self.steps)
        passed = [run for run in self.runs if run.passed]
        tally = f"passed {len(passed)} times and failed {len(self.runs) - len(passed)}"
        evidence = [f"runs:{tally}", *(f"activity:{run.id}" for run in passed[-_MOST_CITED:])]
        return Proposal("procedure", f"Run {listed}.", kind="procedure", evidence=evidence)


def procedures(calls: Iterable[Event]) -> Iterator[Procedure]:
    """Find them in `calls`, oldest first. One that occurs only inside a longer one is left out."""
    runs: defaultdict[Steps, list[Run]] = defaultdict(list)
    behind: defaultdict[tuple[str, str], Steps] = defaultdict(tuple)  # what has just passed
    for call in calls:
        command, outcome = (
            plain_command((call.body or {}).get("command", "")),
            call.links["outcome"],
        )
        if call.links["action"] != "run" or _is_read_only(command):
            continue
        session = (call.agent, call.links["session"])
        is_a_step = outcome != "unknown" and 0 < len(command) <= _COMMAND_CHARS
        before = behind[session]
        before = before[before.index(command) + 1 :] if command in before else before
        steps = (*before, command)[-_LONGEST:] if is_a_step else ()
        for start in range(len(steps) - 1):
            runs[steps[start:]].append(Run(session[1], call.id, outcome == "passed"))
        behind[session] = steps if outcome == "passed" else ()

    sessions = {steps: len({r.session for r in each if r.passed}) for steps, each in runs.items()}
    proven = {steps: count for steps, count in sessions.items() if count >= LEAST_SESSIONS}
    within = {
        part
        for steps, count in proven.items()
        for part in (steps[1:], steps[:-1])
        if proven.get(part) == count
    }
    for steps in sorted(proven.keys() - within, key=lambda steps: (-proven[steps], steps)):
        early = [r for n in range(2, len(steps)) for r in runs.get(steps[:n], ()) if not r.passed]
        yield Procedure(steps, runs[steps] + early)


def _is_read_only(command: str) -> bool:
    return any(command == each or command.startswith(f"{each} ") for each in _READ_ONLY)
