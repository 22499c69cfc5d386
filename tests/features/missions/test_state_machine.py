"""Random steps by three agents, against a model of the rules that is written apart from them."""

from dataclasses import dataclass, field
from uuid import uuid4

from hypothesis import settings
from hypothesis import strategies as st
from hypothesis.stateful import RuleBasedStateMachine, initialize, invariant, rule

import graphlore
from tests.features.missions.helpers import AT_ONCE, project_of

agents = st.sampled_from(["ada", "bo", "cy"])
picks = st.integers(0, 5)


@dataclass
class Task:
    id: str
    priority: int
    state: str = "open"
    needs: list = field(default_factory=list)
    leases: list = field(default_factory=list)
    failures: int = 0
    lapses: int = 0

    def standing(self):
        is_free = all(need.state == "done" for need in self.needs)
        return self.state if self.state != "open" else "ready" if is_free else "blocked"

    def reaches(self, other):
        return self is other or any(need.reaches(other) for need in self.needs)


@dataclass
class Finding:
    id: str
    author: str
    value: str
    state: str = "pending"


class Team(RuleBasedStateMachine):
    @initialize()
    def begin(self):
        self.board = graphlore.open(uuid4().hex, similar=False)
        self.tasks, self.findings, self.checked, self.phase = [], [], set(), 1
        self.proof = self.board.remember("Proof.")["id"]
        self.board.mission_start("Go", phases=["One: a; b", "Two: a; b"], agent="ada")
        for priority in (0, 1):
            self.add(priority)
        self.report("ada", "1")

    def attempt(self, is_legal, verb, **arguments):
        before = project_of(self.board).position()[0]
        try:
            reply = self.board.call(verb, **arguments)
        except graphlore.InvalidInput:
            assert not is_legal
            assert project_of(self.board).position()[0] == before
            return None
        assert is_legal
        return reply

    @rule(priority=st.integers(0, 2))
    def add(self, priority):
        self.tasks.append(Task(self.board.task_add("t", priority=priority)["id"], priority))

    @rule(a=picks, b=picks)
    def depend(self, a, b):
        task, need = pick(self.tasks, a), pick(self.tasks, b)
        is_legal = task.state in ("open", "parked") and not need.reaches(task)
        if self.attempt(is_legal, "task_depend", id=task.id, on=need.id):
            task.needs.append(need)

    @rule(agent=agents, dies=st.booleans())
    def claim(self, agent, dies):
        ready = [task for task in self.tasks if task.standing() == "ready"]
        best = max(ready, key=lambda task: task.priority, default=None)
        claim = self.board.task_claim(agent=agent, ttl=AT_ONCE if dies else "1h")
        assert claim["id"] == (best and best.id)
        if best:
            best.leases.append(claim["lease"])
            best.lapses += dies
            best.state = "held" if not dies else "open" if best.lapses < 10 else "parked"

    @rule(n=picks, step=st.sampled_from(["done", "fail", "release"]), is_old=st.booleans())
    def finish(self, n, step, is_old):
        task = pick([task for task in self.tasks if task.leases] or self.tasks, n)
        lease = task.leases[0 if is_old else -1] if task.leases else "none"
        is_legal = task.state == "held" and lease == task.leases[-1]
        if self.attempt(is_legal, f"task_{step}", id=task.id, lease=lease):
            task.failures += step == "fail"
            task.state = "done" if step == "done" else "parked" if task.failures == 3 else "open"

    @rule(agent=agents, value=st.sampled_from("112"))
    def report(self, agent, value):
        id = self.board.finding_report("Walrus.", key="k", value=value, agent=agent)["id"]
        self.findings.append(Finding(id, agent, value))

    @rule(n=picks, agent=agents, step=st.sampled_from(["accept", "accept", "reject", "defer"]))
    def review(self, n, agent, step):
        finding = pick(self.findings, n)
        outcome = {"accept": "accepted", "reject": "rejected", "defer": "deferred"}[step]
        is_open = finding.state not in ("promoted", "rejected", outcome)
        is_barred = (step, agent) == ("accept", finding.author)
        is_barred |= (step, finding.state) == ("defer", "rolled_back")
        if self.attempt(is_open and not is_barred, f"finding_{step}", id=finding.id, agent=agent):
            finding.state = outcome

    @rule(n=picks)
    def promote_or_roll_back(self, n):
        finding = pick(self.findings, n)
        claims = {f.value for f in self.findings if f.state not in ("rejected", "rolled_back")}
        if finding.state == "promoted":
            self.board.finding_rollback(finding.id)
            finding.state = "rolled_back"
        elif self.attempt(
            finding.state == "accepted" and len(claims) == 1, "finding_promote", id=finding.id
        ):
            finding.state = "promoted"

    @rule(item=st.integers(1, 2), closes=st.booleans())
    def check(self, item, closes):
        is_legal = self.phase <= 2 and (not closes or len(self.checked | {item}) == 2)
        verb = "phase_close" if closes else "phase_check"
        if self.attempt(is_legal, verb, evidence=f"{item}={self.proof}"):
            self.checked = set() if closes else self.checked | {item}
            self.phase += closes

    @invariant()
    def agrees(self):
        listed = self.board.task_list(state="all")["tasks"]
        assert {t["id"]: t["state"] for t in listed} == {t.id: t.standing() for t in self.tasks}
        listed = self.board.finding_list()["findings"]
        assert {f["id"]: f["state"] for f in listed} == {f.id: f.state for f in self.findings}

    def teardown(self):
        with self.board:
            is_known = bool(self.board.recall("walrus", kind="fact")["hits"])
            assert is_known == any(finding.state == "promoted" for finding in self.findings)
            before = self.board.mission_status(), self.board.agent_ledger()
            self.board.rebuild()
            assert (self.board.mission_status(), self.board.agent_ledger()) == before
            self.agrees()


def pick(items, n):
    return items[n % len(items)]


TestTeam = Team.TestCase
TestTeam.settings = settings(max_examples=6, stateful_step_count=40)
