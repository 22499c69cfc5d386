"""What was decided about each skill, in a chain of this machine's own.

A skill serves many projects, and is a folder on this machine even when memory is on a team server.
So the decisions form a project by themselves, which `backup`, `verify` and `anchor` treat like
any other.
"""

from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import NamedTuple

from graphlore.errors import LogError
from graphlore.features.skills.events import (
    FindingsAllowed,
    SkillAdmitted,
    SkillEvent,
    SkillPassed,
    SkillQuarantined,
)
from graphlore.features.skills.folder import File, printable
from graphlore.log.chain import Chain
from graphlore.log.event import Event, Json
from graphlore.log.keys import load_secret
from graphlore.log.project_folders import project_folder
from graphlore.log.repair_record import Repair, repair_command
from graphlore.log.verify import verify

PROJECT = "graphlore-skills"
_DECISIONS = (SkillAdmitted.TYPE, SkillQuarantined.TYPE, FindingsAllowed.TYPE)


class Finding(NamedTuple):
    id: str  # rule:file:line
    file: str
    reason: str


@dataclass
class Skill:
    """A skill's state after the latest decision about it."""

    folder: str
    files: dict[str, str] = field(default_factory=dict)  # each one's HMAC
    findings: list[Finding] = field(default_factory=list)
    allowances: set[tuple[str, ...]] = field(default_factory=set)
    is_admitted: bool = False
    cite: str = ""

    @property
    def open_findings(self) -> list[Finding]:
        return [each for each in self.findings if self.allowance_of(each) not in self.allowances]

    def allowance_of(self, finding: Finding) -> tuple[str, ...]:
        """What allows a finding. It changes, and so lapses, when the finding's files change."""
        within = f"{finding.file}/"
        macs = (mac for name, mac in self.files.items() if f"{name}/".startswith(within))
        return finding.id, *sorted(macs)


class Decisions:
    def __init__(self, home: Path, agent: str) -> None:
        self._folder = project_folder(home, PROJECT)
        self._secret = load_secret(home)
        self._agent = agent
        self.chain = Chain(self._folder / "log", self._secret, PROJECT)

    @property
    def activity(self) -> Chain:
        """The chain of the checks that passed."""
        return Chain(self._folder / "activity", self._secret, PROJECT)

    def skills(self) -> dict[str, Skill]:
        """By folder. The chain is verified, or deleting a line could undo a quarantine."""
        with self.chain.lock.held():
            if fault := verify(self.chain).fault:
                raise LogError(
                    f"the record of skills is damaged at {fault}; run "
                    f"`{repair_command(PROJECT)}`, and if an event is lost admit each skill again"
                )
            events = self._standing_events()
        skills: dict[str, Skill] = {}
        for event, body in events:
            skill = skills.setdefault(body["folder"], Skill(body["folder"]))
            if event.type == FindingsAllowed.TYPE:
                skill.allowances.update(map(tuple, body["allowances"]))
            else:
                skill.files, skill.cite = body["files"], event.cite
                skill.findings = [Finding(**finding) for finding in body["findings"]]
                skill.is_admitted = event.type == SkillAdmitted.TYPE
        return skills

    def about(self, folder: Path) -> Skill | None:
        return self.skills().get(name_of(folder))

    def macs(self, files: Sequence[File]) -> dict[str, str]:
        digest = self.chain.keys.digest
        return {file.name: digest("skill-file", f"{file.name}\0{file.digest}") for file in files}

    def decide(self, skill: Skill) -> None:
        """Admit it if no finding is open, or else quarantine it."""
        skill.is_admitted = not skill.open_findings
        body = {
            "files": skill.files,
            "findings": [finding._asdict() for finding in skill.findings],
            "open": [finding.id for finding in skill.open_findings],
        }
        model = SkillAdmitted if skill.is_admitted else SkillQuarantined
        skill.cite = self.record(model, skill.folder, body).cite

    def allow(self, skill: Skill, findings: Sequence[Finding], why: str) -> None:
        allowances = [skill.allowance_of(finding) for finding in findings]
        self.record(FindingsAllowed, skill.folder, {"allowances": allowances, "why": why})
        skill.allowances.update(allowances)

    def record(self, model: type[SkillEvent], folder: str, body: Json) -> Event:
        chain = self.activity if model is SkillPassed else self.chain
        links = model(skill=self.chain.keys.digest("skill", folder)).links
        with chain.appending() as batch:
            return batch.add(model.TYPE, self._agent, links, {"folder": folder} | body)

    def _standing_events(self) -> list[tuple[Event, Json]]:
        """A lost event may have been a quarantine, so no decision outlasts a repair with a loss."""
        events: list[tuple[Event, Json]] = []
        for _, line in self.chain.segments.lines():
            event = self.chain.event_on(line)
            if event and event.body and event.type in _DECISIONS:
                events.append((event, event.body))
            elif event and (repair := Repair.of(event)) and repair.first_loss is not None:
                events.clear()
        return events


def name_of(folder: Path) -> str:
    return printable(folder.as_posix())
