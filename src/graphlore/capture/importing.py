"""Importing: records into the log in batches, then into the store."""

from collections import Counter
from collections.abc import Iterable, Iterator
from concurrent.futures import Future, wait
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path

from pydantic import Field

from graphlore.capture.git_history import read_git_history
from graphlore.capture.json_lines import read_json_lines
from graphlore.capture.sending import Sender, parcel_of
from graphlore.capture.source import Problem, Record
from graphlore.errors import InvalidInput, NotFound
from graphlore.log.journal import Writer
from graphlore.projection import decisions
from graphlore.projection.decisions import Draft
from graphlore.threads import in_background
from graphlore.verbs.remember import Remember
from graphlore.verbs.upkeep import finish_indexing
from graphlore.verbs.verb import Arguments, Call, Reply, parse, verb

_BATCH_RECORDS = 500  # one fsync each, and other writers get their turn in between
_BATCH_CHARS = 1_000_000
_PROBLEMS_SHOWN = 50


class Import(Arguments):
    path: Path
    wait: bool = Field(True, description="Return only when the vectors are done")


@dataclass
class Tally:
    imported: int = 0
    skipped: int = 0
    refused: int = 0
    problems: list[str] = field(default_factory=list)

    def refuse(self, problem: Problem) -> None:
        self.refused += 1
        if len(self.problems) < _PROBLEMS_SHOWN:
            self.problems.append(str(problem))


class _Indexing:
    """Projects one batch while the next is read, so that an import is searchable as it goes."""

    def __init__(self, call: Call) -> None:
        self._call = call
        self._running: Future[int] | None = None

    def keep_up(self) -> None:
        # A failure is met again at the end, and reported there.
        if self._running is None or self._running.exception() is None:
            self._running = in_background(partial(self._call.project.catch_up, 0.5, vectors=False))

    def wait(self) -> None:
        wait(filter(None, [self._running]))


@verb("path", effect="writes", reach="local", name="import")
def import_(call: Call, arguments: Import) -> Reply:
    """Import a JSON Lines file of memories, or a git repository's history. Run again, it goes on
    where it stopped and adds nothing twice."""
    tally, project = Tally(), call.project_name or call.workspace.default_project
    sender = Sender(call.workspace, project) if call.workspace.server else None
    indexing = _Indexing(call)
    for batch in _batches(_drafts(project, _read(arguments.path.expanduser()), tally)):
        if sender:
            outcomes = _send(sender, batch)
        else:
            outcomes = call.project.journal.write(partial(_record, call.agent, batch))
            indexing.keep_up()
        for outcome in outcomes:
            if isinstance(outcome, Problem):
                tally.refuse(outcome)
            else:
                tally.imported += outcome
                tally.skipped += not outcome
        call.progress("Reading", tally.imported + tally.skipped, None)
    indexing.wait()
    finish = sender.finish if sender else partial(finish_indexing, call)
    lacks = finish(wait_for_vectors=arguments.wait)

    counts = {"imported": tally.imported, "skipped": tally.skipped, "refused": tally.refused}
    lines = [f"Imported {tally.imported} memories; {tally.skipped} were there already."]
    if tally.refused:
        lines += [f"Refused {tally.refused}; mend them and import again:", *tally.problems]
    lines += [f"degraded: {lack}" for lack in lacks]
    data = counts | {"errors": tally.problems, "degraded": lacks}
    return Reply(data, "\n".join(lines), ok=not tally.refused)


def _read(path: Path) -> Iterator[Record | Problem]:
    try:
        yield from read_git_history(path) if path.is_dir() else read_json_lines(path)
    except OSError as error:
        raise InvalidInput(f"path: cannot read {path}: {error.strerror}") from None


def _drafts(
    project: str, source: Iterable[Record | Problem], tally: Tally
) -> Iterator[tuple[str, Draft]]:
    seen: Counter[int] = Counter()
    for item in source:
        if isinstance(item, Problem):
            tally.refuse(item)
            continue
        try:
            arguments = parse(Remember, item.arguments)
            if arguments.project not in (None, project):
                raise InvalidInput(
                    f"project: it is for {arguments.project!r}; import with --project"
                )
        except InvalidInput as error:
            tally.refuse(Problem(item.where, str(error)))
            continue
        occurrence = 0
        if arguments.ref is None:  # two equal lines are two memories, however often imported
            fingerprint = hash(arguments.draft().identity())
            occurrence = seen[fingerprint]
            seen[fingerprint] += 1
        yield item.where, arguments.draft(occurrence)


def _batches(drafts: Iterable[tuple[str, Draft]]) -> Iterator[list[tuple[str, Draft]]]:
    batch, size = [], 0
    for where, draft in drafts:
        batch.append((where, draft))
        size += len(draft.body["text"])
        if len(batch) == _BATCH_RECORDS or size >= _BATCH_CHARS:
            yield batch
            batch, size = [], 0
    if batch:
        yield batch


def _send(sender: Sender, batch: list[tuple[str, Draft]]) -> list[bool | Problem]:
    sent = sender.send(parcel_of(draft) for _, draft in batch)
    return [
        Problem(where, outcome["refusal"]) if "refusal" in outcome else outcome["is_new"]
        for (where, _), (_, outcome) in zip(batch, sent, strict=True)
    ]


def _record(agent: str, batch: list[tuple[str, Draft]], log: Writer) -> list[bool | Problem]:
    """For each draft, whether it was new."""
    outcomes: list[bool | Problem] = []
    for where, draft in batch:
        try:
            outcomes.append(decisions.record(log, agent, draft).is_new)
        except (InvalidInput, NotFound) as error:
            outcomes.append(Problem(where, str(error)))
    return outcomes
