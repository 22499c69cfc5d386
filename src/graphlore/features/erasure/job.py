"""An erasure that is saved to disk before it starts, so that it can be finished after a crash."""

import json
import secrets
from dataclasses import dataclass, field
from datetime import datetime
from pathlib import Path

from graphlore.features.erasure.plan import Plan
from graphlore.projection.provenance import HERE, Provenance
from graphlore.util.files import make_private_folder, replace_file

FOLDER = "erasing"


@dataclass
class Job:
    project: str
    plan: Plan
    agent: str
    why: str | None = None
    id: str | None = (
        None  # if one event was asked for. Its tombstone lists all that was erased with it
    )
    provenance: Provenance = HERE  # of that tombstone
    has_log: bool = True  # false if the log is on a team server
    has_files: bool = True  # false if a teammate asked: the server's own hook files stay
    spared: list[str] = field(default_factory=list)  # other users' copies of the same passages
    awaits_neo4j: bool = False  # every other place is done
    name: str = field(default_factory=lambda: f"{secrets.token_hex(8)}.json")

    def path(self, home: Path) -> Path:
        return home / FOLDER / self.name

    def save(self, home: Path) -> None:
        at = self.provenance.at and self.provenance.at.isoformat()
        fields = vars(self) | {"plan": self.plan.as_json(), "provenance": [self.provenance.id, at]}
        make_private_folder(home / FOLDER)
        replace_file(self.path(home), json.dumps(fields).encode())

    @classmethod
    def load(cls, path: Path) -> "Job":
        fields = json.loads(path.read_bytes())
        id, at = fields["provenance"]
        provenance = Provenance(id, datetime.fromisoformat(at) if at else None)
        return cls(**fields | {"plan": Plan.of(fields["plan"]), "provenance": provenance})
