"""What became of an import's records."""

from dataclasses import dataclass, field

from graphlore.features.importer.records import Problem

_PROBLEMS_SHOWN = 50


@dataclass
class Tally:
    imported: int = 0
    skipped: int = 0
    refused: int = 0
    problems: list[str] = field(default_factory=list)
    removed: int = 0

    def refuse(self, problem: Problem) -> None:
        self.refused += 1
        if len(self.problems) < _PROBLEMS_SHOWN:
            self.problems.append(str(problem))
