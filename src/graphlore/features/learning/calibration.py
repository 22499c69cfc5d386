"""Predicting whether a recall would help, and scoring the predictions against feedback."""

from datetime import timedelta
from functools import partial
from itertools import islice
from typing import Any

from graphlore.errors import StoreUnavailable
from graphlore.features.learning import events
from graphlore.log.event import Json
from graphlore.recall import activity_search
from graphlore.recall.candidates import Candidates
from graphlore.recall.confidence import Confidence, confidence
from graphlore.recall.lanes import Effort, gather, mention_counts
from graphlore.recall.question import read_question
from graphlore.recall.ranking import rank
from graphlore.recall.receipts import SHOWN
from graphlore.reply import Reply
from graphlore.runtime.call import Call
from graphlore.runtime.project import Project
from graphlore.runtime.verb import Arguments, verb
from graphlore.store.contract import View
from graphlore.text.fence import as_data
from graphlore.util.validation import EntityNames, Query

_SCORED_WITHIN = timedelta(hours=1)
_MOST_RECEIPTS = 200
_EXPECTED = 10
_ADVICE = {
    "likely": "A recall would probably help",
    "possible": "A recall might help",
    "unlikely": "A recall would probably not help",
}


class Knows(Arguments):
    query: Query
    about: EntityNames = ()


@verb("query", effect="reads", reach="more", section="Read")
def knows(call: Call, arguments: Knows) -> Reply:
    """Predict whether a recall would help, in one line."""
    project = call.project
    has_model = project.is_served  # a command would spend most of its time loading it
    ready = project.prepare_read(call.progress, vectors=has_model)
    if not ready.store:
        raise StoreUnavailable(ready.lacks[-1])
    off = [*project.settings.signals_off, "traversal", "spread", *["vector"] * (not has_model)]
    sure, expected, lacks = _predict(project, call.agent, arguments, off)
    if project.settings.receipts:
        query = project.journal.chain.keys.digest("query", arguments.query)
        links = {"query": query, "per_mille": round(1000 * sure.chance), "expected": expected}
        project.activity.record(events.PREDICTED, call.agent, links, {})
    degraded = ready.lacks + lacks
    lines = [f"{_ADVICE[sure.label]} (chance {sure.chance:.2f})."]
    lines += [f"degraded: {as_data(lack)}" for lack in degraded]
    data = {"confidence": sure.label, "chance": round(sure.chance, 3), "degraded": degraded}
    return Reply(data, "\n".join(lines))


def _predict(
    project: Project, agent: str, arguments: Knows, off: list[str]
) -> tuple[Confidence, list[str], list[str]]:
    """The confidence, the expected hits and what was unavailable, from one pass over the lanes."""
    now = project.journal.present()
    view = View(now, now, agent=agent)
    with project.journal.reading() as db:
        question = read_question(db, arguments.query, arguments.about, view, off)
    gathered = gather(project, question, Effort.for_hits(question, _EXPECTED), [*off, "episodes"])
    if not gathered.passages:
        return Confidence(), [], gathered.lacks
    candidates = Candidates(question, gathered, partial(mention_counts, project, view))
    ranked = rank(candidates, off)
    expected = [each.passage.memory for each in ranked[:_EXPECTED]]
    return confidence(candidates, ranked), expected, gathered.lacks


def prediction_for(project: Project, agent: str, memory: str) -> Json:
    """The links that tie feedback on a memory to the agent's recent `knows` prediction, if any."""
    moment = project.journal.present() - _SCORED_WITHIN
    predictions = activity_search.since(project, moment, events.PREDICTED, agent)
    recent = islice(predictions, _MOST_RECEIPTS)
    own = [each for each in recent if (each.type, each.agent) == (events.PREDICTED, agent)]
    if not own:
        return {}
    shown = islice(activity_search.since(project, moment, memory, agent), _MOST_RECEIPTS)
    asked = {r.links.get("query") for r in shown if r.agent == agent and r.type == SHOWN}
    fitting = [each for each in own if each.links["query"] in asked]
    fitting += [each for each in own if memory in each.links["expected"]]
    if not fitting:
        return {}
    return {"prediction": fitting[0].id, "per_mille": fitting[0].links["per_mille"]}


def report_calibration(call: Call, arguments: Any, reply: Reply) -> Reply:
    """Add to `status` how well past predictions matched the feedback."""
    with call.project.journal.reading() as db:
        scored, rate, brier = db.execute(
            "SELECT count(*), avg(helped), avg((chance - helped) * (chance - helped))"
            " FROM predictions"
        ).fetchone()
    if not scored:
        return reply.plus({"calibration": None})
    base = rate * (1 - rate)  # of always predicting the share that helped
    figures = {"brier": brier, "base_rate": rate, "base_rate_brier": base}
    data = {"scored": scored} | {name: round(value, 4) for name, value in figures.items()}
    count = f"{scored} prediction{'s' * (scored > 1)}"
    line = f"calibration: Brier {brier:.3f} on {count}; the base rate's is {base:.3f}"
    return reply.plus({"calibration": data}, line)
