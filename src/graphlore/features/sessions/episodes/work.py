"""What a task's steps add up to: what changed, what was dropped, and what checked it."""

import re
from collections import Counter
from dataclasses import dataclass, field
from pathlib import PurePosixPath

from graphlore.features.sessions.capture import checks, failures
from graphlore.features.sessions.episodes.steps import Step
from graphlore.features.sessions.episodes.tasks import Task
from graphlore.hooks import shell

_SCRATCH = re.compile(
    r"(?i)^(?:repro|debug|scratch|tmp|temp)(?:duce|duction)?(?:[_.\d-]|$)|^[^/]+\.(?:diff|patch)$"
)
_COMMENT = re.compile(r"#|//|/?\*|(?:import|from|use) |\W*$")
_DEBUGGING = re.compile(r"(?i)\bdebug|\bprint(?:f|ln)?!?\(|console\.log|breakpoint\(")
_SECONDARY = re.compile(r"(?i)(?:^|[/_.])(?:tests?|specs?|docs?)[/_.]|\.(?:md|rst|txt|lock)$")


@dataclass
class Work:
    edits: dict[str, list[Step]] = field(default_factory=dict)  # those that were kept, by file
    dropped: dict[str, str] = field(default_factory=dict)  # by file: the code that was taken back
    errors: list[str] = field(default_factory=list)
    commits: dict[str, str] = field(default_factory=dict)  # subjects by hash
    checks: dict[str, Step] = field(default_factory=dict)  # each one's last run, the latest last
    is_checked: bool = False  # since the last edit of code
    todos: list[str] = field(default_factory=list)

    @property
    def files(self) -> list[str]:
        """Code before tests and documents; then the most often edited, and the most changed."""

        def order(file: str) -> tuple[bool, int, int]:
            steps = self.edits[file]
            size = sum(len(step.edit.added) for step in steps if step.edit)
            return bool(_SECONDARY.search(file)), -len(steps), -size

        return sorted(self.edits, key=order)

    def symbols_in(self, file: str) -> list[str]:
        edits = (step.edit for step in self.edits[file] if step.edit and step.files[0] == file)
        return list(Counter(name for edit in edits for name in edit.symbols))

    @property
    def verified_by(self) -> str:
        """The last check that passed after the last edit. A test counts before a build or lint."""
        passed = [line for line, step in self.checks.items() if step.outcome == "passed"]
        best = max(reversed(passed), key=checks.strength, default="")
        return best if self.is_checked and self.edits else ""

    @property
    def failing(self) -> tuple[str, str] | None:
        """The last check and its error, if it failed."""
        for line, step in list(self.checks.items())[-1:]:
            if step.outcome == "failed" and self.is_checked:
                return line, step.error
        return None

    def add(self, step: Step) -> None:
        commands = shell.commands(step.command)
        removed = [PurePosixPath(w).name for c in commands if c.program == "rm" for w in c.written]
        for file in step.files:
            if PurePosixPath(file).name not in removed:
                self._edit(file, step)
            elif not self.edits.pop(file, None) and PurePosixPath(file).suffix:
                self._edit(file, step)  # else it was the task's own scratch file
        for command in commands if step.outcome != "failed" else ():
            self._restore(command.words)
        if step.outcome != "unknown" and (check := checks.check_in(step.command)):
            if not self.is_checked:
                self.checks = {}
            self.checks.pop(check, None)
            self.checks[check], self.is_checked = step, True
        if step.error and not failures.only_looks(step.command):
            self.errors.append(step.error)
        if step.commit:
            if "--amend" in step.command and self.commits:
                self.commits.popitem()
            self.commits.update([step.commit])
        self.todos = self.todos if step.todos is None else step.todos

    def _edit(self, file: str, step: Step) -> None:
        if _SCRATCH.match(file):
            return
        self.is_checked = self.is_checked and file.lower().endswith((".md", ".rst"))
        earlier = self.edits.setdefault(file, [])
        undone = next((each for each in reversed(earlier) if _undoes(step, each)), None)
        if undone is None:
            earlier.append(step)
            return
        earlier.remove(undone)
        self._drop(file, undone)
        if not earlier:
            del self.edits[file]

    def _restore(self, words: list[str]) -> None:
        """`git checkout FILE` and `git restore FILE` take a file's uncommitted edits back."""
        restores = words[:2] in (["git", "checkout"], ["git", "restore"]) and not self.commits
        if restores and {"--staged", "--ours", "--theirs"}.isdisjoint(words):
            for file in [file for file in self.edits if file in words]:
                for step in self.edits.pop(file)[:1]:
                    self._drop(file, step)

    def _drop(self, file: str, step: Step) -> None:
        """Debug output, comments and edits of tests were never an attempt at the task."""
        added = step.edit.added.splitlines() if step.edit else []
        code = [line for line in added if not _COMMENT.match(line)]
        is_an_attempt = step.edit is None or (code and not _DEBUGGING.search("\n".join(added)))
        if is_an_attempt and not _SECONDARY.search(file):
            self.dropped[file] = "\n".join(code)


def work_of(task: Task) -> Work:
    work = Work()
    for exchange in task.exchanges:
        for step in exchange.steps:
            work.add(step)
        for file in () if exchange.steps else exchange.files:
            work.edits.setdefault(file, [])
    return work


def _undoes(later: Step, earlier: Step) -> bool:
    if not (later.edit and earlier.edit):
        return False
    return (later.edit.added, later.edit.removed) == (earlier.edit.removed, earlier.edit.added)
