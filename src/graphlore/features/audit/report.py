"""`audit`: a whole replay, written to a file beside the caller."""

from collections import Counter, defaultdict
from collections.abc import Callable, Iterator
from datetime import UTC, datetime
from importlib.resources import files
from pathlib import Path

from graphlore.errors import InvalidInput
from graphlore.features.audit.replay import MAX_STEPS, Period, replay, summary
from graphlore.features.audit.steps import FIELDS
from graphlore.log.event import Json
from graphlore.reply import Reply
from graphlore.runtime.call import Call
from graphlore.runtime.verb import verb
from graphlore.text.fence import defused, to_json
from graphlore.text.tables import as_csv
from graphlore.text.times.moments import stamp
from graphlore.util.output_files import require_new, write_lines

MAX_HTML_STEPS = 20_000  # more would stall a browser


class Audit(Period):
    file: Path


class _Report:
    """A report in progress. Its totals are complete once all its pages have been read."""

    def __init__(self, call: Call, asked: Audit) -> None:
        self._call = call
        self._asked = asked.model_dump(mode="json", include={"session", "agent", "since", "until"})
        self.heading = self._asked | {
            "project": call.project_name or call.workspace.default_project,
            "made_by": call.agent,
            "made_at": stamp(datetime.now(UTC)),
        }
        self.counts = Counter(verified=0, tampered=0, gap=0)
        self.agents: defaultdict[str, Counter[str]] = defaultdict(Counter)
        self.reached: dict[str, str] = {}

    def pages(self) -> Iterator[list[Json]]:
        after = None
        while True:
            given = self._asked | {"limit": MAX_STEPS, "after": after, "format": "json"}
            page = self._call.ask(replay, **given).data
            self.counts.update(page["counts"])
            self.reached |= page["reached"]
            for step in page["steps"]:
                if step["agent"]:
                    self.agents[step["agent"]][step["what"]] += 1
            self._call.progress("Checking", self.counts.total(), None)
            yield page["steps"]
            if not (after := page["next"]):
                return

    def totals(self) -> Json:
        agents = {agent: dict(did.most_common()) for agent, did in sorted(self.agents.items())}
        is_sound = self.counts["verified"] == self.counts.total()
        counts = dict(self.counts)
        return {"ok": is_sound, "counts": counts, "agents": agents, "reached": self.reached}


@verb("file", effect="reads", reach="local", section="Audit")
def audit(call: Call, arguments: Audit) -> Reply:
    """Write a report of what agents did and knew, for a period or an agent. The file's ending
    chooses .html, .json or .csv."""
    path = arguments.file.expanduser()
    if path.suffix.lower() not in _WRITERS:
        raise InvalidInput("file: should end in .html, .json or .csv")
    require_new(path)
    report = _Report(call, arguments)
    write_lines(path, (text.encode() for text in _WRITERS[path.suffix.lower()](report)))
    totals = report.totals()
    text = f"Wrote {path}: {summary(totals['counts'])}"
    return Reply({"file": str(path)} | totals, text, ok=totals["ok"])


def _as_json(report: _Report) -> Iterator[str]:
    yield f'{to_json(report.heading)[:-1]},"steps":['
    comma = ""
    for page in report.pages():
        for step in page:
            yield comma + to_json(step)
            comma = ","
    yield f"],{to_json(report.totals())[1:]}"


def _as_csv(report: _Report) -> Iterator[str]:
    heading = as_csv(FIELDS, [])
    yield f"\ufeff{heading}"  # by which Excel knows UTF-8
    for page in filter(None, report.pages()):
        flat = (step | {"memories": " ".join(step["memories"])} for step in page)
        yield as_csv(FIELDS, [[step[name] for name in FIELDS] for step in flat])[len(heading) + 1 :]


def _as_html(report: _Report) -> Iterator[str]:
    from jinja2 import Environment, StrictUndefined

    steps: list[Json] = []
    faults: list[Json] = []
    for page in report.pages():
        steps += page[: MAX_HTML_STEPS - len(steps)]
        faults += [s for s in page if s["state"] != "verified"][: MAX_HTML_STEPS - len(faults)]
    environment = Environment(autoescape=True, undefined=StrictUndefined, trim_blocks=True)
    environment.filters["shown"] = lambda text: defused(text or "")
    template = environment.from_string((files(__package__) / "report.html").read_text("utf-8"))
    yield template.render(report.heading | report.totals(), steps=steps, faults=faults)


_WRITERS: dict[str, Callable[[_Report], Iterator[str]]] = {
    ".html": _as_html,
    ".json": _as_json,
    ".csv": _as_csv,
}
